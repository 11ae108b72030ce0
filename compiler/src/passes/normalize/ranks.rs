//! A total order of a function's variables that does not depend on how it is written.
//!
//! Shapes decide most of it. Values of one shape are told apart by how they are used, then by their
//! literals, by refining a graph whose nodes are the handlers, bindings, parameters and arguments.

use ahash::AHashMap;

use super::digest::Digest;
use super::partition::{Node, Partition};
use super::shapes::Shapes;
use super::{Steps, flow_order};
use crate::ir::{ContId, Exit, Function, Meta, Operand, Stmt, Var};

pub type Rank = (Digest, usize, usize);

pub struct Ranks(AHashMap<Var, Rank>);

impl Ranks {
    pub fn new(top: &Function, shapes: &Shapes, steps: Steps) -> Self {
        let mut graph = Graph {
            shapes,
            steps,
            nodes: AHashMap::new(),
            colours: Vec::new(),
            details: Vec::new(),
            links: Vec::new(),
        };
        let root = graph.add(Digest::default());
        graph.function(top, root, 0);
        let mut partition = Partition::new(&graph.links);
        partition.refine(graph.colours.iter().enumerate());
        let by_uses: Vec<usize> = (0..graph.links.len())
            .map(|node| partition.class(node))
            .collect();
        partition.refine(graph.details.iter().enumerate());
        partition.separate();
        let rank = |(&var, &node): (&Var, &Node)| {
            (var, (shapes.var(var), by_uses[node], partition.class(node)))
        };
        Self(graph.nodes.iter().map(rank).collect())
    }

    pub fn of(&self, var: Var) -> Rank {
        self.0[&var]
    }
}

/// The depth of a function, the rank of a handler in it, and a count of the effects before.
type Position = [usize; 3];

const ANYWHERE: Position = [usize::MAX; 3];

#[derive(Clone, Copy)]
enum Role {
    Holder,
    Operand,
    Argument,
    Parameter,
    Receiver,
}

struct Graph<'a> {
    shapes: &'a Shapes,
    steps: Steps,
    nodes: AHashMap<Var, Node>,
    /// What has a fixed position comes first and in order, so that early uses decide before late ones.
    colours: Vec<(Position, Digest)>,
    /// The literals and attributes of each node.
    details: Vec<Digest>,
    links: Vec<Vec<(Node, Digest)>>,
}

impl Graph<'_> {
    fn add(&mut self, shape: Digest) -> Node {
        self.colours.push((ANYWHERE, shape));
        self.details.push(Digest::default());
        self.links.push(Vec::new());
        self.links.len() - 1
    }

    fn var(&mut self, var: Var) -> Node {
        self.nodes.get(&var).copied().unwrap_or_else(|| {
            let node = self.add(self.shapes.var(var));
            self.nodes.insert(var, node);
            node
        })
    }

    fn link(&mut self, from: Node, to: Node, role: Role, position: usize) {
        let role = Digest::default().number(role as usize).number(position);
        self.links[from].push((to, role.number(0)));
        self.links[to].push((from, role.number(1)));
    }

    fn detail(&mut self, node: Node, detail: Digest) {
        self.details[node] = self.details[node].plus(detail);
    }

    fn attributes(&mut self, node: Node, meta: &Meta) {
        self.details[node] = self.details[node].then(Digest::of_attributes(meta));
    }

    fn operand(&mut self, user: Node, operand: &Operand, position: usize) {
        match operand {
            Operand::Var(var) => {
                let used = self.var(*var);
                self.link(user, used, Role::Operand, position);
            }
            Operand::Const(constant) => {
                self.detail(user, Digest::of_constant(constant).number(position))
            }
        }
    }

    fn function(&mut self, function: &Function, own: Node, depth: usize) {
        self.attributes(own, &function.meta);
        let (order, may_permute) = (flow_order(function), self.steps.may_permute(function));
        let ranks: AHashMap<ContId, usize> = order.iter().copied().zip(0..).collect();
        for (rank, &id) in order.iter().enumerate() {
            let cont = &function[id];
            let targets = cont
                .exit
                .targets()
                .map(|to| ranks.get(&to).copied().unwrap_or(to.index()));
            let handler = self.add(targets.fold(self.shapes.exit(&cont.exit), Digest::number));
            self.link(handler, own, Role::Holder, 0);
            for (position, &param) in cont.params.iter().enumerate() {
                let param = self.var(param);
                self.link(
                    param,
                    handler,
                    Role::Parameter,
                    if may_permute[id.index()] { 0 } else { position },
                );
            }
            let mut fixed = 0;
            for stmt in &cont.body {
                let node = self.stmt(stmt, depth);
                self.link(node, handler, Role::Holder, 0);
                if !self.steps.may_move(stmt) {
                    self.colours[node].0 = [depth, rank, fixed];
                    fixed += 1;
                }
            }
            self.colours[handler].0 = [depth, rank, fixed];
            self.attributes(handler, &cont.meta);
            self.attributes(handler, &cont.exit_meta);
            self.exit(function, handler, &cont.exit);
        }
    }

    fn stmt(&mut self, stmt: &Stmt, depth: usize) -> Node {
        match stmt {
            Stmt::Let(binding) => {
                let node = match binding.var {
                    Some(var) => self.var(var),
                    None => self.add(self.shapes.application(binding)),
                };
                let may_swap = self.steps.operands && binding.prim.is_commutative();
                self.attributes(node, &binding.meta);
                for (position, arg) in binding.args.iter().enumerate() {
                    self.operand(node, arg, if may_swap { 0 } else { position });
                }
                node
            }
            Stmt::Functions(group) => {
                let node = self.add(Digest::of("fun"));
                for (position, (var, local)) in group.iter().enumerate() {
                    let member = self.var(*var);
                    self.link(
                        member,
                        node,
                        Role::Holder,
                        if self.steps.functions { 0 } else { position },
                    );
                    self.function(local, member, depth + 1);
                }
                node
            }
        }
    }

    fn exit(&mut self, function: &Function, handler: Node, exit: &Exit) {
        for (position, operand) in exit.own_operands().enumerate() {
            self.operand(handler, operand, position);
        }
        if let Exit::Switch { cases, .. } = exit {
            let keys = cases.iter().map(|(key, _)| Digest::of(key));
            self.detail(handler, keys.fold(Digest::default(), Digest::then));
        }
        for (arm, edge) in exit.edges().enumerate() {
            for (position, arg) in edge.args.iter().enumerate() {
                let argument = self.add(self.shapes.operand(arg));
                self.link(argument, handler, Role::Argument, arm);
                self.operand(argument, arg, 0);
                if edge.to.is_local() {
                    let param = self.var(function[edge.to].params[position]);
                    self.link(argument, param, Role::Receiver, 0);
                } else {
                    self.link(argument, handler, Role::Receiver, position);
                }
            }
        }
    }
}
