"""Saving and opening."""

from pathlib import Path

import pytest

import trielog
from trielog import Database


def test_an_opened_database_goes_on_without_deriving_again(db: Database, tmp_path: Path) -> None:
    db.evaluate()
    db.save(tmp_path / "deps.trielog")
    opened = Database.open(tmp_path / "deps.trielog")
    assert opened.evaluate().derived == 0
    assert str(opened.why("needs", ("app", "tls"))) == str(db.why("needs", ("app", "tls")))
    opened.remove("depends", [("http", "tls")])
    assert list(opened["needs"]) == [("app", "http")]


def test_several_versions_share_a_file(db: Database, tmp_path: Path) -> None:
    path, trial = tmp_path / "deps.trielog", db.fork()
    trial.remove("depends", [("app", "http")])
    trielog.save_snapshot(path, {"base": db, "trial": trial})
    with pytest.raises(trielog.FileError, match="would be lost: `base`, `trial`"):
        db.save(path)
    opened = trielog.open_snapshot(path)
    assert len(opened["trial"].diff(opened["base"], "needs").removed) == 2
    with pytest.raises(trielog.FileError, match="no version `main`"):
        Database.open(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(trielog.FileError, match="cannot open the snapshot"):
        trielog.open_snapshot(path)


def test_functors_are_bound_again_by_name(tmp_path: Path) -> None:
    program = """.functor f(x: number): number .decl n(x: number, y: number)
        n(-1, -1). n(x, @f(y)) :- n(x, y)."""
    Database(program, functors={"f": abs}).save(tmp_path / "f")
    with pytest.raises(trielog.ProgramError, match="`@f` has no function"):
        Database.open(tmp_path / "f")
    opened = Database.open(tmp_path / "f", functors={"f": abs})
    assert sorted(opened.query("n(-1, y)")) == [(-1,), (1,)]
