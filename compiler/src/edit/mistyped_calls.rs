//! Keeps a call indirect if it does not fit the function that it turns out to call.
//!
//! An indirect call is checked only when it runs, and it may never run. A direct call is checked by the
//! verifier, and passes rely on that. So where propagating a copy has made a direct call that does not
//! fit, its callee goes behind `opaque`, and the call behaves as it did before.

use ahash::AHashMap;
use smallvec::SmallVec;

use super::bind;
use crate::analysis::Callee;
use crate::ir::{Const, Exit, Function, Kind, Op, Operand, Prim, Program, Vars};

type Kinds = SmallVec<[Kind; 8]>;

/// What a function takes and returns.
pub(crate) struct Signature {
    params: Kinds,
    results: Kinds,
    pub is_curried: bool,
}

impl Signature {
    pub fn of(function: &Function, vars: &Vars) -> Self {
        Self {
            params: function.params().iter().map(|&it| vars.kind(it)).collect(),
            results: Kinds::from_slice(&function.results),
            is_curried: function.is_curried(vars),
        }
    }

    pub fn arity(&self) -> usize {
        self.params.len()
    }

    /// Whether a direct call may pass `args`, and return to a continuation that takes `taken`.
    /// A curried function takes any number of values.
    pub fn admits(
        &self,
        args: impl Iterator<Item = Kind>,
        taken: impl Iterator<Item = Kind>,
    ) -> bool {
        let (args, taken): (Kinds, Kinds) = (args.collect(), taken.collect());
        let args_fit = match self.is_curried {
            true => args.iter().all(|kind| kind.fits(Kind::VALUE)),
            false => Kind::all_fit(&args, &self.params),
        };
        args_fit && Kind::all_fit(&self.results, &taken)
    }
}

/// Hides each callee that does not fit its call, or that has been replaced by a bool.
pub(crate) fn hide_mistyped_calls(program: &mut Program) {
    let signatures: AHashMap<Callee, Signature> = Callee::all(program)
        .into_iter()
        .map(|(callee, function)| (callee, Signature::of(function, &program.vars)))
        .collect();
    super::each_function(program, |function, vars| {
        for id in function.ids() {
            let Exit::Call {
                callee, args, ret, ..
            } = &function[id].exit
            else {
                continue;
            };
            let fits = match Callee::of(callee).and_then(|it| signatures.get(&it)) {
                Some(signature) => signature.admits(
                    args.iter().map(|arg| vars.kind_of(arg)),
                    function.kinds_taken(*ret, vars).into_iter(),
                ),
                None => {
                    matches!(callee, Operand::Const(Const::External(_)))
                        || vars.kind_of(callee) == Kind::VALUE
                }
            };
            let cont = &mut function[id];
            if !fits && let Exit::Call { callee, .. } = &mut cont.exit {
                let hidden = vars.fresh(Kind::VALUE, None);
                let plain = std::mem::replace(callee, hidden.into());
                cont.body
                    .push(bind(hidden, Prim::Op(Op::Opaque), vec![plain]));
            }
        }
    });
}
