//! Writes a relation as required columns, compressed with Snappy.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Schema;
use trielog_trie::TupleSet;

use crate::error::Error;
use crate::io::{Column, for_each_batch};
use crate::program::Relation;
use crate::value::Type;

/// A row group is held in memory, and ends at the first batch past either of these.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_TEXT_BYTES: usize = 64 << 20;

/// Visits the parts that the facts of a relation come in. It may be called more than once.
pub(crate) type Parts<'a> =
    &'a dyn Fn(&mut dyn FnMut(&TupleSet) -> io::Result<()>) -> io::Result<()>;

/// An [`Error`] of `proceed` or of a record comes back inside the `io::Error`.
pub(crate) fn write(
    relation: &Relation,
    parts: Parts<'_>,
    out: &mut dyn Write,
    proceed: &dyn Fn() -> Result<(), Error>,
) -> io::Result<()> {
    let is_utf8 = utf8_columns(relation, parts, proceed)?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    // The crate needs a stream that is `Send`, so it fills a buffer that each group drains.
    let schema = schema(relation, &is_utf8)?;
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build()))?;
    let mut group = Group::new(relation);
    parts(&mut |facts| {
        let written = for_each_batch(
            relation,
            &relation.value_tables(),
            facts,
            0,
            &mut |rows, columns| {
                proceed()?;
                group.add(rows, columns);
                if group.rows >= GROUP_ROWS || group.text_bytes >= GROUP_TEXT_BYTES {
                    let full = std::mem::replace(&mut group, Group::new(relation));
                    full.write(&mut file)
                        .map_err(|cause| Failure(cause.into()))?;
                    (out.write_all(&std::mem::take(file.inner_mut()))).map_err(Failure)?;
                }
                Ok(())
            },
        );
        written.map_err(|Failure(cause)| cause)
    })?;
    if group.rows > 0 {
        group.write(&mut file)?;
    }
    out.write_all(&file.into_inner()?)?;
    out.flush()
}

struct Failure(io::Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(io::Error::other(error))
    }
}

/// Whether each column is all UTF-8, and so may be declared a string.
fn utf8_columns(
    relation: &Relation,
    parts: Parts<'_>,
    proceed: &dyn Fn() -> Result<(), Error>,
) -> io::Result<Vec<bool>> {
    let mut is_utf8 = vec![true; relation.arity()];
    if (relation.types()).any(|ty| matches!(ty, Type::Symbol | Type::Record)) {
        parts(&mut |facts| {
            for_each_batch(
                relation,
                &relation.value_tables(),
                facts,
                0,
                &mut |_, columns| {
                    for (is_utf8, column) in is_utf8.iter_mut().zip(columns) {
                        if let Column::Texts(texts) = column {
                            *is_utf8 &= texts.iter().all(|text| str::from_utf8(text).is_ok());
                        }
                    }
                    proceed()
                },
            )
            .map_err(io::Error::other)
        })?;
    }
    Ok(is_utf8)
}

fn schema(relation: &Relation, is_utf8: &[bool]) -> Result<Arc<Schema>> {
    let field = |((name, ty), &is_utf8): ((&str, Type), &bool)| {
        let (physical, logical) = match ty {
            Type::Number => (Physical::INT64, None),
            Type::Unsigned => (Physical::INT64, Some(LogicalType::integer(64, false))),
            Type::Float => (Physical::DOUBLE, None),
            Type::Symbol | Type::Record => {
                (Physical::BYTE_ARRAY, is_utf8.then_some(LogicalType::String))
            }
        };
        let field = Schema::primitive_type_builder(name, physical).with_logical_type(logical);
        Ok(Arc::new(
            field.with_repetition(Repetition::REQUIRED).build()?,
        ))
    };
    let fields = relation.columns().zip(is_utf8).map(field);
    let root = Schema::group_type_builder(relation.name());
    Ok(Arc::new(
        root.with_fields(fields.collect::<Result<_>>()?).build()?,
    ))
}

struct Group {
    columns: Vec<Values>,
    rows: usize,
    text_bytes: usize,
}

enum Values {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Texts(Vec<ByteArray>),
}

impl Group {
    fn new(relation: &Relation) -> Self {
        let values = |ty| match ty {
            Type::Number | Type::Unsigned => Values::Integers(Vec::new()),
            Type::Float => Values::Floats(Vec::new()),
            Type::Symbol | Type::Record => Values::Texts(Vec::new()),
        };
        Self {
            columns: relation.types().map(values).collect(),
            rows: 0,
            text_bytes: 0,
        }
    }

    fn add(&mut self, rows: usize, columns: &[Column<'_>]) {
        self.rows += rows;
        for pair in self.columns.iter_mut().zip(columns) {
            match pair {
                (Values::Integers(all), Column::Numbers(new)) => all.extend_from_slice(new),
                (Values::Integers(all), Column::Unsigned(new)) => {
                    all.extend(new.iter().map(|n| n.cast_signed()));
                }
                (Values::Floats(all), Column::Floats(new)) => all.extend_from_slice(new),
                (Values::Texts(all), Column::Texts(new)) => {
                    self.text_bytes += new.iter().map(|text| text.len()).sum::<usize>();
                    all.extend(new.iter().map(|&text| ByteArray::from(text)));
                }
                _ => unreachable!("a column comes out in its declared type"),
            }
        }
    }

    fn write(self, file: &mut SerializedFileWriter<Vec<u8>>) -> Result<()> {
        let mut group = file.next_row_group()?;
        for values in &self.columns {
            let mut column = group.next_column()?.expect("the schema has each column");
            match values {
                Values::Integers(all) => column.typed::<Int64Type>().write_batch(all, None, None),
                Values::Floats(all) => column.typed::<DoubleType>().write_batch(all, None, None),
                Values::Texts(all) => column.typed::<ByteArrayType>().write_batch(all, None, None),
            }?;
            column.close()?;
        }
        group.close().map(drop)
    }
}
