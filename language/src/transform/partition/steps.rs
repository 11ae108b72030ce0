//! From rules and their sites to the rules that each process runs.

use super::sites::Site;
use super::stages::head_relation;
use super::{MadeRelation, Partitioner, PlacedRule, Placement, Step};
use crate::ir::{Argument, Expr, Relation, RelationId, Rule, TermKind, Traits, Var};

impl Partitioner {
    /// The step in which the first process derives a stratum as it is.
    pub(super) fn step_on_leader(&mut self, rules: Vec<Rule>) -> Step {
        let mut step = Step::default();
        for rule in rules {
            self.add_rule(&mut step, rule, &Site::Leader, &[]);
        }
        step
    }

    /// The step for `rules`, during which the relations in `growing` get new facts that they read.
    pub(super) fn step(&mut self, rules: Vec<Rule>, growing: &[RelationId]) -> Step {
        let mut step = Step {
            is_recursive: !growing.is_empty(),
            ..Step::default()
        };
        for mut rule in rules {
            let answers = self.expected_answers(&rule, growing);
            let (mut stages, mut declared) = (Vec::new(), Vec::new());
            while let Some(mut cut) = self.best_cut(&rule, answers).0 {
                let name = format!("{}#{}", self.relation(rule.head).name, stages.len() + 1);
                declared.push(self.declare_stage(&mut cut, name));
                stages.push((cut.stage, Site::Key(cut.key)));
                rule = cut.rest;
            }
            let site = self.best_site(&rule, answers).0;
            stages.push((rule, site));

            // Each stage has one reader, so it is sent straight to where that one wants it.
            for (reader, site) in &stages {
                for (atom, placement) in self.demands(reader, site) {
                    if let Some(at) = declared.iter().position(|it| it.id == atom.relation) {
                        self.place(atom.relation, placement.clone());
                        step.made.push(MadeRelation {
                            relation: declared.swap_remove(at),
                            placement,
                            original: None,
                        });
                    }
                }
            }
            for (rule, site) in stages {
                self.add_rule(&mut step, rule, &site, growing);
            }
        }
        step
    }

    /// Adds a rule, with replicas for the atoms that are not placed as its site demands.
    fn add_rule(&mut self, step: &mut Step, mut rule: Rule, site: &Site, growing: &[RelationId]) {
        let demands = self.demands(&rule, site).into_iter();
        let demands = Vec::from_iter(demands.map(|(atom, placement)| (atom.relation, placement)));
        let (is_routed, described) = (self.is_routed(&rule, site), self.describe(&rule, site));
        let mut demands = demands.into_iter();
        for term in &mut rule.body {
            term.for_each_mut(&mut |term| {
                if let TermKind::Positive(atom) | TermKind::Negative(atom) = &mut term.kind {
                    let (id, placement) = demands.next().expect("each atom has a demand");
                    atom.relation = self.placed_as(step, id, placement, growing.contains(&id));
                }
            });
        }
        rule.drop_unused_variables();
        step.rules.push(PlacedRule {
            rule,
            is_on_leader: matches!(site, Site::Leader),
            is_routed,
            site: Some(described),
        });
    }

    fn describe(&self, rule: &Rule, site: &Site) -> String {
        let name = |var: &Var| rule.variables[var.index()].name.as_deref().unwrap_or("_");
        match (site, self.pin(rule)) {
            (Site::Key(var), _) => format!("at `{}`", name(var)),
            (Site::Skewed(var, _, heavy), _) => {
                format!(
                    "at `{}`, with heavy blocks spread: {}",
                    name(var),
                    heavy.len()
                )
            }
            (Site::Atom(position), _) => format!("at the facts of its term {}", position + 1),
            (Site::Leader, Some(pin)) => format!("on process 0, since {pin}"),
            (Site::Leader, None) => "on process 0".to_owned(),
        }
    }

    /// The relation itself if it has that placement, or else its replica, which is made if need be.
    fn placed_as(
        &mut self,
        step: &mut Step,
        original: RelationId,
        placement: Placement,
        is_growing: bool,
    ) -> RelationId {
        let is_wanted =
            |it: &&MadeRelation| it.original == Some(original) && it.placement == placement;
        if self.placements[&original] == placement {
            return original;
        } else if let Some(known) = step.made.iter().find(is_wanted) {
            return known.relation.id;
        }
        let id = self.fresh_id();
        let source = self.relation(original);
        let name = format!("{}'", source.name);
        let relation = if is_growing {
            let rule = copying_rule(source, id);
            let relation = Relation {
                columns: source.columns.clone(),
                ..head_relation(&rule, name)
            };
            step.rules.push(PlacedRule {
                rule,
                is_on_leader: false,
                is_routed: true,
                site: None,
            });
            relation
        } else {
            step.replicas.push(id);
            Relation {
                id,
                name,
                merge: None,
                traits: Traits::default(),
                is_declared: false,
                ..source.clone()
            }
        };
        step.made.push(MadeRelation {
            relation,
            placement,
            original: Some(original),
        });
        id
    }
}

fn copying_rule(source: &Relation, replica: RelationId) -> Rule {
    let mut rule = Rule::empty(replica, &source.span);
    let variables = Vec::from_iter(source.columns.iter().map(|it| rule.fresh_variable(it)));
    rule.arguments = variables.iter().copied().map(Expr::Var).collect();
    rule.body = vec![rule.atom(
        source.id,
        variables.into_iter().map(Argument::Var).collect(),
    )];
    rule
}
