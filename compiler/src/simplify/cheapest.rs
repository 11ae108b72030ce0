//! Writes the cheapest known form of a new value, which need not be the form that the source has.
//!
//! Rules leave several rows with one result, and the environment extracts the cheapest. A value
//! that some variable holds is free, unless this binding is its only use: then a form that does
//! without it also saves its instruction. In a tie the source's form stays.

use smallvec::SmallVec;
use trielog_typing::{Env, Form, Id};

use super::walk::Walk;
use super::{Frame, Point, Simplifier, Value};
use crate::ir::{IntOp, Kind, Let, Meta, Op, Operand, Prim, Stmt};
use crate::rules::Meaning;
use crate::{Target, bril};

/// The cost of one instruction. What is added to it only breaks ties.
const INSTRUCTION: u64 = 8;
/// A constant that the source's form lacks may take an instruction in Bril.
const NEW_CONSTANT: u64 = 1;
/// How far back in the handler, and how deep in a term, to look for bindings that would die.
const MAX_DISTANCE: usize = 16;
const MAX_DEPTH: usize = 3;

/// The values that the source's form is made of, each with what a form saves by doing without it.
type Parts = SmallVec<[(Id, u64); 4]>;

/// `None` if the target has no instruction for it.
fn cost(prim: Prim, target: Target) -> Option<u64> {
    let extra = match prim {
        _ if target == Target::Bril && !bril::has_instruction(prim) => return None,
        Prim::Int(IntOp::Div | IntOp::Rem, _) => 4,
        Prim::Int(IntOp::Mul, _) => 2,
        // The opposite comparison does not wait for the first.
        Prim::Op(Op::Not) => 1,
        _ => 0,
    };
    Some(INSTRUCTION + extra)
}

impl Simplifier<'_> {
    /// Changes `new`, which computes `value` from `args` as `old` did, to a cheaper form if one is
    /// known. The inner terms of that form are written at `point`.
    pub(super) fn cheapen(
        &mut self,
        (walk, frame): (&Walk<'_>, &Frame<'_>),
        point: &mut Point,
        (old, args): (&Let, &[Value]),
        (new, value): (&mut Let, Value),
    ) {
        if !new.is_droppable() || self.theory.table(new.prim).is_none() {
            return;
        }
        let env = &point.env;
        let mut parts: Parts = args.iter().map(|arg| (env.preferred(arg.id), 0)).collect();
        // Most values have one form, and this spares them the count of uses.
        if self.other_form(env, new.prim, value.id, &parts).is_none() {
            return;
        }
        let own = cost(new.prim, self.target).unwrap_or(2 * INSTRUCTION)
            + self.savings((walk, frame), point, old, &mut parts, MAX_DEPTH);
        if let Some((Form::Apply(table, forms), cost)) =
            self.other_form(env, new.prim, value.id, &parts)
            && cost < own
            && let Some(prim) = self.theory.prim(table)
            && self.is_writable(prim, &forms, value.kind)
        {
            self.rewrites += 1;
            (*new, _) = self.write_application(point, prim, &forms, &old.meta);
        }
    }

    /// The cheapest form of `id` but `own` applied to the first of `parts`.
    fn other_form(&self, env: &Env, own: Prim, id: Id, parts: &Parts) -> Option<(Form, u64)> {
        let (id, own) = (env.preferred(id), self.theory.table(own));
        let leaf = |leaf: Id| match parts.iter().find(|(part, _)| *part == leaf) {
            Some(&(_, saving)) => Some(saving),
            None if leaf == id => None,
            None if leaf.as_const().is_some() => Some(NEW_CONSTANT),
            // A variable of an outer function would have to be captured.
            None => (self.names.get(&leaf)?.1 == self.out.number).then_some(0),
        };
        let is_argument = |id: &Id| parts.iter().take(2).any(|(part, _)| part == id);
        env.cheapest(id, leaf, |table, key| {
            let is_own = Some(table) == own
                && key.iter().all(is_argument)
                && env.get(table, key) == Some(id);
            cost(self.theory.prim(table).filter(|_| !is_own)?, self.target)
        })
    }

    /// The cost of the bindings just before `point` that only `user` needs, which it notes in `parts`.
    fn savings(
        &self,
        (walk, frame): (&Walk<'_>, &Frame<'_>),
        point: &Point,
        user: &Let,
        parts: &mut Parts,
        depth: usize,
    ) -> u64 {
        let mut total = 0;
        for var in user.args.iter().filter_map(Operand::var) {
            let Some(id) = frame.values.get(&var).map(|&id| point.env.preferred(id)) else {
                continue;
            };
            let holder = self.names.get(&id).map(|&(holder, _)| holder);
            let mut recent = self.out.function[point.at]
                .body
                .iter()
                .rev()
                .take(MAX_DISTANCE);
            let written = recent.find_map(|stmt| match stmt {
                Stmt::Let(binding) if holder.is_some() && binding.var == holder => Some(binding),
                _ => None,
            });
            if let Some(written) = written.filter(|it| depth > 0 && it.is_droppable())
                && walk.uses(var) == 1
                && let Some(old) = walk.bindings().get(&var)
            {
                let saving = cost(written.prim, self.target).unwrap_or(INSTRUCTION)
                    + self.savings((walk, frame), point, old, parts, depth - 1);
                match parts.iter_mut().find(|(part, _)| *part == id) {
                    Some(part) => part.1 = saving,
                    None => parts.push((id, saving)),
                }
                total += saving;
            }
        }
        total
    }

    /// One class may hold values of several kinds, so a known form need not be well-kinded.
    fn is_writable(&self, prim: Prim, forms: &[Form], kind: Kind) -> bool {
        let (params, result) = Meaning::Prim(prim).signature();
        result.is_some_and(|result| result == kind)
            && forms.iter().zip(params).all(|(form, kind)| match form {
                Form::Leaf(id) => self.spelling(*id, kind).is_some(),
                Form::Apply(table, forms) => (self.theory.prim(*table))
                    .is_some_and(|prim| self.is_writable(prim, forms, kind)),
            })
    }

    /// Writes the inner terms of a form that [is writable](Self::is_writable). Returns the binding
    /// for the outermost, without a variable, and the ids of its operands.
    fn write_application(
        &mut self,
        point: &mut Point,
        prim: Prim,
        forms: &[Form],
        meta: &Meta,
    ) -> (Let, Vec<Value>) {
        let kinds = Meaning::Prim(prim).signature().0;
        let mut args: Vec<Value> = (forms.iter().zip(kinds))
            .map(|(form, kind)| Value {
                id: self.write_form(point, form, kind, meta),
                kind,
            })
            .collect();
        if prim.is_commutative() {
            args.sort_by_key(|arg| (arg.id.as_const().is_some(), arg.id));
        }
        let operands = args
            .iter()
            .filter_map(|arg| self.spelling(arg.id, arg.kind));
        let mut binding = Let::new(None, prim, operands.collect());
        binding.meta = meta.location().cloned().map(Meta::at).unwrap_or_default();
        if !binding.is_droppable() {
            // A row says that its term is defined here.
            binding.meta.set(Meta::SAFE, "");
        }
        (binding, args)
    }

    fn write_form(&mut self, point: &mut Point, form: &Form, kind: Kind, meta: &Meta) -> Id {
        let (table, forms) = match form {
            Form::Leaf(id) => return *id,
            Form::Apply(table, forms) => (*table, forms),
        };
        let prim = self.theory.prim(table).expect("the form is writable");
        let (mut binding, args) = self.write_application(point, prim, forms, meta);
        let id = point.env.declare();
        self.record(&mut point.env, prim, &args, id);
        binding.var = Some(self.name(id, kind, None));
        self.out.function[point.at].body.push(Stmt::Let(binding));
        id
    }
}
