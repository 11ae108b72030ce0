//! Reads the columns that a relation needs, and no others.

use std::fs::File;
use std::path::Path;

use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::column::{Decoder, Meaning};
use super::guard::{damaged, guarded};
use super::hints;
use crate::error::{Error, ErrorKind};
use crate::io::{ColumnSink, Input};

const BATCH_ROWS: u64 = 4096;

pub(in crate::io) fn read(
    input: Input<'_>,
    path: &Path,
    emit: &mut dyn FnMut(&[u64]),
) -> Result<usize, Error> {
    let (relation, source) = (input.relation, input.file);
    let metadata = path.metadata().map_err(|cause| input.unreadable(cause))?;
    if !metadata.is_file() {
        return Err(input.unreadable("Parquet is read from its end, so it needs a regular file"));
    }
    let file = File::open(path).map_err(|cause| input.unreadable(cause))?;
    let invalid = |cause: ParquetError| {
        let (name, cause) = (relation.name(), cause.to_string());
        let cause = cause.trim_start_matches("Parquet error: ");
        let message =
            format!("cannot read the facts of `{name}` from {source} as Parquet: {cause}");
        Error::plain(ErrorKind::Fact, message)
    };
    let reader = guarded(|| SerializedFileReader::new(file)).map_err(invalid)?;
    let footer = reader.metadata().file_metadata();
    let schema = footer.schema_descr();
    let (fields, width) = choose(&input, footer)?;
    let disguised =
        |&field: &usize| hints::disguised(footer, schema.root_schema().get_fields()[field].name());
    let disguises = Vec::from_iter(fields.iter().map(disguised));
    let mut sink = ColumnSink {
        relation,
        source,
        next_row: 1,
        adds: true,
        emit,
        proceed: input.proceed,
    };
    for group in 0..reader.num_row_groups() {
        let group = guarded(|| reader.get_row_group(group)).map_err(invalid)?;
        let mut left =
            u64::try_from(group.metadata().num_rows()).map_err(|_| invalid(damaged()))?;
        if left == 0 {
            continue;
        }
        let mut decoders = Vec::new();
        for (column, &field) in fields.iter().enumerate() {
            let mut leaves = 0..schema.num_columns();
            let leaf = leaves.find(|&leaf| schema.get_column_root_idx(leaf) == field);
            let leaf = leaf.ok_or_else(|| sink.misfit(column, 0, "a nested value"))?;
            let meaning =
                (disguises[column].clone()).map_or_else(|| Meaning::of(&schema.column(leaf)), Err);
            let meaning = meaning.map_err(|found| sink.misfit(column, 0, &found))?;
            decoders.push(guarded(|| Decoder::new(&*group, leaf, meaning)).map_err(invalid)?);
        }
        while left > 0 {
            let (rows, mut columns) = (left.min(BATCH_ROWS) as usize, Vec::new());
            for (column, decoder) in decoders.iter_mut().enumerate() {
                let batch = guarded(|| decoder.next(rows)).map_err(invalid)?;
                columns.push(batch.map_err(|(row, found)| sink.misfit(column, row, found))?);
            }
            sink.push(rows, &columns)?;
            left -= rows as u64;
        }
        // A count of rows that is too small would otherwise lose the rest in silence.
        if !guarded(|| Ok(decoders.iter_mut().all(Decoder::is_spent))).map_err(invalid)? {
            return Err(invalid(damaged()));
        }
    }
    let total = footer.num_rows();
    match u64::try_from(total) == Ok(sink.next_row - 1) {
        true => Ok(width),
        false => Err(invalid(damaged())),
    }
}

/// The file's column for each of the relation's, and how many the file has.
fn choose(input: &Input<'_>, footer: &FileMetaData) -> Result<(Vec<usize>, usize), Error> {
    let (relation, file) = (input.relation, input.file);
    let fields = footer.schema().get_fields();
    let names: Vec<&str> = fields.iter().map(|field| field.name()).collect();
    let (found, needed) = (names.len(), input.options.width(relation.declaration()));
    match &input.options.columns {
        None => {
            // As in a frame, a level of pandas' index counts only if it has a column's name.
            let index = hints::index_columns(footer);
            let counts = |name: &str| {
                !index.iter().any(|level| level == name)
                    || relation
                        .columns()
                        .any(|(own, _)| own.eq_ignore_ascii_case(name))
            };
            let kept = Vec::from_iter((0..found).filter(|&at| counts(names[at])));
            let names = Vec::from_iter(kept.iter().map(|&at| names[at]));
            let places = relation.match_columns(&names, file)?;
            Ok((places.iter().map(|&at| kept[at]).collect(), kept.len()))
        }
        Some(columns) if needed <= found => Ok((columns.clone(), found)),
        Some(_) => {
            let name = relation.name();
            let message = format!("{file} has {found} columns, and `{name}` needs {needed}");
            Err(Error::plain(ErrorKind::Fact, message))
        }
    }
}
