//! Reads tuples by the types of their columns.

use std::fmt;
use std::io::Read;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::quoted;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::io::number::{self, Misfit};
use crate::io::{BYTE_ORDER_MARK, Input, nested};
use crate::keys::Cell;
use crate::value::{Record, RecordType, Slot, Type, Value, deeply};

/// The bytes and the rows between two looks at the limits.
pub(super) const POLL_BYTES: u64 = 1 << 20;
const POLL_ROWS: usize = 4096;

pub(in crate::io) fn read(
    input: Input<'_>,
    stream: &mut dyn Read,
    row: &mut dyn FnMut(&[Cell<'_>]),
) -> Result<usize, Error> {
    let mut bytes = Vec::new();
    while stream
        .take(POLL_BYTES)
        .read_to_end(&mut bytes)
        .map_err(|cause| input.unreadable(cause))?
        > 0
    {
        (input.proceed)()?;
    }
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
    let mut tuples = Tuples::new(input, row);
    let mut json = serde_json::Deserializer::from_slice(text);
    json.disable_recursion_limit();
    let outcome = json.deserialize_seq(&mut tuples).and_then(|()| json.end());
    tuples.finish(outcome.map_err(|cause| {
        let number = cause.line().max(1);
        let line = text.split(|&byte| byte == b'\n').nth(number - 1);
        Fault {
            cause,
            number,
            line: line.unwrap_or_default(),
            layout: "one array, which holds all the tuples",
        }
    }))
}

/// What is wrong with the line that has this `number`.
pub(super) struct Fault<'a> {
    pub cause: serde_json::Error,
    pub number: usize,
    pub line: &'a [u8],
    /// What the file should consist of.
    pub layout: &'static str,
}

impl Fault<'_> {
    fn in_file(self, file: &str) -> Error {
        let (message, offset) = (
            self.cause.to_string(),
            self.cause.column().saturating_sub(1),
        );
        let message = message
            .rsplit_once(" at line ")
            .map_or(&*message, |(what, _)| what);
        let mut fault = Diagnostic::in_data(file, self.number, self.line, offset, message);
        if !self.cause.is_data() {
            fault = fault.help(format!(
                "the file must be strict JSON in UTF-8: {}",
                self.layout
            ));
        }
        Error::new(ErrorKind::Fact, fault)
    }
}

pub(super) struct Tuples<'a, 'r> {
    pub input: Input<'a>,
    row: &'r mut dyn FnMut(&[Cell<'_>]),
    slots: Vec<Slot>,
    /// Whether a tuple had members to spare.
    extra: std::cell::Cell<bool>,
    /// The limit that ended the reading.
    stop: Option<Error>,
}

impl<'a, 'r> Tuples<'a, 'r> {
    pub fn new(input: Input<'a>, row: &'r mut dyn FnMut(&[Cell<'_>])) -> Self {
        let slot = |column: &crate::ir::Column| Slot {
            name: column.name.clone(),
            ty: column.ty,
            definition: None,
        };
        Self {
            slots: input
                .relation
                .declaration()
                .columns
                .iter()
                .map(slot)
                .collect(),
            extra: std::cell::Cell::new(false),
            stop: None,
            row,
            input,
        }
    }

    /// Reads one tuple.
    pub fn seed(&self) -> Members<'_> {
        Members {
            slots: &self.slots,
            owner: Owner::Tuple(self.input.relation.declaration(), &self.extra),
        }
    }

    pub fn add<E: de::Error>(&mut self, values: Option<Vec<Value>>) -> Result<(), E> {
        let values = values.ok_or_else(|| E::custom("a tuple cannot be `null`"))?;
        let cells: smallvec::SmallVec<[Cell<'_>; 8]> = values.iter().map(Cell::of).collect();
        (self.row)(&cells);
        Ok(())
    }

    /// The number of columns of the source.
    pub fn finish(self, outcome: Result<(), Fault<'_>>) -> Result<usize, Error> {
        let (name, file) = (self.input.relation.name(), self.input.file);
        if self.extra.get() {
            let message =
                format!("{file} has members that `{name}` has no column for; they are ignored");
            self.input.warnings.push(Diagnostic::new(message).warning());
        }
        outcome.map_err(|fault| self.stop.unwrap_or_else(|| fault.in_file(file)))?;
        Ok(self.slots.len() + usize::from(self.extra.get()))
    }
}

impl<'de> Visitor<'de> for &mut Tuples<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one array that holds all the tuples")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut tuples: A) -> Result<(), A::Error> {
        for count in 1.. {
            let Some(values) = tuples.next_element_seed(self.seed())? else {
                break;
            };
            self.add(values)?;
            if count % POLL_ROWS == 0
                && let Err(error) = (self.input.proceed)()
            {
                return Err(de::Error::custom(self.stop.insert(error)));
            }
        }
        Ok(())
    }
}

/// Reads the values of a tuple or of a record, or `null`.
#[derive(Clone, Copy)]
pub(super) struct Members<'a> {
    slots: &'a [Slot],
    owner: Owner<'a>,
}

#[derive(Clone, Copy)]
enum Owner<'a> {
    /// With the note that members were ignored.
    Tuple(&'a crate::ir::Relation, &'a std::cell::Cell<bool>),
    /// With the types that its fields refer to, and its depth.
    Record(&'a [RecordType], usize),
}

impl<'a> Members<'a> {
    fn member(self, position: usize) -> Member<'a> {
        let slot = &self.slots[position];
        let (inner, depth) = match self.owner {
            Owner::Tuple(relation, _) => {
                let shape = relation.columns[position].shape.as_ref();
                (shape.map(|shape| (&*shape.all, shape.position)), 0)
            }
            Owner::Record(all, depth) => {
                (slot.definition.map(|position| (all, position)), depth + 1)
            }
        };
        let record = inner.map(|(all, position)| Members {
            slots: &all[position].forms[0].fields,
            owner: Owner::Record(all, depth),
        });
        Member { slot, record }
    }

    fn spare<E: de::Error>(self) -> Result<(), E> {
        match self.owner {
            Owner::Tuple(_, extra) => extra.set(true),
            Owner::Record(..) => {
                return Err(E::custom("this record has more fields than its type"));
            }
        }
        Ok(())
    }
}

fn missing<E: de::Error>(slot: &Slot) -> E {
    E::custom(format_args!("there is no value for `{}`", slot.name))
}

impl<'de> DeserializeSeed<'de> for Members<'_> {
    type Value = Option<Vec<Value>>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        match self.owner {
            Owner::Record(_, depth) if depth > nested::MAX_DEPTH => {
                Err(de::Error::custom(nested::too_deep()))
            }
            _ => deeply(|| json.deserialize_any(self)),
        }
    }
}

impl<'de> Visitor<'de> for Members<'_> {
    type Value = Option<Vec<Value>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.slots.iter().map(|slot| slot.name.as_str()).collect();
        write!(f, "an array or an object that holds ({})", names.join(", "))
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        // Soufflé writes the empty tuple so.
        let is_empty_tuple = self.slots.is_empty() && matches!(self.owner, Owner::Tuple(..));
        Ok(is_empty_tuple.then(Vec::new))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut values = Vec::with_capacity(self.slots.len());
        for (position, slot) in self.slots.iter().enumerate() {
            values.push(
                array
                    .next_element_seed(self.member(position))?
                    .ok_or_else(|| missing(slot))?,
            );
        }
        while array.next_element::<IgnoredAny>()?.is_some() {
            self.spare()?;
        }
        Ok(Some(values))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut values = vec![None; self.slots.len()];
        while let Some(key) = object.next_key::<String>()? {
            match self.slots.iter().position(|slot| slot.name == key) {
                Some(position) if values[position].is_some() => {
                    return Err(de::Error::custom(format_args!(
                        "there are two values for `{key}`"
                    )));
                }
                Some(position) => {
                    values[position] = Some(object.next_value_seed(self.member(position))?)
                }
                None => self
                    .spare()
                    .and_then(|()| object.next_value::<IgnoredAny>())
                    .map(drop)?,
            }
        }
        let values = values.into_iter().zip(self.slots);
        values
            .map(|(value, slot)| value.ok_or_else(|| missing(slot)))
            .collect::<Result<_, _>>()
            .map(Some)
    }
}

/// Reads the value of one column or field.
struct Member<'a> {
    slot: &'a Slot,
    record: Option<Members<'a>>,
}

impl<'de> DeserializeSeed<'de> for Member<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        if let Some(record) = self.record {
            return Ok(record
                .deserialize(json)?
                .map_or(Value::Nil, |fields| Record::new(fields).into()));
        }
        // Numbers are read from their text, as serde_json would round a large integer.
        let (text, Slot { name, ty, .. }) = (<&RawValue>::deserialize(json)?.get(), self.slot);
        let value = match (ty, text) {
            (Type::Symbol, _) => (serde_json::from_str::<String>(text))
                .map(|symbol| symbol.as_str().into())
                .map_err(|_| Misfit::Malformed),
            (Type::Float, r#""inf""# | r#""-inf""# | r#""nan""# | r#""-nan""#) => {
                number::parse(text.trim_matches('"').as_bytes(), *ty).map(Cell::to_value)
            }
            _ => number::parse_typed(text.as_bytes(), *ty).map(Cell::to_value),
        };
        value.map_err(|misfit| {
            let found = quoted(text.as_bytes());
            de::Error::custom(match misfit {
                Misfit::Malformed => {
                    format!("`{name}` has type `{ty}`, but its value here is {found}")
                }
                Misfit::OutOfRange => {
                    format!("{found} is out of range for `{name}`, which has type `{ty}`")
                }
            })
        })
    }
}
