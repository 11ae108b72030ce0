//! What a repair needs to know of a stratum with merged columns or subsumptions.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Compiled, Node, Stratum};
use crate::ir::{self, Effect, Functor, RelationId};
use crate::plan::{Merged, Weight, both, subsumed_column};

/// The merged columns of a stratum whose rules are monotone in them.
pub(crate) struct Merges {
    by_relation: BTreeMap<RelationId, Merged>,
    /// If each final value is derived from final values alone, and none from itself: on what
    /// condition. That holds if all rules are strict, or all are superior.
    pub well_founded_if: Option<Vec<Weight>>,
}

impl Merges {
    #[inline]
    pub fn of(&self, relation: RelationId) -> Option<&Merged> {
        self.by_relation.get(&relation)
    }
}

impl Compiled {
    /// `None` if the stratum has rounds for any other reason, or is not known to be monotone.
    pub fn merges<'s>(&self, stratum: &'s Stratum) -> Option<&'s Arc<Merges>> {
        let find = || self.find_merges(stratum).map(Arc::new);
        stratum.merges.get_or_init(find).as_ref()
    }

    fn find_merges(&self, stratum: &Stratum) -> Option<Merges> {
        let nodes = || stratum.relations.iter().map(|&id| &self[id]);
        let mut by_relation = BTreeMap::new();
        for node in nodes() {
            by_relation.extend(merged(node)?.map(|merged| (node.relation.id(), merged)));
        }
        let own = self[stratum.relations[0]].stratum;
        let (mut is_strict, mut superior_if) = (true, Some(Vec::new()));
        for rule in nodes().flat_map(|node| &node.rules) {
            match rule.source.effect {
                Effect::Delete => continue,
                Effect::Derive if !rule.source.calls(|it| matches!(it, Functor::Round)) => {}
                _ => return None,
            }
            let read = |id: RelationId| (self[id].stratum == own).then(|| by_relation.get(&id));
            let head = by_relation.get(&rule.head.id());
            let monotone = rule.whole.query.monotone(head, read)?;
            // Declaring a merge promises monotone rules, and writing a subsumption does not.
            if stratum.has_rounds && !monotone.is_proved {
                return None;
            }
            is_strict &= monotone.is_strict;
            superior_if = both(superior_if, monotone.superior_if);
        }
        let has_closure = nodes().any(|node| !node.relation.merge_functors().is_empty());
        let well_founded_if = is_strict.then(Vec::new).or(superior_if);
        Some(Merges {
            by_relation,
            // A closure may join several values into one that no rule derives.
            well_founded_if: well_founded_if.filter(|_| !has_closure),
        })
    }
}

/// How a relation merges, if it does. `None` if it is special in some other way.
fn merged(node: &Node) -> Option<Option<Merged>> {
    let (relation, subsumptions) = (&node.relation, Vec::from_iter(node.subsumptions()));
    let ir::Relation { merge, traits, .. } = relation.declaration();
    match (merge, &subsumptions[..]) {
        _ if *traits != ir::Traits::default() => None,
        (merge, []) => Some(merge.clone().map(|merge| Merged {
            merge,
            width: relation.merged_width(),
        })),
        (None, [rule]) => {
            // A subsumption that was added later finds the layout already chosen.
            let (column, merge) = subsumed_column(&rule.source)?;
            let (last, encoding, _) = relation.stored_columns().last()?;
            (last == column && !encoding.is_coded).then_some(Some(Merged { merge, width: 1 }))
        }
        _ => None,
    }
}
