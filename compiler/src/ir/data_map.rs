//! Translating static data, whose parts may be shared, so that each part is translated once.

use std::sync::Arc;

use ahash::AHashMap;

use super::{Const, Data};

/// A value for each piece of data, by its address, which saves hashing large data. It keeps the data alive, so
/// that no other takes its address.
pub(crate) struct DataMap<T>(AHashMap<usize, (Arc<Data>, T)>);

impl<T> Default for DataMap<T> {
    fn default() -> Self {
        Self(AHashMap::new())
    }
}

impl<T> DataMap<T> {
    pub fn get(&self, data: &Arc<Data>) -> Option<&T> {
        let (_, value) = self.0.get(&Arc::as_ptr(data).addr())?;
        Some(value)
    }

    pub fn insert(&mut self, data: &Arc<Data>, value: T) {
        self.0
            .insert(Arc::as_ptr(data).addr(), (data.clone(), value));
    }
}

/// A walk over the data in a constant, innermost first. A long list nests deeply, so it does not recurse.
pub(crate) struct PostOrder<'a> {
    /// The data that is left, and whether its fields have been queued.
    todo: Vec<(&'a Arc<Data>, bool)>,
}

impl<'a> PostOrder<'a> {
    pub fn new(constant: &'a Const) -> Self {
        let mut walk = Self { todo: Vec::new() };
        walk.queue(constant);
        walk
    }

    /// The next data that `done` lacks. Add it to `done`, or it comes again wherever it is shared.
    pub fn next_missing<T>(&mut self, done: &DataMap<T>) -> Option<&'a Arc<Data>> {
        while let Some((data, has_queued_fields)) = self.todo.pop() {
            if done.get(data).is_some() {
                continue;
            }
            let (Data::Block(_, fields), false) = (&**data, has_queued_fields) else {
                return Some(data);
            };
            self.todo.push((data, true));
            fields.iter().for_each(|field| self.queue(field));
        }
        None
    }

    fn queue(&mut self, constant: &'a Const) {
        if let Const::Data(data) = constant {
            self.todo.push((data, false));
        }
    }
}
