"""Forks, queries, proofs, files and errors."""

import copy
import pickle
import random
import subprocess
import sysconfig
from pathlib import Path

import pytest

import trielog
from trielog import Database


def closure(edges: set[tuple[str, str]]) -> set[tuple[str, str]]:
    paths = set(edges)
    while new := {(a, d) for a, b in paths for c, d in edges if b == c} - paths:
        paths |= new
    return paths


def test_random_forks_and_edits_agree_with_plain_sets(db: Database) -> None:
    chance = random.Random(1)
    versions = [(db, {("app", "http"), ("http", "tls")})]
    for _ in range(200):
        old, old_edges = chance.choice(versions)
        rows = {(chance.choice("abcde"), chance.choice("abcde")) for _ in range(3)}
        new = chance.choice([old.fork(), copy.deepcopy(old)])
        if chance.random() < 0.5:
            assert new.insert("depends", rows) == len(rows - old_edges)
            edges = old_edges | rows
        else:
            assert new.remove("depends", rows) == len(rows & old_edges)
            edges = old_edges - rows
        diff = new.diff(old, "needs")
        assert set(diff.added) == closure(edges) - closure(old_edges)
        assert set(diff.removed) == closure(old_edges) - closure(edges)
        assert bool(diff) == (closure(edges) != closure(old_edges))
        versions.append((new, edges))
    for version, edges in versions:
        assert set(version["needs"]) == closure(edges)
        assert set(version.given("depends")) == edges


def test_rows_keep_their_version_and_iterate_again(db: Database) -> None:
    rows = db["needs"]
    db.remove("depends", db["depends"])
    assert (len(rows), len(db["needs"])) == (3, 0)
    assert list(rows) == list(rows)
    assert ("app", "tls") in rows
    assert ("app", "unheard of") not in rows
    assert (rows.columns, rows.types) == (("package", "on"), ("symbol", "symbol"))
    assert list(db) == ["depends", "needs"]


def test_a_merge_adopts_a_trial(db: Database) -> None:
    base, trial = db.fork(), db.fork()
    trial.remove("depends", [("http", "tls")])
    db.insert("depends", [("http", "zip")])
    db.merge(trial, base)
    assert sorted(db.query('needs("app", d)')) == [("http",), ("zip",)]


def test_a_prepared_query_serves_every_fork(db: Database) -> None:
    query, trial = db.prepare("needs(p, d)", "p"), db.fork()
    trial.insert("depends", [("tls", "zip")])
    assert list(db.query(query, p="http")) == [("tls",)]
    assert sorted(trial.query(query, p="http")) == [("tls",), ("zip",)]
    assert list(db.query("needs(p, d)", p='"), x(')) == []
    with pytest.raises(TypeError, match=r"takes \(p\), but was given \(q\)"):
        db.query(query, q="http")
    with pytest.raises(trielog.FactError, match="has type `symbol`"):
        db.query(query, p=1)
    with pytest.raises(
        trielog.ProgramError, match="the query does not use the parameter `package`"
    ):
        db.query('needs(p, d), d != "package" // package', package="http")


def test_rules_change_in_one_version(db: Database) -> None:
    trial = db.fork()
    trial.add(".decl leaf(p: symbol) leaf(p) :- depends(_, p), !depends(p, _).")
    assert list(trial["leaf"]) == [("tls",)]
    with pytest.raises(trielog.ProgramError, match="leaf"):
        db["leaf"]
    db.replace_program(".decl depends, needs(package: symbol, on: symbol)")
    assert (len(db["depends"]), len(db["needs"])) == (2, 0)


def test_an_evaluation_reports_its_repairs(db: Database) -> None:
    assert db.evaluate().derived == 3
    db.insert("depends", [("cli", "tls")])
    assert db.evaluate().repaired_strata >= 1


def test_a_forgotten_relation_frees_its_memory_until_it_is_read(db: Database) -> None:
    db.evaluate()
    assert db.memory().total > db.memory().relations["needs"].derived > 0
    assert db.fork().memory(beside=[db]).relations["needs"].total == 0
    db.forget("needs")
    assert db.memory().relations["needs"].total == 0
    assert len(db["needs"]) == 3


def test_a_proof_can_be_walked(db: Database) -> None:
    proof = db.why("needs", ("app", "tls"))
    assert str(proof).startswith('needs("app", "tls")  [<program>:4]\n')
    assert proof.bindings == {"p": "app", "d": "http", "e": "tls"}
    premises = [(it.relation, it.row, it.is_given) for it in proof.premises]
    assert premises == [("needs", ("app", "http"), False), ("depends", ("http", "tls"), True)]
    assert db.why_not("needs", ("tls", "app")).attempts[0].failed == ['depends("tls", "app")']
    with pytest.raises(trielog.FactError, match="does not hold"):
        db.why("needs", ("tls", "app"))


def test_an_error_shows_its_source_and_survives_a_pickle() -> None:
    with pytest.raises(trielog.ProgramError) as caught:
        Database(".decl a(x: number)\na(x) :- b(x).")
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, trielog.Error)
    assert (error.file, error.line, error.column) == ("<program>", 2, 9)
    assert "2 | a(x) :- b(x)." in str(error)


def test_files_are_preprocessed_loaded_and_written(tmp_path: Path) -> None:
    program = tmp_path / "p.dl"
    program.write_text(".decl n, m(x: number) .input n .output m m(x * K) :- n(x).")
    (tmp_path / "n.facts").write_text("1\tspare\n")
    with pytest.warns(trielog.TrielogWarning, match="ignored") as caught:
        db = Database.from_file(program, facts=tmp_path, macros={"K": "7"})
    assert caught[0].filename == __file__
    db.write_outputs(tmp_path)
    db.write("m", tmp_path / "m.jsonl")
    assert (tmp_path / "m.csv").read_text() == "7\n"
    assert (tmp_path / "m.jsonl").read_text() == '{"x": 7}\n'
    db.load("n", tmp_path / "m.jsonl")
    assert sorted(db["m"]) == [(7,), (49,)]
    with pytest.raises(trielog.FileError, match=r"absent\.facts"):
        db.load("n", tmp_path / "absent.facts")


def test_the_package_installs_the_real_command(tmp_path: Path) -> None:
    command = Path(sysconfig.get_path("scripts"), "trielog")
    (tmp_path / "p.dl").write_text(".decl n(x: number) n(4). .output n(IO=parquet) .printsize n")
    subprocess.run([command, "p.dl", "-o", "p"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "p"], cwd=tmp_path) == b"n\t1\n"
    db = Database(".decl n(x: number)")
    db.load("n", tmp_path / "n.parquet")
    assert list(db["n"]) == [(4,)]
