//! Running the interpreter on this thread or on several, and counting its steps and its faults.

use trielog_trie::{TupleSet, View};

use super::failures::Failures;
use super::interpreter::{Buffers, Ending, Job, RunResult};
use super::scratch::Scratch;
use super::turns::Turns;
use crate::control::{Interrupt, Monitor, PieceSteps, Pool};
use crate::plan::Effect;

/// Runs a job on this thread. If it is cut, returns the steps that it would have taken.
#[inline]
pub(super) fn run_here<'a>(
    job: Job<'a>,
    registers: &mut [u64],
    slots: &mut [View<'a>],
    buffers: &mut Buffers,
    monitor: &mut Monitor<'_>,
    failures: &mut Failures,
) -> Result<Option<u64>, Interrupt> {
    let allowance = *monitor.allowance();
    let result = job.run(registers, slots, buffers, monitor, allowance, None);
    *monitor.allowance() = result.allowance;
    if !result.failed.terms.is_empty() {
        failures.add(result.failed);
    }
    match (result.ending, result.fault) {
        (Ending::Halted, _) => Err(monitor.interrupt()),
        (Ending::Aborted, Some(fault)) => Err(Interrupt::Failed(fault.into())),
        (_, Some(fault)) if !buffers.sink.is_empty() => Err(Interrupt::Failed(fault.into())),
        (Ending::Cut { projected }, _) => Ok(Some(projected)),
        _ => Ok(None),
    }
}

/// Runs a job once for each of `pieces` in the slot `leader`, with the threads of `monitor`.
/// Returns for each what [`run_here`] would.
pub(super) fn run_shared<'a>(
    job: Job<'a>,
    slots: &[View<'a>],
    (leader, pieces): (usize, &'a [TupleSet]),
    buffers: &mut Buffers,
    monitor: &mut Monitor<'_>,
    failures: &mut Failures,
) -> Result<Vec<Option<u64>>, Interrupt> {
    let (guard, turns) = (monitor.guard(), Turns::new(pieces.len()));
    let run = |scratch: &mut Box<Scratch>, (number, piece): (usize, &'a TupleSet)| {
        let (mut registers, mut slots) = (job.plan.registers.clone(), slots.to_vec());
        slots[leader] = piece.view();
        let mut steps = PieceSteps::new(guard);
        let RunResult {
            ending,
            allowance,
            failed,
            ..
        } = job.run(
            &mut registers,
            &mut slots,
            &mut scratch.buffers,
            &mut steps,
            0,
            (job.plan.effect == Effect::Makes).then(|| turns.of(number)),
        );
        steps.finish(allowance).map(|steps| (steps, ending, failed))
    };
    let finish = |mut scratch: Box<Scratch>| {
        let answers = scratch.buffers.sink.take(&Pool::default());
        scratch.give_back();
        answers
    };
    let (pool, pieces) = (monitor.pool(), pieces.iter().enumerate().collect());
    let (results, answers) = pool.map_with(pieces, Scratch::borrow, run, finish);
    buffers.sink.add_parts(answers);
    let account = |result: Result<_, _>| {
        let (steps, ending, failed): (u64, _, _) = result.map_err(|stop| monitor.error(stop))?;
        *monitor.allowance() -= steps as i64;
        failures.add(failed);
        Ok(match ending {
            Ending::Cut { projected } => Some(projected),
            _ => None,
        })
    };
    results.into_iter().map(account).collect()
}
