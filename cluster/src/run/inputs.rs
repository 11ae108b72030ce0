//! Reading the inputs together.

use std::path::PathBuf;

use trielog::command::batch::{self, Stdin};
use trielog::shard::{Readers, Shard, Translator};
use trielog::{Error, Relation};
use trielog_trie::wire::{Reader, Writer};

use super::courier::malformed;
use super::{Job, files};
use crate::net::Mesh;
use crate::stop::Stop;

/// The bytes that a process parses at a time: a part of its share of the file, within these bounds.
const MIN_BLOCK_BYTES: u64 = 1 << 10;
const MAX_BLOCK_BYTES: u64 = 1 << 20;

/// Who reads a relation.
enum Reading {
    /// All do. Its files have these sizes.
    Shared(Vec<u64>),
    /// It comes from a stream, or from a file that an output replaces and must be checked against.
    OnLeader,
}

/// A clause that names the first of `paths` that only this process, or only the leader, lacks.
fn missing_file(paths: &[PathBuf], own: &[u64], leaders: &[u64]) -> Option<String> {
    (paths.iter().zip(own).zip(leaders)).find_map(|((path, &own), &leaders)| {
        let path = path.display();
        match (own == files::MISSING, leaders == files::MISSING) {
            (true, false) => Some(format!(": that process has no file {path}")),
            (false, true) => Some(format!(": process 0 has no file that matches {path}")),
            _ => None,
        }
    })
}

impl Job<'_> {
    /// Gives each process some of the input facts. Returns the translator of the codes that they have
    /// not agreed on.
    pub(super) fn load(&self, shard: &mut Shard, mesh: &mut Mesh) -> Result<Translator, Stop> {
        let (inputs, readings) = (
            batch::inputs(&self.flags.common),
            self.readings(shard, mesh)?,
        );
        let (index, count) = (mesh.index(), mesh.processes());
        for (relation, reading) in &readings {
            let Reading::Shared(sizes) = reading else {
                continue;
            };
            let name = relation.name();
            let paths = shard.input_files(&inputs, relation).unwrap_or_default();
            let own = files::sizes(&paths);
            let other = match own.as_ref() == Some(sizes) {
                true => files::first_with_others(&paths, mesh, &self.limits)?,
                false => Some(index),
            };
            if let Some(other) = other {
                let cause = missing_file(&paths, &own.unwrap_or_default(), sizes);
                return Err(Stop::fault(format!(
                    "the input files of `{name}` are not the same on process {other} as on process 0{}",
                    cause.unwrap_or_default()
                )));
            }
            self.console.stage(format_args!("reading {name}"));
            let share = sizes.first().map_or(0, |size| size / count as u64);
            let readers = &mut Readers {
                index,
                count,
                block_bytes: (share / 2).clamp(MIN_BLOCK_BYTES, MAX_BLOCK_BYTES),
                gather: &mut |letter| mesh.gather(letter),
            };
            self.console
                .warn(&shard.load_share(&inputs, relation, readers)?);
        }

        let translator = shard.translator(count);
        if let Some(other) = mesh.first_dissenter(translator.digest().to_le_bytes().into())? {
            return Err(Stop::fault(format!(
                "process {other} has read other values than process 0, so their programs or input files differ"
            )));
        }
        let mut stdin = Stdin::default();
        for (relation, reading) in readings.iter().filter(|_| index == 0) {
            if let Reading::OnLeader = reading {
                self.console
                    .stage(format_args!("reading {}", relation.name()));
                self.console
                    .warn(&shard.load_alone(&inputs, relation, &mut stdin)?);
                stdin.end_turn_of(relation);
            }
        }
        shard.check_outputs(&self.outputs)?;
        Ok(translator)
    }

    /// The relations to read, in order, as the leader sees their files.
    fn readings(&self, shard: &Shard, mesh: &mut Mesh) -> Result<Vec<(Relation, Reading)>, Error> {
        let (all, inputs) = (self.program.inputs(), batch::inputs(&self.flags.common));
        let mut letter = Vec::new();
        if mesh.index() == 0 {
            let replaced = self.outputs.replaced_inputs(self.program, &inputs);
            for relation in batch::needed_inputs(self.program, &self.outputs, &self.flags.common) {
                letter.count(all.iter().take_while(|it| **it != relation).count());
                let sizes = (shard.input_files(&inputs, &relation))
                    .and_then(|paths| files::sizes(&paths))
                    .filter(|_| !replaced.contains(&relation))
                    .unwrap_or_default();
                letter.count(sizes.len());
                sizes.into_iter().for_each(|size| letter.number(size));
            }
        }
        let letter = mesh.gather(letter)?.swap_remove(0);
        let (mut input, mut readings) = (Reader(&letter), Vec::new());
        while !input.0.is_empty() {
            let mut read = || {
                let relation = all.get(input.count()?)?.clone();
                let sizes: Vec<u64> = (0..input.count()?)
                    .map(|_| input.number())
                    .collect::<Option<_>>()?;
                Some((
                    relation,
                    if sizes.is_empty() {
                        Reading::OnLeader
                    } else {
                        Reading::Shared(sizes)
                    },
                ))
            };
            readings.push(read().ok_or_else(|| malformed(0))?);
        }
        Ok(readings)
    }
}
