//! The steps that make new values, and putting them off until the piece has its [turn](super::turns).
//!
//! Most such values are for the head, and only a few steps without loops follow: the *conclusion*.
//! A piece notes the registers of each binding whose conclusion needs a new value, and goes on. A new
//! value anywhere else makes it wait. Either way the values are made in the order, and the steps are
//! counted at the points, that one thread would give.

use std::ops::ControlFlow::{self, Continue};

use super::functor;
use super::interpreter::{Flow, JoinInterpreter, Leave};
use super::turns::Turn;
use crate::plan::{Conclusion, Expr, Step, TermId};
use crate::tuning::buffers::MAX_DEFERRED_CELLS;
use crate::tuning::steps::{EMITTED_ROW, SYMBOL_BYTES};
use crate::value::Type;

/// What a piece holds while it may not add values.
pub(super) struct Waiting<'a, 'm> {
    turn: Turn<'m>,
    conclusion: Option<&'a Conclusion>,
    /// The registers of each binding that was put off, end to end.
    deferred: Vec<u64>,
}

impl<'m> Waiting<'_, 'm> {
    pub fn new(turn: Turn<'m>) -> Self {
        Self {
            turn,
            conclusion: None,
            deferred: Vec::new(),
        }
    }
}

impl<'a> JoinInterpreter<'a, '_> {
    #[inline(never)]
    pub fn conclude(&mut self, conclusion: &'a Conclusion) -> Flow {
        self.countdown -= EMITTED_ROW;
        match (self.holds(conclusion)?, conclusion.gathered) {
            (Some(false), _) => {}
            (Some(true), Some(reg)) => self.gather.add_key(self.registers[reg.0]),
            (Some(true), None) => self.sink.add_row(&conclusion.head, self.registers),
            (None, _) => {
                let waiting = self.waiting.as_mut().expect("only then is a value missing");
                waiting.conclusion = Some(conclusion);
                waiting.deferred.extend_from_slice(self.registers);
                if waiting.deferred.len() >= MAX_DEFERRED_CELLS {
                    self.take_turn()?;
                }
            }
        }
        Continue(())
    }

    /// The value of an expression that may make values, or `None` if it has none.
    pub fn make(&mut self, term: TermId, expr: &'a Expr) -> ControlFlow<Leave, Option<u64>> {
        let tables = self.job.value_tables;
        if self.waiting.is_some() {
            match functor::find(expr, self.registers, tables) {
                Some(key) => return Continue(Some(key)),
                None => self.take_turn()?,
            }
        }
        Continue(self.evaluate(term, expr))
    }

    /// Waits for the turn, catches up, and keeps the turn until the piece ends.
    pub fn take_turn(&mut self) -> Flow {
        self.catch_up(false)
    }

    /// Finishes what the piece has put off, and lets later ones have their turn.
    pub fn end_turn(&mut self) -> Flow {
        match &self.waiting {
            Some(waiting) if !waiting.deferred.is_empty() => self.catch_up(true),
            _ => Continue(()),
        }
    }

    #[cold]
    fn catch_up(&mut self, is_last: bool) -> Flow {
        let Some(mut waiting) = self.waiting.take() else {
            return Continue(());
        };
        waiting.turn.wait();
        self.turn = Some(waiting.turn);
        let Some(conclusion) = waiting.conclusion else {
            return Continue(());
        };
        let (current, mut held) = (self.registers.to_vec(), Vec::new());
        for registers in waiting.deferred.chunks_exact_mut(current.len()) {
            self.registers.copy_from_slice(registers);
            if self.holds(conclusion)? == Some(true) {
                registers.copy_from_slice(self.registers);
                held.push(&*registers);
            }
        }
        self.registers.copy_from_slice(&current);
        // The rows may be sorted as they are added, which need not hold up the next piece.
        self.turn.take_if(|_| is_last);
        (held.into_iter()).for_each(|registers| self.sink.add_row(&conclusion.head, registers));
        Continue(())
    }

    /// Whether the binding passes the steps of a conclusion. `None` if that must wait.
    #[inline]
    fn holds(&mut self, conclusion: &'a Conclusion) -> ControlFlow<Leave, Option<bool>> {
        let (tables, mut symbol_steps, mut holds) = (self.job.value_tables, 0, true);
        for step in &conclusion.steps {
            holds = match *step {
                Step::Compare(comparison, ty, left, right) => {
                    let (left, right) = (self.registers[left.0], self.registers[right.0]);
                    functor::compare(comparison, ty, left, right, tables)
                }
                Step::Let {
                    term,
                    reg,
                    ref expr,
                    is_check,
                    ..
                } => {
                    let key = match self.waiting {
                        None => self.evaluate(term, expr),
                        Some(_) => match functor::find(expr, self.registers, tables) {
                            None => return Continue(None),
                            key => key,
                        },
                    };
                    if let (Some(key), Expr::Call(call)) = (key, expr)
                        && call.ty == Type::Symbol
                    {
                        symbol_steps += 1 + tables.text(key).len() / SYMBOL_BYTES;
                    }
                    key.is_some_and(|key| self.assign(reg, key, is_check))
                }
                _ => unreachable!("a conclusion only computes and compares"),
            };
            if !holds {
                break;
            }
        }
        self.charge_beside_budget(symbol_steps as i64)?;
        Continue(Some(holds))
    }
}
