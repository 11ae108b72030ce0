//! Relations and their directives.

use std::sync::Arc;

use ahash::AHashSet;

use super::qualifiers;
use super::scope::{FunctorType, RelationType};
use super::types::Declared;
use super::{Checked, Scope, undeclared};
use crate::error::Diagnostic;
use crate::ir::{self, DirectiveKind, Program, RelationId};
use crate::syntax::{Declaration, Directive, FunctorDeclaration, Item, Name};

/// The most columns of a relation.
const MAX_COLUMNS: usize = 256;
const STORAGE: &[&str] = &["brie", "btree", "btree_delete", "eqrel"];

impl Scope {
    pub(super) fn declare_functors(&mut self, items: &[Item<'_>]) -> Vec<Diagnostic> {
        let mut declare = |functor: &FunctorDeclaration<'_>| {
            let get = |name: &Name<'_>| self.types.get(*name).cloned();
            let ty = FunctorType {
                parameters: functor.parameters.iter().map(get).collect::<Checked<_>>()?,
                result: get(&functor.result)?,
            };
            self.functor_types
                .insert(functor.name.text.into(), Arc::new(ty));
            Ok(())
        };
        let faults = items.iter().filter_map(|item| match item {
            Item::Functor(functor) => declare(functor).err(),
            _ => None,
        });
        faults.collect()
    }

    pub(super) fn declare_relations(
        &mut self,
        items: &[Item<'_>],
        choose_id: &dyn Fn(&ir::Relation) -> RelationId,
        added: &mut Program,
    ) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        for item in items {
            if let Item::Relation(declaration) = item {
                let declared = (self.columns(declaration))
                    .and_then(|columns| self.declare(declaration, columns, choose_id, added));
                faults.extend(declared.err());
            }
        }
        for item in items {
            if let Item::DebugDelta(declaration, traced) = item
                && faults.is_empty()
            {
                faults.extend(
                    self.declare_debug_delta(declaration, *traced, choose_id, added)
                        .err(),
                );
            }
        }
        faults
    }

    /// Declares a relation with the columns of `traced` and one for the round, and adds its rule.
    fn declare_debug_delta(
        &mut self,
        declaration: &Declaration<'_>,
        traced: Name<'_>,
        choose_id: &dyn Fn(&ir::Relation) -> RelationId,
        added: &mut Program,
    ) -> Checked<()> {
        let RelationType { id, columns, .. } = self.find(traced)?;
        let (id, mut columns) = (*id, columns.to_vec());
        if columns.len() == MAX_COLUMNS {
            return Err(traced
                .at
                .error(format!("a relation has at most {MAX_COLUMNS} columns")));
        }
        let unsigned = self.types.get(Name {
            text: "unsigned",
            ..traced
        })?;
        columns.push(("<iteration>".to_owned(), unsigned.clone()));
        self.declare(declaration, columns.into(), choose_id, added)?;
        let trace = added.relations.last().expect("it was just declared");
        let span = declaration.names[0].at.to(traced.at).span();
        added.rules.push(qualifiers::trace_rule(trace, id, &span));
        Ok(())
    }

    fn declare(
        &mut self,
        declaration: &Declaration<'_>,
        columns: Arc<[(String, Declared)]>,
        choose_id: &dyn Fn(&ir::Relation) -> RelationId,
        added: &mut Program,
    ) -> Checked<()> {
        check_qualifiers(declaration)?;
        let mut lattices = Vec::new();
        let mut joins = Vec::new();
        for (column, attribute) in declaration
            .attributes
            .iter()
            .enumerate()
            .filter(|(_, attribute)| attribute.is_lattice)
        {
            let lattice = (self.lattices.get(attribute.ty.text)).ok_or_else(|| {
                undeclared(
                    "lattice",
                    attribute.ty,
                    self.lattices.keys().map(Arc::as_ref),
                )
            })?;
            joins.push((
                column,
                self.functor(Name {
                    text: &lattice.join,
                    at: attribute.ty.at,
                })?
                .clone(),
            ));
            lattices.push((column, lattice.clone()));
        }
        for name in declaration.names {
            if self.types.is_user_defined(name.text) {
                return Err(name
                    .at
                    .error(format!("`{}` is already the name of a type", name.text)));
            }
            if self.relation(name.text).is_some() {
                return Err(name
                    .at
                    .error(format!("relation `{}` is already declared", name.text)));
            }
            let column = |(name, ty): &(String, Declared)| ir::Column {
                name: name.clone(),
                ty: ty.primitive,
                shape: self.types.shape(ty),
            };
            let primitive: Vec<ir::Column> = columns.iter().map(column).collect();
            let mut relation = ir::Relation {
                id: RelationId::NONE,
                name: name.text.to_owned(),
                merge: self.merge(declaration, *name, &primitive, &joins)?,
                traits: qualifiers::traits(
                    declaration,
                    &primitive,
                    &columns.iter().map(|(_, ty)| ty).collect::<Vec<_>>(),
                    self,
                )?,
                columns: primitive,
                magic: qualifiers::magic(declaration),
                is_declared: true,
                span: name.at.span(),
            };
            let id = choose_id(&relation);
            relation.id = id;
            let is_equivalence = relation.traits.is_equivalence;
            if relation.merge.is_some() && (is_equivalence || !relation.traits.keys.is_empty()) {
                return Err(name.at.error(
                    "a relation that merges cannot be an `eqrel` or have a `choice-domain`",
                ));
            } else if is_equivalence {
                added.rules.extend(qualifiers::laws(&relation));
            }
            added.relations.push(relation);
            let signature = RelationType {
                id,
                columns: columns.clone(),
                is_equivalence,
                lattices: lattices.clone(),
            };
            self.relations.insert(name.text.into(), Arc::new(signature));
            let kinds = declaration
                .qualifiers
                .iter()
                .filter_map(|qualifier| directive_kind(qualifier.text));
            added.directives.extend(kinds.map(|kind| ir::Directive {
                kind,
                relation: id,
                options: Vec::new(),
                span: name.at.span(),
            }));
        }
        Ok(())
    }

    fn columns(&self, declaration: &Declaration<'_>) -> Checked<Arc<[(String, Declared)]>> {
        if let Some(extra) = declaration.attributes.get(MAX_COLUMNS) {
            return Err(extra
                .name
                .at
                .error(format!("a relation has at most {MAX_COLUMNS} columns")));
        }
        let mut names = AHashSet::new();
        let columns = declaration.attributes.iter().map(|attribute| {
            let name = attribute.name;
            if !names.insert(name.text) {
                return Err(name
                    .at
                    .error(format!("there is already a column `{}`", name.text)));
            }
            Ok((name.text.to_owned(), self.types.get(attribute.ty)?.clone()))
        });
        columns.collect()
    }

    pub(super) fn add_directives(
        &self,
        items: &[Item<'_>],
        added: &mut Program,
    ) -> Vec<Diagnostic> {
        let mut counted = AHashSet::new();
        let mut add = |directive: &Directive<'_>| {
            let keyword = directive.keyword;
            let kind = directive_kind(&keyword.text[1..])
                .ok_or_else(|| keyword.at.unsupported("`.limitsize`"))?;
            let options = directive.options.iter();
            let options = options.map(|&(key, value)| (key.text.to_owned(), value.to_owned()));
            for &name in directive.relations {
                let relation = self.find(name)?.id;
                // A component and the text around it spell the name differently, and may each count it.
                let written = name.at.span().text().to_owned();
                if kind == DirectiveKind::PrintSize && !counted.insert((relation, written)) {
                    return Err(name
                        .at
                        .error(format!("`{}` already has a `.printsize`", name.text)));
                }
                added.directives.push(ir::Directive {
                    kind,
                    relation,
                    options: options.clone().collect(),
                    span: name.at.span(),
                });
            }
            Ok(())
        };
        let faults = items.iter().filter_map(|item| match item {
            Item::Directive(directive) if directive.keyword.text != ".limitsize" => {
                add(directive).err()
            }
            _ => None,
        });
        faults.collect()
    }
}

fn directive_kind(word: &str) -> Option<DirectiveKind> {
    match word {
        "input" => Some(DirectiveKind::Input),
        "output" => Some(DirectiveKind::Output),
        "printsize" => Some(DirectiveKind::PrintSize),
        _ => None,
    }
}

fn check_qualifiers(declaration: &Declaration<'_>) -> Checked<()> {
    for (position, &Name { text, at }) in declaration.qualifiers.iter().enumerate() {
        let clashes = |earlier: &&Name<'_>| {
            earlier.text == text || STORAGE.contains(&text) && STORAGE.contains(&earlier.text)
        };
        if let Some(earlier) = declaration.qualifiers[..position].iter().find(clashes) {
            return Err(at.error(format!(
                "the relation is already qualified as `{}`",
                earlier.text
            )));
        }
    }
    Ok(())
}
