//! Visiting the parts of a function.

use smallvec::SmallVec;

use super::{Const, Cont, ContId, Edge, Exit, Function, Let, Operand, Program, Stmt, Var};

impl Exit {
    /// The edges of a jump or a switch. A call passes no arguments of its own, and has none.
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        let (cases, last) = match self {
            Self::Jump(edge) => (&[][..], Some(edge)),
            Self::Switch { cases, default, .. } => (&cases[..], default.as_ref()),
            Self::Call { .. } | Self::Unreachable => (&[][..], None),
        };
        cases.iter().map(|(_, edge)| edge).chain(last)
    }

    /// See [`Exit::edges`].
    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        let (cases, last) = match self {
            Self::Jump(edge) => (&mut [][..], Some(edge)),
            Self::Switch { cases, default, .. } => (&mut cases[..], default.as_mut()),
            Self::Call { .. } | Self::Unreachable => (&mut [][..], None),
        };
        cases.iter_mut().map(|(_, edge)| edge).chain(last)
    }

    /// Where it may go, with repeats, and with the function's exits.
    pub fn targets(&self) -> impl Iterator<Item = ContId> {
        let exits = match self {
            Self::Call { ret, exn, .. } => Some([*ret, *exn]),
            _ => None,
        };
        self.edges()
            .map(|edge| edge.to)
            .chain(exits.into_iter().flatten())
    }

    /// Replaces each target.
    pub fn retarget(&mut self, mut replace: impl FnMut(ContId) -> ContId) {
        self.edges_mut().for_each(|edge| edge.to = replace(edge.to));
        if let Self::Call { ret, exn, .. } = self {
            (*ret, *exn) = (replace(*ret), replace(*exn));
        }
    }

    /// Its operands, apart from the arguments of its edges.
    pub fn own_operands(&self) -> impl Iterator<Item = &Operand> {
        let (first, rest) = match self {
            Self::Switch { on, .. } => (Some(on), &[][..]),
            Self::Call { callee, args, .. } => (Some(callee), &args[..]),
            Self::Jump(_) | Self::Unreachable => (None, &[][..]),
        };
        first.into_iter().chain(rest)
    }

    /// Visits all its operands.
    pub fn for_each_operand(&self, visit: &mut impl FnMut(&Operand)) {
        self.own_operands()
            .chain(self.edges().flat_map(|edge| &edge.args))
            .for_each(visit);
    }

    /// See [`Exit::for_each_operand`].
    pub fn for_each_operand_mut(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        match self {
            Self::Switch { on, .. } => visit(on),
            Self::Call { callee, args, .. } => {
                std::iter::once(callee).chain(args).for_each(&mut *visit)
            }
            Self::Jump(_) | Self::Unreachable => {}
        }
        self.edges_mut()
            .flat_map(|edge| &mut edge.args)
            .for_each(visit);
    }
}

impl Stmt {
    /// The variables that it binds.
    pub fn bound(&self) -> impl Iterator<Item = Var> + use<> {
        let vars: SmallVec<[Var; 2]> = match self {
            Self::Let(binding) => binding.var.into_iter().collect(),
            Self::Functions(group) => group.iter().map(|(var, _)| *var).collect(),
        };
        vars.into_iter()
    }

    /// Visits its operands, those inside local functions too.
    pub fn for_each_operand(&self, visit: &mut impl FnMut(&Operand)) {
        match self {
            Self::Let(binding) => binding.args.iter().for_each(visit),
            Self::Functions(group) => group
                .iter()
                .for_each(|(_, function)| function.for_each_operand(visit)),
        }
    }

    /// See [`Stmt::for_each_operand`].
    pub fn for_each_operand_mut(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        match self {
            Self::Let(binding) => binding.args.iter_mut().for_each(visit),
            Self::Functions(group) => group
                .iter_mut()
                .for_each(|(_, function)| function.for_each_operand_mut(visit)),
        }
    }
}

/// The applications of primitives in a body.
pub(crate) fn lets(body: &[Stmt]) -> impl DoubleEndedIterator<Item = &Let> {
    body.iter().filter_map(|stmt| match stmt {
        Stmt::Let(binding) => Some(binding),
        Stmt::Functions(_) => None,
    })
}

/// See [`lets`].
pub(crate) fn lets_mut(body: &mut [Stmt]) -> impl Iterator<Item = &mut Let> {
    body.iter_mut().filter_map(|stmt| match stmt {
        Stmt::Let(binding) => Some(binding),
        Stmt::Functions(_) => None,
    })
}

impl Cont {
    /// Its parameters, and the variables that its body binds.
    pub fn bound(&self) -> impl Iterator<Item = Var> {
        self.params
            .iter()
            .copied()
            .chain(self.body.iter().flat_map(Stmt::bound))
    }

    /// Visits its operands, those inside local functions too.
    pub fn for_each_operand(&self, visit: &mut impl FnMut(&Operand)) {
        self.body
            .iter()
            .for_each(|stmt| stmt.for_each_operand(visit));
        self.exit.for_each_operand(visit);
    }

    /// See [`Cont::for_each_operand`].
    pub fn for_each_operand_mut(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        self.body
            .iter_mut()
            .for_each(|stmt| stmt.for_each_operand_mut(visit));
        self.exit.for_each_operand_mut(visit);
    }
}

impl Program {
    pub(crate) fn mentions_external(&self, names: &[&str]) -> bool {
        let mut is_found = false;
        for top in &self.functions {
            top.for_each_operand(&mut |operand| {
                is_found |= matches!(operand, Operand::Const(Const::External(name)) if names.contains(&&**name))
            });
        }
        is_found
    }
}

impl Function {
    /// Visits its operands, those inside local functions too.
    pub fn for_each_operand(&self, visit: &mut impl FnMut(&Operand)) {
        self.conts
            .iter()
            .for_each(|cont| cont.for_each_operand(visit));
    }

    /// See [`Function::for_each_operand`].
    pub fn for_each_operand_mut(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        self.conts
            .iter_mut()
            .for_each(|cont| cont.for_each_operand_mut(visit));
    }

    /// Each argument of an edge to a local continuation, after the parameter that takes it.
    pub(crate) fn passed_args(&self) -> impl Iterator<Item = (Var, &Operand)> {
        let edges = self
            .conts
            .iter()
            .flat_map(|cont| cont.exit.edges())
            .filter(|edge| edge.to.is_local());
        edges.flat_map(|edge| self[edge.to].params.iter().copied().zip(&edge.args))
    }

    /// The functions that are bound directly in it, with their variables.
    pub(crate) fn locals(&self) -> impl Iterator<Item = &(Var, Self)> {
        self.conts
            .iter()
            .flat_map(|cont| &cont.body)
            .flat_map(|stmt| match stmt {
                Stmt::Functions(group) => &group[..],
                Stmt::Let(_) => &[],
            })
    }

    /// See [`Function::locals`].
    pub(crate) fn locals_mut(&mut self) -> impl Iterator<Item = &mut (Var, Self)> {
        self.conts
            .iter_mut()
            .flat_map(|cont| &mut cont.body)
            .flat_map(|stmt| match stmt {
                Stmt::Functions(group) => &mut group[..],
                Stmt::Let(_) => &mut [],
            })
    }

    /// Visits this function and all within it, the outer ones first. A local one comes with its variable.
    pub fn for_each_function<'a>(&'a self, visit: &mut impl FnMut(Option<Var>, &'a Self)) {
        let mut todo = vec![(None, self)];
        while let Some((var, function)) = todo.pop() {
            visit(var, function);
            todo.extend(function.locals().map(|(var, local)| (Some(*var), local)));
        }
    }

    /// See [`Function::for_each_function`].
    pub fn for_each_function_mut(&mut self, visit: &mut impl FnMut(Option<Var>, &mut Self)) {
        let mut todo = vec![(None, self)];
        while let Some((var, function)) = todo.pop() {
            visit(var, function);
            todo.extend(
                function
                    .locals_mut()
                    .map(|(var, local)| (Some(*var), local)),
            );
        }
    }

    /// The number of bindings and exits, with those of local functions.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.for_each_function(&mut |_, function| {
            size += function
                .conts
                .iter()
                .map(|cont| cont.body.len() + 1)
                .sum::<usize>()
        });
        size
    }

    /// Keeps only the continuations in `order`, which starts with the entry, and lays them out so.
    /// None of them may lead to one that is left out.
    pub fn reorder(&mut self, order: &[ContId]) {
        let mut new_ids = vec![ContId::ENTRY; self.conts.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(index, old)| new_ids[old.index()] = ContId::new(index));
        let mut old: Vec<Option<Cont>> = self.conts.drain(..).map(Some).collect();
        self.conts
            .extend(order.iter().filter_map(|id| old[id.index()].take()));
        for cont in &mut self.conts {
            cont.exit.retarget(|id| {
                if id.is_local() {
                    new_ids[id.index()]
                } else {
                    id
                }
            });
        }
    }
}
