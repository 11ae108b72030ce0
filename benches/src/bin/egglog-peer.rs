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

const POINTS_TO: &str = r#"
    (relation address_of (String String))
    (relation copy (String String))
    (relation load (String String))
    (relation store (String String))
    (input address_of "address_of.facts")
    (input copy "copy.facts")
    (input load "load.facts")
    (input store "store.facts")
    (relation points_to (String String))
    (relation holds (String String))
    (relation aliases (String String))
    (rule ((address_of v o)) ((points_to v o)))
    (rule ((copy w v) (points_to w o)) ((points_to v o)))
    (rule ((load v p) (points_to p o) (holds o t)) ((points_to v t)))
    (rule ((store v p) (points_to p o) (points_to v t)) ((holds o t)))
    (run-schedule (saturate (run)))
    (rule ((store v p) (points_to p o) (points_to q o)) ((aliases p q)))"#;

const SKEW: &str = "
    (relation rim (i64))
    (relation edge (i64 i64))
    (relation triangle (i64 i64 i64))
    (rim 1)
    (rule ((rim i) (< i 50000)) ((rim (+ i 1))))
    (run-schedule (saturate (run)))
    (rule ((rim i)) ((edge 0 i) (edge i 0)))
    (rule ((rim i) (rim (+ i 1))) ((edge i (+ i 1))))
    (run-schedule (saturate (run)))
    (rule ((edge a b) (edge b c) (edge c a)) ((triangle a b c)))";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [name, dir] = &args[..] else {
        bail!("usage: egglog-peer NAME FACTS_DIR");
    };
    let (program, results): (_, &[&str]) = match name.as_str() {
        "tc" => (CLOSURE, &["path"]),
        "sg" => (SAME_GENERATION, &["sg"]),
        "pointsto" => (POINTS_TO, &["points_to", "holds", "aliases"]),
        "skew" => (SKEW, &["triangle"]),
        _ => bail!("no program is named `{name}`; there are tc, sg, pointsto and skew"),
    };
    let mut graph = egglog::EGraph::new(1);
    graph.fact_directory = Some(dir.into());
    graph.parse_and_run_program(None, &format!("{program} (run-schedule (saturate (run)))"))?;
    for relation in results {
        println!("{relation}\t{}", graph.get_size(relation));
    }
    Ok(())
}
