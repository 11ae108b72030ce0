//! The primitives that neither the interpreter nor native code has an instruction for.

use num_bigint::BigInt;
use smallvec::SmallVec;

use crate::heap::{Heap, is_object};
use crate::scalar::{self, COMPUTED_BYTES, Failure, Scalar};
use crate::{Kind, Op, Runtime, Step, misshapen, trap};

impl Heap {
    /// The word of a scalar, whose object is put on this heap if it needs one.
    pub fn encode(&mut self, scalar: &Scalar) -> u64 {
        scalar.encode(|bytes| self.string(bytes))
    }

    /// The reverse of [`Heap::encode`].
    fn decode(&self, kind: Kind, value: u64) -> Step<Scalar> {
        Ok(match kind {
            Kind::BIG => Scalar::Big(BigInt::from_signed_bytes_le(self.bytes(value)?).into()),
            Kind::STR => Scalar::Str(String::from_utf8_lossy(self.bytes(value)?).into()),
            _ => return Scalar::of_word(kind, value).map_or_else(misshapen, Ok),
        })
    }

    /// Applies an operation on scalars. Words beyond its operands are ignored.
    pub fn evaluate(&mut self, op: Op, args: &[u64]) -> Step {
        let args = (op.params().iter().zip(args)).map(|(&kind, &arg)| self.decode(kind, arg));
        let args = args.collect::<Step<SmallVec<[Scalar; 4]>>>()?;
        match scalar::evaluate(op, &args, COMPUTED_BYTES) {
            Ok(result) => Ok(self.encode(&result)),
            Err(Failure::Undefined(cause)) => trap(cause),
            Err(Failure::TooLarge) => {
                trap(format!("the result needs more than {COMPUTED_BYTES} bytes"))
            }
            Err(Failure::Unknown) => misshapen(),
        }
    }

    /// Where an object is depends on the passes, so nothing of that is shown.
    fn show(&self, kind: Kind, value: u64) -> Step<Vec<u8>> {
        if kind.pointee().is_some() {
            return Ok("<pointer>".into());
        }
        if kind == Kind::VALUE && is_object(value) {
            return Ok(match self.bytes(value) {
                Ok(bytes) => bytes.into(),
                Err(_) => format!("<tag {}>", self.tag(value)?).into(),
            });
        }
        Ok(self.decode(kind, value)?.to_string().into())
    }
}

impl Runtime<'_> {
    /// Bril's `print`.
    pub fn print(&mut self, kinds: &[Kind], args: &[u64]) -> Step<()> {
        let texts = (kinds.iter().zip(args)).map(|(&kind, &arg)| self.heap.show(kind, arg));
        let mut line = texts.collect::<Step<Vec<_>>>()?.join(&b' ');
        line.push(b'\n');
        let written = self.process.out.write_all(&line);
        written.or_else(|error| trap(format!("cannot write: {error}")))
    }
}
