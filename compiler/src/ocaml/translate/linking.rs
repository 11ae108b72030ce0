//! Puts units together in one `main`.
//!
//! A field of a unit is resolved to the variable that it was made from. Blocks of exports, and the
//! library's functions and modules, are postponed: they get a place in `main`, which is filled only
//! if something turns out to use them. So most of the library is never translated.

use std::mem::replace;

use ahash::{AHashMap, AHashSet};

use super::builder::{Builder, Label};
use super::{Binding, Destination, Translator, UNIT, Value};
use crate::Error;
use crate::ir::{
    ContId, Dialect, Function, Let, Meta, Name, Operand, Prim, Program, Stmt, Var, Vars,
};
use crate::ocaml::lambda::{Expr, Id, Local, Unit};

const MODULE: Prim = Prim::MakeBlock {
    tag: 0,
    mutable: false,
};

#[derive(Default)]
pub(super) struct Linker {
    /// The value of each unit that has run.
    exports: AHashMap<Name, Operand>,
    /// Where the current unit sends its value.
    end: Option<Label>,
    is_in_library: bool,
    keeps_top_level: bool,
    /// The variables of the unit that stay alive for that reason.
    kept: AHashSet<Local>,
    /// The fields of postponed blocks.
    fields: AHashMap<Var, Vec<Operand>>,
    /// With its place in `main`, until it is put there.
    postponed: Vec<Option<((ContId, usize), Postponed)>>,
    /// The index in `postponed` of what binds a variable.
    binders: AHashMap<Var, usize>,
}

enum Postponed {
    Block(Var),
    Functions { unit: usize, group: Vec<(Var, Id)> },
}

/// A program that runs the units in order. `is_library` tells them by their index. With `keeps_top_level`, what the
/// others bind at top level stays alive to the end, as it does in OCaml.
pub(in crate::ocaml) fn link(
    units: &[Unit],
    is_library: impl Fn(usize) -> bool,
    keeps_top_level: bool,
) -> Result<Program, Error> {
    let main = Function::new(Program::MAIN.into(), Vec::new(), Vec::new());
    let mut translator = Translator {
        units,
        current: 0,
        // Before its value is computed, a variable of a `let rec` reads as the unit value.
        bindings: units
            .iter()
            .map(|unit| vec![Binding::Fixed(UNIT); unit.names.len()])
            .collect(),
        catches: AHashMap::new(),
        builder: Builder::new(main, Vars::default()),
        nesting: 0,
        linker: Linker {
            keeps_top_level,
            ..Linker::default()
        },
        integer: Meta::default().with(Meta::INTEGER),
        selectors: AHashMap::new(),
        error: None,
    };
    if (0..units.len()).all(|index| translator.run_unit(index, is_library(index)).is_some()) {
        translator.builder.go(ContId::RETURN, Vec::new());
    }
    translator.fill_in();
    let Builder { function, vars, .. } = translator.builder;
    translator.error.map_or(
        Ok(Program {
            dialect: Dialect::Ocaml,
            functions: vec![function],
            vars,
        }),
        Err,
    )
}

impl Translator<'_> {
    fn run_unit(&mut self, index: usize, is_library: bool) -> Option<()> {
        let (unit, end) = (&self.units[index], self.builder.label());
        (self.current, self.linker.end, self.linker.is_in_library) = (index, Some(end), is_library);
        self.linker.kept.clear();
        let mut rest = Some(unit.body).filter(|_| self.linker.keeps_top_level && !is_library);
        while let Some(id) = rest {
            rest = match unit[id] {
                Expr::Let { local, body, .. } => self.linker.kept.insert(local).then_some(body),
                Expr::Seq(_, body) | Expr::LetRec { body, .. } => Some(body),
                _ => None,
            };
        }
        for &(local, id) in &unit.hoisted {
            let value = self.value(id)?;
            self.define(local, value);
        }
        self.deliver(unit.body, Destination::Pass(end));
        let exports = self.builder.enter(end)?.pop()?;
        self.linker.exports.insert(unit.name.clone(), exports);
        Some(())
    }

    pub(super) fn exports(&mut self, name: &Name) -> Option<Operand> {
        let found = self.linker.exports.get(name).cloned();
        found.or_else(|| self.fail(&format!("the module {name} is used before it has run")))
    }

    /// Evaluates the block of the unit's exports, if that is what this is.
    pub(super) fn export(&mut self, id: Id, to: Destination) -> Option<Option<Value>> {
        let is_last = self.nesting == 0 && Some(to) == self.linker.end.map(Destination::Pass);
        match &self.unit()[id] {
            Expr::Operation(operation, args) if is_last && operation.prim == MODULE => Some(
                self.values(args)
                    .map(|fields| Value::Plain(self.module(fields))),
            ),
            _ => None,
        }
    }

    /// Gives the runtime the value of a variable, if that is to stay alive.
    pub(super) fn keep(&mut self, local: Local, value: &Operand) {
        if self.nesting == 0 && self.linker.kept.contains(&local) && value.var().is_some() {
            self.builder
                .call_external("caml_keep_alive", vec![value.clone()]);
        }
    }

    pub(super) fn postpones(&self) -> bool {
        self.nesting == 0 && self.linker.is_in_library
    }

    /// For code in which some variables are yet to get their final values.
    pub(super) fn without_postponing<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let before = replace(&mut self.linker.is_in_library, false);
        let result = translate(self);
        self.linker.is_in_library = before;
        result
    }

    pub(super) fn known_field(&self, block: &Operand, index: u32) -> Option<Operand> {
        self.linker
            .fields
            .get(&block.var()?)?
            .get(index as usize)
            .cloned()
    }

    /// A block that is made only if it is used as a whole.
    pub(super) fn module(&mut self, fields: Vec<Operand>) -> Operand {
        let var = self.builder.value(None);
        self.linker.fields.insert(var, fields);
        self.postpone([var], Postponed::Block(var));
        var.into()
    }

    pub(super) fn closures(&mut self, group: Vec<(Var, Id)>) {
        for &(var, id) in &group {
            self.note_selector(var, id);
        }
        if self.postpones() {
            let vars: Vec<Var> = group.iter().map(|&(var, _)| var).collect();
            self.postpone(
                vars,
                Postponed::Functions {
                    unit: self.current,
                    group,
                },
            );
        } else {
            let stmt = self.translate_group(&group);
            self.builder.push(stmt);
        }
    }

    fn postpone(&mut self, vars: impl IntoIterator<Item = Var>, what: Postponed) {
        let (place, linker) = (
            self.builder.push(Stmt::Functions(Vec::new())),
            &mut self.linker,
        );
        linker
            .binders
            .extend(vars.into_iter().map(|var| (var, linker.postponed.len())));
        linker.postponed.push(Some((place, what)));
    }

    fn fill_in(&mut self) {
        let mut used = Vec::new();
        self.builder
            .function
            .for_each_operand(&mut |operand| used.extend(operand.var()));
        while let Some(var) = used.pop() {
            let linker = &mut self.linker;
            let binder = linker
                .binders
                .get(&var)
                .and_then(|&index| linker.postponed[index].take());
            let Some(((cont, position), what)) = binder else {
                continue;
            };
            let stmt = match what {
                Postponed::Block(var) => {
                    Stmt::Let(Let::new(Some(var), MODULE, linker.fields[&var].clone()))
                }
                Postponed::Functions { unit, group } => {
                    self.current = unit;
                    self.translate_group(&group)
                }
            };
            stmt.for_each_operand(&mut |operand| used.extend(operand.var()));
            self.builder.function[cont].body[position] = stmt;
        }
        for cont in &mut self.builder.function.conts {
            cont.body
                .retain(|stmt| !matches!(stmt, Stmt::Functions(group) if group.is_empty()));
        }
    }
}
