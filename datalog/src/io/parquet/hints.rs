//! What Arrow and pandas note in a file's metadata, where Parquet's own schema would mislead.
//!
//! A note that cannot be read counts as absent.

use parquet::file::metadata::FileMetaData;

// The slots of Arrow's FlatBuffers tables, and a tag of its union `Type`.
const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_NAME: usize = 0;
const FIELD_TYPE_TAG: usize = 2;
const FIELD_METADATA: usize = 6;
const PAIR_KEY: usize = 0;
const PAIR_VALUE: usize = 1;
const DURATION: u8 = 18;

fn note<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    let pair = file.key_value_metadata()?.iter().find(|it| it.key == key)?;
    pair.value.as_deref()
}

/// The columns that hold the index of a frame of pandas.
pub fn index_columns(file: &FileMetaData) -> Vec<String> {
    let read = || {
        let pandas: serde_json::Value = serde_json::from_str(note(file, "pandas")?).ok()?;
        let levels = pandas.get("index_columns")?.as_array()?.iter();
        Some(Vec::from_iter(
            levels.filter_map(|it| Some(it.as_str()?.to_owned())),
        ))
    };
    read().unwrap_or_default()
}

/// Words for the values of a column that means something else than it stores, as a duration does.
pub fn disguised(file: &FileMetaData, column: &str) -> Option<String> {
    let message = from_base64(note(file, "ARROW:schema")?)?;
    // A length comes first, and since Arrow 0.15 a marker before that.
    let bytes = message.strip_prefix(&[0xff; 4]).unwrap_or(&message);
    let bytes = bytes.get(4..)?;
    let schema = Place { bytes, at: 0 }.follow()?.child(MESSAGE_HEADER)?;
    let field = schema.find(SCHEMA_FIELDS, FIELD_NAME, column)?;
    if field.slot(FIELD_TYPE_TAG).and_then(Place::read) == Some([DURATION]) {
        return Some("a duration".to_owned());
    }
    let extension = field.find(FIELD_METADATA, PAIR_KEY, "ARROW:extension:name")?;
    let name = extension.child(PAIR_VALUE)?.text()?;
    (name != b"arrow.json").then(|| format!("a value of Arrow's type {}", name.escape_ascii()))
}

fn from_base64(text: &str) -> Option<Vec<u8>> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut bytes, mut bits, mut count) = (Vec::new(), 0, 0);
    for digit in text.trim_end_matches('=').chars() {
        (bits, count) = ((bits << 6) | DIGITS.find(digit)?, count + 6);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    Some(bytes)
}

/// A position in a FlatBuffer.
#[derive(Clone, Copy)]
struct Place<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Place<'a> {
    fn read<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    fn number(self) -> Option<usize> {
        usize::try_from(u32::from_le_bytes(self.read()?)).ok()
    }

    fn after(self, bytes: usize) -> Option<Self> {
        let at = self.at.checked_add(bytes)?;
        Some(Self { at, ..self })
    }

    fn follow(self) -> Option<Self> {
        self.after(self.number()?)
    }

    fn text(self) -> Option<&'a [u8]> {
        self.bytes.get(self.after(4)?.at..)?.get(..self.number()?)
    }

    /// A slot of this table, unless it is left out.
    fn slot(self, slot: usize) -> Option<Self> {
        let back = i32::from_le_bytes(self.read()?).checked_neg()?;
        let at = self.at.checked_add_signed(back as isize)?;
        let vtable = Self { at, ..self };
        let entry = |at| Some(usize::from(u16::from_le_bytes(vtable.after(at)?.read()?)));
        let (own, size) = (4 + 2 * slot, entry(0)?);
        self.after(entry(own).filter(|&offset| own < size && offset > 0)?)
    }

    fn child(self, slot: usize) -> Option<Self> {
        self.slot(slot)?.follow()
    }

    /// The first table in the vector at the slot `list` that has `text` at its slot `key`.
    fn find(self, list: usize, key: usize, text: &str) -> Option<Self> {
        let list = self.child(list)?;
        (1..=list.number()?)
            .map_while(|item| list.after(item.checked_mul(4)?)?.follow())
            .find(|table| table.child(key).and_then(Self::text) == Some(text.as_bytes()))
    }
}
