//! Expands the atomic operations of OCaml 5. With one domain, they are plain loads and stores.

use super::reader::Reader;
use super::{Expr, Id, Operation};
use crate::ir::{IntOp, Prim, Width};

impl Reader<'_> {
    /// `None` if `name` is no atomic operation on so many operands.
    pub(super) fn atomic(&mut self, name: &str, args: &[Id]) -> Option<Id> {
        let expand: fn(&mut Self, &[Id]) -> Id = match (name, args) {
            ("atomic_load_imm" | "atomic_load_ptr", &[cell]) => return Some(self.field(0, cell)),
            ("caml_atomic_make_contended", &[value]) => {
                let cell = Prim::MakeBlock {
                    tag: 0,
                    mutable: true,
                };
                return Some(self.operation(cell, vec![value]));
            }
            ("atomic_exchange", [_, _]) => |this, args| this.replace(args[0], |_, _| args[1]),
            ("atomic_fetch_add", [_, _]) => |this, args| {
                this.replace(args[0], |this, old| {
                    this.operation(Prim::Int(IntOp::Add, Width::I63), vec![old, args[1]])
                })
            },
            ("atomic_cas", [_, _, _]) => Self::compare_and_set,
            _ => return None,
        };
        Some(self.with_variables(args, expand))
    }

    /// Stores what `new` makes of a cell's contents, and gives those.
    fn replace(&mut self, cell: Id, new: impl FnOnce(&mut Self, Id) -> Id) -> Id {
        let old = self.field(0, cell);
        self.with_variables(&[old], |this, old| {
            let new = new(this, old[0]);
            this.store_and_give(cell, new, old[0])
        })
    }

    fn compare_and_set(&mut self, args: &[Id]) -> Id {
        let (old, no, yes) = (self.field(0, args[0]), self.int(0), self.int(1));
        let test = self.operation(Prim::Int(IntOp::Eq, Width::I63), vec![old, args[1]]);
        let yes = self.store_and_give(args[0], args[2], yes);
        self.add(Expr::If { test, yes, no })
    }

    fn store_and_give(&mut self, cell: Id, value: Id, result: Id) -> Id {
        let store = Operation::new(Prim::SetField(0));
        let store = self.add(Expr::Operation(store, vec![cell, value]));
        self.add(Expr::Seq(store, result))
    }
}
