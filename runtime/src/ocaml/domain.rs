//! What OCaml 5's library needs of domains, for a program that has only one: its local storage, and locks.

use super::external::Value;
use super::{DOMAIN_STORAGE, Exception};
use crate::{Runtime, Step, tag, word};

externals! { rt;
    #[noalloc] "dls_get"(_: ()) => rt.ocaml.roots[DOMAIN_STORAGE];
    #[noalloc] "domain_dls_set"(storage: Value) => rt.ocaml.roots[DOMAIN_STORAGE] = storage;
    #[noalloc] "domain_dls_compare_and_set"(old: Value, new: Value) => {
        let is_current = rt.ocaml.roots[DOMAIN_STORAGE] == old;
        if is_current {
            rt.ocaml.roots[DOMAIN_STORAGE] = new;
        }
        is_current
    };
    #[noalloc] "ml_domain_id" | "ml_domain_index" | "ml_domain_cpu_relax"(_: ()) => 0i64;
    #[noalloc] "recommended_domain_count"(_: ()) => 1i64;

    // A mutex is a cell that tells whether it is locked. Nothing can wait on a condition.
    "ml_mutex_new" | "ml_condition_new"(_: ()) => rt.heap.block(0, [word::of_bool(false)]);
    #[noalloc] "ml_mutex_try_lock"(mutex: Value) => rt.set_locked(mutex, true)?;
    "ml_mutex_lock"(mutex: Value) => if !rt.set_locked(mutex, true)? {
        rt.raise_with::<()>(Exception::SysError, b"Mutex.lock: Resource deadlock avoided")?
    };
    "ml_mutex_unlock"(mutex: Value) => if !rt.set_locked(mutex, false)? {
        rt.raise_with::<()>(Exception::SysError, b"Mutex.unlock: Operation not permitted")?
    };
    #[noalloc] "ml_condition_signal" | "ml_condition_broadcast"(_: Value) => ();

    // A lazy value has a tag of its own while it is forced. The result is 0 if it was still to be.
    #[noalloc] "lazy_update_to_forcing"(lazy: Value) => {
        let is_pending = rt.heap.tag(lazy).is_ok_and(|found| found == tag::LAZY);
        if is_pending {
            rt.heap.set_tag(lazy, tag::FORCING)?;
        }
        !is_pending
    };
    #[noalloc] "lazy_reset_to_lazy"(lazy: Value) => rt.heap.set_tag(lazy, tag::LAZY)?;
    #[noalloc] "lazy_update_to_forward"(lazy: Value) => rt.heap.set_tag(lazy, tag::FORWARD)?;
}

impl Runtime<'_> {
    /// Tells whether that changed the mutex.
    fn set_locked(&mut self, mutex: Value, is_locked: bool) -> Step<bool> {
        let (old, new) = (self.heap.field(mutex, 0)?, word::of_bool(is_locked));
        self.heap.set_field(mutex, 0, new)?;
        Ok(old != new)
    }
}
