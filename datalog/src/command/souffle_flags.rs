//! Soufflé's flags that have no work to do here, or no counterpart.
//!
//! Those that change no result are accepted, and the others say what to use instead.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::ValueParser;

#[derive(Clone, Debug, clap::Args)]
pub struct SouffleFlags {
    #[arg(
        short = 'c',
        long,
        short_alias = 'C',
        alias = "compile-many",
        hide = true
    )]
    compile: bool,

    #[arg(long, aliases = ["index-stats", "live-profile", "profile-frequency"], hide = true)]
    emit_statistics: bool,

    #[arg(short = 'z', long, short_aliases = ['a', 'W'], hide = true)]
    #[arg(aliases = ["inline-exclude", "auto-schedule", "warn", "wno"])]
    disable_transformers: Option<OsString>,

    #[arg(short = 'N', long, hide = true)]
    generate_namespace: Option<OsString>,

    #[arg(short = 'r', long, hide = true)]
    debug_report: Option<PathBuf>,

    #[arg(short = 'g', long, hide = true, value_parser = refusing("generate", None))]
    generate: Option<()>,

    #[arg(short = 'G', long, hide = true, value_parser = refusing("generate-many", None))]
    generate_many: Option<()>,

    #[arg(short = 's', long, hide = true, value_parser = refusing("swig", None))]
    swig: Option<()>,

    #[arg(short = 't', long, hide = true, value_parser = refusing("provenance", Some("none")))]
    provenance: Option<()>,
}

impl SouffleFlags {
    /// Whether to run the program after `-o` has written it, as `-c` asks.
    pub fn runs_executable(&self) -> bool {
        self.compile
    }

    /// The file that `-r` asks for, which is not written.
    pub fn debug_report(&self) -> Option<&Path> {
        self.debug_report.as_deref()
    }
}

pub const SHOW_ADVICE: &str = "`--show transformed-ast` prints the program, `--plan` its plans, and \
                               `--profile` the time of each rule";

/// What to use in place of a long flag that trielog lacks.
pub fn instead_of(flag: &str) -> Option<&'static str> {
    Some(match flag {
        "generate" | "generate-many" | "swig" => {
            "trielog generates no C++; `-o` writes an executable, and the Rust library `trielog` \
             embeds a program"
        }
        "provenance" => "for proofs, start `--shell` and ask `:why` or `:whynot`",
        "show" | "debug-report" => SHOW_ADVICE,
        _ => return None,
    })
}

/// Refuses every value of `flag` but the `accepted` one.
fn refusing(flag: &'static str, accepted: Option<&'static str>) -> ValueParser {
    ValueParser::new(move |value: &str| match instead_of(flag) {
        Some(advice) if accepted != Some(value) => Err(advice),
        _ => Ok(()),
    })
}
