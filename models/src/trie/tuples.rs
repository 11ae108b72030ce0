//! `TupleSet` and its helpers against a `BTreeSet` of vectors.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use arbitrary::Arbitrary;
use trielog_trie::{ColumnCursor, Gather, TupleBuilder, TupleSet, View};

use super::keys::{Cloud, Code, Count, Probe};
use super::{Pool, Slot, Version};

const MAX_ARITY: usize = 4;

type Rows = BTreeSet<Vec<u64>>;

#[derive(Clone, Default)]
pub struct Tuples {
    set: TupleSet,
    model: Rows,
}

/// The scratch spaces last as long as the pool, to show that `finish` empties them.
#[derive(Arbitrary)]
pub struct Setting {
    arity: u8,
    #[arbitrary(default)]
    builder: TupleBuilder,
    #[arbitrary(default)]
    gather: Gather,
}

/// A tuple that agrees with one of a set's in its first `kept` columns.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Row {
    position: u16,
    kept: u8,
    others: [Code; MAX_ARITY],
}

impl Row {
    fn near(self, model: &Rows, arity: usize) -> Vec<u64> {
        let mut row = self.others.map(|code| code.0)[..arity].to_vec();
        let position = usize::from(self.position) % model.len().max(1);
        if let Some(present) = model.iter().nth(position) {
            let kept = usize::from(self.kept % 6).min(arity);
            row[..kept].copy_from_slice(&present[..kept]);
        }
        row
    }
}

/// The tuples of a version under a prefix.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub struct Part(Slot, u8, Row);

impl Part {
    fn of(self, pool: &Pool<Tuples>, arity: usize) -> (View<'_>, Rows) {
        let Self(slot, depth, row) = self;
        let prefix = row.near(&pool[slot].model, usize::from(depth) % (arity + 1));
        pool[slot].under(&prefix)
    }
}

/// Where the suffixes that are added under a prefix come from.
#[derive(Arbitrary, Debug)]
pub enum Suffixes {
    Shared(Slot, Row),
    Fresh(Count, [Cloud; MAX_ARITY]),
}

#[derive(Arbitrary, Debug)]
pub enum Addition {
    Key(Code),
    Keys(Part),
    Common(Vec<Part>, Vec<Part>, Option<Probe>, Option<Probe>),
}

#[derive(Arbitrary, Debug)]
pub enum Op {
    Insert(Row),
    Remove(Row),
    InsertMany(Count, [Cloud; MAX_ARITY]),
    RemoveEvery(u8),
    Build(Count, [Cloud; MAX_ARITY]),
    Union(Slot),
    Intersection(Slot),
    Difference(Slot),
    ShareWith(Slot),
    Absorb {
        depth: u8,
        prefix: Row,
        suffixes: Suffixes,
        reports: bool,
    },
    TakeBatch(Probe, bool),
    TakeSlice(Probe, Probe),
    Permute([u8; MAX_ARITY]),
    Project(u8, [u8; MAX_ARITY]),
    Read(Part, [Probe; 6]),
    Unshared(Slot, Slot, u8, Row, Probe),
    Leapfrog([Part; 3], u8),
    Common([Part; 2]),
    Gather([Addition; 3], u8),
}

fn draw(count: Count, clouds: &[Cloud]) -> impl Iterator<Item = Vec<u64>> {
    let row = |index| clouds.iter().map(|cloud| cloud.key(index)).collect();
    count.indexes().map(row)
}

fn keys(model: &Rows) -> BTreeSet<u64> {
    model.iter().flat_map(|row| row.first()).copied().collect()
}

fn under(model: &Rows, prefix: &[u64]) -> Rows {
    let rows = model.range(prefix.to_vec()..);
    rows.map_while(|row| Some(row.strip_prefix(prefix)?.to_vec()))
        .collect()
}

fn common_keys(parts: &[(View<'_>, Rows)]) -> BTreeSet<u64> {
    let sets = parts.iter().map(|(_, model)| keys(model));
    sets.reduce(|a, b| &a & &b).unwrap_or_default()
}

#[track_caller]
fn assert_holds(set: &TupleSet, model: &Rows) {
    set.validate().unwrap();
    assert_eq!(set.len(), model.len() as u64);
    assert_eq!(set.is_empty(), model.is_empty());
    assert_eq!(set.arity(), model.first().map_or(0, Vec::len));
    let mut expected = model.iter().map(Vec::as_slice);
    set.for_each(|row| assert_eq!(Some(row), expected.next()));
    assert_eq!(expected.next(), None);
}

impl Version for Tuples {
    type Setting = Setting;
    type Op = Op;

    fn apply(&mut self, op: Op, pool: &Pool<Self>, setting: &mut Setting) {
        super::stored::check_round_trip(&self.set);
        let arity = [1, 2, 3, 1, 2, 3, 4, 0][usize::from(setting.arity % 8)];
        let Self { set, model } = self;
        match op {
            Op::Insert(row) => {
                let row = row.near(model, arity);
                assert_eq!(set.insert(&row), model.insert(row));
            }
            Op::Remove(row) => {
                let row = row.near(model, arity);
                assert_eq!(set.remove(&row), model.remove(&row));
            }
            Op::InsertMany(count, clouds) => {
                for row in draw(count, &clouds[..arity]) {
                    assert_eq!(set.insert(&row), model.insert(row));
                }
            }
            Op::RemoveEvery(step) => {
                for row in model.clone().iter().step_by(usize::from(step % 4) + 1) {
                    assert_eq!(set.remove(row), model.remove(row));
                }
            }
            Op::Build(count, clouds) => {
                setting.builder.push_all(&[], set);
                for row in draw(count, &clouds[..arity]) {
                    setting.builder.push(&row);
                    model.insert(row);
                }
                *set = setting.builder.finish();
            }
            Op::Union(other) => {
                self.combine(&pool[other], TupleSet::union, |a, b| a | b);
            }
            Op::Intersection(other) => {
                self.combine(&pool[other], TupleSet::intersection, |a, b| a & b);
            }
            Op::Difference(other) => {
                self.combine(&pool[other], TupleSet::difference, |a, b| a - b);
            }
            Op::ShareWith(old) => {
                *set = set.share_with(&pool[old].set);
                assert_eq!(set.ptr_eq(&pool[old].set), *model == pool[old].model);
            }
            Op::Absorb {
                depth,
                prefix,
                suffixes,
                reports,
            } => {
                let depth = usize::from(depth) % (arity + 1);
                let prefix = prefix.near(model, depth);
                let suffixes = match suffixes {
                    Suffixes::Shared(slot, row) => {
                        let (view, model) = pool[slot].under(&row.near(&pool[slot].model, depth));
                        let set = view.to_set();
                        Self { set, model }
                    }
                    Suffixes::Fresh(count, clouds) => Self {
                        set: draw(count, &clouds[depth..arity]).collect(),
                        model: draw(count, &clouds[depth..arity]).collect(),
                    },
                };
                self.absorb(&prefix, &suffixes, reports);
            }
            Op::TakeBatch(from, ascending) => {
                let from = from.among(keys(model).into_iter());
                self.take_batch(from, ascending);
            }
            Op::TakeSlice(first, last) => {
                let bound = |probe: Probe| probe.among(keys(model).into_iter());
                let range = bound(first)..=bound(last);
                let is_within = |row: &Vec<u64>| row.first().is_some_and(|key| range.contains(key));
                let taken = model.extract_if(.., is_within).collect();
                assert_holds(&set.take_slice(range), &taken);
            }
            Op::Permute(ranks) => {
                let mut order = Vec::from_iter(0..arity);
                order.sort_by_key(|&column| ranks[column]);
                *self = self.permuted(&order);
            }
            Op::Project(..) if arity == 0 => {}
            Op::Project(width, columns) => {
                let order = columns.map(|column| usize::from(column) % arity);
                self.permuted(&order[..usize::from(width) % (MAX_ARITY + 1)])
                    .check();
            }
            Op::Read(part, probes) => {
                let (view, model) = part.of(pool, arity);
                read(view, &model);
                seek(view, &model, &probes);
            }
            Op::Unshared(new, old, depth, row, from) => {
                let prefix = row.near(&pool[new].model, usize::from(depth) % arity.max(1));
                unshared(pool[new].under(&prefix), pool[old].under(&prefix), from);
            }
            Op::Leapfrog(parts, count) => {
                let parts = parts.map(|part| part.of(pool, arity));
                leapfrog(&parts[..usize::from(count % 4)]);
            }
            Op::Common(parts) => common(&parts.map(|part| part.of(pool, arity))),
            Op::Gather(additions, count) => {
                let additions = additions[..usize::from(count % 3) + 1].iter();
                let keys = additions.flat_map(|add| add.to(&mut setting.gather, pool, arity));
                let model = keys.map(|key| vec![key]).collect();
                let set = setting.gather.finish();
                assert_holds(&set, &model);
                if arity == 1 {
                    *self = Self { set, model };
                }
            }
        }
    }

    fn check(&self) {
        assert_holds(&self.set, &self.model);
    }
}

impl Tuples {
    fn under(&self, prefix: &[u64]) -> (View<'_>, Rows) {
        let model = under(&self.model, prefix);
        assert_eq!(self.set.contains(prefix), !model.is_empty());
        (self.set.view().under(prefix), model)
    }

    fn combine(
        &mut self,
        other: &Self,
        actual: fn(&TupleSet, &TupleSet) -> TupleSet,
        expected: fn(&Rows, &Rows) -> Rows,
    ) {
        assert_eq!(self.set == other.set, self.model == other.model);
        let is_subset = self.model.is_subset(&other.model);
        assert_eq!(self.set.is_subset(&other.set), is_subset);
        let set = actual(&self.set, &other.set);
        let model = expected(&self.model, &other.model);
        assert_eq!(set.ptr_eq(&self.set), model == self.model);
        *self = Self { set, model };
    }

    fn absorb(&mut self, prefix: &[u64], suffixes: &Self, reports: bool) {
        let mut new = suffixes.model.clone();
        new.retain(|suffix| self.model.insert([prefix, suffix].concat()));
        if reports {
            assert_holds(&self.set.absorb(prefix, &suffixes.set), &new);
        } else {
            assert_eq!(self.set.add_all(prefix, &suffixes.set), new.len() as u64);
        }
        suffixes.check();
    }

    fn take_batch(&mut self, from: u64, ascending: bool) {
        let before = keys(&self.model);
        let nearest = if ascending {
            before.range(from..).next()
        } else {
            before.range(..=from).next_back()
        };
        let Some((key, batch)) = self.set.take_batch(from, ascending) else {
            return assert_eq!(nearest, None);
        };
        assert!(!batch.is_empty());
        if self.set.is_empty() {
            return assert_holds(&batch, &std::mem::take(&mut self.model));
        }
        assert_eq!(Some(&key), nearest);
        assert!(batch.contains(&[key]));
        let taken = self.model.extract_if(.., |row| batch.contains(&row[..1]));
        assert_holds(&batch, &taken.collect());
    }

    fn permuted(&self, order: &[usize]) -> Self {
        let reorder = |row: &Vec<u64>| order.iter().map(|&column| row[column]).collect();
        Self {
            set: self.set.permuted(order),
            model: self.model.iter().map(reorder).collect(),
        }
    }
}

impl Addition {
    /// Returns the keys that should have been added.
    fn to(&self, gather: &mut Gather, pool: &Pool<Tuples>, arity: usize) -> BTreeSet<u64> {
        match self {
            Self::Key(Code(key)) => {
                gather.add_key(*key);
                [*key].into()
            }
            Self::Keys(part) => {
                let (view, model) = part.of(pool, arity);
                gather.add(view);
                keys(&model)
            }
            Self::Common(all, none, first, last) => {
                let [all, none] = [all, none]
                    .map(|parts| Vec::from_iter(parts.iter().map(|part| part.of(pool, arity))));
                let mut common = common_keys(&all);
                let bound = |probe: Probe| probe.among(common.iter().copied());
                let range = first.map_or(0, bound)..=last.map_or(u64::MAX, bound);
                common.retain(|key| range.contains(key));
                for (_, model) in &none {
                    common = &common - &keys(model);
                }
                let except = Vec::from_iter(common.iter().copied().skip(2).step_by(3).take(2));
                common.retain(|key| !except.contains(key));
                let [all, none] =
                    [all, none].map(|parts| Vec::from_iter(parts.iter().map(|part| part.0)));
                gather.add_common(&all, &none, &except, range);
                common
            }
        }
    }
}

fn read(view: View<'_>, model: &Rows) {
    assert_holds(&view.to_set(), model);
    assert_eq!(view.len(), model.len() as u64);
    assert_eq!(view.is_empty(), model.is_empty());
    assert_eq!(view.arity(), model.first().map_or(0, Vec::len));

    let mut tuples = view.to_set().tuples();
    for (position, row) in (0..).zip(model) {
        let mut nth = Vec::new();
        assert!(view.nth(position, &mut nth));
        assert_eq!(&nth, row);
        assert_eq!(view.key_at(position).as_ref(), row.first());
        assert_eq!(tuples.advance(), Some(&row[..]));
    }
    assert!(!view.nth(view.len(), &mut Vec::new()));
    assert_eq!(tuples.advance(), None);

    let first = view.try_for_each(|row| ControlFlow::Break(row.to_vec()));
    assert_eq!(first.break_value().as_ref(), model.first());

    let mut expected = keys(model).into_iter();
    _ = view.try_for_each_child(|key, child| {
        assert_eq!(Some(key), expected.next());
        assert_holds(&child.to_set(), &under(model, &[key]));
        ControlFlow::<()>::Continue(())
    });
    assert_eq!(expected.next(), None);

    for width in 1..=view.arity() {
        let mut expected = BTreeSet::from_iter(model.iter().map(|row| &row[..width])).into_iter();
        _ = view.try_for_each_prefix(&mut vec![0; width], 0, &mut |prefix, rest| {
            assert_eq!(Some(prefix), expected.next());
            assert_holds(&rest.to_set(), &under(model, prefix));
            ControlFlow::<()>::Continue(())
        });
        assert_eq!(expected.next(), None);

        let key = model.iter().nth(model.len() / 2).map(|row| row[width - 1]);
        let pattern = [vec![None; width - 1], vec![key]].concat();
        let matches = model.iter().filter(|row| Some(row[width - 1]) == key);
        assert_holds(&view.matching(&pattern), &matches.cloned().collect());
    }
}

fn seek(view: View<'_>, model: &Rows, probes: &[Probe]) {
    let keys = keys(model);
    let targets = probes.iter().map(|probe| probe.among(keys.iter().copied()));
    let mut targets = Vec::from_iter(targets);
    targets.sort_unstable();
    let mut cursor = view.cursor();
    for target in targets {
        assert_eq!(view.child(target).is_some(), keys.contains(&target));
        assert_eq!(
            view.last_key_until(target).as_ref(),
            keys.range(..=target).next_back()
        );
        let below = model
            .iter()
            .filter(|row| row.first().is_some_and(|&key| key < target));
        assert_eq!(view.rank(target), below.count() as u64);
        let found = cursor.seek(target);
        assert_eq!(found.as_ref(), keys.range(target..).next());
        if let Some(key) = found {
            assert_holds(&cursor.child().to_set(), &under(model, &[key]));
        }
    }
}

/// The walk may stop at a key with nothing new, but must skip none that has something.
fn unshared((new, ours): (View<'_>, Rows), (old, theirs): (View<'_>, Rows), from: Probe) {
    let start = from.among(keys(&ours).into_iter());
    let mut changed = keys(&(&ours - &theirs)).split_off(&start);
    let mut next = Some(start);
    while let Some((key, child, old_child)) = next.and_then(|from| new.next_unshared(old, from)) {
        assert!(Some(key) >= next && !child.is_empty());
        assert_holds(&child.to_set(), &under(&ours, &[key]));
        assert_holds(&old_child.to_set(), &under(&theirs, &[key]));
        changed.remove(&key);
        next = key.checked_add(1);
    }
    assert_eq!(changed, BTreeSet::new());
}

fn leapfrog(parts: &[(View<'_>, Rows)]) {
    let mut cursors = Vec::from_iter(parts.iter().map(|(view, _)| view.cursor()));
    let mut from = 0;
    for key in common_keys(parts) {
        assert_eq!(ColumnCursor::leapfrog(&mut cursors, from), Some(key));
        for (cursor, (_, model)) in cursors.iter().zip(parts) {
            assert_holds(&cursor.child().to_set(), &under(model, &[key]));
        }
        let Some(next) = key.checked_add(1) else {
            return;
        };
        from = next;
    }
    assert_eq!(ColumnCursor::leapfrog(&mut cursors, from), None);
}

fn common(parts: &[(View<'_>, Rows); 2]) {
    let [(left, left_model), (right, right_model)] = parts;
    let mut expected = common_keys(parts).into_iter();
    _ = left.try_for_each_common(right, |key, left, right| {
        assert_eq!(Some(key), expected.next());
        assert_holds(&left.to_set(), &under(left_model, &[key]));
        assert_holds(&right.to_set(), &under(right_model, &[key]));
        ControlFlow::<()>::Continue(())
    });
    assert_eq!(expected.next(), None);
}
