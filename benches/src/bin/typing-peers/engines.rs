//! Congruence closure in each engine, through its Rust interface and with no text to parse.

use anyhow::Result;
use egglog::prelude::*;
use trielog_typing::{Env, Function, Id, Schema};

use crate::Fact;

pub trait Closure: Sized {
    fn new() -> Result<Self>;

    /// Adds the facts, and then restores congruence.
    fn assume(&mut self, facts: &[Fact]) -> Result<()>;

    /// The number of distinct pairs.
    fn pairs(&self) -> usize;
}

pub struct Typing {
    env: Env,
    pair: Function<2>,
    terms: Vec<Id>,
}

impl Typing {
    /// The number of pairs in a scope that assumes `facts`.
    pub fn suppose(&mut self, facts: &[Fact]) -> Result<usize> {
        let (outer, terms) = (self.env.clone(), self.terms.len());
        self.assume(facts)?;
        let pairs = self.pairs();
        self.env = outer;
        self.terms.truncate(terms);
        Ok(pairs)
    }
}

impl Closure for Typing {
    fn new() -> Result<Self> {
        let mut schema = Schema::new();
        let pair = schema.function("pair");
        Ok(Self {
            env: schema.build(),
            pair,
            terms: Vec::new(),
        })
    }

    /// It has no batches: each call rebuilds.
    fn assume(&mut self, facts: &[Fact]) -> Result<()> {
        let Self { env, pair, terms } = self;
        for &fact in facts {
            match fact {
                Fact::Leaf => terms.push(env.declare()),
                Fact::Pair(a, b) => terms.push(env.apply(*pair, [terms[a], terms[b]])),
                Fact::Equal(a, b) => env.equate(terms[a], terms[b]),
            }
        }
        Ok(())
    }

    fn pairs(&self) -> usize {
        self.env.stats().tables[0].rows as usize
    }
}

pub struct Egglog {
    graph: egglog::EGraph,
    terms: Vec<egglog::Value>,
}

impl Egglog {
    /// The number of pairs in a scope that assumes `facts`, as one batch.
    pub fn suppose(&mut self, facts: &[Fact]) -> Result<usize> {
        let terms = self.terms.len();
        self.graph.push();
        self.assume(facts)?;
        let pairs = self.pairs();
        self.graph.pop()?;
        self.terms.truncate(terms);
        Ok(pairs)
    }
}

impl Closure for Egglog {
    fn new() -> Result<Self> {
        let mut graph = egglog::EGraph::default();
        graph.parse_and_run_program(None, "(datatype Term (Leaf i64) (Pair Term Term))")?;
        Ok(Self {
            graph,
            terms: Vec::new(),
        })
    }

    fn assume(&mut self, facts: &[Fact]) -> Result<()> {
        let Self { graph, terms } = self;
        Ok(graph.update(|mut state| {
            for &fact in facts {
                match fact {
                    Fact::Leaf => terms.push(state.add("Leaf", (terms.len() as i64,))?),
                    Fact::Pair(a, b) => terms.push(state.add("Pair", (terms[a], terms[b]))?),
                    Fact::Equal(a, b) => state.union(terms[a], terms[b])?,
                }
            }
            Ok(())
        })?)
    }

    fn pairs(&self) -> usize {
        self.graph.get_size("Pair")
    }
}

egg::define_language! {
    enum Term {
        Leaf(usize),
        "pair" = Pair([egg::Id; 2]),
    }
}

pub struct Egg {
    graph: egg::EGraph<Term, ()>,
    terms: Vec<egg::Id>,
}

impl Closure for Egg {
    fn new() -> Result<Self> {
        Ok(Self {
            graph: egg::EGraph::default(),
            terms: Vec::new(),
        })
    }

    /// Only a union breaks congruence, and a rebuild visits every class, so it is skipped otherwise.
    fn assume(&mut self, facts: &[Fact]) -> Result<()> {
        let (Self { graph, terms }, mut has_merged) = (self, false);
        for &fact in facts {
            match fact {
                Fact::Leaf => terms.push(graph.add(Term::Leaf(terms.len()))),
                Fact::Pair(a, b) => terms.push(graph.add(Term::Pair([terms[a], terms[b]]))),
                Fact::Equal(a, b) => has_merged |= graph.union(terms[a], terms[b]),
            }
        }
        if has_merged {
            graph.rebuild();
        }
        Ok(())
    }

    fn pairs(&self) -> usize {
        let nodes = self.graph.classes().flat_map(|class| class.iter());
        nodes.filter(|node| matches!(node, Term::Pair(_))).count()
    }
}
