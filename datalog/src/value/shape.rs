//! What the records of a declared type look like.

use std::sync::Arc;

use super::{Cell, Type, deeply};

/// A record type or an algebraic data type. Such types may contain each other, so they stand in
/// one list and refer to each other by position.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub all: Arc<[Definition]>,
    pub position: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub name: String,
    /// A record type has one, with no name.
    pub forms: Vec<Form>,
}

/// The fields of a record type or of one branch.
#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub branch: Option<String>,
    pub fields: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub name: String,
    pub ty: Type,
    /// Where the field's own type is defined, if `ty` is [`Type::Record`].
    pub definition: Option<usize>,
}

impl Shape {
    pub fn definition(&self) -> &Definition {
        &self.all[self.position]
    }

    /// The shape of a field that holds records.
    pub fn of(&self, slot: &Slot) -> Option<Self> {
        slot.definition.map(|position| Self {
            all: self.all.clone(),
            position,
        })
    }

    /// Whether the value has this type, down to its last field.
    pub fn admits(&self, cell: Cell<'_>) -> bool {
        let definition = self.definition();
        let Cell::Record(parts) = cell else {
            return cell == Cell::Nil && definition.form(None).is_some();
        };
        let fits = |(slot, field): (&Slot, Cell<'_>)| match self.of(slot) {
            Some(shape) => deeply(|| shape.admits(field)),
            None => slot.ty == field.ty(),
        };
        definition.form(parts.branch()).is_some_and(|form| {
            form.fields.len() == parts.fields().len()
                && form.fields.iter().zip(parts.fields()).all(fits)
        })
    }
}

impl Definition {
    /// The branch of that name, or with `None` the fields of a record type.
    pub fn form(&self, branch: Option<&str>) -> Option<&Form> {
        (self.forms.iter()).find(|form| form.branch.as_deref() == branch)
    }
}
