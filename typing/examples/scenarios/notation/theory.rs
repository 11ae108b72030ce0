//! The schema that scenarios are written against.

use std::collections::{BTreeMap, BTreeSet};

use trielog_typing::Term::Var;
use trielog_typing::{
    Const, Domain, Env, Function, Id, Interval, Ints, Lattice, Pattern, Schema, Tags,
};

use super::parse::OPERATORS;

const UNINTERPRETED: [&str; 4] = ["f", "g", "h", "k"];

/// What brackets in a title can set.
pub struct Settings {
    pub width: u32,
    pub depth: u32,
    pub dropped: Vec<String>,
}

impl Settings {
    pub fn from_title(title: &str) -> Result<Self, String> {
        let mut settings = Self {
            width: 64,
            depth: 3,
            dropped: Vec::new(),
        };
        let brackets = title
            .split('[')
            .skip(1)
            .filter_map(|rest| rest.split(']').next());
        let mut setting = "";
        for word in brackets
            .flat_map(|inside| inside.split([' ', ',', ';', '=']))
            .filter(|word| !word.is_empty())
        {
            match (word, setting, word.parse()) {
                ("width" | "depth" | "drop", ..) => setting = word,
                (_, "width", Ok(width @ 2..=64)) => settings.width = width,
                (_, "depth", Ok(depth)) => settings.depth = depth,
                (_, "drop", _) => {
                    let mut operators = OPERATORS.into_iter().flatten();
                    let operator = operators.find(|(symbol, _)| *symbol == word);
                    let table = operator.map_or(word, |(_, table)| table);
                    settings.dropped.push(table.to_owned());
                }
                _ => {
                    return Err(format!(
                        "`{word}` is not part of `width 2..64`, `depth N` or `drop TABLE`"
                    ));
                }
            }
        }
        Ok(settings)
    }
}

#[derive(Clone)]
pub struct Theory {
    pub width: u32,
    pub ints: Ints,
    pub tags: Lattice<Tags, 1>,
    functions: BTreeMap<(String, usize), Function>,
}

impl Theory {
    /// `used` lists the functions that the scenario applies, with their arities.
    pub fn new(
        settings: &Settings,
        used: &BTreeSet<(String, usize)>,
    ) -> Result<(Self, Schema), String> {
        let mut schema = Schema::new();
        schema.limits().depth = settings.depth;
        let (ints, tags) = (schema.ints_of_width(settings.width), schema.tags());
        let mut theory = Self {
            width: settings.width,
            ints,
            tags,
            functions: BTreeMap::new(),
        };
        for (name, table) in [
            ("add", ints.add),
            ("sub", ints.sub),
            ("mul", ints.mul),
            ("div", ints.div),
            ("rem", ints.rem),
            ("shl", ints.shl),
            ("shr", ints.shr),
            ("ushr", ints.ushr),
            ("and", ints.and),
            ("or", ints.or),
            ("xor", ints.xor),
            ("lt", ints.lt),
            ("le", ints.le),
            ("eq", ints.eq),
            ("ult", ints.ult),
        ] {
            theory
                .functions
                .insert((name.to_owned(), 2), table.erased());
        }
        theory.add_variants(&mut schema);
        theory.add_peepholes(&mut schema);
        for (name, arity) in used {
            if UNINTERPRETED.contains(&name.as_str()) && *arity < 256 {
                theory.functions.insert(
                    (name.clone(), *arity),
                    schema.function_of_arity(name, *arity),
                );
            } else if !theory.functions.contains_key(&(name.clone(), *arity)) {
                return Err(format!(
                    "there is no function `{name}` of {arity} arguments"
                ));
            }
        }
        match settings
            .dropped
            .iter()
            .find(|name| !schema.drop_from_joins(name) && !UNINTERPRETED.contains(&name.as_str()))
        {
            Some(name) => Err(format!("there is no table `{name}` to drop")),
            None => Ok((theory, schema)),
        }
    }

    pub fn function(&self, name: &str, arity: usize) -> Function {
        self.functions[&(name.to_owned(), arity)]
    }

    fn declare<const N: usize>(&mut self, schema: &mut Schema, name: &str) -> Function<N> {
        let table = schema.function(name);
        self.functions.insert((name.to_owned(), N), table.erased());
        table
    }

    fn add_variants(&mut self, schema: &mut Schema) {
        let (ints, tags) = (self.ints, self.tags);
        let [is_int, get_tag, boxed, unbox] =
            ["is_int", "get_tag", "box", "unbox"].map(|name| self.declare(schema, name));
        schema.on(boxed, move |env, [x], y| {
            env.set(unbox, [y], x);
            env.restrict(tags, [y], Tags::block(0));
        });
        schema.on(is_int, move |env, _, y| {
            confine(env, ints, y, Interval::new(0, 1))
        });
        for (truth, shape) in [(1, Tags::int()), (0, Tags::any_block())] {
            let known = Pattern::new().row(is_int, [Var(0)], Id::int(truth));
            schema.rule("is_int is known", 0, &known, move |env, found| {
                env.restrict(tags, [found[0]], shape.clone())
            });
        }
        schema.on(get_tag, move |env, [x], _| {
            env.restrict(tags, [x], Tags::any_block())
        });
        let narrow = move |env: &mut Env, found: &[Id]| {
            let (known, range) = (env.value(tags, [found[0]]), ints.range(env, found[1]));
            let left: Vec<u32> = match (known.block_tags(), range.as_const()) {
                (Some(tags), _) => tags
                    .filter(|&tag| !ints.compare(env, found[1], Id::int(tag.into())).is_ne())
                    .collect(),
                (None, Some(Const::Int(tag))) => u32::try_from(tag).into_iter().collect(),
                _ => return,
            };
            match Tags::new(false, left) {
                Some(left) => env.restrict(tags, [found[0]], left),
                None => env.contradict(),
            }
        };
        let tagged = || Pattern::new().row(get_tag, [Var(0)], Var(1));
        for (name, pattern) in [
            (
                "get_tag is bounded",
                tagged().value(ints.interval, [Var(1)]),
            ),
            (
                "get_tag is compared",
                tagged().value(ints.order, [Var(1), Var(2)]),
            ),
            ("get_tag has fewer tags", tagged().value(tags, [Var(0)])),
        ] {
            schema.rule(name, 0, &pattern, narrow);
        }
        schema.on_value(tags, move |env, [x], known| {
            if known.may_be_int() != known.may_be_block() {
                env.set(is_int, [x], Id::int(known.may_be_int().into()));
            }
            let ends = known.block_tags().and_then(|mut tags| {
                tags.next()
                    .map(|first| (first, tags.last().unwrap_or(first)))
            });
            if let Some((first, last)) = ends.filter(|_| !known.may_be_int()) {
                let tag = env.apply(get_tag, [x]);
                confine(env, ints, tag, Interval::new(first.into(), last.into()));
            }
        });
    }

    fn add_peepholes(&mut self, schema: &mut Schema) {
        let (ints, zero) = (self.ints, Id::int(0));
        let [tag, untag, not] = ["tag", "untag", "not"].map(|name| self.declare(schema, name));
        let cmp = self.declare::<2>(schema, "cmp");
        schema.on(tag, move |env, [x], y| env.set(untag, [y], x));

        let negated = Pattern::new()
            .row(ints.lt, [Var(0), Var(1)], Var(2))
            .row(tag, [Var(2)], Var(3))
            .row(not, [Var(3)], Var(4));
        schema.rule("not of less", 1, &negated, move |env, found| {
            env.remove(not, [found[3]]);
            let opposite = env.apply(ints.le, [found[1], found[0]]);
            env.set(tag, [opposite], found[4]);
        });
        let compared = Pattern::new().row(cmp, [Var(0), Var(1)], Var(2)).row(
            ints.lt,
            [Var(2), zero.into()],
            Var(3),
        );
        schema.rule("cmp below zero", 1, &compared, move |env, found| {
            env.set(ints.lt, [found[0], found[1]], found[3])
        });
        // Narrower integers have no 8.
        if self.width > 4 {
            let divisible = Pattern::new()
                .row(ints.rem, [Var(0), Id::int(8).into()], Var(1))
                .row(ints.eq, [Var(1), zero.into()], Var(2));
            schema.rule("multiple of eight", 1, &divisible, move |env, found| {
                let low = env.apply(ints.and, [found[0], Id::int(7)]);
                env.set(ints.eq, [low, zero], found[2]);
            });
        }
    }
}

fn confine(env: &mut Env, ints: Ints, x: Id, range: Option<Interval>) {
    env.restrict(ints.interval, [x], range.expect("the bounds are in order"));
}
