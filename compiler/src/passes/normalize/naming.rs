//! Names values by how they are computed, and handlers by how they are reached.
//!
//! Two equal computations get one name, and the printer counts them: `v1f00d3` and `v1f00d3'2`.

use ahash::AHashMap;

use super::digest::Digest;
use super::flow_order;
use super::shapes::Shapes;
use crate::ir::{Cont, ContId, Exit, Function, Let, Operand, Stmt, Var, Vars};

pub fn rename(top: &mut Function, vars: &mut Vars, shapes: &Shapes, keeps_names: bool) {
    let only_users = only_users(top, shapes);
    Namer {
        vars,
        shapes,
        keeps_names,
        only_users,
        digests: AHashMap::new(),
    }
    .function(top, 0);
}

struct Namer<'a> {
    vars: &'a mut Vars,
    shapes: &'a Shapes,
    keeps_names: bool,
    only_users: AHashMap<Var, Digest>,
    digests: AHashMap<Var, Digest>,
}

/// Makes digests distinct, by counting the equal ones before.
#[derive(Default)]
struct Tally(AHashMap<Digest, usize>);

impl Tally {
    fn distinct(&mut self, digest: Digest) -> Digest {
        let count = self.0.entry(digest).or_default();
        *count += 1;
        digest.number(*count)
    }
}

impl Namer<'_> {
    fn function(&mut self, function: &mut Function, depth: usize) {
        let mut tally = Tally::default();
        let mut labels = AHashMap::from([(ContId::ENTRY, Digest::of("entry").number(depth))]);
        // The calls whose results handlers take.
        let mut calls: AHashMap<ContId, Digest> = AHashMap::new();
        for id in flow_order(function) {
            let (cont, label) = (
                &mut function[id],
                tally.distinct(labels.get(&id).copied().unwrap_or_default()),
            );
            if !self.keeps_names || cont.name.is_none() {
                cont.name = (id != ContId::ENTRY).then(|| label.name('h').into());
            }
            for (position, &param) in cont.params.iter().enumerate() {
                let digest = match calls.get(&id) {
                    Some(call) => call.number(position),
                    None => tally.distinct(self.shapes.var(param)),
                };
                self.name(param, 'v', digest);
            }
            self.body(cont, label, &mut tally, depth);

            // A test or a call names its targets. A jump has nothing to go by but where it is.
            let way = if matches!(cont.exit, Exit::Jump(_)) {
                label
            } else {
                self.shapes.exit(&cont.exit)
            };
            if let Exit::Call { ret, .. } = cont.exit
                && !labels.contains_key(&ret)
            {
                let operands = cont
                    .exit
                    .own_operands()
                    .map(|operand| self.operand(operand));
                calls.insert(ret, operands.fold(Digest::of("call"), Digest::then));
            }
            for (arm, target) in cont.exit.targets().enumerate() {
                labels.entry(target).or_insert(way.number(arm));
            }
        }
    }

    fn body(&mut self, cont: &mut Cont, label: Digest, tally: &mut Tally, depth: usize) {
        for stmt in &mut cont.body {
            match stmt {
                Stmt::Let(binding) => self.binding(binding, label),
                Stmt::Functions(group) => {
                    for (var, local) in group.iter_mut() {
                        self.name(
                            *var,
                            'f',
                            tally.distinct(self.shapes.var(*var).number(depth)),
                        );
                        local.name = self.vars.name(*var).cloned().unwrap_or_default();
                    }
                    group
                        .iter_mut()
                        .for_each(|(_, local)| self.function(local, depth + 1));
                }
            }
        }
    }

    fn binding(&mut self, binding: &Let, label: Digest) {
        let Some(var) = binding.var else { return };
        let mut digest = Digest::of_application(binding, |operand| self.operand(operand));
        // A program has many equal constants. If they had one name, to edit one would renumber the rest.
        if binding.args.iter().all(|arg| arg.var().is_none()) {
            digest = digest
                .then(label)
                .then(self.only_users.get(&var).copied().unwrap_or_default());
        }
        self.name(var, 'v', digest);
    }

    fn operand(&self, operand: &Operand) -> Digest {
        match operand {
            Operand::Var(var) => self.digests.get(var).copied().unwrap_or_default(),
            Operand::Const(constant) => Digest::of_constant(constant),
        }
    }

    fn name(&mut self, var: Var, initial: char, digest: Digest) {
        self.digests.insert(var, digest);
        if !self.keeps_names || self.vars.name(var).is_none() {
            self.vars.rename(var, Some(digest.name(initial).into()));
        }
    }
}

/// For each variable that is used just once, the shape of its user. For the others, the default.
fn only_users(top: &Function, shapes: &Shapes) -> AHashMap<Var, Digest> {
    let mut users = AHashMap::new();
    let mut note = |operand: &Operand, user: Digest| {
        if let Some(var) = operand.var() {
            users
                .entry(var)
                .and_modify(|only| *only = Digest::default())
                .or_insert(user);
        }
    };
    top.for_each_function(&mut |_, function| {
        for cont in &function.conts {
            for stmt in &cont.body {
                if let Stmt::Let(binding) = stmt {
                    let shape = shapes.application(binding);
                    binding.args.iter().for_each(|arg| note(arg, shape));
                }
            }
            let shape = shapes.exit(&cont.exit);
            cont.exit
                .for_each_operand(&mut |operand| note(operand, shape));
        }
    });
    users
}
