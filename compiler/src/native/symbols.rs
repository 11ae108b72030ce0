//! The functions that code refers to, as Cranelift names them.

use cranelift_codegen::ir::UserExternalName;

/// A function of the program by its index, or one of the runtime or the C library by its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Own(usize),
    Imported(String),
}

/// Those of one function.
#[derive(Default)]
pub(super) struct Symbols(Vec<Symbol>);

impl Symbols {
    pub fn add(&mut self, symbol: Symbol) -> UserExternalName {
        self.0.push(symbol);
        UserExternalName::new(0, self.0.len() as u32 - 1)
    }

    pub fn get(&self, name: &UserExternalName) -> &Symbol {
        &self.0[name.index as usize]
    }
}
