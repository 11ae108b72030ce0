//! Declared types, and which is a subtype of which.

use std::sync::Arc;

use ahash::AHashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::Checked;
use crate::error::Diagnostic;
use crate::syntax::{Item, Name, TypeDefinition};
use crate::value::Type;

/// A primitive or a subtype: a node of the forest that `<:` makes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Base(usize);

/// A type as the union of some bases.
#[derive(Clone)]
pub(super) struct Declared {
    pub name: Arc<str>,
    pub primitive: Type,
    bases: Arc<[Base]>,
}

#[derive(Clone)]
pub(super) struct Types {
    by_name: AHashMap<Arc<str>, Declared>,
    parents: Vec<Option<Base>>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self {
            by_name: AHashMap::new(),
            parents: Vec::new(),
        };
        for primitive in [Type::Number, Type::Unsigned, Type::Symbol] {
            let (name, bases) = (
                Arc::<str>::from(primitive.to_string()),
                types.new_base(None),
            );
            types.by_name.insert(
                name.clone(),
                Declared {
                    name,
                    primitive,
                    bases,
                },
            );
        }
        types
    }
}

impl Types {
    pub fn get(&self, name: Name<'_>) -> Checked<&Declared> {
        self.by_name.get(name.text).ok_or_else(|| match name.text {
            "float" => name.at.unsupported("floats"),
            text => name.at.error(format!("type `{text}` is not declared")),
        })
    }

    /// Adds the `.type` items, each after those that it is made of.
    pub fn define(&mut self, items: &[Item<'_>]) -> Vec<Diagnostic> {
        let (mut faults, mut definitions, mut positions) =
            (Vec::new(), Vec::new(), AHashMap::new());
        for item in items {
            let Item::Type(name, definition) = item else {
                continue;
            };
            if self.by_name.contains_key(name.text)
                || name.text == "float"
                || positions.contains_key(name.text)
            {
                faults.push(
                    name.at
                        .error(format!("type `{}` is already declared", name.text)),
                );
            } else {
                positions.insert(name.text, definitions.len());
                definitions.push((*name, definition));
            }
        }
        let mut uses = DiGraphMap::<usize, ()>::new();
        for (position, (_, definition)) in definitions.iter().enumerate() {
            uses.add_node(position);
            for part in parts(definition)
                .iter()
                .filter_map(|part| positions.get(part.text))
            {
                uses.add_edge(position, *part, ());
            }
        }
        for cycle in kosaraju_scc(&uses) {
            let (name, definition) = definitions[cycle[0]];
            if cycle.len() > 1 || uses.contains_edge(cycle[0], cycle[0]) {
                let names = cycle.iter().map(|&position| definitions[position].0);
                faults.extend(names.map(|name| {
                    name.at
                        .error(format!("type `{}` is defined by itself", name.text))
                }));
                continue;
            }
            let is_broken = |part: &Name<'_>| {
                positions.contains_key(part.text) && !self.by_name.contains_key(part.text)
            };
            if !parts(definition).iter().any(is_broken) {
                faults.extend(self.add(name, definition).err());
            }
        }
        faults
    }

    fn add(&mut self, name: Name<'_>, definition: &TypeDefinition<'_>) -> Checked<()> {
        let (primitive, bases) = match *definition {
            TypeDefinition::Subtype(parent) => match self.get(parent)? {
                Declared {
                    primitive, bases, ..
                } if bases.len() == 1 => (*primitive, self.new_base(Some(bases[0]))),
                _ => {
                    return Err(parent.at.error(format!(
                        "`{}` is a union, which can have no subtype",
                        parent.text
                    )));
                }
            },
            TypeDefinition::Union(members) => self.union(members)?,
            TypeDefinition::Record(_) => return Err(name.at.unsupported("records")),
            TypeDefinition::Branches(_) => return Err(name.at.unsupported("algebraic data types")),
        };
        self.by_name.insert(
            name.text.into(),
            Declared {
                name: name.text.into(),
                primitive,
                bases,
            },
        );
        Ok(())
    }

    fn union(&self, members: &[Name<'_>]) -> Checked<(Type, Arc<[Base]>)> {
        let first = self.get(members[0])?;
        let mut bases = Vec::new();
        for &name in members {
            let member = self.get(name)?;
            if member.primitive != first.primitive {
                let (ours, theirs) = (first.primitive, member.primitive);
                return Err(name
                    .at
                    .error(format!("a union cannot mix `{ours}` with `{theirs}`")));
            }
            bases.extend(&*member.bases);
        }
        Ok((first.primitive, normalised(bases)))
    }

    fn new_base(&mut self, parent: Option<Base>) -> Arc<[Base]> {
        self.parents.push(parent);
        Arc::new([Base(self.parents.len() - 1)])
    }

    fn covers(&self, ty: &Declared, base: Base) -> bool {
        std::iter::successors(Some(base), |base| self.parents[base.0])
            .any(|ancestor| ty.bases.binary_search(&ancestor).is_ok())
    }

    pub fn is_subtype(&self, narrow: &Declared, wide: &Declared) -> bool {
        narrow.bases.iter().all(|&base| self.covers(wide, base))
    }

    /// The values of both types, unless there are none.
    pub fn meet(&self, a: &Declared, b: &Declared) -> Option<Declared> {
        if let Some((narrow, _)) = [(a, b), (b, a)]
            .into_iter()
            .find(|(narrow, wide)| self.is_subtype(narrow, wide))
        {
            return Some(narrow.clone());
        }
        let within = |part: &Declared, whole: &Declared| {
            part.bases
                .iter()
                .copied()
                .filter(|&base| self.covers(whole, base))
                .collect::<Vec<_>>()
        };
        let bases = normalised([within(a, b), within(b, a)].concat());
        (!bases.is_empty()).then(|| Declared {
            name: format!("{} and {}", a.name, b.name).into(),
            primitive: a.primitive,
            bases,
        })
    }
}

fn parts<'a>(definition: &'a TypeDefinition<'a>) -> &'a [Name<'a>] {
    match definition {
        TypeDefinition::Subtype(parent) => std::slice::from_ref(parent),
        TypeDefinition::Union(members) => members,
        TypeDefinition::Record(_) | TypeDefinition::Branches(_) => &[],
    }
}

fn normalised(mut bases: Vec<Base>) -> Arc<[Base]> {
    bases.sort_unstable();
    bases.dedup();
    bases.into()
}
