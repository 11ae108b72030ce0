//! Shorthands for writing Cranelift's IR.

use ahash::AHashMap;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, Block, BlockArg, ExceptionTable, ExceptionTableData,
    ExceptionTableItem, ExtFuncData, ExternalName, FuncRef, Inst, InstBuilder, MemFlagsData,
    SigRef, Signature, SourceLoc, StackSlot, StackSlotData, StackSlotKind, TrapCode, Type, Value,
};
use cranelift_codegen::isa::CallConv;
use trielog_runtime::image::RUNTIME_STACK_BYTES;

use super::Lowered;
use crate::ir::{Kind, Name};
use crate::native::symbols::{Symbol, Symbols};

pub(super) fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::F64 => F64,
        Kind::F32 => F32,
        Kind::I32 => I32,
        _ => I64,
    }
}

pub(super) fn signature(call_conv: CallConv, params: &[Type], results: &[Type]) -> Signature {
    let list = |types: &[Type]| types.iter().copied().map(AbiParam::new).collect();
    Signature {
        params: list(params),
        returns: list(results),
        call_conv,
    }
}

/// That of a function of the program.
pub(super) fn own_signature(params: &[Kind], results: &[Kind]) -> Signature {
    let types = |kinds: &[Kind]| kinds.iter().copied().map(type_of).collect::<Vec<_>>();
    signature(CallConv::Tail, &types(params), &types(results))
}

pub(super) struct Builder<'f> {
    cursor: FuncCursor<'f>,
    symbols: Symbols,
    imports: AHashMap<(Symbol, SigRef), FuncRef>,
    signatures: AHashMap<Signature, SigRef>,
    safepoints: Vec<Vec<(u32, u32)>>,
    roots: StackSlot,
}

/// Makes a function whose body `write` writes, given its arguments.
pub(super) fn build(
    name: &Name,
    signature: Signature,
    write: impl for<'f> FnOnce(Builder<'f>, Vec<Value>) -> Builder<'f>,
) -> Lowered {
    let types: Vec<_> = signature
        .params
        .iter()
        .map(|param| param.value_type)
        .collect();
    let mut function = clif::Function::with_name_signature(Default::default(), signature);
    let mut out = Builder {
        roots: function.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            0,
            3,
        )),
        cursor: FuncCursor::new(&mut function),
        symbols: Symbols::default(),
        imports: AHashMap::new(),
        signatures: AHashMap::new(),
        safepoints: Vec::new(),
    };
    let entry = out.block();
    out.enter(entry);
    let args = types.into_iter().map(|it| out.param(entry, it)).collect();
    let Builder {
        symbols,
        safepoints,
        ..
    } = write(out, args);
    Lowered {
        name: name.clone(),
        function,
        symbols,
        safepoints,
    }
}

impl<'f> Builder<'f> {
    pub fn ins(&mut self) -> impl InstBuilder<'_> {
        self.cursor.ins()
    }

    pub fn dfg(&mut self) -> &mut clif::DataFlowGraph {
        &mut self.cursor.func.dfg
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub fn block(&mut self) -> Block {
        let block = self.dfg().make_block();
        self.cursor.func.layout.append_block(block);
        block
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        self.set_cold(block);
        block
    }

    pub fn set_cold(&mut self, block: Block) {
        if self.cursor.func.layout.entry_block() != Some(block) {
            self.cursor.func.layout.set_cold(block);
        }
    }

    /// A block that is as cold as the one at hand.
    pub fn next_block(&mut self) -> Block {
        if self.is_cold(self.current()) {
            self.cold_block()
        } else {
            self.block()
        }
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.cursor.func.layout.is_cold(block)
    }

    pub fn param(&mut self, block: Block, of: Type) -> Value {
        self.dfg().append_block_param(block, of)
    }

    pub fn enter(&mut self, block: Block) {
        self.cursor.goto_bottom(block);
    }

    pub fn current(&self) -> Block {
        self.cursor.current_block().expect("one has been entered")
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        let args: Vec<_> = args.iter().copied().map(BlockArg::Value).collect();
        self.ins().jump(to, &args);
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.ins().brif(condition, yes, &[], no, &[]);
    }

    /// Ends a block that control cannot leave.
    pub fn dead_end(&mut self) {
        self.ins().trap(TrapCode::unwrap_user(1));
    }

    pub fn int(&mut self, n: i64) -> Value {
        self.ins().iconst(I64, n)
    }

    /// A constant of the type of `like`.
    pub fn int_like(&mut self, like: Value, n: i64) -> Value {
        let of = self.type_of(like);
        self.ins().iconst(
            of,
            if of == I64 {
                n
            } else {
                n & ((1 << of.bits()) - 1)
            },
        )
    }

    pub fn add(&mut self, value: Value, n: i64) -> Value {
        let n = self.int_like(value, n);
        self.ins().iadd(value, n)
    }

    pub fn mask(&mut self, value: Value, n: i64) -> Value {
        let n = self.int_like(value, n);
        self.ins().band(value, n)
    }

    pub fn shift_left(&mut self, value: Value, count: i64) -> Value {
        let count = self.int(count);
        self.ins().ishl(value, count)
    }

    /// The word of an integer value.
    pub fn doubled(&mut self, n: Value) -> Value {
        self.shift_left(n, 1)
    }

    pub fn halved(&mut self, value: Value) -> Value {
        let one = self.int(1);
        self.ins().sshr(value, one)
    }

    /// Half of `value - start`, or a huge number if that is odd or negative.
    pub fn index_from(&mut self, value: Value, start: i64) -> Value {
        let (distance, one) = (self.add(value, start.wrapping_neg()), self.int(1));
        self.ins().rotr(distance, one)
    }

    pub fn compare(&mut self, how: IntCC, value: Value, n: i64) -> Value {
        let n = self.int_like(value, n);
        self.ins().icmp(how, value, n)
    }

    pub fn load(&mut self, of: Type, address: Value, offset: i32) -> Value {
        self.ins()
            .load(of, MemFlagsData::new().with_notrap(), address, offset)
    }

    /// Loads an unsigned number, and extends it to a word.
    pub fn load_unsigned(&mut self, of: Type, address: Value, offset: i32) -> Value {
        let flags = MemFlagsData::new().with_notrap();
        match of.bits() {
            8 => self.ins().uload8(I64, flags, address, offset),
            16 => self.ins().uload16(I64, flags, address, offset),
            _ => self.ins().uload32(flags, address, offset),
        }
    }

    pub fn store(&mut self, value: Value, address: Value, offset: i32) {
        self.ins()
            .store(MemFlagsData::new().with_notrap(), value, address, offset);
    }

    /// The address of a word of the frame's roots, which grow to hold it.
    pub fn slot(&mut self, slot: u32) -> Value {
        let (roots, offset) = (self.roots, 8 * slot);
        let size = &mut self.cursor.func.sized_stack_slots[roots].size;
        *size = (offset + 8).max(*size);
        self.ins().stack_addr(I64, roots, offset as i32)
    }

    /// A value as the runtime and the heap hold it.
    pub fn word_of(&mut self, value: Value) -> Value {
        match self.type_of(value) {
            F64 => self.ins().bitcast(I64, MemFlagsData::new(), value),
            F32 => {
                let bits = self.ins().bitcast(I32, MemFlagsData::new(), value);
                self.ins().uextend(I64, bits)
            }
            I32 => self.ins().sextend(I64, value),
            _ => value,
        }
    }

    /// The reverse of [`Builder::word_of`].
    pub fn value_of(&mut self, kind: Kind, word: Value) -> Value {
        let of = type_of(kind);
        let bits = if of.bits() == 32 {
            self.ins().ireduce(I32, word)
        } else {
            word
        };
        if of.is_float() {
            self.ins().bitcast(of, MemFlagsData::new(), bits)
        } else {
            bits
        }
    }

    pub fn signature(&mut self, signature: Signature) -> SigRef {
        let function = &mut *self.cursor.func;
        *(self.signatures.entry(signature))
            .or_insert_with_key(|it| function.import_signature(it.clone()))
    }

    pub fn import(&mut self, symbol: Symbol, signature: SigRef) -> FuncRef {
        let function = &mut *self.cursor.func;
        *self
            .imports
            .entry((symbol, signature))
            .or_insert_with_key(|(symbol, _)| {
                let name =
                    function.declare_imported_user_function(self.symbols.add(symbol.clone()));
                function.import_function(ExtFuncData {
                    name: ExternalName::User(name),
                    signature,
                    colocated: true,
                    patchable: false,
                })
            })
    }

    /// Calls a function that is not the program's, and that needs no stack to speak of.
    pub fn call_stub(
        &mut self,
        name: &str,
        convention: CallConv,
        args: &[Value],
        results: &[Type],
    ) -> Inst {
        let params: Vec<_> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let signature = self.signature(signature(convention, &params, results));
        let callee = self.import(Symbol::Imported(name.into()), signature);
        self.ins().call(callee, args)
    }

    /// Calls the runtime or the C library, after touching the end of the stack that it may use.
    pub fn call_c(&mut self, name: &str, args: &[Value], results: &[Type]) -> Vec<Value> {
        // A slot is addressed from the stack pointer, with no register of its own.
        let top = self.slot(0);
        self.ins()
            .load(I32, MemFlagsData::new(), top, -RUNTIME_STACK_BYTES);
        let call = self.call_stub(name, CallConv::SystemV, args, results);
        self.dfg().inst_results(call).to_vec()
    }

    /// Where a call goes on: two new blocks, of which the first takes its results and the second an exception.
    pub fn landings(&mut self, signature: SigRef) -> (ExceptionTable, [(Block, Vec<Value>); 2]) {
        let [normal, handler] = [(); 2].map(|()| self.next_block());
        let returns = self.dfg().signatures[signature].returns.clone();
        let results = returns
            .iter()
            .map(|it| self.param(normal, it.value_type))
            .collect();
        let exception = self.param(handler, I64);
        let passed: Vec<_> = (0..returns.len() as u32)
            .map(BlockArg::TryCallRet)
            .collect();
        let on_return = self.dfg().block_call(normal, &passed);
        let on_raise = self.dfg().block_call(handler, &[BlockArg::TryCallExn(0)]);
        let table = ExceptionTableData::new(
            signature,
            on_return,
            [ExceptionTableItem::Default(on_raise)],
        );
        let table = self.dfg().exception_tables.push(table);
        (table, [(normal, results), (handler, vec![exception])])
    }

    /// Makes a call one that the runtime can scan and unwind, with roots in these slots.
    pub fn safepoint(&mut self, call: Inst, mut slots: Vec<u32>) {
        self.cursor
            .func
            .set_srcloc(call, SourceLoc::new(self.safepoints.len() as u32));
        slots.sort_unstable();
        let runs = slots.chunk_by(|slot, next| slot + 1 == *next);
        self.safepoints
            .push(runs.map(|run| (run[0], run.len() as u32)).collect());
    }
}
