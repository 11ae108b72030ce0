//! One generation of the tables of values. It only grows; a collection makes the next.

use std::sync::OnceLock;

use super::arena::ArenaText;
use super::interner::{Interner, Item};
use crate::value::Record;

/// The bytes of a typical value, with its share of the index. Sizes of values count in these.
const UNIT_BYTES: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TableId {
    Symbols,
    /// The large numbers of coded columns.
    Numbers,
    /// Records of no known type, which only pass between closures and queries.
    Untyped,
    /// The records of one arity. The word of each is its code plus one.
    Records(usize),
}

/// The tables of the arities that have one highest bit. Each is made on first use.
type Arities = OnceLock<Box<[OnceLock<Box<Interner<u64>>>]>>;

pub(crate) struct Storage {
    pub(super) symbols: Interner<ArenaText>,
    records: [Arities; 16],
    numbers: Interner<u64>,
    untyped: Interner<Record>,
    /// Whether a collection has made it.
    pub(super) has_gaps: bool,
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            symbols: Interner::new(1),
            records: Default::default(),
            numbers: Interner::new(1),
            untyped: Interner::new(1),
            has_gaps: false,
        }
    }
}

/// An item whose tables a [`Storage`] has. The `id` must name one of them.
pub(crate) trait Stored: Item {
    fn table(storage: &Storage, id: TableId) -> Option<&Interner<Self>>;
    /// The table, which is made if it is the first of its arity.
    fn open(storage: &Storage, id: TableId) -> &Interner<Self>;
    fn table_mut(storage: &mut Storage, id: TableId) -> &mut Interner<Self>;
}

macro_rules! stored_in {
    ($item:ty, $field:ident) => {
        impl Stored for $item {
            #[inline]
            fn table(storage: &Storage, _: TableId) -> Option<&Interner<Self>> {
                Some(&storage.$field)
            }

            #[inline]
            fn open(storage: &Storage, _: TableId) -> &Interner<Self> {
                &storage.$field
            }

            fn table_mut(storage: &mut Storage, _: TableId) -> &mut Interner<Self> {
                &mut storage.$field
            }
        }
    };
}

stored_in!(ArenaText, symbols);
stored_in!(Record, untyped);

impl Stored for u64 {
    #[inline]
    fn table(storage: &Storage, id: TableId) -> Option<&Interner<Self>> {
        let TableId::Records(arity) = id else {
            return Some(&storage.numbers);
        };
        let (class, position) = arity_slot(arity);
        Some(storage.records.get(class)?.get()?[position].get()?)
    }

    #[inline]
    fn open(storage: &Storage, id: TableId) -> &Interner<Self> {
        let TableId::Records(arity) = id else {
            return &storage.numbers;
        };
        let (class, position) = arity_slot(arity);
        let blank = || (0..1 << class).map(|_| OnceLock::new()).collect();
        storage.records[class].get_or_init(blank)[position]
            .get_or_init(|| Box::new(Interner::new(arity)))
    }

    fn table_mut(storage: &mut Storage, id: TableId) -> &mut Interner<Self> {
        let TableId::Records(arity) = id else {
            return &mut storage.numbers;
        };
        Self::open(storage, id);
        let (class, position) = arity_slot(arity);
        let tables = storage.records[class].get_mut();
        (tables.and_then(|tables| tables[position].get_mut())).expect("it has just been opened")
    }
}

#[inline]
fn arity_slot(arity: usize) -> (usize, usize) {
    let number = arity.saturating_add(1);
    (number.ilog2() as usize, number - (1 << number.ilog2()))
}

/// The size of a row, in typical values.
#[inline]
pub(super) fn weight<R: ?Sized>(row: &R) -> u64 {
    1 + (size_of_val(row) / UNIT_BYTES) as u64
}

/// What a collection needs of a table, whatever its rows are.
pub(super) trait AnyTable {
    fn len(&self) -> usize;
    fn next_code(&self) -> u64;
    fn position(&self, code: u64) -> Option<usize>;
    fn rows_below(&self, code: u64) -> usize;
    fn weight_at(&self, position: usize) -> u64;
    /// Makes the table `id` of `next` an empty successor of this one.
    fn begin_copy(&self, next: &mut Storage, id: TableId, rows: usize);
    /// Copies a row with its code. Positions must ascend from call to call.
    fn copy_row(&self, next: &mut Storage, id: TableId, position: usize);
    /// Has the copy go on with the codes that this table would have given out.
    fn end_copy(&self, next: &mut Storage, id: TableId);
    fn bytes(&self) -> usize;
}

impl<T: Stored> AnyTable for Interner<T> {
    fn len(&self) -> usize {
        self.len()
    }

    fn next_code(&self) -> u64 {
        self.next_code()
    }

    fn position(&self, code: u64) -> Option<usize> {
        self.position(code)
    }

    fn rows_below(&self, code: u64) -> usize {
        self.rows_below(code)
    }

    fn weight_at(&self, position: usize) -> u64 {
        self.at(position).map_or(0, |(_, row)| weight(row))
    }

    fn begin_copy(&self, next: &mut Storage, id: TableId, rows: usize) {
        *T::table_mut(next, id) = self.successor(rows);
    }

    fn copy_row(&self, next: &mut Storage, id: TableId, position: usize) {
        let (code, row) = self.at(position).expect("the row exists");
        let copy = T::table_mut(next, id);
        copy.skip_to(code);
        let copied = copy.add(row, copy.hash(row), |_| true);
        assert_eq!(copied, code, "a value has one live code");
    }

    fn end_copy(&self, next: &mut Storage, id: TableId) {
        T::table_mut(next, id).skip_to(self.next_code());
    }

    fn bytes(&self) -> usize {
        self.bytes()
    }
}

impl Storage {
    #[inline]
    pub(super) fn table(&self, id: TableId) -> Option<&dyn AnyTable> {
        Some(match id {
            TableId::Symbols => &self.symbols,
            TableId::Untyped => &self.untyped,
            TableId::Numbers | TableId::Records(_) => u64::table(self, id)?,
        })
    }

    /// The tables that exist, in the order of their ids.
    pub(super) fn tables(&self) -> impl Iterator<Item = (TableId, &dyn AnyTable)> {
        let classes = self.records.iter().enumerate();
        let arities = classes
            .filter(|(_, tables)| tables.get().is_some())
            .flat_map(|(class, _)| (1 << class) - 1..(2 << class) - 1);
        let fixed = [TableId::Symbols, TableId::Numbers, TableId::Untyped];
        (fixed.into_iter().chain(arities.map(TableId::Records)))
            .filter_map(|id| Some((id, self.table(id)?)))
    }
}
