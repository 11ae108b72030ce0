//! What the records of a declared type look like.

use std::sync::Arc;

use ahash::AHashSet;

use super::{Type, Value, deeply};

/// A reference to a [`RecordType`]. Such types may contain each other, so they stand in one list
/// and refer to each other by position.
#[derive(Clone, Debug)]
pub struct Shape {
    pub all: RecordTypes,
    pub position: usize,
}

pub type RecordTypes = Arc<[RecordType]>;

/// A record type or an algebraic data type.
#[derive(Clone, Debug)]
pub struct RecordType {
    pub name: String,
    /// A record type has one form, with no name. Any other has one for each branch, sorted by name.
    pub forms: Vec<Form>,
    /// Whether it has branches, and none of them has fields.
    pub is_enumeration: bool,
}

/// The fields of a record type or of one branch.
#[derive(Clone, Debug)]
pub struct Form {
    pub branch: Option<String>,
    pub fields: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub ty: Type,
    /// Where the field's own type is defined, if `ty` is [`Type::Record`].
    pub definition: Option<usize>,
}

impl Shape {
    pub fn definition(&self) -> &RecordType {
        &self.all[self.position]
    }

    /// The shape of a field that holds records.
    pub fn of(&self, slot: &Slot) -> Option<Self> {
        slot.definition.map(|position| Self {
            all: self.all.clone(),
            position,
        })
    }

    /// Whether the two types have the same values, which are stored in the same way.
    pub fn is_like(&self, other: &Self) -> bool {
        let (mut seen, mut pairs) = (AHashSet::new(), vec![(self.position, other.position)]);
        while let Some((ours, theirs)) = pairs.pop() {
            if !seen.insert((ours, theirs)) {
                continue;
            }
            let (ours, theirs) = (&self.all[ours].forms, &other.all[theirs].forms);
            if !(ours.iter().map(Form::outline)).eq(theirs.iter().map(Form::outline)) {
                return false;
            }
            let fields = ours
                .iter()
                .zip(theirs)
                .flat_map(|(a, b)| a.fields.iter().zip(&b.fields));
            pairs.extend(fields.filter_map(|(a, b)| a.definition.zip(b.definition)));
        }
        true
    }

    /// Whether the value has this type, down to its last field.
    pub fn admits(&self, value: &Value) -> bool {
        let definition = self.definition();
        let Value::Record(record) = value else {
            return *value == Value::Nil && definition.form(None).is_some();
        };
        let fits = |(slot, field): (&Slot, &Value)| match self.of(slot) {
            Some(shape) => deeply(|| shape.admits(field)),
            None => slot.ty == field.ty(),
        };
        definition.form(record.branch()).is_some_and(|form| {
            form.fields.len() == record.fields().len()
                && form.fields.iter().zip(record.fields()).all(fits)
        })
    }
}

impl Form {
    /// The branch and the primitive types of its fields.
    fn outline(&self) -> (Option<&str>, Vec<Type>) {
        let types = self.fields.iter().map(|slot| slot.ty);
        (self.branch.as_deref(), types.collect())
    }
}

impl RecordType {
    pub(crate) fn new(name: String, mut forms: Vec<Form>) -> Self {
        // Soufflé compares qualified names part by part.
        let parts = |form: &Form| {
            Vec::from_iter(
                form.branch
                    .iter()
                    .flat_map(|name| name.split('.'))
                    .map(str::to_owned),
            )
        };
        forms.sort_by_cached_key(parts);
        let is_enumeration =
            (forms.iter()).all(|form| form.branch.is_some() && form.fields.is_empty());
        Self {
            name,
            forms,
            is_enumeration,
        }
    }

    /// The position of a branch among the forms, or with `None` that of a record type's only one.
    pub fn ordinal(&self, branch: Option<&str>) -> Option<usize> {
        let compare = |form: &Form| match (&form.branch, branch) {
            (Some(ours), Some(wanted)) => ours.split('.').cmp(wanted.split('.')),
            (ours, wanted) => ours.is_some().cmp(&wanted.is_some()),
        };
        self.forms.binary_search_by(compare).ok()
    }

    /// The branch of that name, or with `None` the fields of a record type.
    pub fn form(&self, branch: Option<&str>) -> Option<&Form> {
        Some(&self.forms[self.ordinal(branch)?])
    }
}
