//! What an optimiser knows at one point of a program.
//!
//! An [`Env`] holds aliases, and tables of facts such as `f(x, y) = z` or "`x` is in 0..9". Clone it
//! at a branch, assume facts, ask questions, and [join](Env::join) the clones where control flow
//! meets. It knows no intermediate language: a [`Schema`] names the tables and the triggers.
//!
//! ```
//! use trielog_typing::{Id, Schema};
//!
//! let mut schema = Schema::new();
//! let ints = schema.ints::<64>();
//! let boxed = schema.function::<1>("box");
//! let unbox = schema.function::<1>("unbox");
//! schema.on(boxed, move |env, [x], y| env.set(unbox, [y], x));
//! let mut env = schema.build();
//! let (x, n) = (env.declare(), env.declare());
//!
//! // p = if x < n { box(x) } else { box(n) }
//! let (mut yes, mut no) = (env.clone(), env.clone());
//! yes.set(ints.lt, [x, n], Id::int(1));
//! no.set(ints.lt, [x, n], Id::int(0));
//! let (a, b) = (yes.apply(boxed, [x]), no.apply(boxed, [n]));
//! let joined = env.join([(yes, vec![a]), (no, vec![b])]);
//!
//! let min = joined.env.get(unbox, [joined.params[0]]).unwrap();
//! assert!(ints.compare(&joined.env, min, n).is_le());
//! assert_eq!(joined.env.name(min), None); // It exists, but the program has no name for it.
//! assert_eq!(joined.witness(min), [Some(x), Some(n)]);
//! ```
//!
//! The design follows a proposal for OCaml's Flambda 2 optimiser. Rows, indexes, queries and the
//! scheduling of triggers are those of [`trielog::raw`].

mod count;
mod domain;
mod env;
mod id;
mod ints;
mod join;
mod limits;
mod pattern;
#[doc(hidden)]
pub mod rules;
mod schema;
mod stats;
mod table;

pub use domain::{Bits, Domain, Interval, Order, Tags};
pub use env::{Env, Form, Guard, Query, Violation};
pub use id::{Const, Id};
pub use ints::Ints;
pub use join::{Joined, Witnesses};
pub use limits::Limits;
pub use pattern::{Pattern, Term};
pub use rules::RuleError;
pub use schema::Schema;
pub use stats::{RuleStats, Stats, TableStats, TriggerStats};
pub use table::{Function, Key, Lattice};
