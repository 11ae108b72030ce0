//! The parts that calls read, and the relations that turn out to be needed whole.

use std::borrow::Cow;
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::linear::{self, GIVEN, Role};
use super::sideways::Caller;
use super::{Access, Definitions, has_sound_parts};
use crate::ir::{Argument, Column, Expr, Relation, RelationId, Rule, TermKind, Var};
use crate::transform::fold_rule;
use crate::value::Value;

/// Parts can be exponential in number. Past this many rules for them, their relations are whole.
const MAX_RULES: usize = 4096;
/// The most parts of a relation with [`Access::AtConstants`]. They may overlap.
const MAX_PARTS_AT_CONSTANTS: usize = 8;

/// A value that is the same throughout an evaluation.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Fixed {
    Constant(Value),
    /// The parameter of the query at that position.
    Parameter(usize),
}

/// The calls that share their demand. A negation has a context of its own, so that no other caller
/// makes its demand depend on its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Context(usize);

/// What a part is asked for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Asked {
    /// One row, whatever else holds.
    Once(Vec<Fixed>),
    /// All that the calls of a context ask for.
    In(Context),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub relation: RelationId,
    pub bound: Vec<usize>,
    pub asked: Asked,
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub facts: RelationId,
    pub demand: RelationId,
}

/// A read that needs its part to be complete first.
pub(super) struct StrictRead {
    pub reader: RelationId,
    pub part: RelationId,
    pub relation: RelationId,
}

/// One attempt at the transformation.
pub(super) struct Parts<'a> {
    pub program: &'a dyn Definitions,
    fresh_id: &'a dyn Fn() -> RelationId,
    /// The relation that holds the one row of a query's parameters. A closed run has none.
    parameters: Option<&'a Relation>,
    /// By the first relation of each stratum. It outlasts the attempt, and can only become `Whole`.
    access: AHashMap<RelationId, Access>,
    /// The relations that this attempt reads whole, and those of them whose rules it has yet to see.
    pub whole: AHashSet<RelationId>,
    unseen: Vec<RelationId>,
    parts: AHashMap<Call, Part>,
    /// In the order of their first calls.
    pub calls: Vec<Call>,
    contexts: usize,
    pub strict_reads: Vec<StrictRead>,
    folded: AHashMap<RelationId, Rc<[Rule]>>,
    /// The new relations. Each has the name of its original, and a suffix that tells its purpose.
    pub relations: Vec<(Relation, String)>,
    pub rules: Vec<Rule>,
    /// The rules of whole relations, of which some may now read parts.
    pub whole_rules: Vec<Cow<'a, Rule>>,
}

impl<'a> Parts<'a> {
    /// Makes the parts for the calls of `start`, which runs once for each attempt.
    pub fn for_calls<T>(
        program: &'a dyn Definitions,
        fresh_id: &'a dyn Fn() -> RelationId,
        parameters: Option<&'a Relation>,
        start: impl Fn(&mut Self) -> T,
    ) -> (Self, T) {
        let (mut access, mut folded) = Default::default();
        loop {
            let mut attempt = Self {
                program,
                fresh_id,
                parameters,
                access,
                folded,
                whole: AHashSet::new(),
                unseen: Vec::new(),
                parts: AHashMap::new(),
                calls: Vec::new(),
                contexts: 0,
                strict_reads: Vec::new(),
                relations: Vec::new(),
                rules: Vec::new(),
                whole_rules: Vec::new(),
            };
            let started = start(&mut attempt);
            if attempt.complete() {
                return (attempt, started);
            }
            (access, folded) = (attempt.access, attempt.folded);
        }
    }

    /// Follows all calls. If that fails, some relation that had a part is now whole.
    fn complete(&mut self) -> bool {
        let mut defined = 0;
        while self.rules.len() <= MAX_RULES {
            if let Some(relation) = self.unseen.pop() {
                self.see_whole(relation);
            } else if let Some(call) = self.calls.get(defined).cloned() {
                defined += 1;
                if self.access(call.relation) != Access::Whole {
                    self.define(&call);
                }
            } else {
                break;
            }
        }
        let called = Vec::from_iter(self.calls.iter().map(|call| call.relation));
        if called.iter().any(|&id| self.access(id) == Access::Whole) {
            return false;
        }
        let refused = match self.rules.len() > MAX_RULES {
            true => called,
            false => [self.unstratified(), self.too_costly()].concat(),
        };
        refused.iter().for_each(|&id| self.read_whole(id));
        refused.is_empty()
    }

    pub fn access(&mut self, id: RelationId) -> Access {
        let program = self.program;
        let first = self.access.entry(program.stratum(id)[0]);
        *first.or_insert_with(|| match program.access(id) {
            access if access != Access::Whole && has_sound_parts(program, id) => access,
            _ => Access::Whole,
        })
    }

    pub fn read_whole(&mut self, id: RelationId) {
        if !self.whole.contains(&id) {
            let stratum = self.program.stratum(id);
            self.access.insert(stratum[0], Access::Whole);
            self.whole.extend(stratum);
            self.unseen.extend(stratum);
        }
    }

    fn see_whole(&mut self, id: RelationId) {
        let program = self.program;
        // For a query, such a relation is there already.
        if self.parameters.is_some() && program.access(id) == Access::Whole {
            return;
        }
        let caller = Caller {
            has_guard: false,
            ..Caller::new(id, self.new_context())
        };
        for rule in program.rules(id) {
            if program.makes_calls(rule) {
                let mut rule = rule.clone();
                self.pass_sideways(&mut rule, &caller);
                self.whole_rules.push(Cow::Owned(rule));
            } else {
                rule.for_each_atom(|atom, _| self.read_whole(atom.relation));
                self.whole_rules.push(Cow::Borrowed(rule));
            }
        }
    }

    pub fn new_context(&mut self) -> Context {
        self.contexts += 1;
        Context(self.contexts)
    }

    /// The part that answers `call`.
    pub fn part(&mut self, call: Call) -> Part {
        if let Some(&part) = self.parts.get(&call) {
            return part;
        }
        let mut facts = self.program.declaration(call.relation).clone();
        let part = Part {
            facts: (self.fresh_id)(),
            demand: self.declare_bound(&call, "demand"),
        };
        facts.id = part.facts;
        let suffix = self.adornment(&call);
        self.relations.push((facts, suffix));
        self.parts.insert(call.clone(), part);
        self.calls.push(call);
        part
    }

    /// A letter for each column: `b` if it is bound, and `f` if it is free.
    fn adornment(&self, call: &Call) -> String {
        let arity = self.program.declaration(call.relation).columns.len();
        let letter = |at| if call.bound.contains(&at) { 'b' } else { 'f' };
        (0..arity).map(letter).collect()
    }

    /// Declares a relation of the bound columns of `call`.
    fn declare_bound(&mut self, call: &Call, purpose: &str) -> RelationId {
        let (original, id) = (self.program.declaration(call.relation), (self.fresh_id)());
        let column = |&at: &usize| original.columns[at].clone();
        let relation = Relation {
            id,
            columns: call.bound.iter().map(column).collect(),
            merge: None,
            ..original.clone()
        };
        let suffix = format!("{}_{purpose}", self.adornment(call));
        self.relations.push((relation, suffix));
        id
    }

    /// Whether the relation is a plain set that recurs through no other.
    fn stands_alone(&self, id: RelationId) -> bool {
        self.program.stratum(id).len() == 1 && self.program.declaration(id).merge.is_none()
    }

    /// The rules of a relation, in the form that suits calls with those columns `bound`.
    fn rules_for(&mut self, id: RelationId, bound: &[usize]) -> Rc<[Rule]> {
        let (program, relation) = (self.program, self.program.declaration(id));
        let rules = self.folded.entry(id).or_insert_with(|| {
            let fold = |rule: &Rule| fold_rule(rule).unwrap_or_else(|| rule.clone());
            let given = (program.may_be_given(id)).then(|| linear::given_rule(relation));
            program
                .rules(id)
                .into_iter()
                .map(fold)
                .chain(given)
                .collect()
        });
        let rules = rules.clone();
        let linear = (self.stands_alone(id)).then(|| linear::linearised(relation, &rules, bound));
        linear.flatten().map_or(rules, Rc::from)
    }

    /// Those of the `bound` columns that a call is best made with.
    pub fn useful_columns(&mut self, id: RelationId, bound: Vec<usize>) -> Vec<usize> {
        if bound.len() < 2 || !self.stands_alone(id) {
            return bound;
        }
        linear::one_end(&self.rules_for(id, &bound), &bound).unwrap_or(bound)
    }

    /// Adds the rules of the part that answers `call`.
    fn define(&mut self, call: &Call) {
        let (id, part) = (call.relation, self.parts[call]);
        let (rules, relation) = (
            self.rules_for(id, &call.bound),
            self.program.declaration(id),
        );
        let values = match &call.asked {
            Asked::In(context) => {
                return self.add_guarded(&rules, call, &Caller::new(id, *context));
            }
            Asked::Once(values) => values,
        };
        self.add_seed(relation, part, values);
        let mut caller = Caller::new(id, self.new_context());
        let keeps_values = rules.iter().all(|rule| {
            linear::self_calls(rule)
                .all(|atom| (call.bound.iter()).all(|&at| linear::repeats_head(rule, atom, at)))
        });
        // With no free column, the calls themselves are the answers that magic sets would store.
        let can_factor = self.stands_alone(id) && call.bound.len() < relation.columns.len();
        if keeps_values {
            caller.values = values;
        } else if can_factor && let Some(roles) = linear::roles(&rules, &call.bound) {
            return self.add_factored(&rules, &roles, call, &caller);
        } else {
            // The recursion adds its own calls to the first one.
            let asked = Asked::In(caller.context);
            self.parts.insert(
                Call {
                    asked,
                    ..call.clone()
                },
                part,
            );
        }
        self.add_guarded(&rules, call, &caller);
    }

    /// Adds the rule that gives `part` its one row of demand.
    fn add_seed(&mut self, relation: &Relation, part: Part, values: &[Fixed]) {
        let mut rule = linear::given_rule(self.parameters.unwrap_or(relation));
        (rule.head, rule.span) = (part.demand, relation.span.clone());
        let argument = |value: &Fixed| match value {
            Fixed::Constant(value) => Expr::Constant(value.clone()),
            Fixed::Parameter(position) => Expr::Var(Var(*position as u32)),
        };
        rule.arguments = values.iter().map(argument).collect();
        rule.body.truncate(usize::from(self.parameters.is_some()));
        self.add(rule, self.parameters.map_or(GIVEN, |it| it.id));
    }

    fn add_guarded(&mut self, rules: &[Rule], call: &Call, caller: &Caller<'_>) {
        let part = self.parts[call];
        let caller = Caller {
            own: Some((&call.bound, part.facts)),
            ..*caller
        };
        let can_answer = |rule: &&Rule| {
            let mut asked = call.bound.iter().zip(caller.values);
            !asked.any(|(&at, value)| {
                matches!((&rule.arguments[at], value), (Expr::Constant(a), Fixed::Constant(b)) if a != b)
            })
        };
        for rule in rules.iter().filter(can_answer) {
            let mut rule = self.guarded(rule, call, part.demand);
            rule.head = part.facts;
            self.pass_sideways(&mut rule, &caller);
            self.add(rule, call.relation);
        }
    }

    /// Adds rules that collect the tail calls that follow from `call`, and answer it from those.
    fn add_factored(&mut self, rules: &[Rule], roles: &[Role], call: &Call, caller: &Caller<'_>) {
        let (part, reached) = (self.parts[call], self.declare_bound(call, "reached"));
        let relation = self.program.declaration(call.relation);
        let mut first = linear::given_rule(&self.relations[self.relations.len() - 1].0);
        first.span = relation.span.clone();
        self.add(first, part.demand);
        for (rule, role) in rules.iter().zip(roles) {
            if *role == Role::Extending {
                self.add_guarded(std::slice::from_ref(rule), call, caller);
                continue;
            }
            let tail_call = linear::self_calls(rule).next();
            let mut rule = self.guarded(rule, call, reached);
            if let Some(atom) = tail_call {
                let next = call.bound.iter().map(|&at| atom.arguments[at].to_expr());
                (rule.head, rule.arguments) = (reached, next.flatten().collect());
                (rule.body).retain(|term| {
                    term.positive_atom()
                        .is_none_or(|it| it.relation != call.relation)
                });
                self.pass_sideways(&mut rule, caller);
            } else {
                rule.head = part.facts;
                self.pass_sideways(&mut rule, caller);
                answer_first_call(&mut rule, &relation.columns, &call.bound, part.demand);
            }
            self.add(rule, call.relation);
        }
    }

    /// The rule with a first atom that reads its bound columns from `demand`.
    fn guarded(&self, rule: &Rule, call: &Call, demand: RelationId) -> Rule {
        let (mut rule, relation) = (rule.clone(), self.program.declaration(call.relation));
        let arguments = linear::head_arguments(&mut rule, &relation.columns, &call.bound);
        rule.body.insert(0, rule.atom(demand, arguments));
        rule
    }

    /// Adds a finished rule, which reads `given` in place of [`GIVEN`].
    pub fn add(&mut self, mut rule: Rule, given: RelationId) {
        for term in &mut rule.body {
            if let TermKind::Positive(atom) = &mut term.kind
                && atom.relation == GIVEN
            {
                atom.relation = given;
            }
        }
        rule.plans.clear();
        rule.drop_unused_variables();
        self.rules.push(rule);
    }

    /// The relations with a part whose demand depends on a reader that needs it complete.
    fn unstratified(&self) -> Vec<RelationId> {
        if self.strict_reads.is_empty() {
            return Vec::new();
        }
        let mut reads = DiGraphMap::<RelationId, ()>::new();
        for rule in self
            .rules
            .iter()
            .chain(self.whole_rules.iter().map(Cow::as_ref))
        {
            rule.for_each_atom(|atom, _| _ = reads.add_edge(rule.head, atom.relation, ()));
        }
        let cycles = kosaraju_scc(&reads).into_iter().enumerate();
        let cycle_of: AHashMap<_, _> = cycles
            .flat_map(|(number, ids)| ids.into_iter().map(move |id| (id, number)))
            .collect();
        let is_cyclic = |read: &&StrictRead| cycle_of.get(&read.reader) == cycle_of.get(&read.part);
        let cyclic = self.strict_reads.iter().filter(is_cyclic);
        cyclic.map(|read| read.relation).collect()
    }

    /// The relations with [`Access::AtConstants`] that have many parts, or that the recursion calls
    /// with two sets of bound columns. Each such set can cost as much as the whole relation.
    fn too_costly(&self) -> Vec<RelationId> {
        let mut calls = AHashMap::<RelationId, Vec<&Call>>::new();
        for call in &self.calls {
            if self.program.access(call.relation) == Access::AtConstants {
                calls.entry(call.relation).or_default().push(call);
            }
        }
        calls.retain(|_, calls| {
            let recurs = calls.iter().any(|call| matches!(call.asked, Asked::In(_)));
            calls.len() > MAX_PARTS_AT_CONSTANTS
                || recurs && calls.iter().any(|call| call.bound != calls[0].bound)
        });
        calls.into_keys().collect()
    }
}

/// Has the rule take the `bound` columns of its head from the one row of `demand`.
fn answer_first_call(rule: &mut Rule, columns: &[Column], bound: &[usize], demand: RelationId) {
    let argument = |&at: &usize| {
        let var = rule.fresh_variable(&columns[at]);
        rule.arguments[at] = Expr::Var(var);
        Argument::Var(var)
    };
    let arguments = bound.iter().map(argument).collect();
    rule.body.insert(0, rule.atom(demand, arguments));
}
