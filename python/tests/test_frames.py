"""Every type through every kind of frame, and the frames that are refused."""

import datetime
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trielog
from trielog import Branch, Database, FactError, Rows

EVERY_TYPE = """
.type List = [head: symbol, tail: List]
.type Tree = Leaf {} | Node {left: Tree, u: unsigned, x: float}
.decl r(n: number, u: unsigned, x: float, s: symbol, b: symbol, l: List, t: Tree)
"""
LEAF = Branch("Leaf")
AWKWARD = (' a,"]\\\n', ("", ("nil", None)))
ROWS = [
    (-(2**63), 0, float("nan"), "", "\udcff", None, LEAF),
    (2**63 - 1, 2**64 - 1, -0.0, "a\tb\n\0é😀", "", AWKWARD, Branch("Node", LEAF, 2**64 - 1, 0.1)),
    (0, 1, float("-inf"), "longer than a view holds" * 9, "x", ("é", None), LEAF),
    (1, 2, 5e-324, "NA", "y", None, Branch("Node", Branch("Node", LEAF, 0, 1e300), 1, -0.0)),
]
PAIRS = ".decl r(n: number, s: symbol)"

CONVERSIONS: dict[str, Callable[[Rows], Any]] = {
    "tuples": list,
    "rows": lambda rows: rows,
    "dict": Rows.to_dict,
    "pandas": Rows.to_pandas,
    "polars": Rows.to_polars,
    "lazy": lambda rows: rows.to_polars().lazy(),
    "arrow": Rows.to_arrow,
    "duckdb": lambda rows: duckdb.from_arrow(rows),
}


def spelled(rows: Any) -> list[str]:
    """Return a form in which NaN equals itself, and the zeros differ."""
    return sorted(map(repr, rows))


def filled(program: str, rows: Any) -> Database:
    db = Database(program)
    db.insert("r", rows)
    return db


@pytest.mark.parametrize("rows", [ROWS, []], ids=["full", "empty"])
@pytest.mark.parametrize("way", CONVERSIONS)
def test_every_type_survives_a_frame(way: str, rows: list[Any]) -> None:
    frame = CONVERSIONS[way](filled(EVERY_TYPE, rows)["r"])
    assert spelled(filled(EVERY_TYPE, frame)["r"]) == spelled(rows)


def test_plain_columns_survive_pandas_by_way_of_arrow() -> None:
    program, rows = ".decl r(n: number, u: unsigned, x: float, s: symbol)", [r[:4] for r in ROWS]
    frame = filled(program, rows)["r"].to_pandas()
    assert list(map(str, frame.dtypes)) == ["int64", "uint64", "double[pyarrow]", "str"]
    assert spelled(filled(program, frame)["r"]) == spelled(rows)


def test_pandas_needs_no_pyarrow(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    for program, rows in [(EVERY_TYPE, ROWS[1:]), (".decl r(n: number)", [(1,)])]:
        frame = filled(program, rows)["r"].to_pandas()
        assert spelled(filled(program, frame)["r"]) == spelled(rows)


@pytest.mark.parametrize("writer", ["trielog", "pyarrow", "duckdb", "polars"])
def test_every_type_survives_parquet(writer: str, tmp_path: Path) -> None:
    own, path = tmp_path / "own.parquet", tmp_path / "r.parquet"
    filled(EVERY_TYPE, ROWS).write("r", own)
    if writer == "trielog":
        path = own
    elif writer == "pyarrow":
        pq.write_table(pq.read_table(own), path)
    elif writer == "duckdb":
        duckdb.read_parquet(str(own)).write_parquet(str(path))
    else:
        pl.read_parquet(own).write_parquet(path)
    db = Database(EVERY_TYPE)
    db.load("r", path)
    assert spelled(db["r"]) == spelled(ROWS)


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
@pytest.mark.parametrize("pages", ["1.0", "2.0"])
def test_each_codec_of_pyarrow_loads(codec: str, pages: str, tmp_path: Path) -> None:
    rows = [(n, f"s{n % 7}") for n in range(10_000)]
    table = filled(PAIRS, rows)["r"].to_arrow().add_column(0, "spare", [[[{"a": 1}]] * len(rows)])
    path = tmp_path / "r.parquet"
    pq.write_table(table, path, compression=codec, data_page_version=pages, row_group_size=6000)
    db = Database(PAIRS)
    db.load("r", path)
    assert sorted(db["r"]) == rows


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_types_of_duckdb_load(version: str, tmp_path: Path) -> None:
    program = ".decl r(a: number, b: unsigned, c: float, d: float, e: number, f: symbol, g: float)"
    # In its second version, DuckDB writes the upper half of this type as no 32-bit reader expects.
    large = 2**32 - 1 if version == "v1" else 2**31 - 1
    query = f"""SELECT -3::TINYINT a, {large}::UINTEGER b, -1.25 c, 0.5::FLOAT d,
        -7::DECIMAL(38, 0) e, 'x'::ENUM('x') f, -0.1::DECIMAL(30, 5) g"""
    expected = [(-3, large, -1.25, 0.5, -7, "x", -0.1)]
    assert list(filled(program, duckdb.sql(query))["r"]) == expected
    path = tmp_path / "r.parquet"
    duckdb.sql(f"COPY ({query}) TO '{path}' (PARQUET_VERSION {version})")
    db = Database(program)
    db.load("r", path)
    assert list(db["r"]) == expected


def test_a_page_with_a_wrong_checksum_is_refused(tmp_path: Path) -> None:
    path = tmp_path / "r.parquet"
    table = pa.table({"n": [1], "s": ["intact"]})
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"intact", b"broken"))
    with pytest.raises(FactError, match="checksum"):
        Database(PAIRS).load("r", path)


Named = namedtuple("Named", ["s", "n"])
COLUMNS: dict[str, Any] = {"spare": [None, True], "s": ["a", "b"], "n": [1, 2]}


@pytest.mark.parametrize(
    "data",
    [
        COLUMNS,
        pa.table(COLUMNS),
        pa.table({"s": ["x", "a", "b"], "n": [None, 1, 2]}).slice(1),
        pa.table({"S": pa.array(["a", "b"]).dictionary_encode(), "N": pa.array([1, 2], "uint8")}),
        pa.table({"x": [1, 2], "y": pa.array([b"a", b"b"], pa.binary(1))}),
        pl.DataFrame(COLUMNS).cast({"s": pl.Categorical, "n": pl.Int16}),
        pd.DataFrame(COLUMNS, index=[9, 4]),
        pd.DataFrame(COLUMNS).set_index("s"),
        pd.DataFrame(COLUMNS).set_index("s").rename_axis("S"),
        pl.DataFrame({"s": pl.Series(["a", "b"], dtype=pl.Object), "n": [1, 2]}),
        np.array([("a", 1), ("b", 2)], dtype=[("s", "U1"), ("n", "i4")]),
        pd.DataFrame(COLUMNS).astype({"s": "category", "n": "Int32"}),
        pd.DataFrame(COLUMNS).astype(object),
        pd.DataFrame([(1, "a"), (2, "b")]),
        [{"s": "a", "n": 1}, {"n": np.int32(2), "s": b"b"}],
        [Named("a", 1), [2, "b"]],
        np.array([[1, "a"], [2, "b"]], dtype=object),
    ],
)
def test_columns_are_matched_by_name(data: Any) -> None:
    db = filled(PAIRS, data)
    assert sorted(db["r"]) == [(1, "a"), (2, "b")]
    assert db.remove("r", data) == 2


@pytest.mark.parametrize("data", [[1, 2], range(1, 3), pl.Series([1, 2]), pd.Series([1, 2])])
def test_bare_values_fill_one_column(data: Any) -> None:
    assert spelled(filled(".decl r(x: float)", data)["r"]) == ["(1.0,)", "(2.0,)"]


@pytest.mark.parametrize("rows", [[], [()]])
def test_a_relation_without_columns_survives_arrow(rows: list[tuple[()]]) -> None:
    assert list(filled(".decl r()", filled(".decl r()", rows)["r"])["r"]) == rows


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([*range(20_000), None], "row {20000} of .* has a null"),
        ([None], "row {0} of .* has a null"),
        ([1.0], "row {0} of .* has the float 1.0"),
        (["1"], "row {0} of .* has the text `1`"),
        ([True], "row {0} of .*[bB]oolean"),
        ([datetime.date(2020, 1, 1)], "row {0} of .*(?i:date)"),
        ([Decimal("1.0"), Decimal("1.5")], "row {1} of .* has the decimal 15e-1"),
        ([[1]], "row {0} of .*(List|nested)"),
        (pa.array([1, 2**63], "uint64"), "row {1} of .* 9223372036854775808, which that type"),
    ],
)
def test_a_misfit_names_its_column_and_row(values: Any, words: str, tmp_path: Path) -> None:
    db, table = filled(PAIRS, [(0, "kept")]), pa.table({"s": ["a"] * len(values), "n": values})
    pq.write_table(table, tmp_path / "r.parquet", row_group_size=9000)
    start = "column `n` of `r` has type `number`, but "
    with pytest.raises(FactError, match=start + words.format(*range(20_001))):
        db.insert("r", table)
    with pytest.raises(FactError, match=start + words.format(*range(1, 20_002))):
        db.load("r", tmp_path / "r.parquet")
    assert list(db["r"]) == [(0, "kept")]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pd.DataFrame({"n": [1, None], "s": "a"}), "column `n` .* row 1 of the frame has a null"),
        (pd.DataFrame({"n": [1, "x"], "s": "a"}), "column `n` .* row 1 of the frame has the text"),
        (pd.DataFrame({"n": [1, 2], "s": ["a", None]}), "column `s` .* row 1 .* a null"),
        (pl.DataFrame({"n": [1, 2], "s": ["a", None]}), "column `s` .* row 1 .* a null"),
        (pl.DataFrame({"n": [1], "z": ["a"]}), "the frame has no column `s`"),
        ({"n": [1], "s": []}, "`s` of the mapping has 0 values, but `n` has 1"),
        ({"n": 1, "s": "a"}, "`n` of the mapping must be a whole column"),
        (pd.DataFrame({"n": [5], "s": ["a"]}).to_dict(), "`n` of the mapping must be a whole"),
        ({"n": [1, 2], "s": {"a", "b"}}, "`s` of the mapping must be a whole column"),
        ({"n": pd.Series([None], dtype=float), "s": ["a"]}, "row 0 of the mapping has a null"),
        (np.array([[1, 2]], dtype="M8[ns]"), "no column takes NumPy's type `datetime64"),
        (pd.DataFrame({"n": [pd.Period("2020-01")], "s": "a"}), "column `n` .* pandas.period"),
        (pl.DataFrame({"n": [1], "s": pl.Series([object()], dtype=pl.Object)}), "type `object`"),
        (pa.chunked_array([[{"n": 1, "s": "a"}, None]]), "row 1 of the frame has a null"),
        (pa.chunked_array([[1]]), "the frame is a bare array"),
        ([(1, "a"), (2,)], "`r` has 2 columns, but row 1 has 1"),
        ([(1, "a"), (True, "b")], "column `n` .* row 1 of the data has a boolean"),
        ([(2**64, "a")], "row 0 of the data has an integer of over 64 bits"),
        ([(1, object())], "column `s` .* a value of the type `object`"),
        ([(1, "\ud800")], "a lone surrogate"),
    ],
)
def test_bad_data_changes_nothing(data: Any, words: str) -> None:
    db = Database(PAIRS)
    with pytest.raises(FactError, match=words):
        db.insert("r", data)
    assert len(db["r"]) == 0


def test_a_stream_that_fails_or_writes_back_changes_nothing() -> None:
    db, batch = Database(PAIRS), pa.record_batch({"n": [1], "s": ["a"]})

    def batches() -> Iterator[Any]:
        yield batch
        assert len(db["r"]) == 0
        db.insert("r", [(2, "b")])

    with pytest.raises(FactError, match="cannot be changed from inside"):
        db.insert("r", pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert len(db["r"]) == 0


def test_many_long_symbols_fill_several_blocks() -> None:
    rows = [(n, f"{n // 2:>1000}") for n in range(20_000)]
    frame = filled(".decl r(n: number, s: symbol)", rows)["r"].to_polars()
    assert frame.sort("n").rows() == rows


def test_records_past_the_limits_are_refused() -> None:
    db = Database(""".type L = [n: number, tail: L] .decl r(n: number, l: L)
        r(0, nil). r(n + 1, [n, l]) :- r(n, l), n <= 10000.
        .type T = [a: T, b: T] .decl t(n: number, t: T)
        t(0, nil). t(n + 1, [t, t]) :- t(n, t), n < 99.""")
    ((deepest,),) = db.query("r(10000, l)")
    assert (10_000, deepest) in db["r"]
    with pytest.raises(trielog.LimitError, match="deeper than the limit of 10000"):
        list(db.query("r(10001, l)"))
    with pytest.raises(FactError, match="deeper than the limit of 10000"):
        db.insert("r", [(0, (0, deepest))])
    for read in (list, Rows.to_polars):
        with pytest.raises(trielog.Error, match="64 MiB"):
            read(db.query("t(99, t)"))


def test_the_index_of_pandas_is_read_from_parquet_only_by_name(tmp_path: Path) -> None:
    db, path = (
        Database(".decl one(a: number) .decl two(a: number, b: number)"),
        tmp_path / "f.parquet",
    )
    frame = pd.DataFrame({"v": [10, 20, 30]}, index=[3, 0, 1])
    for unnamed in (frame, frame.rename_axis("k")):
        unnamed.to_parquet(path)
        with pytest.raises(FactError, match="no column `a`"):
            db.load("two", path)
        db.load("one", path)
    assert db["one"] == {(10,), (20,), (30,)}
    frame.rename_axis("a").rename(columns={"v": "b"}).to_parquet(path)
    db.load("two", path)
    assert db["two"] == {(3, 10), (0, 20), (1, 30)}


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (pd.DataFrame({"n": 1, "x": [pd.Timedelta(1)]}).to_parquet, "a duration"),
        (pd.DataFrame({"n": 1, "x": [pd.Period("2020-01")]}).to_parquet, "pandas.period"),
        (pl.DataFrame({"n": 1, "x": [datetime.timedelta(1)]}).write_parquet, "a duration"),
    ],
)
def test_a_time_in_parquet_is_no_integer(write: Any, words: str, tmp_path: Path) -> None:
    db, path = Database(".decl r(x: number) .decl s(n: number)"), tmp_path / "f.parquet"
    write(path)
    with pytest.raises(FactError, match=f"column `x` .* {words}"):
        db.load("r", path)
    db.load("s", path)
    assert list(db["s"]) == [(1,)]


def test_a_bignum_of_duckdb_is_no_symbol() -> None:
    frame: Any = duckdb.sql("select 5::bignum x")
    with pytest.raises(FactError, match="Arrow's type"):
        Database(".decl r(x: symbol)").insert("r", frame)


def test_the_types_that_only_polars_has_are_read() -> None:
    db, wide = Database(".decl r(x: number)"), pl.Series([2], dtype=pl.Int128)
    assert db.insert("r", pl.DataFrame({"x": []})) == 0
    db.insert("r", pl.DataFrame({"nothing": [None], "wide": wide, "x": [1]}))
    db.insert("r", pl.DataFrame({"x": wide}))
    with pytest.raises(FactError, match="row 0 of the frame has a null"):
        db.insert("r", pl.DataFrame({"x": [None]}))
    assert db["r"] == {(1,), (2,)}


def test_rows_are_equal_as_sets() -> None:
    db = Database(".decl a, b, c, d(x: number) a(1). b(1). c(2). d(1). d(2).")
    assert [db["a"] == db[name] for name in db] == [True, True, False, False]
    assert db["a"] != {(2,)}


def test_advice_on_commas_needs_no_directive(tmp_path: Path) -> None:
    (tmp_path / "r.csv").write_text("1,a\n")
    with pytest.raises(FactError, match=r"give `r` an `\.input` with the option `rfc4180=true`"):
        Database(PAIRS).load("r", tmp_path / "r.csv")
