//! All that the back end knows of the processor.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use object::{Architecture, elf};

pub(super) const ARCHITECTURE: Architecture = Architecture::X86_64;

/// The relocations of a word that holds an address, and of a call or a reference from code.
pub(super) const ABSOLUTE: u32 = elf::R_X86_64_64;
pub(super) const RELATIVE: u32 = elf::R_X86_64_PLT32;

/// The integer arguments that go in registers. Up to there, a callee may be given one that it does not take.
pub(super) const ARGUMENT_REGISTERS: usize = 6;

/// It also makes the address of code even, so that the collector takes it for an integer.
pub(super) const FUNCTION_ALIGNMENT: usize = 16;
/// `int3`.
pub(super) const PADDING: u8 = 0xcc;

/// Whether a relocation of Cranelift's is a distance of 32 bits.
pub(super) fn is_relative(kind: Reloc) -> bool {
    matches!(kind, Reloc::X86CallPCRel4 | Reloc::X86PCRel4)
}

/// The level x86-64-v2, as for the runtime, so that an executable runs on other machines than its builder.
pub(super) fn isa(shared: settings::Builder) -> OwnedTargetIsa {
    let mut isa = isa::lookup_by_name("x86_64-unknown-linux-gnu").expect("it is the host");
    isa.enable("x86-64-v2").expect("it is a preset");
    isa.finish(settings::Flags::new(shared))
        .expect("the settings agree")
}
