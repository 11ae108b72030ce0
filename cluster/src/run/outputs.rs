//! Writing the outputs together.
//!
//! The leader writes every file, with the code that `trielog` uses, so they appear whole or not at all.
//! For a divided relation it asks all processes for their pages, and takes one from each at a time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;

use trielog::command::print;
use trielog::shard::{Page, Pages, Remote, Shard, TextStyle};
use trielog::{Error, ErrorKind, Relation};
use trielog_language::ir::RelationId;
use trielog_trie::wire::{Reader, Writer};

use super::courier::{Courier, malformed};
use super::{Job, parcel};
use crate::stop::Stop;

/// The first byte of a letter during a round of pages. The leader alone gets the rest.
const NO_PAGE: u8 = 0;
const TEXT: u8 = 1;
const FACTS: u8 = 2;

/// The divided results.
pub struct Divided<'a> {
    pub shard: &'a Shard,
    pub courier: RefCell<&'a mut Courier>,
    pub sizes: BTreeMap<RelationId, u64>,
}

impl Job<'_> {
    /// Writes and prints the results. The leader holds all facts of those in `whole`.
    pub(super) fn write(&self, divided: &Divided<'_>, whole: &[RelationId]) -> Result<(), Stop> {
        // The process ends after this, which frees the facts far faster than dropping them.
        let db = std::mem::ManuallyDrop::new(divided.shard.results(whole));
        let (remote, console): (Option<&dyn Remote>, _) = (Some(divided), self.console);
        // Files come first, so that a reader who closes standard output does not lose them.
        console.stage(format_args!("writing the outputs"));
        let saved = match self.signals.writing(|| self.outputs.save_with(&db, remote)) {
            // A row that would not read back fails the run, but only once all is written.
            Err(error) if error.kind() != ErrorKind::Fact => return Err(error.into()),
            saved => saved.map(|warnings| console.warn(&warnings)),
        };
        console.end_status();
        let printed = print::sizes(&db, remote, &self.program.printed_sizes())
            .and_then(|()| print::outputs(&db, remote, &self.outputs, console));
        saved?;
        match printed {
            Err(failure) if !failure.is_closed_pipe() => Err(failure.into()),
            _ => Ok(()),
        }
    }
}

impl Divided<'_> {
    /// Answers the leader's requests. Only a verdict ends this, and it shows as an error.
    pub fn serve(&self) -> Error {
        loop {
            let served = (self.courier.borrow_mut().mesh.gather(Vec::new())).and_then(|letters| {
                self.read_request(Reader(&letters[0]))
                    .ok_or_else(|| malformed(0))
            });
            let outcome = served.and_then(|(id, style)| {
                let sent = self.send_pages(id, style, &mut |_| Ok(()));
                sent.map_err(|cause| cause.downcast().unwrap_or_else(Error::host))
            });
            if let Err(error) = outcome {
                return error;
            }
        }
    }

    fn read_request(&self, mut input: Reader<'_>) -> Option<(RelationId, Option<TextStyle>)> {
        let id = parcel::read_id(&mut input)?;
        let style = input.byte().map(|is_csv| TextStyle {
            is_csv: is_csv == 1,
            delimiter: String::from_utf8_lossy(input.0).into_owned(),
        });
        self.sizes.contains_key(&id).then_some((id, style))
    }

    /// Rounds in which each process sends the leader a page, until none has one.
    fn send_pages(
        &self,
        id: RelationId,
        style: Option<TextStyle>,
        visit: &mut dyn FnMut(Page) -> io::Result<()>,
    ) -> io::Result<()> {
        let Courier {
            mesh, translator, ..
        } = &mut **self.courier.borrow_mut();
        let relation = self.shard.relation(id);
        let mut pages = Pages::new(relation, self.shard.facts(id), style);
        loop {
            let (page, is_leader) = (pages.next(), mesh.index() == 0);
            let kind = match page {
                None => NO_PAGE,
                Some(Page::Text(_)) => TEXT,
                Some(Page::Facts(_)) => FACTS,
            };
            let letters = mesh.swap(|peer| {
                let mut letter = vec![kind];
                match page.as_ref().filter(|_| peer == 0 && !is_leader) {
                    Some(Page::Text(text)) => letter.extend(text),
                    Some(Page::Facts(facts)) => {
                        parcel::pack(translator, 0, relation, facts, &mut letter)
                    }
                    None => {}
                }
                letter
            });
            let letters = letters.map_err(io::Error::other)?;
            if letters.iter().all(|letter| *letter == [NO_PAGE]) {
                return Ok(());
            } else if !is_leader {
                continue;
            }
            page.into_iter().try_for_each(&mut *visit)?;
            for (peer, letter) in letters.iter().enumerate().skip(1) {
                let page = match letter.split_first() {
                    Some((&NO_PAGE, _)) => continue,
                    Some((&TEXT, text)) => Some(Page::Text(text.to_vec())),
                    Some((&FACTS, rest)) => {
                        parcel::unpack(translator, peer, relation, &mut Reader(rest))
                            .map(Page::Facts)
                    }
                    _ => None,
                };
                visit(page.ok_or_else(|| io::Error::other(malformed(peer)))?)?;
            }
        }
    }
}

impl Remote for Divided<'_> {
    fn len(&self, relation: &Relation) -> u64 {
        self.sizes.get(&relation.checked_id()).copied().unwrap_or(0)
    }

    fn for_each_page(
        &self,
        relation: &Relation,
        style: Option<TextStyle>,
        visit: &mut dyn FnMut(Page) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.len(relation) == 0 {
            return Ok(());
        }
        let (id, mut request) = (relation.checked_id(), Vec::new());
        request.number(id.0.into());
        if let Some(style) = &style {
            request.push(style.is_csv.into());
            request.extend(style.delimiter.bytes());
        }
        (self.courier.borrow_mut().mesh.gather(request)).map_err(io::Error::other)?;
        self.send_pages(id, style, visit)
    }
}
