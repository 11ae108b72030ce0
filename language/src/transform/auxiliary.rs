//! The relations that rewrites make up.

use ahash::{AHashMap, AHashSet};

use crate::ir::{
    Argument, Atom, Column, Effect, Expr, Magic, Program, Relation, RelationId, Rule, RuleId, Term,
    TermKind, Traits, Var,
};
use crate::value::{RecordTypes, Shape, Type};

/// The names of all relations and types.
pub(super) struct Names(AHashSet<String>);

impl Names {
    pub fn new(program: &Program) -> Self {
        let relations = program.relations.iter().map(|relation| &relation.name);
        let types = program.types.iter().map(|ty| &ty.name);
        Self(relations.chain(types).cloned().collect())
    }

    /// Takes the first name that is free, of `stem` and a number.
    pub fn fresh(&mut self, stem: &str) -> String {
        let mut names = (1..).map(|number| format!("{stem}{number}"));
        names
            .find(|name| self.0.insert(name.clone()))
            .expect("numbers are endless")
    }
}

/// Whether a column can hold the variable. A record needs a declared type for that.
pub(super) fn can_store(types: &RecordTypes, rule: &Rule, var: Var) -> bool {
    let is_declared = |shape: &Shape| {
        (types.get(shape.position)).is_some_and(|ty| ty.name == shape.definition().name)
    };
    let variable = &rule.variables[var.index()];
    variable.ty != Type::Record || variable.shape.as_ref().is_some_and(is_declared)
}

/// The relation that holds the answers of `rule`. A column that `column_name` does not name is
/// named after its position.
pub(super) fn plain_relation(
    rule: &Rule,
    name: String,
    column_name: impl Fn(&Expr) -> Option<String>,
) -> Relation {
    let column = |(position, argument)| Column {
        name: column_name(argument).unwrap_or_else(|| format!("c{position}")),
        ty: rule.type_of(argument),
        shape: rule.shape_of(argument).cloned(),
    };
    Relation {
        id: rule.head,
        name,
        columns: rule.arguments.iter().enumerate().map(column).collect(),
        merge: None,
        traits: Traits::default(),
        magic: Magic::Unstated,
        is_declared: false,
        span: rule.span.clone(),
    }
}

pub(super) struct Auxiliaries<'a> {
    fresh_id: &'a dyn Fn() -> RelationId,
    types: RecordTypes,
    names: AHashMap<RelationId, String>,
    taken: Names,
    /// By the id of their rule without its head, so that equal ones are made once.
    known: AHashMap<RuleId, RelationId>,
    relations: Vec<Relation>,
    rules: Vec<Rule>,
}

impl<'a> Auxiliaries<'a> {
    pub fn new(program: &Program, fresh_id: &'a dyn Fn() -> RelationId) -> Self {
        let names: AHashMap<_, _> = program
            .relations
            .iter()
            .map(|it| (it.id, it.name.clone()))
            .collect();
        Self {
            fresh_id,
            types: program.types.clone(),
            taken: Names::new(program),
            names,
            known: AHashMap::new(),
            relations: Vec::new(),
            rules: Vec::new(),
        }
    }

    pub fn can_store(&self, rule: &Rule, var: Var) -> bool {
        can_store(&self.types, rule, var)
    }

    /// Defines `name(columns) :- body` in the variables of `user`, and returns the atom that reads
    /// it there. It is named after the relation `namesake` and its `purpose`.
    pub fn define(
        &mut self,
        user: &Rule,
        (namesake, purpose): (RelationId, &str),
        columns: &[Var],
        body: Vec<Term>,
    ) -> Term {
        let span = body[body.len() - 1].span.clone();
        let mut rule = Rule {
            head: RelationId::NONE,
            arguments: columns.iter().copied().map(Expr::Var).collect(),
            body,
            variables: user.variables.clone(),
            plans: Vec::new(),
            effect: Effect::Derive,
            inlined: user.inlined.clone(),
            span: user.span.clone(),
        };
        rule.drop_unused_variables();
        let id = rule.id();
        let relation = match self.known.get(&id) {
            Some(&relation) => relation,
            None => self.declare(rule, format!("{}_{purpose}", self.names[&namesake])),
        };
        self.known.insert(id, relation);
        let arguments = columns.iter().copied().map(Argument::Var).collect();
        Term {
            kind: TermKind::Positive(Atom {
                relation,
                arguments,
            }),
            span,
        }
    }

    fn declare(&mut self, mut rule: Rule, stem: String) -> RelationId {
        let name = self.taken.fresh(&stem);
        let id = (self.fresh_id)();
        rule.head = id;
        self.relations.push(plain_relation(&rule, name, |_| None));
        self.rules.push(rule);
        id
    }

    pub fn add_to(self, mut program: Program) -> Program {
        program.relations.extend(self.relations);
        program.rules.extend(self.rules);
        program
    }
}
