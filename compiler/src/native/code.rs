//! Compiles the functions, on all processors, and lays their code end to end.

use std::sync::Mutex;
use std::thread;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExternalName, StackSlot};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedMachExceptionHandler, FinalizedRelocTarget};
use trielog_runtime::image::{MAX_CODE_BYTES, Site};

use super::data::Data;
use super::lower::{self, Lowered};
use super::machine;
use super::survey::Survey;
use super::symbols::Symbol;
use crate::Error;
use crate::ir::{Kind, Name, Program};

/// Cranelift recurses little, but a thread's default may be less than the main one's.
const STACK_BYTES: usize = 32 << 20;

/// The code of the program's functions, in their order, and then that of the three entries.
#[derive(Default)]
pub(super) struct Code {
    pub bytes: Vec<u8>,
    /// The name, the offset and the size of each. One that another's code serves for is empty.
    pub functions: Vec<(Name, usize, usize)>,
    pub references: Vec<Reference>,
    /// Each with the runs of its roots, as [`Site::roots`] lists them.
    pub sites: Vec<(Site, Vec<(u32, u32)>)>,
}

/// A place in the code that is to hold its distance to a function, plus `addend`.
pub(super) struct Reference {
    pub offset: usize,
    pub symbol: Symbol,
    pub addend: i64,
}

fn isa(verifies: bool) -> OwnedTargetIsa {
    let mut shared = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("enable_verifier", if verifies { "true" } else { "false" }),
        ("enable_pinned_reg", "true"),
        ("preserve_frame_pointers", "true"),
        ("enable_multi_ret_implicit_sret", "true"),
        ("unwind_info", "false"),
    ] {
        shared.set(name, value).expect("it is a setting");
    }
    machine::isa(shared)
}

pub(super) fn compile(survey: &Survey, data: &mut Data, verifies: bool) -> Result<Code, Error> {
    let (functions, isa) = (&survey.program.functions, isa(verifies));
    let main = &functions[survey.indexes[Program::MAIN]];
    let kinds: Vec<_> = main
        .params()
        .iter()
        .map(|&var| survey.program.vars.kind(var))
        .collect();
    let entries = [
        lower::entry("enter_main", &kinds, &main.results),
        lower::entry("enter_closure_1", &[Kind::VALUE; 2], &[Kind::VALUE]),
        lower::entry("enter_closure_2", &[Kind::VALUE; 3], &[Kind::VALUE]),
    ];
    // The largest go first, so that no thread is left alone with one at the end.
    let mut order: Vec<_> = (0..functions.len()).collect();
    order.retain(|&index| survey.indexes[&*functions[index].name] == index);
    order.sort_by_cached_key(|&index| std::cmp::Reverse(functions[index].size()));
    // Lowering lays out data, so it is done in turn, which keeps the executable the same from build to build.
    let lowered =
        (order.into_iter()).map(|index| (index, lower::function(&functions[index], survey, data)));
    let queue = Mutex::new(lowered.chain((functions.len()..).zip(entries)));
    let work = || {
        let mut context = Context::new();
        std::iter::from_fn(|| queue.lock().ok()?.next())
            .map(|(index, lowered)| Ok((index, compile_one(lowered, &*isa, &mut context)?)))
            .collect::<Result<Vec<_>, Error>>()
    };
    let mut pieces: Vec<_> = (0..functions.len() + 3).map(|_| None).collect();
    thread::scope(|scope| {
        let start = |_| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work)
                .ok()
        };
        let helpers: Vec<_> = (1..thread::available_parallelism().map_or(1, usize::from))
            .filter_map(start)
            .collect();
        let own = work();
        let others = (helpers.into_iter()).map(|it| {
            it.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        for done in others.chain([own]) {
            done?
                .into_iter()
                .for_each(|(index, piece)| pieces[index] = Some(piece));
        }
        Ok::<_, Error>(())
    })?;
    let mut code = Code::default();
    for piece in pieces {
        match piece {
            Some(piece) => code.append(piece)?,
            None => code.functions.push((Name::default(), 0, 0)),
        }
    }
    Ok(code)
}

/// The code of one function.
fn compile_one(
    lowered: Lowered,
    isa: &dyn TargetIsa,
    context: &mut Context,
) -> Result<Code, Error> {
    context.clear();
    context.func = lowered.function;
    let outcome = context.compile(isa, &mut ControlPlane::default()).map(drop);
    let fail =
        |cause: String| Error::new(None, format!("cannot compile @{}: {cause}", lowered.name));
    outcome.map_err(|error| fail(format!("{:?}", error.inner)))?;
    let buffer = &context
        .compiled_code()
        .expect("it has been compiled")
        .buffer;
    let mut code = Code {
        bytes: buffer.data().to_vec(),
        functions: vec![(lowered.name.clone(), 0, buffer.data().len())],
        ..Code::default()
    };
    for reloc in buffer.relocs() {
        let (FinalizedRelocTarget::ExternalName(ExternalName::User(name)), true) =
            (&reloc.target, machine::is_relative(reloc.kind))
        else {
            return Err(fail(format!("it needs the relocation {reloc:?}")));
        };
        code.references.push(Reference {
            offset: reloc.offset as usize,
            symbol: lowered
                .symbols
                .get(&context.func.params.user_named_funcs()[*name])
                .clone(),
            addend: reloc.addend,
        });
    }
    let (frame, locations) = (
        buffer.frame_layout().expect("it has a frame"),
        buffer.get_srclocs_sorted(),
    );
    let first_root = frame.frame_to_fp_offset - frame.stackslots[StackSlot::from_u32(0)].offset;
    for call in buffer.call_sites() {
        // A safepoint has its number in place of a source location.
        let range = locations.get(locations.partition_point(|range| range.end < call.ret_addr));
        let Some(range) =
            range.filter(|range| range.start < call.ret_addr && !range.loc.is_default())
        else {
            continue;
        };
        let site = Site {
            return_offset: call.ret_addr,
            handler: match call.exception_handlers {
                [FinalizedMachExceptionHandler::Default(offset)] => *offset,
                _ => 0,
            },
            frame_bytes: frame.frame_to_fp_offset,
            roots: 0,
        };
        let slots = &lowered.safepoints[range.loc.bits() as usize];
        code.sites.push((
            site,
            slots
                .iter()
                .map(|&(slot, count)| (first_root - 8 * slot, count))
                .collect(),
        ));
    }
    Ok(code)
}

impl Code {
    fn append(&mut self, other: Self) -> Result<(), Error> {
        let start = self
            .bytes
            .len()
            .next_multiple_of(machine::FUNCTION_ALIGNMENT);
        if start + other.bytes.len() > MAX_CODE_BYTES {
            return Err(Error::new(
                None,
                format!("the code needs more than {MAX_CODE_BYTES} bytes"),
            ));
        }
        self.bytes.resize(start, machine::PADDING);
        self.bytes.extend(other.bytes);
        (self.functions).extend(
            (other.functions.into_iter()).map(|(name, offset, size)| (name, start + offset, size)),
        );
        for mut reference in other.references {
            reference.offset += start;
            self.references.push(reference);
        }
        for (mut site, roots) in other.sites {
            site.return_offset += start as u32;
            site.handler += if site.handler == 0 { 0 } else { start as u32 };
            self.sites.push((site, roots));
        }
        Ok(())
    }
}
