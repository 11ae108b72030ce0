//! Replaces a chain of tests of one value by one switch.
//!
//! OCaml compiles a match to such chains: it tests for an integer or for a range before it switches, and
//! tests the sign of a comparison's result after testing it for zero.

use ahash::{AHashMap, AHashSet};

use crate::Target;
use crate::analysis::Cfg;
use crate::edit::{count_uses, each_function, remove_unreachable};
use crate::ir::{
    Const, Cont, ContId, Edge, Exit, Function, IntOp, Kind, Let, Meta, Op, Operand, Prim, Program,
    Stmt, Var, Vars, Width, lets,
};

/// The most cases that stand for a test for an integer or for a range.
const MAX_CASES: i64 = 256;

type Cases = Vec<(i64, Edge)>;

pub(crate) fn run(program: &mut Program, target: Target) {
    if target == Target::Bril {
        return;
    }
    let mut uses = AHashMap::new();
    (program.functions.iter()).for_each(|top| uses.extend(count_uses(top)));
    each_function(program, |function, vars| {
        let merger = Merger {
            orders: three_way_results(function),
            uses: &uses,
            vars,
            has_cheap_tables: target == Target::Interpreter,
        };
        for id in Cfg::reverse_postorder(function).into_iter().rev() {
            if let Some(exit) = merger.switch_on_operand(function, id) {
                function[id].body.pop();
                function[id].exit = exit;
            }
            if let Some(exit) = merger.absorb_successors(function, id) {
                function[id].exit = exit;
            }
        }
        remove_unreachable(function);
    });
}

/// The variables that hold -1, 0 or 1, as the result of a comparison.
fn three_way_results(function: &Function) -> AHashSet<Var> {
    let mut ways = vec![0; function.conts.len()];
    let targets = function.conts.iter().flat_map(|cont| cont.exit.targets());
    (targets.filter(|to| to.is_local())).for_each(|to| ways[to.index()] += 1);
    let result = |cont: &Cont| match &cont.exit {
        Exit::Call {
            callee: Operand::Const(Const::External(name)),
            ret,
            ..
        } if matches!(&**name, "caml_compare" | "caml_string_compare")
            && ways.get(ret.index()) == Some(&1) =>
        {
            function[*ret].params.first().copied()
        }
        _ => None,
    };
    let bindings = function.conts.iter().flat_map(|cont| lets(&cont.body));
    let direct = bindings.filter(|it| it.prim == Prim::Op(Op::CompareInt));
    let called = function.conts.iter().filter_map(result);
    called.chain(direct.filter_map(|it| it.var)).collect()
}

struct Merger<'a> {
    orders: AHashSet<Var>,
    uses: &'a AHashMap<Var, usize>,
    vars: &'a Vars,
    /// Whether a switch of any width is as cheap as a test. On a machine it takes a jump through a table.
    has_cheap_tables: bool,
}

impl Merger<'_> {
    /// If a handler ends in a test that only its switch uses: a switch on the tested value, to replace both.
    fn switch_on_operand(&self, function: &Function, id: ContId) -> Option<Exit> {
        let cont = &function[id];
        let (Some(Stmt::Let(test)), Exit::Switch { on, cases, default }) =
            (cont.body.last(), &cont.exit)
        else {
            return None;
        };
        let is_private = test.var == on.var() && self.uses.get(&on.var()?) == Some(&1);
        let arm = |key| arm(cases, default.as_ref(), key).filter(|_| is_private);
        let (no, yes) = (arm(0)?, arm(1)?);
        let (on, keys, inside, outside) = match (test.prim, &test.args[..]) {
            (Prim::IsInt, [on]) => {
                let most = if self.has_cheap_tables { MAX_CASES } else { 1 };
                // A switch with no default lists every integer that can reach it.
                let count = match switch_at(function, yes, on) {
                    Some((cases, None)) if cases.first()?.0 == 0 => cases.last()?.0 + 1,
                    _ => test.meta.get(Meta::CONSTANTS)?.parse().ok()?,
                };
                (on, 0..Some(count).filter(|&n| n <= most)?, yes, no)
            }
            (Prim::Int(IntOp::Lt, Width::I63), [on, Operand::Const(Const::Int(0))])
                if self.orders.contains(&on.var()?) =>
            {
                (on, -1..0, yes, no)
            }
            (Prim::Int(IntOp::Ult, Width::I63), [Operand::Const(Const::Int(last)), on])
                if (0..MAX_CASES).contains(last)
                    && (self.has_cheap_tables || switch_at(function, no, on).is_some()) =>
            {
                (on, 0..last + 1, no, yes)
            }
            _ => return None,
        };
        (self.vars.kind(on.var()?) == Kind::VALUE && !keys.is_empty()).then(|| Exit::Switch {
            on: on.clone(),
            cases: keys.map(|key| (key, inside.clone())).collect(),
            default: Some(outside.clone()),
        })
    }

    /// A handler's switch, with the arms of the switches on the same value that it leads straight to.
    fn absorb_successors(&self, function: &Function, id: ContId) -> Option<Exit> {
        let Exit::Switch { on, cases, default } = &function[id].exit else {
            return None;
        };
        let (mut cases, mut default, mut on): (Cases, _, _) = (cases.clone(), default.clone(), on);
        for (key, edge) in &mut cases {
            let next = switch_at(function, edge, on);
            if let Some(next) = next.and_then(|(cases, default)| arm(cases, default, *key)) {
                *edge = next.clone();
            }
        }
        if let Some((more, last)) = (default.as_ref()).and_then(|it| switch_at(function, it, on)) {
            cases.extend_from_slice(more);
            cases.sort_by_key(|(key, _)| *key);
            cases.dedup_by_key(|(key, _)| *key);
            default = last.cloned();
        }
        if let Some((value, offset)) = lets(&function[id].body).find_map(|it| self.offset(it, on))
            && (cases.iter()).all(|(key, _)| Const::integer(Kind::VALUE, key - offset).is_some())
        {
            cases.iter_mut().for_each(|(key, _)| *key -= offset);
            on = value;
        }
        let on = on.clone();
        Some(Exit::Switch { on, cases, default })
    }

    /// If the binding makes `sum` by adding a constant to a value: those two.
    fn offset<'l>(&self, binding: &'l Let, sum: &Operand) -> Option<(&'l Operand, i64)> {
        match (binding.prim, &binding.args[..]) {
            (Prim::Int(IntOp::Add, Width::I63), [value, Operand::Const(Const::Int(offset))])
                if binding.var == sum.var() && self.vars.kind(value.var()?) == Kind::VALUE =>
            {
                Some((value, *offset))
            }
            _ => None,
        }
    }
}

fn arm<'e>(cases: &'e Cases, default: Option<&'e Edge>, key: i64) -> Option<&'e Edge> {
    let place = cases.binary_search_by_key(&key, |(key, _)| *key).ok();
    place.map(|place| &cases[place].1).or(default)
}

/// The arms of the handler that `edge` leads to, if that only switches on `value`.
fn switch_at<'f>(
    function: &'f Function,
    edge: &Edge,
    value: &Operand,
) -> Option<(&'f Cases, Option<&'f Edge>)> {
    let next = function.conts.get(edge.to.index())?;
    match &next.exit {
        Exit::Switch { on, cases, default }
            if on == value && next.params.is_empty() && next.body.is_empty() =>
        {
            Some((cases, default.as_ref()))
        }
        _ => None,
    }
}
