//! `Sys`, and what `Printexc` needs of a runtime that keeps no backtraces.

use std::hash::{BuildHasher, RandomState};
use std::{env, fs, io};

use super::external::Value;
use super::{ARGV, AT_EXIT, EMPTY_ARRAY, Exception, ON_UNCAUGHT, Runtime};
use crate::eval::word;
use crate::interp::{Step, Stop};

const EXECUTABLE_NAME: &str = "trielogc";

externals! { rt;
    "register_named_value"(name: String, value: Value) => match &*name {
        "Pervasives.do_at_exit" => rt.roots[AT_EXIT] = value,
        "Printexc.handle_uncaught_exception" => rt.roots[ON_UNCAUGHT] = value,
        _ => {}
    };
    "sys_exit"(status: i64) => Err::<(), _>(Stop::Exit(i32::from(status as u8)))?;
    "sys_argv"(_: ()) => {
        if rt.roots[ARGV] == 0 {
            let args = rt.args.iter().map(String::as_str);
            rt.roots[ARGV] = rt.strings([EXECUTABLE_NAME].into_iter().chain(args));
        }
        rt.roots[ARGV]
    };
    "sys_executable_name"(_: ()) => EXECUTABLE_NAME.to_string();
    "sys_get_config"(_: ()) => tuple!(rt; "Unix".to_string(), 64i64, false);
    "sys_const_naked_pointers_checked"(_: ()) => false;
    "runtime_variant" | "runtime_parameters"(_: ()) => String::new();
    "sys_getenv" | "sys_unsafe_getenv"(name: String) => match env::var_os(name) {
        Some(text) => text.into_encoded_bytes(),
        None => rt.raise(Exception::NotFound)?,
    };
    "sys_time"(_: ()) => rt.started.elapsed().as_secs_f64();
    "sys_random_seed"(_: ()) => {
        let bytes = RandomState::new().hash_one(0).to_le_bytes();
        rt.heap.block(0, bytes.map(|byte| word::of_int(byte.into())))
    };
    "sys_file_exists"(path: String) => fs::metadata(path).is_ok();
    "sys_is_directory"(path: String) => rt.at_path(&path, fs::metadata(&path))?.is_dir();
    "sys_remove"(path: String) => rt.at_path(&path, fs::remove_file(&path))?;
    "sys_rename"(from: String, to: String) => rt.system(fs::rename(from, to))?;
    "sys_mkdir"(path: String, _: i64) => rt.at_path(&path, fs::create_dir(&path))?;
    "sys_rmdir"(path: String) => rt.at_path(&path, fs::remove_dir(&path))?;
    "sys_chdir"(path: String) => rt.at_path(&path, env::set_current_dir(&path))?;
    "sys_getcwd"(_: ()) => rt.system(env::current_dir())?.into_os_string().into_encoded_bytes();
    "sys_read_directory"(path: String) => {
        let entries = fs::read_dir(&path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let names: Vec<_> = rt.at_path(&path, entries)?.iter().map(fs::DirEntry::file_name).collect();
        rt.strings(names.iter().filter_map(|name| name.to_str()))
    };

    "record_backtrace"(is_on: bool) => rt.records_backtraces = is_on;
    "backtrace_status"(_: ()) => rt.records_backtraces;
    "get_exception_raw_backtrace" | "get_current_callstack"(_: ()) => rt.roots[EMPTY_ARRAY];
    "restore_raw_backtrace"(_: Value, _: Value) => ();
    "convert_raw_backtrace"(_: Value) => rt.roots[EMPTY_ARRAY];
    "ml_debug_info_status"(_: ()) => 0i64;
}

impl Runtime<'_> {
    fn strings<'t>(&mut self, texts: impl Iterator<Item = &'t str>) -> Value {
        let strings: Vec<_> = texts
            .map(|text| self.heap.string(text.as_bytes()))
            .collect();
        self.heap.block_of(0, strings.into_iter())
    }

    /// Turns an error into `Sys_error`.
    pub(super) fn system<T>(&mut self, result: io::Result<T>) -> Step<T> {
        result.or_else(|error| self.raise_with(Exception::SysError, &cause(&error)))
    }

    /// The same, naming a file.
    pub(super) fn at_path<T>(&mut self, path: &str, result: io::Result<T>) -> Step<T> {
        result.or_else(|error| {
            self.raise_with(Exception::SysError, &format!("{path}: {}", cause(&error)))
        })
    }
}

/// C's `strerror`, without the number that Rust adds.
fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().into()
}
