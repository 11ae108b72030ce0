//! The file of a snapshot: a SQLite database with one row for each chunk.
//!
//! SQLite's rollback journal makes a save atomic, and its locks keep a reader from seeing half of one.
//! It has no checksums, so the one row of `snapshot` has the sum of the hashes of all chunks. A chunk
//! that is changed, lost or repeated alters that sum.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use ahash::AHashMap;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
use trielog_trie::wire::Address;

use super::chunks::{Image, address_of, is_blob};
use super::{FORMAT, Fault, names};

const APPLICATION_ID: i64 = i32::from_be_bytes(*b"Trlg") as i64;

const TABLES: [&str; 2] = ["chunks", "snapshot"];
const SCHEMA: [&str; 2] = [
    "CREATE TABLE chunks(id INTEGER PRIMARY KEY, bytes BLOB NOT NULL)",
    "CREATE TABLE snapshot(manifest BLOB NOT NULL, checksum BLOB NOT NULL)",
];

/// How long to wait for another process's save or open.
const PATIENCE: Duration = Duration::from_secs(60);

const NO_SNAPSHOT: &str = "the file is not a snapshot";

/// With `kept`, it refuses a file that has a version of any other name.
pub(super) fn write(path: &Path, image: Image, kept: Option<&[&str]>) -> Result<(), Fault> {
    let mut connection = connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
    if is_blank(&*connection.transaction()?)? {
        // These take effect only before the first table. The second returns freed pages to the system.
        connection.execute_batch("PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL")?;
    }
    // With less, a power cut could bring back the journal of a save that has returned.
    connection.execute_batch("PRAGMA synchronous = EXTRA")?;
    // The facts of a dropped version must not linger in the file's unused room.
    connection.execute_batch("PRAGMA secure_delete = ON")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if is_blank(&transaction)? {
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT)?;
        transaction.execute_batch(&SCHEMA.join(";"))?;
    } else if let Some(kept) = kept {
        check_kept(&transaction, kept)?;
    }

    // Comparing bytes, and not addresses, also replaces the chunks that have been damaged.
    let chunks = image.chunks.iter();
    let mut missing: AHashMap<_, _> = chunks.map(|(address, bytes)| (*address, bytes)).collect();
    let mut unwanted = Vec::new();
    for_each_chunk(&transaction, |id, address, bytes| {
        match missing.get(&address) {
            Some(wanted) if ***wanted == *bytes => _ = missing.remove(&address),
            _ => unwanted.push(id),
        }
    })?;
    let mut delete = transaction.prepare("DELETE FROM chunks WHERE id = ?")?;
    for id in unwanted {
        delete.execute([id])?;
    }
    let mut insert = transaction.prepare("INSERT INTO chunks(bytes) VALUES (?)")?;
    for (address, bytes) in &image.chunks {
        if missing.contains_key(address) {
            insert.execute([&**bytes])?;
        }
    }
    drop((delete, insert));
    let root = [image.manifest, checksum(&image)].map(Address::to_le_bytes);
    transaction.execute("DELETE FROM snapshot", [])?;
    transaction.execute("INSERT INTO snapshot VALUES (?, ?)", root)?;
    Ok(transaction.commit()?)
}

/// Fails if [`write()`] would refuse the file.
pub(super) fn check(path: &Path, kept: &[&str]) -> Result<(), Fault> {
    if !locate(path)?.exists() {
        return Ok(());
    }
    let mut connection = connect(path, OpenFlags::empty())?;
    let transaction = connection.transaction()?;
    match is_blank(&transaction)? {
        true => Ok(()),
        false => check_kept(&transaction, kept),
    }
}

fn check_kept(connection: &Connection, kept: &[&str]) -> Result<(), Fault> {
    let root = |row: &rusqlite::Row<'_>| row.get(0).map(Address::from_le_bytes);
    let manifest = match connection
        .query_one("SELECT manifest FROM snapshot", [], root)
        .map_err(Fault::from)
    {
        Err(Fault::Damaged) => return Ok(()),
        found => found?,
    };
    let mut chunks = Vec::new();
    for_each_chunk(connection, |_, address, bytes| {
        chunks.extend(is_blob(bytes).then(|| (address, bytes.into())));
    })?;
    names::check_kept(Image { manifest, chunks }, kept)
}

pub(super) fn read(path: &Path) -> Result<Image, Fault> {
    fs::metadata(path).map_err(Fault::file)?;
    let mut connection = connect(path, OpenFlags::empty())?;
    let transaction = connection.transaction()?;
    if is_blank(&transaction)? {
        return Err(Fault::file(
            "the file is empty, so no save to it has finished",
        ));
    }
    let root = |row: &rusqlite::Row<'_>| Ok([row.get(0)?, row.get(1)?].map(Address::from_le_bytes));
    let [manifest, sum] = transaction.query_one("SELECT * FROM snapshot", [], root)?;
    let mut chunks = Vec::new();
    for_each_chunk(&transaction, |_, address, bytes| {
        chunks.push((address, bytes.into()));
    })?;
    let image = Image { manifest, chunks };
    (checksum(&image) == sum)
        .then_some(image)
        .ok_or(Fault::Damaged)
}

fn checksum(image: &Image) -> Address {
    let addresses = image.chunks.iter().map(|(address, _)| *address);
    addresses.fold(image.manifest, Address::wrapping_add)
}

/// The absolute path of a file that may be a snapshot, or become one.
fn locate(path: &Path) -> Result<PathBuf, Fault> {
    // SQLite takes no absolute path for a URI, or for a database in memory.
    let path = std::path::absolute(path).map_err(Fault::file)?;
    match fs::metadata(&path) {
        Ok(found) if found.is_dir() => return Err(Fault::file("it is a directory")),
        // SQLite would take a file of one byte for an empty one.
        Ok(found) if !found.is_file() || found.len() == 1 => return Err(Fault::file(NO_SNAPSHOT)),
        Ok(_) => {}
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            fs::metadata(path.parent().unwrap_or(&path)).map_err(Fault::file)?;
        }
        Err(cause) => return Err(Fault::file(cause)),
    }
    Ok(path)
}

/// Even a reader asks to write, since it may have to roll back a save that was killed. SQLite falls
/// back to reading if the file is protected.
fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, Fault> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(locate(path)?, flags)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

/// Whether the database holds nothing at all. Fails unless it is that or a snapshot of our format.
fn is_blank(connection: &Connection) -> Result<bool, Fault> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    let (application, format) = (pragma("application_id")?, pragma("user_version")?);
    if application == APPLICATION_ID && format > FORMAT {
        return Err(Fault::File(format!(
            "it has format {format}, and this trielog knows only format {FORMAT}"
        )));
    }
    let mut listing =
        connection.prepare("SELECT tbl_name, sql FROM sqlite_schema ORDER BY name")?;
    let schema: Vec<(String, Option<String>)> = listing
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    // An `.output` or `ANALYZE` may have added other tables, which do no harm.
    let own = (schema.iter()).filter(|(table, _)| TABLES.contains(&table.as_str()));
    let has_own_tables = own.map(|(_, sql)| sql.as_deref()).eq(SCHEMA.map(Some));
    match (application, format) {
        (0, 0) if schema.is_empty() => Ok(true),
        (APPLICATION_ID, FORMAT) if has_own_tables => Ok(false),
        (APPLICATION_ID, _) => Err(Fault::Damaged),
        _ => Err(Fault::file(NO_SNAPSHOT)),
    }
}

/// Visits the id of each row, and the address and the bytes of its chunk.
fn for_each_chunk(
    connection: &Connection,
    mut visit: impl FnMut(i64, Address, &[u8]),
) -> Result<(), Fault> {
    let mut listing = connection.prepare("SELECT id, bytes FROM chunks")?;
    let mut rows = listing.query([])?;
    while let Some(row) = rows.next()? {
        let bytes = row.get_ref(1)?.as_blob().map_err(|_| Fault::Damaged)?;
        visit(row.get(0)?, address_of(bytes), bytes);
    }
    Ok(())
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::file(NO_SNAPSHOT),
            Some(ErrorCode::DatabaseBusy) => Self::file("another process keeps it locked"),
            // The statements are fixed, so a row or a table that does not suit them is damage.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown | ErrorCode::TooBig) | None => {
                Self::Damaged
            }
            Some(_) => Self::file(error),
        }
    }
}
