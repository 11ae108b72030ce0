//! `Gc`. An external only asks for a collection, which happens as it returns.

use super::GC_SETTINGS;
use super::external::Value;
use crate::heap::{Collection, is_object};
use crate::{Runtime, Step, tag, word};

/// The fields of `Gc.control` as OCaml starts with them.
const DEFAULT_SETTINGS: [i64; 11] = [1 << 18, 15, 80, 0, 500, 1 << 20, 2, 1, 44, 100, 8192];

// The tags of callbacks.
const SIGNAL_HANDLER: u8 = 0;
const FINALISER: u8 = 1;

externals! { rt;
    "gc_minor"(_: ()) => rt.heap.request(Collection::Minor);
    "gc_major" | "gc_full_major" | "gc_compaction"(_: ()) => rt.heap.request(Collection::Major);
    "eventlog_pause" | "eventlog_resume"(_: ()) => ();
    "gc_major_slice" | "gc_huge_fallback_count" | "get_major_bucket" | "get_major_credit"(_: Value) => 0i64;
    "get_minor_free"(_: ()) => rt.heap.free_words() as i64;
    "gc_minor_words"(_: ()) => rt.heap.statistics.allocated_words as f64;
    "gc_counters"(_: ()) => {
        let counts = rt.heap.statistics;
        tuple!(rt; counts.allocated_words as f64, counts.promoted_words as f64, counts.promoted_words as f64)
    };
    "gc_stat" | "gc_quick_stat"(_: ()) => rt.statistics();
    "gc_get"(_: ()) => match rt.ocaml.roots[GC_SETTINGS] {
        0 => rt.heap.block(0, DEFAULT_SETTINGS.map(word::of_int)),
        settings => rt.heap.duplicate(settings)?,
    };
    "gc_set"(settings: Value) => rt.ocaml.roots[GC_SETTINGS] = rt.heap.duplicate(settings)?;
    "final_register"(function: Value, value: Value) => rt.finalise(function, value, true)?;
    "final_register_called_without_value"(function: Value, value: Value) => rt.finalise(function, value, false)?;
    #[noalloc] "final_release"(_: ()) => rt.ocaml.is_finalising = false;
    // The rest are ours.
    #[noalloc] "keep_alive"(value: Value) => rt.ocaml.kept.push(value);
    // This gives a function that is due to be called, with its argument, or else `()`.
    "next_callback"(_: ()) => rt.next_callback().map_or(0, |(sort, call)| rt.heap.block(sort, call));
    #[noalloc] "end_callback"(call: Value) => rt.ocaml.is_finalising &= rt.heap.tag(call)? != FINALISER;
}

impl Runtime<'_> {
    /// A `Gc.stat`, with all allocation counted as minor, and 0 for what our heap does not have.
    fn statistics(&mut self) -> Value {
        let (counts, size, none) = (self.heap.statistics, self.heap.old_words() as i64, 0i64);
        let (allocated, promoted) = (counts.allocated_words as f64, counts.promoted_words as f64);
        let (minor, major) = (
            counts.minor_collections as i64,
            counts.major_collections as i64,
        );
        tuple!(self; allocated, promoted, promoted, minor, major, size, 1i64, size, none, none, none, none, none, major, size, none, none)
    }

    fn finalise(&mut self, function: Value, value: Value, takes_value: bool) -> Step<()> {
        // OCaml refuses those that its collector may copy or remove.
        if !is_object(value)
            || [tag::LAZY, tag::FORWARD, tag::FLOAT].contains(&self.heap.tag(value)?)
        {
            return self.invalid("Gc.finalise");
        }
        self.heap.finalisers.watch(function, value, takes_value);
        self.heap.is_watched = true;
        Ok(())
    }

    /// A finaliser does not start while another runs, unless that has called `Gc.finalise_release`.
    fn next_callback(&mut self) -> Option<(u8, [Value; 2])> {
        let handler = self.ocaml.signals.next_due();
        if handler.is_some() || self.ocaml.is_finalising {
            return Some((SIGNAL_HANDLER, handler?));
        }
        let finaliser = self.heap.finalisers.next_due()?;
        self.ocaml.is_finalising = true;
        Some((FINALISER, finaliser))
    }
}
