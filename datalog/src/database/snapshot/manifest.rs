//! The blob from which all others are reached.
//!
//! A *family* is the versions that descend from one `Program`, and so share codes and relation ids.
//! The manifest has a blob with the note; a list of families, each with its [values](super::values),
//! [programs](super::programs) and [sets](super::sets); and a list of versions, each with its name, the
//! position of its family, the number of its program and its [state](super::versions).

use std::sync::Arc;

use trielog_trie::wire::{Reader, Writer};

use super::chunks::{Blobs, Image, Nodes, Sink, read_list, read_text, write_list};
use super::programs::{self, ProgramWriter};
use super::sets::{SetWriter, Sets};
use super::versions::{VersionReader, VersionWriter};
use super::{Closures, Fault, Snapshot, values};
use crate::database::{Database, Version};
use crate::keys::{Census, Collector, Holdings};
use crate::program::Compiled;

struct FamilyWriter<'a> {
    programs: ProgramWriter,
    sets: SetWriter,
    holdings: Holdings,
    /// Whether no program may rely on values beyond those holdings.
    is_traceable: bool,
    /// The version that was written last.
    latest: &'a Version,
}

pub(super) fn write(snapshot: &Snapshot) -> Result<Image, Fault> {
    let versions = Vec::from_iter(
        snapshot
            .iter()
            .map(|(_, db)| db.version().without_retracted()),
    );
    let (mut sink, mut families) = (Sink::default(), Vec::<FamilyWriter<'_>>::new());
    let (blank, mut states) = (Version::new(Arc::default()), Vec::new());
    states.count(versions.len());
    for ((name, _), version) in snapshot.iter().zip(&versions) {
        let ids = &version.program.family.ids;
        let is_unrelated =
            |it: &&FamilyWriter<'_>| !it.latest.program.family.ids.is_shared_with(ids);
        let position = families.iter().take_while(is_unrelated).count();
        if position == families.len() {
            families.push(FamilyWriter {
                programs: ProgramWriter::default(),
                sets: SetWriter::default(),
                holdings: Holdings::default(),
                is_traceable: true,
                latest: &blank,
            });
        }
        let FamilyWriter {
            programs,
            sets,
            holdings,
            is_traceable,
            latest,
        } = &mut families[position];
        states.string(name.as_bytes());
        states.count(position);
        states.count(programs.add(&version.program, &mut sink)?);
        if !Arc::ptr_eq(&version.program, &latest.program) {
            *is_traceable &= version.program.trace(holdings);
        }
        let sink = &mut sink;
        VersionWriter {
            sets,
            sink,
            holdings,
        }
        .write(version, latest, &mut states);
        *latest = version;
    }
    let mut manifest = Vec::new();
    sink.blob(snapshot.note.as_bytes(), &mut manifest);
    write_list(&mut manifest, families, |out, family| {
        let program = &family.latest.program;
        let tables = program.family.values.leased();
        let held = (family.is_traceable).then(|| Census::take(tables.lasting(), family.holdings));
        values::write(&tables, held.as_ref(), &mut sink, out);
        family.programs.finish(program, out);
        family.sets.finish(out);
    });
    manifest.extend(states);
    sink.finish(&manifest)
}

pub(super) fn read(image: Image, closures: &mut Closures<'_>) -> Result<Snapshot, Fault> {
    let (manifest, (blobs, nodes)) = (image.manifest, image.split());
    let (input, nodes) = (
        &mut Reader(blobs.get(manifest).ok_or(Fault::Damaged)?),
        Arc::new(nodes),
    );
    let note = blobs
        .read(input)
        .and_then(|bytes| str::from_utf8(bytes).ok());
    let (note, count) = note.zip(input.number()).ok_or(Fault::Damaged)?;
    let families = (0..count).map(|_| read_family(input, &blobs, &nodes, closures));
    let mut families = families.collect::<Result<Vec<_>, _>>()?;
    let versions = read_list(input, |input| {
        let name = read_text(input)?;
        let (programs, reader) = families.get_mut(input.count()?)?;
        let program = programs.get(input.count()?)?.clone();
        Some((name, Database::holding(reader.read(input, program)?)))
    });
    Ok(Snapshot {
        versions: versions
            .filter(|_| input.0.is_empty())
            .ok_or(Fault::Damaged)?,
        note: note.to_owned(),
    })
}

fn read_family<'a>(
    input: &mut Reader<'a>,
    blobs: &'a Blobs,
    nodes: &Arc<Nodes>,
    closures: &mut Closures<'_>,
) -> Result<(Vec<Arc<Compiled>>, VersionReader<'a>), Fault> {
    let (values, _lease) = Collector::restored(values::read(input, blobs).ok_or(Fault::Damaged)?);
    let programs = programs::read(input, blobs, values, closures)?;
    let sets = Sets::read(input, blobs, nodes.clone()).ok_or(Fault::Damaged)?;
    let reader = VersionReader::new(blobs, sets, programs[0].clone());
    Ok((programs, reader))
}
