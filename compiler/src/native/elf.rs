//! The object file of a program.

use ahash::AHashMap;
use object::write::{
    Object, Relocation, SectionId, StandardSection, Symbol as Entry, SymbolSection,
};
use object::{
    BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

use super::code::Code;
use super::data::Data;
use super::machine;
use super::symbols::Symbol;
use crate::Error;

/// The section of the static data, which the linker must put at its fixed address, and the symbol that keeps it.
pub(super) const DATA_SECTION: &str = ".trielog";
pub(super) const DATA_SYMBOL: &str = "trielog_image";

fn entry(name: &str, kind: SymbolKind, scope: SymbolScope, section: Option<SectionId>) -> Entry {
    Entry {
        // A name ends at a zero byte.
        name: name.replace('\0', "_").into(),
        value: 0,
        size: 0,
        kind,
        scope,
        weak: false,
        section: section.map_or(SymbolSection::Undefined, SymbolSection::Section),
        flags: SymbolFlags::None,
    }
}

pub(super) fn write(code: &Code, data: &Data) -> Result<Vec<u8>, Error> {
    write_object(code, data)
        .map_err(|cause| Error::new(None, format!("cannot make an object file: {cause}")))
}

fn write_object(code: &Code, data: &Data) -> object::write::Result<Vec<u8>> {
    let mut object = Object::new(BinaryFormat::Elf, machine::ARCHITECTURE, Endianness::Little);
    let text = object.section_id(StandardSection::Text);
    let statics = object.add_section(Vec::new(), DATA_SECTION.into(), SectionKind::Data);
    // Without this section, the linker would make the stack executable.
    object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
    let bytes: Vec<u8> = data
        .words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect();
    object.set_section_data(statics, bytes, 16);
    object.set_section_data(text, &code.bytes, 64);
    object.add_symbol(entry(
        DATA_SYMBOL,
        SymbolKind::Data,
        SymbolScope::Linkage,
        Some(statics),
    ));
    // They are local, so a function may have the name of one in the C library.
    for (name, offset, size) in code.functions.iter().filter(|function| function.2 > 0) {
        object.add_symbol(Entry {
            value: *offset as u64,
            size: *size as u64,
            ..entry(name, SymbolKind::Text, SymbolScope::Compilation, Some(text))
        });
    }
    let (own, mut imported) = (object.section_symbol(text), AHashMap::new());
    let relocation = |offset: usize, symbol, addend, r_type| Relocation {
        offset: offset as u64,
        symbol,
        addend,
        flags: RelocationFlags::Elf { r_type },
    };
    for reference in &code.references {
        let (symbol, start) = match &reference.symbol {
            Symbol::Own(index) => (own, code.functions[*index].1 as i64),
            Symbol::Imported(name) => {
                let import =
                    || object.add_symbol(entry(name, SymbolKind::Text, SymbolScope::Dynamic, None));
                (*imported.entry(name).or_insert_with(import), 0)
            }
        };
        let addend = start + reference.addend;
        object.add_relocation(
            text,
            relocation(reference.offset, symbol, addend, machine::RELATIVE),
        )?;
    }
    for &(word, function) in &data.code_pointers {
        let start = code.functions[function].1 as i64;
        object.add_relocation(statics, relocation(8 * word, own, start, machine::ABSOLUTE))?;
    }
    object.write()
}
