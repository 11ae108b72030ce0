//! Writes rows as delimited text. Other threads print a long output, while this one writes it.

use std::io::{self, Write};
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use super::pipeline::{JOB_BYTES, Pipeline};
use super::print::{Flaw, Page, Printer, Style};
use super::{BYTE_ORDER_MARK, Options, encoding};
use crate::control::Pool;
use crate::error::Diagnostic;
use crate::keys::Cell;
use crate::program::Relation;

/// Small enough to stay in the cache between being printed and being written.
const BLOCK: usize = 128 << 10;
/// The keys of a job until one has ended, and shown how long the rows are.
const FIRST_JOB_KEYS: u64 = 1024;
/// A job whose rows are far longer than those before it stops here, and leaves the rest.
const MAX_PAGE: usize = 4 * JOB_BYTES;

/// Buffers the rows of one relation. They are complete only after [`finish`](Self::finish).
pub(crate) struct RowWriter<'a, W> {
    out: Watched<W>,
    pool: &'a Pool,
    printers: Arc<Printers>,
    /// This thread's own, for the rows that are in no job.
    printer: Printer,
    /// Text that comes before that of any job, and the worst flaw of all that is written.
    page: Page,
    rows: u64,
    /// The rows of the next job, and how many of their keys make a job.
    keys: Vec<u64>,
    job_keys: usize,
    /// Each job gives its page, its keys, and how many of those it has printed.
    jobs: Pipeline<'a, (Page, Vec<u64>, usize)>,
}

/// An output that keeps the bytes by which a reader tells text from other files.
struct Watched<W> {
    out: W,
    start: Vec<u8>,
    /// How many of the next bytes come before the rows.
    lead: usize,
}

impl<W: Write> Watched<W> {
    fn write_all(&mut self, text: &[u8]) -> io::Result<()> {
        let (lead, rows) = text.split_at(self.lead.min(text.len()));
        self.lead -= lead.len();
        let room = encoding::START - self.start.len();
        self.start.extend(&rows[..room.min(rows.len())]);
        self.out.write_all(text)
    }
}

/// The printers that no job is using. They are kept for what they remember.
struct Printers {
    relation: Relation,
    style: Style,
    idle: Mutex<Vec<Printer>>,
}

impl Printers {
    /// The page of the first rows of `keys`, and how many keys those have.
    fn print(&self, keys: &[u64]) -> (Page, usize) {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().pop();
        let mut printer = found.unwrap_or_else(|| Printer::new(&self.relation, &self.style));
        let (mut page, mut printed) = (Page::default(), 0);
        page.text.reserve(JOB_BYTES * 3 / 2);
        for row in keys.chunks_exact(self.relation.arity()) {
            // A row that fails is left to the writing thread, which reports it.
            let length = page.text.len();
            if length >= MAX_PAGE || printer.row(row, &mut page).is_err() {
                page.text.truncate(length);
                break;
            }
            printed += row.len();
        }
        idle().push(printer);
        (page, printed)
    }
}

impl<'a, W: Write> RowWriter<'a, W> {
    pub fn new(out: W, relation: &Relation, options: &Options, pool: &'a Pool) -> Self {
        let style = Style::new(relation, options);
        Self {
            out: Watched {
                out,
                start: Vec::new(),
                lead: 0,
            },
            pool,
            printer: Printer::new(relation, &style),
            printers: Arc::new(Printers {
                relation: relation.clone(),
                style,
                idle: Mutex::default(),
            }),
            page: Page::default(),
            rows: 0,
            keys: Vec::new(),
            job_keys: pool.grain().min(FIRST_JOB_KEYS) as usize,
            jobs: Pipeline::new(pool),
        }
    }

    /// Adds a line that is no tuple.
    pub fn line(&mut self, text: &str) -> io::Result<()> {
        self.catch_up()?;
        self.page.text.extend_from_slice(text.as_bytes());
        self.page.text.push(b'\n');
        Ok(())
    }

    /// Adds rows that another writer has printed and found no flaw in.
    pub fn printed_rows(&mut self, text: &[u8]) -> io::Result<()> {
        self.catch_up()?;
        self.write_page()?;
        self.rows += 1;
        self.out.write_all(text)
    }

    /// Adds a row in stored form.
    #[inline]
    pub fn row(&mut self, keys: &[u64]) -> io::Result<()> {
        let earlier = self.rows;
        self.rows += 1;
        if earlier == 0 {
            self.first_row(keys)?;
        } else if !self.pool.is_worth_splitting(earlier) {
            self.print(keys)?;
        } else {
            self.keys.extend(keys.iter().copied());
            if self.keys.len() >= self.job_keys {
                self.start_job()?;
            }
        }
        Ok(())
    }

    /// Writes and flushes the remaining rows, and names one that would not read back. That is an
    /// error if a value would run into other columns, and otherwise a warning. A single column is
    /// how programs print lines of text, in which tabs and line breaks are meant.
    pub fn finish(mut self) -> io::Result<Option<Diagnostic>> {
        self.catch_up()?;
        self.write_page()?;
        self.out.out.flush()?;
        let relation = &self.printers.relation;
        if self.page.worst.is_none()
            && let Some((what, _)) = encoding::binary_format(&self.out.start)
        {
            let name = relation.name();
            let message =
                format!("`{name}` may not read back: its symbols make the file seem to be {what}");
            let found = Diagnostic::new(message).help("`IO=sqlite` holds any bytes");
            return Ok(Some(found.warning()));
        }
        Ok(self.page.worst.map(|(flaw, keys)| {
            let why = match flaw {
                Flaw::Mark => "a symbol holds a bracket, a comma or another mark that a reader would interpret",
                Flaw::Split => "a number or a record holds the delimiter",
Flaw::Separator => "a symbol holds the delimiter or a line break",
            };
            let is_error = flaw > Flaw::Mark && relation.arity() > 1;
            let (name, verb) = (relation.name(), if is_error { "will" } else { "may" });
            let row = shown(relation, &keys);
            let message = format!("`{name}` {verb} not read back: in the row {row}, {why}");
            let found = Diagnostic::new(message)
                .help("the row was written as it is; give the `.output` the option `rfc4180=true`, which quotes such values");
            if is_error { found } else { found.warning() }
        }))
    }

    #[cold]
    fn first_row(&mut self, keys: &[u64]) -> io::Result<()> {
        // The lines of a frame are not read back.
        self.out.lead = self.page.text.len();
        self.printer.row(keys, &mut self.page)?;
        if self.page.text[self.out.lead..].starts_with(BYTE_ORDER_MARK) {
            self.page.note(Flaw::Mark, keys);
        }
        Ok(())
    }

    #[inline]
    fn print(&mut self, keys: &[u64]) -> io::Result<()> {
        self.printer.row(keys, &mut self.page)?;
        if self.page.text.len() >= BLOCK {
            self.write_page()?;
        }
        Ok(())
    }

    fn print_all(&mut self, keys: &[u64]) -> io::Result<()> {
        let arity = self.printers.relation.arity();
        (keys.chunks_exact(arity.max(1))).try_for_each(|row| self.print(row))
    }

    fn write_page(&mut self) -> io::Result<()> {
        self.out.write_all(&self.page.text)?;
        self.page.text.clear();
        Ok(())
    }

    #[inline(never)]
    fn start_job(&mut self) -> io::Result<()> {
        let (keys, printers) = (mem::take(&mut self.keys), self.printers.clone());
        self.keys.reserve(keys.len());
        self.jobs.push(move || {
            let (page, printed) = printers.print(&keys);
            (page, keys, printed)
        });
        while let Some(done) = self.jobs.pop_ready() {
            self.end_job(done)?;
        }
        Ok(())
    }

    fn end_job(&mut self, (page, keys, printed): (Page, Vec<u64>, usize)) -> io::Result<()> {
        self.write_page()?;
        self.out.write_all(&page.text)?;
        if let Some((flaw, row)) = &page.worst {
            self.page.note(*flaw, row);
        }
        // Rows are taken to be as long as the latest ones.
        self.job_keys =
            (JOB_BYTES as u64 * printed as u64 / page.text.len().max(1) as u64) as usize;
        self.print_all(&keys[printed..])
    }

    /// Brings every row so far into the output or the page.
    fn catch_up(&mut self) -> io::Result<()> {
        while let Some(done) = self.jobs.pop() {
            self.end_job(done)?;
        }
        let keys = mem::take(&mut self.keys);
        self.print_all(&keys)
    }
}

/// A row as a message quotes it.
fn shown(relation: &Relation, keys: &[u64]) -> String {
    let quoted = |cell: &Cell<'_>| {
        let mut text = Vec::new();
        cell.print_with(&mut text, &mut |symbol, out| out.extend_from_slice(symbol));
        crate::error::quoted(&text)
    };
    let (tables, mut cells) = (relation.value_tables(), Vec::new());
    relation.decode(&tables, keys, &mut cells);
    cells.iter().map(quoted).collect::<Vec<_>>().join(", ")
}
