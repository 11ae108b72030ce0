//! The options in `#[trielog(…)]`.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Ident, LitStr, Result, Type};

/// How a type that derives `Field` is stored, if not as its own structure says.
pub enum Storage {
    Symbol,
    Via(Box<Type>),
}

pub fn for_each_option(
    attributes: &[Attribute],
    mut read: impl FnMut(ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    let mut ours = attributes.iter().filter(|it| it.path().is_ident("trielog"));
    ours.try_for_each(|attribute| attribute.parse_nested_meta(&mut read))
}

pub fn storage(attributes: &[Attribute]) -> Result<Option<Storage>> {
    let mut storage = None;
    for_each_option(attributes, |option| {
        storage = Some(if storage.is_some() {
            return Err(option.error("a type can have only one of `symbol` and `via`"));
        } else if option.path.is_ident("symbol") {
            Storage::Symbol
        } else if option.path.is_ident("via") {
            Storage::Via(option.value()?.parse()?)
        } else {
            return Err(option.error("expected `symbol` or `via`"));
        });
        Ok(())
    })?;
    Ok(storage)
}

/// What Datalog calls a field or a variant: its `rename`, or else its own name if it has one.
pub fn datalog_name(attributes: &[Attribute], own: Option<&Ident>) -> Result<Option<LitStr>> {
    let mut name = own.map(|own| LitStr::new(&own.unraw().to_string(), own.span()));
    for_each_option(attributes, |option| {
        if !option.path.is_ident("rename") {
            return Err(option.error("expected `rename`"));
        }
        name = Some(option.value()?.parse()?);
        Ok(())
    })?;
    Ok(name)
}

pub fn expect_distinct<'a>(names: impl IntoIterator<Item = &'a LitStr>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(name.value())) {
        Some(name) => Err(Error::new(
            name.span(),
            format!("two are called `{}` in Datalog", name.value()),
        )),
        None => Ok(()),
    }
}
