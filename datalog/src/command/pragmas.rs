//! The flags that a program sets for itself.

use std::path::PathBuf;

use crate::{Text, Value};
use trielog_functors::WordSize;

use super::{args, souffle_flags};

/// The pragmas that change no result, and are accepted in silence.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "auto-schedule", "compile", "compile-many", "disable-transformers", "emit-statistics",
    "generate-namespace", "index-stats", "inline-exclude", "jobs", "live-profile",
    "profile-frequency", "RamSIPS", "SIPS", "suppress-warnings", "verbose", "warn", "no-warn-on",
    "wno",
];

#[derive(Clone, Debug, Default)]
pub struct Pragmas {
    pub fact_dir: Option<PathBuf>,
    pub output_dir: Option<PathBuf>,
    pub profile: Option<PathBuf>,
    pub libraries: Vec<String>,
    pub library_dirs: Vec<PathBuf>,
    pub word_size: Option<WordSize>,
    pub no_warn: bool,
}

impl Pragmas {
    /// Of two with one key, the later counts. Also returns a warning for each that is ignored.
    pub fn new(pragmas: impl Iterator<Item = (String, Option<String>)>) -> (Self, Vec<String>) {
        let (mut set, mut doubts) = (Self::default(), Vec::new());
        for (key, value) in pragmas {
            match (key.as_str(), value) {
                ("fact-dir", Some(dir)) => set.fact_dir = Some(dir.into()),
                ("output-dir", Some(dir)) => set.output_dir = Some(dir.into()),
                ("profile", Some(file)) => set.profile = Some(file.into()),
                ("libraries", Some(names)) => set.libraries.push(names),
                ("library-dir", Some(dir)) => set.library_dirs.push(dir.into()),
                ("word-size", Some(bits)) if let Ok(size) = args::word_size(&bits) => {
                    set.word_size = Some(size);
                }
                ("provenance", Some(mode)) if mode == "none" => {}
                ("suppress-warnings", Some(relations)) if relations == "*" => set.no_warn = true,
                ("no-warn", _) => set.no_warn = true,
                // The checker reads these.
                ("legacy" | "honour-plans", _) => {}
                ("magic-transform" | "magic-transform-exclude", Some(_)) => {}
                (key, _) if HINTS.contains(&key) => {}
                (key, _) => {
                    let why = match key {
                        "fact-dir"
                        | "output-dir"
                        | "profile"
                        | "libraries"
                        | "library-dir"
                        | "magic-transform"
                        | "magic-transform-exclude" => "it needs a value",
                        "word-size" => "it needs the value \"32\" or \"64\"",
                        "dl-program" => "use the flag `-o`",
                        "include-dir" | "macro" | "no-preprocessor" | "preprocessor" => {
                            "it comes too late for the preprocessor; use the flag"
                        }
                        _ => souffle_flags::instead_of(key).unwrap_or("there is no such pragma"),
                    };
                    doubts.push(format!("the pragma {key:?} is ignored: {why}"));
                }
            }
        }
        (set, doubts)
    }
}

/// The command line's wishes about magic sets, as pragmas that override those of the program.
pub fn magic(args: &args::Args) -> Option<Text> {
    let flags = [
        ("magic-transform", &args.magic_transform),
        ("magic-transform-exclude", &args.magic_transform_exclude),
    ];
    let pragma = |(key, flag): (&str, &Option<String>)| {
        let given = args.given_pragmas().filter(|(given, _)| given == key);
        let relations = flag
            .clone()
            .or(given.filter_map(|(_, value)| value).last())?;
        Some(format!(
            ".pragma {key:?} {}\n",
            Value::from(relations).literal()
        ))
    };
    let text = String::from_iter(flags.into_iter().filter_map(pragma));
    (!text.is_empty()).then(|| Text::new("the command line", text))
}
