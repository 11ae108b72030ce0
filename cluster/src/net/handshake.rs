//! How two processes prove the secret to each other, and compare what they run.
//!
//! 1. Each sends [`MAGIC`] and a random challenge.
//! 2. The caller sends its proof: the HMAC-SHA-256, under the secret, of its role and both challenges.
//! 3. The listener answers with a byte that refuses it, or with one that accepts it and its own proof.
//! 4. Each sends its [`Hello`], with a proof that covers it.
//!
//! Until step 4 a process reads only these few fixed bytes. The secret never travels, and a proof is
//! good for one connection and one direction.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use hmac_sha256::HMAC;

const MAGIC: [u8; 16] = *b"trielog-cluster\n";
/// The number after the slash changes with the messages, the plans or the owners of keys.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "/2");
/// A stranger holds a connection no longer than this.
const PATIENCE: Duration = Duration::from_secs(10);
const REFUSED: u8 = 0;
const ACCEPTED: u8 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Caller,
    Listener,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hello {
    pub version: [u8; 32],
    /// Of the program and the flags that must agree.
    pub digest: [u8; 32],
    pub index: u16,
    pub processes: u16,
    /// Which of a pair's connections this is, as the caller says.
    pub lane: u16,
}

#[derive(Debug)]
pub enum Refusal {
    /// The connection failed, so another attempt may succeed.
    Broken(io::Error),
    /// What is wrong with the peer.
    Unfit(String),
}

impl From<io::Error> for Refusal {
    fn from(cause: io::Error) -> Self {
        Self::Broken(cause)
    }
}

pub fn random() -> io::Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(bytes)
}

impl Hello {
    const BYTES: usize = 70;

    pub fn new(digest: [u8; 32], index: usize, processes: usize) -> Self {
        let mut version = [b' '; 32];
        version[..VERSION.len()].copy_from_slice(VERSION.as_bytes());
        Self {
            version,
            digest,
            index: index as u16,
            processes: processes as u16,
            lane: 0,
        }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let numbers = [self.index, self.processes, self.lane].map(u16::to_le_bytes);
        [&self.version[..], &self.digest, numbers.as_flattened()].concat()
    }

    fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let number = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        Self {
            version: std::array::from_fn(|at| bytes[at]),
            digest: std::array::from_fn(|at| bytes[32 + at]),
            index: number(64),
            processes: number(66),
            lane: number(68),
        }
    }

    /// Why a peer that says `theirs` cannot be of this run.
    fn mismatch(&self, theirs: &Self) -> Option<String> {
        let version = |it: &Self| it.version.trim_ascii().escape_ascii().to_string();
        Some(if self.version != theirs.version {
            format!(
                "it runs version {}, and this process {}",
                version(theirs),
                version(self)
            )
        } else if self.processes != theirs.processes {
            format!(
                "it lists {} hosts, and this process {}",
                theirs.processes, self.processes
            )
        } else if self.digest != theirs.digest {
            "it runs another program, or differs in --copy-below, --block-bits or having a --checkpoint".to_owned()
        } else {
            return None;
        })
    }
}

/// Takes one side of the handshake, and returns what the peer says of itself.
pub fn shake(
    mut stream: &TcpStream,
    role: Role,
    secret: &[u8],
    own: &Hello,
) -> Result<Hello, Refusal> {
    let (deadline, ours) = (Instant::now() + PATIENCE, random()?);
    stream.set_nodelay(true)?;
    stream.write_all(&[&MAGIC[..], &ours].concat())?;
    if read(stream, deadline)? != MAGIC {
        return Err(Refusal::Unfit(
            "it is no process of trielog-cluster".to_owned(),
        ));
    }
    let theirs: [u8; 32] = read(stream, deadline)?;
    let prove = |by_us: bool, subject: &[u8]| {
        let (prover, verifier) = if by_us {
            (ours, theirs)
        } else {
            (theirs, ours)
        };
        let mut mac = HMAC::new(secret);
        mac.update([u8::from((role == Role::Caller) == by_us)]);
        [&prover[..], &verifier, subject]
            .iter()
            .for_each(|part| mac.update(part));
        mac
    };
    let other_secret = || Refusal::Unfit("it has another secret".to_owned());
    let verify =
        |subject: &[u8]| match prove(false, subject).finalize_verify(&read(stream, deadline)?) {
            true => Ok(()),
            false => Err(other_secret()),
        };
    let (mut out, proof) = (stream, prove(true, &[]).finalize());
    if role == Role::Caller {
        out.write_all(&proof)?;
        if read(stream, deadline)? != [ACCEPTED] {
            return Err(other_secret());
        }
        verify(&[])?;
    } else {
        verify(&[]).inspect_err(|_| _ = out.write_all(&[REFUSED]))?;
        out.write_all(&[&[ACCEPTED][..], &proof].concat())?;
    }
    let hello = own.to_bytes();
    out.write_all(&[&hello[..], &prove(true, &hello).finalize()].concat())?;
    let hello = read(stream, deadline)?;
    verify(&hello)?;
    stream.set_read_timeout(None)?;
    let hello = Hello::from_bytes(&hello);
    own.mismatch(&hello)
        .map_or(Ok(hello), |why| Err(Refusal::Unfit(why)))
}

fn read<const N: usize>(mut stream: &TcpStream, deadline: Instant) -> io::Result<[u8; N]> {
    let (mut bytes, mut filled) = ([0; N], 0);
    while filled < N {
        let left = deadline.checked_duration_since(Instant::now());
        stream.set_read_timeout(Some(left.ok_or(io::ErrorKind::TimedOut)?))?;
        match stream.read(&mut bytes[filled..]) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(count) => filled += count,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
                return Err(io::ErrorKind::TimedOut.into());
            }
            Err(cause) => return Err(cause),
        }
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, TcpListener};
    use std::thread;

    use super::*;

    #[test]
    fn both_sides_refuse_another_version() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let caller = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (ours, mut newer) = (Hello::new([0; 32], 0, 2), Hello::new([0; 32], 1, 2));
        newer.version[..8].copy_from_slice(b"9.9.9/7 ");
        let called = thread::spawn(move || shake(&caller, Role::Caller, b"secret", &newer));
        let heard = shake(
            &listener.accept().unwrap().0,
            Role::Listener,
            b"secret",
            &ours,
        );
        let [Err(Refusal::Unfit(heard)), Err(Refusal::Unfit(called))] =
            [heard, called.join().unwrap()]
        else {
            panic!("a side has admitted the other");
        };
        assert_eq!(
            heard,
            format!("it runs version 9.9.9/7, and this process {VERSION}")
        );
        assert_eq!(
            called,
            format!("it runs version {VERSION}, and this process 9.9.9/7")
        );
    }
}
