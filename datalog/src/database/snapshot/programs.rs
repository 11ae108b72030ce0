//! The programs of one family, as the texts that were checked and linked to make them.
//!
//! Programs are a tree: each is an earlier one with one more [`Step`]. They are numbered from 1, and 0
//! is the empty program. The form is:
//!
//! - the next id of a relation, the flags `legacy` and `honour-plans`, and a list of the relations
//!   that closures merge;
//! - a list of programs. Each has the number of its parent, a flag for a host rule, a list of
//!   blobs of [`Text::to_bytes`], a list of the texts' files, and a blob with a list of relations.
//!
//! A relation has its name, its id and a list of stored columns. Each of those has its declared
//! position, its place in [`TYPES`], and a flag for whether it is coded.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ahash::AHashMap;
use trielog_trie::wire::{Reader, Writer};

use super::chunks::{Blobs, Sink, read_flags, read_list, read_text, write_flags, write_list};
use super::{Closures, Fault};
use crate::check::Dialect;
use crate::ir::RelationId;
use crate::keys::{Collector, Encoding};
use crate::plan::Layout;
use crate::program::{Compiled, Family, Placement, Relation, RelationIds, Step, StepSource};
use crate::source::Text;
use crate::value::Type;

const TYPES: [Type; 5] = [
    Type::Number,
    Type::Unsigned,
    Type::Symbol,
    Type::Float,
    Type::Record,
];

#[derive(Default)]
pub(super) struct ProgramWriter {
    /// The number of the program that each step led to. The versions keep the steps alive.
    numbers: AHashMap<*const Step, usize>,
    entries: Vec<u8>,
}

impl ProgramWriter {
    /// The number of `program`.
    pub fn add(&mut self, program: &Compiled, sink: &mut Sink) -> Result<usize, Fault> {
        let mut number = 0;
        for step in program.history() {
            if !self.numbers.contains_key(&Arc::as_ptr(step)) {
                self.entries.count(number);
                write_step(step, program, sink, &mut self.entries)?;
            }
            let next = self.numbers.len() + 1;
            number = *self.numbers.entry(Arc::as_ptr(step)).or_insert(next);
        }
        Ok(number)
    }

    /// `member` is any program of the family.
    pub fn finish(self, member: &Compiled, out: &mut Vec<u8>) {
        write_id(out, member.family.ids.detached().fresh());
        let dialect = member.dialect();
        write_flags(out, [dialect.is_legacy, dialect.honours_plans]);
        write_list(out, member.host.merges.keys(), |out, name| {
            out.string(name.as_bytes());
        });
        out.count(self.numbers.len());
        out.extend(self.entries);
    }
}

fn write_step(
    step: &Step,
    program: &Compiled,
    sink: &mut Sink,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    let unsupported = |cause: &str| Err(Fault::Unsupported(cause.to_owned()));
    let (is_view, texts, files) = match &step.source {
        StepSource::Texts(texts, files) => (false, &texts[..], &files[..]),
        StepSource::View(text) => (true, std::slice::from_ref(text), &[][..]),
        StepSource::Rewritten => {
            return unsupported("a program of `Program::optimized` has no text to save");
        }
    };
    let relations = Vec::from_iter(step.relations.iter().map(|&id| &program[id].relation));
    let mut columns = relations.iter().flat_map(|it| &it.declaration().columns);
    if columns.any(|column| column.ty == Type::Record && column.shape.is_none()) {
        return unsupported("a host rule matches records that have no declared type");
    }
    write_flags(out, [is_view]);
    write_list(out, texts, |out, text| write_source(text, sink, out));
    write_list(out, files, |out, file| write_path(out, file));
    let mut bytes = Vec::new();
    write_list(&mut bytes, relations, write_placement);
    sink.blob(&bytes, out);
    Ok(())
}

/// Links all programs again, with the functors and merges of `closures`.
pub(super) fn read<'a>(
    input: &mut Reader<'a>,
    blobs: &'a Blobs,
    values: Arc<Collector>,
    closures: &mut Closures<'_>,
) -> Result<Vec<Arc<Compiled>>, Fault> {
    let (next_id, [is_legacy, honours_plans], merged) = read_head(input).ok_or(Fault::Damaged)?;
    let steps = read_list(input, |input| input.count().zip(read_step(input, blobs)));
    let steps = steps.ok_or(Fault::Damaged)?;
    let mut host = match steps.first() {
        Some((_, (StepSource::Texts(texts, _), _))) => closures(texts).host().clone(),
        _ => closures(&[]).host().clone(),
    };
    if let Some(name) = merged.iter().find(|name| !host.merges.contains_key(*name)) {
        return Err(Fault::Unsupported(format!(
            "`{name}` is merged by a closure, which `open_with` must be given"
        )));
    }
    // Any other merge would change the meaning of facts that have been derived.
    host.merges.retain(|name, _| merged.contains(name));
    let family = Family {
        ids: RelationIds::starting_at(next_id),
        values,
    };
    let dialect = Dialect {
        is_legacy,
        honours_plans,
    };
    let mut programs = vec![Arc::new(Compiled::root(family, host, dialect))];
    for (parent, (source, placements)) in steps {
        let parent = programs.get(parent).ok_or(Fault::Damaged)?;
        let program = parent.replay(source, &placements);
        programs.push(Arc::new(program.map_err(Fault::Program)?));
    }
    Ok(programs)
}

/// Passes over what [`read`] would link.
pub(super) fn skip<'a>(input: &mut Reader<'a>, blobs: &'a Blobs) -> Option<()> {
    read_head(input)?;
    read_list(input, |input| input.count().zip(read_step(input, blobs))).map(drop)
}

fn read_head(input: &mut Reader<'_>) -> Option<(RelationId, [bool; 2], Vec<String>)> {
    Some((
        read_id(input)?,
        read_flags(input)?,
        read_list(input, read_text)?,
    ))
}

fn read_step<'a>(input: &mut Reader<'a>, blobs: &'a Blobs) -> Option<(StepSource, Vec<Placement>)> {
    let [is_view] = read_flags(input)?;
    let mut texts = read_list(input, |input| read_source(input, blobs))?;
    let files = read_list(input, read_path)?;
    let source = match is_view {
        true => StepSource::View(texts.pop()?),
        false => StepSource::Texts(texts, files),
    };
    let placements = read_list(&mut Reader(blobs.read(input)?), read_placement)?;
    Some((source, placements))
}

fn write_placement(out: &mut Vec<u8>, relation: &Relation) {
    out.string(relation.name().as_bytes());
    write_id(out, relation.id());
    write_list(
        out,
        relation.stored_columns(),
        |out, (column, encoding, _)| {
            out.count(column);
            out.count(TYPES.iter().take_while(|&&ty| ty != encoding.ty).count());
            write_flags(out, [encoding.is_coded]);
        },
    );
}

fn read_placement(input: &mut Reader<'_>) -> Option<Placement> {
    let (name, id) = (read_text(input)?, read_id(input)?);
    let columns = read_list(input, |input| {
        let (column, ty) = (input.count()?, *TYPES.get(input.count()?)?);
        let [is_coded] = read_flags(input)?;
        Some((column, Encoding { ty, is_coded }))
    })?;
    let (order, encodings) = columns.into_iter().unzip();
    let layout = Layout { order, encodings };
    Some(Placement { name, id, layout })
}

pub(super) fn write_source(text: &Text, sink: &mut Sink, out: &mut Vec<u8>) {
    sink.blob(&text.to_bytes(), out);
}

pub(super) fn read_source<'a>(input: &mut Reader<'a>, blobs: &'a Blobs) -> Option<Text> {
    Text::from_bytes(blobs.read(input)?)
}

pub(super) fn write_id(out: &mut Vec<u8>, id: RelationId) {
    out.number(id.0.into());
}

pub(super) fn read_id(input: &mut Reader<'_>) -> Option<RelationId> {
    input.number()?.try_into().ok().map(RelationId)
}

pub(super) fn write_path(out: &mut Vec<u8>, path: &Path) {
    out.string(path.as_os_str().as_encoded_bytes());
}

pub(super) fn read_path(input: &mut Reader<'_>) -> Option<PathBuf> {
    let bytes = input.string()?;
    #[cfg(unix)]
    return Some(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into());
    #[cfg(not(unix))]
    return Some(OsStr::new(&*String::from_utf8_lossy(bytes)).into());
}
