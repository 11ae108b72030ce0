//! Switches, as tests, binary searches and jump tables.

use ahash::AHashMap;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Value};

use super::Lowerer;
use super::flow::is_failure;
use crate::ir::{Edge, Kind, Operand};

/// Fewer cases than this are tested one by one.
const MIN_TABLE: usize = 5;
/// The most entries of a table for each case.
const MAX_SPREAD: u64 = 6;

/// What a switch tests.
#[derive(Clone, Copy)]
struct Key {
    value: Value,
    /// Whether it is a value, which holds an integer doubled, or else is odd.
    is_doubled: bool,
}

impl Lowerer<'_, '_> {
    pub(super) fn switch(&mut self, on: &Operand, cases: &[(i64, Edge)], default: Option<&Edge>) {
        let (mut arms, mut blocks) = (Vec::new(), AHashMap::new());
        let edges = cases.iter().map(|(_, edge)| edge).chain(default);
        for edge in edges {
            blocks.entry(edge).or_insert_with(|| {
                let block = self.out.next_block();
                if is_failure(edge, &self.flow.is_cold) {
                    self.out.set_cold(block);
                }
                arms.push((block, edge));
                block
            });
        }
        let mut cases: Vec<_> = cases
            .iter()
            .map(|(key, edge)| (*key, blocks[edge]))
            .collect();
        let Some(otherwise) = default
            .map(|edge| blocks[edge])
            .or(cases.last().map(|case| case.1))
        else {
            return self.out.dead_end();
        };
        if self.kind_of(on) == Kind::BOOL {
            let [no, yes] = [0, 1].map(|key| {
                cases
                    .iter()
                    .find(|case| case.0 == key)
                    .map_or(otherwise, |case| case.1)
            });
            let condition = on.var().and_then(|var| self.conditions.get(&var).copied());
            let condition = condition.unwrap_or_else(|| self.read(on));
            self.out.branch(condition, yes, no);
        } else {
            cases.retain(|case| case.1 != otherwise);
            let key = match on.var().and_then(|var| self.tags.get(&var)) {
                Some(&value) => Key {
                    value,
                    is_doubled: false,
                },
                None => {
                    let value = self.read(on);
                    Key {
                        value: self.out.word_of(value),
                        is_doubled: self.kind_of(on) == Kind::VALUE,
                    }
                }
            };
            let is_small = on.var().is_some_and(|var| self.tags.contains_key(&var));
            self.search(key, is_small, &cases, otherwise);
        }
        let state = std::mem::take(&mut self.state);
        for (block, edge) in arms {
            self.out.enter(block);
            self.state = state.clone();
            self.edge(edge);
        }
    }

    /// `is_small` says that the key fits 32 bits, beyond which a table does not look.
    fn search(&mut self, key: Key, is_small: bool, cases: &[(i64, Block)], otherwise: Block) {
        let word = |n: i64| n << u8::from(key.is_doubled);
        let (Some(&(least, _)), Some(&(greatest, _))) = (cases.first(), cases.last()) else {
            return self.out.jump(otherwise, &[]);
        };
        if cases.len() < MIN_TABLE {
            for (place, &(n, block)) in cases.iter().enumerate() {
                let next = if place + 1 == cases.len() {
                    otherwise
                } else {
                    self.out.next_block()
                };
                let is_equal = self.out.compare(IntCC::Equal, key.value, word(n));
                self.out.branch(is_equal, block, next);
                self.out.enter(next);
            }
        } else if greatest.abs_diff(least) < MAX_SPREAD * cases.len() as u64 {
            let mut targets = vec![otherwise; greatest.abs_diff(least) as usize + 1];
            cases
                .iter()
                .for_each(|&(n, block)| targets[n.abs_diff(least) as usize] = block);
            let index = match key.is_doubled {
                true => self.out.index_from(key.value, word(least)),
                false => self.out.add(key.value, least.wrapping_neg()),
            };
            if !is_small {
                let (table, count) = (self.out.next_block(), targets.len() as i64);
                let is_within = self.out.compare(IntCC::UnsignedLessThan, index, count);
                self.out.branch(is_within, table, otherwise);
                self.out.enter(table);
            }
            let dfg = self.out.dfg();
            let calls: Vec<_> = [otherwise]
                .iter()
                .chain(&targets)
                .map(|&it| dfg.block_call(it, &[]))
                .collect();
            let table = dfg
                .jump_tables
                .push(JumpTableData::new(calls[0], &calls[1..]));
            let index = self.out.ins().ireduce(I32, index);
            self.out.ins().br_table(index, table);
        } else {
            let (low, high) = cases.split_at(cases.len() / 2);
            let [below, above] = [(); 2].map(|()| self.out.next_block());
            let is_below = self
                .out
                .compare(IntCC::SignedLessThan, key.value, word(high[0].0));
            self.out.branch(is_below, below, above);
            for (block, half) in [(below, low), (above, high)] {
                self.out.enter(block);
                self.search(key, is_small, half, otherwise);
            }
        }
    }
}
