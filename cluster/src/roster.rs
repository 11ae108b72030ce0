//! The processes of a run: listed in a file of hosts, or started here.

use std::net::{Ipv4Addr, TcpListener, ToSocketAddrs};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use trielog::command::failure::Failure;
use trielog_language::{Diagnostic, Error, ErrorKind};

use crate::flags::{Flags, MAX_PROCESSES};
use crate::stop::Stop;

/// Tells a process that `--processes` has started its position, the secret and all addresses. Unlike
/// its command line, other users cannot read this. Its standard input is the socket to listen on.
const CHILD: &str = "TRIELOG_CLUSTER_CHILD";
/// A shorter secret could be guessed from one overheard proof.
const MIN_SECRET_BYTES: usize = 16;
/// How long children get to exit by themselves.
const EXIT_WAIT: Duration = Duration::from_secs(2);

pub struct Roster {
    pub index: usize,
    pub addresses: Vec<String>,
    pub secret: Vec<u8>,
    /// It is closed once all have joined.
    pub listener: Option<TcpListener>,
    children: Vec<Child>,
}

pub fn is_child() -> bool {
    env::var_os(CHILD).is_some()
}

impl Roster {
    pub fn new(flags: &Flags) -> Result<Self, Stop> {
        if let Ok(note) = env::var(CHILD) {
            return Self::of_child(&note)
                .ok_or_else(|| Stop::fault(format!("{CHILD} must not be set")));
        } else if let (Some(hosts), Some(index), Some(secret)) =
            (&flags.hosts, flags.process, &flags.secret_file)
        {
            return Self::listed(read_hosts(hosts)?, index, read_secret(secret)?);
        }
        let count = flags.processes.unwrap_or(1).into();
        if count > 1 && !flags.common.program.as_deref().is_some_and(can_be_reread) {
            return Err(Stop::fault(
                "every process reads the program, so it must be a file, not a stream",
            ));
        }
        Self::started(count)
            .map_err(|cause| Stop::lost(format!("cannot start the processes: {cause}")))
    }

    fn listed(addresses: Vec<String>, index: usize, secret: Vec<u8>) -> Result<Self, Stop> {
        let Some(own) = addresses.get(index) else {
            let last = addresses.len() - 1;
            return Err(Stop::wrong_call(format!(
                "there is no process {index}: the hosts are numbered 0 to {last}"
            )));
        };
        let listen = || {
            let candidates = Vec::from_iter(own.to_socket_addrs()?);
            if candidates
                .iter()
                .any(|address| address.ip().is_unspecified())
            {
                return Err(io::Error::other(
                    "that stands for every interface; name one",
                ));
            }
            TcpListener::bind(&candidates[..])
        };
        let listener =
            listen().map_err(|cause| Stop::fault(format!("cannot listen on {own}: {cause}")))?;
        Ok(Self {
            index,
            addresses,
            secret,
            listener: Some(listener),
            children: Vec::new(),
        })
    }

    /// Starts the others with this process's own command line. All ports are open before any starts.
    fn started(count: usize) -> io::Result<Self> {
        let secret = String::from_iter(crate::net::random()?.map(|byte| format!("{byte:02x}")));
        let mut roster = Self {
            index: 0,
            addresses: vec!["this machine".to_owned()],
            secret: secret.clone().into(),
            listener: None,
            children: Vec::new(),
        };
        if count == 1 {
            return Ok(roster);
        }
        let listen = |_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
        let listeners: Vec<_> = (0..count).map(listen).collect::<io::Result<_>>()?;
        let address = |listener: &TcpListener| Ok(listener.local_addr()?.to_string());
        roster.addresses = listeners.iter().map(address).collect::<io::Result<_>>()?;
        let mut listeners = listeners.into_iter();
        roster.listener = listeners.next();
        for (listener, index) in listeners.zip(1..) {
            let child = Command::new(env::current_exe()?)
                .args(env::args_os().skip(1))
                .env(
                    CHILD,
                    format!("{index} {secret} {}", roster.addresses.join(" ")),
                )
                .stdin(OwnedFd::from(listener))
                .spawn()?;
            roster.children.push(child);
        }
        Ok(roster)
    }

    fn of_child(note: &str) -> Option<Self> {
        let mut words = note.split(' ');
        let (index, secret) = (words.next()?.parse().ok()?, words.next()?.into());
        let addresses = Vec::from_iter(words.map(str::to_owned));
        let listener = TcpListener::from(take_stdin().ok()?);
        (*addresses.get(index)? == listener.local_addr().ok()?.to_string()).then(|| Self {
            index,
            addresses,
            secret,
            listener: Some(listener),
            children: Vec::new(),
        })
    }

    /// What messages call a process.
    pub fn name(&self, index: usize) -> String {
        format!("process {index} ({})", self.addresses[index])
    }

    /// Fails if a process that was started here has ended.
    pub fn check_children(&mut self) -> Result<(), Stop> {
        let mut children = self.children.iter_mut().zip(1..);
        match children.find_map(|(child, index)| Some((index, child.try_wait().ok()??))) {
            Some((index, how)) => Err(Stop::lost(format!(
                "{} ended before it joined: {how}",
                self.name(index)
            ))),
            None => Ok(()),
        }
    }
}

/// No child outlives the run.
impl Drop for Roster {
    fn drop(&mut self) {
        let start = Instant::now();
        for child in &mut self.children {
            while matches!(child.try_wait(), Ok(None)) && start.elapsed() < EXIT_WAIT {
                thread::sleep(Duration::from_millis(1));
            }
            _ = child.kill();
            _ = child.wait();
        }
    }
}

/// Leaves `/dev/null` in its place. A socket that stayed there would listen to the end of the run.
#[expect(unsafe_code, reason = "only `dup2` replaces a descriptor")]
fn take_stdin() -> io::Result<OwnedFd> {
    let taken = io::stdin().as_fd().try_clone_to_owned()?;
    let null = fs::File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and stay so.
    match unsafe { libc::dup2(null.as_raw_fd(), libc::STDIN_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(taken),
    }
}

fn can_be_reread(path: &Path) -> bool {
    path.is_file()
        && !["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"]
            .map(Path::new)
            .contains(&path)
}

fn read(path: &Path) -> Result<Vec<u8>, Stop> {
    fs::read(path).map_err(|cause| Stop::unreadable(path, &cause))
}

fn read_secret(path: &Path) -> Result<Vec<u8>, Stop> {
    let secret = read(path)?.trim_ascii().to_vec();
    if secret.len() < MIN_SECRET_BYTES {
        let path = path.display();
        return Err(Stop::fault(format!(
            "the secret in {path} has fewer than {MIN_SECRET_BYTES} bytes"
        )));
    }
    Ok(secret)
}

/// One address on a line. A `#` starts a comment.
fn read_hosts(path: &Path) -> Result<Vec<String>, Stop> {
    let (bytes, mut addresses) = (read(path)?, Vec::<String>::new());
    let text = String::from_utf8_lossy(&bytes);
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let address = line.split('#').next().unwrap_or_default().trim();
        let is_host = |host: &str| !host.is_empty() && host.bytes().all(|it| it.is_ascii_graphic());
        let fault = match address.rsplit_once(':') {
            _ if line.trim_end().contains('\r') => {
                "a line ends in CR alone; save the file with LF or CRLF".to_owned()
            }
            _ if address.is_empty() => continue,
            _ if addresses.iter().any(|earlier| earlier == address) => {
                "this address is listed twice".to_owned()
            }
            _ if addresses.len() == usize::from(MAX_PROCESSES) => {
                format!("a run has at most {MAX_PROCESSES} processes")
            }
            Some((host, port)) if is_host(host) && matches!(port.parse::<u16>(), Ok(1..)) => {
                addresses.push(address.to_owned());
                continue;
            }
            _ => "expected HOST:PORT, with a port from 1 to 65535".to_owned(),
        };
        let fault = Diagnostic::in_data(&path.to_string_lossy(), number, line.as_bytes(), 0, fault);
        return Err(Failure::from(Error::new(ErrorKind::Io, fault)).into());
    }
    match addresses.is_empty() {
        true => Err(Stop::fault(format!("{} lists no hosts", path.display()))),
        false => Ok(addresses),
    }
}
