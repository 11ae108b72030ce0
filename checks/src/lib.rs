//! Runs the Rust in the manual as doctests. The pages are no part of any published crate.

#[cfg(doctest)]
#[doc = include_str!("../../docs/datalog/library.md")]
struct Library;

#[cfg(doctest)]
#[doc = include_str!("../../docs/datalog/demand.md")]
struct Demand;

#[cfg(doctest)]
#[doc = include_str!("../../docs/datalog/snapshots.md")]
struct Snapshots;

#[cfg(doctest)]
#[doc = include_str!("../../docs/datalog/memory.md")]
struct Memory;

#[cfg(doctest)]
#[doc = include_str!("../../docs/datalog/types.md")]
struct Types;

#[cfg(doctest)]
#[doc = include_str!("../../docs/typing/typing.md")]
struct Typing;

#[cfg(doctest)]
#[doc = include_str!("../../docs/typing/rules.md")]
struct TypingRules;

#[cfg(doctest)]
#[doc = include_str!("../../docs/internals/trie.md")]
struct Trie;

#[cfg(doctest)]
#[doc = include_str!("../../docs/internals/environment-join.md")]
struct EnvironmentJoin;
