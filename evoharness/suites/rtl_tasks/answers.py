"""From the one text that an agent hands in to the files that a simulator may read."""

import re

from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.refusal import Refusal
from evoharness.suites.rtl_tasks.problem import Files, Problem

_HEADING = re.compile(r"^[ \t]*// ?file: *(.*?)[ \t\r]*$", re.M | re.I)
_TIMESCALE = re.compile(
    r"^\ufeff?[ \t]*(`timescale +10{0,2} ?[munpf]?s */ *10{0,2} ?[munpf]?s)", re.M
)


def answer_format(problem: Problem) -> str:
    if len(problem.targets) == 1:
        return f"The whole text of {problem.targets[0]}."
    return (
        f"The whole text of each of {', '.join(problem.targets)} that you write or change, "
        "each below a line `// file: ITS_PATH`."
    )


def as_files(answer: str, problem: Problem) -> Files:
    """Only targets can be written. Raises `Refusal`."""
    if len(problem.targets) == 1:
        return {problem.targets[0]: answer}
    _, *parts = _HEADING.split(answer)
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    if not files or not files.keys() <= set(problem.targets):
        raise Refusal("source", f"The answer must be in this form: {answer_format(problem)}")
    unchanged = {name: problem.given.get(name, "") for name in problem.targets}
    return unchanged | {name: text.removeprefix("\n") for name, text in files.items()}


def screened(files: Files, also_allowed: frozenset[str] = frozenset()) -> Files:
    """The files without any way to read, write or print. Raises `Refusal`."""
    safe = {}
    for name, text in files.items():
        try:
            safe[name] = _with_timescale(text, screen(text, also_allowed=also_allowed)) + "\n"
        except Refusal as refusal:
            raise Refusal(refusal.stage, f"{name}: {refusal}") from None
    return safe


def _with_timescale(source: str, safe: str) -> str:
    """The screen drops all directives, but a cocotb harness may rely on the design's time unit."""
    timescale = _TIMESCALE.search(source)
    first, _, rest = safe.partition("\n")
    # It needs a line to itself. Taking a blank one keeps the line numbers in messages right.
    return f"{timescale[1]}\n{rest}" if timescale and not first.strip() else safe
