"""Times frames against the command's text, and a closure against DuckDB and Cozo.

python frames.py bulk [--rows N] [--threads N]
python frames.py closure EDGES [--threads N] [--cozo-seconds S]
"""

import argparse
import multiprocessing
import resource
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

import trielog

CLOSURE = """.decl edge, path(a: number, b: number)
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z)."""
SQL = """WITH RECURSIVE path(a, b) AS (
    SELECT a, b FROM edge UNION SELECT path.a, edge.b FROM path JOIN edge ON path.b = edge.a
) SELECT a, b FROM path"""
COZO = """edge[a, b] <- $edges
path[a, b] := edge[a, b]
path[a, c] := path[a, b], edge[b, c]
?[a, b] := path[a, b]"""


def best(runs: int, work: Callable[[], object]) -> float:
    """Return the shortest time of `work`, without that of freeing its result."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        del result
    return min(times)


def loaded(program: str, relation: str, frame: pl.DataFrame, threads: int) -> trielog.Database:
    """Return a new database that holds `frame`."""
    db = trielog.Database(program)
    db.set_limits(threads=threads)
    db.insert(relation, frame)
    return db


def bulk(kind: str, options: argparse.Namespace) -> None:
    """Time random pairs of one type, drawn from a tenth as many values as there are rows."""
    pairs = np.random.default_rng(1).integers(options.rows // 10, size=(2, options.rows))
    frame = pl.DataFrame({"a": pairs[0], "b": pairs[1]})
    if kind == "symbol":
        frame = frame.select(pl.format("package-{}", name).alias(name) for name in "ab")
    program = f".decl r(a: {kind}, b: {kind})"
    inserting = best(options.runs, lambda: loaded(program, "r", frame, options.threads))
    db = loaded(program, "r", frame, options.threads)
    exporting = best(options.runs, lambda: db["r"].to_polars())
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(Path(folder, "r.facts"), separator="\t", include_header=False)
        Path(folder, "p.dl").write_text(f"{program} .input r .printsize r")
        command = [options.command, "p.dl", f"-j{options.threads}"]
        reading = best(options.runs, lambda: subprocess.check_output(command, cwd=folder))
        assert subprocess.check_output(command, cwd=folder) == b"r\t%d\n" % len(db["r"].to_polars())
        # The command's own writer. A run of the command would also have to read the rows.
        files = (Path(folder, f"{run}.csv") for run in range(options.runs))
        writing = best(options.runs, lambda: db.write("r", next(files)))
    print(f"{kind}: in {inserting:.2f} s as a frame, {reading:.2f} s as text", flush=True)
    print(f"{kind}: out {exporting:.2f} s as a frame, {writing:.2f} s as text", flush=True)


def cozo(edges: pl.DataFrame, results: Connection) -> None:
    """Send the time and the size of Cozo's closure. It has no interface for frames."""
    from cozo_embedded import CozoDbPy

    resource.setrlimit(resource.RLIMIT_DATA, (8 << 30, 8 << 30))
    results.send(None)
    start, rows = time.perf_counter(), [list(row) for row in edges.rows()]
    paths = CozoDbPy("mem", "", "{}").run_script(COZO, {"edges": rows}, True)["rows"]
    frame = pl.DataFrame(paths, schema=["a", "b"], orient="row")
    results.send((time.perf_counter() - start, len(frame)))


def closure(options: argparse.Namespace) -> None:
    """Time the closure of a file of tab-separated edges, from a frame to a frame."""
    edges = pl.read_csv(options.edges, separator="\t", has_header=False, new_columns=["a", "b"])

    def ours() -> pl.DataFrame:
        return loaded(CLOSURE, "edge", edges, options.threads)["path"].to_polars()

    def theirs() -> pl.DataFrame:
        connection = duckdb.connect(config={"threads": options.threads})
        connection.register("frame", edges).execute("CREATE TABLE edge AS FROM frame")
        return pl.DataFrame(connection.sql(SQL).pl())

    paths = ours().sort("a", "b")
    assert paths.equals(theirs().sort("a", "b"))
    own_time, their_time = best(options.runs, ours), best(options.runs, theirs)
    print(f"{len(paths):,} paths\ntrielog: {own_time:.2f} s")
    print(f"DuckDB: {their_time:.2f} s, {their_time / own_time:.1f} times as long", flush=True)

    context = multiprocessing.get_context("spawn")
    results, sender = context.Pipe(duplex=False)
    process = context.Process(target=cozo, args=(edges, sender))
    process.start()
    sender.close()
    results.recv()
    if results.poll(options.cozo_seconds):
        seconds, count = results.recv()
        assert count == len(paths)
        print(f"Cozo: {seconds:.2f} s, {seconds / own_time:.1f} times as long")
    else:
        print(f"Cozo: stopped after {options.cozo_seconds} s")
    process.kill()


def main() -> None:
    """Run the benchmark that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["bulk", "closure"])
    parser.add_argument("edges", nargs="?", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cozo-seconds", type=float, default=60)
    parser.add_argument("--command", default=Path(sysconfig.get_path("scripts"), "trielog"))
    options = parser.parse_args()
    if options.benchmark == "bulk":
        for kind in ("number", "symbol"):
            bulk(kind, options)
    elif options.edges is None:
        parser.error("`closure` needs a file of edges")
    else:
        closure(options)


if __name__ == "__main__":
    main()
