//! A log of the strata that a process has finished, from which a new run resumes.
//!
//! Each process appends to a file of its own, named after all that the results depend on, so no run
//! reads or replaces the log of another job. A record is its length in eight bytes, its hash in
//! sixteen, and its bytes. A log ends at the first record that is cut short or damaged.
//!
//! The processes resume after the last stratum that all of them have from the same run. Two runs of one
//! job may divide a relation by different columns, or give out other numbers by `ord` and `autoinc()`,
//! so their shares do not fit together.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use trielog::command::functors::Linker;
use trielog::shard::{Shard, ValueJournal};
use trielog_language::ir::RelationId;
use trielog_language::transform::partition::Placement;
use trielog_trie::wire::{Reader, Writer};
use twox_hash::XxHash3_128;

use super::parcel::{self, Cutter};
use super::survey::gather_numbers;
use super::{Job, files};
use crate::net::{self, Mesh};
use crate::stop::Stop;

/// A program has thousands of short strata, so the disk is waited for only this often.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// The first byte of a record. Some facts of a relation follow its id.
const FACTS: u8 = 0;
/// The end of a stratum: the run, the values that it has added, and each relation's id and placement.
const END: u8 = 1;

pub struct Checkpoint {
    path: PathBuf,
    file: File,
    /// A random number that all processes of this run share.
    run: u64,
    journal: ValueJournal,
    last_sync: Instant,
}

impl Checkpoint {
    /// Opens this process's log of `job`. `shard` holds the inputs, in the relations `given`.
    pub fn open(
        dir: &Path,
        job: &Job<'_>,
        (shard, given): (&Shard, &[RelationId]),
        mesh: &mut Mesh,
    ) -> Result<Self, Stop> {
        let parts = mesh.gather(fingerprint(job, shard, given)?.to_le_bytes().into())?;
        let name = XxHash3_128::oneshot(&parts.concat());
        let path = dir.join(format!("{name:032x}-{}.log", mesh.index()));
        let random = net::random().map_err(|cause| unusable(&path, &cause))?;
        let run = gather_numbers(mesh, &[XxHash3_128::oneshot(&random) as u64])?[0][0];
        let open = || {
            fs::create_dir_all(dir).map_err(|cause| match cause.kind() {
                io::ErrorKind::AlreadyExists => {
                    io::Error::other(format!("{} is not a folder", dir.display()))
                }
                _ => cause,
            })?;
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
            run,
            journal: shard.journal(),
            last_sync: Instant::now(),
        })
    }

    /// How many strata all processes have saved together. Whatever this one has beyond them is dropped.
    pub fn agree(&mut self, mesh: &mut Mesh) -> Result<usize, Stop> {
        let (mut ends, mut runs) = (vec![0], Vec::new());
        let scanned = for_each_record(&self.file, |record, end| {
            let input = &mut Reader(record);
            if input.byte()? == END {
                ends.push(end);
                runs.push(input.number()?);
            }
            Some(())
        });
        scanned.map_err(|cause| unusable(&self.path, &cause))?;
        let counts = gather_numbers(mesh, &[runs.len() as u64])?.swap_remove(0);
        runs.truncate(counts.into_iter().min().unwrap_or(0) as usize);
        let is_of_one_run = |runs: &&Vec<u64>| runs.iter().all(|&run| run == runs[0]);
        let count = gather_numbers(mesh, &runs)?
            .iter()
            .take_while(is_of_one_run)
            .count();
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
        let restored = for_each_record(&self.file, |record, _| {
            let input = &mut Reader(record);
            if input.byte()? == FACTS {
                let id = parcel::read_id(input)?;
                if wanted.contains(&id) {
                    let mut facts = shard.take_facts(id);
                    facts.add_all(&[], &parcel::read_set(input, shard.relation(id).arity())?);
                    shard.set_facts(id, facts);
                }
                return Some(());
            }
            let _run = input.number()?;
            self.journal.replay(input.string()?)?;
            while !input.0.is_empty() {
                let (id, placement) = (parcel::read_id(input)?, placement_of(input.count()?));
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
        end.number(self.run);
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
            end.count(code_of(placement));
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

/// A hash of all that this process's results depend on.
fn fingerprint(job: &Job<'_>, shard: &Shard, given: &[RelationId]) -> Result<u128, Stop> {
    let (mut hasher, args) = (XxHash3_128::new(), &job.flags.common);
    hasher.write(net::VERSION.as_bytes());
    hasher.write(&job.digest);
    if !job.program.checked_rules().functors.is_empty() {
        hasher.write(&[args.word_size().map_or(u8::MAX, |size| size as u8)]);
        for library in Linker::new(args).files() {
            hasher.write(&files::hash(&library, &job.limits)?.to_le_bytes());
        }
    }
    hasher.write(&shard.translator(0).digest().to_le_bytes());
    for facts in given.iter().map(|&id| shard.facts(id)) {
        hasher.write(&facts.len().to_le_bytes());
        facts.for_each(|row| row.iter().for_each(|key| hasher.write(&key.to_le_bytes())));
    }
    Ok(hasher.finish_128())
}

fn code_of(placement: &Placement) -> usize {
    match placement {
        Placement::Copied => 0,
        Placement::Leader => 1,
        Placement::Divided(column) => 2 + column,
        Placement::Spread(..) | Placement::Meeting(..) => {
            unreachable!("only replicas and stages have heavy blocks")
        }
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
