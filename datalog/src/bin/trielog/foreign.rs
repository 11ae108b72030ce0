//! Soufflé's flags that have no work to do here, or no counterpart.

use std::ffi::OsString;

use clap::builder::ValueParser;

// The flags that change no result are accepted, and the others say what to use instead.
#[derive(Clone, Debug, clap::Args)]
pub struct Foreign {
    #[arg(short = 'c', long, short_alias = 'C', hide = true)]
    #[arg(aliases = ["compile-many", "emit-statistics", "index-stats", "live-profile", "profile-frequency"])]
    compile: bool,

    #[arg(short = 'm', long, short_aliases = ['z', 'a', 'W'], hide = true)]
    #[arg(aliases = ["magic-transform-exclude", "disable-transformers", "inline-exclude", "auto-schedule", "warn", "wno"])]
    magic_transform: Option<OsString>,

    #[arg(short = 'o', long, hide = true, value_parser = lacking("dl-program"))]
    dl_program: Option<bool>,

    #[arg(short = 'g', long, short_aliases = ['G', 's'], aliases = ["generate-many", "swig"])]
    #[arg(hide = true, value_parser = lacking("generate"))]
    generate: Option<bool>,

    #[arg(short = 't', long, hide = true, value_parser = lacking("provenance"))]
    provenance: Option<bool>,

    #[arg(short = 'r', long, alias = "debug-report", hide = true, value_parser = lacking("show"))]
    show: Option<bool>,

    #[arg(long, hide = true, value_parser = lacking("preprocessor"))]
    preprocessor: Option<bool>,
}

/// What to use in place of a long flag that trielog lacks.
pub fn instead_of(flag: &str) -> Option<&'static str> {
    Some(match flag {
        "dl-program" => "trielog has no compile step; run the program with `-F` and `-D`",
        "generate" | "generate-many" | "swig" => {
            "trielog generates no C++; to embed a program, use the Rust library `trielog`"
        }
        "provenance" => "for proofs, start `--shell` and ask `:why` or `:whynot`",
        "show" | "debug-report" => {
            "`--plan` prints the plans, and `--profile` the time of each rule"
        }
        "preprocessor" => {
            "the C preprocessor is built in; give another's output to `--no-preprocessor`"
        }
        _ => return None,
    })
}

fn lacking(flag: &'static str) -> ValueParser {
    ValueParser::new(move |_: &str| instead_of(flag).map_or(Ok(true), Err))
}
