//! Calls, raises and traps.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, FuncRef, InstBuilder, SigRef, Value};
use cranelift_codegen::isa::CallConv;
use trielog_runtime::{ocaml, word};

use super::bindings::field_offset;
use super::{Lowerer, builder};
use crate::ir::{Const, ContId, Kind, Meta, Operand};
use crate::native::prepare::C_FUNCTION;
use crate::native::symbols::Symbol;
use crate::passes::functions::flatten::{ARITY, CODE};

enum Callee {
    Direct(FuncRef),
    Indirect(Value),
}

impl Lowerer<'_, '_> {
    /// A function of the program, with the signature that it was written with.
    pub(super) fn import_own(&mut self, name: &str) -> (FuncRef, SigRef) {
        let (program, index) = (self.survey.program, self.survey.indexes[name]);
        let function = &program.functions[self.survey.written[name]];
        let params: Vec<_> = function
            .params()
            .iter()
            .map(|&param| program.vars.kind(param))
            .collect();
        let signature = self
            .out
            .signature(builder::own_signature(&params, &function.results));
        (self.out.import(Symbol::Own(index), signature), signature)
    }

    pub(super) fn call(
        &mut self,
        callee: &Operand,
        operands: &[Operand],
        ret: ContId,
        exn: ContId,
    ) {
        let args = self.read_all(operands);
        let (callee, signature) = match callee {
            Operand::Const(Const::External(name)) => {
                return self.external(name, operands, args, ret, exn);
            }
            Operand::Const(Const::Function(name)) => {
                let (function, signature) = self.import_own(name);
                match (
                    self.survey.dispatchers[self.survey.written[&**name]],
                    args.last(),
                ) {
                    (Some(arity), Some(&closure)) => {
                        (self.dispatch(function, closure, arity), signature)
                    }
                    _ => (Callee::Direct(function), signature),
                }
            }
            _ => {
                let params: Vec<_> = operands
                    .iter()
                    .map(|operand| self.kind_of(operand))
                    .collect();
                let results = self.function.kinds_taken(ret, &self.survey.program.vars);
                (
                    Callee::Indirect(self.read(callee)),
                    self.out
                        .signature(builder::own_signature(&params, &results)),
                )
            }
        };
        if (ret, exn) == (ContId::RETURN, ContId::RAISE) {
            match callee {
                Callee::Direct(function) => self.out.ins().return_call(function, &args),
                Callee::Indirect(code) => {
                    self.out.ins().return_call_indirect(signature, code, &args)
                }
            };
            return;
        }
        let flow = self.flow;
        (self.state.roots).retain(|&var, _| flow.is_live_at(ret, var) || flow.is_live_at(exn, var));
        let roots = self.save_all();
        if exn == ContId::RAISE {
            let call = match callee {
                Callee::Direct(function) => self.out.ins().call(function, &args),
                Callee::Indirect(code) => self.out.ins().call_indirect(signature, code, &args),
            };
            self.out.safepoint(call, roots);
            let results = self.out.dfg().inst_results(call).to_vec();
            return self.go(ret, results);
        }
        let (table, landings) = self.out.landings(signature);
        let call = match callee {
            Callee::Direct(function) => self.out.ins().try_call(function, &args, table),
            Callee::Indirect(code) => self.out.ins().try_call_indirect(code, &args, table),
        };
        self.out.safepoint(call, roots);
        let state = std::mem::take(&mut self.state);
        for (to, (block, args)) in [ret, exn].into_iter().zip(landings) {
            self.out.enter(block);
            self.state = state.clone();
            self.go(to, args);
        }
    }

    /// The closure's own code if it has this arity, and otherwise `general`. Each call then has an indirect jump of
    /// its own, which the processor predicts apart from the others.
    fn dispatch(&mut self, general: FuncRef, closure: Value, arity: i64) -> Callee {
        let [found, code] =
            [ARITY, CODE].map(|index| self.out.load(I64, closure, field_offset(index)));
        let is_exact = self
            .out
            .compare(IntCC::Equal, found, word::of_int(arity) as i64);
        let general = self.out.ins().func_addr(I64, general);
        Callee::Indirect(self.out.ins().select(is_exact, code, general))
    }

    fn external(
        &mut self,
        name: &str,
        operands: &[Operand],
        args: Vec<Value>,
        ret: ContId,
        exn: ContId,
    ) {
        if let Some(name) = name.strip_prefix(C_FUNCTION) {
            let results = self.out.call_c(name, &args, &[F64]);
            return self.go(ret, results);
        }
        let (function, vars) = (self.function, &self.survey.program.vars);
        let is_uniform = Kind::all_fit(&function.kinds_taken(ret, vars), &[Kind::VALUE])
            && operands
                .iter()
                .all(|operand| vars.kind_of(operand).fits(Kind::VALUE));
        let meta = &function[self.at].exit_meta;
        let external = match ocaml::external(name) {
            Some(found) if is_uniform && found.arity == args.len() => found,
            Some(found) => {
                return self.trap(
                    meta,
                    &format!("`{name}` takes {} values and gives one", found.arity),
                );
            }
            None => return self.trap(meta, &format!("the external `{name}` is not supported")),
        };
        let symbol = format!("caml_{}", external.names[0]);
        let returned = if external.allocates {
            self.call_allocating(&symbol, &args, &[I64; 2])
        } else {
            self.out.call_c(&symbol, &args, &[I64; 2])
        };
        let [value, status] = [returned[0], returned[1]];
        let (normal, failed) = (self.out.next_block(), self.out.cold_block());
        self.out.branch(status, failed, normal);
        let state = std::mem::take(&mut self.state);
        self.out.enter(failed);
        if external.allocates {
            self.state = state.clone();
            self.go(exn, vec![value]);
        } else if exn == ContId::RAISE {
            self.collect_and_raise(status, value);
        } else {
            self.state = state.clone();
            (self.state.roots).retain(|&var, _| self.flow.is_live_at(exn, var));
            let exception = self.collect_if_asked(status, value);
            self.go(exn, vec![exception]);
        }
        self.out.enter(normal);
        self.state = state;
        self.go(ret, vec![value]);
    }

    /// No root outlives the exception, so one block serves all the externals of a function.
    fn collect_and_raise(&mut self, status: Value, exception: Value) {
        let known = self.failure;
        let block = *self.failure.get_or_insert_with(|| self.out.cold_block());
        self.out.jump(block, &[status, exception]);
        if known.is_none() {
            let [status, exception] = [(); 2].map(|()| self.out.param(block, I64));
            self.out.enter(block);
            let exception = self.collect_if_asked(status, exception);
            self.go(ContId::RAISE, vec![exception]);
        }
    }

    pub(super) fn raise_block(&mut self) -> Block {
        *self.raise.get_or_insert_with(|| {
            let (before, block) = (self.out.current(), self.out.cold_block());
            let exception = self.out.param(block, I64);
            self.out.enter(block);
            self.out
                .call_stub("trielog_raise", CallConv::SystemV, &[exception], &[]);
            self.out.dead_end();
            self.out.enter(before);
            block
        })
    }

    /// Ends the block at hand with a trap.
    pub(super) fn trap(&mut self, meta: &Meta, cause: &str) {
        let text = self.out.int(self.data.complaint(meta, cause) as i64);
        self.out.call_c("trielog_trap", &[text], &[]);
        self.out.dead_end();
    }
}
