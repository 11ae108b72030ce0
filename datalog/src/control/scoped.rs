//! Thread-local values that last for one call.

use std::cell::RefCell;
use std::thread::LocalKey;

type Slot<V> = &'static LocalKey<RefCell<Option<V>>>;

/// Runs `work` with `value` in `slot`, and then puts the outer value back, even after a panic.
pub(super) fn with_value<V, T>(slot: Slot<V>, value: V, work: impl FnOnce() -> T) -> T {
    struct Restore<V: 'static>(Slot<V>, Option<V>);

    impl<V> Drop for Restore<V> {
        fn drop(&mut self) {
            self.0.set(self.1.take());
        }
    }

    let _outer = Restore(slot, slot.replace(Some(value)));
    work()
}
