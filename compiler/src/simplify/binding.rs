//! Simplifies one `let`: constant folding and global value numbering.
//!
//! Each pure primitive has a table in the environment, from operands to result. For `let x = add(a, b)`:
//!
//! 1. If the operands are constants, the primitive is evaluated.
//! 2. If the table has a row for `(a, b)`, or the lattices answer a test, `x` stands for that result.
//! 3. Otherwise the row is added with a new id. That runs the peephole rules, which may find the id
//!    equal to an older one.
//! 4. Only if all this fails is a binding written to the new function, in the `cheapest` known form.

use trielog_typing::{Domain, Env, Id, Interval, Order, Tags};

use super::theory::Row;
use super::walk::Walk;
use super::{Frame, Point, Simplifier, Value};
use crate::Error;
use crate::edit::print_as_integer;
use crate::ir::{Const, Data, Effect, IntOp, Kind, Let, Meta, Op, Operand, Prim, Stmt, Width, tag};
use crate::prims::{self, Folded};

/// The most fields, at all depths, of a block that is folded to static data. The text form spells the
/// data out at each use, so it must stay small.
const MAX_STATIC_FIELDS: usize = 16;
/// The length of an immutable block is recorded only above this size. A smaller one is seldom an array.
const MAX_UNSIZED: usize = 2;
/// No array or string is longer, so an index and a length can be added without wrapping.
const MAX_LENGTH: i64 = 1 << 57;

impl Simplifier<'_> {
    pub(super) fn binding(
        &mut self,
        walk: &Walk<'_>,
        frame: &mut Frame<'_>,
        point: &mut Point,
        old: &Let,
    ) -> Result<(), Error> {
        let (env, mut args) = (&mut point.env, self.values(frame, &old.args));
        let prim = self.canonical(env, old.prim, &mut args);
        let Some(var) = old.var else {
            if prim != Prim::Nop {
                let mut binding = Let {
                    args: self.operands(env, &args),
                    ..old.clone()
                };
                let body = &mut self.out.function[point.at].body;
                for (operand, value) in binding.args.iter_mut().zip(&args) {
                    if prim == Prim::Print && self.vars.kind_of(operand) != value.kind {
                        body.push(print_as_integer(operand, self.vars));
                    }
                }
                body.push(Stmt::Let(binding));
            }
            return Ok(());
        };
        let kind = self.vars.kind(var);
        let known = match self.look_up(env, prim, &args) {
            Ok(known) if prim == Prim::Id => {
                known.filter(|&id| id.as_const().is_some() || self.spelling(id, kind).is_some())
            }
            // An equal object exists, but reusing it would change what `==` tells.
            Ok(Some(_)) if prim.effect() == Effect::Allocates && walk.is_exposed(var) => None,
            Ok(known) => known.and_then(|id| self.usable(env, id, kind)),
            Err(cause) if self.options.strict_fold => {
                return Err(Error::new(
                    old.meta.location().or(self.out.function.meta.location()),
                    cause,
                ));
            }
            Err(_) => None,
        };
        if let Some(id) = known {
            self.rewrites += 1;
            frame.values.insert(var, id);
            return Ok(());
        }
        let mut new = Let {
            var: None,
            prim,
            args: self.operands(env, &args),
            meta: old.meta.clone(),
        };
        if let (Prim::Int(IntOp::Div | IntOp::Rem, width), Some(Operand::Var(_))) =
            (prim, new.args.last())
            && self
                .theory
                .ints(width)
                .is_some_and(|ints| ints.compare(env, args[1].id, Id::int(0)).is_ne())
        {
            new.meta.set(Meta::SAFE, "");
        }
        let id = env.declare();
        // An application to constants gets here only if it traps or must not be folded. It is not
        // recorded, because the environment's own rules would compute a result for it.
        if args.is_empty()
            || prim.effect() == Effect::Allocates
            || !args.iter().all(|arg| env.constant(arg.id).is_some())
        {
            self.record(env, prim, &args, id);
        }
        let better = (env.preferred(id) != id)
            .then(|| self.usable(env, id, kind))
            .flatten();
        frame.values.insert(var, better.unwrap_or(id));
        if better.is_some() && new.is_droppable() {
            self.rewrites += 1;
            return Ok(());
        }
        self.cheapen(
            (walk, frame),
            point,
            (old, &args),
            (&mut new, Value { id, kind }),
        );
        new.var = Some(self.rename(id, var));
        self.out.function[point.at].body.push(Stmt::Let(new));
        Ok(())
    }

    /// Puts a constant last where operands commute, and turns `b == 1` into `b` and `b == 0` into `not b`.
    fn canonical(&self, env: &Env, prim: Prim, args: &mut Vec<Value>) -> Prim {
        if prim.is_commutative()
            && env.constant(args[0].id).is_some()
            && env.constant(args[1].id).is_none()
        {
            args.swap(0, 1);
        }
        let Prim::Int(op @ (IntOp::Eq | IntOp::Ne), Width::I63) = prim else {
            return prim;
        };
        match (
            self.vars.kind_of(&self.operand(env, args[0])),
            self.constant(env, args[1]).and_then(|key| key.as_integer()),
        ) {
            (Kind::BOOL, Some(key @ (0 | 1))) => {
                *args = vec![Value {
                    kind: Kind::BOOL,
                    ..args[0]
                }];
                if (op == IntOp::Eq) == (key == 1) {
                    Prim::Id
                } else {
                    Prim::Op(Op::Not)
                }
            }
            _ => prim,
        }
    }

    /// The value of an application, if it is already known. An error says why it is sure to trap.
    pub(super) fn look_up(
        &mut self,
        env: &Env,
        prim: Prim,
        args: &[Value],
    ) -> Result<Option<Id>, String> {
        if prim == Prim::Id || prim == Prim::PtrAdd && args[1].id == Id::int(0) {
            return Ok(Some(args[0].id));
        }
        let constants: Option<Vec<Const>> = args
            .iter()
            .map(|&arg| {
                self.constant(env, arg)
                    .filter(|constant| !matches!(constant, Const::Undef(_)))
            })
            .collect();
        match constants.filter(|constants| !constants.is_empty() || matches!(prim, Prim::Op(_))) {
            Some(_) if !self.options.folds => return Ok(None),
            Some(constants) => match fold(prim, constants) {
                Folded::Value(constant) => return Ok(Some(self.constants.id(&constant))),
                Folded::Undefined(cause) => return Err(cause),
                Folded::Stays => {}
            },
            None => {}
        }
        let ids: Vec<Id> = args.iter().map(|arg| arg.id).collect();
        Ok(self
            .decide(env, prim, &ids)
            .or_else(|| match (prim, self.theory.row(prim, &ids)?) {
                (Prim::Box(_), Row { table, .. }) => env
                    .rows_with(table, 1, ids[0])
                    .into_iter()
                    .map(|row| row[0])
                    .filter(|id| !id.is_hidden())
                    .min(),
                (_, Row { table, key }) => env.get(table, &key[..]),
            }))
    }

    /// The result of a comparison or a test of a tag, if the ranges, order or tags of its operands decide it.
    fn decide(&self, env: &Env, prim: Prim, ids: &[Id]) -> Option<Id> {
        let tags = |id| env.value(self.theory.tags, [id]);
        let (op, width) = match prim {
            Prim::IsInt => {
                return Some(tags(ids[0]))
                    .filter(|tags| tags.may_be_int() != tags.may_be_block())
                    .map(|tags| Id::int(tags.may_be_int().into()));
            }
            Prim::GetTag => {
                return tags(ids[0])
                    .block_tags()
                    .filter(|tags| tags.len() == 1)?
                    .next()
                    .map(|tag| Id::int(tag.into()));
            }
            Prim::Int(op, width) => (op, width),
            _ => return None,
        };
        let if_true = order_if_true(op)?;
        let are_apart =
            matches!(op, IntOp::Eq | IntOp::Ne) && tags(ids[0]).meet(&tags(ids[1])).is_none();
        let known = if are_apart {
            Order::NE
        } else {
            self.theory.ints(width)?.compare(env, ids[0], ids[1])
        };
        (known.implies(&if_true) || known.meet(&if_true).is_none())
            .then(|| Id::int(known.implies(&if_true).into()))
    }

    /// Adds the fact `result = prim(args)` to `env`, with what follows for tags, fields and ranges.
    pub(super) fn record(&self, env: &mut Env, prim: Prim, args: &[Value], result: Id) {
        let (theory, ids): (_, Vec<Id>) = (self.theory, args.iter().map(|arg| arg.id).collect());
        match (prim, theory.row(prim, &ids)) {
            (Prim::MakeBlock { tag, mutable }, _) => {
                env.restrict(
                    theory.tags,
                    [result],
                    if tag < tag::FIRST_SPECIAL {
                        Tags::block(tag.into())
                    } else {
                        Tags::any_block()
                    },
                );
                if !mutable {
                    ids.iter().zip(0..).for_each(|(&field, index)| {
                        env.set(theory.field, [result, Id::opaque(index)], field)
                    });
                }
                if let Some(Row { table, .. }) = theory
                    .row(Prim::Op(Op::Length), &[result])
                    .filter(|_| mutable || ids.len() > MAX_UNSIZED)
                {
                    env.set(table, &[result][..], Id::int(ids.len() as i64));
                }
            }
            (Prim::Box(boxed), Some(Row { table, .. })) => {
                env.restrict(theory.tags, [result], Tags::block(boxed.tag().into()));
                env.set(table, &[result][..], ids[0]);
            }
            (Prim::Field { mutable: true, .. }, _) | (_, None) => {}
            (_, Some(Row { table, key })) => env.set(table, &key[..], result),
        }
        let most = match prim {
            Prim::Op(Op::Length | Op::BytesLength) => MAX_LENGTH,
            Prim::Op(Op::GetByte) | Prim::GetTag => u8::MAX.into(),
            _ => return,
        };
        if let Some((ints, range)) = theory.ints(Width::I63).zip(Interval::new(0, most)) {
            env.restrict(ints.interval, [result], range);
        }
    }

    /// Records the tag and fields of static data, as for an allocation. A join of a constant `Some 1` with
    /// an allocated `Some x` then knows the tag and the field of its result.
    pub(super) fn describe_data(&mut self, env: &mut Env, value: Value) {
        let Some(Const::Data(data)) = self.constant(env, value) else {
            return;
        };
        let (prim, parts) = match &*data {
            Data::Block(tag, fields) => (
                Prim::MakeBlock {
                    tag: *tag,
                    mutable: false,
                },
                &fields[..fields.len().min(MAX_STATIC_FIELDS)],
            ),
            Data::Boxed(boxed, number) => (Prim::Box(*boxed), std::slice::from_ref(number)),
            _ => return,
        };
        let parts: Vec<Value> = parts
            .iter()
            .map(|part| Value {
                id: self.constants.id(part),
                kind: part.kind(),
            })
            .collect();
        self.record(env, prim, &parts, value.id);
    }
}

fn order_if_true(op: IntOp) -> Option<Order> {
    Some(match op {
        IntOp::Eq => Order::EQ,
        IntOp::Ne => Order::NE,
        IntOp::Lt => Order::LT,
        IntOp::Le => Order::LE,
        IntOp::Gt => Order::GT,
        IntOp::Ge => Order::GE,
        _ => return None,
    })
}

/// Evaluates a primitive on constants. A small immutable allocation becomes static data.
fn fold(prim: Prim, constants: Vec<Const>) -> Folded {
    match prim {
        Prim::Box(boxed) => Folded::Value(Data::Boxed(boxed, constants[0].clone()).into()),
        Prim::MakeBlock {
            tag,
            mutable: false,
        } if is_small_data(&constants, &mut { MAX_STATIC_FIELDS }) => {
            let as_value = |constant: Const| constant.as_integer().map_or(constant, Const::Int);
            Folded::Value(Data::Block(tag, constants.into_iter().map(as_value).collect()).into())
        }
        Prim::MakeBlock { .. } => Folded::Stays,
        _ => prims::fold(prim, &constants),
    }
}

fn is_small_data(fields: &[Const], room: &mut usize) -> bool {
    room.checked_sub(fields.len()).is_some_and(|left| {
        *room = left;
        fields.iter().all(|field| match field {
            Const::Data(data) => {
                if let Data::Block(_, inner) = &**data {
                    is_small_data(inner, room)
                } else {
                    true
                }
            }
            _ => field.as_integer().is_some(),
        })
    })
}
