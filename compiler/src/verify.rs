//! Checks that a program is well formed.

use ahash::{AHashMap, AHashSet};

use crate::Error;
use crate::analysis::Flow;
use crate::ir::{
    Const, ContId, Data, Edge, Exit, Function, Kind, Let, Meta, Operand, Prim, Program, Stmt, Var,
    Vars,
};

impl Program {
    /// Checks scope, single binding, arity, kinds and the keys of switches.
    pub fn verify(&self) -> Result<(), Error> {
        let mut verifier = Verifier {
            vars: &self.vars,
            tops: AHashMap::new(),
            sites: vec![None; self.vars.count()],
            frames: Vec::new(),
            globals: AHashMap::new(),
            checked_data: AHashSet::new(),
        };
        for top in &self.functions {
            if top.conts.is_empty() {
                return Err(Error::new(
                    top.meta.location(),
                    format!("@{} has no body", top.name),
                ));
            }
            if verifier.tops.insert(&top.name, top).is_some() {
                return Err(Error::new(
                    top.meta.location(),
                    format!("@{} is defined twice", top.name),
                ));
            }
        }
        self.functions
            .iter()
            .try_for_each(|top| verifier.function(top))
    }
}

struct Verifier<'a> {
    vars: &'a Vars,
    tops: AHashMap<&'a str, &'a Function>,
    sites: Vec<Option<Site<'a>>>,
    /// The functions that are being checked, the outermost first.
    frames: Vec<Frame<'a>>,
    globals: AHashMap<u32, Kind>,
    /// Data is shared, and is walked once.
    checked_data: AHashSet<*const Data>,
}

/// Where a variable is bound.
#[derive(Clone, Copy)]
struct Site<'a> {
    owner: &'a Function,
    depth: usize,
    cont: ContId,
    /// The first statement that may use it.
    from: usize,
    definition: Option<&'a Function>,
}

struct Frame<'a> {
    function: &'a Function,
    flow: Flow,
    cont: ContId,
    position: usize,
}

impl<'a> Verifier<'a> {
    fn function(&mut self, function: &'a Function) -> Result<(), Error> {
        self.enter(function)?;
        let depth = self.frames.len() - 1;
        for id in function.ids() {
            let cont = &function[id];
            for (position, stmt) in cont.body.iter().enumerate() {
                (self.frames[depth].cont, self.frames[depth].position) = (id, position);
                match stmt {
                    Stmt::Let(binding) => self
                        .binding(binding)
                        .map_err(|cause| self.error(function, id, &binding.meta, &cause))?,
                    Stmt::Functions(group) => group
                        .iter()
                        .try_for_each(|(_, local)| self.function(local))?,
                }
            }
            (self.frames[depth].cont, self.frames[depth].position) = (id, cont.body.len());
            self.exit(function, &cont.exit)
                .map_err(|cause| self.error(function, id, &cont.exit_meta, &cause))?;
        }
        self.frames.pop();
        Ok(())
    }

    fn error(&self, function: &Function, id: ContId, meta: &Meta, cause: &str) -> Error {
        let top = self.frames.first().map_or(function, |frame| frame.function);
        let place = match meta.location() {
            Some(_) => format!("@{}", top.name),
            None => format!("@{}, at {}", top.name, label(function, id)),
        };
        Error::new(
            meta.location().or(function.meta.location()),
            format!("in {place}: {cause}"),
        )
    }

    /// Checks what must hold before the flow can be analysed, and notes where variables are bound.
    fn enter(&mut self, function: &'a Function) -> Result<(), Error> {
        let depth = self.frames.len();
        if depth > Function::MAX_NESTING {
            return Err(Error::new(
                function.meta.location(),
                format!("functions nest more than {} deep", Function::MAX_NESTING),
            ));
        }
        for id in function.ids() {
            let cont = &function[id];
            for target in cont.exit.targets() {
                if target == ContId::ENTRY
                    || target.is_local() && target.index() >= function.conts.len()
                {
                    let cause = if target == ContId::ENTRY {
                        "nothing may jump to the entry"
                    } else {
                        "the target does not exist"
                    };
                    return Err(self.error(function, id, &cont.exit_meta, cause));
                }
            }
            let mut bind = |var: Var, from, definition: Option<&'a Function>, meta| {
                let site = Site {
                    owner: function,
                    depth,
                    cont: id,
                    from,
                    definition,
                };
                let fault = match self
                    .sites
                    .get_mut(var.index())
                    .map(|known| known.replace(site))
                {
                    None => "belongs to another program",
                    Some(Some(_)) => "is bound twice",
                    _ if definition.is_some() && self.vars.kind(var) != Kind::VALUE => {
                        "is a function, and must be a value"
                    }
                    _ if definition.is_some_and(|local| local.conts.is_empty()) => "has no body",
                    _ => return Ok(()),
                };
                Err(self.error(function, id, meta, &format!("{} {fault}", self.name(var))))
            };
            cont.params
                .iter()
                .try_for_each(|&var| bind(var, 0, None, &cont.meta))?;
            for (position, stmt) in cont.body.iter().enumerate() {
                match stmt {
                    Stmt::Let(Let { var, meta, .. }) => var
                        .iter()
                        .try_for_each(|&var| bind(var, position + 1, None, meta))?,
                    Stmt::Functions(group) => group.iter().try_for_each(|(var, local)| {
                        bind(*var, position, Some(local), &local.meta)
                    })?,
                }
            }
        }
        self.frames.push(Frame {
            function,
            flow: Flow::new(function),
            cont: ContId::ENTRY,
            position: 0,
        });
        Ok(())
    }

    fn name(&self, var: Var) -> String {
        match (var.index() < self.vars.count())
            .then(|| self.vars.name(var))
            .flatten()
        {
            Some(name) => format!("`{name}`"),
            None => "an unnamed variable".into(),
        }
    }

    fn kinds(&mut self, operands: &'a [Operand]) -> Result<Vec<Kind>, String> {
        operands.iter().map(|operand| self.kind(operand)).collect()
    }

    fn kind(&mut self, operand: &'a Operand) -> Result<Kind, String> {
        match operand {
            Operand::Var(var) if !self.is_in_scope(*var) => Err(format!(
                "{} is not bound on every path to here",
                self.name(*var)
            )),
            Operand::Var(var) => Ok(self.vars.kind(*var)),
            Operand::Const(constant) => self.constant(constant).map(|()| constant.kind()),
        }
    }

    /// Unreachable code may use any variable of its function.
    fn is_in_scope(&self, var: Var) -> bool {
        let Some(Some(site)) = self.sites.get(var.index()) else {
            return false;
        };
        self.frames.get(site.depth).is_some_and(
            |Frame {
                 function,
                 flow,
                 cont,
                 position,
             }| {
                let is_reached = |id| flow.rank(id).is_some();
                std::ptr::eq(*function, site.owner)
                    && if *cont == site.cont {
                        site.from <= *position
                    } else {
                        !is_reached(*cont)
                            || is_reached(site.cont) && flow.dominates(site.cont, *cont)
                    }
            },
        )
    }

    fn constant(&mut self, constant: &'a Const) -> Result<(), String> {
        let (mut next, mut todo) = (Some(constant), Vec::new());
        while let Some(constant) = next {
            match constant {
                Const::Int(n) if Const::integer(Kind::VALUE, *n).is_none() => {
                    return Err(format!("{n} does not fit in 63 bits"));
                }
                Const::Function(name) if !self.tops.contains_key(&**name) => {
                    return Err(format!("{constant} is not defined"));
                }
                Const::External(_) => return Err(format!("{constant} can only be called")),
                Const::Data(data) if self.checked_data.insert(&**data) => match &**data {
                    Data::Block(_, fields)
                        if fields.iter().all(|field| field.kind().fits(Kind::VALUE)) =>
                    {
                        todo.extend(fields)
                    }
                    Data::Block(..) => return Err("the fields of a block must be values".into()),
                    Data::Boxed(boxed, number) if number.kind() != boxed.kind() => {
                        return Err(format!("this box must hold {}", boxed.kind()));
                    }
                    _ => {}
                },
                _ => {}
            }
            next = todo.pop();
        }
        Ok(())
    }

    fn binding(
        &mut self,
        Let {
            var, prim, args, ..
        }: &'a Let,
    ) -> Result<(), String> {
        let given = self.kinds(args)?;
        let result = prim
            .result(&given)
            .map_err(|wanted| format!("`{prim}` takes {wanted}, and gets {}", list(&given)))?;
        let global = match *prim {
            Prim::GetGlobal(index, kind) => Some((index, kind)),
            Prim::SetGlobal(index) => Some((index, given[0])),
            _ => None,
        };
        if let Some((index, kind)) = global {
            let known = *self.globals.entry(index).or_insert(kind);
            if !known.fits(kind) && !kind.fits(known) {
                return Err(format!(
                    "global {index} is {kind} here, and {known} elsewhere"
                ));
            }
        }
        match (result, var.map(|var| self.vars.kind(var))) {
            (Some(_), None) => Err(format!("the result of `{prim}` needs a variable")),
            (None, Some(_)) => Err(format!("`{prim}` has no result")),
            (Some(result), Some(kind)) if !result.fits(kind) => Err(format!(
                "`{prim}` gives {result}, and its variable is {kind}"
            )),
            _ => Ok(()),
        }
    }

    fn exit(&mut self, function: &Function, exit: &'a Exit) -> Result<(), String> {
        for Edge { to, args } in exit.edges() {
            let given = self.kinds(args)?;
            self.pass(function, *to, &given)?;
        }
        match exit {
            Exit::Switch { on, cases, .. } => {
                let kind = self.kind(on)?;
                if Const::integer(kind, 0).is_none() {
                    return Err(format!("a switch cannot test {kind}"));
                }
                if let Some((key, _)) = cases
                    .iter()
                    .find(|(key, _)| Const::integer(kind, *key).is_none())
                {
                    return Err(format!("the key {key} is not of kind {kind}"));
                }
                match cases.windows(2).find(|pair| pair[0].0 >= pair[1].0) {
                    Some(pair) => Err(format!("the key {} is repeated or out of order", pair[1].0)),
                    None => Ok(()),
                }
            }
            Exit::Call {
                callee,
                args,
                ret,
                exn,
            } => {
                if let Some(results) = self.call(callee, args)? {
                    self.pass(function, *ret, results)?;
                }
                self.pass(function, *exn, &[Kind::VALUE])
            }
            Exit::Jump(_) | Exit::Unreachable => Ok(()),
        }
    }

    /// The kinds of the results, if the callee is known.
    fn call(
        &mut self,
        callee: &'a Operand,
        args: &'a [Operand],
    ) -> Result<Option<&'a [Kind]>, String> {
        let (given, values) = (self.kinds(args)?, vec![Kind::VALUE; args.len()]);
        if let Operand::Const(external @ Const::External(_)) = callee {
            return agree(|| external.to_string(), &values, &given)
                .map(|()| Some(&[Kind::VALUE][..]));
        }
        let kind = self.kind(callee)?;
        let known = match callee {
            _ if kind != Kind::VALUE => {
                return Err(format!("the callee is {kind}, not a function"));
            }
            Operand::Const(Const::Function(name)) => self.tops.get(&**name).copied(),
            Operand::Var(var) => self.sites[var.index()].and_then(|site| site.definition),
            Operand::Const(_) => None,
        };
        let Some(known) = known else {
            return Ok(None);
        };
        let params: Vec<Kind> = known
            .params()
            .iter()
            .map(|&var| self.vars.kind(var))
            .collect();
        let is_curried =
            known.results == [Kind::VALUE] && params.iter().all(|&kind| kind == Kind::VALUE);
        agree(
            || format!("`{}`", known.name),
            if is_curried { &values } else { &params },
            &given,
        )?;
        Ok(Some(&known.results))
    }

    fn pass(&self, function: &Function, to: ContId, given: &[Kind]) -> Result<(), String> {
        let wanted = function.kinds_taken(to, self.vars);
        agree(|| label(function, to), &wanted, given)
    }
}

fn agree(taker: impl FnOnce() -> String, wanted: &[Kind], given: &[Kind]) -> Result<(), String> {
    if wanted.len() == given.len()
        && given
            .iter()
            .zip(wanted)
            .all(|(given, wanted)| given.fits(*wanted))
    {
        return Ok(());
    }
    Err(format!(
        "{} takes {}, and gets {}",
        taker(),
        list(wanted),
        list(given)
    ))
}

fn list(kinds: &[Kind]) -> String {
    format!(
        "({})",
        kinds
            .iter()
            .map(Kind::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    )
}

fn label(function: &Function, id: ContId) -> String {
    match function.conts.get(id.index()).map(|cont| &cont.name) {
        None => format!("`{id:?}`"),
        Some(Some(name)) => format!("`{name}`"),
        Some(None) if id == ContId::ENTRY => "the entry".into(),
        Some(None) => format!("handler {}", id.index()),
    }
}
