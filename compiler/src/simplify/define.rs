//! Simplifies the definition of local functions.
//!
//! A function is simplified where it is defined, in the environment there, so it gains from what is known
//! of its free variables. One with a single call is *deferred* instead: it is walked once, at that call.

use trielog_typing::{Id, Tags};

use super::inline::{Known, MAX_DEPTH};
use super::{Frame, Point, Simplifier, Value};
use crate::Error;
use crate::analysis::Callee;
use crate::ir::{Function, Stmt, Var};

impl Simplifier<'_> {
    pub(super) fn define<'f>(
        &mut self,
        frame: &mut Frame<'f>,
        point: &mut Point,
        group: &'f [(Var, Function)],
    ) -> Result<(), Error> {
        if let [(var, function)] = group
            && self.is_called_once(&Callee::Local(*var))
        {
            let mut depth = 1;
            function.for_each_operand(&mut |operand| {
                if let Some((_, inner)) = operand.var().and_then(|var| frame.deferred.get(&var)) {
                    depth = depth.max(inner + 1);
                }
            });
            // Each deferred function is walked inside the walk of its caller, so that recursion needs a limit.
            if depth <= MAX_DEPTH {
                frame.deferred.insert(*var, (function, depth));
                return Ok(());
            }
        }
        let group: Vec<_> = group
            .iter()
            .map(|(var, function)| (*var, function))
            .collect();
        self.define_now(frame, point, &group)
    }

    /// Simplifies and writes a group of functions. All are declared first, since they may call each other.
    pub(super) fn define_now<'f>(
        &mut self,
        frame: &mut Frame<'f>,
        point: &mut Point,
        group: &[(Var, &'f Function)],
    ) -> Result<(), Error> {
        let mut names = Vec::new();
        for &(var, function) in group {
            let id = self.declare_function(point);
            frame.values.insert(var, id);
            self.functions
                .insert(id, Known::opaque(function, self.vars));
            names.push((id, self.rename(id, var)));
        }
        let mut new = Vec::new();
        for ((id, var), &(old_var, old)) in names.into_iter().zip(group) {
            let (wanted_round, moves) = (std::mem::take(&mut self.wants_round), self.moves);
            self.growth.enter(&Callee::Local(old_var), old);
            let function = match self.carry_over(frame, point, old_var, old) {
                Some(function) => function,
                None => self.function(id, old, frame, point.env.clone())?,
            };
            self.growth.leave(Callee::Local(var));
            self.settled.extend((!self.wants_round).then_some(var));
            self.wants_round |= wanted_round;
            // A member of a recursive group may move to its only call. One that has just taken in another
            // does not, since a chain of such moves would walk the same code over and over.
            let may_move = group.len() > 1
                && self.moves == moves
                && self.is_called_once(&Callee::Local(old_var));
            self.learn(id, &Callee::Local(var), &function, may_move);
            new.push((var, function));
        }
        self.out.function[point.at].body.push(Stmt::Functions(new));
        Ok(())
    }

    /// Saves walking a function that asked for no further round: copies it, with its free variables renamed.
    /// `None` if one of those has become a constant, a deferred function or a bool, so that a walk may gain.
    fn carry_over(
        &self,
        frame: &Frame<'_>,
        point: &Point,
        var: Var,
        old: &Function,
    ) -> Option<Function> {
        if !self.inlining.is_empty() || !self.settled.contains(&var) {
            return None;
        }
        let (mut function, mut needs_walk) = (old.clone(), false);
        function.for_each_operand_mut(&mut |operand| {
            let Some(var) = operand.var() else { return };
            needs_walk |= frame.deferred.contains_key(&var);
            if let Some(&id) = frame.values.get(&var) {
                let kind = self.vars.kind(var);
                *operand = self.operand(&point.env, Value { id, kind });
                needs_walk |= operand.var().is_none_or(|new| self.vars.kind(new) != kind);
            }
        });
        (!needs_walk).then_some(function)
    }

    pub(super) fn declare_function(&self, point: &mut Point) -> Id {
        let id = point.env.declare();
        point
            .env
            .restrict(self.theory.tags, [id], Tags::any_block());
        id
    }
}
