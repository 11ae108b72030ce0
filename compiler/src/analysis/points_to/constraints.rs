//! What each binding and exit means for the flow of values.

use ahash::AHashMap;
use smallvec::SmallVec;

use super::graph::{BYTES, FLOAT, Graph, INTEGER, Node, Object, UNKNOWN, Use};
use super::{leaf, node_of};
use crate::ir::{
    Boxed, Const, ContId, Data, Effect, Exit, Function, Kind, Let, Meta, Op, Operand, Prim,
    Program, Var, Vars, comparison, lets, tag,
};

/// The fields of a larger block share one node, since it is likely to be an array.
const MAX_FIELDS: usize = 32;
/// Static data is unknown from this depth on.
const MAX_DEPTH: usize = 4;

type Nodes = SmallVec<[Node; 4]>;

pub(super) fn gather(program: &Program) -> Graph {
    let mut gatherer = Gatherer {
        graph: Graph::new(),
        vars: &program.vars,
        data: AHashMap::new(),
    };
    gatherer.graph.nodes(program.vars.count());
    for top in &program.functions {
        top.for_each_function(&mut |var, function| gatherer.function(var, function));
    }
    gatherer.graph
}

struct Gatherer<'a> {
    graph: Graph,
    vars: &'a Vars,
    /// The node of each piece of static data, by its address.
    data: AHashMap<*const Data, Node>,
}

impl Gatherer<'_> {
    /// A top-level function, which has no `var`, escapes.
    fn function(&mut self, var: Option<Var>, function: &Function) {
        let results = self.graph.nodes(function.results.len());
        let params: Nodes = function.params().iter().copied().map(node_of).collect();
        for given in 0..params.len().max(1) {
            let (params, results) = (params[given..].into(), results.clone());
            let closure = self.graph.object(Object::Closure { params, results });
            if given == 0 {
                self.graph.insert(var.map_or(UNKNOWN, node_of), closure);
            }
        }
        let takers = |to: ContId| -> Nodes {
            match to {
                ContId::RETURN => results.clone().collect(),
                ContId::RAISE => [UNKNOWN].into_iter().collect(),
                _ => function[to].params.iter().copied().map(node_of).collect(),
            }
        };
        for cont in &function.conts {
            lets(&cont.body).for_each(|binding| self.binding(binding));
            for edge in cont.exit.edges() {
                for (arg, taker) in edge.args.iter().zip(takers(edge.to)) {
                    // Nothing may read what is undefined.
                    if !matches!(arg, Operand::Const(Const::Undef(_))) {
                        let arg = self.operand(arg);
                        self.graph.copy(arg, taker);
                    }
                }
            }
            if let Exit::Call {
                callee,
                args,
                ret,
                exn,
            } = &cont.exit
            {
                (takers(*exn).into_iter()).for_each(|taker| self.graph.insert(taker, UNKNOWN));
                let (args, takers) = (self.operands(args), takers(*ret));
                if let (Operand::Const(Const::External(name)), &[taker]) = (callee, &takers[..])
                    && let Some(result) = self.external(name, &args)
                {
                    self.graph.copy(result, taker);
                } else {
                    let callee = self.operand(callee);
                    self.graph.call(callee, &args, &takers);
                }
            }
        }
    }

    fn operand(&mut self, operand: &Operand) -> Node {
        match operand {
            Operand::Var(var) => node_of(*var),
            Operand::Const(constant) => self.constant(constant, 0),
        }
    }

    fn operands(&mut self, operands: &[Operand]) -> Nodes {
        operands.iter().map(|it| self.operand(it)).collect()
    }

    fn constant(&mut self, constant: &Const, depth: usize) -> Node {
        let Const::Data(data) = constant else {
            return leaf(constant);
        };
        if let Some(&known) = self.data.get(&(&raw const **data)) {
            return known;
        }
        let node = match &**data {
            Data::Floats(_) => self.array(FLOAT),
            Data::Block(tag, fields) if depth < MAX_DEPTH && *tag != tag::CLOSURE => {
                let fields = fields.iter().map(|field| self.constant(field, depth + 1));
                let fields: Nodes = fields.collect();
                self.block(&fields, None)
            }
            _ => return leaf(constant),
        };
        self.data.insert(&raw const **data, node);
        node
    }

    fn block(&mut self, values: &[Node], seed: Option<Node>) -> Node {
        let is_large = values.len() > MAX_FIELDS;
        let fields = self.graph.nodes(if is_large { 1 } else { values.len() });
        (values.iter().zip(fields.clone().cycle())).for_each(|(&it, to)| self.graph.copy(it, to));
        let node = self.graph.nodes(1).start;
        let block = self.graph.object(Object::Block { fields, seed });
        self.graph.insert(node, block);
        node
    }

    fn array(&mut self, item: Node) -> Node {
        self.block(&[item], Some(item))
    }

    /// A copy of parts of arrays is taken to be any of its originals, with any item at any index.
    fn rearranged(&mut self, arrays: &[Node]) -> Node {
        let copy = self.graph.nodes(1).start;
        arrays.iter().for_each(|&it| self.graph.copy(it, copy));
        let items = self.load(copy, None);
        self.store(copy, None, items);
        copy
    }

    fn load(&mut self, block: Node, index: Option<u32>) -> Node {
        let node = self.graph.nodes(1).start;
        self.graph.constrain(block, Use::Load(index, node));
        node
    }

    /// Gives the unit value, which is what an external that stores returns.
    fn store(&mut self, block: Node, index: Option<u32>, value: Node) -> Node {
        self.graph.constrain(block, Use::Store(index, value));
        INTEGER
    }

    fn binding(&mut self, binding: &Let) {
        let args = self.operands(&binding.args);
        let kind = binding.var.map(|var| self.vars.kind(var));
        let result = self.primitive(binding.prim, &args, kind);
        let result = result.unwrap_or_else(|| {
            args.iter().for_each(|&arg| self.graph.copy(arg, UNKNOWN));
            UNKNOWN
        });
        if let Some(var) = binding.var {
            let is_integer = kind == Some(Kind::BOOL) || binding.meta.has(Meta::INTEGER);
            let result = if is_integer { INTEGER } else { result };
            self.graph.copy(result, node_of(var));
        }
    }

    /// The result, which is of the given `kind`. `None` if the primitive may do anything.
    fn primitive(&mut self, prim: Prim, args: &[Node], kind: Option<Kind>) -> Option<Node> {
        use Op::*;
        Some(match prim {
            Prim::Id | Prim::Op(Duplicate) => args[0],
            Prim::MakeBlock { tag, .. } if tag != tag::CLOSURE => self.block(args, None),
            Prim::MakeFloats => self.array(FLOAT),
            Prim::Box(Boxed::Float) => FLOAT,
            Prim::Field { index, .. } => self.load(args[0], Some(index)),
            Prim::SetField(index) => self.store(args[0], Some(index), args[1]),
            Prim::Op(Get | GetFixed | GetAny) => self.load(args[0], None),
            Prim::Op(Set | SetAny) => self.store(args[0], None, args[2]),
            Prim::Op(ToArray) => {
                // Without floats the result may be the operand itself, so each sees the other's writes.
                let items = self.load(args[0], None);
                let array = self.array(items);
                let written = self.load(array, None);
                self.store(args[0], None, written);
                array
            }
            Prim::Int(..)
            | Prim::GetTag
            | Prim::Op(Length | BytesLength | GetByte | Get16 | Swap16)
            | Prim::Op(I64ToInt | I32ToInt | F64ToInt)
            | Prim::Op(CompareInt | CompareI64 | CompareI32 | CompareF64)
            | Prim::Op(SetFloat | SetByte | Set16 | Set32 | Set64) => INTEGER,
            _ if kind != Some(Kind::VALUE) && prim.effect() != Effect::Writes => UNKNOWN,
            _ => return None,
        })
    }

    /// The result. `None` if the external may keep, change or call its arguments.
    fn external(&mut self, name: &str, args: &[Node]) -> Option<Node> {
        Some(match (name.strip_prefix("caml_")?, args) {
            _ if comparison::specialised(name).is_some() => INTEGER,
            ("make_vect", &[_, item]) => self.array(item),
            ("make_float_vect" | "floatarray_create", _) => self.array(FLOAT),
            ("array_sub", &[array, _, _]) => self.rearranged(&[array]),
            ("array_append", [_, _]) => self.rearranged(args),
            ("array_blit", &[from, _, to, _, _]) => {
                let items = self.load(from, None);
                self.store(to, None, items)
            }
            ("array_fill", &[array, _, _, item]) => self.store(array, None, item),
            ("compare" | "hash" | "obj_tag" | "int_of_string" | "ml_input_char", _)
            | ("string_compare" | "string_equal" | "string_notequal", _) => INTEGER,
            ("create_bytes" | "format_int" | "format_float", _) => BYTES,
            ("float_of_string", _) => FLOAT,
            _ => return None,
        })
    }
}
