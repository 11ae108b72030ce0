//! Assuming a scenario's facts, and looking up its claims.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use trielog_typing::{Domain, Env, Guard, Id, Joined, Order};

use super::Theory;
use super::parse::{Atom, Check, Claim, Fact, Term};

const LOCAL: [&str; 3] = ["u", "v", "w"];

/// A way to run a scenario that must not change its outcome.
#[derive(Clone, Copy, Default)]
pub struct Variation {
    reverses_branches: bool,
    reverses_names: bool,
}

impl Variation {
    pub const ALL: [Self; 4] = [
        Self::new(false, false),
        Self::new(true, false),
        Self::new(false, true),
        Self::new(true, true),
    ];

    const fn new(reverses_branches: bool, reverses_names: bool) -> Self {
        Self {
            reverses_branches,
            reverses_names,
        }
    }
}

impl fmt::Display for Variation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.reverses_branches {
            " with the branches reversed"
        } else {
            ""
        })?;
        f.write_str(if self.reverses_names {
            " with the names declared backwards"
        } else {
            ""
        })
    }
}

#[derive(Clone)]
pub struct State {
    pub env: Env,
    scope: Scope,
    /// The arguments of the join that ends this branch.
    passed: BTreeMap<String, Id>,
}

#[derive(Clone)]
struct Scope {
    theory: Arc<Theory>,
    variation: Variation,
    names: BTreeMap<String, Id>,
}

impl State {
    pub fn new(
        theory: Theory,
        mut env: Env,
        names: &BTreeSet<String>,
        variation: Variation,
    ) -> Self {
        let mut global: Vec<&String> = names
            .iter()
            .filter(|name| !LOCAL.contains(&name.as_str()))
            .collect();
        if variation.reverses_names {
            global.reverse();
        }
        let names = global
            .into_iter()
            .map(|name| (name.clone(), env.declare()))
            .collect();
        Self::within(
            &Scope {
                theory: Arc::new(theory),
                variation,
                names,
            },
            env,
        )
    }

    fn within(scope: &Scope, env: Env) -> Self {
        Self {
            env,
            scope: scope.clone(),
            passed: BTreeMap::new(),
        }
    }

    pub fn assume_all(&mut self, facts: &[Fact]) {
        for fact in facts {
            match fact {
                Fact::Atom(atom) => self.assume(atom),
                Fact::When(guard, facts) => self.extend(guard, facts.clone()),
                Fact::Pass(name, term) => {
                    let argument = self.define(term);
                    self.passed.insert(name.clone(), argument);
                }
                Fact::Join(branches) => self.join(branches),
                Fact::Loop(entry, body) => self.repeat(entry, body),
            }
        }
    }

    fn assume(&mut self, atom: &Atom) {
        let Theory { ints, tags, .. } = *self.scope.theory;
        let subject = self.subject(atom);
        match atom {
            Atom::Equal(_, other) => {
                let other = self.define(other);
                self.env.equate(subject, other);
            }
            Atom::In(_, range) => self.env.restrict(ints.interval, [subject], *range),
            Atom::Ends(_, bits) => self.env.restrict(ints.bits, [subject], *bits),
            Atom::Is(_, shape) => self.env.restrict(tags, [subject], shape.clone()),
            Atom::False => self.env.contradict(),
        }
    }

    fn extend(&mut self, guard: &Atom, facts: Arc<[Fact]>) {
        let Theory { ints, tags, .. } = *self.scope.theory;
        let guard = match guard {
            Atom::Equal(Term::Call(name, arguments), result)
            | Atom::Equal(result, Term::Call(name, arguments)) => {
                let table = self.scope.theory.function(name, arguments.len());
                let key: Vec<Id> = arguments.iter().map(|term| self.define(term)).collect();
                // To define a tag would be to assume that its argument is a block.
                if name != "get_tag" {
                    self.env.apply(table, &key);
                }
                Guard::row(table, &key, self.define(result))
            }
            Atom::Equal(_, other) => Guard::equal(self.subject(guard), self.define(other)),
            Atom::In(_, range) => Guard::value(ints.interval, [self.subject(guard)], *range),
            Atom::Ends(_, bits) => Guard::value(ints.bits, [self.subject(guard)], *bits),
            Atom::Is(_, shape) => Guard::value(tags, [self.subject(guard)], shape.clone()),
            Atom::False => return,
        };
        let scope = self.scope.clone();
        self.env.when(guard, move |env| {
            let mut state = Self::within(&scope, env.clone());
            std::mem::swap(env, &mut state.env);
            state.assume_all(&facts);
            std::mem::swap(env, &mut state.env);
        });
    }

    fn branch(&self, facts: &[Fact]) -> Self {
        let mut branch = Self::within(&self.scope, self.env.clone());
        branch.assume_all(facts);
        branch
    }

    /// A parameter that a branch does not pass keeps its value.
    fn edge(mut self, parameters: &BTreeSet<String>) -> (Env, Vec<Id>) {
        let arguments = parameters
            .iter()
            .map(|name| {
                self.passed
                    .get(name)
                    .copied()
                    .unwrap_or_else(|| self.named(name))
            })
            .collect();
        (self.env, arguments)
    }

    fn enter(&mut self, parameters: &BTreeSet<String>, joined: &Joined) {
        self.env = joined.env.clone();
        self.scope.names.extend(
            parameters
                .iter()
                .cloned()
                .zip(joined.params.iter().copied()),
        );
    }

    fn join(&mut self, branches: &[Vec<Fact>]) {
        let mut branches: Vec<Self> = branches.iter().map(|facts| self.branch(facts)).collect();
        if self.scope.variation.reverses_branches {
            branches.reverse();
        }
        let parameters = branches
            .iter()
            .flat_map(|branch| branch.passed.keys().cloned())
            .collect();
        let joined = self
            .env
            .join(branches.into_iter().map(|branch| branch.edge(&parameters)));
        self.enter(&parameters, &joined);
    }

    fn repeat(&mut self, entry: &[Fact], body: &[Fact]) {
        // The first values are computed before the loop.
        let mut entry = self.branch(entry);
        (self.env, self.scope) = (entry.env.clone(), entry.scope.clone());
        let parameters = entry.passed.keys().cloned().collect();
        let header = self
            .env
            .stable_header([entry.clone().edge(&parameters)], |header| {
                entry.enter(&parameters, header);
                vec![entry.branch(body).edge(&parameters)]
            });
        self.enter(&parameters, &header);
    }

    fn subject(&mut self, atom: &Atom) -> Id {
        match atom {
            Atom::Equal(term, _) | Atom::In(term, _) | Atom::Ends(term, _) | Atom::Is(term, _) => {
                self.define(term)
            }
            Atom::False => Id::int(0),
        }
    }

    fn named(&mut self, name: &str) -> Id {
        *self
            .scope
            .names
            .entry(name.to_owned())
            .or_insert_with(|| self.env.declare())
    }

    fn define(&mut self, term: &Term) -> Id {
        match term {
            Term::Name(name) => self.named(name),
            Term::Int(n) => Id::int(*n),
            Term::Call(name, arguments) => {
                let key: Vec<Id> = arguments
                    .iter()
                    .map(|argument| self.define(argument))
                    .collect();
                let result = self.env.declare();
                self.env
                    .set(self.scope.theory.function(name, key.len()), &key, result);
                result
            }
        }
    }

    pub fn passes(&self, check: &Check) -> bool {
        match &check.claim {
            Claim::Must(atom) => self.knows(atom),
            Claim::Not(atom) => !self.knows(atom),
            Claim::Absent(term) => self.look_up(term).is_none(),
        }
    }

    fn knows(&self, atom: &Atom) -> bool {
        let (env, Theory { ints, tags, .. }) = (&self.env, &*self.scope.theory);
        let of = |term, test: &dyn Fn(Id) -> bool| self.value(term).is_some_and(test);
        env.is_bottom()
            || match atom {
                Atom::Equal(a, b) => of(a, &|a| of(b, &|b| env.equal(a, b))),
                Atom::In(term, range) => of(term, &|x| ints.range(env, x).implies(range)),
                Atom::Ends(term, bits) => of(term, &|x| env.value(ints.bits, [x]).implies(bits)),
                Atom::Is(term, shape) => of(term, &|x| env.value(*tags, [x]).implies(shape)),
                Atom::False => false,
            }
    }

    /// A comparison needs no row, if the order of its operands decides it.
    fn value(&self, term: &Term) -> Option<Id> {
        self.look_up(term).or_else(|| {
            let Term::Call(name, operands) = term else {
                return None;
            };
            let (_, if_true) = [("lt", Order::LT), ("le", Order::LE), ("eq", Order::EQ)]
                .into_iter()
                .find(|(other, _)| other == name)?;
            let known = self.scope.theory.ints.compare(
                &self.env,
                self.value(&operands[0])?,
                self.value(&operands[1])?,
            );
            (known.implies(&if_true) || known.meet(&if_true).is_none())
                .then(|| Id::int(known.implies(&if_true).into()))
        })
    }

    fn look_up(&self, term: &Term) -> Option<Id> {
        match term {
            Term::Name(name) => self.scope.names.get(name).copied(),
            Term::Int(n) => Some(Id::int(*n)),
            Term::Call(name, arguments) => {
                let key: Vec<Id> = arguments
                    .iter()
                    .map(|argument| self.value(argument))
                    .collect::<Option<_>>()?;
                self.env
                    .get(self.scope.theory.function(name, key.len()), &key)
            }
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<String> = self
            .scope
            .names
            .iter()
            .map(|(name, id)| format!("{name} is {id}"))
            .collect();
        writeln!(f, "  where {}", names.join(", "))?;
        self.env
            .to_string()
            .lines()
            .try_for_each(|line| writeln!(f, "  {line}"))
    }
}
