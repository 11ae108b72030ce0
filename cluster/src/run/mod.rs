//! One process's part in a run, from the inputs to the outputs.

mod account;
mod checkpoint;
mod courier;
mod files;
mod inputs;
mod outputs;
mod owners;
mod parcel;
mod strata;
mod survey;

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::time::Instant;

use trielog::command::batch::show_profile;
use trielog::command::console::Console;
use trielog::command::report::{self, Stage, Stages};
use trielog::command::signals::Signals;
use trielog::command::watchdog::Watchdog;
use trielog::shard::Shard;
use trielog::{Database, Error, Limits, Options, Outputs, Program};
use trielog_language::error::MAX_DIAGNOSTICS;
use trielog_trie::wire::{Reader, Writer};

use self::courier::Courier;
use self::outputs::Divided;
use self::strata::Strata;
use crate::flags::Flags;
use crate::net::{Mesh, Watch};
use crate::stop::Stop;

pub struct Job<'a> {
    pub program: &'a Program,
    pub digest: [u8; 32],
    pub flags: &'a Flags,
    /// Only the leader has any.
    pub outputs: Outputs,
    pub limits: Limits,
    pub console: &'a Console,
    pub signals: &'a Signals,
    pub watch: Arc<Watch>,
    pub started: Instant,
}

impl Job<'_> {
    /// Only the leader succeeds. The others serve it until they are stopped.
    pub fn run(&self, mut mesh: Mesh) -> Result<(), Stop> {
        let (args, is_leader) = (&self.flags.common, mesh.index() == 0);
        let mut db = Database::new(self.program);
        db.set_limits(self.limits.clone());
        let options = Options::new().profile(is_leader && (args.plan || args.profile().is_some()));
        // The process ends after this run, which frees the facts far faster than dropping them.
        let shard = &mut ManuallyDrop::new(Shard::new(db, is_leader, options));
        let mut stages = Stages::since(self.started);
        stages.end(Stage::Checking);

        let watch = self.watch.clone();
        let watchdog = Watchdog::with_reporter(
            args.memory_backstop(),
            "loading or evaluating",
            move |message| watch.stop_at_limit(message),
        );
        let translator = self.load(shard, &mut mesh)?;
        stages.end(Stage::Reading);
        let courier = &mut ManuallyDrop::new(Courier::new(mesh, translator));
        let results = Strata::new(self, shard, courier)?.derive_all();
        stages.end(Stage::Evaluating);
        drop(watchdog);
        // A run that had to be stopped is the one whose plans matter most.
        if self.shows_plan() {
            (self.console).say(format_args!(
                "\nthe joins of process 0\n{}",
                report::plans(&shard.report())
            ));
        }
        let written = results.and_then(|results| {
            self.gather_warnings(shard, &mut courier.mesh)?;
            let divided = Divided {
                shard,
                courier: (&mut **courier).into(),
                sizes: results
                    .iter()
                    .filter_map(|&(id, size)| Some((id, size?)))
                    .collect(),
            };
            let whole = results.iter().filter(|it| it.1.is_none()).map(|it| it.0);
            match is_leader {
                true => self.write(&divided, &Vec::from_iter(whole)),
                false => Err(divided.serve().into()),
            }
        });
        stages.end(Stage::Writing);
        if is_leader {
            show_profile(&shard.report(), &stages, args, self.console)?;
        }
        written
    }

    fn shows_plan(&self) -> bool {
        self.flags.common.plan && self.flags.is_leader()
    }

    /// Has the leader show the warnings of every process's evaluation, each once, and no more than one
    /// process would.
    fn gather_warnings(&self, shard: &Shard, mesh: &mut Mesh) -> Result<(), Error> {
        let mut letter = Vec::new();
        (shard.take_warnings().iter())
            .for_each(|warning| letter.string(warning.to_string().as_bytes()));
        let (letters, mut shown) = (mesh.gather(letter)?, Vec::new());
        for mut input in letters.iter().map(|letter| Reader(letter)) {
            while let Some(warning) = input.string() {
                if shown.len() < MAX_DIAGNOSTICS && !shown.contains(&warning) {
                    shown.push(warning);
                    self.console.warn(&[String::from_utf8_lossy(warning)]);
                }
            }
        }
        Ok(())
    }
}
