//! Accesses to an array that may hold floats become a test of its tag.

use super::{COLD, Writer};
use crate::ir::{Boxed, Exit, Function, Kind, Let, Op, Prim, Stmt, Vars, tag};

pub(super) fn expand(function: &mut Function, vars: &mut Vars) {
    for at in function.ids() {
        let (body, exit) = (
            std::mem::take(&mut function[at].body),
            function[at].exit.clone(),
        );
        let mut writer = Writer { function, vars, at };
        for stmt in body {
            match stmt {
                Stmt::Let(binding) if matches!(binding.prim, Prim::Op(Op::GetAny | Op::SetAny)) => {
                    access(&mut writer, binding)
                }
                stmt => writer.push(stmt),
            }
        }
        writer.end(exit);
        let last = writer.at;
        function[last].exit_meta = function[at].exit_meta.clone();
    }
}

fn access(
    writer: &mut Writer,
    Let {
        var, args, meta, ..
    }: Let,
) {
    let after = writer.add(var.into_iter().collect());
    let tag = writer.bind(Kind::VALUE, Prim::GetTag, vec![args[0].clone()]);
    let for_values = writer.only_if(tag, tag::FLOATS.into());
    writer.function[writer.at].meta.set(COLD, "");
    let mut results = Vec::new();
    if let [array, index, item] = &args[..] {
        let number = writer.bind(Kind::F64, Prim::Unbox(Boxed::Float), vec![item.clone()]);
        let args = vec![array.clone(), index.clone(), number];
        writer.push(Stmt::Let(Let::new(None, Prim::Op(Op::SetFloat), args)));
    } else {
        let number = writer.bind(Kind::F64, Prim::Op(Op::GetFloat), args.clone());
        results.push(writer.bind(Kind::VALUE, Prim::Box(Boxed::Float), vec![number]));
    }
    writer.end(Exit::jump(after, results));

    writer.at = for_values;
    let item = var.map(|var| writer.vars.copy(var));
    let prim = Prim::Op(if item.is_some() { Op::Get } else { Op::Set });
    writer.push(Stmt::Let(Let {
        meta,
        ..Let::new(item, prim, args)
    }));
    writer.end(Exit::jump(
        after,
        item.into_iter().map(Into::into).collect(),
    ));
    writer.at = after;
}
