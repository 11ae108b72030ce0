//! The loops of the interpreter: each binds a register to the keys that some atoms share.

use std::ops::ControlFlow::Continue;
use std::ops::RangeInclusive;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use trielog_trie::{ColumnCursor, View};

use super::interpreter::{Flow, JoinInterpreter};
use crate::ir::Comparison;
use crate::plan::{Bounds, Reg, Spans, Step};
use crate::store::{IntervalTree, prefixes};
use crate::tuning::buffers::{MIN_CHARGED_INTERSECTION, MIN_SPANS};
use crate::tuning::steps::INTERSECTED_KEYS;

impl<'a> JoinInterpreter<'a, '_> {
    #[inline(never)]
    pub fn scan(&mut self, reg: Reg, slots: &[usize], bounds: &Bounds, rest: &'a [Step]) -> Flow {
        match *slots {
            [slot] if bounds.limits.is_empty() => {
                let view = self.slots[slot];
                view.try_for_each_child(|key, child| {
                    self.slots[slot + 1] = child;
                    self.visit(reg, key, rest)
                })
            }
            [a, b] if bounds.limits.is_empty() => {
                let (left, right) = (self.slots[a], self.slots[b]);
                let before = self.spent();
                match rest {
                    // The innermost loop of most recursions, which is worth running without dispatch.
                    [step]
                        if step.gathered_whole() == Some(a + 1)
                            && !self.job.options.charges_sets_first =>
                    {
                        self.gather_image(right, left)
                    }
                    [step]
                        if step.gathered_whole() == Some(b + 1)
                            && !self.job.options.charges_sets_first =>
                    {
                        self.gather_image(left, right)
                    }
                    _ => left.try_for_each_common(&right, |key, left, right| {
                        (self.slots[a + 1], self.slots[b + 1]) = (left, right);
                        self.visit(reg, key, rest)
                    }),
                }?;
                self.charge_misses(left, right, before)
            }
            _ if bounds.limits.is_empty() => self.intersect_many(reg, slots, rest),
            _ => self.scan_range(reg, slots, bounds, rest),
        }
    }

    /// Intersects the two smallest views, and looks their common keys up in the others.
    #[inline(never)]
    fn intersect_many(&mut self, reg: Reg, slots: &[usize], rest: &'a [Step]) -> Flow {
        let mut smallest = [(u64::MAX, 0); 2];
        for &slot in slots {
            let sized = (self.slots[slot].len(), slot);
            smallest = [
                smallest[0].min(sized),
                smallest[1].min(sized.max(smallest[0])),
            ];
        }
        let [a, b] = smallest.map(|(_, slot)| slot);
        let (left, right) = (self.slots[a], self.slots[b]);
        let before = self.spent();
        left.try_for_each_common(&right, |key, left, right| {
            for &slot in slots.iter().filter(|&&slot| slot != a && slot != b) {
                match self.slots[slot].child(key) {
                    Some(child) => self.slots[slot + 1] = child,
                    None => return self.step(),
                }
            }
            (self.slots[a + 1], self.slots[b + 1]) = (left, right);
            self.visit(reg, key, rest)
        })?;
        self.charge_misses(left, right, before)
    }

    #[inline(never)]
    fn scan_range(&mut self, reg: Reg, slots: &[usize], bounds: &Bounds, rest: &'a [Step]) -> Flow {
        let cursor = |&slot: &usize| self.slots[slot].cursor();
        match slots {
            [only] => self.leapfrog(reg, slots, &mut [cursor(only)], bounds, rest),
            [a, b] => self.leapfrog(reg, slots, &mut [cursor(a), cursor(b)], bounds, rest),
            _ => self.leapfrog(
                reg,
                slots,
                &mut Vec::from_iter(slots.iter().map(cursor)),
                bounds,
                rest,
            ),
        }
    }

    /// Counts the keys that an intersection has passed over, unless its matches have taken more
    /// steps since `before`.
    #[inline(always)]
    fn charge_misses(&mut self, left: View<'a>, right: View<'a>, before: i64) -> Flow {
        let most = left.len().min(right.len());
        if most >= MIN_CHARGED_INTERSECTION {
            let taken = (self.spent() - before) as u64;
            if most / INTERSECTED_KEYS > taken {
                let keys = prefixes(left, 1).min(prefixes(right, 1));
                self.countdown -= (keys / INTERSECTED_KEYS).saturating_sub(taken) as i64;
            }
        }
        Continue(())
    }

    #[inline(never)]
    pub fn scan_columns(&mut self, regs: &[Reg], slot: usize, rest: &'a [Step]) -> Flow {
        let (view, mut buffer): (_, SmallVec<[u64; 16]>) =
            (self.slots[slot], smallvec![0; regs.len()]);
        view.try_for_each_prefix(&mut buffer, 0, &mut |keys, below| {
            self.step()?;
            for (reg, &key) in regs.iter().zip(keys) {
                self.registers[reg.0] = key;
            }
            self.slots[slot + regs.len()] = below;
            self.run(rest)
        })
    }

    #[inline(never)]
    pub fn scan_rarely(&mut self, step: &'a Step, rest: &'a [Step]) -> Flow {
        match step {
            Step::ScanDown { reg, slots, bounds } => self.scan_down(*reg, slots, bounds, rest),
            Step::ScanSpans(spans) => self.scan_spans(spans, rest),
            _ => unreachable!("`run` takes the other scans"),
        }
    }

    /// Leapfrogs from the greatest key down.
    fn scan_down(&mut self, reg: Reg, slots: &[usize], bounds: &Bounds, rest: &'a [Step]) -> Flow {
        let Some((first, mut until)) = self.range(bounds).map(RangeInclusive::into_inner) else {
            return Continue(());
        };
        loop {
            let leap = |key, &slot: &usize| self.slots[slot].last_key_until(key);
            let Some(key) = slots
                .iter()
                .try_fold(until, leap)
                .filter(|&key| key >= first)
            else {
                return Continue(());
            };
            if slots.len() > 1 && std::mem::replace(&mut until, key) != key {
                self.step()?;
                continue;
            }
            for &slot in slots {
                self.slots[slot + 1] = self.slots[slot].under(&[key]);
            }
            self.visit(reg, key, rest)?;
            if key == first {
                return Continue(());
            }
            until = key - 1;
        }
    }

    /// Skips the spans that cannot reach the point. The tree is built at the second scan of a set,
    /// since building it costs as much as one scan. One that later runs can use is built at once, and
    /// counts no steps, since any piece may be the one to build it.
    fn scan_spans(&mut self, spans: &'a Spans, rest: &'a [Step]) -> Flow {
        let (view, prefix) = (self.slots[spans.slot], self.keys(&spans.prefix));
        let first_slot = spans.slot - prefix.len();
        let forest = (spans.forest.as_ref()).filter(|_| self.job.cut_slot != Some(first_slot));
        let memory = &mut self.memories[spans.memory];
        let tree = match (view.len() >= MIN_SPANS).then(|| memory.rows.number(&prefix)) {
            Some((set, false)) => memory.trees[set].get_or_insert_with(|| {
                let tree = IntervalTree::new(view, spans.is_end_below);
                self.countdown -= tree.keys.len() as i64;
                Arc::new(tree)
            }),
            Some((_, true)) if let Some(forest) = forest => {
                let tree = forest.tree(self.slots[first_slot], &prefix, spans.is_end_below);
                memory.trees.push_mut(None).insert(tree)
            }
            first_scan => {
                memory.trees.extend(first_scan.map(|_| None));
                return self.scan(spans.reg, &[spans.slot], &spans.bounds, rest);
            }
        };
        let (tree, point) = (tree.clone(), self.registers[spans.point.0]);
        let Some(range) = self.range(&spans.bounds) else {
            return Continue(());
        };
        // The two zeros are equal, and have neighbouring keys.
        let reach = if spans.is_end_below { !point } else { point }
            .saturating_sub(spans.is_end_float.into());
        let mut from = tree.keys.partition_point(|key| key < range.start());
        while let Some(at) = tree
            .next(from, reach)
            .filter(|&at| tree.keys[at] <= *range.end())
        {
            self.slots[spans.slot + 1] = view.under(&[tree.keys[at]]);
            self.visit(spans.reg, tree.keys[at], rest)?;
            from = at + 1;
        }
        Continue(())
    }

    /// Gathers the sets under `keys`.
    #[inline(never)]
    fn gather_image(&mut self, keys: View<'a>, sets: View<'a>) -> Flow {
        keys.try_for_each_common(&sets, |_, _, set| {
            self.step()?;
            self.charge_set(set.len());
            self.gather.add(set);
            Continue(())
        })
    }

    #[inline(always)]
    fn leapfrog(
        &mut self,
        reg: Reg,
        slots: &[usize],
        cursors: &mut [ColumnCursor<'a>],
        bounds: &Bounds,
        rest: &'a [Step],
    ) -> Flow {
        let Some((mut from, last)) = self.range(bounds).map(RangeInclusive::into_inner) else {
            return Continue(());
        };
        while let Some(key) = ColumnCursor::leapfrog(cursors, from).filter(|&key| key <= last) {
            for (slot, cursor) in slots.iter().zip(&*cursors) {
                self.slots[slot + 1] = cursor.child();
            }
            self.visit(reg, key, rest)?;
            if key == last {
                break;
            }
            from = key + 1;
        }
        Continue(())
    }

    /// How many tuples of a slot have their key within the bounds.
    pub fn count_within(&self, slot: usize, bounds: &Bounds) -> u64 {
        let view = self.slots[slot];
        if bounds.limits.is_empty() {
            return view.len();
        }
        self.range(bounds).map_or(0, |keys| {
            let end = keys.end().checked_add(1);
            end.map_or(view.len(), |end| view.rank(end)) - view.rank(*keys.start())
        })
    }

    #[inline]
    fn range(&self, bounds: &Bounds) -> Option<RangeInclusive<u64>> {
        let (mut first, mut last) = (0, u64::MAX);
        for (comparison, reg) in &bounds.limits {
            let key = self.registers[reg.0];
            match comparison {
                // The two zeros are equal, and have neighbouring keys.
                Comparison::Lt | Comparison::Le if bounds.is_float => {
                    last = last.min(key.saturating_add(1));
                }
                _ if bounds.is_float => first = first.max(key.saturating_sub(1)),
                Comparison::Lt => last = last.min(key.checked_sub(1)?),
                Comparison::Le => last = last.min(key),
                Comparison::Gt => first = first.max(key.checked_add(1)?),
                Comparison::Ge => first = first.max(key),
                Comparison::Eq | Comparison::Ne => unreachable!("these are not bounds"),
            }
        }
        (first <= last).then_some(first..=last)
    }

    #[inline(never)]
    pub fn gather_common(
        &mut self,
        all: &[usize],
        none: &[(usize, Vec<Reg>)],
        except: &[Reg],
        bounds: &Bounds,
    ) {
        let Some(range) = self.range(bounds) else {
            return;
        };
        self.operands.clear();
        let mut fewest = u64::MAX;
        for &slot in all {
            fewest = fewest.min(self.slots[slot].len());
            self.operands.push(self.slots[slot]);
        }
        self.charge_set(fewest);
        for (slot, prefix) in none {
            if let Some(view) = self.under(*slot, prefix) {
                self.operands.push(view);
            }
        }
        let (all, none) = self.operands.split_at(all.len());
        let key = |reg: &Reg| self.registers[reg.0];
        // The first two cases spare the hottest loops a buffer.
        match except {
            [] => self.gather.add_common(all, none, &[], range),
            [only] => self.gather.add_common(all, none, &[key(only)], range),
            _ => self.gather.add_common(
                all,
                none,
                &SmallVec::<[u64; 4]>::from_iter(except.iter().map(key)),
                range,
            ),
        }
    }
}
