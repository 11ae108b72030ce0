//! Rewriting each function by the plan, so that it uses only its own variables.

use ahash::AHashMap;

use super::closures::{self, CAPTURED, CODE};
use super::plan::{Access, Local, Plan};
use super::support::{Helper, Support, signature};
use crate::edit::bind;
use crate::ir::{
    Const, Data, DataMap, Exit, Function, Kind, Let, Operand, PostOrder, Prim, Stmt, Var, Vars,
};

/// The external with which `let rec` makes a closure before it can tell which function that is.
const DUMMY_FUNCTION: &str = "caml_alloc_dummy_function";

pub(super) struct Converter<'a> {
    pub plan: &'a Plan,
    pub support: Support,
    pub vars: &'a mut Vars,
    pub functions: Vec<Function>,
    /// What each piece of data has been converted to.
    pub data: DataMap<Const>,
}

/// One function that is being converted.
struct Frame {
    own: Option<Var>,
    /// Its variable for each that it binds or has been given.
    at_hand: AHashMap<Var, Var>,
    /// What it reads on entry, from its closure and from globals.
    loads: Vec<Stmt>,
}

impl Converter<'_> {
    pub fn function(&mut self, own: Option<Var>, mut function: Function) {
        let at_hand = function
            .conts
            .iter()
            .flat_map(|cont| cont.bound())
            .map(|var| (var, var))
            .collect();
        let mut frame = Frame {
            own,
            at_hand,
            loads: Vec::new(),
        };
        if let Some(own) = own {
            let Local { name, access, .. } = &self.plan.locals[&own];
            function.name = name.clone();
            self.support
                .signatures
                .insert(name.clone(), signature(&function, self.vars));
            for &var in match access {
                Access::Lifted(extra) => &extra[..],
                Access::Closure { .. } => std::slice::from_ref(&own),
            } {
                let param = self.vars.copy(var);
                frame.at_hand.insert(var, param);
                function.conts[0].params.push(param);
            }
        }
        let mut locals = Vec::new();
        for id in function.ids() {
            let mut body = Vec::new();
            function[id]
                .params
                .iter()
                .for_each(|&param| self.publish(param, &mut body));
            for stmt in std::mem::take(&mut function[id].body) {
                match stmt {
                    Stmt::Let(mut binding) => {
                        binding
                            .args
                            .iter_mut()
                            .for_each(|arg| *arg = self.operand(&mut frame, arg));
                        let var = binding.var;
                        body.push(Stmt::Let(binding));
                        var.into_iter().for_each(|var| self.publish(var, &mut body));
                    }
                    Stmt::Functions(group) => {
                        self.make_closures(&mut frame, &group, &mut body);
                        group
                            .iter()
                            .for_each(|(var, _)| self.publish(*var, &mut body));
                        locals.extend(group);
                    }
                }
            }
            function[id].exit =
                self.exit(&mut frame, &function, function[id].exit.clone(), &mut body);
            function[id].body = body;
        }
        function.conts[0].body.splice(0..0, frame.loads);
        self.functions.push(function);
        locals
            .into_iter()
            .for_each(|(var, local)| self.function(Some(var), local));
    }

    fn publish(&self, var: Var, body: &mut Vec<Stmt>) {
        if let Some(&index) = self.plan.globals.get(&var) {
            body.push(Stmt::Let(Let::new(
                None,
                Prim::SetGlobal(index),
                vec![var.into()],
            )));
        }
    }

    fn operand(&mut self, frame: &mut Frame, operand: &Operand) -> Operand {
        match operand {
            Operand::Const(constant) => self.constant(constant).into(),
            Operand::Var(var) => match self.plan.locals.get(var) {
                Some(Local {
                    name,
                    arity,
                    access: Access::Lifted(_),
                }) => self.support.static_closure(name, *arity).into(),
                _ => self.variable(frame, *var).into(),
            },
        }
    }

    fn variable(&mut self, frame: &mut Frame, old: Var) -> Var {
        if let Some(&var) = frame.at_hand.get(&old) {
            return var;
        }
        let (var, kind) = (self.vars.copy(old), self.vars.kind(old));
        let stmt = match frame.own.and_then(|own| self.plan.path(own, old)) {
            None => bind(
                var,
                Prim::GetGlobal(self.plan.globals[&old], kind),
                Vec::new(),
            ),
            Some((holder, place)) => {
                let (closure, index) =
                    (self.variable(frame, holder).into(), CAPTURED + place as u32);
                if kind == Kind::VALUE {
                    bind(
                        var,
                        Prim::Field {
                            index,
                            mutable: true,
                        },
                        vec![closure],
                    )
                } else {
                    let (wrapped, load) = closures::load(&closure, index, self.vars);
                    frame.loads.push(load);
                    bind(var, Prim::Unwrap(kind), vec![wrapped.into()])
                }
            }
        };
        frame.loads.push(stmt);
        frame.at_hand.insert(old, var);
        var
    }

    /// Replaces each function by its closure, in data too.
    fn constant(&mut self, constant: &Const) -> Const {
        let mut walk = PostOrder::new(constant);
        while let Some(data) = walk.next_missing(&self.data) {
            let new = match &**data {
                Data::Block(tag, fields) => {
                    let fields = fields.iter().map(|field| self.converted(field)).collect();
                    Data::Block(*tag, fields).into()
                }
                _ => Const::Data(data.clone()),
            };
            self.data.insert(data, new);
        }
        self.converted(constant)
    }

    fn converted(&mut self, constant: &Const) -> Const {
        match constant {
            Const::Function(name) => self
                .support
                .static_closure(name, self.support.signatures[name].0.len()),
            Const::Data(data) => self.data.get(data).unwrap_or(constant).clone(),
            _ => constant.clone(),
        }
    }

    /// Allocates the closures of a recursive group. A field that refers to a later closure of the group is
    /// filled in once that one exists.
    fn make_closures(
        &mut self,
        frame: &mut Frame,
        group: &[(Var, Function)],
        body: &mut Vec<Stmt>,
    ) {
        let (places, mut patches): (AHashMap<Var, usize>, _) = (
            group.iter().map(|(var, _)| *var).zip(0..).collect(),
            Vec::new(),
        );
        for (place, (var, _)) in group.iter().enumerate() {
            let Local {
                name,
                arity,
                access: Access::Closure { captured, .. },
            } = &self.plan.locals[var]
            else {
                continue;
            };
            let (mut args, before): (Vec<Operand>, _) = (
                self.support
                    .header(name.clone(), *arity)
                    .map(Operand::Const)
                    .into(),
                patches.len(),
            );
            for (&old, index) in captured.iter().zip(CAPTURED..) {
                let mut field = self.variable(frame, old);
                if self.vars.kind(field) != Kind::VALUE {
                    let wrapped = self.vars.fresh(Kind::VALUE, None);
                    body.push(bind(
                        wrapped,
                        Prim::Wrap,
                        vec![std::mem::replace(&mut field, wrapped).into()],
                    ));
                }
                if places.get(&old).is_some_and(|&other| other > place) {
                    patches.push(Stmt::Let(Let::new(
                        None,
                        Prim::SetField(index),
                        vec![(*var).into(), field.into()],
                    )));
                    args.push(Const::Int(0).into());
                } else {
                    args.push(field.into());
                }
            }
            body.push(bind(
                *var,
                Prim::MakeBlock {
                    tag: Data::CLOSURE_TAG,
                    mutable: patches.len() > before,
                },
                args,
            ));
        }
        body.extend(patches);
    }

    fn exit(
        &mut self,
        frame: &mut Frame,
        function: &Function,
        mut exit: Exit,
        body: &mut Vec<Stmt>,
    ) -> Exit {
        let Exit::Call {
            callee, args, ret, ..
        } = &mut exit
        else {
            exit.for_each_operand_mut(&mut |operand| *operand = self.operand(frame, operand));
            return exit;
        };
        args.iter_mut()
            .for_each(|arg| *arg = self.operand(frame, arg));
        match &*callee {
            Operand::Const(Const::External(name)) if &**name == DUMMY_FUNCTION => {
                let (var, code) = (
                    self.vars.fresh(Kind::VALUE, None),
                    self.support.name(Helper::Forward),
                );
                let fields = closures::fields(code, 1).into_iter().chain([Const::Int(0)]);
                body.push(bind(
                    var,
                    Prim::MakeBlock {
                        tag: Data::CLOSURE_TAG,
                        mutable: true,
                    },
                    fields.map(Operand::Const).collect(),
                ));
                return Exit::jump(*ret, vec![var.into()]);
            }
            Operand::Const(Const::External(_)) => {}
            Operand::Const(Const::Function(name))
                if self.support.signatures[name].0.len() == args.len() => {}
            Operand::Var(var)
                if let Some(local) = self
                    .plan
                    .locals
                    .get(var)
                    .filter(|local| local.arity == args.len()) =>
            {
                let extra = match &local.access {
                    Access::Lifted(extra) => &extra[..],
                    Access::Closure { .. } => std::slice::from_ref(var),
                };
                args.extend(
                    extra
                        .iter()
                        .map(|&var| Operand::Var(self.variable(frame, var))),
                );
                *callee = Const::Function(local.name.clone()).into();
            }
            _ => {
                let closure = self.operand(frame, callee);
                let results = function.kinds_taken(*ret, self.vars);
                *callee = match results[..] {
                    [result]
                        if result.fits(Kind::VALUE)
                            && args
                                .iter()
                                .all(|arg| self.vars.kind_of(arg).fits(Kind::VALUE)) =>
                    {
                        Const::Function(self.support.name(Helper::Apply(args.len(), result))).into()
                    }
                    _ => {
                        let (code, load) = closures::load(&closure, CODE, self.vars);
                        body.push(load);
                        code.into()
                    }
                };
                args.push(closure);
            }
        }
        exit
    }
}
