#!/usr/bin/env python3
"""Time the executables of `trielogc build` beside those of `ocamlopt`. It needs GNU time."""

from __future__ import annotations

import argparse
import csv
import fnmatch
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

OCAMLOPT = ["ocamlopt", "-w", "-a"]


@dataclass(frozen=True)
class Program:
    """Sources in link order, and a command line."""

    name: str
    files: list[Path]
    arguments: list[str]


@dataclass(frozen=True)
class Run:
    """The time, the peak memory and the output of a process."""

    seconds: float
    kilobytes: int
    output: bytes


def read_programs(roots: dict[str, Path]) -> list[Program]:
    """Read the list beside this file, given the folder of each suite."""
    with Path(__file__).with_name("programs.tsv").open(newline="") as file:
        return [
            Program(
                f"{row['suite']}/{row['files'].split()[-1].removesuffix('.ml')}",
                [roots[row["suite"]] / name for name in row["files"].split()],
                row["arguments"].split(),
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]


def run(command: list[str], folder: Path) -> Run:
    """Run a command under `time`, as a child of Python would start with Python's memory."""
    report, output = folder / "memory", folder / "output"
    with output.open("wb") as sink:
        start = time.perf_counter()
        timed = ["time", "--format=%M", f"--output={report}", *command]
        subprocess.run(timed, cwd=folder, stdin=subprocess.DEVNULL, stdout=sink, check=True)
        seconds = time.perf_counter() - start
    return Run(seconds, int(report.read_text()), output.read_bytes())


def race(commands: list[list[str]], folder: Path, rounds: int) -> list[Run]:
    """Give the fastest run of each command, over rounds in which they alternate."""
    runs = [[run(command, folder) for command in commands] for _ in range(rounds)]
    return [min(own, key=lambda it: it.seconds) for own in zip(*runs, strict=True)]


def measure(
    program: Program, builders: list[list[str]], rounds: int
) -> tuple[list[Run], list[Run]]:
    """Race the builds and then the runs of a program, whose executables must all print the same."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = [Path(shutil.copy(file, folder)).name for file in program.files]
        executables = [f"./program{index}" for index in range(len(builders))]
        commands = [
            [*builder, *sources, "-o", executable]
            for builder, executable in zip(builders, executables, strict=True)
        ]
        builds = race(commands, folder, min(rounds, 2))
        runs = race([[it, *program.arguments] for it in executables], folder, rounds)
    if len({it.output for it in runs}) > 1:
        raise SystemExit(f"the outputs of {program.name} differ")
    return builds, runs


def row(*cells: str) -> None:
    """Print a row of Markdown."""
    print("|", " | ".join(cells), "|", flush=True)


def beside_ocamlopt(programs: list[Program], build: list[str], rounds: int) -> None:
    """Print our figures over `ocamlopt`'s."""
    row("Program", "`ocamlopt`'s run, ms", "Run time", "Memory", "Build time")
    row("---", *["--:"] * 4)
    table = []
    for program in programs:
        (their_build, our_build), (theirs, ours) = measure(program, [OCAMLOPT, build], rounds)
        ratios = (
            ours.seconds / theirs.seconds,
            ours.kilobytes / theirs.kilobytes,
            our_build.seconds / their_build.seconds,
        )
        row(program.name, f"{1000 * theirs.seconds:.0f}", *(f"{it:.2f}" for it in ratios))
        table.append(ratios)
    columns = list(zip(*table, strict=True))
    row("**Geometric mean**", "", *(f"{statistics.geometric_mean(it):.2f}" for it in columns))
    row("**Worst**", "", *(f"{max(it):.2f}" for it in columns))


def beside_defaults(
    programs: list[Program], build: list[str], variants: list[str], rounds: int
) -> None:
    """Print the figures with each variant's flags over those without."""
    builders = [build, *([*build, *flags.split()] for flags in variants)]
    measured = [measure(program, builders, rounds) for program in programs]
    row("With", "Build time", "Run time", "Worst run time")
    row("---", *["--:"] * 3)
    for index, flags in enumerate(variants, 1):
        builds, runs = (
            [own[index].seconds / own[0].seconds for own in column]
            for column in zip(*measured, strict=True)
        )
        ratios = [statistics.geometric_mean(builds), statistics.geometric_mean(runs), max(runs)]
        row(f"`{flags}`", *(f"{it:.2f}" for it in ratios))


def main() -> None:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trielogc", type=Path)
    parser.add_argument("testsuite", type=Path, help="the folder `testsuite` of OCaml's source")
    parser.add_argument("sandmark", type=Path, help="a checkout of ocaml-bench/sandmark")
    parser.add_argument("--only", action="append", metavar="GLOB", help="select programs by name")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--with",
        dest="variants",
        action="append",
        metavar="FLAGS",
        help="compare these flags of `build` with its defaults, and leave `ocamlopt` out",
    )
    options = parser.parse_args()
    roots = {"testsuite": options.testsuite / "tests", "sandmark": options.sandmark / "benchmarks"}
    programs = [
        program
        for program in read_programs(roots)
        if any(fnmatch.fnmatch(program.name, glob) for glob in options.only or ["*"])
    ]
    build = [str(options.trielogc.resolve()), "build"]
    if options.variants:
        beside_defaults(programs, build, options.variants, options.rounds)
    else:
        beside_ocamlopt(programs, build, options.rounds)


if __name__ == "__main__":
    main()
