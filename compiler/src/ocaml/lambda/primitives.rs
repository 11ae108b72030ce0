//! Reads the application of a primitive, and expands those that the core language lacks.

use trielog_runtime::ocaml::bigarray::DIMENSIONS;

use super::cursor::Read;
use super::operations::{self, integer_box, op};
use super::reader::Reader;
use super::{Expr, Id, Number, Operation};
use crate::ir::tag;
use crate::ir::{Const, Data, IntOp, Kind, Op, Prim, Width};

impl Reader<'_> {
    pub(super) fn primitive(&mut self, head: &str) -> Read<Id> {
        let operation = match head {
            "field" | "field_mut" | "field_int" | "field_imm" | "field_imm_int" => {
                let load = Prim::Field {
                    index: self.cursor.number()?,
                    mutable: !head.starts_with("field_imm"),
                };
                Operation::new(load).integer_if(head.ends_with("_int"))
            }
            "makeblock" | "makemutable" => {
                let tag = self.cursor.number()?;
                self.skip_shape();
                // An exception constructor is told from others by its address.
                let mutable = head == "makemutable" || tag == tag::OBJECT;
                Operation::new(Prim::MakeBlock { tag, mutable })
            }
            "compare_bints" => {
                let name = format!("{}.compare", self.cursor.word());
                operations::named(&name).map_or_else(|| self.cursor.fail("a type"), Ok)?
            }
            "duprecord" => return self.copy_record(),
            "floatfield" => return self.float_field(Op::GetFloat),
            _ if head.starts_with("setfloatfield") => return self.float_field(Op::SetFloat),
            _ if head.starts_with("setfield_") && !head.ends_with("_computed") => {
                Operation::new(Prim::SetField(self.cursor.number()?))
                    .integer_if(head.starts_with("setfield_imm"))
            }
            _ => {
                let args = self.exprs()?;
                return self.applied(head, args);
            }
        };
        let args = self.exprs()?;
        self.checked_operation(operation, args)
    }

    /// Skips a list such as `(int,*)`.
    fn skip_shape(&mut self) {
        let word = self.cursor.peek_word();
        let is_kind = |name| matches!(name, "*" | "int" | "float") || integer_box(name).is_some();
        let list = word
            .strip_prefix('(')
            .and_then(|word| word.strip_suffix(')'));
        if list.is_some_and(|list| list.split(',').all(is_kind)) {
            self.cursor.advance(word.len());
        }
    }

    fn copy_record(&mut self) -> Read<Id> {
        let layout = self.cursor.word();
        // The size of an extension's record leaves out its constructor.
        let size = self.cursor.number::<usize>()? + usize::from(layout.starts_with("ext("));
        let record = self.expr()?;
        Ok(self.add(Expr::CopyRecord {
            record,
            size,
            is_float: layout == "float",
        }))
    }

    fn float_field(&mut self, access: Op) -> Read<Id> {
        let index = self.cursor.number::<u32>()?;
        let mut args = vec![self.expr()?, self.int(index.into())];
        args.extend(self.exprs()?);
        self.checked_operation(op(access), args)
    }

    fn checked_operation(&mut self, operation: Operation, args: Vec<Id>) -> Read<Id> {
        match operation.arity() {
            Some(arity) if arity != args.len() => self.cursor.fail(&format!("{arity} operands")),
            _ => Ok(self.add(Expr::Operation(operation, args))),
        }
    }

    pub(super) fn operation(&mut self, prim: Prim, args: Vec<Id>) -> Id {
        self.add(Expr::Operation(Operation::new(prim), args))
    }

    pub(super) fn field(&mut self, index: u32, block: Id) -> Id {
        self.operation(
            Prim::Field {
                index,
                mutable: true,
            },
            vec![block],
        )
    }

    fn with_constant(&mut self, op: IntOp, value: Id, n: i64) -> Id {
        let n = self.int(n);
        self.operation(Prim::Int(op, Width::I63), vec![value, n])
    }

    /// A primitive whose name is one word. A name that is not known is that of an external.
    fn applied(&mut self, name: &str, mut args: Vec<Id>) -> Read<Id> {
        if let Some(operation) =
            operations::named(name).filter(|known| known.arity() == Some(args.len()))
        {
            if let Prim::Int(IntOp::Shl | IntOp::Shr | IntOp::Ushr, Width::I32 | Width::I64) =
                operation.prim
            {
                args[1] = self.widen(args[1], operation);
            }
            return Ok(self.add(Expr::Operation(operation, args)));
        }
        let expr = match (name, &args[..]) {
            ("raise" | "reraise" | "raise_notrace", &[exception]) => Expr::Raise(exception),
            ("bytes_to_string" | "bytes_of_string", &[text]) => return Ok(text),
            ("as_int", &[value]) => return Ok(self.number(value, Number::Integer)),
            ("as_float", &[value]) => return Ok(self.number(value, Number::Float)),
            ("ignore" | "poll", &[value]) => Expr::Seq(value, self.int(0)),
            ("&&", &[test, yes]) => Expr::If {
                test,
                yes,
                no: self.int(0),
            },
            ("||", &[test, no]) => Expr::If {
                test,
                yes: self.int(1),
                no,
            },
            ("not", &[test]) => return Ok(self.with_constant(IntOp::Eq, test, 0)),
            ("!<." | "!<=." | "!>." | "!>=.", _) => {
                let test = self.applied(&name[1..], args)?;
                return Ok(self.with_constant(IntOp::Eq, test, 0));
            }
            ("~", &[value]) => {
                let zero = self.int(0);
                return self.applied("-", vec![zero, value]);
            }
            (_, &[value]) if let Some(module) = name.strip_suffix(".neg") => {
                let (name, zero) = (format!("{module}.sub"), self.int(0));
                let subtract =
                    operations::named(&name).map_or_else(|| self.cursor.fail("a type"), Ok)?;
                Expr::Operation(subtract, vec![self.widen(zero, subtract), value])
            }
            (_, &[value]) if let Some(Ok(n)) = name.strip_suffix('+').map(str::parse) => {
                return Ok(self.with_constant(IntOp::Add, value, n));
            }
            (_, &[cell]) if let Some(Ok(n)) = name.strip_prefix("+:=").map(str::parse) => {
                return Ok(self.add_to_cell(cell, n));
            }
            (_, &[unit]) if let Some(n) = system_constant(name) => Expr::Seq(unit, self.int(n)),
            _ if let Some(id) = self.atomic(name, &args) => return Ok(id),
            _ if name.starts_with("makearray") => return Ok(self.array(name, args)),
            (_, [_])
                if let Some(Ok(axis @ 1..=3)) =
                    name.strip_prefix("Bigarray.dim_").map(str::parse::<u32>) =>
            {
                let (index, mutable) = (DIMENSIONS + axis - 1, false);
                return Ok(self.operation(Prim::Field { index, mutable }, args));
            }
            (_, [_, _, ..]) if let Some(access) = super::BigarrayAccess::named(name) => {
                Expr::Bigarray(access, args)
            }
            _ => Expr::External {
                name: external_name(name, args.len()).into(),
                args,
            },
        };
        Ok(self.add(expr))
    }

    fn number(&mut self, value: Id, number: Number) -> Id {
        self.unit.numbers.insert(value, number);
        value
    }

    /// An `int` as an operand of `operation`, which takes boxed integers.
    fn widen(&mut self, value: Id, operation: Operation) -> Id {
        let boxed = operation.wide_operand;
        if let Expr::Const(Const::Int(n)) = self.unit[value]
            && let Some(number) = Const::integer(boxed.kind(), n)
        {
            return self.add(Expr::Const(Data::Boxed(boxed, number).into()));
        }
        let convert = if boxed.kind() == Kind::I32 {
            Op::IntToI32
        } else {
            Op::IntToI64
        };
        self.add(Expr::Operation(op(convert).on(boxed), vec![value]))
    }

    fn add_to_cell(&mut self, cell: Id, n: i64) -> Id {
        self.with_variables(&[cell], |this, cell| {
            let old = this.field(0, cell[0]);
            let new = this.with_constant(IntOp::Add, old, n);
            let store = Operation::new(Prim::SetField(0)).integer_if(true);
            this.add(Expr::Operation(store, vec![cell[0], new]))
        })
    }

    fn array(&mut self, name: &str, items: Vec<Id>) -> Id {
        if name.ends_with("[float]") {
            return self.operation(Prim::MakeFloats, items);
        }
        let may_hold_floats = name.ends_with("[gen]") && !items.is_empty();
        let block = self.operation(
            Prim::MakeBlock {
                tag: 0,
                mutable: true,
            },
            items,
        );
        if may_hold_floats {
            self.operation(Prim::Op(Op::ToArray), vec![block])
        } else {
            block
        }
    }
}

/// Those of bytecode on 64-bit Unix.
fn system_constant(name: &str) -> Option<i64> {
    Some(match name.strip_prefix("sys.constant_")? {
        "big_endian" | "ostype_win32" | "ostype_cygwin" => 0,
        "ostype_unix" | "backend_type" => 1,
        "word_size" => 64,
        "int_size" => 63,
        "max_wosize" => (1 << 54) - 1,
        _ => return None,
    })
}

/// The external that bytecode calls for a primitive.
fn external_name(name: &str, count: usize) -> String {
    if let Some(access) = name.strip_prefix("Bigarray.") {
        return match access.trim_start_matches("unsafe_").split_once('[') {
            Some(("get", _)) => format!("caml_ba_get_{}", count.saturating_sub(1)),
            Some(_) => format!("caml_ba_set_{}", count.saturating_sub(2)),
            None => format!("caml_ba_{access}"),
        };
    }
    match name.strip_prefix("bigarray.array1.") {
        Some(access) => format!("caml_ba_uint8_{}", access.trim_start_matches("unsafe_")),
        None => match name {
            "int_as_pointer" | "dls_get" | "perform" | "reperform" | "resume" | "runstack" => {
                format!("caml_{name}")
            }
            _ => older_name(name).into(),
        },
    }
}

/// The name by which OCaml 4 calls the same function, so that passes and runtimes need to know only one.
fn older_name(name: &str) -> &str {
    match name {
        "caml_array_make" | "caml_floatarray_make" => "caml_make_vect",
        "caml_array_create_float" => "caml_make_float_vect",
        "caml_array_of_uniform_array" => "caml_make_array",
        "caml_floatarray_append" => "caml_array_append",
        "caml_floatarray_fill" => "caml_array_fill",
        "caml_floatarray_sub" => "caml_array_sub",
        "caml_md5_bytes" => "caml_md5_string",
        _ => name,
    }
}
