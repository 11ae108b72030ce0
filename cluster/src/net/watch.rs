//! Heartbeats, and the verdict that ends a run.
//!
//! The first verdict that a process reaches or hears is its own. It passes that on before it exits, so
//! every process names the one that was lost first, and not those that have left because of it.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use trielog::Cancel;
use trielog::command::failure::LIMIT_STATUS;

use crate::roster::{self, Roster};
use crate::stop::{LOST_STATUS, Stop};

/// The time between two heartbeats.
const TICK: Duration = Duration::from_millis(250);
/// How long the main thread gets to clean up after a verdict. It may be stuck in a functor or a pipe.
const GRACE: Duration = Duration::from_secs(5);
const MAX_MESSAGE: usize = 1 << 20;

/// The first byte of each message. A verdict goes on with a status, a process and a counted text.
const HEARTBEAT: u8 = 0;
const FINISHED: u8 = 1;
const FAILED: u8 = 2;
const LOST: u8 = 3;

#[derive(Clone, Debug)]
pub enum Verdict {
    Finished,
    /// That process has met a fault or a limit.
    Failed(usize, Stop),
    /// That process is gone, as this shows.
    Lost(usize, String),
}

pub struct Watch {
    index: usize,
    names: Vec<String>,
    links: Vec<Option<TcpStream>>,
    verdict: OnceLock<Verdict>,
    /// Held to write to a link, and to reach a verdict, so that no process exits before it has told all.
    speaking: Mutex<()>,
    cancel: Cancel,
    main: Thread,
}

impl Watch {
    /// Starts to watch. A verdict raises `cancel`, and wakes the calling thread.
    pub fn start(
        roster: &Roster,
        links: Vec<Option<TcpStream>>,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Arc<Self>, Stop> {
        let watch = Arc::new(Self {
            index: roster.index,
            names: (0..links.len()).map(|index| roster.name(index)).collect(),
            links,
            verdict: OnceLock::new(),
            speaking: Mutex::default(),
            cancel: cancel.clone(),
            main: thread::current(),
        });
        let spawn_all = || {
            for peer in (0..watch.links.len()).filter(|&peer| peer != watch.index) {
                let watch = watch.clone();
                thread::Builder::new()
                    .spawn(move || watch.conclude(watch.listen(peer, timeout)))?;
            }
            let watch = watch.clone();
            thread::Builder::new().spawn(move || watch.beat())
        };
        spawn_all()
            .map_err(|cause| Stop::lost(format!("cannot watch the other processes: {cause}")))?;
        Ok(watch)
    }

    /// Ends the run, unless it has ended already. Returns the verdict that counts.
    pub fn conclude(&self, verdict: Verdict) -> Verdict {
        let _speaking = self.speaking.lock().unwrap_or_else(PoisonError::into_inner);
        if self.verdict.set(verdict.clone()).is_ok() {
            self.tell_all(&encode(&verdict));
            self.cancel.cancel();
            self.main.unpark();
        }
        self.verdict.get().cloned().unwrap_or(verdict)
    }

    /// Ends the run at a limit that the main thread has not noticed, and says so.
    pub fn stop_at_limit(&self, message: String) {
        let stop = Stop {
            status: LIMIT_STATUS,
            message,
        };
        let verdict = self.conclude(Verdict::Failed(self.index, stop));
        self.report(&verdict, |message| eprintln!("{message}"));
    }

    pub fn has_verdict(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Says what there is to say of a verdict, and returns the exit status.
    pub fn report(&self, verdict: &Verdict, say: impl FnOnce(&str)) -> u8 {
        let (status, message) = match verdict {
            Verdict::Finished => return 0,
            Verdict::Failed(index, stop) if *index == self.index => {
                (stop.status, stop.message.clone())
            }
            Verdict::Failed(index, stop) => (
                stop.status,
                format!("{}\nnote: reported by {}", stop.message, self.names[*index]),
            ),
            Verdict::Lost(index, cause) => (
                LOST_STATUS,
                format!("error: lost {}: {cause}", self.names[*index]),
            ),
        };
        // Processes that were started together share their standard error.
        if !roster::is_child() || matches!(verdict, Verdict::Lost(0, _)) && self.index == 1 {
            say(&message);
        }
        status
    }

    /// A link that fails here shows that to the thread that reads it.
    fn tell_all(&self, bytes: &[u8]) {
        for mut link in self.links.iter().flatten() {
            _ = link.write_all(bytes);
        }
    }

    fn beat(&self) {
        while self.verdict.get().is_none() {
            if let Ok(_speaking) = self.speaking.lock() {
                self.tell_all(&[HEARTBEAT]);
            }
            thread::sleep(TICK);
        }
        thread::sleep(GRACE);
        // A run that has finished is only waiting for its children.
        if let Some(verdict) = self
            .verdict
            .get()
            .filter(|it| !matches!(it, Verdict::Finished))
        {
            std::process::exit(
                self.report(verdict, |message| eprintln!("{message}"))
                    .into(),
            );
        }
    }

    /// Waits for a verdict from a peer, or about it. Silence is counted in ticks, not by the clock, so
    /// processes that were all suspended together do not give each other up.
    fn listen(&self, peer: usize, timeout: Duration) -> Verdict {
        let hear = || {
            let mut link = self.links[peer].as_ref().ok_or(ErrorKind::NotConnected)?;
            link.set_read_timeout(Some(TICK))?;
            link.set_write_timeout(Some(TICK))?;
            let (mut silence, mut kind) = (Duration::ZERO, [HEARTBEAT]);
            while kind == [HEARTBEAT] {
                match link.read_exact(&mut kind) {
                    Ok(()) => silence = Duration::ZERO,
                    Err(cause) if cause.kind() != ErrorKind::WouldBlock => return Err(cause),
                    Err(_) if silence < timeout.max(2 * TICK) => silence += TICK,
                    Err(_) => {
                        let (own, seconds) = (self.index, timeout.as_secs_f64());
                        let cause =
                            format!("process {own} has heard nothing from it for {seconds} s");
                        return Ok(Verdict::Lost(peer, cause));
                    }
                }
            }
            link.set_read_timeout(Some(GRACE))?;
            decode(kind[0], link, self.names.len())
        };
        hear().unwrap_or_else(|cause| Self::broken(peer, &cause))
    }

    /// The verdict on a peer whose connection has failed.
    pub fn broken(peer: usize, cause: &io::Error) -> Verdict {
        let cause = match cause.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
                "it has ended, or its connection was closed".to_owned()
            }
            _ => cause.to_string(),
        };
        Verdict::Lost(peer, cause)
    }
}

fn encode(verdict: &Verdict) -> Vec<u8> {
    let (kind, status, index, text) = match verdict {
        Verdict::Finished => (FINISHED, 0, 0, ""),
        Verdict::Failed(index, stop) => (FAILED, stop.status, *index, &*stop.message),
        Verdict::Lost(index, cause) => (LOST, 0, *index, &**cause),
    };
    let text = &text.as_bytes()[..text.len().min(MAX_MESSAGE)];
    let (index, length) = (
        (index as u16).to_le_bytes(),
        (text.len() as u32).to_le_bytes(),
    );
    [&[kind, status][..], &index, &length, text].concat()
}

fn decode(kind: u8, mut link: &TcpStream, processes: usize) -> io::Result<Verdict> {
    let mut head = [0; 7];
    link.read_exact(&mut head)?;
    let [status, low, high, length @ ..] = head;
    let index = usize::from(u16::from_le_bytes([low, high]));
    let mut text = vec![0; (u32::from_le_bytes(length) as usize).min(MAX_MESSAGE)];
    link.read_exact(&mut text)?;
    let message = String::from_utf8_lossy(&text).into_owned();
    match kind {
        FINISHED => Ok(Verdict::Finished),
        FAILED if index < processes => Ok(Verdict::Failed(index, Stop { status, message })),
        LOST if index < processes => Ok(Verdict::Lost(index, message)),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}
