//! What each command does.

use std::time::Instant;

use trielog::{Limits, Observer, Relation};

use super::command::{self, Command, Measure, Request};
use super::complete::Names;
use super::line::Line;
use super::screen::Screen;
use super::version::Version;
use super::versions::Versions;
use super::{diff, proofs, query, rules};
use trielog::command::args::Args;
use trielog::command::console::Console;
use trielog::command::failure::Failure;
use trielog::command::report::{self, Stage, Stages};
use trielog::command::signals::Signals;
use trielog::command::style::visible;
use trielog::command::{check_unused, program, snapshot};

pub struct Session<'a> {
    console: &'a Console,
    screen: Screen<'a>,
    versions: Versions,
}

impl<'a> Session<'a> {
    pub fn new(versions: Versions, console: &'a Console) -> Self {
        Self {
            console,
            screen: Screen::new(console),
            versions,
        }
    }

    /// The name of the current version.
    pub fn name(&self) -> &str {
        self.versions.current_name()
    }

    pub fn names(&self) -> Names {
        let relations = self.versions.current().db.program().relations();
        let versions = self.versions.names().map(|name| visible(name.as_bytes()));
        Names {
            relations: Vec::from_iter(relations.iter().map(|it| it.name().to_owned())),
            versions: versions.collect(),
        }
    }

    /// Runs a command, which changes nothing unless all goes well.
    pub fn run(
        &mut self,
        Request { command, measure }: Request<'_>,
        line: &Line,
        signals: &Signals,
    ) -> Result<(), Failure> {
        let started = Instant::now();
        let observer = Observer::new(measure.is_some(), self.console.progress());
        let limits = self.versions.args().limits(started);
        let limits = limits.cancel(&signals.cancel).observer(&observer);
        self.console.start_status();
        let outcome = self.apply(command, line, &limits, signals);
        self.console.end_status();
        match outcome {
            Ok(()) if command.is_change() => self.versions.record(line),
            Ok(()) => self.versions.keep(),
            Err(_) => self.versions.roll_back(),
        }

        // A command that had to be stopped is the one whose measures matter most.
        let report = observer.take_report();
        let has_run = outcome.is_ok() || report.rules().next().is_some();
        let printed = match measure.filter(|_| has_run) {
            Some(Measure::Plans) => self.screen.print(report::plans(&report)),
            Some(Measure::Profile) => {
                let mut stages = Stages::since(started);
                stages.end(Stage::Command);
                self.screen.print(report::profile(&report, &stages))
            }
            None => Ok(()),
        };
        outcome.and(printed)
    }

    /// Works on a clone of the current version, which then takes its place.
    fn apply(
        &mut self,
        command: Command<'_>,
        line: &Line,
        limits: &Limits,
        signals: &Signals,
    ) -> Result<(), Failure> {
        let (args, console, screen) = (self.versions.args(), self.console, self.screen);
        let (mut next, mut tables) = (self.versions.current().clone(), Vec::new());
        next.db.set_limits(limits.clone());
        let program = next.db.program();
        match command {
            Command::Insert(fact) => {
                let (relation, row) = program.fact(fact.datalog())?;
                next.db.insert(&relation, row)?;
            }
            Command::Retract(fact) => {
                let (relation, row) = program.fact(fact.datalog())?;
                if !next.db.remove(&relation, row)? {
                    let place = line.location();
                    console.caution(format_args!(
                        "the fact at {place} is not given, so nothing was retracted"
                    ));
                }
            }
            Command::Add(text) => next.add(text, &args, console)?,
            Command::Query(text) => {
                tables.push(query::ask(&next, text, screen.max_rows(), limits)?)
            }
            Command::Relations => screen.print_each(program.relations().iter().map(heading))?,
            Command::Size(relation) => {
                let size = next.db.len(&next.relation(relation)?)?;
                screen.print(format_args!("{}\t{size}", relation.text))?;
            }
            Command::Rules(head) => tables.push(rules::list(&next, head)?),
            Command::DropRule(number) => next.drop_rule(&rules::find(&program, number)?)?,
            Command::Versions => screen.print_each(self.versions.names())?,
            Command::Fork(name) => return self.versions.fork(name),
            Command::Switch(name) => return self.versions.switch(name),
            Command::DropVersion(name) => return self.versions.discard(name),
            Command::Diff(name, only) => {
                let mut old = self.versions.find(name)?.clone();
                old.db.set_limits(limits.clone());
                tables = diff::between(&old, &next, only, screen.max_rows(), limits)?;
                // Later forks of `old` share what it has just derived.
                self.versions.insert(name.text, old);
            }
            Command::Merge(name) => self.versions.merge(&mut next, name)?,
            Command::Undo => {
                let undone = self.versions.undo(line)?;
                return screen.note(format_args!("undid {undone}"));
            }
            Command::Why(text) => proofs::explain(&next.db, text, &args, screen)?,
            Command::WhyNot(fact) => {
                let (relation, row) = program.fact(fact.datalog())?;
                screen.print(next.db.explain_absence(&relation, row)?)?;
            }
            Command::Rehearse(name) => {
                let relation = name.map(|name| next.relation(name)).transpose()?;
                next.db.rehearse(relation.as_ref())?;
            }
            Command::Rows(count) => self.screen.set_max_rows(count)?,
            Command::Load(relation, file) => {
                let relation = next.relation(relation)?;
                console.status(format_args!("reading {}", relation.name()));
                console.warn(&next.db.load(&relation, file)?);
            }
            Command::Write(relation, file) => {
                let relation = next.relation(relation)?;
                console.status(format_args!("writing {}", relation.name()));
                console.warn(&signals.writing(|| next.db.save(&relation, file))?);
            }
            Command::Save(file) => {
                check_unused(file, &program, &args)?;
                let may_drop = self.versions.knows_file(file);
                snapshot::save(&self.versions.snapshot(), file, may_drop, console, signals)?;
                self.versions.note_file(file);
                return Ok(());
            }
            Command::Open(file) => {
                let mut args = Args::clone(&args);
                self.versions
                    .open(snapshot::open(file, &mut args, console)?, file)?;
                self.versions.set_args(args);
                return Ok(());
            }
            Command::Reload => self.reload(&mut next, line)?,
            Command::Help => screen.print(command::help())?,
            Command::Quit => {}
        }
        // Every version is left evaluated, so this does nothing unless the command changed it.
        next.db.evaluate()?;
        console.warn(&next.db.take_warnings());
        screen.print_tables(&tables, line, &Limits::new().cancel(&signals.cancel))?;
        self.versions.replace_current(next);
        Ok(())
    }

    fn reload(&mut self, next: &mut Version, line: &Line) -> Result<(), Failure> {
        let (mut args, console) = (Args::clone(&self.versions.args()), self.console);
        if args.program.is_none() {
            return Err(line
                .whole()
                .error("the shell was started without a program file"));
        }
        console.status(format_args!("reading the program and its inputs"));
        let is_lossy = next.reload(&program::read(&mut args, console)?, &args, console)?;
        next.db.evaluate()?;
        if is_lossy {
            let name = self.versions.copy_current();
            console.say(format_args!(
                "note: the version `{name}` keeps all that was there before the reload\n"
            ));
        }
        self.versions.set_args(args);
        Ok(())
    }
}

/// The name of a relation, and the name and the primitive type of each column.
fn heading(relation: &Relation) -> String {
    let columns: Vec<_> = relation
        .columns()
        .map(|(name, ty)| format!("{name}: {ty}"))
        .collect();
    format!("{}({})", relation.name(), columns.join(", "))
}
