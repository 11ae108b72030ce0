//! The workloads that suit egglog, to compare trielog with.
//!
//! `egglog-peer NAME FACTS_DIR` prints what `ascent-peer` prints. It runs on one thread.

use anyhow::{Result, bail};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CLOSURE: &str = r#"
    (relation edge (i64 i64))
    (relation path (i64 i64))
    (input edge "edge.facts")
    (rule ((edge x y)) ((path x y)))
    (rule ((path x y) (edge y z)) ((path x z)))"#;

const SAME_GENERATION: &str = r#"
    (relation edge (i64 i64))
    (relation sg (i64 i64))
    (input edge "edge.facts")
    (rule ((edge p x) (edge p y) (!= x y)) ((sg x y)))
    (rule ((edge a x) (sg a b) (edge b y)) ((sg x y)))"#;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [name, dir] = &args[..] else {
        bail!("usage: egglog-peer NAME FACTS_DIR");
    };
    let (program, result) = match name.as_str() {
        "tc" => (CLOSURE, "path"),
        "sg" => (SAME_GENERATION, "sg"),
        _ => bail!("no program is named `{name}`; there are tc and sg"),
    };
    let mut graph = egglog::EGraph::new(1);
    graph.fact_directory = Some(dir.into());
    graph.parse_and_run_program(None, &format!("{program} (run-schedule (saturate (run)))"))?;
    println!("{result}\t{}", graph.get_size(result));
    Ok(())
}
