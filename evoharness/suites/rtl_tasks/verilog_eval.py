"""VerilogEval: for each problem, NAME_prompt.txt, NAME_ref.sv and NAME_test.sv in one folder."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from evoharness.eda_flow.design import read_source
from evoharness.suites.rtl_tasks.problem import Problem, Unusable, family_of
from evoharness.suites.rtl_tasks.testbench import MARK, Testbench, without_dumps

_TOP = "TopModule"
_VERDICT = re.compile(r"Mismatches: %\d*d in %\d*d samples")


def find(path: Path) -> dict[str, Callable[[], Problem]]:
    """Of a whole checkout, the specification-to-RTL set: the other words the same problems anew."""
    folder = next(path.glob("dataset_spec-to-rtl"), path)
    names = (prompt.name.removesuffix("_prompt.txt") for prompt in folder.glob("*_prompt.txt"))
    return {name: partial(_read, folder, name) for name in names}


def _read(folder: Path, name: str) -> Problem:
    prompt, model, test = (
        read_source(folder / f"{name}_{part}") for part in ("prompt.txt", "ref.sv", "test.sv")
    )
    test, verdicts = _VERDICT.subn(f"{MARK} %0d %0d", without_dumps(test))
    if not verdicts:
        raise Unusable("its testbench prints no count of mismatches")
    return Problem(
        family=family_of(prompt),
        prompt=prompt,
        top=_TOP,
        targets=(f"{_TOP}.sv",),
        given={},
        reference={f"{_TOP}.sv": re.sub(r"\bRefModule\b", _TOP, model)},
        verifier=Testbench({"test.sv": test, "ref.sv": model}, "tb", _TOP),
    )
