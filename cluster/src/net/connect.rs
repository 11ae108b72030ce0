//! Joining: each process calls those before it in the list, and waits for those after it.

use std::io;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use trielog::Limits;
use trielog::command::console::Console;

use super::handshake::{Hello, Refusal, Role, shake};
use crate::roster::Roster;
use crate::stop::Stop;

/// The connections of each pair: one for data, and one for heartbeats.
const LANES: usize = 2;
const POLL: Duration = Duration::from_millis(2);
const RETRY: Duration = Duration::from_millis(100);
const CALL_TIMEOUT: Duration = Duration::from_secs(5);
/// Further connections wait their turn, so that strangers cannot use up threads.
const MAX_HANDSHAKES: usize = 64;
/// Nor can they fill a log.
const MAX_WARNINGS: usize = 20;

/// For each process but this one, its two connections.
pub struct Links {
    pub data: Vec<Option<TcpStream>>,
    pub watch: Vec<Option<TcpStream>>,
}

enum Event {
    /// The process, the lane and the connection.
    Joined(usize, usize, TcpStream),
    /// A call to that process has come to nothing.
    Unanswered(usize, Refusal),
    Refused(SocketAddr, Refusal),
}

/// What the threads that shake hands share.
struct Party {
    hello: Hello,
    secret: Vec<u8>,
    events: Sender<Event>,
}

/// Returns once all have joined. A connection that is refused is reported, and ends nothing.
pub fn connect(
    roster: &mut Roster,
    digest: [u8; 32],
    (timeout, limits): (Duration, &Limits),
    console: &Console,
) -> Result<Links, Stop> {
    let (own, count, start) = (roster.index, roster.addresses.len(), Instant::now());
    let unusable =
        |cause: io::Error| Stop::lost(format!("cannot wait for the other processes: {cause}"));
    let (events, arrivals) = mpsc::channel();
    let party = Arc::new(Party {
        hello: Hello::new(digest, own, count),
        secret: roster.secret.clone(),
        events,
    });
    for (index, address) in roster.addresses[..own].iter().cloned().enumerate() {
        let party = party.clone();
        (thread::Builder::new().spawn(move || party.call(index, &address))).map_err(unusable)?;
    }
    let listener = roster.listener.take();
    (listener.iter().try_for_each(|it| it.set_nonblocking(true))).map_err(unusable)?;

    let mut lanes: [Vec<_>; LANES] = [(); LANES].map(|()| (0..count).map(|_| None).collect());
    let (mut causes, mut warnings) = (vec![String::new(); count], 0);
    let mut refuse = |from: &dyn std::fmt::Display, why: &dyn std::fmt::Display| {
        warnings += 1;
        if warnings <= MAX_WARNINGS {
            console.say(format_args!(
                "warning: refused a connection from {from}: {why}"
            ));
        }
    };
    loop {
        let is_missing =
            |&index: &usize| index != own && lanes.iter().any(|lane| lane[index].is_none());
        let missing = Vec::from_iter((0..count).filter(is_missing));
        if missing.is_empty() {
            let [data, watch] = lanes;
            return Ok(Links { data, watch });
        } else if start.elapsed() > timeout {
            let names = Vec::from_iter(missing.iter().map(|&it| roster.name(it) + &causes[it]));
            let seconds = timeout.as_secs_f64();
            return Err(Stop::lost(format!(
                "after {seconds} s, still waiting for {}",
                names.join(", ")
            )));
        }
        roster.check_children()?;
        limits.check()?;
        while Arc::strong_count(&party) <= own + MAX_HANDSHAKES
            && let Some(Ok((stream, from))) = listener.as_ref().map(|it| it.accept())
        {
            let party = party.clone();
            (thread::Builder::new().spawn(move || party.answer(stream, from))).map_err(unusable)?;
        }
        match arrivals.recv_timeout(POLL) {
            Ok(Event::Joined(index, lane, _)) if lanes[lane][index].is_some() => {
                refuse(&roster.name(index), &"that process has joined already");
            }
            Ok(Event::Joined(index, lane, stream)) => lanes[lane][index] = Some(stream),
            Ok(Event::Unanswered(index, Refusal::Broken(cause))) => {
                causes[index] = format!(": {cause}")
            }
            Ok(Event::Unanswered(index, Refusal::Unfit(why))) => {
                return Err(Stop::lost(format!(
                    "cannot join {}: {why}",
                    roster.name(index)
                )));
            }
            Ok(Event::Refused(from, Refusal::Unfit(why))) => refuse(&from, &why),
            Ok(Event::Refused(from, Refusal::Broken(cause))) => refuse(&from, &cause),
            Err(_) => {}
        }
    }
}

impl Party {
    /// Calls a process until it has both lanes, or nobody waits for them.
    fn call(&self, index: usize, address: &str) {
        let mut lane = 0;
        while lane < LANES {
            let event = match self.call_once(index, lane, address) {
                Ok(stream) => Event::Joined(index, lane, stream),
                Err(refusal) => Event::Unanswered(index, refusal),
            };
            let has_joined = matches!(event, Event::Joined(..));
            match self.events.send(event) {
                Ok(()) if has_joined => lane += 1,
                Ok(()) => thread::sleep(RETRY),
                Err(_) => return,
            }
        }
    }

    fn call_once(&self, index: usize, lane: usize, address: &str) -> Result<TcpStream, Refusal> {
        let mut stream = Err(io::ErrorKind::AddrNotAvailable.into());
        for candidate in address.to_socket_addrs()? {
            stream = stream.or_else(|_| TcpStream::connect_timeout(&candidate, CALL_TIMEOUT));
        }
        let stream = stream?;
        // A call to a closed port of this machine can be given that very port, and reach itself.
        if stream.local_addr()? == stream.peer_addr()? {
            return Err(Refusal::Broken(io::ErrorKind::ConnectionRefused.into()));
        }
        let hello = Hello {
            lane: lane as u16,
            ..self.hello.clone()
        };
        match shake(&stream, Role::Caller, &self.secret, &hello)?.index {
            found if usize::from(found) == index => Ok(stream),
            found => Err(Refusal::Unfit(format!(
                "it is process {found}, so the lists of hosts differ"
            ))),
        }
    }

    fn answer(&self, stream: TcpStream, from: SocketAddr) {
        let shaken = (stream.set_nonblocking(false).map_err(Refusal::from))
            .and_then(|()| shake(&stream, Role::Listener, &self.secret, &self.hello));
        let callers = self.hello.index + 1..self.hello.processes;
        _ = self.events.send(match shaken {
            Ok(Hello { index, lane, .. })
                if callers.contains(&index) && usize::from(lane) < LANES =>
            {
                Event::Joined(index.into(), lane.into(), stream)
            }
            Ok(Hello { index, .. }) => Event::Refused(
                from,
                Refusal::Unfit(format!(
                    "it is process {index}, which is not to call this one"
                )),
            ),
            Err(refusal) => Event::Refused(from, refusal),
        });
    }
}
