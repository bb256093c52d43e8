"""Turns the Tcl of an SDC into its plain commands, in a safe interpreter inside OpenSTA.

The script only asks, and Python answers. It is run again until the answers no longer change, so a
query may use the results of others.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from evoharness.eda_flow.tools.opensta import run_opensta
from evoharness.eda_flow.tools.process import ToolError
from evoharness.errors import UsageError

_CPU_LIMIT_S = 20
_MOST_RUNS = 16


class Call(NamedTuple):
    line: int
    words: tuple[str, ...]
    """The command and its arguments, or the message of an error."""
    is_error: bool = False


def evaluate(text: str, answer: Callable[[list[Call]], Sequence[Sequence[str]]]) -> None:
    """`answer` gives each call's result, as a list. Its last use is on the script's true calls."""
    answers: dict[str, Sequence[str]] = {}
    for _ in range(_MOST_RUNS):
        calls = _run(text, answers)
        found, clocks = {}, 0
        for call, result in zip(calls, answer(calls), strict=True):
            if result:
                found[f"{clocks}:{','.join(word.encode().hex() for word in call.words)}"] = result
            clocks += not call.is_error and call.words[0].startswith("create_")
        if found == answers:
            return
        answers = found
    raise UsageError(f"The SDC's queries depend on each other over {_MOST_RUNS} deep.")


def _run(text: str, answers: Mapping[str, Sequence[str]]) -> list[Call]:
    lines = ["set answers {}"]
    for key, words in answers.items():
        coded = " ".join(word.encode().hex() for word in words)
        lines.append(f"dict set answers {key} [lmap word {{{coded}}} {{binary decode hex $word}}]")
    script = "\n".join([*lines, Path(__file__).with_suffix(".tcl").read_text()])
    run = run_opensta(script, {"user.sdc": text}, _CPU_LIMIT_S)
    if run.timed_out:
        raise UsageError(f"The SDC does not end within {_CPU_LIMIT_S} CPU-seconds.")
    if run.returncode != 0:
        raise ToolError(f"OpenSTA's Tcl failed on the SDC: {run.output[-500:].strip()}")
    calls = []
    for row in run.written["calls.txt"].decode().splitlines():
        kind, line, coded = row.split(" ")
        words = tuple(bytes.fromhex(word).decode(errors="replace") for word in coded.split(","))
        calls.append(Call(int(line), words, kind == "error"))
    return calls
