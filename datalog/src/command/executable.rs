//! What `-o` writes: a copy of this executable, with a preprocessed program and its flags appended.
//!
//! The copy needs neither the program's files nor trielog. It finds the appendix at its own end:
//!
//! ```text
//! the executable | field … | the length of the fields | MARK
//! ```
//!
//! A field is its length and its bytes, and a length is eight bytes, least significant first. The
//! fields are the text, the working directory, and each word of the command line. Only the copy
//! itself reads them, so the format is free to change.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::Text;
use clap::Parser;

use super::args::{self, Args};
use super::failure::Failure;

const MARK: &[u8; 16] = b"\0trielog program";
const TRAILER: usize = 8 + MARK.len();

/// The program in this executable.
#[derive(Clone, Debug)]
pub struct Embedded {
    pub text: Text,
    /// Where `-o` was run, which relative folders of libraries start from.
    pub working_dir: PathBuf,
}

/// Runs the Datalog program that `trielog -o` put in this executable.
#[derive(Parser)]
#[command(args_override_self = true, infer_long_args = true)]
#[command(after_help = "The defaults are the flags that `trielog -o` was given.")]
struct Flags {
    /// Read each `.input` relation from DIR/NAME.facts
    #[arg(short = 'F', long, value_name = "DIR", value_parser = args::possibly_empty_path())]
    facts: Option<PathBuf>,

    /// Write each `.output` relation to DIR/NAME.csv, or with `-` to standard output
    #[arg(short = 'D', long, value_name = "DIR", value_parser = args::possibly_empty_path())]
    output: Option<PathBuf>,

    /// Use this many threads, or with `auto` one for each core
    #[arg(short = 'j', long, value_name = "N", value_parser = args::jobs)]
    jobs: Option<NonZeroUsize>,

    /// Write each rule's time and new facts to FILE
    #[arg(short = 'p', long, value_name = "FILE", value_parser = args::profile_path())]
    profile: Option<PathBuf>,
}

/// The arguments of this run, if `-o` wrote this executable. It exits on a wrong flag.
pub fn embedded_args() -> Result<Option<Args>, Failure> {
    // An executable that may be run but not read is taken for the plain command.
    let Ok(file) = open_self() else {
        return Ok(None);
    };
    let Some(appendix) = read_appendix(file).map_err(Failure::Embedded)? else {
        return Ok(None);
    };
    let mut args = decode(&appendix).ok_or_else(|| Failure::Embedded(damaged()))?;
    let flags = Flags::parse();
    // As in Soufflé, an empty name asks for the default.
    let is_named = |dir: &PathBuf| !dir.as_os_str().is_empty();
    args.fact_dir = flags.facts.filter(is_named).or(args.fact_dir);
    args.output_dir = flags.output.filter(is_named).or(args.output_dir);
    args.jobs = flags.jobs.unwrap_or(args.jobs);
    args.profile_file = flags.profile.or(args.profile_file);
    (args.dl_program, args.verbose) = (None, false);
    Ok(Some(args))
}

/// Writes the executable `path`, which runs `text` with this process's flags as its defaults.
pub fn write(path: &Path, text: &Text) -> io::Result<()> {
    let words = [std::env::current_dir()?.into()].into_iter();
    let words = words
        .chain(std::env::args_os())
        .map(OsString::into_encoded_bytes);
    let mut appendix = Vec::new();
    for field in [text.to_bytes()].into_iter().chain(words) {
        appendix.extend((field.len() as u64).to_le_bytes());
        appendix.extend(field);
    }
    appendix.extend((appendix.len() as u64).to_le_bytes());
    appendix.extend(MARK);
    let fill = |file: &mut File| {
        io::copy(&mut open_self()?, file)?;
        file.write_all(&appendix)
    };

    // A device such as /dev/null must not be replaced.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return fill(&mut File::create(path)?);
    }
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o777));
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let mut staged = builder.prefix(".trielog-").tempfile_in(folder)?;
    fill(staged.as_file_mut())?;
    Ok(staged.into_temp_path().persist(path)?)
}

fn open_self() -> io::Result<File> {
    // On Linux this is the running file, even if another has since taken its name.
    File::open("/proc/self/exe").or_else(|_| File::open(std::env::current_exe()?))
}

fn read_appendix(mut file: File) -> io::Result<Option<Vec<u8>>> {
    let (mut length, mut mark) = ([0; 8], [0; MARK.len()]);
    let end = file.seek(SeekFrom::End(-(TRAILER as i64)))?;
    file.read_exact(&mut length)?;
    file.read_exact(&mut mark)?;
    if mark != *MARK {
        return Ok(None);
    }
    let (length, mut appendix) = (u64::from_le_bytes(length), Vec::new());
    file.seek(SeekFrom::Start(
        end.checked_sub(length).ok_or_else(damaged)?,
    ))?;
    file.take(length).read_to_end(&mut appendix)?;
    Ok(Some(appendix))
}

fn decode(mut appendix: &[u8]) -> Option<Args> {
    let mut fields = Vec::new();
    while let Some((length, rest)) = appendix.split_first_chunk() {
        let field;
        (field, appendix) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        fields.push(field);
    }
    let [text, working_dir, line @ ..] = &fields[..] else {
        return None;
    };
    let line: Option<Vec<_>> = line
        .iter()
        .map(|word| os_str(word).map(OsString::from))
        .collect();
    let mut args = Args::parse_line(&line?).ok()?;
    args.embedded = Some(Embedded {
        text: Text::from_bytes(text)?,
        working_dir: os_str(working_dir)?.into(),
    });
    Some(args)
}

fn os_str(bytes: &[u8]) -> Option<&OsStr> {
    #[cfg(unix)]
    return Some(std::os::unix::ffi::OsStrExt::from_bytes(bytes));
    #[cfg(not(unix))]
    return str::from_utf8(bytes).ok().map(OsStr::new);
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged; write it again with `-o`")
}
