//! A service that tells which packages are exposed to a known flaw. It takes requests from standard
//! input, and keeps its state in the file that is its argument. `docs/datalog/service.md` explains it.

mod requests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use trielog::{Database, Feed, Limits, Line, Revision};

use crate::requests::{Result, Schema};

mod rules {
    trielog::include_program!("service.dl");
}

const READERS: usize = 4;
/// The most reads that wait for a reader, each of which keeps its revision alive.
const WAITING_READS: usize = 64;
const TIME_PER_CALL: Duration = Duration::from_secs(10);

/// A request that changes nothing, and the revision that was current when it came.
struct Read {
    number: usize,
    request: String,
    revision: Revision,
}

fn main() -> ExitCode {
    let path = std::env::args_os().nth(1).map(PathBuf::from);
    let outcome = path.map_or(Err("usage: trielog-service FILE".into()), |it| serve(&it));
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn start(path: &Path) -> Result<Database> {
    let mut db = match path.exists() {
        true => Database::open(path)?,
        false => Database::new(&rules::program()?),
    };
    for warning in db.replace_program([rules::text()])? {
        eprintln!("{warning}");
    }
    db.set_limits(Limits::new().time(TIME_PER_CALL));
    Ok(db)
}

fn serve(path: &Path) -> Result<()> {
    let db = start(path)?;
    let schema = &Schema::of(&db.program())?;
    let line = Line::new(db)?;
    let feed = line.subscribe([schema.exposed.untyped()])?;
    let (reads, waiting) = mpsc::sync_channel::<Read>(WAITING_READS);
    let waiting = Mutex::new(waiting);
    let next_read = || waiting.lock().ok()?.recv().ok();
    thread::scope(|scope| {
        scope.spawn(|| alert(feed, schema));
        for _ in 0..READERS {
            scope.spawn(|| {
                while let Some(read) = next_read() {
                    reply(read.number, schema.answer(&read.request, &read.revision));
                }
            });
        }
        // The line and the sender go with this call, which ends the other threads.
        dispatch(line, reads, schema, path)
    })
}

/// Makes the changes in the order of their requests, and hands all else to the readers.
fn dispatch(line: Line, reads: mpsc::SyncSender<Read>, schema: &Schema, path: &Path) -> Result<()> {
    for (number, bytes) in (1..).zip(io::BufRead::split(io::stdin().lock(), b'\n')) {
        let request = String::from_utf8_lossy(&bytes?).trim().to_owned();
        if let Some(edits) = request.strip_prefix("commit ") {
            let update = schema.commit(edits).and_then(|it| Ok(line.commit(&it)?));
            reply(
                number,
                update.map(|it| format!("revision {}", it.revision().number())),
            );
        } else if request == "save" {
            let outcome = line.current().save_snapshot(path);
            reply(
                number,
                outcome.map(|()| "saved".to_owned()).map_err(Into::into),
            );
        } else {
            let revision = line.current();
            reads.send(Read {
                number,
                request,
                revision,
            })?;
        }
    }
    Ok(line.current().save_snapshot(path)?)
}

fn alert(feed: Feed, schema: &Schema) {
    for update in feed {
        let tag = format!("alert {}", update.revision().number());
        reply(tag, schema.describe(update.changes()));
    }
}

/// Prints each line of an outcome after `tag`, with no other thread's lines between them.
fn reply(tag: impl std::fmt::Display, outcome: Result<String>) {
    let text = outcome.unwrap_or_else(|error| error.to_string());
    let mut out = io::stdout().lock();
    for line in text.lines() {
        // If nobody listens any more, the commits are still made and saved.
        _ = writeln!(out, "{tag}: {line}");
    }
}
