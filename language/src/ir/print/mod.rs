//! A checked program as Datalog text that gives the same results.
//!
//! The text is plainer than the original. Components, `inline`, `;` and subtypes are gone, and each
//! rule has one head.

mod rule;

use std::fmt::{self, Display, Formatter};

use ahash::AHashMap;

use self::rule::RuleText;
use super::{
    Directive, DirectiveKind, Effect, Magic, Merge, Program, Relation, RelationId, Signature,
};
use crate::value::{Form, RecordType, Shape, Type, Value};

type Names<'a> = AHashMap<RelationId, &'a str>;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names: Names<'_> = self.relations.iter().map(|it| (it.id, &*it.name)).collect();
        for ty in &*self.types {
            writeln!(f, ".type {} = {}", ty.name, definition(ty, &self.types))?;
        }
        self.functors
            .iter()
            .try_for_each(|signature| functor(f, signature))?;
        let traces = self
            .rules
            .iter()
            .filter(|rule| rule.effect == Effect::Trace);
        let traced: AHashMap<_, _> = traces
            .flat_map(|rule| rule.positive_atoms().map(|atom| (rule.head, atom.relation)))
            .collect();
        for relation in &self.relations {
            declaration(f, relation, traced.get(&relation.id).map(|id| names[id]))?;
        }
        let mut counted = Vec::new();
        for it in &self.directives {
            // A text can count a relation once only.
            if it.kind != DirectiveKind::PrintSize || !counted.contains(&it.relation) {
                counted.extend((it.kind == DirectiveKind::PrintSize).then_some(it.relation));
                directive(f, it, names[&it.relation])?;
            }
        }
        for fact in &self.facts {
            writeln!(
                f,
                "{}({}).",
                names[&fact.relation],
                list(fact.values.iter().map(literal))
            )?;
        }
        // The declarations of `eqrel` and `debug_delta` bring the other rules with them.
        let is_written = |effect| matches!(effect, Effect::Derive | Effect::Delete);
        for rule in self.rules.iter().filter(|rule| is_written(rule.effect)) {
            writeln!(f, "{}", RuleText::new(rule, &names))?;
        }
        Ok(())
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn type_name(ty: Type, shape: Option<&Shape>) -> String {
    shape.map_or_else(|| ty.to_string(), |shape| shape.definition().name.clone())
}

/// The value as a literal that can have no other type.
fn literal(value: &Value) -> String {
    match value {
        Value::Unsigned(n) => format!("{n}u"),
        Value::Float(x) if !x.is_finite() => format!("as({}u, float)", x.to_bits()),
        _ => value.literal(),
    }
}

fn definition(ty: &RecordType, all: &[RecordType]) -> String {
    let form = |form: &Form| {
        let fields = list(form.fields.iter().map(|field| match field.definition {
            Some(position) => format!("{}: {}", field.name, all[position].name),
            None => format!("{}: {}", field.name, field.ty),
        }));
        match &form.branch {
            Some(branch) => format!("{branch} {{{fields}}}"),
            None => format!("[{fields}]"),
        }
    };
    Vec::from_iter(ty.forms.iter().map(form)).join(" | ")
}

fn functor(f: &mut Formatter<'_>, signature: &Signature) -> fmt::Result {
    let types = signature.parameters.iter().chain([&signature.result]);
    let mut types = Vec::from_iter(
        (types.zip(&signature.shapes)).map(|(&ty, shape)| type_name(ty, shape.as_ref())),
    );
    let result = types.pop().expect("a functor has a result");
    let stateful = if signature.is_stateful {
        " stateful"
    } else {
        ""
    };
    writeln!(
        f,
        ".functor {}({}): {result}{stateful}",
        signature.name,
        list(types)
    )
}

/// `traced` is the relation that this one is the `debug_delta` of.
fn declaration(f: &mut Formatter<'_>, relation: &Relation, traced: Option<&str>) -> fmt::Result {
    let Relation {
        name,
        columns,
        traits,
        ..
    } = relation;
    let mut types: Vec<String> = (columns.iter())
        .map(|column| type_name(column.ty, column.shape.as_ref()))
        .collect();
    if let Some(Merge::Lattices(joins)) = &relation.merge {
        // The rules already spell out each meet. Without `Glb`, they are not rewritten again.
        for (column, join) in joins {
            let lattice = format!("{name}.lattice{column}");
            writeln!(f, ".type {lattice} = {}", types[*column])?;
            writeln!(f, ".lattice {lattice}<> {{ Lub -> @{}(_, _) }}", join.name)?;
            types[*column] = format!("{lattice}<>");
        }
    }
    let attributes =
        (columns.iter().zip(types)).map(|(column, ty)| format!("{}: {ty}", column.name));
    match traced {
        Some(traced) => write!(f, ".decl {name} = debug_delta({traced})")?,
        None => write!(f, ".decl {name}({})", list(attributes))?,
    }
    f.write_str(match relation.merge {
        Some(Merge::Min) => " min",
        Some(Merge::Max) => " max",
        Some(Merge::Host(_)) => " /* merged by a closure */",
        _ if traits.is_equivalence => " eqrel",
        _ => "",
    })?;
    f.write_str(match relation.magic {
        Magic::Unstated => "",
        Magic::Requested => " magic",
        Magic::Refused => " no_magic",
    })?;
    if !traits.keys.is_empty() {
        let key = |key: &Vec<usize>| {
            format!("({})", list(key.iter().map(|&at| columns[at].name.clone())))
        };
        write!(f, " choice-domain {}", list(traits.keys.iter().map(key)))?;
    }
    writeln!(f)?;
    (traits.size_limit).map_or(Ok(()), |limit| writeln!(f, ".limitsize {name}(n={limit})"))
}

fn directive(f: &mut Formatter<'_>, directive: &Directive, name: &str) -> fmt::Result {
    let keyword = match directive.kind {
        DirectiveKind::Input => "input",
        DirectiveKind::Output => "output",
        DirectiveKind::PrintSize => "printsize",
    };
    let option =
        |(key, value): &(String, String)| format!("{key}={}", Value::from(&**value).literal());
    match &directive.options[..] {
        [] => writeln!(f, ".{keyword} {name}"),
        options => writeln!(f, ".{keyword} {name}({})", list(options.iter().map(option))),
    }
}
