//! The static data of an executable. It has a fixed address, so a constant's word is known as soon as it is laid out.

use ahash::AHashMap;
use trielog_runtime::heap::Header;
use trielog_runtime::image::{DATA, Image};

use super::survey::Survey;
use crate::ir::{self, Const, DataMap, Kind, Meta, PostOrder, Prim, lets};

pub(super) struct Data {
    /// They start with the [`Image`].
    pub words: Vec<u64>,
    /// The words that are to hold the address of a function, and the indexes of those.
    pub code_pointers: Vec<(usize, usize)>,
    /// The address of each global, by its index and whether it may hold objects.
    globals: AHashMap<(u32, bool), u64>,
    /// The address and the number of those that may.
    pub traced_globals: (u64, u64),
    /// Objects by their header, their words and their code. Fields are unique already, so equal data is found at once.
    objects: AHashMap<(u64, Vec<u64>, Option<usize>), u64>,
    loaded: DataMap<u64>,
}

impl Data {
    pub fn new(survey: &Survey) -> Self {
        let (program, mut globals) = (survey.program, Vec::new());
        for binding in
            (program.functions.iter().flat_map(|top| &top.conts)).flat_map(|cont| lets(&cont.body))
        {
            globals.extend(match binding.prim {
                Prim::GetGlobal(index, kind) => Some((index, kind.is_traced())),
                Prim::SetGlobal(index) => {
                    Some((index, program.vars.kind_of(&binding.args[0]).is_traced()))
                }
                _ => None,
            });
        }
        globals.sort_unstable_by_key(|&(index, is_traced)| (!is_traced, index));
        globals.dedup();
        let start = (DATA + size_of::<Image>()) as u64;
        Self {
            words: vec![0; size_of::<Image>() / 8 + globals.len()],
            code_pointers: Vec::new(),
            traced_globals: (start, globals.partition_point(|global| global.1) as u64),
            globals: globals.into_iter().zip((start..).step_by(8)).collect(),
            objects: AHashMap::new(),
            loaded: DataMap::default(),
        }
    }

    pub fn global(&self, index: u32, kind: Kind) -> u64 {
        self.globals[&(index, kind.is_traced())]
    }

    /// Adds words, and gives their address.
    pub fn append(&mut self, words: impl IntoIterator<Item = u64>) -> u64 {
        let address = DATA + 8 * self.words.len();
        self.words.extend(words);
        address as u64
    }

    /// The word of any constant but a function.
    pub fn word(&mut self, constant: &Const, survey: &Survey) -> u64 {
        self.load(constant, survey);
        self.loaded_word(constant)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> u64 {
        self.unique(ir::Data::Bytes(bytes.into()).laid_out(|_| 0), None)
    }

    pub fn kinds(&mut self, kinds: impl Iterator<Item = Kind>) -> u64 {
        self.bytes(&kinds.flat_map(Kind::to_bytes).collect::<Vec<_>>())
    }

    /// The text of a trap at the location of `meta`. The runtime adds the cause, if that is empty.
    pub fn complaint(&mut self, meta: &Meta, cause: &str) -> u64 {
        let place = meta.location().map(|location| format!("{location}: "));
        self.bytes((place.unwrap_or_default() + cause).as_bytes())
    }

    fn loaded_word(&mut self, constant: &Const) -> u64 {
        match constant {
            Const::Data(data) => *self.loaded.get(data).expect("it is loaded"),
            _ => (constant.scalar()).map_or(0, |it| it.encode(|bytes| self.bytes(bytes))),
        }
    }

    /// Lays out the data in a constant.
    fn load(&mut self, constant: &Const, survey: &Survey) {
        let mut walk = PostOrder::new(constant);
        while let Some(data) = walk.next_missing(&self.loaded) {
            let code = match &**data {
                ir::Data::Block(_, fields) if let Some(Const::Function(name)) = fields.first() => {
                    Some(survey.indexes[&**name])
                }
                _ => None,
            };
            let layout = data.laid_out(|field| self.loaded_word(field));
            let object = self.unique(layout, code);
            self.loaded.insert(data, object);
        }
    }

    fn unique(&mut self, (header, words): (Header, Vec<u64>), code: Option<usize>) -> u64 {
        let key = (header.0, words, code);
        if let Some(&object) = self.objects.get(&key) {
            return object;
        }
        self.code_pointers
            .extend(code.map(|code| (self.words.len() + 1, code)));
        let object = self.append([header.0].into_iter().chain(key.1.iter().copied())) + 1;
        self.objects.insert(key, object);
        object
    }
}
