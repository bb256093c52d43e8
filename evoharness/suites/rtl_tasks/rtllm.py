"""RTLLM: a folder a problem, with design_description.txt, testbench.v and verified_*.v."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from evoharness.eda_flow.design import read_source
from evoharness.eda_flow.frontend.verilog import STRING
from evoharness.suites.rtl_tasks.problem import Problem, Unusable, family_of
from evoharness.suites.rtl_tasks.testbench import MARK, Testbench, without_comments, without_dumps

_DESCRIPTION = "design_description.txt"
_VERDICT = re.compile(r"=*\s*Your Design Passed\s*=*")
_LOOP = re.compile(r"\b(?:repeat|for|while)\s*\((?:[^()]|\([^()]*\))*\)\s*begin\b")
_MODULE = re.compile(r"\bmodule\s+(\w+)")


def find(path: Path) -> dict[str, Callable[[], Problem]]:
    """A problem is named after its folder, and by its whole path if another has that name."""
    readers: dict[str, Callable[[], Problem]] = {}
    for folder in sorted(description.parent for description in path.rglob(_DESCRIPTION)):
        name = folder.resolve().name
        name = folder.relative_to(path).as_posix() if name in readers else name
        readers[name] = partial(_read, folder)
    return readers


def _read(folder: Path) -> Problem:
    prompt = read_source(folder / _DESCRIPTION)
    test = without_dumps(without_comments(read_source(folder / "testbench.v")))
    test, verdicts = _VERDICT.subn(f"{MARK} 0 1", _strict(_without_breaks(test)))
    solutions = sorted(folder.glob("verified_*.v"))
    roots = _unused_modules(test)
    if not verdicts or not roots or len(solutions) != 1:
        raise Unusable("it needs one verified_*.v, and a testbench that prints the pass line")
    solution = without_comments(read_source(solutions[0]))
    written = _unused_modules(solution)
    names = [folder.resolve().name, *(name.removeprefix("verified_") for name in written)]
    top = next((name for name in names if _instantiates(test, name)), None)
    if top is None:
        raise Unusable("its testbench instantiates no module of the problem's name")
    if top not in written:
        solution = re.sub(r"\bmodule\s+verified_\w+", f"module {top}", solution, count=1)
    # Of the folder, the testbench gets only what it names, which is never the solution.
    quoted = {text[1:-1] for text in re.findall(STRING, test)}
    data = {path.name: read_source(path) for path in folder.iterdir() if path.name in quoted}
    return Problem(
        family=family_of(prompt),
        prompt=prompt,
        top=top,
        targets=(f"{top}.v",),
        given={},
        reference={f"{top}.v": solution},
        verifier=Testbench({"testbench.v": test}, roots[0], top, data, lenient=True),
    )


def _strict(test: str) -> str:
    """`if (got != wanted) error` lets every unknown value through, and `!==` does not."""
    return re.sub(rf"({STRING})|(?<![=!<>])[=!]=(?![=?])", lambda m: m[1] or f"{m[0]}=", test)


def _without_breaks(test: str) -> str:
    """Icarus 11 has no `break`, so its loop is put in a block that can be disabled."""
    for start in reversed([loop.start() for loop in _LOOP.finditer(test)]):
        depth = 0
        for word in re.finditer(r"\b(?:(begin)|end)\b", test[start:]):
            depth += 1 if word[1] else -1
            if depth == 0:
                end = start + word.end()
                loop, breaks = re.subn(r"\bbreak\b", f"disable loop_{start}", test[start:end])
                if breaks:
                    test = f"{test[:start]}begin : loop_{start} {loop} end{test[end:]}"
                break
    return test


def _unused_modules(source: str) -> list[str]:
    return [name for name in _MODULE.findall(source) if not _instantiates(source, name)]


def _instantiates(source: str, module: str) -> bool:
    return bool(re.search(rf"\b{re.escape(module)}\s*(?:#|\s\w+\s*\()", _MODULE.sub("", source)))
