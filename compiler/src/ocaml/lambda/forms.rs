//! Reads the forms that bind variables or transfer control.

use super::cursor::{Read, identifier};
use super::reader::Reader;
use super::{Expr, Id, Local, Switch};
use crate::ir::{Op, Prim};

impl Reader<'_> {
    /// What stands between two parentheses.
    pub(super) fn form(&mut self) -> Read<Id> {
        let expr = match self.cursor.word() {
            "let" => return self.lets(),
            "seq" => return self.sequence(),
            "ifused" => return self.variable().and_then(|_| self.expr()),
            "send" => return self.send(false),
            "sendself" => return self.send(true),
            "global" => self.global()?,
            "letrec" => self.letrec()?,
            "function" => self.function()?,
            "apply" => self.apply()?,
            "if" => Expr::If {
                test: self.expr()?,
                yes: self.expr()?,
                no: self.expr()?,
            },
            "switch" | "switch*" => self.switch()?,
            "stringswitch" => self.string_switch()?,
            "catch" => self.catch()?,
            "exit" => Expr::Exit {
                number: self.cursor.number()?,
                args: self.exprs()?,
            },
            "try" => {
                let body = self.expr()?;
                self.cursor.expect("with")?;
                Expr::Try {
                    body,
                    exception: self.binder()?,
                    handler: self.expr()?,
                }
            }
            "while" => {
                let start = self.assignments.len();
                Expr::While {
                    test: self.expr()?,
                    body: self.expr()?,
                    assigned: self.assigned_since(start),
                }
            }
            "for" => self.for_loop()?,
            "assign" => {
                let local = self.variable()?;
                self.assignments.push(local);
                Expr::Assign(local, self.expr()?)
            }
            head => return self.primitive(head),
        };
        Ok(self.add(expr))
    }

    fn binder(&mut self) -> Read<Local> {
        let word = self.cursor.word();
        self.bind(word)
    }

    fn lets(&mut self) -> Read<Id> {
        self.cursor.expect("(")?;
        let mut bindings = Vec::new();
        while !self.cursor.eat(")") {
            let (word, sign) = (self.cursor.word(), self.cursor.word());
            let value = self.expr()?;
            if let Expr::Operation(operation, _) = &mut self.unit.exprs[value.0 as usize] {
                // `ocamlc` feels free to move an alias, so one that loads a field loads an immutable one.
                if let Prim::Field { mutable, .. } = &mut operation.prim {
                    *mutable &= !sign.starts_with("=a");
                }
                operation.is_integer |= sign.ends_with("[int]")
                    && matches!(operation.prim, Prim::Field { .. } | Prim::Op(Op::Get));
            }
            bindings.push((self.bind(word)?, sign.starts_with("=mut"), value));
        }
        let body = self.expr()?;
        Ok(bindings
            .into_iter()
            .rfold(body, |body, (local, is_mutable, value)| {
                self.add(Expr::Let {
                    local,
                    is_mutable,
                    value,
                    body,
                })
            }))
    }

    fn letrec(&mut self) -> Read<Expr> {
        self.cursor.expect("(")?;
        let mut bindings = Vec::new();
        while !self.cursor.eat(")") {
            let word = self.cursor.word();
            bindings.push((self.bind_recursive(word)?, self.expr()?));
        }
        Ok(Expr::LetRec {
            bindings,
            body: self.expr()?,
        })
    }

    fn sequence(&mut self) -> Read<Id> {
        let steps = self.exprs()?.into_iter().rev();
        let whole = steps.reduce(|rest, step| self.add(Expr::Seq(step, rest)));
        whole.map_or_else(|| self.cursor.fail("an expression"), Ok)
    }

    /// Skips such hints as `stub`, `tailcall(false)` and `: int`.
    fn skip_hints(&mut self) {
        while self
            .cursor
            .rest()
            .starts_with(|c: char| c.is_ascii_lowercase() || c == ':')
            && identifier(self.cursor.peek_word()).is_none()
        {
            self.cursor.word();
        }
    }

    fn function(&mut self) -> Read<Expr> {
        let mut params = Vec::new();
        loop {
            let word = self.cursor.peek_word();
            if identifier(word).is_none() || self.cursor.rest()[word.len()..].starts_with(')') {
                break;
            }
            params.push(self.binder()?);
        }
        self.skip_hints();
        Ok(Expr::Function {
            params,
            body: self.expr()?,
        })
    }

    fn apply(&mut self) -> Read<Expr> {
        let (callee, mut args) = (self.expr()?, Vec::new());
        while !self.is_at_end() {
            args.push(self.expr()?);
            self.skip_hints();
        }
        Ok(Expr::Apply { callee, args })
    }

    /// A method takes its object first. The object's own are found by index, and others by hash.
    fn send(&mut self, is_self: bool) -> Read<Id> {
        let (object, method, mut args) = (self.expr()?, self.expr()?, self.exprs()?);
        args.insert(0, object);
        Ok(self.with_variables(&args, |this, args| {
            let callee = if is_self {
                let table = this.field(0, args[0]);
                this.operation(Prim::Op(Op::Get), vec![table, method])
            } else {
                this.add(Expr::External {
                    name: "caml_get_public_method".into(),
                    args: vec![args[0], method],
                })
            };
            let args = args.to_vec();
            this.add(Expr::Apply { callee, args })
        }))
    }

    fn switch(&mut self) -> Read<Expr> {
        let is_counted = self.cursor.eat("(constants");
        let constants = is_counted.then(|| self.cursor.number()).transpose()?;
        let (on, mut ints, mut tags) = (self.expr()?, Vec::new(), Vec::new());
        if is_counted {
            self.cursor.expect(")")?;
        }
        while self.cursor.eat("case") {
            let cases = if self.cursor.word() == "int" {
                &mut ints
            } else {
                &mut tags
            };
            let key = self.cursor.number()?;
            self.cursor.expect(":")?;
            cases.push((key, self.expr()?));
        }
        Ok(Expr::Switch(Box::new(Switch {
            on,
            constants,
            ints,
            tags,
            default: self.default_case()?,
        })))
    }

    fn string_switch(&mut self) -> Read<Expr> {
        let (on, mut cases) = (self.expr()?, Vec::new());
        while self.cursor.eat("case") {
            let key = self.cursor.quoted(b'"')?;
            self.cursor.expect(":")?;
            cases.push((key, self.expr()?));
        }
        cases.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(Expr::StringSwitch {
            on,
            cases,
            default: self.default_case()?,
        })
    }

    fn default_case(&mut self) -> Read<Option<Id>> {
        self.cursor.eat("default:").then(|| self.expr()).transpose()
    }

    fn catch(&mut self) -> Read<Expr> {
        let body = self.expr()?;
        self.cursor.expect("with")?;
        self.cursor.expect("(")?;
        let (number, mut params) = (self.cursor.number()?, Vec::new());
        while !self.cursor.eat(")") {
            params.push(self.binder()?);
        }
        Ok(Expr::Catch {
            body,
            number,
            params,
            handler: self.expr()?,
        })
    }

    fn for_loop(&mut self) -> Read<Expr> {
        let (word, first) = (self.cursor.word(), self.expr()?);
        let (is_upward, last) = (self.cursor.word() == "to", self.expr()?);
        let (counter, start) = (self.bind(word)?, self.assignments.len());
        Ok(Expr::For {
            counter,
            first,
            last,
            is_upward,
            body: self.expr()?,
            assigned: self.assigned_since(start),
        })
    }

    fn assigned_since(&self, start: usize) -> Vec<Local> {
        let mut assigned = self.assignments[start..].to_vec();
        assigned.sort_unstable();
        assigned.dedup();
        assigned
    }
}
