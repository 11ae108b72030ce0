//! Values that are built only to be taken apart travel as their parts, around loops too.
//!
//! Parameters that are passed to each other form a *web*. If every value that enters it is a new box
//! or block, each of them gets a parameter for each part. The old parameter keeps only the integer,
//! or an empty block with the tag, so tests of it stay as they are.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};

use crate::analysis::{Flow, Loops};
use crate::clean::{self, fixed_signatures};
use crate::edit::remove_unreachable;
use crate::ir::{
    Boxed, Const, Cont, ContId, Data, Edge, Exit, Function, IntOp, Kind, Let, Operand, Prim, Stmt,
    Var, Vars, Width,
};

const MOST_PARTS: usize = 8;

/// What a value is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Box(Boxed),
    Block {
        tag: u8,
        size: usize,
    },
    /// An integer, or one of several blocks of at most this size.
    Variant(usize),
}

impl Shape {
    fn parts(self) -> Vec<Kind> {
        match self {
            Self::Box(boxed) => vec![boxed.kind()],
            Self::Block { size, .. } | Self::Variant(size) => vec![Kind::VALUE; size],
        }
    }

    fn either(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            (Self::Box(_), _) | (_, Self::Box(_)) => None,
            _ => Some(Self::Variant(self.parts().len().max(other.parts().len()))),
        }
    }

    /// The part that `prim` reads.
    fn part(self, prim: Prim) -> Option<usize> {
        match (self, prim) {
            (Self::Box(ours), Prim::Unbox(theirs)) if ours == theirs => Some(0),
            (Self::Block { size, .. } | Self::Variant(size), Prim::Field { index, .. }) => {
                Some(index as usize).filter(|&index| index < size)
            }
            _ => None,
        }
    }

    fn constructor(self) -> Option<Prim> {
        match self {
            Self::Box(boxed) => Some(Prim::Box(boxed)),
            Self::Block { tag, .. } => Some(Prim::MakeBlock {
                tag,
                mutable: false,
            }),
            Self::Variant(_) => None,
        }
    }

    /// Whether a binding needs no more than the parts and the tag of its first operand.
    fn suffices_for(self, binding: &Let) -> bool {
        let is_test = match binding.prim {
            Prim::Int(IntOp::Eq | IntOp::Ne, Width::I63) => binding.args[1]
                .constant()
                .is_some_and(|key| key.as_integer().is_some()),
            prim => matches!(prim, Prim::IsInt | Prim::GetTag),
        };
        is_test || self.part(binding.prim).is_some()
    }
}

/// The allocations of a function, each with its shape, its parts and its handler.
struct Allocations(AHashMap<Var, (Shape, Vec<Operand>, ContId)>);

impl Allocations {
    fn new(function: &Function) -> Self {
        let found = function
            .ids()
            .flat_map(|id| lets(&function[id]).map(move |binding| (id, binding)))
            .filter_map(|(id, binding)| {
                let shape = match binding.prim {
                    Prim::Box(boxed) => Shape::Box(boxed),
                    Prim::MakeBlock {
                        tag,
                        mutable: false,
                    } => Shape::Block {
                        tag,
                        size: binding.args.len(),
                    },
                    _ => return None,
                };
                Some((binding.var?, (shape, binding.args.clone(), id)))
            });
        Self(found.collect())
    }

    fn open(&self, operand: &Operand) -> Option<(Shape, Vec<Operand>)> {
        let (shape, parts) = match operand {
            Operand::Var(var) => {
                return self
                    .0
                    .get(var)
                    .map(|(shape, parts, _)| (*shape, parts.clone()));
            }
            Operand::Const(Const::Data(data)) => match &**data {
                Data::Boxed(boxed, number) => (Shape::Box(*boxed), std::slice::from_ref(number)),
                Data::Block(tag, fields) => (
                    Shape::Block {
                        tag: *tag,
                        size: fields.len(),
                    },
                    &fields[..],
                ),
                _ => return None,
            },
            Operand::Const(constant) => constant
                .as_integer()
                .map(|_| (Shape::Variant(0), &[][..]))?,
        };
        Some((shape, parts.iter().cloned().map(Operand::Const).collect()))
    }
}

fn lets(cont: &Cont) -> impl Iterator<Item = &Let> {
    cont.body.iter().filter_map(|stmt| {
        if let Stmt::Let(binding) = stmt {
            Some(binding)
        } else {
            None
        }
    })
}

pub(crate) fn run(function: &mut Function, vars: &mut Vars) {
    let allocations = Allocations::new(function);
    if allocations.0.is_empty() {
        return;
    }
    remove_unreachable(function);
    split_edges(function);
    let allocations = Allocations::new(function);
    let shapes = choose(function, vars, &allocations);
    let fresh = |(&param, &shape): (&Var, &Shape)| {
        (
            param,
            (
                shape,
                shape
                    .parts()
                    .into_iter()
                    .map(|kind| vars.fresh(kind, None))
                    .collect(),
            ),
        )
    };
    let rewriter = Rewriter {
        parts: shapes.iter().map(fresh).collect(),
        allocations,
    };
    let signatures: Vec<Vec<Var>> = function
        .conts
        .iter()
        .map(|cont| cont.params.clone())
        .collect();
    function
        .conts
        .iter_mut()
        .for_each(|cont| rewriter.rewrite(cont, &signatures, vars));
    clean::function(function, vars);
}

/// Makes every edge with arguments a jump of its own, so that work can be put on it.
fn split_edges(function: &mut Function) {
    for id in function.ids() {
        let mut exit = std::mem::replace(&mut function[id].exit, Exit::Unreachable);
        if let Exit::Switch { .. } = exit {
            for edge in exit.edges_mut().filter(|edge| !edge.args.is_empty()) {
                let to = function.add(Cont::new(Vec::new()));
                function[to].exit = Exit::Jump(std::mem::replace(
                    edge,
                    Edge {
                        to,
                        args: Vec::new(),
                    },
                ));
            }
        }
        function[id].exit = exit;
    }
}

/// The parameters to unbox.
fn choose(function: &Function, vars: &Vars, allocations: &Allocations) -> BTreeMap<Var, Shape> {
    let (flow, is_fixed) = (Flow::new(function), fixed_signatures(function));
    let loops = Loops::new(&flow);
    let mut sources = BTreeMap::<Var, Vec<(&Operand, bool)>>::new();
    let mut takers = AHashMap::<Var, Vec<Var>>::new();
    for id in function.ids() {
        for edge in function[id]
            .exit
            .edges()
            .filter(|edge| is_fixed.get(edge.to.index()) == Some(&false))
        {
            for (&param, arg) in function[edge.to]
                .params
                .iter()
                .zip(&edge.args)
                .filter(|(param, _)| vars.kind(**param) == Kind::VALUE)
            {
                // On the way into a loop that at once unboxes it, any value can be unboxed early.
                let unboxes = |binding: &Let| {
                    matches!(binding.prim, Prim::Unbox(_)) && binding.args[0].var() == Some(param)
                };
                let may_be_any = loops.depth(id) < loops.depth(edge.to)
                    && lets(&function[edge.to])
                        .take_while(|binding| binding.is_droppable())
                        .any(unboxes);
                sources.entry(param).or_default().push((arg, may_be_any));
                arg.var()
                    .into_iter()
                    .for_each(|var| takers.entry(var).or_default().push(param));
            }
        }
    }
    let mut todo: Vec<Var> = sources.keys().copied().collect();
    while let Some(param) = todo.pop() {
        let is_known = |&(arg, may_be_any): &(&Operand, bool)| {
            may_be_any
                || allocations.open(arg).is_some()
                || arg.var().is_some_and(|var| sources.contains_key(&var))
        };
        if sources
            .get(&param)
            .is_some_and(|args| !args.iter().all(is_known))
        {
            sources.remove(&param);
            todo.extend(takers.get(&param).into_iter().flatten());
        }
    }

    // For each web, the loop depth of its deepest allocation.
    let (mut shapes, mut webs, mut seen) = (BTreeMap::new(), Vec::new(), AHashSet::new());
    for &first in sources.keys() {
        let (mut web, mut todo) = (Vec::new(), vec![first]);
        while let Some(param) = todo.pop() {
            if let Some(args) = sources.get(&param).filter(|_| seen.insert(param)) {
                web.push(param);
                todo.extend(
                    args.iter()
                        .filter_map(|(arg, _)| arg.var())
                        .chain(takers.get(&param).into_iter().flatten().copied()),
                );
            }
        }
        let args = || {
            web.iter()
                .flat_map(|param| &sources[param])
                .map(|(arg, _)| *arg)
                .filter(|arg| arg.var().is_none_or(|var| !sources.contains_key(&var)))
        };
        let shape = args()
            .filter_map(|arg| allocations.open(arg))
            .map(|(shape, _)| Some(shape))
            .reduce(|a, b| a?.either(b?))
            .flatten();
        let shape = shape.filter(|shape| {
            shape.parts().len() <= MOST_PARTS
                && (matches!(shape, Shape::Box(_))
                    || args().all(|arg| allocations.open(arg).is_some()))
        });
        let depth = args()
            .filter_map(|arg| allocations.0.get(&arg.var()?))
            .map(|(.., id)| loops.depth(*id))
            .max();
        if let Some((shape, depth)) = shape.zip(depth) {
            shapes.extend(web.iter().map(|&param| (param, shape)));
            webs.push((web, shape, depth));
        }
    }
    let mut escapes = AHashMap::<Var, usize>::new();
    let signatures: Vec<Vec<Var>> = function
        .conts
        .iter()
        .map(|cont| cont.params.clone())
        .collect();
    for id in function.ids() {
        for var in whole_uses(&function[id], &signatures, |var| shapes.get(&var).copied())
            .into_iter()
            .flat_map(|(_, vars)| vars)
        {
            let deepest = escapes.entry(var).or_default();
            *deepest = loops.depth(id).max(*deepest);
        }
    }
    // A value that is needed whole is built again there, which must be outside the loop.
    for (web, shape, depth) in webs {
        if web
            .iter()
            .filter_map(|param| escapes.get(param))
            .any(|&escape| escape >= depth || shape.constructor().is_none())
        {
            web.iter().for_each(|param| _ = shapes.remove(param));
        }
    }
    shapes
}

/// For each binding of a handler, and then its exit, the unboxed variables that it needs whole.
fn whole_uses(
    cont: &Cont,
    signatures: &[Vec<Var>],
    shape: impl Fn(Var) -> Option<Shape>,
) -> Vec<(usize, Vec<Var>)> {
    let unboxed = |operand: &Operand| operand.var().filter(|&var| shape(var).is_some());
    let mut uses = Vec::new();
    for (place, stmt) in cont.body.iter().enumerate() {
        let mut vars = Vec::new();
        match stmt {
            Stmt::Let(binding)
                if binding
                    .args
                    .first()
                    .and_then(|arg| shape(arg.var()?))
                    .is_some_and(|shape| shape.suffices_for(binding)) => {}
            _ => stmt.for_each_operand(&mut |operand| vars.extend(unboxed(operand))),
        }
        uses.push((place, vars));
    }
    let vars = match &cont.exit {
        Exit::Jump(Edge { to, args }) => {
            let is_taken_apart = |place: usize| {
                signatures
                    .get(to.index())
                    .is_some_and(|params| shape(params[place]).is_some())
            };
            args.iter()
                .enumerate()
                .filter(|(place, _)| !is_taken_apart(*place))
                .filter_map(|(_, arg)| unboxed(arg))
                .collect()
        }
        Exit::Call { .. } => cont.exit.own_operands().filter_map(unboxed).collect(),
        Exit::Switch { .. } | Exit::Unreachable => Vec::new(),
    };
    uses.push((cont.body.len(), vars));
    uses.retain(|(_, vars)| !vars.is_empty());
    uses
}

struct Rewriter {
    /// The new parameters of each unboxed one.
    parts: AHashMap<Var, (Shape, Vec<Var>)>,
    allocations: Allocations,
}

impl Rewriter {
    fn rewrite(&self, cont: &mut Cont, signatures: &[Vec<Var>], vars: &mut Vars) {
        let whole = whole_uses(cont, signatures, |var| Some(self.parts.get(&var)?.0));
        let mut unboxings = Vec::new();
        if let Exit::Jump(edge) = &mut cont.exit {
            for (place, param) in signatures
                .get(edge.to.index())
                .into_iter()
                .flatten()
                .enumerate()
            {
                if let Some(&(shape, _)) = self.parts.get(param) {
                    let parts = self.take_apart(&mut edge.args[place], shape, &mut unboxings, vars);
                    edge.args.extend(parts);
                }
            }
        }
        // From the last use back, so that the places stay true.
        for (place, whole) in whole.into_iter().rev() {
            let copies: BTreeMap<Var, Var> =
                whole.into_iter().map(|var| (var, vars.copy(var))).collect();
            let mut replace = |operand: &mut Operand| {
                operand
                    .var()
                    .and_then(|var| copies.get(&var))
                    .into_iter()
                    .for_each(|&copy| *operand = copy.into())
            };
            match cont.body.get_mut(place) {
                Some(stmt) => stmt.for_each_operand_mut(&mut replace),
                None => cont.exit.for_each_operand_mut(&mut replace),
            }
            let built = copies.iter().filter_map(|(var, &copy)| {
                let (shape, parts) = &self.parts[var];
                Some(Stmt::Let(Let::new(
                    Some(copy),
                    shape.constructor()?,
                    parts.iter().copied().map(Operand::Var).collect(),
                )))
            });
            cont.body.splice(place..place, built);
        }
        for stmt in &mut cont.body {
            if let Stmt::Let(binding) = stmt
                && let Some((shape, parts)) = binding
                    .args
                    .first()
                    .and_then(|arg| self.parts.get(&arg.var()?))
                && let Some(part) = shape.part(binding.prim)
            {
                (binding.prim, binding.args) = (Prim::Id, vec![parts[part].into()]);
            }
        }
        cont.params.extend(
            cont.params
                .clone()
                .iter()
                .filter_map(|param| self.parts.get(param))
                .flat_map(|(_, parts)| parts),
        );
        cont.body.extend(unboxings);
    }

    /// Leaves in `arg` what tests need, and returns its parts.
    fn take_apart(
        &self,
        arg: &mut Operand,
        wanted: Shape,
        body: &mut Vec<Stmt>,
        vars: &mut Vars,
    ) -> Vec<Operand> {
        if let Some((_, parts)) = arg.var().and_then(|var| self.parts.get(&var)) {
            return parts.iter().copied().map(Operand::Var).collect();
        }
        let (shape, mut parts) = match (self.allocations.open(arg), wanted) {
            (Some(opened), _) => opened,
            (None, Shape::Box(boxed)) => {
                let number = vars.fresh(boxed.kind(), None);
                body.push(Stmt::Let(Let::new(
                    Some(number),
                    Prim::Unbox(boxed),
                    vec![arg.clone()],
                )));
                (wanted, vec![number.into()])
            }
            (None, _) => unreachable!("only a box may come from elsewhere"),
        };
        match shape {
            Shape::Box(boxed) => *arg = Const::from(Data::Block(boxed.tag(), Vec::new())).into(),
            Shape::Block { tag, .. } => *arg = Const::from(Data::Block(tag, Vec::new())).into(),
            Shape::Variant(_) => {}
        }
        parts.resize(wanted.parts().len(), Const::Undef(Kind::VALUE).into());
        parts
    }
}
