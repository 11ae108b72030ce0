//! Weak arrays and ephemerons, which are one shape of object.

use super::MAX_ARRAY_LENGTH;
use super::external::{Value, span};
use crate::heap::{ABSENT, DATA, FIRST_KEY, Shape};
use crate::{Runtime, Step, misshapen};

externals! { rt;
    "weak_create" | "ephe_create"(keys: i64) => {
        rt.heap.is_watched = true;
        let length = if (0..MAX_ARRAY_LENGTH).contains(&keys) { FIRST_KEY as i64 + keys } else { -1 };
        rt.filled(Shape::Ephemeron, length, ABSENT, "Weak.create")?
    };
    "weak_get" | "ephe_get_key"(holder: Value, index: i64) => rt.option(holder, key(index)?, false)?;
    "weak_get_copy" | "ephe_get_key_copy"(holder: Value, index: i64) => rt.option(holder, key(index)?, true)?;
    #[noalloc] "weak_check" | "ephe_check_key"(holder: Value, index: i64) => rt.held(holder, key(index)?)? != ABSENT;
    #[noalloc] "ephe_set_key"(holder: Value, index: i64, value: Value) => rt.hold(holder, key(index)?, value)?;
    #[noalloc] "ephe_unset_key"(holder: Value, index: i64) => rt.hold(holder, key(index)?, ABSENT)?;
    #[noalloc] "weak_blit" | "ephe_blit_key"(from: Value, start: i64, to: Value, at: i64, length: i64) => {
        let source = span(key(start)? as i64, length, rt.heap.contents(from, Shape::Ephemeron)?.len())?;
        rt.heap.copy_words(from, source, to, key(at)?)?
    };
    "ephe_get_data"(holder: Value) => rt.option(holder, DATA, false)?;
    "ephe_get_data_copy"(holder: Value) => rt.option(holder, DATA, true)?;
    #[noalloc] "ephe_check_data"(holder: Value) => rt.held(holder, DATA)? != ABSENT;
    #[noalloc] "ephe_set_data"(holder: Value, data: Value) => rt.hold(holder, DATA, data)?;
    #[noalloc] "ephe_unset_data"(holder: Value) => rt.hold(holder, DATA, ABSENT)?;
    #[noalloc] "ephe_blit_data"(from: Value, to: Value) => rt.hold(to, DATA, rt.held(from, DATA)?)?;
}

/// The place of a key.
fn key(index: i64) -> Step<usize> {
    usize::try_from(index).map_or_else(|_| misshapen(), |index| Ok(FIRST_KEY + index))
}

impl Runtime<'_> {
    fn held(&self, holder: Value, place: usize) -> Step {
        self.heap.word(holder, Shape::Ephemeron, place)
    }

    fn hold(&mut self, holder: Value, place: usize, value: Value) -> Step<()> {
        self.heap.set_word(holder, Shape::Ephemeron, place, value)
    }

    /// What a place holds, or a shallow copy of that, as an `option`.
    fn option(&mut self, holder: Value, place: usize, copies: bool) -> Step {
        let value = match self.held(holder, place)? {
            ABSENT => return Ok(0),
            value if copies => self.heap.duplicate(value)?,
            value => value,
        };
        Ok(self.heap.block(0, [value]))
    }
}
