//! Decodes one column of one row group, a batch at a time.

use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::Result;
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::ColumnDescriptor;

use super::guard::{CheckedPages, damaged};
use crate::io::Column;

/// What the stored values of a column stand for.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// Signed integers, floats or text, as their physical type says.
    Plain,
    Unsigned,
    Decimal(i32),
}

impl Meaning {
    /// Fails with words for a type that facts do not have.
    pub fn of(column: &ColumnDescriptor) -> Result<Self, String> {
        use ConvertedType::*;

        if column.max_rep_level() > 0 || column.path().parts().len() > 1 {
            return Err("a nested value".to_owned());
        }
        // Every logical type that facts can hold has an equal converted type, which old files use.
        let converted = column.converted_type();
        match (column.physical_type(), converted, column.logical_type_ref()) {
            (_, _, Some(LogicalType::Unknown)) => Err("a null".to_owned()),
            (Physical::BOOLEAN, ..) => Err("a boolean".to_owned()),
            (Physical::INT96, ..) | (_, _, Some(LogicalType::Timestamp(_))) => {
                Err("a timestamp".to_owned())
            }
            (_, DECIMAL, _) => Ok(Self::Decimal(column.type_scale())),
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64, _) => Ok(Self::Unsigned),
            (_, INT_8 | INT_16 | INT_32 | INT_64 | UTF8 | ENUM | JSON, _) | (_, NONE, None) => {
                Ok(Self::Plain)
            }
            (_, NONE, Some(logical)) => Err(format!("a value of the type {logical:?}")),
            _ => Err(format!("a value of the type {converted}")),
        }
    }
}

pub struct Decoder {
    reader: ColumnReader,
    meaning: Meaning,
    /// The byte strings of the latest batch.
    texts: Vec<ByteArray>,
}

/// Why a batch has no [`Column`]: its row, and words for what is there.
pub type Misfit = (usize, &'static str);

impl Decoder {
    pub fn new(group: &dyn RowGroupReader, leaf: usize, meaning: Meaning) -> Result<Self> {
        let pages = Box::new(CheckedPages(group.get_column_page_reader(leaf)?));
        Ok(Self {
            reader: get_column_reader(group.metadata().schema_descr().column(leaf), pages),
            meaning,
            texts: Vec::new(),
        })
    }

    pub fn next(&mut self, rows: usize) -> Result<Result<Column<'_>, Misfit>> {
        let (meaning, texts) = (self.meaning, &mut self.texts);
        Ok(match &mut self.reader {
            ColumnReader::Int32ColumnReader(reader) => values(reader, rows)?.map(|all| {
                let widen = |&n: &i32| match meaning {
                    Meaning::Unsigned => i64::from(n.cast_unsigned()),
                    _ => i64::from(n),
                };
                integers(all.iter().map(widen).collect(), meaning)
            }),
            ColumnReader::Int64ColumnReader(reader) => {
                values(reader, rows)?.map(|all| integers(all, meaning))
            }
            ColumnReader::FloatColumnReader(reader) => values(reader, rows)?
                .map(|all| Column::Floats(all.into_iter().map(f64::from).collect())),
            ColumnReader::DoubleColumnReader(reader) => {
                values(reader, rows)?.map(|all| Column::Floats(all.into()))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                values(reader, rows)?.and_then(|all| bytes(all, texts, meaning))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => values(reader, rows)?
                .and_then(|all| bytes(all.into_iter().map(Into::into).collect(), texts, meaning)),
            _ => return Err(damaged()),
        })
    }

    /// Whether the column has no more rows.
    pub fn is_spent(&mut self) -> bool {
        self.next(1).is_err()
    }
}

fn values<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
) -> Result<Result<Vec<T::T>, Misfit>> {
    let (mut levels, mut values) = (Vec::new(), Vec::with_capacity(rows));
    let (read, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
    match levels.iter().position(|&level| level == 0) {
        Some(row) => Ok(Err((row, "a null"))),
        None if read == rows && values.len() == rows => Ok(Ok(values)),
        None => Err(damaged()),
    }
}

fn integers(all: Vec<i64>, meaning: Meaning) -> Column<'static> {
    match meaning {
        Meaning::Plain => Column::Numbers(all.into()),
        Meaning::Unsigned => Column::Unsigned(all.into_iter().map(i64::cast_unsigned).collect()),
        Meaning::Decimal(scale) => {
            Column::Decimals(all.into_iter().map(i128::from).collect(), scale)
        }
    }
}

fn bytes(
    all: Vec<ByteArray>,
    holder: &mut Vec<ByteArray>,
    meaning: Meaning,
) -> Result<Column<'_>, Misfit> {
    *holder = all;
    let all = holder.iter().map(ByteArray::data);
    let Meaning::Decimal(scale) = meaning else {
        return Ok(Column::Texts(all.collect()));
    };
    // Two's complement, with the most significant byte first.
    let unscaled = |(row, bytes): (usize, &[u8])| {
        let sign = -i128::from(bytes.first().is_some_and(|&first| first >= 0x80));
        let append = |n: i128, &byte: &u8| Some(n.checked_mul(256)? + i128::from(byte));
        (bytes.iter().try_fold(sign, append)).ok_or((row, "a decimal of over 38 digits"))
    };
    let all = all.enumerate().map(unscaled).collect::<Result<_, _>>()?;
    Ok(Column::Decimals(all, scale))
}
