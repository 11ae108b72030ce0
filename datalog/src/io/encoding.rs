//! Tells text from other files, and decompresses it.

use std::io::{self, Cursor, Read};
use std::str::Utf8Error;

use liblzma::read::XzDecoder;

use crate::source::SQLITE_MAGIC;

/// How many bytes decide whether a file is text.
pub const START: usize = 4096;

type Stream<'a> = Box<dyn Read + 'a>;

/// The first bytes of the stream's contents, and the rest.
pub fn decompress<'a>(stream: impl Read + 'a) -> io::Result<(Vec<u8>, Stream<'a>)> {
    let (start, rest) = split(Box::new(stream))?;
    // `niffler` fails on fewer than five bytes, and takes any text that starts with `BZ` for bzip2.
    if start.len() < 5 || binary_format(&start).is_none() {
        return Ok((start, rest));
    }
    let whole = Box::new(Cursor::new(start).chain(rest));
    split(match niffler::sniff(whole).map_err(io::Error::other)? {
        // Its own decoder would stop after the first of several joined streams.
        (whole, niffler::Format::Lzma) => Box::new(XzDecoder::new_multi_decoder(whole)),
        (whole, _) => niffler::get_reader(whole).map_err(io::Error::other)?.0,
    })
}

fn split(mut stream: Stream<'_>) -> io::Result<(Vec<u8>, Stream<'_>)> {
    let mut start = Vec::with_capacity(START);
    stream.by_ref().take(START as u64).read_to_end(&mut start)?;
    Ok((start, stream))
}

/// What a file with this start is, and what to do about it, unless it is text.
pub fn binary_format(start: &[u8]) -> Option<(&'static str, &'static str)> {
    match start {
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, ..] => Some(("UTF-16 or UTF-32", "save it as UTF-8")),
        _ if start.starts_with(SQLITE_MAGIC) => Some(("a SQLite database", "`IO=sqlite` reads it")),
        _ if start.starts_with(b"PAR1") && !is_text(start) => {
            Some(("Parquet", "`IO=parquet` reads it"))
        }
        _ if !is_text(start) => Some((
            "binary, not text",
            "save it as UTF-8 text, which may be compressed with gzip, bzip2, xz or zstd",
        )),
        _ => None,
    }
}

/// Text may be in any 8-bit encoding, but only UTF-8 may have control characters. A NUL passes
/// only as a stray in lines that are otherwise clean.
fn is_text(start: &[u8]) -> bool {
    let is_control = |byte: &u8| matches!(byte, 1..b'\t' | 0x0e..b' ');
    // A character may be cut off at the end, unless that is the end of the file.
    let is_cut = |fault: Utf8Error| fault.error_len().is_none() && start.len() >= START;
    let is_utf8 = str::from_utf8(start).err().is_none_or(is_cut);
    let has_controls = || start.iter().any(is_control);
    if !start.contains(&0) {
        return is_utf8 || !has_controls();
    }
    is_utf8
        && start.contains(&b'\n')
        && !has_controls()
        && memchr::memmem::find(start, &[0, 0]).is_none()
}
