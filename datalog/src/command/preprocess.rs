//! From the program's files to one text, by the built-in preprocessor or by the user's.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Diagnostic, Preprocessor, Text};

use super::args::Args;
use super::failure::Failure;

/// The text of the program, and the preprocessor's warnings.
pub fn expand(args: &Args) -> Result<(Text, Vec<Diagnostic>), Failure> {
    let include_dirs = args.include_dir.iter();
    let built_in = include_dirs.fold(Preprocessor::new(), Preprocessor::include_dir);
    // The built-in preprocessor stands in for mcpp, which is Soufflé's default.
    let command = args.preprocessor.as_deref().filter(|&name| name != "mcpp");
    let (preprocessor, text) = match (&args.program, command) {
        (Some(path), _) if args.no_preprocessor => {
            (built_in.without_macros(), Text::from_file(path)?)
        }
        // `.include` and `.once` are left for the built-in one.
        (Some(path), Some(command)) => (built_in.without_macros(), run(command, path, args)?),
        (path, _) => (
            args.macros().fold(built_in, |preprocessor, definition| {
                let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
                preprocessor.define(name, body)
            }),
            path.as_ref().map_or(Ok("".into()), Text::from_file)?,
        ),
    };
    Ok(preprocessor.expand(text)?)
}

/// Runs `command` with the arguments that Soufflé gives it. Only `command` is read by the shell.
fn run(command: &str, path: &Path, args: &Args) -> Result<Text, Failure> {
    let failure = |cause: String| Failure::Preprocessor(command.to_owned(), cause);
    let script = if command == "gcc" {
        "gcc -x c -E"
    } else {
        command
    };
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{script} \"$@\""), "sh"]);
    for dir in &args.include_dir {
        shell.arg("-I").arg(dir);
    }
    if args.include_dir.is_empty() {
        shell.args(["-I", "."]);
    }
    let definitions = args.macros().chain(["RAM_DOMAIN_SIZE=64"]);
    shell.args(definitions.map(|definition| format!("-D{definition}")));
    if path.as_os_str().as_encoded_bytes().starts_with(b"-") {
        shell.arg(Path::new(".").join(path));
    } else {
        shell.arg(path);
    }
    let output = shell.stderr(Stdio::inherit()).output();
    let output = output.map_err(|cause| failure(cause.to_string()))?;
    if !output.status.success() {
        return Err(failure(output.status.to_string()));
    }
    let text = String::from_utf8(output.stdout);
    let text = text.map_err(|_| failure("its output is not UTF-8".to_owned()))?;
    Ok(Text::from_line_markers(path, &text))
}
