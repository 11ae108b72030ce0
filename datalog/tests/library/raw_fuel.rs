//! Triggers of the raw store beside a hub, where a search is longer than its fuel allows.

use std::ops::ControlFlow;

use trielog::raw::{Host, Pattern, Slot::Var, Stop, Store, Trigger};

const SPOKES: u64 = 3000;

struct Recorder(Store, Vec<Vec<u64>>);

impl Host for Recorder {
    fn store(&mut self) -> &mut Store {
        &mut self.0
    }

    fn on_match(&mut self, _: Trigger, found: &[u64]) -> ControlFlow<()> {
        self.1.push(found.to_vec());
        ControlFlow::Continue(())
    }
}

/// Each spoke leads to 0, and one new row, that of spoke 1, pairs up with all the others.
fn hub() -> Recorder {
    let mut store = Store::new();
    let (old, new) = (store.add_table(1), store.add_table(1));
    let siblings = Pattern::new()
        .atom(new, [Var(0), Var(1)])
        .atom(old, [Var(2), Var(1)]);
    store.add_trigger(0, &siblings.distinct([0, 2]));
    (1..=SPOKES).for_each(|spoke| _ = store.insert(old, &[spoke, 0]));
    store.drop_work();
    store.insert(new, &[1, 0]);
    Recorder(store, Vec::new())
}

#[test]
fn a_search_that_was_cut_short_goes_on_and_finds_each_match_once() {
    let expected: Vec<_> = (2..=SPOKES).map(|spoke| vec![1, 0, spoke]).collect();
    for fuel in [1, 10, 500, u64::MAX] {
        let mut host = hub();
        let mut stops =
            std::iter::repeat_with(|| Store::step(&mut host, &mut { fuel })).take(10_000);
        assert!(stops.any(|stop| stop == Stop::Fixpoint));
        host.1.sort();
        assert_eq!(host.1, expected);
    }
}

#[test]
fn a_search_is_not_made_without_the_fuel_for_it() {
    let (mut host, mut fuel) = (hub(), 10);
    assert_eq!(Store::step(&mut host, &mut fuel), Stop::OutOfFuel);
    assert_eq!((fuel, host.1.len()), (0, 0));
    assert!(host.0.has_work());
}
