//! The rows of a result. All are gathered before any is printed, so that a failure prints none.

use std::cmp::Ordering;

use trielog::{Limits, Rows, Value};

use trielog::command::failure::Failure;

/// The rows between two looks at the limits, unless they hold records, which may be long.
const POLL_ROWS: usize = 4096;

pub struct Table {
    /// A first column that all rows share.
    pub label: Option<String>,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// How many more rows there are than the screen shows.
    pub hidden: usize,
}

/// Which rows and columns of a result are wanted, and in which order.
#[derive(Default)]
pub struct Selection {
    /// The columns to keep, if not all.
    pub columns: Option<Vec<usize>>,
    /// Positions among the kept columns. Ties are sorted by the whole row.
    pub order: Vec<SortKey>,
    pub limit: Option<usize>,
}

pub struct SortKey {
    pub column: usize,
    pub is_descending: bool,
}

impl Table {
    /// The first `max_rows` of the selected `rows`. Where it can, it holds little more than those.
    pub fn gather(
        columns: Vec<String>,
        rows: Rows,
        selection: &Selection,
        max_rows: usize,
        limits: &Limits,
    ) -> Result<Self, Failure> {
        let (all, limit) = (rows.len(), selection.limit.unwrap_or(usize::MAX));
        // Rows that lose a column may become equal, so they can be counted only by keeping them.
        let is_projected = selection.columns.is_some();
        let needed = if is_projected {
            limit
        } else {
            limit.min(max_rows)
        };
        let mut kept = Vec::new();
        let mut room = POLL_ROWS;
        for (position, mut row) in rows.enumerate() {
            if let Some(columns) = &selection.columns {
                row = columns.iter().map(|&it| row[it].clone()).collect();
            }
            if !row.iter().all(Value::is_printable) {
                return Err(Failure::LongRecord);
            }
            let has_records = row.iter().any(|value| matches!(value, Value::Record(_)));
            if has_records || position % POLL_ROWS == POLL_ROWS - 1 {
                limits.check()?;
            }
            kept.push(row);
            if kept.len() == room && (is_projected || needed < all) {
                selection.keep_first(&mut kept, needed);
                room = 2 * kept.len() + POLL_ROWS;
            }
        }
        selection.keep_first(&mut kept, needed);
        let total = if is_projected {
            kept.len()
        } else {
            all.min(limit)
        };
        kept.truncate(max_rows);
        Ok(Self {
            label: None,
            columns,
            hidden: total - kept.len(),
            rows: kept,
        })
    }
}

impl Selection {
    fn keep_first(&self, rows: &mut Vec<Vec<Value>>, count: usize) {
        rows.sort_unstable_by(|a, b| self.compare(a, b));
        if self.columns.is_some() {
            rows.dedup();
        }
        rows.truncate(count);
    }

    fn compare(&self, a: &[Value], b: &[Value]) -> Ordering {
        let by_key = |key: &SortKey| match key.is_descending {
            true => b[key.column].cmp(&a[key.column]),
            false => a[key.column].cmp(&b[key.column]),
        };
        let decided = self.order.iter().map(by_key).find(|it| it.is_ne());
        decided.unwrap_or_else(|| a.cmp(b))
    }
}
