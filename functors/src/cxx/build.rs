//! How a library was built, as far as its symbols tell: its word size, and its `std::string`.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

use super::{Pointer, probe};
use crate::function::{Code, Declaration, WordSize};
use crate::tables::lock;

#[derive(Default)]
struct Build {
    has_32_bit_words: bool,
    has_64_bit_words: bool,
    /// Whether the probe has found one of its functions to be 32-bit.
    drops_high_bits: bool,
    /// Whether it uses the `std::string` that [`Text`](crate::tables::Text) imitates.
    has_known_strings: bool,
    has_other_strings: bool,
}

/// What is known of each library, by its address.
static BUILDS: Mutex<BTreeMap<usize, Build>> = Mutex::new(BTreeMap::new());

/// The word size to call `code` with, or why it cannot be called.
pub fn check_build(
    code: Code,
    declaration: &Declaration,
    given: Option<WordSize>,
) -> Result<WordSize, String> {
    let (address, path) = library_of(code).ok_or("it is not a function of a library")?;
    let mut builds = lock(&BUILDS);
    let read = || Build::read(File::open(path).ok()?);
    let build = (builds.entry(address)).or_insert_with(|| read().unwrap_or_default());
    if declaration.is_stateful && build.has_other_strings && !build.has_known_strings {
        return Err(
            "the library has another `std::string`; build it with libstdc++, \
                    and without `-D_GLIBCXX_USE_CXX11_ABI=0`"
                .to_owned(),
        );
    }
    let doubt = match (given, build.has_32_bit_words, build.has_64_bit_words) {
        (Some(word_size), ..) => return Ok(word_size),
        (_, true, false) => return Ok(WordSize::Bits32),
        (_, true, true) => "parts of the library were built for 32-bit numbers",
        (_, false, false) if build.drops_high_bits || probe::drops_high_bits(code, declaration) => {
            build.drops_high_bits = true;
            "the library seems to be built for 32-bit numbers"
        }
        (_, false, _) => return Ok(WordSize::Bits64),
    };
    Err(format!(
        "{doubt}; build it with `-DRAM_DOMAIN_SIZE=64`, or give `trielog` its `--word-size`, which an executable takes from the command that wrote it"
    ))
}

/// The address and the path of the library that holds `code`.
fn library_of(code: Code) -> Option<(usize, &'static OsStr)> {
    // SAFETY: `Dl_info` is four pointers, which `dladdr` fills if it succeeds. The name lasts, as
    // the library stays loaded.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(code as Pointer, &mut found) == 0 || found.dli_fname.is_null() {
            return None;
        }
        let path = OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes());
        Some((found.dli_fbase.addr(), path))
    }
}

impl Build {
    fn read(file: File) -> Option<Self> {
        let file = object::ReadCache::new(file);
        let file = ElfFile64::<Endianness, _>::parse(&file).ok()?;
        let mut build = Self::default();
        for symbol in file.dynamic_symbols().chain(file.symbols()) {
            // Our headers define a mark. Soufflé's define none, but an unoptimised object keeps
            // their constants, each the size of a word.
            match (symbol.name().unwrap_or(""), symbol.size()) {
                ("trielog_words_of_32_bits", _) | ("_ZN7souffleL14MAX_RAM_SIGNEDE", 4) => {
                    build.has_32_bit_words = true;
                }
                ("trielog_words_of_64_bits", _) | ("_ZN7souffleL14MAX_RAM_SIGNEDE", 8) => {
                    build.has_64_bit_words = true;
                }
                (name, _) if name.contains("St7__cxx1112basic_string") => {
                    build.has_known_strings = true;
                }
                (name, _) => {
                    // The members of libstdc++'s old string, and anything of libc++.
                    let others = ["_ZNSs", "_ZNKSs", "_ZNSt3__1", "_ZNKSt3__1"];
                    build.has_other_strings |= others.iter().any(|other| name.starts_with(other));
                }
            }
        }
        Some(build)
    }
}
