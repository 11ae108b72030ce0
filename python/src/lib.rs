//! `trielog._native`: the library's public surface, as the package in `../trielog` needs it.
//!
//! That package has the interface that users see, and `_native.pyi` states this module's types.

mod arrow;
mod call;
mod commit;
mod database;
mod errors;
mod feed;
mod functors;
mod interrupt;
mod proof;
mod rows;
mod snapshot;
mod source;
mod strays;
mod values;
mod versions;

use pyo3::prelude::*;

// Evaluation allocates and frees small trie nodes above all else.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(snapshot::open_snapshot, module)?)?;
    module.add_function(wrap_pyfunction!(snapshot::save_snapshot, module)?)?;
    module.add_class::<database::Database>()?;
    module.add_class::<database::Query>()?;
    module.add_class::<feed::Feed>()?;
    module.add_class::<proof::Proof>()?;
    module.add_class::<rows::Cursor>()?;
    module.add_class::<rows::Rows>()
}
