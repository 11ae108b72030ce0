//! From a checked rule to a [`Query`].

use std::sync::Arc;

use trielog_trie::TupleSet;

use super::codes::needs_lasting_codes;
use super::query::{
    Aggregate, Atom, Call, Expr, Linkage, Packing, Query, Reducer, Reg, Register, Term, TermId,
};
use crate::ir::{self, Argument, Comparison, Functor, RelationId, TermKind, Var};
use crate::keys::{BoundFunctor, Cell, Collector, Constructor, Encoding};
use crate::plan::Layout;
use crate::value::{Shape, Value, deeply};

/// What lowering needs to know of a program.
pub(crate) trait Catalogue {
    fn relation(&self, id: RelationId) -> (&str, &Layout);
    fn collector(&self) -> &Arc<Collector>;
    /// Binds a call of `function` to its code, for the shapes of its arguments and its result.
    fn bind(
        &self,
        function: &ir::HostFunction,
        arguments: Vec<Option<Shape>>,
        result: Option<Shape>,
    ) -> BoundFunctor;
}

pub(crate) fn lower(rule: &ir::Rule, catalogue: &dyn Catalogue) -> Query {
    let mut lowering = Lowering::of_body(rule, catalogue);
    let (_, head) = catalogue.relation(rule.head);
    for (&column, &encoding) in head.order.iter().zip(&head.encodings) {
        let reg = lowering.operand(&rule.arguments[column], encoding);
        lowering.query.head.push(reg);
    }
    lowering.query.drop_unused_values();
    if needs_lasting_codes(rule) {
        lowering.query.holds.push(catalogue.collector().hold_all());
    }
    lowering.query
}

/// Lowers a rule whose head is no relation, and whose `parameters` come in as the delta. Returns
/// the layouts of both too, in which each value keeps the encoding that the body gives it.
pub(crate) fn lower_query(
    rule: &ir::Rule,
    parameters: &[Var],
    catalogue: &dyn Catalogue,
) -> (Query, [Layout; 2]) {
    let mut lowering = Lowering::of_body(rule, catalogue);
    for argument in &rule.arguments {
        let reg = match argument {
            ir::Expr::Var(var) => lowering.home_or_plain(*var),
            _ => lowering.operand(argument, Encoding::plain(rule.type_of(argument))),
        };
        lowering.query.head.push(reg);
    }
    let parameters: Vec<Reg> = parameters
        .iter()
        .map(|&var| lowering.home_or_plain(var))
        .collect();
    let query = lowering.query;
    let layouts = [&parameters, &query.head].map(|regs| Layout {
        order: (0..regs.len()).collect(),
        encodings: regs
            .iter()
            .map(|reg| query.registers[reg.0].encoding)
            .collect(),
    });
    (query.restricted(parameters), layouts)
}

struct Lowering<'a> {
    rule: &'a ir::Rule,
    catalogue: &'a dyn Catalogue,
    /// A union-find of the variables that the body equates.
    aliases: Vec<Var>,
    /// The register of each variable, in the encoding of its first use.
    homes: Vec<Option<Reg>>,
    /// Its body is that of the innermost aggregate being lowered.
    query: Query,
}

impl<'a> Lowering<'a> {
    fn of_body(rule: &'a ir::Rule, catalogue: &'a dyn Catalogue) -> Self {
        let mut lowering = Self {
            rule,
            catalogue,
            aliases: (0..rule.variables.len() as u32).map(Var).collect(),
            homes: vec![None; rule.variables.len()],
            query: Query::default(),
        };
        lowering.unify_equal_variables();
        lowering.terms(&rule.body);
        lowering
    }

    /// One variable can be leapfrogged over all its atoms, where two would be scanned and compared.
    fn unify_equal_variables(&mut self) {
        for term in &self.rule.body {
            if let TermKind::Compare(Comparison::Eq, ir::Expr::Var(a), ir::Expr::Var(b)) =
                &term.kind
            {
                let (a, b) = (self.root(*a), self.root(*b));
                self.aliases[a.max(b).0 as usize] = a.min(b);
            }
        }
    }

    fn root(&self, mut var: Var) -> Var {
        while self.aliases[var.0 as usize] != var {
            var = self.aliases[var.0 as usize];
        }
        var
    }

    /// Lowers terms in an order of our own, so that the author's cannot break the planner's ties.
    fn terms(&mut self, terms: &[ir::Term]) {
        let mut sorted: Vec<(usize, &ir::Term)> = terms.iter().enumerate().collect();
        let mut atoms = Vec::new();
        sorted.sort_by_key(|(_, term)| match &term.kind {
            TermKind::Positive(atom) => (0, Some(atom.relation), term.span.text()),
            TermKind::Compare(..) => (1, None, term.span.text()),
            TermKind::Negative(atom) => (2, Some(atom.relation), term.span.text()),
            TermKind::Aggregate(_) => (3, None, term.span.text()),
        });
        for (position, term) in sorted {
            let lowered = match &term.kind {
                TermKind::Positive(atom) => Term::Present(self.atom(atom)),
                TermKind::Negative(atom) => Term::Absent(self.atom(atom)),
                TermKind::Compare(comparison, left, right) => {
                    self.compare(*comparison, left, right)
                }
                TermKind::Aggregate(aggregate) => Term::Aggregate(self.aggregate(aggregate)),
            };
            if let Term::Present(_) = lowered {
                atoms.push((position, TermId(self.query.terms.len())));
            }
            if !matches!(lowered, Term::Compare(Comparison::Eq, a, b) if a == b) {
                self.query.push(lowered);
            }
        }
        atoms.sort_unstable();
        // The outermost body is the last to end.
        self.query.written = atoms.into_iter().map(|(_, id)| id).collect();
    }

    fn atom(&mut self, atom: &ir::Atom) -> Atom {
        let (name, layout) = self.catalogue.relation(atom.relation);
        let argument = |(&column, &encoding): (&usize, &Encoding)| match &atom.arguments[column] {
            Argument::Var(var) => self.variable(*var, encoding),
            Argument::Constant(value) => self.constant(value, encoding, None),
            Argument::Wildcard => self.register("_", encoding, None),
        };
        let arguments = layout
            .order
            .iter()
            .zip(&layout.encodings)
            .map(argument)
            .collect();
        Atom {
            relation: atom.relation,
            name: name.into(),
            arguments,
            is_delta: false,
        }
    }

    fn compare(&mut self, comparison: Comparison, left: &ir::Expr, right: &ir::Expr) -> Term {
        let plain = Encoding::plain(self.rule.type_of(left));
        match (comparison, left, right) {
            (Comparison::Eq, call @ ir::Expr::Call(_), other)
            | (Comparison::Eq, other, call @ ir::Expr::Call(_))
                if call.literal().is_none() =>
            {
                Term::Let(self.operand(other, plain), self.expr(call))
            }
            (Comparison::Eq | Comparison::Ne, ir::Expr::Var(var), _)
            | (Comparison::Eq | Comparison::Ne, _, ir::Expr::Var(var)) => {
                let encoding = self
                    .home(*var)
                    .map_or(plain, |home| self.query.registers[home.0].encoding);
                Term::Compare(
                    comparison,
                    self.operand(left, encoding),
                    self.operand(right, encoding),
                )
            }
            _ => Term::Compare(
                comparison,
                self.operand(left, plain),
                self.operand(right, plain),
            ),
        }
    }

    fn aggregate(&mut self, aggregate: &ir::Aggregate) -> Aggregate {
        let parameters = aggregate
            .parameters
            .iter()
            .map(|&var| self.home_or_plain(var))
            .collect();
        let plain = Encoding::plain(self.rule.variables[aggregate.result.0 as usize].ty);
        let result = self.variable(aggregate.result, plain);
        let reducer = aggregate
            .reducer
            .as_ref()
            .map(|it| self.reducer(it, aggregate.target.as_ref()));
        let outer = std::mem::take(&mut self.query.body);
        self.terms(&aggregate.body);
        let target = aggregate
            .target
            .as_ref()
            .map(|target| self.operand(target, Encoding::plain(self.rule.type_of(target))));
        let body: Vec<TermId> = std::mem::replace(&mut self.query.body, outer);
        let counts_bindings = aggregate.fold.counts_bindings();
        let atoms = aggregate.body.iter().filter_map(|term| match &term.kind {
            TermKind::Positive(atom) if counts_bindings => Some(&atom.arguments),
            _ => None,
        });
        let distinct = atoms.flatten().filter_map(|argument| match argument {
            Argument::Var(var) => self.home(*var),
            _ => None,
        });
        let ranges = (aggregate.body.iter().filter_map(ir::Term::definition))
            .filter(|(_, call)| counts_bindings && matches!(call.functor, Functor::Range));
        let distinct = distinct.chain(ranges.filter_map(|(var, _)| self.home(var)));
        Aggregate {
            result,
            fold: aggregate.fold,
            target,
            reducer,
            parameters,
            distinct: distinct.collect(),
            body,
        }
    }

    fn reducer(&mut self, reducer: &ir::Reducer, target: Option<&ir::Expr>) -> Arc<Reducer> {
        let (home, ty) = (self.home_or_plain(reducer.initial), reducer.function.result);
        let initial = match self.query.registers[home.0].encoding {
            encoding if encoding == Encoding::plain(ty) => Expr::Reg(home),
            encoding => Expr::Recode(home, encoding, Encoding::plain(ty)),
        };
        let shape = &self.rule.variables[reducer.initial.0 as usize].shape;
        let shapes = vec![
            shape.clone(),
            target.and_then(|target| self.rule.shape_of(target).cloned()),
        ];
        let step = Expr::Call(Arc::new(Call {
            linkage: Linkage::Host(
                self.catalogue
                    .bind(&reducer.function, shapes, shape.clone()),
            ),
            functor: Functor::Host(reducer.function.clone()),
            ty,
            arguments: vec![Expr::Reg(Reg(0)), Expr::Reg(Reg(1))],
            span: reducer.span.clone(),
        }));
        Arc::new(Reducer { initial, step })
    }

    fn operand(&mut self, expr: &ir::Expr, encoding: Encoding) -> Reg {
        match expr {
            ir::Expr::Var(var) => self.variable(*var, encoding),
            ir::Expr::Constant(value) => self.constant(value, encoding, None),
            ir::Expr::Call(call) if let Some(value) = expr.literal() => {
                self.constant(&value, encoding, call.shape.as_ref())
            }
            ir::Expr::Call(call) => {
                let result = self.register(call.span.text(), Encoding::plain(call.ty), None);
                let term = Term::Let(result, deeply(|| self.expr(expr)));
                self.query.push(term);
                self.recoded(result, encoding)
            }
        }
    }

    fn expr(&mut self, expr: &ir::Expr) -> Expr {
        match expr {
            ir::Expr::Var(var) => {
                let plain = Encoding::plain(self.rule.variables[var.0 as usize].ty);
                Expr::Reg(self.variable(*var, plain))
            }
            ir::Expr::Constant(value) => {
                Expr::Reg(self.constant(value, Encoding::plain(value.ty()), None))
            }
            ir::Expr::Call(call) => Expr::Call(Arc::new(Call {
                functor: call.functor.clone(),
                ty: call.ty,
                linkage: self.linkage(call),
                arguments: call
                    .arguments
                    .iter()
                    .map(|argument| match (&call.functor, argument) {
                        // Steps of their own read these from registers, or bind them there.
                        (Functor::Pack(_) | Functor::Range, _) => Expr::Reg(
                            self.operand(argument, Encoding::plain(self.rule.type_of(argument))),
                        ),
                        _ => deeply(|| self.expr(argument)),
                    })
                    .collect(),
                span: call.span.clone(),
            })),
        }
    }

    fn linkage(&self, call: &ir::Call) -> Linkage {
        let arguments = call.arguments.iter();
        match (&call.functor, &call.shape) {
            (Functor::Pack(branch), shape) => {
                let declared = shape.as_ref().and_then(|shape| {
                    Constructor::of(&shape.all, shape.position, branch.as_deref())
                });
                Linkage::Pack(Packing {
                    constructor: declared.expect("the checker has found its type"),
                    types: arguments.map(|field| self.rule.type_of(field)).collect(),
                })
            }
            (Functor::Counter, _) => {
                let plain = |key| Encoding::plain(self.rule.type_of(key));
                let types = arguments.map(|key| (plain(key), self.rule.shape_of(key).cloned()));
                Linkage::Counter(types.collect())
            }
            (Functor::Cast(_), Some(shape)) => Linkage::Cast(shape.clone()),
            (Functor::Host(function), shape) => {
                let shapes = arguments.map(|argument| self.rule.shape_of(argument).cloned());
                Linkage::Host(
                    self.catalogue
                        .bind(function, shapes.collect(), shape.clone()),
                )
            }
            _ => Linkage::None,
        }
    }

    fn home(&self, var: Var) -> Option<Reg> {
        self.homes[self.root(var).0 as usize]
    }

    fn home_or_plain(&mut self, var: Var) -> Reg {
        let plain = Encoding::plain(self.rule.variables[var.0 as usize].ty);
        self.home(var).unwrap_or_else(|| self.variable(var, plain))
    }

    fn variable(&mut self, var: Var, encoding: Encoding) -> Reg {
        if let Some(home) = self.home(var) {
            return self.recoded(home, encoding);
        }
        let index = self.root(var).0 as usize;
        let name = self.rule.variables[index]
            .name
            .clone()
            .unwrap_or_else(|| format!("_{index}"));
        let home = self.register(&name, encoding, None);
        self.homes[index] = Some(home);
        home
    }

    /// A register that holds the value of `reg` in `encoding`. Either can be bound from the other.
    fn recoded(&mut self, reg: Reg, to: Encoding) -> Reg {
        let Register {
            name,
            encoding: from,
            ..
        } = self.query.registers[reg.0].clone();
        if from == to {
            return reg;
        }
        let twin = self.register(&format!("{name}'"), to, None);
        self.query
            .push(Term::Let(twin, Expr::Recode(reg, from, to)));

        twin
    }

    fn constant(&mut self, value: &Value, encoding: Encoding, shape: Option<&Shape>) -> Reg {
        let collector = self.catalogue.collector();
        let tables = collector.tables();
        let key = tables.encode(Cell::of(value), encoding, shape);
        if encoding.has_codes() {
            let (types, keys) = ([(encoding, shape.cloned())], TupleSet::singleton(&[key]));
            (self.query.holds).push(collector.hold(&tables, types.into(), keys));
        }
        self.register(&value.to_string(), encoding, Some(key))
    }

    fn register(&mut self, name: &str, encoding: Encoding, constant: Option<u64>) -> Reg {
        self.query.registers.push(Register {
            name: name.into(),
            encoding,
            constant,
        });
        Reg(self.query.registers.len() - 1)
    }
}
