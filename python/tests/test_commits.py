"""Commits and feeds."""

import threading

import polars as pl
import pyarrow as pa
import pytest

import trielog
from trielog import Commit, Database, Diff


def plain(changes: dict[str, Diff]) -> dict[str, object]:
    return {name: (sorted(diff.added), sorted(diff.removed)) for name, diff in changes.items()}


def test_a_commit_applies_its_edits_in_order() -> None:
    db = Database('.decl stock, idle(item: symbol, left: unsigned) stock("a", 1). stock("b", 2).')
    commit = Commit().replace("stock", [("a", 5), ("a", 3)], key="item")
    commit.insert("stock", pl.DataFrame({"left": [4, 2], "item": ["c", "d"]}))
    commit.remove_where("stock", left=2).remove("stock", [("c", 4)])
    changes = db.commit(commit, watch=["stock", "idle"])
    assert plain(changes) == {"stock": ([("a", 3)], [("a", 1), ("b", 2)])}


def test_a_failed_commit_applies_nothing_and_is_not_heard(db: Database) -> None:
    feed = db.subscribe("needs")
    with pytest.raises(trielog.FactError, match="row 0 of the data has a null"):
        db.commit(Commit().remove_where("depends").insert("depends", [("a", None)]))
    with pytest.raises(trielog.ProgramError, match="no column `absent`"):
        db.commit(Commit().remove_where("depends").remove_where("depends", absent=1))
    assert len(db["needs"]) == 3
    assert feed.get(timeout=0.01) is None


def test_a_feed_hears_each_change_but_no_fork(db: Database) -> None:
    feed = db.subscribe("needs")
    assert len(feed.database["needs"]) == 3
    db.fork().insert("depends", [("what", "if")])
    db.commit(Commit().remove("depends", [("app", "http")]))
    db.add('needs("x", "y").')
    updates = [next(feed), next(feed)]
    assert [plain(update.changes) for update in updates] == [
        {"needs": ([], [("app", "http"), ("app", "tls")])},
        {"needs": ([("x", "y")], [])},
    ]
    assert [len(update.database["needs"]) for update in updates] == [1, 2]
    assert feed.get(timeout=0) is None


def test_a_full_backlog_merges_updates_and_the_feed_ends_with_its_database() -> None:
    db = Database(".decl n(x: number)")
    feed = db.subscribe("n", backlog=2)
    for n in range(4):
        db.insert("n", [n])
    del db
    assert [len(update.changes["n"].added) for update in feed] == [1, 3]


def test_closing_a_feed_wakes_its_reader_and_makes_repairs_lazy_again() -> None:
    db = Database(".decl n, m(x: number) m(1 / x) :- n(x).")
    with db.subscribe("m") as feed:
        reader = threading.Thread(target=list, args=[feed])
        reader.start()
        with pytest.raises(trielog.EvaluationError):
            db.insert("n", [0])
    reader.join()
    assert db.insert("n", [0]) == 1


def test_a_commit_of_iterators_can_be_tried_on_a_fork_first() -> None:
    db = Database(".decl n(x: number) n(1).")
    commit = Commit().remove("n", iter([1])).insert("n", pa.table({"x": [2]}).to_reader())
    for version in (db.fork(), db):
        version.commit(commit)
        assert list(version["n"]) == [(2,)]
