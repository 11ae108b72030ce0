"""Functors, threads, limits and Ctrl-C."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

import trielog
from trielog import Branch, Database

# `n` has no end while `on` holds. The functor tells that its evaluation has begun.
ENDLESS = """.functor begun(x: number): number
.decl on, start, n(x: number) .output n
on(1).
start(@begun(x)) :- on(x).
n(x) :- start(x).
n(x + 1) :- n(x).
"""


def endless(then: Callable[[Database], object]) -> Database:
    """Return a database whose evaluation makes another thread call `then`, once."""
    threads = [threading.Timer(0.05, lambda: then(db))]

    def begun(x: int) -> int:
        if threads:
            threads.pop().start()
        return x

    db = Database(ENDLESS, functors={"begun": begun})
    db.set_limits(seconds=60)
    return db


def press_ctrl_c(_: object = None) -> None:
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize("call", [Database.evaluate, lambda db: db["n"]])
def test_ctrl_c_stops_an_evaluation_and_keeps_the_version(call: Any) -> None:
    db = endless(press_ctrl_c)
    with pytest.raises(KeyboardInterrupt) as caught:
        call(db)
    assert caught.value.__context__ is None
    assert db.remove("on", [1]) == 1
    assert len(db["n"]) == 0


def test_a_handler_of_the_user_hears_ctrl_c() -> None:
    heard: list[int] = []
    before = signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    try:
        with pytest.raises(trielog.CancelledError):
            endless(press_ctrl_c).evaluate()
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)
    assert heard == [signal.SIGINT] * 2


def test_ctrl_c_stops_a_functor_that_never_returns() -> None:
    def spin(_: int) -> None:
        press_ctrl_c()
        while True:
            pass

    with pytest.raises(KeyboardInterrupt):
        Database(ENDLESS, functors={"begun": spin}).evaluate()


def test_another_thread_reads_during_an_evaluation_and_cancels_it() -> None:
    seen = []

    def read_and_cancel(db: Database) -> None:
        seen.append(list(db["on"]))
        db.cancel()

    db = endless(read_and_cancel)
    with pytest.raises(trielog.CancelledError):
        db.evaluate()
    assert seen == [[(1,)]]
    assert len(db["start"]) == 1


@pytest.mark.parametrize("limit", [{"seconds": 0.01}, {"fuel": 1000}, {"memory": 1}])
def test_a_limit_stops_a_fork_too(limit: dict[str, Any]) -> None:
    db = Database(ENDLESS, functors={"begun": abs})
    db.set_limits(**limit)
    with pytest.raises(trielog.LimitError):
        db.fork().evaluate()
    db.set_limits()
    assert db.remove("on", [1]) == 1


@pytest.mark.parametrize("limit", [{"threads": 0}, {"fuel": -1}, {"seconds": float("nan")}])
def test_a_senseless_limit_is_refused(limit: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match="at least"):
        Database().set_limits(**limit)


def test_threads_lose_no_write_and_see_no_half_of_one() -> None:
    db = Database(
        ".functor f(x: number): number .decl n, m(x: number) m(@f(x)) :- n(x).",
        functors={"f": lambda x: -x},
    )

    def work(start: int) -> None:
        for n in range(start, start + 100, 2):
            db.insert("n", [n, n + 1])
            assert len(db["m"]) % 2 == 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(0, 400, 100)))
    assert sorted(db["m"]) == [(n,) for n in range(-399, 1)]


def test_a_functor_takes_and_returns_records() -> None:
    db = Database(
        """.type P = [u: unsigned, x: float] .type T = A {p: P} | B {}
        .functor wrap(p: P, s: symbol): T stateful""",
        functors={"wrap": lambda p, s: Branch("A", (p[0] + 1, len(s)))},
    )
    assert repr(list(db.query('t = @wrap([1, 0.5], "abc")'))) == "[(Branch('A', (2, 3.0)),)]"


def test_the_exception_of_a_functor_is_the_cause() -> None:
    program = ".functor f(x: number): number .decl n(x: number) n(0)."
    db = Database(program, functors={"f": lambda x: 1 // x})
    with pytest.raises(trielog.EvaluationError, match=r"y = @f\(x\)") as caught:
        db.query("n(x), y = @f(x)")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert list(db.query("n(x), y = @f(x), x != 0")) == []
    for result, words in [("1", "not a `number`"), (True, "returned a boolean"), (None, "`None`")]:
        wrong = Database(program, functors={"f": lambda _, result=result: result})
        with pytest.raises(trielog.EvaluationError, match=words):
            wrong.query("n(x), y = @f(x)")


def test_each_fork_binds_its_own_functors() -> None:
    base, text = Database(), ".functor f(x: number): number"
    forks = [base.fork(), base.fork()]
    forks[0].add(text, functors={"f": abs})
    forks[1].add(text, functors={"f": lambda x: 2 * x})
    assert [list(fork.query("y = @f(-1)")) for fork in forks] == [[(1,)], [(-2,)]]
    with pytest.raises(trielog.ProgramError, match="`@f` has no function"):
        base.add(text)
    base.add(text, functors={"f": abs})


def elsewhere(then: Callable[[Database], object]) -> Database:
    """Return a database whose functor calls `then` when it runs on one of the engine's threads."""
    caller = threading.get_ident()

    def f(x: int) -> int:
        if threading.get_ident() != caller:
            then(db)
        return x

    # Two large strata that do not read each other both leave the caller's thread.
    program = """.functor f(x: number): number .decl n, m, k(x: number) .output m, k
        m(x) :- n(x), @f(x) > 3. k(x) :- n(x), @f(x) > 5."""
    db = Database(program, functors={"f": f})
    db.set_limits(threads=4)
    db.insert("n", range(0, 2_000_000, 64))
    return db


def test_an_exception_on_another_thread_is_not_lost() -> None:
    with pytest.raises(trielog.EvaluationError) as caught:
        elsewhere(lambda _: 1 // 0).evaluate()
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    with pytest.raises(SystemExit):
        elsewhere(lambda _: sys.exit(3)).evaluate()


def test_a_functor_on_another_thread_does_not_wait_for_its_own_writer() -> None:
    with pytest.raises(trielog.EvaluationError, match="cannot be changed from inside"):
        elsewhere(lambda db: db.insert("n", [-1])).evaluate()


def test_the_cause_is_the_exception_of_the_row_that_the_error_names() -> None:
    program = ".functor f(x: number): number .decl n, m(x: number) n(1). n(2). m(@f(x)) :- n(x)."
    with pytest.raises(trielog.EvaluationError) as caught:
        Database(program, functors={"f": {}.__getitem__})["m"]
    assert isinstance(caught.value.__cause__, KeyError)
    assert f"KeyError: {caught.value.__cause__}" in str(caught.value)


def test_a_functor_that_fails_only_once_loses_no_row() -> None:
    faults = [TimeoutError()]

    def f(x: int) -> int:
        if faults:
            raise faults.pop()
        return x

    program = ".functor f(x: number): number .decl n, m(x: number) n(1). n(2). m(@f(x)) :- n(x)."
    db = Database(program, functors={"f": f})
    with pytest.raises(trielog.EvaluationError) as caught:
        db["m"]
    assert isinstance(caught.value.__cause__, TimeoutError)
    assert sorted(db["m"]) == [(1,), (2,)]


@pytest.mark.parametrize(
    ("seconds", "stop", "error"),
    [
        (0.2, lambda _: time.sleep(0.2), trielog.LimitError),
        (None, Database.cancel, trielog.CancelledError),
        (None, press_ctrl_c, KeyboardInterrupt),
    ],
)
def test_no_functor_is_called_after_a_stop(seconds: Any, stop: Any, error: Any) -> None:
    calls: list[int] = []

    def f(x: int) -> int:
        calls.append(x)
        if len(calls) == 1:
            stop(db)
        return x

    program = ".functor f(x: number): number .decl n, m(x: number) m(@f(x)) :- n(x)."
    db = Database(program, functors={"f": f})
    db.insert("n", range(250))
    db.set_limits(seconds=seconds)
    with pytest.raises(error):
        db["m"]
    assert len(calls) <= 1
    calls.append(0)
    db.set_limits()
    assert len(db["m"]) == 250


def test_no_functor_is_called_on_another_thread_after_a_cancel() -> None:
    threads = []

    def cancel(db: Database) -> None:
        db.cancel()
        threads.append(threading.get_ident())

    with pytest.raises(trielog.CancelledError):
        elsewhere(cancel).evaluate()
    assert len(threads) == len(set(threads))
