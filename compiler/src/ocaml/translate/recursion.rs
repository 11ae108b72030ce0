//! `let rec`, which binds data too.
//!
//! As in bytecode, a value of known size is allocated empty, the other values are computed, and
//! then the empty ones are filled in.

use ahash::AHashMap;

use super::{Translator, UNIT};
use crate::ir::{Const, Operand, Prim};
use crate::ocaml::lambda::{Expr, Id, Local, Unit};
use crate::ocaml::with_stack;

#[derive(Clone, Copy)]
enum Layout {
    Block(usize),
    Floats(usize),
    Closure,
}

impl Translator<'_> {
    pub(super) fn letrec(&mut self, bindings: &[(Local, Id)]) -> Option<()> {
        let unit = self.unit();
        let (functions, others): (Vec<_>, Vec<_>) = bindings
            .iter()
            .partition(|(_, id)| matches!(unit[*id], Expr::Function { .. }));
        let (mut unsized_values, mut empty) = (Vec::new(), Vec::new());
        for (local, id) in others {
            match layout(unit, id, &mut AHashMap::new()) {
                Some(layout) => {
                    let block = self.allocate(layout);
                    self.define(local, block.clone());
                    empty.push((block, id));
                }
                None => unsized_values.push((local, id)),
            }
        }
        // OCaml's checks ensure that these need nothing of the group but its empty blocks.
        for (local, id) in unsized_values {
            let value = self.without_postponing(|this| this.value(id))?;
            self.define(local, value);
        }
        if !functions.is_empty() {
            self.functions(&functions);
        }
        for (block, id) in empty {
            let value = self.value(id)?;
            self.builder
                .call_external("caml_update_dummy", vec![block, value]);
        }
        Some(())
    }

    fn allocate(&mut self, layout: Layout) -> Operand {
        let count = |size| vec![Const::Int(size as i64).into()];
        match layout {
            Layout::Block(size) => self.builder.call_external("caml_alloc_dummy", count(size)),
            Layout::Floats(size) => self
                .builder
                .call_external("caml_alloc_dummy_float", count(size)),
            Layout::Closure => self
                .builder
                .call_external("caml_alloc_dummy_function", vec![UNIT; 2]),
        }
    }
}

/// The layout of an expression's value, if its form shows it. `known` has those of variables.
fn layout(unit: &Unit, id: Id, known: &mut AHashMap<Local, Layout>) -> Option<Layout> {
    let mut note = |local, value| {
        let found = with_stack(|| layout(unit, value, known));
        known.extend(found.map(|layout| (local, layout)));
    };
    let rest = match unit[id] {
        Expr::Local(local) => return known.get(&local).copied(),
        Expr::Function { .. } => return Some(Layout::Closure),
        Expr::CopyRecord {
            size,
            is_float: true,
            ..
        } => return Some(Layout::Floats(size)),
        Expr::CopyRecord { size, .. } => return Some(Layout::Block(size)),
        Expr::Operation(operation, ref args) => {
            return match operation.prim {
                Prim::MakeBlock { .. } => Some(Layout::Block(args.len())),
                Prim::MakeFloats => Some(Layout::Floats(args.len())),
                _ => None,
            };
        }
        Expr::Seq(_, rest) => rest,
        Expr::Let {
            local, value, body, ..
        } => {
            note(local, value);
            body
        }
        Expr::LetRec { ref bindings, body } => {
            bindings
                .iter()
                .rev()
                .for_each(|&(local, value)| note(local, value));
            body
        }
        _ => return None,
    };
    with_stack(|| layout(unit, rest, known))
}
