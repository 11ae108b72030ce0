//! Reads JSON Lines, holding one line at a time.

use std::io::{BufRead, BufReader, Read};

use serde::de::DeserializeSeed;

use super::read::{Fault, POLL_BYTES, Tuples};
use crate::error::Error;
use crate::io::{BYTE_ORDER_MARK, Input};
use crate::keys::Cell;

pub(in crate::io) fn read_lines(
    input: Input<'_>,
    stream: &mut dyn Read,
    row: &mut dyn FnMut(&[Cell<'_>]),
) -> Result<usize, Error> {
    let mut stream = BufReader::new(stream).take(POLL_BYTES);
    let (mut tuples, mut buffer) = (Tuples::new(input, row), Vec::new());
    for number in 1.. {
        buffer.clear();
        while !buffer.ends_with(b"\n") {
            if stream.limit() == 0 {
                (tuples.input.proceed)()?;
                stream.set_limit(POLL_BYTES);
            }
            let read = stream.read_until(b'\n', &mut buffer);
            if read.map_err(|cause| tuples.input.unreadable(cause))? == 0 {
                break;
            }
        }
        let unmarked = buffer.strip_prefix(BYTE_ORDER_MARK).filter(|_| number == 1);
        let line = unmarked.unwrap_or(&buffer).trim_ascii_end();
        if buffer.is_empty() {
            break;
        } else if line.is_empty() {
            continue;
        }
        let mut json = serde_json::Deserializer::from_slice(line);
        json.disable_recursion_limit();
        let values = tuples.seed().deserialize(&mut json);
        if let Err(cause) = values.and_then(|values| json.end().and_then(|()| tuples.add(values))) {
            return tuples.finish(Err(Fault {
                cause,
                number,
                line,
                layout: "one whole tuple on each line",
            }));
        }
    }
    tuples.finish(Ok(()))
}
