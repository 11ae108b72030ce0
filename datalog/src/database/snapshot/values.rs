//! The codes of symbols, records and large numbers, and the numbers of `autoinc()`.
//!
//! Codes are restored as they were, so keys need no translation and `ord` keeps its results. How a
//! value becomes a key (`keys/codec.rs`, `keys/record.rs`), and which keys name a match of `autoinc()`,
//! are therefore part of the format.
//!
//! A table is a list of blobs, each a *page* with the entries in one range of [`PAGE`] codes. The codes
//! count up from 0 through all pages. An entry starts with a number. If that is 0, the next tells how
//! many codes are not in use. For a symbol it is otherwise one more than the length of the prefix that
//! it shares with the entry before, and the rest follows as a string (front coding). For a row of words
//! it is one more than their number, and they follow as signed numbers.
//!
//! The tables come in this order: that of `autoinc()`; a list of tables of words, each after 0 for
//! the large numbers or one more than the arity of its records; and the symbols.

use trielog_trie::wire::{Reader, Writer};

use super::chunks::{Blobs, Sink, read_list, write_list};
use crate::keys::{Census, Restored, TableId, ValueTables};

const PAGE: u64 = 1024;
const GAP: usize = 0;

/// Writes the values in `held`, or without it all. The codes of the others become gaps.
pub(super) fn write(
    tables: &ValueTables,
    held: Option<&Census>,
    sink: &mut Sink,
    out: &mut Vec<u8>,
) {
    let is_held = |id, code| held.is_none_or(|held| held.has(id, code));
    let (matches, next) = tables.listed_matches(held);
    let matches = matches.iter().map(|(number, keys)| (*number, &keys[..]));
    write_table((matches, next), write_words, sink, out);
    write_list(out, tables.word_tables(), |out, id| {
        out.count(match id {
            TableId::Records(arity) => arity + 1,
            _ => 0,
        });
        let (rows, next) = tables.listed_words(id);
        let rows = rows.filter(|&(code, _)| is_held(id, code));
        write_table((rows, next), write_words, sink, out);
    });
    let (symbols, next) = tables.listed_symbols();
    let symbols = symbols.filter(|&(code, _)| is_held(TableId::Symbols, code));
    write_table((symbols, next), write_symbol, sink, out);
}

/// Passes over what [`read`] would restore.
pub(super) fn skip<'a>(input: &mut Reader<'a>, blobs: &'a Blobs) -> Option<()> {
    let table = |input: &mut Reader<'a>| read_list(input, |input| blobs.read(input)).map(drop);
    table(input)?;
    read_list(input, |input| input.count().and_then(|_| table(input)))?;
    table(input)
}

pub(super) fn read<'a>(input: &mut Reader<'a>, blobs: &'a Blobs) -> Option<Restored> {
    let mut tables = Restored::default();
    read_table(input, blobs, read_words, |at, keys| {
        tables.counted(at, keys)
    })?;
    read_list(input, |input| {
        let (id, width) = match input.count()?.checked_sub(1) {
            None => (TableId::Numbers, 1),
            Some(arity @ ..=ValueTables::MAX_FIELDS) => (TableId::Records(arity), arity),
            Some(_) => return None,
        };
        read_table(input, blobs, read_words, |code, words| {
            let fits = words.is_none_or(|words| words.len() == width);
            fits.then(|| tables.words(id, code, words))?
        })
    })?;
    read_table(input, blobs, read_symbol, |code, text| {
        tables.symbol(code, text)
    })?;
    Some(tables)
}

/// `write` is given each entry, and the one before it in its page. `end` is the next code.
fn write_table<'a, T: 'a>(
    (entries, end): (impl Iterator<Item = (u64, &'a [T])>, u64),
    write: impl Fn(&mut Vec<u8>, &[T], &[T]),
    sink: &mut Sink,
    out: &mut Vec<u8>,
) {
    let (mut entries, mut next) = (entries.peekable(), 0);
    let (mut pages, mut count) = (Vec::new(), 0);
    let skip = |bytes: &mut Vec<u8>, codes: u64| {
        if codes > 0 {
            bytes.count(GAP);
            bytes.number(codes);
        }
    };
    while next < end {
        let (mut bytes, mut before) = (Vec::new(), &[][..]);
        let page = entries.peek().map_or(0, |(code, _)| code / PAGE);
        while let Some((code, entry)) = entries.next_if(|(code, _)| code / PAGE == page) {
            skip(&mut bytes, code - std::mem::replace(&mut next, code + 1));
            write(&mut bytes, entry, std::mem::replace(&mut before, entry));
        }
        if entries.peek().is_none() {
            skip(&mut bytes, end - std::mem::replace(&mut next, end));
        }
        sink.blob(&bytes, &mut pages);
        count += 1;
    }
    out.count(count);
    out.extend(pages);
}

/// `read` turns the entry before into the next, given one less than its first number. `restore` is
/// given each entry with its code, and last the next code alone.
fn read_table<'a, T>(
    input: &mut Reader<'a>,
    blobs: &'a Blobs,
    read: impl Fn(&mut Reader<'_>, usize, &mut Vec<T>) -> Option<()>,
    mut restore: impl FnMut(u64, Option<&[T]>) -> Option<()>,
) -> Option<()> {
    let mut code = 0_u64;
    for _ in 0..input.number()? {
        let (mut bytes, mut entry) = (Reader(blobs.read(input)?), Vec::new());
        while !bytes.0.is_empty() {
            if let Some(first) = bytes.count()?.checked_sub(1) {
                read(&mut bytes, first, &mut entry)?;
                restore(code, Some(&entry))?;
                code += 1;
            } else {
                code = code.checked_add(bytes.number()?)?;
            }
        }
    }
    restore(code, None)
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
