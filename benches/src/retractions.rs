//! The facts that a benchmark retracts. They depend on the fact file alone.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const SEED: u64 = 1;
const SEEDED: usize = 200;
const HUBS: usize = 20;

/// The columns of a fact, as its file spells them.
pub type Fact = Vec<String>;

/// The distinct facts of `relation` in `folder`, sorted.
pub fn read_facts(folder: &Path, relation: &str) -> Result<Vec<Fact>> {
    let path = folder.join(format!("{relation}.facts"));
    let text =
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let split = |line: &str| line.split('\t').map(String::from).collect();
    let mut facts: Vec<Fact> = text.lines().map(split).collect();
    facts.sort_unstable();
    facts.dedup();
    Ok(facts)
}

/// Facts of one relation, whose first two columns are taken as the ends of an edge.
pub struct Retractions {
    /// 200 facts drawn at random.
    pub seeded: Vec<Fact>,
    /// A random fact at each of the 20 nodes of highest degree.
    pub at_hubs: Vec<Fact>,
}

impl Retractions {
    /// Chooses among the facts of `relation` in `folder`.
    pub fn choose(folder: &Path, relation: &str) -> Result<Self> {
        let facts = read_facts(folder, relation)?;
        ensure!(!facts.is_empty(), "`{relation}` has no facts");
        let mut rng = fastrand::Rng::with_seed(SEED);
        let mut draw = |facts: &[&Fact]| facts[rng.usize(..facts.len())].clone();

        let all: Vec<&Fact> = facts.iter().collect();
        let seeded = (0..SEEDED).map(|_| draw(&all)).collect();

        let mut edges_at = BTreeMap::<&str, Vec<&Fact>>::new();
        for fact in &facts {
            for node in fact.iter().take(2) {
                edges_at.entry(node).or_default().push(fact);
            }
        }
        let mut hubs: Vec<_> = edges_at.into_values().collect();
        hubs.sort_by_key(|edges| Reverse(edges.len()));
        let at_hubs = hubs.iter().take(HUBS).map(|edges| draw(edges)).collect();
        Ok(Self { seeded, at_hubs })
    }
}
