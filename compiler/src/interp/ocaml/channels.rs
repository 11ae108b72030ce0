//! Channels. They are buffered as OCaml's are, so what is never flushed is never written.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::external::{Convert, Int64, Native, Value, span};
use super::{Exception, Runtime};
use crate::interp::Step;
use crate::interp::heap::{is_object, misshapen};

const BUFFER_SIZE: usize = 1 << 16;
const CLOSED: i64 = -1;
/// The descriptors below this one are the standard streams.
const FIRST_FILE: i64 = 3;

struct Channel {
    descriptor: i64,
    is_output: bool,
    buffer: VecDeque<u8>,
    /// Where the descriptor is in its file.
    offset: i64,
}

/// A program knows a channel by a boxed index.
#[derive(Default)]
pub(super) struct Channels {
    all: Vec<Channel>,
    files: Vec<Option<File>>,
}

externals! { rt;
    "sys_open"(path: String, flags: Value, permissions: i64) => rt.open(&path, flags, permissions as u32)?;
    "sys_close"(descriptor: i64) => rt.channels.close(descriptor);
    "ml_open_descriptor_in"(descriptor: i64) => rt.channels.add(descriptor, false);
    "ml_open_descriptor_out"(descriptor: i64) => rt.channels.add(descriptor, true);
    "ml_set_binary_mode" | "ml_set_channel_name"(_: Native, _: Value) => ();
    "ml_out_channels_list"(_: ()) => {
        // The oldest comes first, so that stdout is flushed before stderr at exit.
        let all = rt.channels.all.iter().enumerate().rev();
        let open = all.filter(|(_, channel)| channel.is_output && channel.descriptor != CLOSED);
        open.fold(0, |rest: Value, (id, _)| tuple!(rt; Native(id as _), rest))
    };
    "ml_close_channel"(id: Native) => {
        let channel = rt.channels.get(&id)?;
        channel.buffer = VecDeque::new();
        let descriptor = std::mem::replace(&mut channel.descriptor, CLOSED);
        rt.channels.close(descriptor)
    };

    "ml_flush"(id: Native) => rt.flush(&id)?;
    "ml_output_char"(id: Native, byte: i64) => rt.output(&id, &[byte as u8])?;
    "ml_output_int"(id: Native, n: i64) => rt.output(&id, &(n as u32).to_be_bytes())?;
    "ml_output" | "ml_output_bytes"(id: Native, text: Value, start: i64, length: i64) => {
        let bytes = rt.heap.bytes(text)?;
        rt.channels.get(&id)?.buffer.extend(&bytes[span(start, length, bytes.len())?]);
        rt.output(&id, &[])?
    };

    "ml_input_char"(id: Native) => i64::from(rt.input_byte(&id)?);
    "ml_input_int"(id: Native) => {
        let bytes = [rt.input_byte(&id)?, rt.input_byte(&id)?, rt.input_byte(&id)?, rt.input_byte(&id)?];
        i64::from(i32::from_be_bytes(bytes))
    };
    "ml_input"(id: Native, bytes: Value, start: i64, length: i64) => {
        if length > 0 && rt.channels.get(&id)?.buffer.is_empty() {
            rt.refill(&id)?;
        }
        let bytes = rt.heap.bytes_mut(bytes)?;
        let range = span(start, length, bytes.len())?;
        rt.channels.get(&id)?.buffer.read(&mut bytes[range]).unwrap_or(0) as i64
    };
    // The length of the next line, or minus the number of bytes left if they end in no newline.
    "ml_input_scan_line"(id: Native) => {
        let mut scanned = 0;
        loop {
            let buffer = &rt.channels.get(&id)?.buffer;
            if let Some(end) = buffer.range(scanned..).position(|&byte| byte == b'\n') {
                break (scanned + end + 1) as i64;
            }
            scanned = buffer.len();
            if !rt.refill(&id)? {
                break -(scanned as i64);
            }
        }
    };
    "md5_chan"(id: Native, length: i64) => {
        while (length < 0 || rt.channels.get(&id)?.buffer.len() < length as usize) && rt.refill(&id)? {}
        let buffer = &mut rt.channels.get(&id)?.buffer;
        let length = usize::try_from(length).unwrap_or(buffer.len());
        if length > buffer.len() {
            return rt.raise(Exception::EndOfFile);
        }
        md5::compute(buffer.drain(..length).collect::<Vec<_>>()).to_vec()
    };

    "ml_pos_in" | "ml_pos_out"(id: Native) => rt.channels.get(&id)?.position();
    "ml_pos_in_64" | "ml_pos_out_64"(id: Native) => Int64(rt.channels.get(&id)?.position());
    "ml_seek_in" | "ml_seek_out"(id: Native, position: i64) => rt.seek(&id, position)?;
    "ml_seek_in_64" | "ml_seek_out_64"(id: Native, position: Int64) => rt.seek(&id, position.0)?;
    "ml_channel_size"(id: Native) => rt.size(&id)?;
    "ml_channel_size_64"(id: Native) => Int64(rt.size(&id)?);
}

impl Channel {
    fn position(&self) -> i64 {
        self.offset + self.buffer.len() as i64 * if self.is_output { 1 } else { -1 }
    }
}

impl Channels {
    fn add(&mut self, descriptor: i64, is_output: bool) -> Native {
        self.all.push(Channel {
            descriptor,
            is_output,
            buffer: VecDeque::new(),
            offset: 0,
        });
        Native(self.all.len() as i64 - 1)
    }

    fn get(&mut self, id: &Native) -> Step<&mut Channel> {
        self.all.get_mut(id.0 as usize).map_or_else(misshapen, Ok)
    }

    fn file(&self, descriptor: i64) -> io::Result<&File> {
        let file = self
            .files
            .get((descriptor - FIRST_FILE) as usize)
            .and_then(Option::as_ref);
        file.ok_or_else(|| io::Error::other("Bad file descriptor"))
    }

    fn close(&mut self, descriptor: i64) {
        self.files
            .get_mut((descriptor - FIRST_FILE) as usize)
            .map(Option::take);
    }
}

impl Runtime<'_> {
    /// `flags` is a list of `Stdlib.open_flag`.
    fn open(&mut self, path: &str, mut flags: Value, permissions: u32) -> Step<i64> {
        let mut has = [false; 9];
        while is_object(flags) {
            let flag = *self.heap.field(flags, 0)?;
            *has.get_mut(i64::from_value(&self.heap, flag)? as usize)
                .map_or_else(misshapen, Ok)? = true;
            flags = *self.heap.field(flags, 1)?;
        }
        let [_, writes, appends, creates, truncates, is_new, ..] = has;
        let mut options = OpenOptions::new();
        options
            .read(!writes && !appends)
            .write(writes)
            .append(appends);
        options
            .create(creates)
            .truncate(truncates)
            .create_new(creates && is_new);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, permissions);
        let file = self.at_path(path, options.open(path))?;
        self.channels.files.push(Some(file));
        Ok(FIRST_FILE + self.channels.files.len() as i64 - 1)
    }

    pub(super) fn output(&mut self, id: &Native, bytes: &[u8]) -> Step<()> {
        let channel = self.channels.get(id)?;
        channel.buffer.extend(bytes);
        if channel.buffer.len() >= BUFFER_SIZE || channel.descriptor == CLOSED {
            self.flush(id)
        } else {
            Ok(())
        }
    }

    fn flush(&mut self, id: &Native) -> Step<()> {
        let channel = self.channels.get(id)?;
        let (descriptor, bytes) = (
            channel.descriptor,
            Vec::from(std::mem::take(&mut channel.buffer)),
        );
        channel.offset += bytes.len() as i64;
        let result = match descriptor {
            _ if bytes.is_empty() => Ok(()),
            1 => self.out.write_all(&bytes).and_then(|()| self.out.flush()),
            2 => io::stderr().write_all(&bytes),
            _ => self
                .channels
                .file(descriptor)
                .and_then(|mut file| file.write_all(&bytes)),
        };
        self.system(result)
    }

    /// Reads more, and tells whether there was any.
    fn refill(&mut self, id: &Native) -> Step<bool> {
        let mut bytes = vec![0; BUFFER_SIZE];
        let count = match self.channels.get(id)?.descriptor {
            0 => io::stdin().read(&mut bytes),
            descriptor => self
                .channels
                .file(descriptor)
                .and_then(|mut file| file.read(&mut bytes)),
        };
        let count = self.system(count)?;
        let channel = self.channels.get(id)?;
        channel.buffer.extend(&bytes[..count]);
        channel.offset += count as i64;
        Ok(count > 0)
    }

    pub(super) fn input_byte(&mut self, id: &Native) -> Step<u8> {
        loop {
            if let Some(byte) = self.channels.get(id)?.buffer.pop_front() {
                return Ok(byte);
            }
            if !self.refill(id)? {
                return self.raise(Exception::EndOfFile);
            }
        }
    }

    fn seek(&mut self, id: &Native, position: i64) -> Step<()> {
        if self.channels.get(id)?.is_output {
            self.flush(id)?;
        }
        let descriptor = self.channels.get(id)?.descriptor;
        let file = self.channels.file(descriptor);
        let result = file.and_then(|mut file| file.seek(SeekFrom::Start(position as u64)));
        self.system(result)?;
        let channel = self.channels.get(id)?;
        channel.buffer.clear();
        channel.offset = position;
        Ok(())
    }

    fn size(&mut self, id: &Native) -> Step<i64> {
        let descriptor = self.channels.get(id)?.descriptor;
        let metadata = self.channels.file(descriptor).and_then(File::metadata);
        Ok(self.system(metadata)?.len() as i64)
    }
}
