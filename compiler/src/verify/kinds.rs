//! Checks the arity and the kinds of constants, bindings and exits.

use super::{Verifier, label};
use crate::ir::{Const, ContId, Data, Edge, Exit, Function, Kind, Let, Operand, Prim};

impl<'a> Verifier<'a> {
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

    pub(super) fn binding(
        &mut self,
        Let {
            var, prim, args, ..
        }: &'a Let,
    ) -> Result<(), String> {
        let given = self.kinds(args)?;
        let result = prim.result(&given).map_err(|wanted| {
            format!("`{prim}` takes {wanted}, and gets {}", Kind::list(&given))
        })?;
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

    pub(super) fn exit(&mut self, function: &Function, exit: &'a Exit) -> Result<(), String> {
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
        agree(
            || format!("`{}`", known.name),
            if known.is_curried(self.vars) {
                &values
            } else {
                &params
            },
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
    if Kind::all_fit(given, wanted) {
        return Ok(());
    }
    Err(format!(
        "{} takes {}, and gets {}",
        taker(),
        Kind::list(wanted),
        Kind::list(given)
    ))
}
