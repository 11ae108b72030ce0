//! Builds one function in the order in which it runs.
//!
//! An exit is left open until it is known what follows it. So a continuation is made only for code
//! that needs one, and a label has parameters only for what differs between the ways to it. That
//! also turns mutable variables into parameters.

use std::mem::{replace, take};

use crate::ir::{
    Const, Cont, ContId, Edge, Exit, Function, Kind, Let, Meta, Name, Operand, Prim, Stmt, Var,
    Vars,
};
use crate::ocaml::lambda::Local;

/// Where the next code goes.
#[derive(Clone, Copy)]
enum Point {
    /// At the end of a body.
    End(ContId),
    /// On the edge of a switch, by its place among the edges.
    Edge(ContId, usize),
    /// After a call, whose result is the variable.
    Returned(ContId, Var),
    /// After a call that raised the variable.
    Raised(ContId, Var),
    /// Control does not get here.
    Nowhere,
}

/// A place where paths meet. All go to it before it is [entered](Builder::enter).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(usize);

#[derive(Default)]
struct Meeting {
    /// The number of mutable variables in scope.
    depth: usize,
    /// The ways there. Each brings the values of those variables, and then its arguments.
    arrivals: Vec<(Point, Vec<Operand>)>,
}

/// The start of a loop.
pub(super) struct Header {
    cont: ContId,
    /// The mutable variables that are its first parameters.
    slots: Vec<usize>,
}

pub(super) struct Builder {
    pub function: Function,
    /// The variables of the whole program, which a local function's builder takes for a while.
    pub vars: Vars,
    /// The mutable variables in scope, the outermost first, with their values.
    pub mutables: Vec<(Local, Operand)>,
    /// Where exceptions go, if not out of the function.
    pub handler: Option<Label>,
    point: Point,
    meetings: Vec<Meeting>,
}

impl Builder {
    pub fn new(function: Function, vars: Vars) -> Self {
        let point = Point::End(ContId::ENTRY);
        Self {
            function,
            vars,
            mutables: Vec::new(),
            handler: None,
            point,
            meetings: Vec::new(),
        }
    }

    pub fn value(&mut self, name: Option<Name>) -> Var {
        self.vars.fresh(Kind::VALUE, name)
    }

    /// The continuation that takes the next binding.
    fn open(&mut self) -> ContId {
        let params = match self.point {
            Point::End(cont) => return cont,
            Point::Returned(_, var) | Point::Raised(_, var) => vec![var],
            Point::Edge(..) | Point::Nowhere => Vec::new(),
        };
        let args = params.iter().map(|&var| var.into()).collect();
        let cont = self.function.add(Cont::new(params));
        self.go(cont, args);
        self.point = Point::End(cont);
        cont
    }

    /// Ends the current path at a continuation.
    pub fn go(&mut self, to: ContId, args: Vec<Operand>) {
        match self.point {
            Point::Nowhere => {}
            Point::Edge(cont, place) => match &mut self.function[cont].exit {
                Exit::Switch { cases, .. } if place < cases.len() => {
                    cases[place].1 = Edge { to, args }
                }
                Exit::Switch { default, .. } => *default = Some(Edge { to, args }),
                _ => unreachable!("only switches have open edges"),
            },
            Point::Returned(cont, var) | Point::Raised(cont, var) if args == [var.into()] => {
                if let Exit::Call { ret, exn, .. } = &mut self.function[cont].exit {
                    *if matches!(self.point, Point::Returned(..)) {
                        ret
                    } else {
                        exn
                    } = to;
                }
            }
            point => {
                let cont = self.open();
                self.function[cont].exit = Exit::jump(to, args);
                if let Point::Raised(..) = point {
                    self.function[cont].exit_meta.set(Meta::FREE, "");
                }
            }
        }
        self.point = Point::Nowhere;
    }

    /// Adds a statement, and tells where it is.
    pub fn push(&mut self, stmt: Stmt) -> (ContId, usize) {
        let cont = self.open();
        self.function[cont].body.push(stmt);
        (cont, self.function[cont].body.len() - 1)
    }

    pub fn bind(&mut self, kind: Kind, prim: Prim, args: Vec<Operand>) -> Operand {
        let var = self.vars.fresh(kind, None);
        self.push(Stmt::Let(Let::new(Some(var), prim, args)));
        var.into()
    }

    pub fn call(&mut self, callee: Operand, args: Vec<Operand>) -> Operand {
        let cont = self.open();
        self.function[cont].exit = Exit::Call {
            callee,
            args,
            ret: ContId::RETURN,
            exn: ContId::RAISE,
        };
        if let Some(handler) = self.handler {
            let exception = self.value(None);
            self.point = Point::Raised(cont, exception);
            self.jump(handler, [exception.into()]);
        }
        let result = self.value(None);
        self.point = Point::Returned(cont, result);
        result.into()
    }

    pub fn call_external(&mut self, name: &str, args: Vec<Operand>) -> Operand {
        self.call(Const::External(name.into()).into(), args)
    }

    pub fn raise(&mut self, exception: Operand) {
        match self.handler {
            Some(handler) => self.jump(handler, [exception]),
            None => self.go(ContId::RAISE, vec![exception]),
        }
    }

    pub fn label(&mut self) -> Label {
        self.meetings.push(Meeting {
            depth: self.mutables.len(),
            arrivals: Vec::new(),
        });
        Label(self.meetings.len() - 1)
    }

    pub fn jump(&mut self, label: Label, args: impl IntoIterator<Item = Operand>) {
        let meeting = &mut self.meetings[label.0];
        let values = self.mutables[..meeting.depth]
            .iter()
            .map(|(_, value)| value.clone());
        meeting.arrivals.push((
            replace(&mut self.point, Point::Nowhere),
            values.chain(args).collect(),
        ));
    }

    pub fn switch(&mut self, on: Operand, mut cases: Vec<(i64, Label)>, default: Option<Label>) {
        // A bool may be taken for any integer.
        let kind = self.vars.kind_of(&on);
        cases.retain(|&(key, _)| Const::integer(kind, key).is_some());
        cases.sort_by_key(|&(key, _)| key);
        let (cont, open) = (
            self.open(),
            Edge {
                to: ContId::RAISE,
                args: Vec::new(),
            },
        );
        let edges = cases.iter().map(|&(key, _)| (key, open.clone())).collect();
        self.function[cont].exit = Exit::Switch {
            on,
            cases: edges,
            default: None,
        };
        for (place, label) in cases
            .into_iter()
            .map(|(_, label)| label)
            .chain(default)
            .enumerate()
        {
            self.point = Point::Edge(cont, place);
            self.jump(label, []);
        }
    }

    /// Goes to `no` on the integer 0, and to `yes` on all else.
    pub fn branch(&mut self, on: Operand, yes: Label, no: Label) {
        match on.constant() {
            Some(constant) => self.jump(
                if constant.as_integer() == Some(0) {
                    no
                } else {
                    yes
                },
                [],
            ),
            None if self.vars.kind_of(&on) == Kind::BOOL => {
                self.switch(on, vec![(0, no), (1, yes)], None)
            }
            None => self.switch(on, vec![(0, no)], Some(yes)),
        }
    }

    /// Goes on at a label, and gives its arguments. `None` if nothing went to it.
    pub fn enter(&mut self, label: Label) -> Option<Vec<Operand>> {
        let Meeting {
            depth,
            mut arrivals,
        } = take(&mut self.meetings[label.0]);
        let mut values;
        if arrivals.len() <= 1 {
            (self.point, values) = arrivals.pop()?;
        } else {
            values = arrivals[0].1.clone();
            let differs = |&place: &usize| {
                arrivals
                    .iter()
                    .any(|(_, other)| other[place] != values[place])
            };
            let places: Vec<usize> = (0..values.len()).filter(differs).collect();
            let params: Vec<Var> = places.iter().map(|_| self.value(None)).collect();
            places
                .iter()
                .zip(&params)
                .for_each(|(&place, &param)| values[place] = param.into());
            let cont = self.function.add(Cont::new(params));
            for (point, brought) in arrivals {
                self.point = point;
                self.go(
                    cont,
                    places.iter().map(|&place| brought[place].clone()).collect(),
                );
            }
            self.point = Point::End(cont);
        }
        self.mutables.truncate(depth);
        for ((_, old), new) in self.mutables.iter_mut().zip(values.drain(..depth)) {
            *old = new;
        }
        Some(values)
    }

    /// Enters a loop that assigns to some mutable variables, and may have a counter.
    pub fn start_loop(&mut self, assigned: &[Local], counter: Option<(Var, Operand)>) -> Header {
        // The result of a call may be in use throughout the loop, so it needs a parameter of its own.
        if let Point::Returned(..) | Point::Raised(..) = self.point {
            self.open();
        }
        let is_assigned = |&slot: &usize| assigned.binary_search(&self.mutables[slot].0).is_ok();
        let slots: Vec<usize> = (0..self.mutables.len()).filter(is_assigned).collect();
        let mut entry = Vec::new();
        for &slot in &slots {
            let param = self.value(None);
            entry.push((param, replace(&mut self.mutables[slot].1, param.into())));
        }
        let (params, args) = entry.into_iter().chain(counter).unzip();
        let cont = self.function.add(Cont::new(params));
        self.go(cont, args);
        self.point = Point::End(cont);
        Header { cont, slots }
    }

    pub fn repeat(&mut self, header: &Header, counter: Option<Operand>) {
        let values = header
            .slots
            .iter()
            .map(|&slot| self.mutables[slot].1.clone());
        self.go(header.cont, values.chain(counter).collect());
    }
}
