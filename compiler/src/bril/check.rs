//! Checks a program that is being read, and explains its faults in Bril's terms.

use ahash::AHashMap;

use super::syntax::{self, Instruction, type_name};
use crate::Error;
use crate::ir::{Const, Cont, ContId, Exit, Function, Kind, Let, Name, Operand, Stmt, Vars};

pub(super) type Signatures<'a> = AHashMap<Name, &'a syntax::Function>;

/// Checks the numbers of labels and functions, and all that control operations take.
pub(super) fn shape(instruction: &Instruction) -> Result<(), String> {
    let (op, args) = (&*instruction.op, instruction.args.len());
    let (are_args_right, funcs, labels, usage) = match op {
        "jmp" => (args == 0, 0, 1, "one label"),
        "br" => (args == 1, 0, 2, "one variable and two labels"),
        "ret" => (args <= 1, 0, 0, "at most one variable"),
        "call" => (true, 1, 0, "one function, and variables"),
        "const" => (
            args == 0 && instruction.value.is_some(),
            0,
            0,
            "a destination and a literal",
        ),
        _ if op == "alloc" || syntax::prim_named(op).is_some() => (true, 0, 0, "only variables"),
        _ => return Err(format!("unknown operation `{op}`")),
    };
    if !are_args_right || instruction.funcs.len() != funcs || instruction.labels.len() != labels {
        return Err(format!("`{op}` takes {usage}"));
    }
    if instruction.dest.is_some() && matches!(op, "jmp" | "br" | "ret") {
        return Err(format!("`{op}` has no result"));
    }
    Ok(())
}

/// Checks types, which are known once each use has its definition.
pub(super) fn function(
    function: &Function,
    signatures: &Signatures,
    vars: &Vars,
) -> Result<(), Error> {
    // First, since a variable with two types would make other errors misleading.
    for edge in function
        .conts
        .iter()
        .flat_map(|cont| cont.exit.edges())
        .filter(|edge| edge.to.is_local())
    {
        let target = &function[edge.to];
        for (&param, arg) in target.params.iter().zip(&edge.args) {
            let (one, other) = (vars.kind(param), vars.kind_of(arg));
            if one != other {
                let (name, one, other) = (
                    vars.name(param).map_or("", |name| name),
                    type_name(one),
                    type_name(other),
                );
                let message = format!(
                    "`{name}` is read later, but is {one} on one way here and {other} on another"
                );
                return Err(Error::new(target.meta.location(), message));
            }
        }
    }
    for cont in &function.conts {
        for stmt in &cont.body {
            if let Stmt::Let(found) = stmt {
                binding(found, vars)
                    .map_err(|message| Error::new(found.meta.location(), message))?;
            }
        }
        exit(function, cont, signatures, vars)
            .map_err(|message| Error::new(cont.exit_meta.location(), message))?;
    }
    Ok(())
}

fn binding(binding: &Let, vars: &Vars) -> Result<(), String> {
    let (op, args) = (
        syntax::prim_name(binding.prim).unwrap_or_default(),
        kinds(&binding.args, vars),
    );
    let result = binding.prim.result(&args).map_err(|wanted| {
        let wanted = wanted
            .replace("i64", "int")
            .replace("f64", "float")
            .replace("value", "one variable");
        format!("`{op}` takes {wanted}, not {}", list(&args))
    })?;
    destination(op, result, binding.var.map(|var| vars.kind(var)))
}

fn exit(
    function: &Function,
    cont: &Cont,
    signatures: &Signatures,
    vars: &Vars,
) -> Result<(), String> {
    let expect = |what: &str, wanted: &[Kind], args: &[Operand]| match kinds(args, vars) {
        found if found == wanted => Ok(()),
        found => Err(format!("{what} {}, not {}", list(wanted), list(&found))),
    };
    match &cont.exit {
        Exit::Jump(edge) if edge.to == ContId::RETURN => expect(
            &format!("`@{}` returns", function.name),
            &function.results,
            &edge.args,
        ),
        Exit::Switch { on, .. } => expect("`br` takes", &[Kind::BOOL], std::slice::from_ref(on)),
        Exit::Call {
            callee: Operand::Const(Const::Function(name)),
            args,
            ret,
            ..
        } => {
            let callee = signatures[name];
            let params: Vec<Kind> = callee.params.iter().map(|(_, kind)| *kind).collect();
            expect(&format!("`@{name}` takes"), &params, args)?;
            destination(
                &format!("@{name}"),
                callee.result,
                function[*ret].params.first().map(|&var| vars.kind(var)),
            )
        }
        _ => Ok(()),
    }
}

fn destination(op: &str, result: Option<Kind>, declared: Option<Kind>) -> Result<(), String> {
    match (result, declared) {
        (None, Some(_)) => Err(format!("`{op}` has no result")),
        (Some(result), None) => Err(format!(
            "`{op}` needs a destination of type {}",
            type_name(result)
        )),
        (Some(result), Some(declared)) if result != declared => Err(format!(
            "`{op}` gives {}, not {}",
            type_name(result),
            type_name(declared)
        )),
        _ => Ok(()),
    }
}

fn kinds(args: &[Operand], vars: &Vars) -> Vec<Kind> {
    args.iter().map(|arg| vars.kind_of(arg)).collect()
}

fn list(kinds: &[Kind]) -> String {
    format!(
        "({})",
        kinds
            .iter()
            .map(|&kind| type_name(kind))
            .collect::<Vec<_>>()
            .join(", ")
    )
}
