//! Letters between processes, carried by one timely dataflow.
//!
//! The dataflow is a loop: one operator, whose output is exchanged and fed back to its input. A run is
//! a sequence of *epochs*, which all processes go through in the same order. A timestamp is an epoch
//! and a clock within it. A process holds a capability in the epoch while it has work,
//! and takes one from a letter that wakes it. So timely's frontier leaves the epoch just when no
//! process has work and no letter is on its way, which is how a distributed fixpoint ends.
//!
//! The frontier also gives back-pressure. A busy process moves its capability on by the bytes that it
//! sends, and waits while that is over a *window* ahead of the frontier. An unread letter holds the
//! frontier back, so letters cannot pile up at a process that is slow or has no core.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::mem::{self, ManuallyDrop};
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use serde_bytes::ByteBuf;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::{Allocator, Hooks};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Capability, ConnectLoop, Feedback, Operator};
use timely::scheduling::Activator;
use timely::worker::{Config, Worker};
use trielog::{Error, Limits};

use super::Watch;
use crate::stop::Stop;

/// The time between two looks at the limits, while a process waits.
const POLL: Duration = Duration::from_millis(20);
/// A letter passes the operator, the feedback and the exchange, each in a step of the worker.
const STEPS_TO_SEND: usize = 3;
/// How long a broken connection waits for the watch to tell the true cause.
const CAUSE_WAIT: Duration = Duration::from_secs(1);
/// The bytes that a process may send beyond those that all have read. Fewer would make it wait for
/// each batch of its peers.
const WINDOW: Time = 4 << 20;

/// The epoch, above 64 bits that count trips and bytes.
type Time = u128;
/// The receiver, the sender and the contents.
type Letter = (usize, usize, ByteBuf);

/// Letters that have come, each after its sender.
type Arrivals = Vec<(usize, Vec<u8>)>;

fn start_of(epoch: u64) -> Time {
    Time::from(epoch) << 64
}

/// What the operator and its process share.
#[derive(Default)]
struct Mailbox {
    epoch: u64,
    outgoing: Vec<Letter>,
    /// The letters of this epoch, and of the next, which a peer may have begun.
    incoming: [Arrivals; 2],
    /// Held while the process has work in this epoch.
    busy: Option<Capability<Time>>,
    /// Held at the start of the next epoch.
    next: Option<Capability<Time>>,
    /// Whether the process has asked to give up `busy`.
    is_idle: bool,
    /// The least time at which a letter may yet arrive.
    frontier: Time,
}

impl Mailbox {
    fn begin_next_epoch(&mut self) {
        self.epoch += 1;
        self.busy = self.next.take();
        self.next = (self.busy.as_ref()).map(|it| it.delayed(&start_of(self.epoch + 1)));
        self.incoming.swap(0, 1);
        self.is_idle = false;
    }

    /// The frontier, but for peers that have yet to leave the last epoch.
    fn horizon(&self) -> Time {
        self.frontier.max(start_of(self.epoch))
    }

    /// Moves the clock on for so many bytes sent, and returns it. A process that sends little keeps
    /// half a window ahead of the frontier, so that it holds up no other.
    fn advance(&mut self, bytes: u64) -> Time {
        let least = self.horizon() + WINDOW / 2;
        let busy = self.busy.as_mut().expect("only a busy process polls");
        let time = least.max(busy.time() + Time::from(bytes).min(WINDOW));
        busy.downgrade(&time);
        time
    }
}

pub struct Mesh {
    /// The process exits when the run ends. Dropping the worker would wait for the peers.
    worker: ManuallyDrop<Worker>,
    mailbox: Rc<RefCell<Mailbox>>,
    operator: Activator,
    limits: Limits,
    watch: Arc<Watch>,
    last_check: Instant,
    bytes_sent: u64,
    /// Those of them that the clock has counted.
    bytes_clocked: u64,
}

impl Mesh {
    pub fn new(
        index: usize,
        links: Vec<Option<TcpStream>>,
        watch: &Arc<Watch>,
        limits: Limits,
    ) -> Result<Self, Stop> {
        let link = |(peer, stream): (usize, Option<TcpStream>)| {
            Some(Link(Arc::new((stream?, peer, watch.clone()))))
        };
        let (links, mut hooks) = (
            links.into_iter().enumerate().map(link).collect(),
            Hooks::default(),
        );
        // Timely would otherwise keep every buffer that a burst of letters has needed.
        hooks.refill.limit = Some(1);
        let threads = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, guard) =
            initialize_networking_from_sockets(threads, links, index, 1, hooks)
                .map_err(|cause| Stop::lost(format!("cannot start timely: {cause}")))?;
        mem::forget(guard);
        let allocator = Allocator::Tcp(builders.remove(0).build());
        // A worker without a clock never parks.
        let mut worker = Worker::new(Config::default(), allocator, Some(Instant::now()));
        let mailbox = Rc::<RefCell<Mailbox>>::default();
        Ok(Self {
            operator: build_loop(&mut worker, mailbox.clone()),
            worker: ManuallyDrop::new(worker),
            mailbox,
            limits,
            watch: watch.clone(),
            last_check: Instant::now(),
            bytes_sent: 0,
            bytes_clocked: 0,
        })
    }

    pub fn index(&self) -> usize {
        self.worker.index()
    }

    pub fn processes(&self) -> usize {
        self.worker.peers()
    }

    /// The other processes.
    pub fn peers(&self) -> impl Iterator<Item = usize> + use<> {
        let index = self.index();
        (0..self.processes()).filter(move |&peer| peer != index)
    }

    /// The bytes of all letters so far.
    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent
    }

    /// Queues a letter to another process. Letters to one process arrive in order.
    pub fn send(&mut self, to: usize, bytes: Vec<u8>) {
        self.bytes_sent += bytes.len() as u64;
        (self.mailbox.borrow_mut().outgoing).push((to, self.index(), bytes.into()));
    }

    /// Sends what is queued, and returns the letters that have come. Waits if the peers are a window
    /// behind with their reading.
    pub fn poll(&mut self) -> Result<Arrivals, Error> {
        self.flush();
        let bytes = self.bytes_sent - mem::replace(&mut self.bytes_clocked, self.bytes_sent);
        let time = self.mailbox.borrow_mut().advance(bytes);
        self.flush();
        while time > self.mailbox.borrow().horizon() + WINDOW {
            self.park()?;
        }
        Ok(mem::take(&mut self.mailbox.borrow_mut().incoming[0]))
    }

    /// Steps the worker, or sleeps until it has something to do.
    fn park(&mut self) -> Result<(), Error> {
        if self.watch.has_verdict() || self.last_check.elapsed() >= POLL {
            self.last_check = Instant::now();
            self.limits.check()?;
        }
        self.worker.step_or_park(Some(POLL));
        Ok(())
    }

    fn flush(&mut self) {
        let has_outgoing = !self.mailbox.borrow().outgoing.is_empty();
        self.operator.activate();
        for _ in 0..if has_outgoing { STEPS_TO_SEND } else { 1 } {
            self.worker.step();
        }
    }

    /// Like [`Mesh::poll`], for a process that has nothing to do in this epoch unless a letter comes.
    /// Returns `None` once that holds of all. The next epoch has then begun.
    pub fn wait(&mut self) -> Result<Option<Arrivals>, Error> {
        self.mailbox.borrow_mut().is_idle = true;
        self.flush();
        loop {
            let mut borrowed = self.mailbox.borrow_mut();
            let mailbox = &mut *borrowed;
            if !mailbox.incoming[0].is_empty() {
                mailbox.is_idle = false;
                return Ok(Some(mem::take(&mut mailbox.incoming[0])));
            } else if mailbox.busy.is_none() && mailbox.frontier >= start_of(mailbox.epoch + 1) {
                mailbox.begin_next_epoch();
                return Ok(None);
            }
            drop(borrowed);
            self.park()?;
        }
    }

    /// An epoch in which each process sends each one letter. Returns those that came, by sender.
    pub fn swap(
        &mut self,
        mut letter_to: impl FnMut(usize) -> Vec<u8>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let mut letters = vec![Vec::new(); self.processes()];
        self.peers()
            .for_each(|peer| self.send(peer, letter_to(peer)));
        letters[self.index()] = letter_to(self.index());
        // Counting the letters saves the time that the frontier takes to move.
        let mut awaited = self.processes() - 1;
        while awaited > 0 {
            let arrived = self.wait()?.expect("each peer sends a letter");
            awaited -= arrived.len();
            (arrived.into_iter()).for_each(|(from, bytes)| letters[from] = bytes);
        }
        self.mailbox.borrow_mut().begin_next_epoch();
        Ok(letters)
    }

    /// Like [`Mesh::swap`], with the same letter to all.
    pub fn gather(&mut self, letter: Vec<u8>) -> Result<Vec<Vec<u8>>, Error> {
        self.swap(|_| letter.clone())
    }

    /// Like [`Mesh::gather`], but returns only the first process whose letter is not the leader's.
    pub fn first_dissenter(&mut self, letter: Vec<u8>) -> Result<Option<usize>, Error> {
        let letters = self.gather(letter)?;
        Ok(letters.iter().position(|letter| *letter != letters[0]))
    }
}

/// Builds the dataflow, and returns what schedules its operator.
fn build_loop(worker: &mut Worker, mailbox: Rc<RefCell<Mailbox>>) -> Activator {
    worker.dataflow::<Time, _, _>(|scope| {
        let (handle, arrivals) = scope.feedback::<Vec<Letter>>(1);
        let by_receiver = Exchange::new(|letter: &Letter| letter.0 as u64);
        let mut activator = None;
        let departures = arrivals.unary_frontier::<CapacityContainerBuilder<Vec<Letter>>, _, _, _>(
            by_receiver,
            "Mailbox",
            |first, info| {
                activator = Some(scope.activator_for(info.address));
                mailbox.borrow_mut().next = Some(first.delayed(&start_of(1)));
                mailbox.borrow_mut().busy = Some(first);
                move |(input, frontier), output| {
                    let mailbox = &mut *mailbox.borrow_mut();
                    input.for_each(|capability, letters| {
                        let time = *capability.least().expect("a letter has a time");
                        let is_early = time >= start_of(mailbox.epoch + 1);
                        if !is_early && mailbox.busy.is_none() {
                            mailbox.busy = capability.retain_least(0);
                        }
                        let letters = letters
                            .drain(..)
                            .map(|(_, from, bytes)| (from, bytes.into_vec()));
                        mailbox.incoming[usize::from(is_early)].extend(letters);
                    });
                    if let Some(busy) = mailbox
                        .busy
                        .as_ref()
                        .filter(|_| !mailbox.outgoing.is_empty())
                    {
                        output
                            .session(busy)
                            .give_container(&mut mem::take(&mut mailbox.outgoing));
                    }
                    if mailbox.is_idle && mailbox.incoming[0].is_empty() {
                        mailbox.busy = None;
                    }
                    mailbox.frontier = frontier.frontier().first().copied().unwrap_or(Time::MAX);
                }
            },
        );
        departures.connect_loop(handle);
        activator.expect("the operator has been built")
    })
}

/// A connection and its peer. Timely panics if one fails, so this tells the watch and never returns.
#[derive(Clone)]
struct Link(Arc<(TcpStream, usize, Arc<Watch>)>);

impl Link {
    fn transfer(&self, mut call: impl FnMut(&TcpStream) -> io::Result<usize>) -> io::Result<usize> {
        let (stream, peer, watch) = &*self.0;
        let cause = loop {
            match call(stream) {
                Ok(0) => break io::ErrorKind::UnexpectedEof.into(),
                Ok(count) => return Ok(count),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => break cause,
            }
        };
        thread::sleep(CAUSE_WAIT);
        watch.conclude(Watch::broken(*peer, &cause));
        loop {
            thread::park();
        }
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(|mut stream| stream.read(buffer))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(|mut stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(self.clone())
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.0.0.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.0.0.shutdown(how)
    }
}
