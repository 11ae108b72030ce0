//! Closure and points-to in differential-dataflow, on one worker.
//!
//! Columns are `u32`, and a collection that several joins read is arranged once.

use std::cell::Cell;
use std::path::Path;
use std::rc::Rc;

use ahash::AHashMap;
use anyhow::{Context, Result, bail};
use differential_dataflow::VecCollection;
use differential_dataflow::input::InputSession;
use differential_dataflow::operators::iterate::Variable;
use differential_dataflow::operators::{Iterate, ThresholdTotal};
use timely::WorkerConfig;
use timely::communication::Allocator;
use timely::dataflow::ProbeHandle;
use timely::order::Product;
use timely::worker::Worker;
use trielog_benches::{Fact, read_facts};

use crate::Engine;

type Time = u32;
type Pair = (u32, u32);
type Pairs<'scope> = VecCollection<'scope, Time, Pair>;
/// From the inputs of a program to the facts of all its results.
type Rules = for<'scope> fn(&[Pairs<'scope>]) -> Pairs<'scope>;

fn swap((a, b): Pair) -> Pair {
    (b, a)
}

fn closure<'scope>(inputs: &[Pairs<'scope>]) -> Pairs<'scope> {
    let edge = inputs[0].clone();
    let by_source = edge.clone().arrange_by_key();
    // Paths are kept as (to, from), ready for the join.
    let first_steps = edge.map(swap);
    first_steps.clone().iterate(|scope, path| {
        path.join_core(by_source.enter(scope), |_, &x, &z| Some((z, x)))
            .concat(first_steps.enter(scope))
            .distinct()
    })
}

fn points_to<'scope>(inputs: &[Pairs<'scope>]) -> Pairs<'scope> {
    let [address_of, copy, load, store] = [0, 1, 2, 3].map(|index| inputs[index].clone());
    let outer = address_of.scope();
    let copy = copy.arrange_by_key();
    let load = load.map(swap).arrange_by_key();
    let stored_to = store.clone().map(|(_, p)| p).distinct_total();
    let store = store.map(swap).arrange_by_key();

    let (points_to, holds) = outer.iterative::<u32, _, _>(|scope| {
        let (variable, points_to) = Variable::new(scope, Product::new(0, 1));
        let by_variable = points_to.arrange_by_key();
        let holds = (by_variable.clone())
            .join_core(store.enter(scope), |_, &o: &u32, &v| Some((v, o)))
            .join_core(by_variable.clone(), |_, &o, &t| Some((o, t)))
            .distinct();
        let loaded = (by_variable.clone())
            .join_core(load.enter(scope), |_, &o, &v| Some((o, v)))
            .join_map(holds.clone(), |_, &v, &t| (v, t));
        let points_to = by_variable
            .join_core(copy.enter(scope), |_, &o, &v| Some((v, o)))
            .concat(loaded)
            .concat(address_of.enter(scope))
            .distinct();
        variable.set(points_to.clone());
        (points_to.leave(outer), holds.leave(outer))
    });

    // Consolidating drops the changes that cancel between iterations.
    let points_to = points_to.consolidate();
    let aliases = (points_to.clone().semijoin(stored_to).map(swap))
        .join_map(points_to.clone().map(swap), |_, &p, &q| (p, q))
        .distinct_total();
    points_to.concat(holds).concat(aliases)
}

pub struct Dataflow {
    inputs: Vec<InputSession<Time, Pair, isize>>,
    /// Which of the inputs changes.
    changing: usize,
    symbols: AHashMap<String, u32>,
    size: Rc<Cell<isize>>,
    probe: ProbeHandle<Time>,
    worker: Worker,
}

impl Dataflow {
    /// Builds the dataflow that has the name of the program's file.
    pub fn load(program: &Path, folder: &Path, input: &str) -> Result<Self> {
        let (names, rules): (&[&str], Rules) = match program.file_stem() {
            Some(name) if name == "tc" => (&["edge"], closure),
            Some(name) if name == "pointsto" => {
                (&["address_of", "copy", "load", "store"], points_to)
            }
            _ => bail!("there are dataflows for tc.dl and pointsto.dl only"),
        };
        let allocator = Allocator::Thread(Default::default());
        let mut this = Self {
            inputs: names.iter().map(|_| InputSession::new()).collect(),
            changing: (names.iter().position(|name| *name == input))
                .with_context(|| format!("`{input}` is not an input"))?,
            symbols: AHashMap::new(),
            size: Rc::default(),
            probe: ProbeHandle::new(),
            worker: Worker::new(WorkerConfig::default(), allocator, None),
        };
        let size = this.size.clone();
        this.worker.dataflow(|scope| {
            let inputs = this.inputs.iter_mut();
            let inputs: Vec<_> = inputs.map(|input| input.to_collection(scope)).collect();
            rules(&inputs)
                .inspect(move |(_, _, change)| size.set(size.get() + change))
                .probe_with(&this.probe);
        });
        for (index, name) in names.iter().enumerate() {
            for fact in read_facts(folder, name)? {
                this.update(index, &fact, 1)?;
            }
        }
        Ok(this)
    }

    fn update(&mut self, input: usize, fact: &Fact, change: isize) -> Result<()> {
        let [a, b] = &fact[..] else {
            bail!("found {} columns instead of 2", fact.len());
        };
        let mut intern = |text: &String| {
            let next = self.symbols.len() as u32;
            *self.symbols.entry(text.clone()).or_insert(next)
        };
        self.inputs[input].update((intern(a), intern(b)), change);
        Ok(())
    }
}

impl Engine for Dataflow {
    fn set(&mut self, fact: &Fact, is_given: bool) -> Result<()> {
        self.update(self.changing, fact, if is_given { 1 } else { -1 })
    }

    fn settle(&mut self) -> Result<u64> {
        let next = self.inputs[0].time() + 1;
        for input in &mut self.inputs {
            input.advance_to(next);
            input.flush();
        }
        self.worker.step_while(|| self.probe.less_than(&next));
        Ok(self.size.get().try_into()?)
    }
}
