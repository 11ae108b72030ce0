//! The interpreter of plans.
//!
//! Each step runs the steps after it once for every binding that it produces, so the loops of the
//! join are the recursion of [`JoinInterpreter::run`]. The loops themselves are in `scans.rs`.

use std::ops::ControlFlow::{self, Break, Continue};

use smallvec::SmallVec;
use trielog_trie::{Gather, TupleSet, View};

use super::aggregate::Accumulator;
use super::conclusion::Waiting;
use super::failures::{Failures, HostFailures};
use super::functor::{self, Fault};
use super::memory::Memory;
use super::sink::Sink;
use super::turns::Turn;
use super::{JoinOptions, progress};
use crate::builtin::Range;
use crate::control::StepSource;
use crate::keys::ValueTables;
use crate::plan::{Effect, Expr, Packing, Plan, Reducer, Reg, Step, TermId};
use crate::tuning::race::MAX_OVERRUN;
use crate::tuning::steps::{EMITTED_ROW, SET_MEMBERS, SYMBOL_BYTES};
use crate::value::Type;
use crate::value::key::{key_word, number_key, word_key};

/// Why loops end early.
pub(super) enum Leave {
    /// A witness was found.
    Found,
    /// The tail is empty, so nothing under it can emit.
    NoTail,
    /// The whole run ends.
    End(Ending),
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    /// All answers were found, or the one that was asked for.
    Done,
    /// The budget ran out. The whole run would have taken about so many steps.
    Cut { projected: u64 },
    /// The source of steps refused to give more.
    Halted,
    /// The functor of a user-defined aggregate failed.
    Aborted,
}

pub(super) type Flow = ControlFlow<Leave>;

/// A plan, and how to run it.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub plan: &'a Plan,
    pub value_tables: &'a ValueTables,
    /// The failures that a [`Step::Fails`] reports even if the call now succeeds.
    pub known_failures: &'a HostFailures,
    pub options: JoinOptions,
    /// The steps after which a run is cut, unless it is nearly done.
    pub budget: u64,
    /// If this is a piece of a run: the slot that holds only a part of its atom's facts.
    pub cut_slot: Option<usize>,
}

/// Where a run puts its answers.
#[derive(Default)]
pub(super) struct Buffers {
    pub sink: Sink,
    pub gather: Gather,
}

pub(super) struct RunResult<'a> {
    pub ending: Ending,
    /// The steps that may be taken before their source is asked again.
    pub allowance: i64,
    pub failed: Failures,
    /// The last fault that a [`Step::Fails`] or a user-defined aggregate found.
    pub fault: Option<Fault<'a>>,
}

impl<'a> Job<'a> {
    /// Runs the plan on the sources in `slots`. `allowance` is what `source` has granted so far.
    /// With a `turn`, other pieces of the run are under way.
    #[inline]
    pub fn run(
        self,
        registers: &mut [u64],
        slots: &mut [View<'a>],
        Buffers { sink, gather }: &mut Buffers,
        source: &mut dyn StepSource,
        allowance: i64,
        turn: Option<Turn<'_>>,
    ) -> RunResult<'a> {
        let budget = self.budget.min(1 << 60) as i64;
        let mut interpreter = JoinInterpreter {
            job: self,
            registers,
            slots,
            memories: Vec::new(),
            operands: Vec::new(),
            sink,
            gather,
            source,
            countdown: 0,
            allowance,
            budget,
            total_budget: budget,
            tail: None,
            accumulator: None,
            failed: Failures::default(),
            fault: None,
            waiting: turn.map(Waiting::new),
            turn: None,
        };
        interpreter.refill();
        if self.plan.memories > 0 {
            (interpreter.memories).resize(self.plan.memories, Memory::default());
        }
        let mut ending = match interpreter.run(&self.plan.steps) {
            Break(Leave::End(ending)) => ending,
            _ => Ending::Done,
        };
        if !matches!(ending, Ending::Halted) && interpreter.end_turn().is_break() {
            ending = Ending::Halted;
        }
        RunResult {
            ending,
            allowance: interpreter.allowance + interpreter.countdown,
            failed: interpreter.failed,
            fault: interpreter.fault,
        }
    }
}

/// The state of one run of a plan.
pub(super) struct JoinInterpreter<'a, 'm> {
    pub job: Job<'a>,
    pub registers: &'m mut [u64],
    pub slots: &'m mut [View<'a>],
    pub memories: Vec<Memory>,
    /// Room for the views of a [`Step::Gather`].
    pub operands: Vec<View<'a>>,
    pub sink: &'m mut Sink,
    pub gather: &'m mut Gather,
    source: &'m mut dyn StepSource,
    /// The steps until the allowance or the budget runs out. The loops count down only this.
    pub countdown: i64,
    /// What is left of each beyond the countdown.
    allowance: i64,
    budget: i64,
    total_budget: i64,
    tail: Option<TupleSet>,
    accumulator: Option<Accumulator>,
    failed: Failures,
    fault: Option<Fault<'a>>,
    /// A piece that shares its run has one of these, as it may not yet or may now add values.
    pub waiting: Option<Waiting<'a, 'm>>,
    pub turn: Option<Turn<'m>>,
}

impl<'a> JoinInterpreter<'a, '_> {
    pub fn run(&mut self, mut steps: &'a [Step]) -> Flow {
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            match step {
                Step::Scan { reg, slots, bounds } => return self.scan(*reg, slots, bounds, rest),
                Step::ScanColumns(regs, slot) => return self.scan_columns(regs, *slot, rest),
                Step::ScanDown { .. } | Step::ScanSpans(_) => return self.scan_rarely(step, rest),
                Step::Probe(slot, reg) => match self.slots[*slot].child(self.registers[reg.0]) {
                    Some(child) => self.slots[slot + 1] = child,
                    None => break,
                },
                Step::Enter(slot, reg) => {
                    let child = self.slots[*slot].child(self.registers[reg.0]);
                    self.slots[slot + 1] = child.unwrap_or(View::EMPTY);
                }
                Step::Absent(slot, prefix) if self.under(*slot, prefix).is_some() => break,
                Step::Absent(..) => {}
                Step::Compare(comparison, ty, left, right) => {
                    if !functor::compare(
                        *comparison,
                        *ty,
                        self.registers[left.0],
                        self.registers[right.0],
                        self.job.value_tables,
                    ) {
                        break;
                    }
                }
                Step::FixTail => {
                    self.tail = None;
                    return match self.run(rest) {
                        Break(Leave::NoTail) => Continue(()),
                        flow => flow,
                    };
                }
                Step::Range { .. } => return self.count_through(step, rest),
                Step::Found => return Break(Leave::Found),
                Step::Gather { all, .. }
                    if self.job.options.charges_sets_first && self.prepay(all).is_break() =>
                {
                    return Break(Leave::End(Ending::Halted));
                }
                Step::GatherOne(reg) => self.gather.add_key(self.registers[reg.0]),
                Step::Gather {
                    all,
                    none,
                    except,
                    bounds,
                } => match (&all[..], none.len() + except.len() + bounds.limits.len()) {
                    ([slot], 0) => {
                        self.charge_set(self.slots[*slot].len());
                        self.gather.add(self.slots[*slot])
                    }
                    _ => self.gather_common(all, none, except, bounds),
                },
                Step::EmitRow(regs) => {
                    self.countdown -= EMITTED_ROW;
                    self.sink.add_row(regs, self.registers)
                }
                Step::EmitSlot(prefix, slot) => {
                    self.charge_set(self.slots[*slot].len());
                    self.sink
                        .add_view(prefix, self.registers, self.slots[*slot])
                }
                Step::EmitTail(prefix, steps) => return self.emit_tail(prefix, steps),
                Step::Conclude(conclusion) => return self.conclude(conclusion),
                _ => {
                    if !self.passes(step)? {
                        break;
                    }
                }
            }
        }
        Continue(())
    }

    /// The rarer steps. They are kept apart so that `run` has a small frame.
    #[inline(never)]
    fn passes(&mut self, step: &'a Step) -> ControlFlow<Leave, bool> {
        Continue(match step {
            Step::NotEmpty(slot) => !self.slots[*slot].is_empty(),
            Step::Let {
                term,
                reg,
                expr,
                is_check,
                effect,
            } => {
                let key = match effect {
                    Effect::None => self.evaluate(*term, expr),
                    _ => self.make(*term, expr)?,
                };
                if let (Some(key), Expr::Call(call)) = (key, expr)
                    && call.ty == Type::Symbol
                {
                    self.charge_symbol(key)?;
                }
                key.is_some_and(|key| self.assign(*reg, key, *is_check))
            }
            Step::Unpack(record, Packing { constructor, types }, parts) => {
                let word = self.registers[record.0];
                let fields = constructor.unpack(self.job.value_tables, word, parts.len());
                fields.is_some_and(|words| {
                    (parts.iter().zip(words).zip(types)).all(|((&(reg, is_check), &word), &ty)| {
                        self.assign(reg, word_key(word, ty), is_check)
                    })
                })
            }
            Step::FindRecord(record, Packing { constructor, types }, fields) => {
                let word = |(reg, &ty): (&Reg, &Type)| key_word(self.registers[reg.0], ty);
                let words: SmallVec<[u64; 8]> = fields.iter().zip(types).map(word).collect();
                let tables = self.job.value_tables;
                let find = || constructor.build(&words, |words| tables.find_record(words));
                let mut code = find();
                if code.is_none() && self.waiting.is_some() {
                    // An earlier piece may be about to make it.
                    self.take_turn()?;
                    code = find();
                }
                code.is_some_and(|code| self.assign(*record, code, false))
            }
            Step::Round { reg, is_check } => {
                self.assign(*reg, number_key(self.job.options.round as i64), *is_check)
            }
            Step::Fails(term, expr) => {
                // The call comes first, since a host may take its latest failure for the cause.
                let fault = functor::evaluate(expr, self.registers, self.job.value_tables)
                    .err()
                    .or_else(|| self.job.known_failures.recall(*term, expr, self.registers));
                fault.map(|fault| self.fault = Some(fault)).is_some()
            }
            Step::Aggregate {
                result,
                is_check,
                fold,
                reducer,
                ty,
                steps,
                memo,
            } => {
                let (empty, reducer) = (Accumulator::new(*fold, *ty), reducer.as_deref());
                let value = match memo {
                    Some((memory, parameters)) => {
                        self.fold_once(empty, reducer, steps, *memory, parameters)?
                    }
                    None => self.fold(empty, reducer, steps)?,
                };
                value.is_some_and(|key| self.assign(*result, key, *is_check))
            }
            Step::Fold(target) => {
                let target = target.map_or(0, |reg| self.registers[reg.0]);
                self.accumulator
                    .iter_mut()
                    .for_each(|accumulator| accumulator.add(target, self.job.value_tables));
                true
            }
            Step::Tally(slot, bounds) => {
                let count = self.count_within(*slot, bounds);
                (self.accumulator.iter_mut()).for_each(|accumulator| accumulator.tally(count));
                true
            }
            Step::Exists(steps) => match self.run(steps) {
                Break(Leave::Found) => true,
                Break(leave) => return Break(leave),
                Continue(()) => false,
            },
            Step::Forget(memory) => {
                self.memories[*memory].rows.clear();
                true
            }
            Step::Distinct(memory, keys) => {
                let keys = self.keys(keys);
                self.memories[*memory].admits(&keys)
            }
            _ => unreachable!("`run` takes the other steps"),
        })
    }

    fn fold(
        &mut self,
        empty: Accumulator,
        reducer: Option<&'a Reducer>,
        steps: &'a [Step],
    ) -> ControlFlow<Leave, Option<u64>> {
        let outer = self.accumulator.replace(empty);
        self.run(steps)?;
        let full = std::mem::replace(&mut self.accumulator, outer).expect("it was just set");
        let Some(reducer) = reducer else {
            return Continue(full.finish());
        };
        match full.reduce(reducer, self.registers, self.job.value_tables) {
            Ok(value) => Continue(Some(value)),
            Err(fault) => {
                self.fault = Some(fault);
                Break(Leave::End(Ending::Aborted))
            }
        }
    }

    /// Folds unless the memory has the value for these parameters.
    fn fold_once(
        &mut self,
        empty: Accumulator,
        reducer: Option<&'a Reducer>,
        steps: &'a [Step],
        memory: usize,
        parameters: &[Reg],
    ) -> ControlFlow<Leave, Option<u64>> {
        let parameters = self.keys(parameters);
        let (group, is_new) = self.memories[memory].rows.number(&parameters);
        if !is_new {
            return Continue(self.memories[memory].values[group]);
        }
        let value = self.fold(empty, reducer, steps)?;
        self.memories[memory].values.push(value);
        Continue(value)
    }

    #[inline(never)]
    fn count_through(&mut self, step: &Step, rest: &'a [Step]) -> Flow {
        let Step::Range {
            reg,
            ty,
            limits,
            is_check,
        } = step
        else {
            unreachable!("the step is a range")
        };
        let key = |reg: &Reg| self.registers[reg.0];
        let mut range = Range::new(
            *ty,
            key(&limits[0]),
            key(&limits[1]),
            limits.get(2).map(key),
        );
        let wanted = is_check.then(|| key(reg));
        wanted.inspect(|&key| range.narrow_to(key));
        range.try_for_each(|key| match wanted {
            // With no steps to run, a visit only counts the work.
            Some(wanted) if wanted != key => self.visit(*reg, wanted, &[]),
            _ => self.visit(*reg, key, rest),
        })
    }

    #[inline]
    pub fn keys(&self, regs: &[Reg]) -> SmallVec<[u64; 6]> {
        regs.iter().map(|reg| self.registers[reg.0]).collect()
    }

    #[inline]
    pub fn assign(&mut self, reg: Reg, key: u64, is_check: bool) -> bool {
        if !is_check {
            self.registers[reg.0] = key;
        }
        self.registers[reg.0] == key
    }

    /// The value of `expr`, the expression of `term`. If it has none, that is noted.
    #[inline]
    pub fn evaluate(&mut self, term: TermId, expr: &'a Expr) -> Option<u64> {
        functor::evaluate(expr, self.registers, self.job.value_tables)
            .map_err(|fault| self.failed.note(term, expr, self.registers, fault))
            .ok()
    }

    #[inline(always)]
    pub fn under(&self, slot: usize, prefix: &[Reg]) -> Option<View<'a>> {
        let view = prefix.iter().try_fold(self.slots[slot], |view, reg| {
            view.child(self.registers[reg.0])
        })?;
        (!view.is_empty()).then_some(view)
    }

    /// Binds a register to a key of a scan, and runs the rest of the join.
    #[inline(always)]
    pub fn visit(&mut self, reg: Reg, key: u64, rest: &'a [Step]) -> Flow {
        self.step()?;
        self.registers[reg.0] = key;
        self.run(rest)
    }

    #[inline(always)]
    pub fn step(&mut self) -> Flow {
        self.countdown -= 1;
        if self.countdown < 0 {
            self.renew()?;
        }
        Continue(())
    }

    /// The steps of this run so far.
    #[inline]
    pub fn spent(&self) -> i64 {
        self.total_budget - self.budget - self.countdown
    }

    #[inline]
    fn refill(&mut self) {
        self.countdown = self.allowance.min(self.budget);
        self.allowance -= self.countdown;
        self.budget -= self.countdown;
    }

    /// Asks for more steps. The budget ends at an exact step, so a cut does not depend on when the
    /// source of steps was last asked, which differs from thread to thread.
    #[cold]
    fn renew(&mut self) -> Flow {
        if self.job.options.wants_one && !self.sink.is_empty() {
            return Break(Leave::End(Ending::Done));
        }
        let overdraft = std::mem::take(&mut self.countdown);
        self.allowance += overdraft;
        self.budget += overdraft;
        if self.budget < 0 {
            let spent = self.spent();
            let done = progress::share_done(&self.job.plan.steps, self.slots, self.registers);
            let (projected, most) = (spent as f64 / done, self.job.budget as f64 * MAX_OVERRUN);
            // Past the overrun, only a run that is more than half done goes on.
            if projected > most.max(2.0 * spent as f64) || spent as f64 > MAX_OVERRUN * most {
                let projected = projected as u64;
                return Break(Leave::End(Ending::Cut { projected }));
            }
            (self.budget, self.total_budget) = (spent / 2, spent + spent / 2);
        }
        if self.allowance < 0 {
            let Some(allowance) = self.source.renew(self.allowance) else {
                return Break(Leave::End(Ending::Halted));
            };
            self.allowance = allowance;
        }
        self.refill();
        Continue(())
    }

    #[inline(never)]
    fn prepay(&mut self, slots: &[usize]) -> Flow {
        let sizes = slots.iter().map(|&slot| self.slots[slot].len());
        self.countdown -= sizes.min().unwrap_or(0) as i64;
        if self.countdown < 0 {
            self.renew()?;
        }
        Continue(())
    }

    /// Counts the work of building a symbol, so that the limits are checked between long ones.
    fn charge_symbol(&mut self, key: u64) -> Flow {
        self.countdown -= (self.job.value_tables.text(key).len() / SYMBOL_BYTES) as i64;
        self.step()
    }

    /// Counts steps that have no bearing on where the run is cut.
    #[inline]
    pub fn charge_beside_budget(&mut self, steps: i64) -> Flow {
        self.allowance -= steps;
        if self.allowance + self.countdown < 0 {
            let Some(granted) = self.source.renew(self.allowance + self.countdown) else {
                return Break(Leave::End(Ending::Halted));
            };
            self.allowance = granted - self.countdown;
        }
        Continue(())
    }

    /// Counts the work of moving a set as a whole.
    #[inline]
    pub fn charge_set(&mut self, len: u64) {
        self.countdown -= (len / SET_MEMBERS) as i64;
    }

    #[inline(never)]
    fn emit_tail(&mut self, prefix: &[Reg], steps: &'a [Step]) -> Flow {
        if self.tail.is_none() {
            let flow = self.run(steps);
            // Finishing also empties the scratch space, which must happen after a halt too.
            self.tail = Some(self.gather.finish());
            flow?;
        }
        match &self.tail {
            Some(tail) if !tail.is_empty() => {
                self.sink.add_shared(prefix, self.registers, tail);
                // Without a prefix the set is emitted once, and gathering it has been paid for.
                // A tail may lack members that were put off, so charging for its size would depend on the threads.
                let is_paid = prefix.is_empty() || self.job.plan.effect == Effect::Makes;
                self.charge_set(if is_paid { 0 } else { tail.len() });
                Continue(())
            }
            _ => Break(Leave::NoTail),
        }
    }
}
