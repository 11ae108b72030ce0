//! A log of the strata that a process has finished, from which a new run resumes.
//!
//! Each process appends to a file of its own, named after all that the results depend on, so no run
//! reads or replaces the log of another job. A record is its length in eight bytes, its hash in
//! sixteen, and its bytes. A log ends at the first record that is cut short or damaged. The processes
//! resume after the last stratum that all of them have.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use trielog::shard::{Shard, ValueJournal};
use trielog_language::ir::RelationId;
use trielog_language::transform::partition::Placement;
use trielog_trie::wire::{Reader, Writer};
use twox_hash::XxHash3_128;

use super::parcel::{self, Cutter};
use super::survey::gather_numbers;
use crate::net::Mesh;
use crate::stop::Stop;

/// A program has thousands of short strata, so the disk is waited for only this often.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// The first byte of a record. Some facts of a relation follow its id.
const FACTS: u8 = 0;
/// The end of a stratum: the values that it has added, and each relation's id and placement.
const END: u8 = 1;

pub struct Checkpoint {
    path: PathBuf,
    file: File,
    journal: ValueJournal,
    last_sync: Instant,
}

impl Checkpoint {
    /// Opens this process's log of the job that has `digest`, and whose inputs `shard` holds.
    pub fn open(
        dir: &Path,
        digest: &[u8],
        (shard, given): (&Shard, &[RelationId]),
        mesh: &mut Mesh,
    ) -> Result<Self, Stop> {
        let mut hasher = XxHash3_128::new();
        hasher.write(crate::net::VERSION.as_bytes());
        hasher.write(digest);
        hasher.write(&shard.translator(0).digest().to_le_bytes());
        for facts in given.iter().map(|&id| shard.facts(id)) {
            hasher.write(&facts.len().to_le_bytes());
            facts.for_each(|row| row.iter().for_each(|key| hasher.write(&key.to_le_bytes())));
        }
        let job = XxHash3_128::oneshot(
            &mesh
                .gather(hasher.finish_128().to_le_bytes().into())?
                .concat(),
        );
        let path = dir.join(format!("{job:032x}-{}.log", mesh.index()));
        let open = || {
            fs::create_dir_all(dir)?;
            let file = File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(&path)?;
            match file.try_lock() {
                Err(fs::TryLockError::WouldBlock) => {
                    Err(io::Error::other("another run is using it"))
                }
                // Some file systems have no locks.
                _ => Ok(file),
            }
        };
        Ok(Self {
            file: open().map_err(|cause| unusable(&path, &cause))?,
            path,
            journal: shard.journal(),
            last_sync: Instant::now(),
        })
    }

    /// How many strata all processes have saved. Whatever this one has beyond them is dropped.
    pub fn agree(&mut self, mesh: &mut Mesh) -> Result<usize, Stop> {
        let mut ends = vec![0];
        let scanned = for_each_record(&self.file, |record, end| {
            ends.extend((record.first() == Some(&END)).then_some(end));
            Some(())
        });
        scanned.map_err(|cause| unusable(&self.path, &cause))?;
        let counts = gather_numbers(mesh, &[ends.len() as u64 - 1])?.swap_remove(0);
        let count = counts.into_iter().min().unwrap_or(0) as usize;
        (self.file.set_len(ends[count])).map_err(|cause| unusable(&self.path, &cause))?;
        Ok(count)
    }

    /// Gives `shard` the saved values, and the facts of the relations in `wanted`, which it must lack.
    /// Returns where those are.
    pub fn restore(
        &mut self,
        shard: &mut Shard,
        wanted: &[RelationId],
    ) -> Result<Vec<(RelationId, Placement)>, Stop> {
        let mut placements = Vec::new();
        let read_id = |input: &mut Reader<'_>| input.number()?.try_into().ok().map(RelationId);
        let restored = for_each_record(&self.file, |record, _| {
            let input = &mut Reader(record);
            if input.byte()? == FACTS {
                if let Some(&id) = wanted
                    .iter()
                    .find(|&&id| Some(id) == read_id(&mut input.clone()))
                {
                    read_id(input)?;
                    let mut facts = shard.take_facts(id);
                    facts.add_all(&[], &parcel::read_set(input, shard.relation(id).arity())?);
                    shard.set_facts(id, facts);
                }
                return Some(());
            }
            self.journal.replay(input.string()?)?;
            while !input.0.is_empty() {
                let (id, placement) = (read_id(input)?, placement_of(input.count()?));
                placements.extend(wanted.contains(&id).then_some((id, placement)));
            }
            Some(())
        });
        restored.map_err(|cause| unusable(&self.path, &cause))?;
        Ok(placements)
    }

    /// Appends a stratum.
    pub fn save(
        &mut self,
        shard: &Shard,
        relations: &[(RelationId, Placement)],
    ) -> Result<(), Stop> {
        self.append(shard, relations)
            .map_err(|cause| unusable(&self.path, &cause))
    }

    fn append(&mut self, shard: &Shard, relations: &[(RelationId, Placement)]) -> io::Result<()> {
        let mut end = vec![END];
        end.string(&self.journal.additions());
        for (id, placement) in relations {
            let (mut facts, mut cutter) = (shard.facts(*id).clone(), Cutter::default());
            while let Some(piece) = cutter.take(&mut facts) {
                let mut record = vec![FACTS];
                record.number(id.0.into());
                parcel::write_set(&piece, &mut record);
                cutter.note(piece.len(), record.len());
                self.write(&record)?;
            }
            end.number(id.0.into());
            end.count(match placement {
                Placement::Divided(column) => 2 + column,
                other => usize::from(*other == Placement::Leader),
            });
        }
        self.write(&end)?;
        if self.last_sync.elapsed() >= SYNC_INTERVAL {
            self.file.sync_data()?;
            self.last_sync = Instant::now();
        }
        Ok(())
    }

    fn write(&mut self, record: &[u8]) -> io::Result<()> {
        let (length, hash) = (record.len() as u64, XxHash3_128::oneshot(record));
        (self.file).write_all(&[&length.to_le_bytes()[..], &hash.to_le_bytes(), record].concat())
    }
}

fn placement_of(code: usize) -> Placement {
    match code {
        0 => Placement::Copied,
        1 => Placement::Leader,
        _ => Placement::Divided(code - 2),
    }
}

/// Visits each whole record, with the position after it. `visit` fails if it makes no sense of one.
fn for_each_record(file: &File, mut visit: impl FnMut(&[u8], u64) -> Option<()>) -> io::Result<()> {
    let (size, mut input) = (file.metadata()?.len(), BufReader::new(file));
    let (mut position, mut record) = (input.seek(SeekFrom::Start(0))?, Vec::new());
    let (mut length, mut hash) = ([0; 8], [0; 16]);
    let head = (length.len() + hash.len()) as u64;
    while size - position >= head {
        input.read_exact(&mut length)?;
        input.read_exact(&mut hash)?;
        let length = u64::from_le_bytes(length);
        if length > size - position - head {
            break;
        }
        record.resize(length as usize, 0);
        input.read_exact(&mut record)?;
        if XxHash3_128::oneshot(&record) != u128::from_le_bytes(hash) {
            break;
        }
        position += head + length;
        visit(&record, position)
            .ok_or_else(|| io::Error::other("it does not fit this run; delete it"))?;
    }
    Ok(())
}

fn unusable(path: &Path, cause: &io::Error) -> Stop {
    Stop::fault(format!(
        "cannot use the checkpoint {}: {cause}",
        path.display()
    ))
}
