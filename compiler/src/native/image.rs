//! Fills in what the runtime reads: the head of the static data, and the table of call sites.

use std::mem::offset_of;

use ahash::AHashMap;
use trielog_runtime::image::{Image, MAX_DATA_BYTES, Site};

use super::BuildOptions;
use super::code::Code;
use super::data::Data;
use super::survey::Survey;
use crate::Error;
use crate::ir::{Dialect, Program, exception};

pub(super) fn finish(
    survey: &Survey,
    options: &BuildOptions,
    code: &Code,
    data: &mut Data,
) -> Result<(), Error> {
    let program = survey.program;
    let main = program.main()?;
    let (sites, size) = site_table(code, data);
    let kinds = main.params().iter().map(|&param| program.vars.kind(param));
    let mut fields = vec![
        (offset_of!(Image, code_bytes), code.bytes.len() as u64),
        (offset_of!(Image, sites), sites),
        (offset_of!(Image, site_mask), size as u64 - 1),
        (offset_of!(Image, globals), data.traced_globals.0),
        (offset_of!(Image, global_count), data.traced_globals.1),
        (offset_of!(Image, main_kinds), data.kinds(kinds)),
        (
            offset_of!(Image, main_place),
            data.complaint(&main.meta, ""),
        ),
        (
            offset_of!(Image, is_bril),
            (program.dialect == Dialect::Bril).into(),
        ),
        (
            offset_of!(Image, collects_always),
            options.collects_always.into(),
        ),
    ];
    let constants = exception::runtime_constants().map(|constant| data.word(&constant, survey));
    fields.extend((offset_of!(Image, constants)..).step_by(8).zip(constants));
    fields
        .into_iter()
        .for_each(|(offset, word)| data.words[offset / 8] = word);

    let entries =
        (offset_of!(Image, entries) / 8..).zip(program.functions.len()..code.functions.len());
    let first = code
        .functions
        .iter()
        .position(|function| function.2 > 0)
        .unwrap_or(0);
    data.code_pointers.extend(entries.chain([
        (offset_of!(Image, main) / 8, survey.indexes[Program::MAIN]),
        (offset_of!(Image, code) / 8, first),
    ]));
    if 8 * data.words.len() > MAX_DATA_BYTES {
        return Err(Error::new(
            None,
            format!("the constants need more than {MAX_DATA_BYTES} bytes"),
        ));
    }
    Ok(())
}

fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Gives the address and the size of the table, which is at most half full.
fn site_table(code: &Code, data: &mut Data) -> (u64, usize) {
    let size = (2 * code.sites.len()).next_power_of_two();
    let (mut table, mut lists) = (vec![Site::default(); size], AHashMap::new());
    for (site, roots) in &code.sites {
        let list = *lists.entry(roots).or_insert_with(|| {
            let runs = roots.iter().map(|&(distance, count)| pair(distance, count));
            data.append(runs.chain([0]))
        });
        let mut place = Site::hash(site.return_offset) % size;
        while table[place].return_offset != 0 {
            place = (place + 1) % size;
        }
        table[place] = Site {
            roots: list as u32,
            ..*site
        };
    }
    let words = (table.iter()).flat_map(|it| {
        [
            pair(it.return_offset, it.handler),
            pair(it.frame_bytes, it.roots),
        ]
    });
    (data.append(words), size)
}
