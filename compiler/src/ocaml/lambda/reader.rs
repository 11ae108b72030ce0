//! Reads the units of a dump, and resolves their variables.

use ahash::AHashMap;

use super::cursor::{Cursor, Read, identifier};
use super::{Expr, Id, Local, Unit};
use crate::ir::Const;
use crate::ir::exception::predefined;
use crate::ocaml::with_stack;

/// The units in a dump. Fails with what is wrong with it.
pub(in crate::ocaml) fn read(dump: &str) -> Read<Vec<Unit>> {
    let (mut cursor, mut units) = (Cursor::new(dump), Vec::new());
    while !cursor.rest().is_empty() {
        let mut reader = Reader {
            cursor,
            unit: Unit::default(),
            scope: AHashMap::new(),
            shadowed: Vec::new(),
            awaited: AHashMap::new(),
            assignments: Vec::new(),
        };
        reader.whole_unit()?;
        units.push(reader.unit);
        cursor = reader.cursor;
    }
    Ok(units)
}

pub(super) struct Reader<'a> {
    pub cursor: Cursor<'a>,
    pub unit: Unit,
    /// Variables by their stamps.
    scope: AHashMap<u32, Local>,
    /// What each binding in scope replaced.
    shadowed: Vec<(u32, Option<Local>)>,
    /// Variables that were used before the `letrec` that binds them got to them.
    awaited: AHashMap<u32, Local>,
    /// The variable of each assignment so far.
    pub assignments: Vec<Local>,
}

impl Reader<'_> {
    fn whole_unit(&mut self) -> Read<()> {
        self.cursor.expect("(setglobal")?;
        // The name is that of any file, so only the space after it tells where it ends.
        let rest = self.cursor.rest();
        let mut marks = rest.match_indices('!').map(|(at, _)| at);
        let Some(end) = marks.find(|&at| rest[at + 1..].starts_with([' ', '\n', '\r'])) else {
            return self.cursor.fail("the name of a unit");
        };
        self.unit.name = rest[..end].into();
        self.cursor.advance(end + 1);
        self.unit.body = self.expr()?;
        match self.awaited.keys().min() {
            Some(stamp) => Err(format!("the variable with the stamp {stamp} is not bound")),
            None => self.cursor.expect(")"),
        }
    }

    pub fn add(&mut self, expr: Expr) -> Id {
        self.unit.exprs.push(expr);
        Id(self.unit.exprs.len() as u32 - 1)
    }

    pub fn int(&mut self, n: i64) -> Id {
        self.add(Expr::Const(Const::Int(n)))
    }

    pub fn expr(&mut self) -> Read<Id> {
        let word = self.cursor.peek_word();
        if identifier(word).is_some() {
            let local = self.variable()?;
            return Ok(self.add(Expr::Local(local)));
        }
        if !self.cursor.eat("(") {
            let (constant, _) = self.constant()?;
            return Ok(self.add(constant));
        }
        let outside = self.shadowed.len();
        let id = with_stack(|| self.form())?;
        for (stamp, outer) in self.shadowed.drain(outside..).rev() {
            match outer {
                Some(local) => self.scope.insert(stamp, local),
                None => self.scope.remove(&stamp),
            };
        }
        self.cursor.expect(")")?;
        Ok(id)
    }

    /// The expressions up to the closing parenthesis, which is left.
    pub fn exprs(&mut self) -> Read<Vec<Id>> {
        let mut ids = Vec::new();
        while !self.is_at_end() {
            ids.push(self.expr()?);
        }
        Ok(ids)
    }

    pub fn is_at_end(&mut self) -> bool {
        self.cursor.rest().starts_with(')')
    }

    /// Another unit, or a predefined exception.
    pub fn global(&mut self) -> Read<Expr> {
        let name = self.cursor.word().trim_end_matches('!');
        if let Some((name, _)) = identifier(name) {
            let exception = predefined(name).map(Expr::Const);
            return exception.ok_or_else(|| format!("`{name}` is no predefined exception"));
        }
        let imports = &mut self.unit.imports;
        let place = imports
            .iter()
            .position(|known| **known == *name)
            .unwrap_or_else(|| {
                imports.push(name.into());
                imports.len() - 1
            });
        Ok(Expr::Global(imports[place].clone()))
    }

    /// A variable that the dump does not have.
    pub fn fresh(&mut self) -> Local {
        self.unit.names.push(None);
        Local(self.unit.names.len() as u32 - 1)
    }

    /// Evaluates `values` from right to left, and then what `body` makes of variables that hold them.
    pub fn with_variables(
        &mut self,
        values: &[Id],
        body: impl FnOnce(&mut Self, &[Id]) -> Id,
    ) -> Id {
        let locals: Vec<_> = values.iter().map(|_| self.fresh()).collect();
        let variables: Vec<Id> = (locals.iter())
            .map(|&local| self.add(Expr::Local(local)))
            .collect();
        let body = body(self, &variables);
        (locals.into_iter().zip(values)).fold(body, |body, (local, &value)| {
            self.add(Expr::Let {
                local,
                is_mutable: false,
                value,
                body,
            })
        })
    }

    /// Reads the use of a variable.
    pub fn variable(&mut self) -> Read<Local> {
        let Some((_, stamp)) = identifier(self.cursor.word()) else {
            return self.cursor.fail("a variable");
        };
        if let Some(&local) = self.scope.get(&stamp).or_else(|| self.awaited.get(&stamp)) {
            return Ok(local);
        }
        let local = self.fresh();
        self.awaited.insert(stamp, local);
        Ok(local)
    }

    /// Binds the variable in `word` until the end of the current form.
    pub fn bind(&mut self, word: &str) -> Read<Local> {
        let local = self.fresh();
        self.bind_as(word, local)
    }

    /// The same for `letrec`, whose variables may have been used already.
    pub fn bind_recursive(&mut self, word: &str) -> Read<Local> {
        match identifier(word).and_then(|(_, stamp)| self.awaited.remove(&stamp)) {
            Some(local) => self.bind_as(word, local),
            None => self.bind(word),
        }
    }

    fn bind_as(&mut self, word: &str, local: Local) -> Read<Local> {
        let Some((name, stamp)) = identifier(word) else {
            return self.cursor.fail("a variable");
        };
        let is_made_up = name.starts_with('*') || name == "param";
        self.unit.names[local.index()] = (!is_made_up).then(|| name.into());
        self.shadowed.push((stamp, self.scope.insert(stamp, local)));
        Ok(local)
    }
}
