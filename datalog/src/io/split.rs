//! Reads one text file on several processes, each of which parses its own blocks.
//!
//! In each round the processes take consecutive blocks, and tell each other which values of theirs
//! have no codes. All then add those in the order of the file, so the codes are agreed, and are the
//! ones that a single reader would give. Only rows that the fast path accepts are read in this way.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use trielog_trie::wire::Reader;

use super::batch::{self, Batch};
use super::blocks::MAX_LINE;
use super::plain::Dialect;
use super::{Format, Input, encoding};
use crate::error::Error;
use crate::value::Type;

/// Every process reads the lines that start in so many bytes, which tell what kind of file it is.
const HEAD_BYTES: u64 = encoding::START as u64;

/// The processes that read a file together.
pub struct Readers<'a> {
    /// The position of this one.
    pub index: usize,
    /// How many they are.
    pub count: usize,
    /// The bytes that a process parses at a time.
    pub block_bytes: u64,
    /// Gives every process some bytes, and returns what each has given.
    pub gather: &'a mut dyn FnMut(Vec<u8>) -> Result<Vec<Vec<u8>>, Error>,
}

impl Input<'_> {
    /// Hands this process's rows to `row`. Returns `false`, on all processes alike, if the file has
    /// anything irregular. Each must then read it from the start, which also reports its faults.
    pub fn read_split(
        self,
        path: &Path,
        readers: &mut Readers<'_>,
        mut row: impl FnMut(&[u64]),
    ) -> Result<bool, Error> {
        let (relation, index) = (self.relation, readers.index as u64);
        let is_flat = relation.arity() > 0 && relation.types().all(|ty| ty != Type::Record);
        let dialect = Dialect::of(self.options, relation.declaration());
        let Some(dialect) = dialect.filter(|_| is_flat && self.options.format == Format::Plain)
        else {
            return Ok(false);
        };
        let head = Input {
            warnings: &mut Vec::new(),
            proceed: &mut *self.proceed,
            ..self
        };
        let opened = head.read_head(path, &mut |keys| {
            if index == 0 {
                row(keys);
            }
        });
        let verdicts = (readers.gather)(vec![opened.is_some().into()])?;
        let Some((mut file, size)) = opened.filter(|_| verdicts.iter().all(|it| it == &[1])) else {
            return Ok(false);
        };
        let (block, mut start) = (readers.block_bytes, HEAD_BYTES);
        while start < size {
            (self.proceed)()?;
            let text = lines_from(&mut file, start + index * block, block).ok();
            let mut batch = text
                .as_deref()
                .and_then(|text| Batch::routine(text, dialect, relation));
            let mut news = vec![batch.is_some().into()];
            if let Some((batch, text)) = batch.as_ref().zip(text.as_deref()) {
                batch.list_new_values(text, &mut news);
            }
            let all = (readers.gather)(news)?;
            if all.iter().any(|news| news.first() != Some(&1)) {
                return Ok(false);
            }
            (all.iter()).for_each(|news| batch::add_values(Reader(&news[1..]), relation));
            if let Some((batch, text)) = batch.as_mut().zip(text.as_deref()) {
                for run in std::mem::take(&mut batch.runs) {
                    batch.rows(&run, text, relation).for_each(&mut row);
                }
            }
            start += readers.count as u64 * block;
        }
        Ok(true)
    }

    /// Reads the first lines. If they are regular, returns the file and its size.
    fn read_head(self, path: &Path, row: &mut impl FnMut(&[u64])) -> Option<(File, u64)> {
        let mut file = File::open(path).ok()?;
        let (size, head) = (
            file.metadata().ok()?.len(),
            lines_from(&mut file, 0, HEAD_BYTES).ok()?,
        );
        if size <= head.len() as u64 || encoding::binary_format(&head[..encoding::START]).is_some()
        {
            return None;
        }
        let (warnings, arity, mut rows) = (&mut Vec::new(), self.relation.arity(), 0);
        let input = Input {
            warnings: &mut *warnings,
            proceed: &mut *self.proceed,
            ..self
        };
        let columns = input.read_stream(&mut &head[..], &mut |keys| {
            rows += 1;
            row(keys);
        });
        (columns.ok()? == arity && warnings.is_empty() && rows > 0).then_some((file, size))
    }
}

/// The lines that start in the `length` bytes from `start`, each with its line feed.
fn lines_from(file: &mut File, start: u64, length: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(start.saturating_sub(1)))?;
    let mut input = BufReader::new(file);
    // The line that has the byte before `start` belongs to an earlier block.
    let passed = match start {
        0 => 0,
        _ => (input.by_ref().take(length + 1).skip_until(b'\n')? as u64).saturating_sub(1),
    };
    let mut text = Vec::with_capacity(length as usize);
    input
        .by_ref()
        .take(length - passed)
        .read_to_end(&mut text)?;
    if text.last().is_some_and(|&last| last != b'\n') {
        let line = memchr::memrchr(b'\n', &text).map_or(0, |end| end + 1);
        input.take(MAX_LINE as u64).read_until(b'\n', &mut text)?;
        if text.len() - line >= MAX_LINE {
            return Err(io::ErrorKind::InvalidData.into());
        } else if text.last() != Some(&b'\n') {
            text.push(b'\n');
        }
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn blocks_of_any_length_share_out_the_lines() {
        let text = b"a\n\nbcd\nefghijklm\nn\nlast";
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text).unwrap();
        for length in 1..=text.len() + 1 {
            let starts = (0..text.len() + 2 * length).step_by(length);
            let blocks = starts.map(|at| lines_from(&mut file, at as u64, length as u64).unwrap());
            let blocks = Vec::from_iter(blocks.filter(|block| !block.is_empty()));
            assert!(blocks.iter().all(|block| block.ends_with(b"\n")));
            assert_eq!(blocks.concat(), [&text[..], b"\n"].concat(), "{length}");
        }
    }
}
