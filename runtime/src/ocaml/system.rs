//! `Sys`, and what `Printexc` needs of a runtime that keeps no backtraces.

use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::path::Path;
use std::{env, fs, io};

use super::external::Value;
use super::{ARGV, AT_EXIT, EMPTY_ARRAY, Exception, ON_UNCAUGHT, Runtime, os};
use crate::misshapen;
use crate::word;
use crate::{Step, Stop};

externals! { rt;
    "register_named_value"(name: String, value: Value) => match &*name {
        "Pervasives.do_at_exit" => rt.ocaml.roots[AT_EXIT] = value,
        "Printexc.handle_uncaught_exception" => rt.ocaml.roots[ON_UNCAUGHT] = value,
        _ => {}
    };
    "sys_exit"(status: i64) => Err::<(), _>(Stop::Exit(i32::from(status as u8)))?;
    "sys_argv"(_: ()) => {
        if rt.ocaml.roots[ARGV] == 0 {
            let name = rt.process.name.clone();
            let args = [&name].into_iter().chain(rt.process.args);
            rt.ocaml.roots[ARGV] = rt.strings(args.map(|arg| arg.as_encoded_bytes()));
        }
        rt.ocaml.roots[ARGV]
    };
    "sys_executable_name"(_: ()) => rt.process.executable.clone().into_encoded_bytes();
    "sys_get_config"(_: ()) => tuple!(rt; "Unix".to_string(), 64i64, false);
    "sys_const_naked_pointers_checked"(_: ()) => false;
    "runtime_variant" | "runtime_parameters"(_: ()) => String::new();
    "sys_getenv" | "sys_unsafe_getenv"(name: Vec<u8>) => match os::path(&name).ok().and_then(env::var_os) {
        Some(text) => text.into_encoded_bytes(),
        None => rt.raise(Exception::NotFound)?,
    };
    "sys_time" | "sys_time_include_children"(_: ()) => os::processor_time() - rt.ocaml.started;
    "sys_random_seed"(_: ()) => {
        let bytes = RandomState::new().hash_one(0).to_le_bytes();
        rt.heap.block(0, bytes.map(|byte| word::of_int(byte.into())))
    };
    "sys_file_exists"(name: Vec<u8>) => os::path(&name).and_then(fs::metadata).is_ok();
    "sys_is_directory"(name: Vec<u8>) => rt.at_path(&name, fs::metadata)?.is_dir();
    "sys_is_regular_file"(name: Vec<u8>) => rt.at_path(&name, fs::metadata)?.is_file();
    "sys_remove"(name: Vec<u8>) => rt.at_path(&name, fs::remove_file)?;
    "sys_rename"(from: Vec<u8>, to: Vec<u8>) => {
        let (from, to) = (rt.at_path(&from, Ok)?, rt.at_path(&to, Ok)?);
        rt.system(fs::rename(from, to))?
    };
    "sys_mkdir"(name: Vec<u8>, permissions: i64) => rt.at_path(&name, |path| os::make_folder(path, permissions as u32))?;
    "sys_rmdir"(name: Vec<u8>) => rt.at_path(&name, fs::remove_dir)?;
    "sys_chdir"(name: Vec<u8>) => rt.at_path(&name, env::set_current_dir)?;
    "sys_getcwd"(_: ()) => rt.system(env::current_dir())?.into_os_string().into_encoded_bytes();
    "sys_read_directory"(name: Vec<u8>) => {
        let entries: Vec<_> = rt.at_path(&name, |path| fs::read_dir(path)?.collect())?;
        let names: Vec<_> = entries.iter().map(fs::DirEntry::file_name).collect();
        rt.strings(names.iter().map(|name| name.as_encoded_bytes()))
    };
    "ml_enable_runtime_warnings"(is_on: bool) => rt.ocaml.wants_warnings = is_on;
    "ml_runtime_warnings_enabled"(_: ()) => rt.ocaml.wants_warnings;

    "record_backtrace"(is_on: bool) => rt.ocaml.records_backtraces = is_on;
    "backtrace_status"(_: ()) => rt.ocaml.records_backtraces;
    "get_exception_raw_backtrace" | "get_current_callstack"(_: ()) => rt.ocaml.roots[EMPTY_ARRAY];
    "restore_raw_backtrace"(_: Value, _: Value) => ();
    "convert_raw_backtrace"(_: Value) => rt.ocaml.roots[EMPTY_ARRAY];
    "raw_backtrace_slot"(_: Value, _: i64) => rt.invalid::<()>("Printexc.get_raw_backtrace_slot: index out of bounds")?;
    // Backtraces are empty, so no value is a slot.
    "raw_backtrace_next_slot" | "convert_raw_backtrace_slot"(_: Value) => misshapen::<()>()?;
    "ml_debug_info_status"(_: ()) => 0i64;
}

impl Runtime<'_> {
    fn strings<'t>(&mut self, texts: impl Iterator<Item = &'t [u8]>) -> Value {
        let strings: Vec<_> = texts.map(|text| self.heap.string(text)).collect();
        self.heap.block_of(0, strings.into_iter())
    }

    /// Turns an error into `Sys_error`, or into `Sys_blocked_io` for a file that is not ready.
    pub(super) fn system<T>(&mut self, result: io::Result<T>) -> Step<T> {
        result.or_else(|error| match error.kind() {
            ErrorKind::WouldBlock => self.raise(Exception::SysBlockedIo),
            _ => self.raise_with(Exception::SysError, cause(&error).as_bytes()),
        })
    }

    /// Acts on the file called `name`, and turns an error into a `Sys_error` that names it.
    pub(super) fn at_path<'n, T>(
        &mut self,
        name: &'n [u8],
        act: impl FnOnce(&'n Path) -> io::Result<T>,
    ) -> Step<T> {
        os::path(name).and_then(act).or_else(|error| {
            self.raise_with(
                Exception::SysError,
                &[name, b": ", cause(&error).as_bytes()].concat(),
            )
        })
    }
}

/// C's `strerror`, without the number that Rust adds.
fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().into()
}
