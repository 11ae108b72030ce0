//! Replays operations on a pool of live versions, each beside a standard collection.
//!
//! Every version is compared with its model after every operation, so a write to a shared node
//! shows in the version that should not have changed.

mod keys;
pub mod maps;
mod order;
pub mod sets;
pub mod stored;
pub mod tuples;

use arbitrary::{Arbitrary, Unstructured};

const SLOTS: usize = 4;
const MAX_STEPS: usize = 64;

/// A place in a pool.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Slot(u8);

impl Slot {
    fn index(self) -> usize {
        usize::from(self.0) % SLOTS
    }
}

/// A collection and its model.
pub trait Version: Clone + Default {
    /// What stays the same for a whole pool.
    type Setting: for<'a> Arbitrary<'a>;
    type Op: for<'a> Arbitrary<'a>;

    /// Changes or queries this version, and panics if the collection and the model disagree.
    fn apply(&mut self, op: Self::Op, pool: &Pool<Self>, setting: &mut Self::Setting);

    /// Panics unless the collection is valid and holds what the model holds.
    fn check(&self);
}

#[derive(Default)]
pub struct Pool<V>([V; SLOTS]);

impl<V> std::ops::Index<Slot> for Pool<V> {
    type Output = V;

    fn index(&self, slot: Slot) -> &V {
        &self.0[slot.index()]
    }
}

/// Decodes `bytes` into operations and checks each.
pub fn replay<V: Version>(bytes: &[u8]) -> arbitrary::Result<()> {
    let mut input = Unstructured::new(bytes);
    let mut setting = input.arbitrary()?;
    let mut pool = Pool::<V>::default();
    for _ in 0..MAX_STEPS {
        if input.is_empty() {
            break;
        }
        let (source, target, op): (Slot, Slot, V::Op) = input.arbitrary()?;
        // A version that is moved out may own its nodes, and so change them in place.
        let mut version = if source.index() == target.index() || source.0 >= 128 {
            std::mem::take(&mut pool.0[target.index()])
        } else {
            pool[source].clone()
        };
        version.apply(op, &pool, &mut setting);
        pool.0[target.index()] = version;
        pool.0.iter().for_each(V::check);
    }
    Ok(())
}
