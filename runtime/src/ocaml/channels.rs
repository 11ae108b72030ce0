//! Channels.
//!
//! A program can see how they are buffered: in the counts that `input` returns, and in what reaches a
//! file before a flush. So they fill and empty their buffers at the same points as OCaml's runtime.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom, Write};

use super::external::{Convert, Int64, Native, Value, span};
use super::os::{self, OpenFlags};
use super::{Exception, INTERRUPTED, Runtime};
use crate::heap::is_object;
use crate::misshapen;
use crate::{Step, Stop, word};

const BUFFER_SIZE: usize = 1 << 16;
const CLOSED: i64 = -1;
const STDOUT: i64 = 1;
/// The descriptors below this one are the standard streams.
const FIRST_FILE: usize = 3;

struct Channel {
    descriptor: i64,
    is_output: bool,
    is_buffered: bool,
    /// Output that is still to be written, or input that was last read from the file.
    buffer: Vec<u8>,
    /// How much of the input in `buffer` the program has taken.
    taken: usize,
    /// Where the descriptor is in its file. It starts at -1 if the file cannot seek.
    offset: i64,
}

/// A program knows a channel by a boxed index.
pub(super) struct Channels {
    all: Vec<Channel>,
    /// By descriptor. A standard stream is put here when a channel is opened on it.
    files: Vec<Option<File>>,
    /// Whether [`Process::out`](crate::Process::out) leads to the process's stdout, which can then be asked to seek.
    writes_to_stdout: bool,
}

externals! { rt;
    "sys_open"(name: Vec<u8>, flags: Value, permissions: i64) => rt.open(&name, flags, permissions as u32)?;
    "sys_close"(descriptor: i64) => rt.ocaml.channels.close(descriptor);
    "ml_open_descriptor_in"(descriptor: i64) => rt.ocaml.channels.add(descriptor, false);
    "ml_open_descriptor_out"(descriptor: i64) => rt.ocaml.channels.add(descriptor, true);
    "ml_set_binary_mode" | "ml_set_channel_name"(_: Native, _: Value) => ();
    #[noalloc] "ml_is_binary_mode"(_: Native) => true;
    #[noalloc] "ml_is_buffered"(id: Native) => rt.ocaml.channels.get(&id)?.is_buffered;
    "ml_set_buffered"(id: Native, is_buffered: bool) => {
        rt.ocaml.channels.get(&id)?.is_buffered = is_buffered;
        rt.flush_if_unbuffered(&id)?
    };
    "sys_isatty"(id: Native) => rt.ocaml.channels.with_file(&id)?.1.is_ok_and(File::is_terminal);
    // The oldest comes first, so that stdout is flushed before stderr at exit.
    "ml_out_channels_list"(_: ()) => {
        rt.ocaml.channels.open_outputs().into_iter().rfold(0, |rest: Value, id| tuple!(rt; id, rest))
    };
    "ml_close_channel"(id: Native) => {
        let channel = rt.ocaml.channels.get(&id)?;
        (channel.buffer, channel.taken) = (Vec::new(), 0);
        let descriptor = std::mem::replace(&mut channel.descriptor, CLOSED);
        rt.ocaml.channels.close(descriptor)
    };

    #[noalloc] "ml_flush"(id: Native) => rt.flush(&id)?;
    #[noalloc] "ml_output_char"(id: Native, byte: i64) => rt.output_byte(&id, byte as u8)?;
    "ml_output_int"(id: Native, n: i64) => {
        (n as u32).to_be_bytes().into_iter().try_for_each(|byte| rt.output_byte(&id, byte))?
    };
    #[noalloc] "ml_output" | "ml_output_bytes"(id: Native, text: Value, start: i64, length: i64) => {
        let mut rest = span(start, length, rt.heap.bytes(text)?.len())?;
        while !rest.is_empty() {
            rest.start += rt.ocaml.channels.get(&id)?.accept(&rt.heap.bytes(text)?[rest.clone()]);
            rt.flush_if_full(&id)?;
        }
    };

    #[noalloc] "ml_input_char"(id: Native) => {
        rt.await_input(&id)?;
        i64::from(rt.input_byte(&id)?)
    };
    "ml_input_int"(id: Native) => {
        let bytes = [rt.input_byte(&id)?, rt.input_byte(&id)?, rt.input_byte(&id)?, rt.input_byte(&id)?];
        i64::from(i32::from_be_bytes(bytes))
    };
    #[noalloc] "ml_input"(id: Native, bytes: Value, start: i64, length: i64) => {
        if length > 0 {
            rt.await_input(&id)?;
        }
        let range = span(start, length, rt.heap.bytes(bytes)?.len())?;
        let part = rt.input_some(&id, range.len())?.to_vec();
        rt.heap.bytes_mut(bytes)?[range][..part.len()].copy_from_slice(&part);
        part.len() as i64
    };
    #[noalloc] "ml_input_scan_line"(id: Native) => {
        rt.await_input(&id)?;
        rt.scan_line(&id)?
    };
    // A negative length stands for all that is left.
    "md5_chan"(id: Native, length: i64) => {
        let (mut digest, mut left) = (md5::Context::new(), usize::try_from(length).unwrap_or(usize::MAX));
        while let part @ [_, ..] = rt.input_some(&id, left)? {
            digest.consume(part);
            left -= part.len();
        }
        if length >= 0 && left > 0 {
            return rt.raise(Exception::EndOfFile);
        }
        digest.finalize().to_vec()
    };

    "ml_pos_in" | "ml_pos_out"(id: Native) => rt.ocaml.channels.get(&id)?.position();
    "ml_pos_in_64" | "ml_pos_out_64"(id: Native) => Int64(rt.ocaml.channels.get(&id)?.position());
    "ml_seek_in" | "ml_seek_out"(id: Native, position: i64) => rt.seek(&id, position)?;
    "ml_seek_in_64" | "ml_seek_out_64"(id: Native, position: Int64) => rt.seek(&id, position.0)?;
    "ml_channel_size"(id: Native) => rt.size(&id)?;
    "ml_channel_size_64"(id: Native) => Int64(rt.size(&id)?);
}

impl Channel {
    fn position(&self) -> i64 {
        if self.is_output {
            self.offset + self.buffer.len() as i64
        } else {
            self.offset - self.unread().len() as i64
        }
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    /// Buffers as much of `bytes` as fits, and tells how much that is.
    fn accept(&mut self, bytes: &[u8]) -> usize {
        let count = bytes.len().min(BUFFER_SIZE - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        count
    }
}

impl Channels {
    pub fn new(writes_to_stdout: bool) -> Self {
        Self {
            all: Vec::new(),
            files: (0..FIRST_FILE).map(|_| None).collect(),
            writes_to_stdout,
        }
    }

    fn add(&mut self, descriptor: i64, is_output: bool) -> Native {
        if (0..FIRST_FILE as i64).contains(&descriptor)
            && (descriptor != STDOUT || self.writes_to_stdout)
        {
            self.files[descriptor as usize] = os::standard_stream(descriptor).ok();
        }
        let offset = file(&self.files, descriptor).and_then(|mut file| file.stream_position());
        self.all.push(Channel {
            descriptor,
            is_output,
            is_buffered: true,
            buffer: Vec::new(),
            taken: 0,
            offset: offset.map_or(-1, |offset| offset as i64),
        });
        Native(self.all.len() as i64 - 1)
    }

    fn get(&mut self, id: &Native) -> Step<&mut Channel> {
        self.all.get_mut(id.0 as usize).map_or_else(misshapen, Ok)
    }

    fn with_file(&mut self, id: &Native) -> Step<(&mut Channel, io::Result<&File>)> {
        let channel = self.all.get_mut(id.0 as usize).map_or_else(misshapen, Ok)?;
        let file = file(&self.files, channel.descriptor);
        Ok((channel, file))
    }

    fn open_outputs(&self) -> Vec<Native> {
        let is_open =
            |(channel, _): &(&Channel, i64)| channel.is_output && channel.descriptor != CLOSED;
        self.all
            .iter()
            .zip(0..)
            .filter(is_open)
            .map(|(_, id)| Native(id))
            .collect()
    }

    fn close(&mut self, descriptor: i64) {
        self.files.get_mut(descriptor as usize).map(Option::take);
    }
}

fn file(files: &[Option<File>], descriptor: i64) -> io::Result<&File> {
    const EBADF: i32 = 9;
    let file = files.get(descriptor as usize).and_then(Option::as_ref);
    file.ok_or_else(|| io::Error::from_raw_os_error(EBADF))
}

/// Repeats a system call that a signal interrupts.
fn retry<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

impl Runtime<'_> {
    /// `flags` is a list of `Stdlib.open_flag`.
    fn open(&mut self, name: &[u8], mut flags: Value, permissions: u32) -> Step<i64> {
        let mut has = [false; 9];
        while is_object(flags) {
            let flag = self.heap.field(flags, 0)?;
            *has.get_mut(i64::from_value(&self.heap, flag)? as usize)
                .map_or_else(misshapen, Ok)? = true;
            flags = self.heap.field(flags, 1)?;
        }
        let [
            _,
            writes,
            appends,
            creates,
            truncates,
            is_exclusive,
            _,
            _,
            is_nonblocking,
        ] = has;
        let flags = OpenFlags {
            writes,
            appends,
            creates,
            truncates,
            is_exclusive,
            is_nonblocking,
        };
        let file = self.at_path(name, |path| os::open(path, &flags, permissions))?;
        self.ocaml.channels.files.push(Some(file));
        Ok(self.ocaml.channels.files.len() as i64 - 1)
    }

    /// Unlike a block, a byte that fills the buffer leaves it unwritten.
    fn output_byte(&mut self, id: &Native, byte: u8) -> Step<()> {
        let channel = self.ocaml.channels.get(id)?;
        if channel.buffer.len() >= BUFFER_SIZE || channel.descriptor == CLOSED {
            self.flush_if_full(id)?;
        }
        self.ocaml.channels.get(id)?.buffer.push(byte);
        self.flush_if_unbuffered(id)
    }

    fn flush_if_unbuffered(&mut self, id: &Native) -> Step<()> {
        if self.ocaml.channels.get(id)?.is_buffered {
            return Ok(());
        }
        self.flush(id)
    }

    pub(super) fn output(&mut self, id: &Native, mut bytes: &[u8]) -> Step<()> {
        while !bytes.is_empty() {
            bytes = &bytes[self.ocaml.channels.get(id)?.accept(bytes)..];
            self.flush_if_full(id)?;
        }
        Ok(())
    }

    /// A closed channel counts as full, so that writing to it fails at once.
    fn flush_if_full(&mut self, id: &Native) -> Step<()> {
        match self.ocaml.channels.with_file(id)? {
            (channel, Err(error)) if channel.descriptor == CLOSED => {
                channel.buffer.clear();
                self.system(Err(error))
            }
            (channel, _) if channel.buffer.len() >= BUFFER_SIZE || !channel.is_buffered => {
                self.flush(id)
            }
            _ => Ok(()),
        }
    }

    /// What cannot be written stays in the buffer, so that the next flush fails or succeeds with it.
    fn flush(&mut self, id: &Native) -> Step<()> {
        loop {
            let (channel, file) = self.ocaml.channels.with_file(id)?;
            let bytes = &channel.buffer[..];
            if bytes.is_empty() {
                return Ok(());
            }
            let written = match channel.descriptor {
                STDOUT => self.process.out.write_all(bytes).map(|()| bytes.len()),
                _ => file.and_then(|mut file| retry(|| file.write(bytes))),
            };
            let result = written.and_then(|count| {
                channel.buffer.drain(..count);
                channel.offset += count as i64;
                match (count, channel.descriptor) {
                    (0, _) => Err(ErrorKind::WriteZero.into()),
                    (_, STDOUT) => self.process.out.flush(),
                    _ => Ok(()),
                }
            });
            self.system(result)?;
        }
    }

    /// Writes what every channel holds, as far as that is possible, for a run that was cut short.
    pub fn flush_all(&mut self) {
        for id in self.ocaml.channels.open_outputs() {
            // The run has failed already, and that failure is the one to report.
            _ = self.flush(&id);
        }
    }

    /// Waits for input, if a signal could interrupt the wait, so that the program's handler is not held up.
    #[inline]
    fn await_input(&mut self, id: &Native) -> Step<()> {
        let ocaml = &mut self.ocaml;
        if ocaml.signals.has_handlers()
            && let (channel, Ok(file)) = ocaml.channels.with_file(id)?
            && channel.unread().is_empty()
        {
            while !ocaml.signals.is_due() {
                if os::await_input(file) {
                    return Ok(());
                }
            }
            return Err(Box::new(Stop::Raise(word::of_int(INTERRUPTED))));
        }
        Ok(())
    }

    /// Drops the input that has been taken, and reads once into the room after the rest. Tells
    /// whether that read anything.
    fn refill(&mut self, id: &Native) -> Step<bool> {
        let (channel, file) = self.ocaml.channels.with_file(id)?;
        channel.buffer.drain(..std::mem::take(&mut channel.taken));
        let kept = channel.buffer.len();
        channel.buffer.resize(BUFFER_SIZE, 0);
        let result = file.and_then(|mut file| retry(|| file.read(&mut channel.buffer[kept..])));
        let count = *result.as_ref().unwrap_or(&0);
        channel.buffer.truncate(kept + count);
        channel.offset += count as i64;
        Ok(self.system(result)? > 0)
    }

    /// Takes up to `most` bytes. It reads the file only if none are buffered, and gives none at its end.
    pub(super) fn input_some(&mut self, id: &Native, most: usize) -> Step<&[u8]> {
        if most > 0 && self.ocaml.channels.get(id)?.unread().is_empty() {
            self.refill(id)?;
        }
        let channel = self.ocaml.channels.get(id)?;
        let start = channel.taken;
        channel.taken += most.min(channel.unread().len());
        Ok(&channel.buffer[start..channel.taken])
    }

    pub(super) fn input_byte(&mut self, id: &Native) -> Step<u8> {
        match *self.input_some(id, 1)? {
            [byte] => Ok(byte),
            _ => self.raise(Exception::EndOfFile),
        }
    }

    /// The length of the next line, which is then all in the buffer. If the buffer or the file ends
    /// before a newline, minus the number of bytes up to there.
    fn scan_line(&mut self, id: &Native) -> Step<i64> {
        let mut scanned = 0;
        loop {
            let unread = self.ocaml.channels.get(id)?.unread();
            if let Some(end) = unread[scanned..].iter().position(|&byte| byte == b'\n') {
                return Ok((scanned + end + 1) as i64);
            }
            scanned = unread.len();
            if scanned == BUFFER_SIZE || !self.refill(id)? {
                return Ok(-(scanned as i64));
            }
        }
    }

    /// A position within the buffered input needs no system call, and so works on a pipe too.
    fn seek(&mut self, id: &Native, position: i64) -> Step<()> {
        let channel = self.ocaml.channels.get(id)?;
        let buffered = channel.offset - channel.buffer.len() as i64..=channel.offset;
        if channel.is_output {
            self.flush(id)?;
        } else if channel.descriptor != CLOSED && buffered.contains(&position) {
            channel.taken = (position - buffered.start()) as usize;
            return Ok(());
        }
        let (channel, file) = self.ocaml.channels.with_file(id)?;
        let result = file.and_then(|mut file| file.seek(SeekFrom::Start(position as u64)));
        if result.is_ok() {
            channel.buffer.clear();
            (channel.taken, channel.offset) = (0, position);
        }
        self.system(result).map(drop)
    }

    /// By seeking, which unlike the file's metadata fails on a pipe and measures a device.
    fn size(&mut self, id: &Native) -> Step<i64> {
        let result = self.ocaml.channels.with_file(id)?.1.and_then(|mut file| {
            let (here, end) = (file.stream_position()?, file.seek(SeekFrom::End(0))?);
            file.seek(SeekFrom::Start(here)).map(|_| end as i64)
        });
        self.system(result)
    }
}
