//! The command line: that of `trielog`, and the flags of a cluster.

use std::path::PathBuf;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, value_parser};
use hmac_sha256::Hash;
use trielog::Program;
use trielog::command::args::{self, Args};

/// Each process keeps two connections and three threads for every other.
pub const MAX_PROCESSES: u16 = 256;

const STATUS: &str = "Exit status: 0 on success, 1 for a fault in the program, its facts or a file, \
                      2 for a wrong call, 3 for a limit, 4 for a process that is lost or does not join.";

/// The flags of `trielog` that need all facts in one process.
const UNSUPPORTED: [&str; 4] = ["shell", "save", "open", "dl_program"];

#[derive(Debug, Parser)]
#[command(
    name = "trielog-cluster",
    args_override_self = true,
    infer_long_args = true
)]
pub struct Flags {
    #[command(flatten)]
    pub common: Args,

    /// Start this many processes on this machine [default: 1]
    #[arg(long, value_name = "N", help_heading = "Cluster", conflicts_with = "hosts",
        value_parser = value_parser!(u16).range(1..=i64::from(MAX_PROCESSES)))]
    pub processes: Option<u16>,

    /// Join the processes whose addresses FILE lists, one HOST:PORT on a line
    #[arg(long, value_name = "FILE", help_heading = "Cluster", requires_all = ["process", "secret_file"])]
    pub hosts: Option<PathBuf>,

    /// Be the process at this position in the list of hosts, from 0
    #[arg(long, value_name = "I", help_heading = "Cluster", requires = "hosts")]
    pub process: Option<usize>,

    /// Admit only peers that prove they have the secret in FILE, of at least 16 bytes
    #[arg(
        long,
        value_name = "FILE",
        help_heading = "Cluster",
        requires = "hosts"
    )]
    pub secret_file: Option<PathBuf>,

    /// Save the facts in DIR after each stratum, and resume from what is there
    #[arg(long, value_name = "DIR", help_heading = "Cluster")]
    pub checkpoint: Option<PathBuf>,

    /// Wait this long for all processes to join
    #[arg(long, value_name = "SECONDS", help_heading = "Cluster", value_parser = args::seconds, default_value = "60")]
    pub join_timeout: Duration,

    /// Give up on a process that has been silent this long
    #[arg(long, value_name = "SECONDS", help_heading = "Cluster", value_parser = args::seconds, default_value = "20")]
    pub peer_timeout: Duration,

    /// Copy a relation with fewer facts to every process
    #[arg(long, value_name = "FACTS", hide = true, default_value = "4096")]
    pub copy_below: u64,

    /// Divide relations by blocks of 2^BITS neighbouring keys [default: 6 or 12, to suit the inputs]
    #[arg(long, value_name = "BITS", hide = true, value_parser = value_parser!(u32).range(..64))]
    pub block_bits: Option<u32>,
}

impl Flags {
    fn interface() -> clap::Command {
        let command = (Self::command().name("trielog-cluster"))
            .about("Runs a Datalog program written in Soufflé's language over several processes")
            .after_help(STATUS);
        (UNSUPPORTED.iter()).fold(command, |command, id| {
            command.mut_arg(id, |it| it.hide(true))
        })
    }

    /// Exits if the line is wrong.
    pub fn from_command_line() -> Self {
        let line = Vec::from_iter(std::env::args_os());
        let parse = |line: &[_]| {
            let matches = Self::interface().try_get_matches_from(line)?;
            let is_given = |id: &&str| {
                matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine)
            };
            if let Some(id) = UNSUPPORTED.into_iter().find(is_given) {
                let flag = id.replace('_', "-");
                let message = format!("`--{flag}` needs all facts in one process; use `trielog`");
                return Err(Self::interface().error(ErrorKind::ArgumentConflict, message));
            }
            <Self as clap::FromArgMatches>::from_arg_matches(&matches)
        };
        args::parse_leniently(&line, parse).unwrap_or_else(|error| error.exit())
    }

    pub fn completions(shell: clap_complete::Shell) -> String {
        let mut script = Vec::new();
        clap_complete::generate(
            shell,
            &mut Self::interface(),
            "trielog-cluster",
            &mut script,
        );
        String::from_utf8_lossy(&script).into_owned()
    }

    pub fn is_leader(&self) -> bool {
        self.process.unwrap_or(0) == 0 && !crate::roster::is_child()
    }

    /// A hash of all that the processes of one run must have in common.
    pub fn digest(&self, program: &Program) -> [u8; 32] {
        let mut hash = Hash::new();
        hash.update(program.to_datalog());
        for relation in program.checked_rules().relations {
            hash.update(relation.id.0.to_le_bytes());
        }
        let settings = [
            self.copy_below,
            self.block_bits.map_or(u64::MAX, u64::from),
            self.checkpoint.is_some().into(),
        ];
        settings
            .iter()
            .for_each(|setting| hash.update(setting.to_le_bytes()));
        hash.finalize()
    }
}
