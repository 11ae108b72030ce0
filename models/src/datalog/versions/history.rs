//! What is done to the versions: generating it, shrinking it and printing it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use arbitrary::{Arbitrary, Unstructured};

use crate::datalog::dice::Dice;
use crate::datalog::domain::Domain;
use crate::datalog::shrink::{smaller_facts, smaller_rules, variants};
use crate::datalog::syntax::{Facts, Relation, Rule, Step};
use crate::datalog::{generate, print};

pub const SLOTS: usize = 4;

#[derive(Clone)]
pub struct History {
    /// A version declares a prefix of these.
    pub relations: Vec<Relation>,
    /// A version has some of these, by number.
    pub rules: BTreeMap<usize, Offered>,
    /// Each with the slot of its version. All slots start as forks of one empty database.
    pub actions: Vec<(usize, Action)>,
}

#[derive(Clone)]
pub struct Offered {
    pub rule: Rule,
    pub stratum: usize,
    /// How many relations must be declared.
    pub needs: usize,
}

/// Declarations, rules and facts, as a program states them.
#[derive(Clone, Debug)]
pub struct Source {
    /// It declares more if its rules and facts need them.
    pub declared: usize,
    pub rules: BTreeSet<usize>,
    pub facts: Vec<Facts>,
}

/// One that names a relation which the version lacks does nothing.
#[derive(Clone, Debug)]
pub enum Action {
    ForkFrom(usize),
    Insert(Facts),
    Retract(Facts),
    /// Retracts up to `count` of the facts that are given.
    RetractSome {
        relation: usize,
        count: usize,
        seed: u64,
    },
    /// Commits each list of edits in turn, on the database or on a line with subscribers.
    Commit {
        commits: Vec<Vec<Facts>>,
        seed: u64,
    },
    Add(Source),
    Replace(Source),
    Merge {
        other: usize,
        base: usize,
    },
    Diff {
        old: usize,
        relation: usize,
    },
    /// Asks the body of a rule, perhaps with a parameter.
    Query {
        rule: usize,
        seed: u64,
    },
    /// Asks bound queries, also of a copy that has derived little.
    Demand(u64),
    Evaluate,
    Cancel,
    /// Evaluates with this percentage of the fuel that it takes.
    Starve(u64),
    Read(usize),
    ReadAll,
    Explain {
        relation: usize,
        seed: u64,
    },
    ExplainAbsence(Facts),
    /// Saves all versions, and opens those of the slots in this mask.
    Reopen(u8),
}

impl<'bytes> Arbitrary<'bytes> for History {
    fn arbitrary(bytes: &mut Unstructured<'bytes>) -> arbitrary::Result<Self> {
        Ok(history(&mut Dice(bytes)))
    }
}

fn history(dice: &mut Dice) -> History {
    let domain = Domain::new(dice);
    let case = generate::case(dice, &domain);
    let mut history = History {
        relations: case.program.relations,
        rules: BTreeMap::new(),
        actions: Vec::new(),
    };
    for (stratum, rules) in case.program.strata.into_iter().enumerate() {
        let heads = rules.iter().flat_map(|rule| &rule.heads);
        let needs = heads.map(|head| head.relation + 1).max().unwrap_or(0);
        for rule in rules {
            history.rules.insert(
                history.rules.len(),
                Offered {
                    rule,
                    stratum,
                    needs,
                },
            );
        }
    }
    let generator = Generator {
        history: &history,
        domain,
        stated: case.program.facts,
    };
    let mut actions = vec![(0, Action::Replace(generator.source(dice)))];
    for step in case.steps {
        if let Step::Insert(facts) | Step::Extend(facts) = step {
            actions.push((0, Action::Insert(facts)));
        }
    }
    actions.extend(dice.chance(70).then_some((0, Action::ReadAll)));
    actions.extend(dice.chance(80).then_some((0, Action::Evaluate)));
    actions.extend((1..SLOTS).map(|slot| (slot, Action::ForkFrom(0))));
    for _ in 0..dice.within(1..=14) {
        let slot = dice.pick(&[0, 0, 0, 1, 1, 2, 3]);
        for _ in 0..dice.pick(&[1, 1, 1, 2, 3]) {
            actions.push((slot, generator.change(dice)));
        }
        if dice.chance(15) {
            actions.push((slot, Action::Reopen(dice.pick(&[15, 15, 15, 1, 6]))));
        }
        actions.extend(dice.chance(25).then(|| (slot, Action::Demand(dice.seed()))));
        for _ in 0..dice.pick(&[1, 1, 2, 2, 3, 0]) {
            actions.push((slot, generator.observation(dice)));
        }
    }
    History { actions, ..history }
}

struct Generator<'a> {
    history: &'a History,
    domain: Domain,
    stated: Vec<Facts>,
}

impl Generator<'_> {
    fn change(&self, dice: &mut Dice) -> Action {
        match dice.within(0..=17) {
            16 | 17 => Action::Commit {
                commits: (0..dice.within(1..=3))
                    .map(|_| (0..dice.within(1..=3)).map(|_| self.facts(dice)).collect())
                    .collect(),
                seed: dice.seed(),
            },
            0..=3 => Action::Insert(self.facts(dice)),
            4..=8 => Action::RetractSome {
                relation: self.mostly_given(dice),
                count: dice.pick(&[1, 1, 1, 2, 5, 40, 500]),
                seed: dice.seed(),
            },
            9 => Action::Retract(self.facts(dice)),
            10 => Action::ForkFrom(slot(dice)),
            11 | 12 => Action::Add(Source {
                declared: self.relation(dice),
                rules: (0..dice.within(1..=3)).map(|_| self.rule(dice)).collect(),
                facts: dice
                    .chance(25)
                    .then(|| self.facts(dice))
                    .into_iter()
                    .collect(),
            }),
            13 => Action::Replace(self.source(dice)),
            _ => Action::Merge {
                other: slot(dice),
                base: slot(dice),
            },
        }
    }

    fn observation(&self, dice: &mut Dice) -> Action {
        let (relation, seed) = (self.relation(dice), dice.seed());
        match dice.within(0..=15) {
            0..=3 => Action::Evaluate,
            4 | 5 => Action::ReadAll,
            6 | 7 => Action::Read(relation),
            8 => Action::Diff {
                old: slot(dice),
                relation,
            },
            9 => Action::Query {
                rule: self.rule(dice),
                seed,
            },
            10 => Action::Cancel,
            11 => Action::Starve(dice.within(0..=95) as u64),
            12..=14 => Action::Explain { relation, seed },
            _ => Action::ExplainAbsence(self.facts_of(dice, relation)),
        }
    }

    fn source(&self, dice: &mut Dice) -> Source {
        let (omitted, last) = (dice.pick(&[0, 10, 10, 40]), dice.pick(&[2, 2, 2, 1, 0]));
        let rules = self.history.rules.iter();
        let rules = rules.filter(|(_, offered)| offered.stratum <= last && !dice.chance(omitted));
        Source {
            rules: rules.map(|(&number, _)| number).collect(),
            declared: self.relation(dice) + 1,
            facts: self
                .stated
                .iter()
                .filter(|_| !dice.chance(15))
                .cloned()
                .collect(),
        }
    }

    fn rule(&self, dice: &mut Dice) -> usize {
        dice.within(0..=self.history.rules.len() - 1)
    }

    fn relation(&self, dice: &mut Dice) -> usize {
        dice.within(0..=self.history.relations.len() - 1)
    }

    /// The first relations have no rules.
    fn mostly_given(&self, dice: &mut Dice) -> usize {
        if dice.chance(30) {
            self.relation(dice)
        } else {
            dice.within(0..=self.history.rules[&0].rule.heads[0].relation - 1)
        }
    }

    fn facts(&self, dice: &mut Dice) -> Facts {
        let relation = self.mostly_given(dice);
        self.facts_of(dice, relation)
    }

    fn facts_of(&self, dice: &mut Dice, relation: usize) -> Facts {
        let (columns, is_large) = (&self.history.relations[relation].columns, dice.chance(12));
        let mut rows = self.domain.rows(dice, columns, is_large);
        rows.truncate(dice.pick(&[1, 2, 500]));
        Facts { relation, rows }
    }
}

fn slot(dice: &mut Dice) -> usize {
    dice.within(0..=SLOTS - 1)
}

impl History {
    /// The histories that lack some actions, or one rule, term or run of rows.
    pub fn smaller(&self) -> Vec<Self> {
        let prefixes = (0..self.actions.len())
            .step_by(4)
            .map(|len| self.actions[..len].to_vec());
        let mut histories: Vec<Self> = (prefixes.chain(variants(&self.actions, smaller_actions)))
            .map(|actions| Self {
                actions,
                relations: self.relations.clone(),
                rules: self.rules.clone(),
            })
            .collect();
        for (&number, offered) in &self.rules {
            let mut without = self.clone();
            without.rules.remove(&number);
            histories.push(without.clone());
            histories.extend(smaller_rules(&offered.rule).into_iter().map(|rule| {
                let mut history = without.clone();
                history.rules.insert(number, Offered { rule, ..*offered });
                history
            }));
        }
        histories
    }
}

fn smaller_actions((slot, action): &(usize, Action)) -> Vec<(usize, Action)> {
    let rows =
        |facts, make: fn(Facts) -> Action| smaller_facts(facts).into_iter().map(make).collect();
    let sources = |source: &Source, make: fn(Source) -> Action| {
        let lists = variants(&source.facts, smaller_facts).into_iter();
        lists
            .map(|facts| {
                make(Source {
                    facts,
                    ..source.clone()
                })
            })
            .collect()
    };
    let actions: Vec<Action> = match action {
        Action::Insert(facts) => rows(facts, Action::Insert),
        Action::Retract(facts) => rows(facts, Action::Retract),
        Action::ExplainAbsence(facts) => rows(facts, Action::ExplainAbsence),
        Action::Add(source) => sources(source, Action::Add),
        Action::Replace(source) => sources(source, Action::Replace),
        _ => Vec::new(),
    };
    actions.into_iter().map(|action| (*slot, action)).collect()
}

impl fmt::Debug for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print::facts(self))
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "\n{}",
            print::declarations(&self.relations, 0).join("\n")
        )?;
        for (number, offered) in &self.rules {
            writeln!(f, "/* {number} */ {}", print::rule(&offered.rule))?;
        }
        (self.actions.iter())
            .try_for_each(|(slot, action)| writeln!(f, "// version {slot}: {action:?}"))
    }
}
