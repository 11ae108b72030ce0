//! What a Rust type expects of a declaration, and the comparison of the two.

use std::any::type_name;

use ahash::AHashSet;

use super::{Field, Row};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir;
use crate::value::{Form, RecordType, Shape, Type};

/// The Datalog types that a [`Field`] can stand for.
pub struct Schema {
    rust: &'static str,
    ty: Type,
    /// `None` if any type of that primitive will do.
    variants: Option<Vec<Variant>>,
}

/// A variant of an enum, with the name of its branch, or a whole struct, with none.
pub type Variant = (Option<&'static str>, Vec<Member>);

/// A field of a struct, a variant or a tuple.
pub struct Member {
    /// `None` if it is matched by position alone.
    name: Option<&'static str>,
    /// A function, as the type may contain itself.
    schema: fn() -> Schema,
}

impl Schema {
    /// That of an `F` that takes any type of its primitive.
    pub fn primitive<F: Field>() -> Self {
        Self {
            rust: type_name::<F>(),
            ty: F::TYPE,
            variants: None,
        }
    }

    /// That of a struct or an enum.
    pub fn compound<F: Field>(variants: Vec<Variant>) -> Self {
        Self {
            variants: Some(variants),
            ..Self::primitive::<F>()
        }
    }
}

impl Member {
    /// A field of type `F`.
    pub fn of<F: Field>(name: Option<&'static str>) -> Self {
        let schema = F::schema;
        Self { name, schema }
    }
}

/// Fails unless the facts of `relation` can be read and written as `R`.
pub(crate) fn check_columns<R: Row>(relation: &ir::Relation) -> Result<(), Error> {
    let (name, members) = (&relation.name, R::members());
    let has_names = members.iter().flatten().any(|it| it.name.is_some());
    let declared = || relation.columns.iter().map(|column| column.ty);
    if let Some(types) = R::types()
        && !has_names
        && !declared().eq(types.iter().copied())
    {
        let (declared, types) = (Type::list(declared()), Type::list(types));
        let message = format!("`{name}` has the types {declared}, but the Rust type has {types}");
        return Err(Error::plain(ErrorKind::Program, message));
    }
    let Some(members) = members else {
        return Ok(());
    };
    let place = |column: &'_ ir::Column| (column.name.clone(), column.ty, column.shape.clone());
    let places = relation.columns.iter().map(place).collect();
    let outcome = Comparison::default().members(&members, places, "column", &format!("`{name}`"));
    outcome.map_err(|cause| {
        let message = format!("`{}` does not fit `{name}`: {cause}", rust_name::<R>());
        let fault = match relation.is_declared {
            true => Diagnostic::at(&relation.span, message),
            false => Diagnostic::new(message),
        };
        Error::new(ErrorKind::Program, fault)
    })
}

/// The name and the type of a declared column or field.
type Place = (String, Type, Option<Shape>);

/// Compares types that may contain themselves: a pair that is met again is taken to fit.
#[derive(Default)]
struct Comparison {
    /// The address of a member's function, and the position of a declared type.
    met: AHashSet<(usize, usize)>,
}

impl Comparison {
    /// Messages call each of the `places` a `noun` of `owner`.
    fn members(
        &mut self,
        members: &[Member],
        places: Vec<Place>,
        noun: &str,
        owner: &str,
    ) -> Result<(), String> {
        let is_named_alike = |(member, (name, ..)): (&Member, &Place)| {
            member.name.is_none_or(|it| bare(it) == bare(name))
        };
        if members.len() != places.len() || !members.iter().zip(&places).all(is_named_alike) {
            let declared: Vec<_> = places.iter().map(|(name, ..)| bare(name)).collect();
            let ours: Vec<_> = members.iter().map(|it| it.name.map_or("_", bare)).collect();
            let is_reordered =
                ours.len() == declared.len() && declared.iter().all(|name| ours.contains(name));
            return Err(format!(
                "{owner} has the {noun}s ({}), but the Rust type has ({}){}",
                declared.join(", "),
                ours.join(", "),
                if is_reordered {
                    ", in another order"
                } else {
                    ""
                },
            ));
        }
        for (member, (name, ty, shape)) in members.iter().zip(places) {
            let schema = (member.schema)();
            let rust = without_paths(schema.rust);
            if schema.ty != ty {
                let ty = shape.map_or(ty.to_string(), |it| it.definition().name.clone());
                return Err(format!(
                    "{noun} `{name}` of {owner} has type `{ty}`, but `{rust}` stands for `{}`",
                    schema.ty
                ));
            }
            if let (Some(variants), Some(shape)) = (&schema.variants, shape)
                && self.met.insert((member.schema as usize, shape.position))
            {
                self.variants(&rust, variants, &shape)?;
            }
        }
        Ok(())
    }

    fn variants(&mut self, rust: &str, variants: &[Variant], shape: &Shape) -> Result<(), String> {
        let definition = shape.definition();
        let name = &definition.name;
        let is_struct = matches!(variants, [(None, _)]);
        if is_struct != definition.form(None).is_some() {
            return Err(match is_struct {
                true => format!("`{name}` has branches, but `{rust}` is a struct"),
                false => format!("`{name}` is a record type, but `{rust}` is an enum"),
            });
        }
        for (branch, members) in variants {
            let Some(form) = definition.form(*branch) else {
                return Err(format!(
                    "`{rust}` has the variant `{}`, but the branches of `{name}` are {}",
                    branch.unwrap_or_default(),
                    branches(definition),
                ));
            };
            let owner = branch.map_or(format!("`{name}`"), |branch| format!("`${branch}`"));
            let places = (form.fields.iter()).map(|it| (it.name.clone(), it.ty, shape.of(it)));
            self.members(members, places.collect(), "field", &owner)?;
        }
        let is_covered = |form: &&Form| variants.iter().any(|it| it.0 == form.branch.as_deref());
        match definition.forms.iter().find(|form| !is_covered(form)) {
            Some(Form { branch, .. }) => Err(format!(
                "`{name}` has the branch `${}`, but `{rust}` has no such variant",
                branch.as_deref().unwrap_or_default()
            )),
            None => Ok(()),
        }
    }
}

/// A name without the `?` with which many programs start each column and variable.
fn bare(name: &str) -> &str {
    name.trim_start_matches('?')
}

fn branches(definition: &RecordType) -> String {
    let names = (definition.forms.iter()).filter_map(|form| form.branch.as_deref());
    Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ")
}

/// The name of `T` for a message.
pub(super) fn rust_name<T>() -> String {
    without_paths(type_name::<T>())
}

/// Turns `core::option::Option<app::Point>` into `Option<Point>`.
fn without_paths(name: &str) -> String {
    let paths = name.split_inclusive(['<', '>', '(', ')', ' ']);
    paths.filter_map(|path| path.rsplit("::").next()).collect()
}
