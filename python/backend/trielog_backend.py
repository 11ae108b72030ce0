"""The build backend: maturin's, with the `trielog` command added to the wheel.

maturin packs a library or an executable, but not both. A console script that called into the
library would not do, as `trielog -o` copies its own executable.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

# maturin would warn that it is not the backend.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """Build the wheel, and return its name."""
    with tempfile.TemporaryDirectory() as scratch:
        name: str = maturin.build_wheel(scratch, config_settings, metadata_directory)
        command = _build_command(maturin.get_maturin_pep517_args(config_settings))
        _wheel("unpack", Path(scratch, name), "--dest", Path(scratch, "unpacked"))
        (root,) = Path(scratch, "unpacked").iterdir()
        scripts = root / f"{root.name}.data" / "scripts"
        scripts.mkdir(parents=True, exist_ok=True)
        shutil.copy(command, scripts)
        _wheel("pack", root, "--dest-dir", wheel_directory)
    return name


def _build_command(maturin_arguments: list[str]) -> Path:
    """Build the executable as maturin built the library, so that Cargo reuses the engine."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    for option in ("--target", "--target-dir", "--jobs", "--config"):
        parser.add_argument(option)
    shared = vars(parser.parse_known_args(maturin_arguments)[0])
    options = [f"--{key.replace('_', '-')}={value}" for key, value in shared.items() if value]
    # Naming both packages gives each dependency the features that it had for the library.
    targets = ["--package=trielog", "--package=trielog-python", "--bin=trielog"]
    build = ["cargo", "build", "--message-format=json-render-diagnostics", *targets, *options]
    messages = subprocess.run(build, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    (executable,) = filter(None, (json.loads(line).get("executable") for line in messages))
    return Path(executable)


def _wheel(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "wheel", *arguments], check=True)
