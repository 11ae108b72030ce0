//! Values that a snapshot decodes only when they are first read.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

/// A `T`, or the means to make one. Clones share what any of them makes.
#[derive(Clone)]
pub(crate) enum Lazy<T> {
    Ready(T),
    Deferred(Arc<Deferred<T>>),
}

pub(crate) struct Deferred<T> {
    value: OnceLock<T>,
    make: Box<dyn Fn() -> T + Send + Sync>,
}

impl<T> Lazy<T> {
    /// Threads that read it first at the same time each call `make`, so that none waits.
    pub fn new(make: impl Fn() -> T + Send + Sync + 'static) -> Self {
        Self::Deferred(Arc::new(Deferred {
            value: OnceLock::new(),
            make: Box::new(make),
        }))
    }

    /// The value, unless it has yet to be made.
    pub fn peek(&self) -> Option<&T> {
        match self {
            Self::Ready(value) => Some(value),
            Self::Deferred(deferred) => deferred.value.get(),
        }
    }
}

impl<T> Deferred<T> {
    #[inline(never)]
    fn get(&self) -> &T {
        self.value.get().unwrap_or_else(|| {
            let value = (self.make)();
            self.value.get_or_init(|| value)
        })
    }
}

impl<T: Clone> Lazy<T> {
    #[cold]
    fn make_ready(&mut self) {
        *self = Self::Ready(T::clone(self));
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Self::Ready(value)
    }
}

impl<T: Default> Default for Lazy<T> {
    fn default() -> Self {
        Self::Ready(T::default())
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Ready(value) => value,
            Self::Deferred(deferred) => deferred.get(),
        }
    }
}

impl<T: Clone> DerefMut for Lazy<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        if let Self::Deferred(_) = self {
            self.make_ready();
        }
        match self {
            Self::Ready(value) => value,
            Self::Deferred(_) => unreachable!("it has been made"),
        }
    }
}
