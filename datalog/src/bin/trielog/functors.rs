//! Functors from C libraries.

#![expect(unsafe_code, reason = "it calls the user's C code")]

use std::ffi::{CStr, CString, c_char};
use std::path::PathBuf;

use libffi::middle::{self as ffi, Arg, Cif, CodePtr};
use libloading::Library;
use trielog::build::Signature;
use trielog::{Type, Value};

use crate::args::Args;
use crate::failure::Failure;

/// The library that Soufflé looks in if none is named.
const DEFAULT: &str = "functors";

type Function = unsafe extern "C" fn();

pub struct Libraries {
    dirs: Vec<PathBuf>,
    named: Vec<&'static Library>,
}

impl Libraries {
    /// Loads the libraries that are asked for by name.
    pub fn open(args: &Args) -> Result<Self, Failure> {
        let dirs = match args.library_dirs() {
            [] => vec![PathBuf::from(".")],
            dirs => dirs.to_vec(),
        };
        let named: Result<_, _> = args.libraries().map(|name| load(name, &dirs)).collect();
        Ok(Self {
            named: named.map_err(Failure::Library)?,
            dirs,
        })
    }

    /// As in Soufflé, a functor without code is an error only when it is called: a shared file may
    /// declare more than a program uses.
    pub fn link(
        &self,
        signature: &Signature,
    ) -> impl Fn(Vec<Value>) -> Result<Value, String> + use<> {
        let (found, result) = (self.find(signature), signature.result());
        move |arguments| call(found.clone()?, &arguments, result)
    }

    fn find(&self, signature: &Signature) -> Result<Function, String> {
        let name = signature.name();
        if signature.is_stateful() {
            return Err(format!(
                "`@{name}` is stateful, so its C++ needs Soufflé's own tables; make it stateless, \
                 or bind it to a Rust closure through the library"
            ));
        }
        let unbound = |why| format!("`@{name}` is bound to no code: {why}");
        let libraries = match &self.named[..] {
            [] => &[load(DEFAULT, &self.dirs).map_err(unbound)?],
            named => named,
        };
        // SAFETY: the pointer is only called as its `.functor` declares, and its library stays loaded.
        let lookup =
            |library: &&Library| unsafe { library.get::<Function>(name).ok().map(|found| *found) };
        let missing = || {
            unbound("no library has such a function; in C++, it must be `extern \"C\"`".to_owned())
        };
        libraries.iter().find_map(lookup).ok_or_else(missing)
    }
}

/// The library stays loaded, as every version of a database may call it.
fn load(name: &str, dirs: &[PathBuf]) -> Result<&'static Library, String> {
    let file = PathBuf::from(libloading::library_filename(name));
    let mut paths = dirs.iter().map(|dir| dir.join(&file));
    let path = paths.find(|path| path.exists()).ok_or_else(|| {
        let dirs: Vec<_> = dirs.iter().map(|dir| dir.to_string_lossy()).collect();
        let (file, dirs) = (file.display(), dirs.join(" or "));
        format!("there is no {file} in {dirs}; `-l` names a library, and `-L` its folder")
    })?;
    // SAFETY: the user asked for this code to run.
    let library = unsafe { Library::new(path.as_os_str()) };
    let library = library.map_err(|error| {
        std::error::Error::source(&error)
            .unwrap_or(&error)
            .to_string()
    })?;
    Ok(Box::leak(Box::new(library)))
}

fn c_type(ty: Type) -> ffi::Type {
    match ty {
        Type::Number => ffi::Type::i64(),
        Type::Unsigned => ffi::Type::u64(),
        Type::Float => ffi::Type::f64(),
        _ => ffi::Type::pointer(),
    }
}

fn call(function: Function, values: &[Value], result: Type) -> Result<Value, String> {
    let string = |value: &Value| match value {
        Value::Symbol(text) => CString::new(&text[..]).map(Some),
        _ => Ok(None),
    };
    let strings: Result<Vec<_>, _> = values.iter().map(string).collect();
    let strings = strings.map_err(|_| "a symbol with a zero byte cannot be a C string")?;
    let pointers: Vec<_> = strings
        .iter()
        .map(|text| text.as_deref().unwrap_or_default().as_ptr())
        .collect();
    let arguments: Vec<_> = (values.iter().zip(&pointers))
        .map(|(value, pointer)| match value {
            Value::Number(n) => Arg::new(n),
            Value::Unsigned(n) => Arg::new(n),
            Value::Float(x) => Arg::new(x),
            _ => Arg::new(pointer),
        })
        .collect();
    let cif = Cif::new(
        values.iter().map(|value| c_type(value.ty())),
        c_type(result),
    );
    let code = CodePtr::from_fun(function);
    // SAFETY: the `.functor` is the user's promise that the function has these types, and that a
    // string that it returns lasts until its next call. The strings outlive the copying of it.
    unsafe {
        Ok(match result {
            Type::Number => Value::Number(cif.call(code, &arguments)),
            Type::Unsigned => Value::Unsigned(cif.call(code, &arguments)),
            Type::Float => Value::Float(cif.call(code, &arguments)),
            _ => match cif.call::<*const c_char>(code, &arguments) {
                text if text.is_null() => {
                    return Err("the functor returned a null pointer".to_owned());
                }
                text => Value::Symbol(CStr::from_ptr(text).to_bytes().into()),
            },
        })
    }
}
