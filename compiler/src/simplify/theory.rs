//! The schema of the simplifier's typing environment: which table holds the facts of which primitive.
//!
//! A pure primitive is a function table from operands to result, so equal applications get one result
//! (congruence closure). Integers also have ranges, known bits and an order, and values have a set of
//! possible tags. The [rules](crate::Rules) connect these tables.

use std::collections::BTreeMap;

use ahash::AHashMap;
use smallvec::{SmallVec, smallvec};
use trielog_typing::rules::Table;
use trielog_typing::{Env, Function, Id, Ints, Lattice, Schema, Tags};

use super::peephole;
use crate::ir::{Effect, Exit, IntOp, Kind, Op, Prim, Program, Stmt, Width};
use crate::rules::{Meaning, Origin};
use crate::{Options, Rules};

/// The names that `--no-table` accepts.
pub(crate) const TABLES: &[&str] = &[
    "arithmetic",
    "comparison",
    "interval",
    "bits",
    "order",
    "tags",
    "is_int",
    "get_tag",
    "field",
    "unbox",
    "logic",
    "pure",
    "splits",
    "summaries",
];

/// The tables that have shown no gain beyond the noise of inlining decisions.
pub(crate) const OFF_BY_DEFAULT: &[&str] = &["bits"];

/// The steps of inference that one new fact may cause. Without a limit, a chain `a < b < c < …` would
/// take quadratic time.
const FUEL: u64 = 200;
/// How many of the latest joins keep their branches, to be joined again if a later test rules some out.
const SPLITS: usize = 4;

/// The tables. Each slows every fork and join, so they exist only for the primitives that the program uses.
pub(super) struct Theory {
    pub tags: Lattice<Tags, 1>,
    /// From a block and an index, which is an opaque constant, to an immutable field.
    pub field: Function<2>,
    pub not: Function<1>,
    pub has_summaries: bool,
    ints: BTreeMap<Width, Ints>,
    tables: AHashMap<Prim, Function>,
    /// The primitives that an extracted form may apply.
    prims: AHashMap<Function, Prim>,
}

/// Where the result of an application is kept.
pub(super) struct Row {
    pub table: Function,
    pub key: SmallVec<[Id; 3]>,
}

impl Theory {
    /// Returns the tables for `program`, and an empty environment over them.
    pub fn new(program: &Program, options: &Options) -> (Self, Env) {
        let mut schema = Schema::new();
        schema.measure_join_time();
        let limits = schema.limits();
        (limits.fuel, limits.depth, limits.splits) = (FUEL, options.join_depth, SPLITS);
        let (tags, field, not) = (
            schema.tags(),
            schema.function("field"),
            schema.function("logic"),
        );
        let mut theory = Self {
            tags,
            field,
            not,
            ints: BTreeMap::new(),
            has_summaries: true,
            tables: AHashMap::new(),
            prims: AHashMap::new(),
        };
        theory.insert(Prim::Op(Op::Not), not.erased());
        for top in &program.functions {
            top.for_each_function(&mut |_, function| {
                for cont in &function.conts {
                    for stmt in &cont.body {
                        if let Stmt::Let(binding) = stmt {
                            theory.add(&mut schema, binding.prim, binding.args.len());
                        }
                    }
                    if let Exit::Switch { on, .. } = &cont.exit {
                        width_of(program.vars.kind_of(on))
                            .into_iter()
                            .for_each(|width| _ = theory.add_ints(&mut schema, width));
                    }
                }
            });
        }
        theory.add_rules(&mut schema, &options.rules);
        for name in &options.disabled_tables {
            match name.as_str() {
                "splits" => schema.limits().splits = 0,
                "summaries" => theory.has_summaries = false,
                "arithmetic" => "add sub mul div rem shl shr ushr and or xor"
                    .split(' ')
                    .for_each(|name| _ = schema.disable(name)),
                "comparison" => ["lt", "le", "eq", "ne", "ult"]
                    .iter()
                    .for_each(|name| _ = schema.disable(name)),
                _ => _ = schema.disable(name),
            }
        }
        (theory, schema.build())
    }

    pub fn ints(&self, width: Width) -> Option<&Ints> {
        self.ints.get(&width)
    }

    pub fn ints_of(&self, kind: Kind) -> Option<&Ints> {
        self.ints(width_of(kind)?)
    }

    /// The table of a primitive that an extracted form may apply.
    pub fn table(&self, prim: Prim) -> Option<Function> {
        let table = *self.tables.get(&mirrored(prim).unwrap_or(prim))?;
        self.prims.contains_key(&table).then_some(table)
    }

    /// The inverse of [`Self::table`].
    pub fn prim(&self, table: Function) -> Option<Prim> {
        self.prims.get(&table).copied()
    }

    /// The row for an application. `Box` gets the table of `Unbox`, which the caller must read from
    /// result to operand.
    pub fn row(&self, prim: Prim, args: &[Id]) -> Option<Row> {
        let (table, key) = match (prim, mirrored(prim)) {
            (Prim::Field { index, .. }, _) => (
                self.field.erased(),
                smallvec![args[0], Id::opaque(index.into())],
            ),
            (_, Some(mirrored)) => (*self.tables.get(&mirrored)?, smallvec![args[1], args[0]]),
            (Prim::Box(boxed), _) => (*self.tables.get(&Prim::Unbox(boxed))?, args.into()),
            _ => (*self.tables.get(&prim)?, args.into()),
        };
        Some(Row { table, key })
    }

    fn add(&mut self, schema: &mut Schema, prim: Prim, arity: usize) {
        let name = match prim {
            Prim::Id | Prim::Nop | Prim::Field { .. } => return,
            _ if self.tables.contains_key(&prim) => return,
            Prim::Int(_, width) => {
                self.add_ints(schema, width);
                return;
            }
            Prim::Box(boxed) => return self.add(schema, Prim::Unbox(boxed), 1),
            Prim::GetTag => {
                let (ints, table) = (
                    self.add_ints(schema, Width::I63),
                    schema.function("get_tag"),
                );
                peephole::bound_tags(schema, table, self.tags, ints);
                return self.insert(prim, table.erased());
            }
            Prim::IsInt => "is_int",
            Prim::Op(Op::And | Op::Or) => "logic",
            Prim::Unbox(_) => "unbox",
            _ if matches!(prim.effect(), Effect::Pure | Effect::MayTrap) => "pure",
            _ => return,
        };
        let table = match prim.is_commutative() {
            true => schema.commutative(name).erased(),
            false => schema.function_of_arity(name, arity),
        };
        self.insert(prim, table);
    }

    fn add_ints(&mut self, schema: &mut Schema, width: Width) -> Ints {
        if let Some(&ints) = self.ints.get(&width) {
            return ints;
        }
        let ints = schema.ints_of_width(width.bits());
        self.ints.insert(width, ints);
        peephole::gather_steps(schema, ints, width);
        for (op, table) in [
            (IntOp::Add, ints.add),
            (IntOp::Sub, ints.sub),
            (IntOp::Mul, ints.mul),
            (IntOp::Div, ints.div),
            (IntOp::Rem, ints.rem),
            (IntOp::And, ints.and),
            (IntOp::Or, ints.or),
            (IntOp::Xor, ints.xor),
            (IntOp::Shl, ints.shl),
            (IntOp::Shr, ints.shr),
            (IntOp::Ushr, ints.ushr),
            (IntOp::Eq, ints.eq),
            (IntOp::Ne, schema.commutative("ne")),
            (IntOp::Lt, ints.lt),
            (IntOp::Le, ints.le),
            (IntOp::Ult, ints.ult),
        ] {
            self.insert(Prim::Int(op, width), table.erased());
        }
        ints
    }

    fn insert(&mut self, prim: Prim, table: Function) {
        self.tables.insert(prim, table);
        if matches!(
            prim,
            Prim::Int(..) | Prim::Op(_) | Prim::IsInt | Prim::GetTag | Prim::Unbox(_)
        ) {
            self.prims.insert(table, prim);
        }
    }

    /// Adds each instance of a rule whose matched tables all exist, and the tables that it builds.
    /// Those may let further instances match.
    fn add_rules(&mut self, schema: &mut Schema, rules: &Rules) {
        let mut waiting: Vec<_> = (rules.all())
            .flat_map(|peephole| peephole.instances.iter().map(move |it| (peephole, it)))
            .filter(|(peephole, it)| peephole.origin != Origin::Identity || it.width.is_none())
            .collect();
        let mut before = usize::MAX;
        while std::mem::replace(&mut before, waiting.len()) > waiting.len() {
            waiting.retain(|(peephole, instance)| {
                let mut atoms = instance.meanings.iter().enumerate();
                if atoms.any(|(atom, &it)| peephole.rule.matches(atom) && self.find(it).is_none()) {
                    return true;
                }
                for (atom, &meaning) in peephole.rule.atoms.iter().zip(&instance.meanings) {
                    match (meaning, meaning.width()) {
                        (Meaning::Prim(prim), _) => self.add(schema, prim, atom.key.len()),
                        (_, width) => _ = width.map(|width| self.add_ints(schema, width)),
                    }
                }
                let tables: Vec<Table> = instance
                    .meanings
                    .iter()
                    .flat_map(|&it| self.find(it))
                    .collect();
                schema.install(&peephole.rule, instance.bits(), &tables);
                false
            });
        }
        rules
            .disabled
            .iter()
            .for_each(|text| _ = schema.disable_rule(text));
    }

    fn find(&self, meaning: Meaning) -> Option<Table> {
        Some(match meaning {
            Meaning::Prim(prim) => match mirrored(prim) {
                Some(mirrored) => self.find(Meaning::Prim(mirrored))?.swapped(),
                None => Table::function(*self.tables.get(&prim)?),
            },
            Meaning::Interval(width) => Table::lattice(self.ints(width)?.interval),
            Meaning::Bits(width) => Table::lattice(self.ints(width)?.bits),
            Meaning::Order(width) => Table::lattice(self.ints(width)?.order),
            Meaning::Tags => Table::lattice(self.tags),
        })
    }
}

/// For `>` and `>=`, which have no tables, the comparison that takes the operands in reverse.
fn mirrored(prim: Prim) -> Option<Prim> {
    match prim {
        Prim::Int(IntOp::Gt, width) => Some(Prim::Int(IntOp::Lt, width)),
        Prim::Int(IntOp::Ge, width) => Some(Prim::Int(IntOp::Le, width)),
        _ => None,
    }
}

fn width_of(kind: Kind) -> Option<Width> {
    [Width::I63, Width::I64, Width::I32]
        .into_iter()
        .find(|width| width.kind() == kind)
}
