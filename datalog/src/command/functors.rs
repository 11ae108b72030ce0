//! Binds each `.functor` to a function of the user's C and C++ libraries.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::Type;
use crate::build::Signature;
use crate::keys::{Functor, ValueTables};
use trielog_functors::{self as foreign, Declaration, Function, Library, WordSize};

use super::args::Args;
use super::failure::Failure;

/// The libraries that the flags name. They are loaded when the first functor is declared.
pub struct Linker {
    names: Vec<String>,
    dirs: Vec<PathBuf>,
    /// Whether the system's search comes before `dirs`, as it does for a compiled program.
    prefers_system: bool,
    word_size: Option<WordSize>,
    libraries: OnceLock<Vec<Result<Library, String>>>,
}

impl Linker {
    pub fn new(args: &Args) -> Arc<Self> {
        let base = (args.embedded.as_ref()).map_or(Path::new(""), |program| &program.working_dir);
        Arc::new(Self {
            names: args.libraries().into_iter().map(str::to_owned).collect(),
            dirs: args
                .library_dirs()
                .iter()
                .map(|dir| base.join(dir))
                .collect(),
            prefers_system: args.embedded.is_some(),
            word_size: args.word_size(),
            libraries: OnceLock::new(),
        })
    }

    /// A functor without code is no error yet, as a shared file may declare more than is used.
    pub fn link(self: &Arc<Self>, signature: &Signature) -> Arc<dyn Functor> {
        // One function can reveal the word size of its whole library. So each is tried now, and is
        // bound for good on first use, when all have been tried.
        let _ = self.bind(signature);
        Arc::new(Linked {
            linker: self.clone(),
            signature: signature.clone(),
            function: OnceLock::new(),
        })
    }

    fn bind(&self, signature: &Signature) -> Result<Function, String> {
        let parameters: Vec<_> = signature.parameters().iter().map(foreign_type).collect();
        let declare = match signature.is_stateful() {
            true => Declaration::stateful,
            false => Declaration::stateless,
        };
        let declaration = declare(&parameters, foreign_type(&signature.result()));
        let libraries = (self.libraries)
            .get_or_init(|| self.names.iter().map(|name| self.load(name)).collect());
        for library in libraries.iter().flatten() {
            #[expect(unsafe_code, reason = "it binds the user's code")]
            // SAFETY: the `.functor` is the user's promise that the function has these types.
            let found = unsafe { library.bind(signature.name(), &declaration, self.word_size)? };
            if let Some(function) = found {
                return check_fields(signature, function);
            }
        }
        let unloaded = libraries.iter().find_map(|library| library.clone().err());
        Err(unloaded.unwrap_or_else(|| {
            "no library has such a function; in C++, it must be `extern \"C\"`".to_owned()
        }))
    }

    /// The files of the libraries, apart from those that are left to the system's search.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.names.iter().filter_map(|name| self.find(name))
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let file = Library::file_name(name);
        let mut paths = self.dirs.iter().map(|dir| dir.join(&file));
        paths.find(|path| path.exists())
    }

    fn load(&self, name: &str) -> Result<Library, String> {
        let open = |path: &Path| {
            #[expect(unsafe_code, reason = "it loads the user's code")]
            // SAFETY: the user asked for this code to run.
            let library = unsafe { Library::open(path) };
            library.map_err(|cause| format!("cannot load a library: {cause}"))
        };
        let file = PathBuf::from(Library::file_name(name));
        match self.find(name) {
            Some(path) if self.prefers_system => open(&file).or_else(|_| open(&path)),
            Some(path) => open(&path),
            None => open(&file).map_err(|cause| {
                let dirs: Vec<_> = self.dirs.iter().map(|dir| dir.to_string_lossy()).collect();
                format!(
                    "there is no {} in {}, and the system {cause}; \
                     `-l` names a library, and `-L` or LD_LIBRARY_PATH its folder",
                    file.display(),
                    dirs.join(" or "),
                )
            }),
        }
    }
}

fn foreign_type(ty: &Type) -> foreign::Type {
    match ty {
        Type::Number => foreign::Type::Number,
        Type::Unsigned => foreign::Type::Unsigned,
        Type::Float => foreign::Type::Float,
        Type::Symbol => foreign::Type::Symbol,
        _ => foreign::Type::Record,
    }
}

/// Records carry no types, so a 32-bit field can only be widened as a signed number or a code.
fn check_fields(signature: &Signature, function: Function) -> Result<Function, String> {
    let mut fields = signature.field_types().iter();
    match fields.find(|ty| matches!(ty, Type::Unsigned | Type::Float)) {
        Some(ty) if function.word_size() == WordSize::Bits32 => Err(format!(
            "a 32-bit library cannot exchange records with `{ty}` fields; \
             build it with `-DRAM_DOMAIN_SIZE=64`"
        )),
        _ => Ok(function),
    }
}

struct Linked {
    linker: Arc<Linker>,
    signature: Signature,
    function: OnceLock<Result<Function, String>>,
}

impl Linked {
    fn function(&self) -> Result<&Function, String> {
        let function = (self.function).get_or_init(|| self.linker.bind(&self.signature));
        let name = self.signature.name();
        (function.as_ref()).map_err(|cause| format!("`@{name}` cannot be called: {cause}"))
    }
}

impl Functor for Linked {
    fn call(&self, tables: &ValueTables, arguments: &[u64]) -> Result<u64, String> {
        self.function()?.call(&Tables(tables), arguments)
    }

    fn adds_values(&self) -> bool {
        self.signature.is_stateful()
    }

    fn check(&self) -> Result<(), String> {
        self.function().map(drop)
    }

    fn keeps_words(&self) -> bool {
        self.signature.is_stateful()
    }
}

struct Tables<'a>(&'a ValueTables);

impl foreign::Tables for Tables<'_> {
    fn encode_symbol(&self, text: &[u8]) -> u64 {
        self.0.encode_symbol(text)
    }

    fn find_symbol(&self, text: &[u8]) -> Option<u64> {
        self.0.find_symbol(text)
    }

    fn symbol(&self, code: u64) -> Option<&[u8]> {
        self.0.symbol(code)
    }

    fn symbol_count(&self) -> u64 {
        self.0.symbol_count()
    }

    fn pack(&self, fields: &[u64]) -> u64 {
        self.0.pack(fields)
    }

    fn unpack(&self, code: u64, arity: usize) -> Option<&[u64]> {
        self.0.unpack(code, arity)
    }
}

/// Writes the C++ headers below `dir`. It replaces no file that differs, which may be Soufflé's own.
pub fn write_headers(dir: &Path) -> Result<(), Failure> {
    let headers = foreign::HEADERS
        .iter()
        .map(|&(path, text)| (dir.join(path), text));
    let mut missing = Vec::new();
    for (path, text) in headers {
        match fs::read(&path) {
            Ok(old) if old == text.as_bytes() => {}
            Ok(_) => {
                let cause = "another file is there; remove it, or name another folder";
                return Err(Failure::Write(path, std::io::Error::other(cause)));
            }
            Err(_) => missing.push((path, text)),
        }
    }
    for (path, text) in missing {
        let folder = path.parent().unwrap_or(dir);
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.map_err(|cause| Failure::Write(path, cause))?;
    }
    Ok(())
}
