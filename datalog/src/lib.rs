//! A Datalog engine on persistent Patricia tries, for programs in Soufflé's language.
//!
//! ```
//! use trielog::{Database, Program, Value};
//!
//! let program = Program::parse(
//!     "reach.dl",
//!     ".decl edge, path(from: number, to: number)
//!      path(x, y) :- edge(x, y).
//!      path(x, z) :- path(x, y), edge(y, z).",
//! )?;
//! let (edge, path) = (program.relation("edge")?, program.relation("path")?);
//!
//! let mut db = Database::new(&program);
//! db.insert(&edge, vec![Value::Number(1), Value::Number(2)])?;
//!
//! let mut fork = db.clone(); // O(1)
//! fork.insert(&edge, vec![Value::Number(2), Value::Number(3)])?;
//! assert_eq!((db.len(&path)?, fork.len(&path)?), (1, 3));
//! # Ok::<(), trielog::Error>(())
//! ```

mod check;
mod codec;
mod database;
mod error;
mod eval;
mod expand;
mod io;
mod ir;
mod plan;
mod program;
mod source;
mod store;
mod syntax;
mod value;

pub use database::{Database, Rows};
pub use error::{Diagnostic, Error, ErrorKind};
pub use eval::{Options, Progress, Report, RuleReport};
pub use program::{Program, Relation};
pub use value::{Type, Value};
