//! Replaces the chosen parameters by their parts.

use std::collections::BTreeMap;

use ahash::AHashMap;

use super::choose::whole_uses;
use super::shape::{Allocations, Shape};
use crate::ir::{Const, Cont, Data, Exit, Kind, Let, Operand, Prim, Stmt, Var, Vars};

pub(super) struct Rewriter {
    /// The new parameters of each unboxed one.
    pub parts: AHashMap<Var, (Shape, Vec<Var>)>,
    pub allocations: Allocations,
}

impl Rewriter {
    pub(super) fn rewrite(&self, cont: &mut Cont, signatures: &[Vec<Var>], vars: &mut Vars) {
        let whole = whole_uses(cont, signatures, |var| Some(self.parts.get(&var)?.0));
        let mut unboxings = Vec::new();
        if let Exit::Jump(edge) = &mut cont.exit {
            for (place, param) in signatures
                .get(edge.to.index())
                .into_iter()
                .flatten()
                .enumerate()
            {
                if let Some(&(shape, _)) = self.parts.get(param) {
                    let parts = self.take_apart(&mut edge.args[place], shape, &mut unboxings, vars);
                    edge.args.extend(parts);
                }
            }
        }
        // From the last use back, so that the places stay true.
        for (place, whole) in whole.into_iter().rev() {
            let copies: BTreeMap<Var, Var> =
                whole.into_iter().map(|var| (var, vars.copy(var))).collect();
            let mut replace = |operand: &mut Operand| {
                operand
                    .var()
                    .and_then(|var| copies.get(&var))
                    .into_iter()
                    .for_each(|&copy| *operand = copy.into())
            };
            match cont.body.get_mut(place) {
                Some(stmt) => stmt.for_each_operand_mut(&mut replace),
                None => cont.exit.for_each_operand_mut(&mut replace),
            }
            let built = copies.iter().filter_map(|(var, &copy)| {
                let (shape, parts) = &self.parts[var];
                Some(Stmt::Let(Let::new(
                    Some(copy),
                    shape.constructor()?,
                    parts.iter().copied().map(Operand::Var).collect(),
                )))
            });
            cont.body.splice(place..place, built);
        }
        for stmt in &mut cont.body {
            if let Stmt::Let(binding) = stmt
                && let Some((shape, parts)) = binding
                    .args
                    .first()
                    .and_then(|arg| self.parts.get(&arg.var()?))
                && let Some(part) = shape.part(binding.prim)
            {
                (binding.prim, binding.args) = (Prim::Id, vec![parts[part].into()]);
            }
        }
        cont.params.extend(
            cont.params
                .clone()
                .iter()
                .filter_map(|param| self.parts.get(param))
                .flat_map(|(_, parts)| parts),
        );
        cont.body.extend(unboxings);
    }

    /// Leaves in `arg` what tests need, and returns its parts.
    fn take_apart(
        &self,
        arg: &mut Operand,
        wanted: Shape,
        body: &mut Vec<Stmt>,
        vars: &mut Vars,
    ) -> Vec<Operand> {
        if let Some((_, parts)) = arg.var().and_then(|var| self.parts.get(&var)) {
            return parts.iter().copied().map(Operand::Var).collect();
        }
        let (shape, mut parts) = match (self.allocations.open(arg), wanted) {
            (Some(opened), _) => opened,
            (None, Shape::Box(boxed)) => {
                let number = vars.fresh(boxed.kind(), None);
                body.push(Stmt::Let(Let::new(
                    Some(number),
                    Prim::Unbox(boxed),
                    vec![arg.clone()],
                )));
                (wanted, vec![number.into()])
            }
            (None, _) => unreachable!("only a box may come from elsewhere"),
        };
        match shape {
            Shape::Box(boxed) => *arg = Const::from(Data::Block(boxed.tag(), Vec::new())).into(),
            Shape::Block { tag, .. } => *arg = Const::from(Data::Block(tag, Vec::new())).into(),
            Shape::Variant(_) => {}
        }
        parts.resize(wanted.parts().len(), Const::Undef(Kind::VALUE).into());
        parts
    }
}
