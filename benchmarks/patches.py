"""`init` and `optimize` on public cores, then each patch as its reviewer would try it.

python -m benchmarks.patches CORES.json OUT [NAME ...] [key=value ...]

CORES.json lists objects with `name`, `dir` (a checkout), `top`, `files`, `include_dirs`, `defines`,
`parameters`, and `testbench`: null, or a shell command that passes in a copy of that checkout.
$VERILATOR names the linter.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

COLUMNS = (
    "Core", "Lines", "Before MHz", "After MHz", "Area", "Added", "Replaced", "Overridden",
    "New lint", "Testbench",
)  # fmt: skip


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


def overridden(patch: str, tree: Path) -> int:
    """The original lines that still assign a signal which generated logic then assigns."""
    count = 0
    for file, changes in re.findall(r"(?ms)^\+\+\+ b/(\S+)(.*?)(?=^--- a/|\Z)", patch):
        names = set(re.findall(r"== \w+\)[\s+]+(\w+) <?=", changes))
        lines = (tree / file).read_text(errors="replace").splitlines()
        count += sum(
            bool(names & {*re.findall(r"(\w+)\s*(?:\[[^;]*?\]\s*)?<?=[^=]", n)}) for n in lines
        )
    return count


def measure(core: dict, out: Path, overrides: list[str]) -> list[object]:
    tree, design, faster = out / "tree", out / "design", out / "faster"
    shutil.copytree(core["dir"], tree, symlinks=True)
    tool = sys.executable, "-m", "evoharness"
    init = ["init", *core["files"], "--top", core["top"], "--out", design, *options(core, "-P")]
    for words in (init, ["optimize", design, "--out", faster, *overrides]):
        if (done := run(*tool, *words, cwd=tree)).returncode:
            return [f"{words[0]} refused it: {done.stderr.strip().splitlines()[-1][:200]}"]
    summary = json.loads((faster / "summary.json").read_text())
    [best], patch = summary["best_designs"].values(), summary["patch"]
    lines = sum(len((tree / file).read_bytes().splitlines()) for file in core["files"])
    row: list[object] = [f"{lines:,}", f"{best['baseline_fmax_mhz']:,.0f}"]
    if not summary["improved"]:
        return [*row, "no gain"]
    row += [f"{best['fmax_mhz']:,.0f}", f"{best['area_um2'] / best['baseline_area_um2'] - 1:+.0%}"]
    text = (faster / "changes.patch").read_text(errors="replace")
    row += [f"{patch['added']:,}", patch["removed"], overridden(text, tree)]
    before = lint(core, tree)
    if run("git", "apply", faster / "changes.patch", cwd=tree).returncode:
        return [*row, "DOES NOT APPLY"]
    row.append(
        ", ".join(f"{n} {kind}" for kind, n in (lint(core, tree) - before).items()) or "none"
    )
    if not core["testbench"]:
        return [*row, "none"]
    return [*row, "FAILS" if run(core["testbench"], cwd=tree, shell=True).returncode else "passes"]


def main() -> None:
    listing, out, *rest = sys.argv[1:]
    cores = {core["name"]: core for core in json.loads(Path(listing).read_text())}
    overrides = [word for word in rest if "=" in word]
    print(f"| {' | '.join(COLUMNS)} |\n|---|{'--:|' * 7}---|---|")
    for name in [word for word in rest if "=" not in word] or cores:
        row = measure(cores[name], Path(out, name).absolute(), overrides)
        print(f"| `{name}` | {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
