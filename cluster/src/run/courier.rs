//! Takes facts to the processes that are to hold them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use trielog::shard::{Mail, Post, Translator};
use trielog::{Error, ErrorKind, Relation};
use trielog_language::ir::RelationId;
use trielog_language::transform::partition::Placement;
use trielog_trie::TupleSet;
use trielog_trie::wire::{Reader, Writer};

use super::owners::Owners;
use super::parcel::{self, Cutter};
use crate::net::Mesh;

/// A process that has only its own facts to trade looks for letters this often.
const POLL: Duration = Duration::from_millis(1);

pub struct Courier {
    pub mesh: Mesh,
    pub translator: Translator,
    pub owners: Owners,
    /// How many facts have gone to other processes, each time that they did.
    pub facts_sent: u64,
    /// How many facts a step's replicas and stages may gain here, before it is planned again.
    pub patience: u64,
    /// Whether some process has run out of patience with this step, which it tells by empty letters.
    pub is_halted: bool,
    targets: BTreeMap<RelationId, Target>,
    last_poll: Instant,
}

struct Target {
    relation: Relation,
    placement: Placement,
    cutter: Cutter,
}

pub fn malformed(peer: usize) -> Error {
    Error::plain(
        ErrorKind::Io,
        format!("a message from process {peer} is damaged"),
    )
}

impl Courier {
    pub fn new(mesh: Mesh, translator: Translator) -> Self {
        Self {
            owners: Owners::new(mesh.processes()),
            mesh,
            translator,
            facts_sent: 0,
            patience: u64::MAX,
            is_halted: false,
            targets: BTreeMap::new(),
            last_poll: Instant::now(),
        }
    }

    /// Names the relations that the next epochs have facts for, and where those belong.
    pub fn aim(&mut self, targets: impl Iterator<Item = (Relation, Placement)>) {
        let target = |(relation, placement): (Relation, _)| {
            let (id, cutter) = (relation.checked_id(), Cutter::default());
            (
                id,
                Target {
                    relation,
                    placement,
                    cutter,
                },
            )
        };
        self.targets = targets.map(target).collect();
    }

    /// An epoch in which each process sends `outgoing` where it belongs. Returns what belongs here.
    pub fn deliver(&mut self, outgoing: Mail) -> Result<BTreeMap<RelationId, TupleSet>, Error> {
        let mut held = BTreeMap::<_, TupleSet>::new();
        let mut hold = |id, facts: TupleSet| _ = held.entry(id).or_default().add_all(&[], &facts);
        self.send(outgoing, &mut hold)?;
        while let Some(letters) = self.mesh.wait()? {
            self.open(letters, &mut hold)?;
        }
        Ok(held)
    }

    /// Of facts that every process has, those that belong here.
    pub fn own_part(&mut self, id: RelationId, facts: &TupleSet) -> TupleSet {
        let Target {
            relation,
            placement,
            ..
        } = &self.targets[&id];
        let mut parts = self
            .owners
            .split(&mut self.translator, (relation, placement), facts);
        parts.swap_remove(self.mesh.index())
    }

    /// Sends facts piece by piece, and meanwhile hands those that belong here to `keep`.
    fn send(
        &mut self,
        outgoing: Mail,
        keep: &mut dyn FnMut(RelationId, TupleSet),
    ) -> Result<(), Error> {
        for (id, mut facts) in outgoing {
            while let Some(piece) = self.targets[&id].cutter.take(&mut facts) {
                let Target {
                    relation,
                    placement,
                    cutter,
                } = self.targets.get_mut(&id).expect("it was aimed at");
                let parts = self
                    .owners
                    .split(&mut self.translator, (relation, placement), &piece);
                let mut longest = 0;
                for (peer, part) in parts.into_iter().enumerate().filter(|it| !it.1.is_empty()) {
                    if peer == self.mesh.index() {
                        keep(id, part);
                        continue;
                    }
                    let mut letter = Vec::new();
                    letter.number(id.0.into());
                    parcel::pack(&mut self.translator, peer, relation, &part, &mut letter);
                    longest = longest.max(letter.len());
                    self.facts_sent += part.len();
                    self.mesh.send(peer, letter);
                }
                cutter.note(piece.len(), longest);
                if longest > 0 && !facts.is_empty() {
                    self.poll(keep)?;
                }
            }
        }
        Ok(())
    }

    fn poll(&mut self, keep: &mut dyn FnMut(RelationId, TupleSet)) -> Result<(), Error> {
        self.last_poll = Instant::now();
        let letters = self.mesh.poll()?;
        self.open(letters, keep)
    }

    fn open(
        &mut self,
        letters: Vec<(usize, Vec<u8>)>,
        keep: &mut dyn FnMut(RelationId, TupleSet),
    ) -> Result<(), Error> {
        for (peer, letter) in letters {
            if letter.is_empty() {
                self.is_halted = true;
                continue;
            }
            let mut read = |input: &mut Reader<'_>| {
                let id = parcel::read_id(input)?;
                let relation = &self.targets.get(&id)?.relation;
                Some((
                    id,
                    parcel::unpack(&mut self.translator, peer, relation, input)?,
                ))
            };
            let (id, facts) = read(&mut Reader(&letter)).ok_or_else(|| malformed(peer))?;
            keep(id, facts);
        }
        Ok(())
    }
}

impl Post for Courier {
    /// A plan whose overhead is small beside the stratum's own facts is good enough.
    fn is_halted(&mut self, own: u64, made: u64) -> bool {
        if !self.is_halted && made > self.patience.max(own) {
            self.is_halted = true;
            (self.mesh.peers()).for_each(|peer| self.mesh.send(peer, Vec::new()));
        }
        self.is_halted
    }

    fn trade(&mut self, outgoing: Mail, is_idle: bool) -> Result<Option<Mail>, Error> {
        let (mut arrivals, sent) = (Mail::new(), self.facts_sent);
        self.send(outgoing, &mut |id, facts| arrivals.push((id, facts)))?;
        if is_idle && arrivals.is_empty() {
            let Some(letters) = self.mesh.wait()? else {
                return Ok(None);
            };
            self.open(letters, &mut |id, facts| arrivals.push((id, facts)))?;
        } else if self.facts_sent > sent || self.last_poll.elapsed() >= POLL {
            self.poll(&mut |id, facts| arrivals.push((id, facts)))?;
        }
        Ok(Some(arrivals))
    }
}
