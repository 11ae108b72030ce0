//! Constants and static variables, which are the first words of the stack.

use ahash::AHashMap;
use trielog_runtime::heap::{Header, Shape};

use super::Translator;
use crate::interp::code::{Slot, closure_word};
use crate::ir::{Const, DataMap, Kind, PostOrder};

#[derive(Default)]
pub(super) struct Known {
    /// By their word, and whether that is an object.
    slots: AHashMap<(u64, bool), Slot>,
    globals: AHashMap<(u32, bool), Slot>,
    /// Objects by their headers and words. Their fields are unique already, so equal data is found at once.
    objects: AHashMap<(u64, Vec<u64>), u64>,
    loaded: DataMap<u64>,
}

impl Translator<'_> {
    pub(super) fn new_static(&mut self, word: u64, is_traced: bool) -> Slot {
        let index = self.code.statics.len() as u32;
        self.code.statics.push(word);
        self.code.static_roots.extend(is_traced.then_some(index));
        Slot::fixed(index)
    }

    pub(super) fn global(&mut self, index: u32, kind: Kind) -> Slot {
        let key = (index, kind.is_traced());
        if !self.constants.globals.contains_key(&key) {
            let slot = self.new_static(0, key.1);
            self.constants.globals.insert(key, slot);
        }
        self.constants.globals[&key]
    }

    pub(super) fn constant(&mut self, constant: &Const) -> Slot {
        self.load(constant);
        let word = self.word(constant);
        self.word_slot(word, word & 1 == 1 && constant.kind().is_traced())
    }

    pub(super) fn word_slot(&mut self, word: u64, is_object: bool) -> Slot {
        if let Some(&slot) = self.constants.slots.get(&(word, is_object)) {
            return slot;
        }
        let slot = self.new_static(word, is_object);
        self.constants.slots.insert((word, is_object), slot);
        slot
    }

    /// The one closure of a routine that captures nothing.
    pub(super) fn static_closure(&mut self, routine: u32) -> u64 {
        self.unique(
            Header::new(Shape::Closure, 1),
            vec![closure_word(routine, 0)],
        )
    }

    fn word(&mut self, constant: &Const) -> u64 {
        match constant {
            Const::Data(data) => *self.constants.loaded.get(data).expect("it is loaded"),
            Const::Function(name) => match self.top_routines.get(name) {
                Some(&routine) => self.static_closure(routine),
                None => 0,
            },
            _ => constant.scalar().map_or(0, |it| self.heap.encode(&it)),
        }
    }

    /// Puts the data in a constant on the heap.
    fn load(&mut self, constant: &Const) {
        let mut walk = PostOrder::new(constant);
        while let Some(data) = walk.next_missing(&self.constants.loaded) {
            let (header, words) = data.laid_out(|field| self.word(field));
            let object = self.unique(header, words);
            self.constants.loaded.insert(data, object);
        }
    }

    /// The one object with this header and these words.
    fn unique(&mut self, header: Header, words: Vec<u64>) -> u64 {
        let known = self.constants.objects.entry((header.0, words));
        *known.or_insert_with_key(|(_, words)| self.heap.object(header, words.iter().copied()))
    }
}
