"""Runs the Python in the manual, the README and the docstrings."""

import doctest
import re
from pathlib import Path

import pytest

import trielog

REPOSITORY = Path(__file__).parents[2]


def blocks(page: str, language: str) -> list[str]:
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_manual_prints_what_it_shows(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    page = "docs/datalog/python.md"
    examples = doctest.DocTestParser().get_doctest(
        "".join(blocks(page, "pycon")), {}, page, page, 0
    )
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, blocks(page, "python")) == (0, [])
    assert attempted > 20


def test_the_python_of_the_readme_runs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    examples = blocks("README.md", "python")
    assert examples
    exec("".join(examples), {})


def test_the_docstring_of_the_package_runs() -> None:
    assert doctest.testmod(trielog) == (0, 4)
