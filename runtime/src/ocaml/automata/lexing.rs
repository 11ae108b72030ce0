//! The finite automaton of a lexer, which takes the longest match.

use super::Automaton;
use crate::Step;
use crate::misshapen;
use crate::word;

// The fields of `Lexing.lexbuf`.
const TEXT: usize = 1;
const LENGTH: usize = 2;
const START: usize = 4;
const POSITION: usize = 5;
const LAST_POSITION: usize = 6;
const LAST_ACTION: usize = 7;
const IS_AT_END: usize = 8;
const MEMORY: usize = 9;

// Those of `Lexing.lex_tables`.
const BASE: usize = 0;
const BACKTRACK: usize = 1;
const DEFAULT: usize = 2;
const TRANSITION: usize = 3;
const CHECK: usize = 4;
/// The same five follow, and give places in the moves where those give states and actions.
const FOR_MOVES: usize = 5;
const MOVES: usize = 10;

const END_OF_INPUT: i64 = 256;
/// Ends a list of moves, and stands for the position as the source of one.
const NO_CELL: u8 = 0xff;

impl Automaton<'_> {
    /// The action of the token, or the complement of the state to go on from once there is more text.
    /// `None` if nothing matches. With `remembers`, positions are recorded for `as` patterns.
    pub(super) fn lex(&mut self, mut state: i64, remembers: bool) -> Step<Option<i64>> {
        if state < 0 {
            state = !state;
        } else {
            let position = self.get(POSITION)?;
            for (field, n) in [
                (START, position),
                (LAST_POSITION, position),
                (LAST_ACTION, -1),
            ] {
                self.set(field, n)?;
            }
        }
        loop {
            let (position, base) = (self.get(POSITION)?, self.entry(BASE, state)?);
            let (table, action) = if base < 0 {
                (BASE, !base)
            } else {
                (BACKTRACK, self.entry(BACKTRACK, state)?)
            };
            if action >= 0 {
                if remembers {
                    let moves = self.entry(FOR_MOVES + table, state)?;
                    self.remember(moves, -1)?;
                }
                if base < 0 {
                    return Ok(Some(action));
                }
                self.set(LAST_POSITION, position)?;
                self.set(LAST_ACTION, action)?;
            }
            let Some(symbol) = self.next_symbol(position)? else {
                return Ok(Some(!state));
            };
            let next = self.follow(0, state, symbol)?;
            if next < 0 {
                let last = self.get(LAST_POSITION)?;
                self.set(POSITION, last)?;
                return Ok(Some(self.get(LAST_ACTION)?).filter(|&action| action >= 0));
            }
            if remembers && let moves @ 1.. = self.follow(FOR_MOVES, state, symbol)? {
                let position = self.get(POSITION)?;
                self.remember(moves, position)?;
            }
            if symbol == END_OF_INPUT {
                self.set(IS_AT_END, 0)?;
            }
            state = next;
        }
    }

    /// `None` if the buffer must be filled first.
    fn next_symbol(&mut self, position: i64) -> Step<Option<i64>> {
        if position >= self.get(LENGTH)? {
            return Ok((self.get(IS_AT_END)? != 0).then_some(END_OF_INPUT));
        }
        self.set(POSITION, position + 1)?;
        let text = self.heap.field(self.record, TEXT)?;
        let byte = self.heap.bytes(text)?.get(position as usize);
        byte.map_or_else(misshapen, |&byte| Ok(Some(byte.into())))
    }

    /// Looks a state and a symbol up in the five tables that start at `first`.
    fn follow(&self, first: usize, state: i64, symbol: i64) -> Step<i64> {
        let place = self.entry(first + BASE, state)? + symbol;
        if self.entry(first + CHECK, place)? == state {
            self.entry(first + TRANSITION, place)
        } else {
            self.entry(first + DEFAULT, state)
        }
    }

    /// Makes the moves between cells of the memory that are listed from `start` on.
    fn remember(&mut self, start: i64, position: i64) -> Step<()> {
        let moves = self.heap.field(self.tables, MOVES)?;
        for place in (start as usize..).step_by(2) {
            let (target, value) = match self.heap.bytes(moves)?.get(place..) {
                Some(&[NO_CELL, ..]) => break,
                Some(&[target, NO_CELL, ..]) => (target, word::of_int(position)),
                Some(&[target, source, ..]) => (target, self.item(MEMORY, source.into())?),
                _ => return misshapen(),
            };
            self.set_item(MEMORY, target.into(), value)?;
        }
        Ok(())
    }
}
