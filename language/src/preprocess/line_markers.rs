//! The output of another C preprocessor, whose line markers say where each part came from.

use std::path::Path;

use crate::source::{Patchwork, Source, Text};

impl Text {
    /// What a C preprocessor printed for the file `path`. Messages name the files and the lines of
    /// its markers, `# 7 "a.dl"` or `#line 7 "a.dl"`.
    #[doc(hidden)]
    pub fn from_line_markers(path: impl AsRef<Path>, output: &str) -> Self {
        let source = |name: &str, line, text: &str| {
            Source::new(name.to_owned(), Some(name.into()), line, text.to_owned())
        };
        let main = path.as_ref().display().to_string();
        let (mut whole, mut part) = (Patchwork::default(), String::new());
        let (mut name, mut first_line) = (main.clone(), 1);
        let mut lines = output.split_inclusive('\n');
        loop {
            let line = lines.next();
            let marker = line.and_then(marker);
            if let Some(line) = line.filter(|_| marker.is_none()) {
                part.push_str(line);
                continue;
            }
            let copied = source(&name, first_line, &part);
            whole.copy(&copied, 0..copied.text().len());
            let Some((number, file)) = marker else {
                return Self(whole.finish(&source(&main, 1, "")));
            };
            part.clear();
            (name, first_line) = (file.unwrap_or(name), number);
        }
    }
}

/// The line number of a marker, and its file if it names one.
fn marker(line: &str) -> Option<(usize, Option<String>)> {
    let rest = line.strip_prefix('#')?.trim_start();
    let rest = rest.strip_prefix("line").unwrap_or(rest).trim();
    let (number, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let quoted = rest.trim_start().strip_prefix('"');
    let file = quoted.and_then(|rest| rest.rsplit_once('"'));
    let file = file.map(|(file, _)| file.replace("\\\"", "\"").replace("\\\\", "\\"));
    Some((number.parse().ok()?, file))
}
