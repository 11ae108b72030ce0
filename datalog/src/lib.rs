//! A Datalog engine on persistent Patricia tries, for programs in Soufflé's language.
//!
//! A [`Database`] is a value. It forks in O(1), repairs itself after a change, and tells what
//! differs and why.
//!
//! ```
//! use trielog::{Database, Program};
//!
//! let program = Program::parse(
//!     ".decl edge, path(from: number, to: number)
//!      .output path
//!      path(x, y) :- edge(x, y).
//!      path(x, z) :- path(x, y), edge(y, z).",
//! )?;
//! let edge = program.typed::<(i64, i64)>("edge")?;
//! let path = program.typed::<(i64, i64)>("path")?;
//!
//! let mut db = Database::new(&program);
//! db.extend(&edge, [(1, 2), (2, 3)])?;
//! db.evaluate()?;
//!
//! let mut cut = db.clone(); // O(1)
//! cut.remove(&edge, (2, 3))?;
//! let lost: Vec<_> = cut.diff(&db, &path)?.removed().collect();
//! assert_eq!(lost, [(1, 3), (2, 3)]);
//! println!("{}", db.explain(&path, (1, 3))?);
//! # Ok::<(), trielog::Error>(())
//! ```

pub mod build;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod command;
mod control;
mod database;
mod explain;
mod fixpoint;
mod io;
mod join;
pub mod keys;
mod plan;
mod program;
pub mod raw;
mod row;
mod store;
mod tuning;

use trielog_language::{builtin, check, error, ir, source, transform, value};

#[doc(hidden)]
pub use control::Alarm;
#[doc(hidden)]
pub use control::Observer;
pub use control::{Cancel, Limits, Options, Progress, Report, RuleReport};
#[doc(hidden)]
pub use database::shard;
pub use database::{Change, Database, Diff, Edit, Inputs, Outputs, Rows, Snapshot};
pub use database::{Changes, Commit, Feed, Line, Revision, Update};
pub use database::{Memory, RelationMemory};
pub use error::{Diagnostic, Error, ErrorKind};
pub use explain::{Absence, Attempt, Proof};
pub use io::{Column, ColumnSink};
#[doc(hidden)]
pub use program::WrittenRule;
pub use program::{Program, Query, Relation};
#[doc(hidden)]
pub use row::derived;
pub use row::{Field, IntoField, IntoRow, Row};
pub use source::Text;
pub use trielog_language::Preprocessor;
#[cfg(feature = "macros")]
pub use trielog_macros::{Field, Row, include_program};
pub use value::{Record, Type, Value};
