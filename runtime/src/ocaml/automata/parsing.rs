//! The pushdown automaton of a parser. It stops whenever it needs `Parsing` to do something.

use super::Automaton;
use crate::Step;
use crate::heap::is_object;
use crate::misshapen;
use crate::word;

// The fields of `Parsing.parser_env`. The first four are stacks.
const STATES: usize = 0;
const VALUES: usize = 1;
const STARTS: usize = 2;
const ENDS: usize = 3;
const CAPACITY: usize = 4;
const BOTTOM: usize = 5;
const TOKEN: usize = 6;
const TOKEN_VALUE: usize = 7;
const TOKEN_START: usize = 8;
const TOKEN_END: usize = 9;
const RULE_TOP: usize = 10;
const RULE_LENGTH: usize = 11;
const RULE: usize = 12;
const TOP: usize = 13;
const STATE: usize = 14;
/// How many tokens must be shifted before another error is reported.
const QUIET_FOR: usize = 15;

// Those of `Parsing.parse_tables`.
const CONSTANT_TOKENS: usize = 1;
const BLOCK_TOKENS: usize = 2;
const LEFT_SIDES: usize = 3;
const LENGTHS: usize = 4;
const DEFAULT_RULES: usize = 5;
const DEFAULT_GOTOS: usize = 6;
const SHIFTS: usize = 7;
const REDUCTIONS: usize = 8;
const GOTOS: usize = 9;
const LAST_ENTRY: usize = 10;
const ENTRIES: usize = 11;
const CHECKS: usize = 12;

const NO_TOKEN: i64 = -1;
const END_TOKEN: i64 = 0;
const ERROR_TOKEN: i64 = 256;
const QUIET_AFTER_ERROR: i64 = 3;

/// `Parsing.parser_output`.
pub(super) enum Request {
    ReadToken,
    RaiseError,
    GrowToShift,
    GrowToReduce,
    RunAction,
    ReportError,
}

impl Automaton<'_> {
    /// Goes on after an event, which is a `Parsing.parser_input`.
    pub(super) fn parse(&mut self, event: i64, arg: u64) -> Step<Request> {
        let mut request = match event {
            0 => self
                .set(STATE, 0)
                .and_then(|()| self.set(QUIET_FOR, 0))
                .map(|()| None)?,
            1 => self.take_token(arg).map(|()| None)?,
            2 => self.push_token().map(|()| None)?,
            3 => Some(Request::RunAction),
            4 => self.push_result(arg).map(|()| None)?,
            5 => self.recover()?,
            _ => return misshapen(),
        };
        loop {
            match request {
                Some(request) => return Ok(request),
                None => request = self.step()?,
            }
        }
    }

    fn step(&mut self) -> Step<Option<Request>> {
        let (state, token, quiet_for) = (self.get(STATE)?, self.get(TOKEN)?, self.get(QUIET_FOR)?);
        if let rule @ 1.. = self.entry(DEFAULT_RULES, state)? {
            self.reduce(rule).map(Some)
        } else if token < 0 {
            Ok(Some(Request::ReadToken))
        } else if let Some(next) = self.look_up(SHIFTS, state, token)? {
            self.set(TOKEN, NO_TOKEN)?;
            self.set(QUIET_FOR, (quiet_for - 1).max(0))?;
            self.shift(next)
        } else if let Some(rule) = self.look_up(REDUCTIONS, state, token)? {
            self.reduce(rule).map(Some)
        } else if quiet_for > 0 {
            self.recover()
        } else {
            Ok(Some(Request::ReportError))
        }
    }

    /// The rows of all three sparse tables overlap in one array, where each entry has its column beside it.
    fn look_up(&self, table: usize, row: i64, column: i64) -> Step<Option<i64>> {
        let (start, last) = (
            self.entry(table, row)?,
            word::to_int(self.heap.field(self.tables, LAST_ENTRY)?),
        );
        let place = start + column;
        let is_there =
            start != 0 && (0..=last).contains(&place) && self.entry(CHECKS, place)? == column;
        is_there.then(|| self.entry(ENTRIES, place)).transpose()
    }

    fn take_token(&mut self, token: u64) -> Step<()> {
        let (table, index, value) = if is_object(token) {
            (
                BLOCK_TOKENS,
                self.heap.tag(token)?.into(),
                self.heap.field(token, 0)?,
            )
        } else {
            (CONSTANT_TOKENS, word::to_int(token) as usize, 0)
        };
        let table = self.heap.field(self.tables, table)?;
        self.heap
            .set_field(self.record, TOKEN, self.heap.field(table, index)?)?;
        self.heap.set_field(self.record, TOKEN_VALUE, value)?;
        Ok(())
    }

    fn shift(&mut self, state: i64) -> Step<Option<Request>> {
        let top = self.get(TOP)? + 1;
        self.set(TOP, top)?;
        self.set(STATE, state)?;
        if top >= self.get(CAPACITY)? {
            return Ok(Some(Request::GrowToShift));
        }
        self.push_token().map(|()| None)
    }

    fn push_token(&mut self) -> Step<()> {
        let top = self.get(TOP)?;
        for (stack, field) in [
            (STATES, STATE),
            (VALUES, TOKEN_VALUE),
            (STARTS, TOKEN_START),
            (ENDS, TOKEN_END),
        ] {
            self.set_item(stack, top, self.heap.field(self.record, field)?)?;
        }
        Ok(())
    }

    fn reduce(&mut self, rule: i64) -> Step<Request> {
        let (top, length, symbol) = (
            self.get(TOP)?,
            self.entry(LENGTHS, rule)?,
            self.entry(LEFT_SIDES, rule)?,
        );
        let below = word::to_int(self.item(STATES, top - length)?);
        let state = match self.look_up(GOTOS, symbol, below)? {
            Some(state) => state,
            None => self.entry(DEFAULT_GOTOS, symbol)?,
        };
        let new_top = top - length + 1;
        for (field, n) in [
            (RULE_TOP, top),
            (RULE, rule),
            (RULE_LENGTH, length),
            (TOP, new_top),
            (STATE, state),
        ] {
            self.set(field, n)?;
        }
        Ok(if new_top < self.get(CAPACITY)? {
            Request::RunAction
        } else {
            Request::GrowToReduce
        })
    }

    fn push_result(&mut self, result: u64) -> Step<()> {
        let (top, rule_top) = (self.get(TOP)?, self.get(RULE_TOP)?);
        let end = self.item(ENDS, rule_top)?;
        self.set_item(STATES, top, word::of_int(self.get(STATE)?))?;
        self.set_item(VALUES, top, result)?;
        self.set_item(ENDS, top, end)?;
        // An empty rule starts where it ends.
        if top > rule_top {
            self.set_item(STARTS, top, end)?;
        }
        Ok(())
    }

    /// Pops to a state that shifts `error`, or skips a token if that has just been done.
    fn recover(&mut self) -> Step<Option<Request>> {
        if self.get(QUIET_FOR)? == QUIET_AFTER_ERROR {
            if self.get(TOKEN)? == END_TOKEN {
                return Ok(Some(Request::RaiseError));
            }
            return self.set(TOKEN, NO_TOKEN).map(|()| None);
        }
        self.set(QUIET_FOR, QUIET_AFTER_ERROR)?;
        let top = self.get(TOP)?;
        for top in (self.get(BOTTOM)?.min(top)..=top).rev() {
            let state = word::to_int(self.item(STATES, top)?);
            if let Some(next) = self.look_up(SHIFTS, state, ERROR_TOKEN)? {
                self.set(TOP, top)?;
                return self.shift(next);
            }
        }
        Ok(Some(Request::RaiseError))
    }
}
