"""A patch for a public core, as its reviewer would try it. $VERILATOR names the linter."""

from __future__ import annotations

import os
import re
import subprocess
from collections import Counter
from pathlib import Path


def run(*words: object, cwd: Path, shell: bool = False) -> subprocess.CompletedProcess[str]:
    argv = words[0] if shell else [*map(str, words)]
    return subprocess.run(argv, cwd=cwd, shell=shell, capture_output=True, text=True, check=False)


def options(core: dict, parameter: str) -> list[str]:
    return [
        *(f"-I{folder}" for folder in core["include_dirs"]),
        *(f"-D{name}={value}" for name, value in core["defines"].items()),
        *(f"{parameter}{name}={value}" for name, value in core["parameters"].items()),
    ]


def lint(core: dict, tree: Path) -> Counter[str]:
    """How many warnings and errors there are of each kind."""
    own = {name: value for name, value in core["parameters"].items() if "." not in name}
    flags = ["--lint-only", "-Wall", "-Wno-fatal", "--no-timing", "--top-module", core["top"]]
    flags += options(core | {"parameters": own}, "-G")
    said = run(os.environ.get("VERILATOR", "verilator"), *flags, *core["files"], cwd=tree).stderr
    return Counter(re.findall(r"(?m)^%(?:Warning-)?([\w-]+): \S+:\d+", said))


def review(core: dict, tree: Path, patch: Path) -> tuple[str, str]:
    """Applies the patch. Gives the lint that is new, and how the authors' testbench ends."""
    before = lint(core, tree)
    if run("git", "apply", patch, cwd=tree).returncode:
        return "DOES NOT APPLY", ""
    new = ", ".join(f"{n} {kind}" for kind, n in (lint(core, tree) - before).items()) or "none"
    if not core["testbench"]:
        return new, "none"
    return new, "FAILS" if run(core["testbench"], cwd=tree, shell=True).returncode else "passes"
