//! The codes of symbols, records and large numbers, and the numbers of `autoinc()`.
//!
//! Codes are restored as they were, so keys need no translation and `ord` keeps its results.
//!
//! A table is a list of blobs, each a *page* of [`PAGE`] codes. An entry of a page starts with a
//! number, which is 0 for a code that is not in use. For a symbol it is otherwise one more than the
//! length of the prefix that it shares with the entry before, and the rest follows as a string (front
//! coding). For a row of words it is one more than their number, and they follow as signed numbers.
//!
//! The tables come in this order: that of `autoinc()`; a list of tables of words, each after 0 for
//! the large numbers or one more than the arity of its records; and the symbols.

use trielog_trie::wire::{Reader, Writer};

use super::chunks::{Blobs, Sink, read_list, write_list};
use crate::keys::{ValueTables, WordTable};

const PAGE: u64 = 1024;
const UNUSED: usize = 0;

pub(super) fn write(tables: &ValueTables, sink: &mut Sink, out: &mut Vec<u8>) {
    let counted = tables.counted_lists();
    let list = |number| Some(&counted[number as usize][..]);
    write_table(counted.len() as u64, list, write_words, sink, out);
    write_list(out, tables.word_tables(), |out, (table, length)| {
        out.count(match table {
            WordTable::Numbers => 0,
            WordTable::Records(arity) => arity + 1,
        });
        write_table(
            length,
            |at| tables.words_at(table, at),
            write_words,
            sink,
            out,
        );
    });
    let symbol = |code| tables.symbol(code);
    write_table(tables.symbol_count(), symbol, write_symbol, sink, out);
}

pub(super) fn read<'a>(input: &mut Reader<'a>, blobs: &'a Blobs) -> Option<ValueTables> {
    let tables = ValueTables::default();
    let count = |number, keys: &[u64]| tables.count(keys) as u64 == number;
    read_table(input, blobs, read_words, count)?;
    read_list(input, |input| {
        let (table, width) = match input.count()?.checked_sub(1) {
            None => (WordTable::Numbers, 1),
            Some(arity @ ..=ValueTables::MAX_FIELDS) => (WordTable::Records(arity), arity),
            Some(_) => return None,
        };
        let restore =
            |at, words: &[u64]| words.len() == width && tables.restore_words(table, at, words);
        read_table(input, blobs, read_words, restore)
    })?;
    let restore = |code, text: &[u8]| tables.restore_symbol(code, text);
    read_table(input, blobs, read_symbol, restore)?;
    Some(tables)
}

/// `write` is given each entry, and the one before it in its page.
fn write_table<'a, T: 'a>(
    length: u64,
    entry: impl Fn(u64) -> Option<&'a [T]>,
    write: impl Fn(&mut Vec<u8>, &[T], &[T]),
    sink: &mut Sink,
    out: &mut Vec<u8>,
) {
    write_list(out, 0..length.div_ceil(PAGE), |out, page| {
        let (mut bytes, mut before) = (Vec::new(), &[][..]);
        for code in page * PAGE..length.min((page + 1) * PAGE) {
            match entry(code) {
                Some(entry) => write(&mut bytes, entry, std::mem::replace(&mut before, entry)),
                None => bytes.count(UNUSED),
            }
        }
        sink.blob(&bytes, out);
    });
}

/// `read` turns the entry before into the next, given one less than its first number.
fn read_table<'a, T>(
    input: &mut Reader<'a>,
    blobs: &'a Blobs,
    read: impl Fn(&mut Reader<'_>, usize, &mut Vec<T>) -> Option<()>,
    mut restore: impl FnMut(u64, &[T]) -> bool,
) -> Option<()> {
    for page in 0..input.number()? {
        let (mut bytes, mut entry, mut code) =
            (Reader(blobs.read(input)?), Vec::new(), page * PAGE);
        while !bytes.0.is_empty() {
            if let Some(first) = bytes.count()?.checked_sub(1) {
                read(&mut bytes, first, &mut entry)?;
                restore(code, &entry).then_some(())?;
            }
            code += 1;
        }
    }
    Some(())
}

fn write_symbol(out: &mut Vec<u8>, text: &[u8], before: &[u8]) {
    let shared = text.iter().zip(before).take_while(|(a, b)| a == b).count();
    out.count(shared + 1);
    out.string(&text[shared..]);
}

fn read_symbol(input: &mut Reader<'_>, shared: usize, text: &mut Vec<u8>) -> Option<()> {
    text.truncate(shared);
    text.extend_from_slice(input.string()?);
    Some(())
}

fn write_words(out: &mut Vec<u8>, words: &[u64], _: &[u64]) {
    out.count(words.len() + 1);
    words.iter().for_each(|&word| out.signed(word));
}

fn read_words(input: &mut Reader<'_>, count: usize, words: &mut Vec<u64>) -> Option<()> {
    words.clear();
    (0..count).try_for_each(|_| input.signed().map(|word| words.push(word)))
}
