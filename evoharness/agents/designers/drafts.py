"""The tools that check, time and rewrite what a model is working on, within one attempt."""

import re
from collections.abc import Mapping
from typing import Any

from evoharness.agents.backends.job import Tool, ToolFault, object_schema
from evoharness.agents.designers.designer import Brief
from evoharness.agents.designers.slow_source import SlowSource
from evoharness.agents.designers.submitted import design_id, guarded_tier1
from evoharness.agents.designers.workspace import Draft, Workspace
from evoharness.eda_flow.design import name_latency
from evoharness.eda_flow.judge import Judged
from evoharness.eda_flow.rewrites.cells.moves import CELL_MOVES
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.recipes import MOVES
from evoharness.eda_flow.rewrites.rewrite import Rewritten, rewrite
from evoharness.errors import UsageError

BEST = "best"
INSTEAD = (
    "Leave this out to use the files as you have edited them. Or give a whole design in their "
    f"place; or, to go back, `{BEST}` or the name of a draft that passed."
)

_MOVES = (*MOVES, *CELL_MOVES)


class Drafts:
    def __init__(self, brief: Brief, *, one_file: bool = False) -> None:
        self._brief, self._judge = brief, brief.judge
        written = brief.readable or (brief.start if brief.moves else brief.best).source
        self.best = Draft(written, brief.moves)
        self.workspace = Workspace(brief.judge.design, self.best, one_file=one_file)
        self._named = {BEST: self.best}
        self.last_passed: Draft | None = None

    def current(self, instead: str = "") -> Draft:
        """Raises `ToolFault` if the files cannot be read. `instead` is as in `INSTEAD`."""
        name = instead.strip().strip("`")
        if name in self._named:
            self.workspace.load(self._named[name])
        elif re.fullmatch(r"draft_\d+", name):
            raise ToolFault(f"There is no {name}. There are: {', '.join(self._named)}.")
        # Beside edits, a text that lacks the top module only quotes one of them.
        elif name and (self._has_top(instead) or self._joined() == self.best):
            self.workspace.load(Draft(instead, self.workspace.recipe))
        return self._joined()

    def written(self, draft: Draft) -> Judged:
        """Without its recipe."""
        return self._known(draft) or guarded_tier1(self._judge, draft.text)

    def certificate(self, draft: Draft) -> str:
        """An edited text has none."""
        return known.certificate if (known := self._known(draft)) else ""

    def rewritten(self, draft: Draft) -> Rewritten:
        """Raises `NotApplicable`."""
        judge, start = self._judge, self.written(draft)
        if not start.verdict.accepted:
            raise NotApplicable(f"the files themselves are refused. {self._reason(start)}")
        made_from = judge.design, start.source, start.verdict.latency
        return rewrite(*made_from, draft.recipe, judge.cache, start.certificate, judge.technology)

    def judged(self, draft: Draft) -> Judged:
        """Raises `ToolFault` if the recipe does not apply."""
        if draft == self.best:
            return self._brief.best
        if not (written := self.written(draft)).verdict.accepted or not draft.recipe:
            return written
        try:
            made = self.rewritten(draft)
        except NotApplicable as reason:
            raise ToolFault(f"The recipe does not apply to the files: {reason}") from None
        return guarded_tier1(self._judge, made.source, made.certificate, made.moves)

    def check(self, instead: str = "") -> tuple[bool, str]:
        try:
            judged = self.judged(draft := self.current(instead))
        except ToolFault as fault:
            return False, str(fault)
        if not judged.verdict.accepted:
            return False, f"Refused at {judged.verdict.stage}: {self._reason(judged)}"
        timing, best = judged.quick_timing, self._brief.best.quick_timing
        if design_id(judged) == design_id(self._brief.best):
            return False, "It synthesises to the netlist of the best design so far."
        self.last_passed = draft
        known = (name for name, named in self._named.items() if named == draft)
        self._named[name := next(known, f"draft_{len(self._named)}")] = draft
        return True, (
            f"Passed, as `{name}`: {timing.fmax_mhz:.0f} MHz and {timing.area_um2:.0f} um2 "
            f"({timing.label}; by that measure the best so far has {best.fmax_mhz:.0f} and "
            f"{best.area_um2:.0f}), with added latency {name_latency(judged.verdict.latency)}."
        )

    def slow_paths(self, count: int) -> str:
        """Raises `ToolFault`."""
        judged = self.judged(draft := self.current())
        if not judged.verdict.accepted:
            raise ToolFault(f"It has no timing, since it is refused: {self._reason(judged)}")
        source = SlowSource(self._judge, self.workspace.source)
        if not draft.recipe:
            return source.describe(judged.timing, count)
        written = self.written(draft).timing
        return (
            f"After the recipe:\n{source.describe(judged.timing, count, with_lines=False)}\n"
            f"In the files as they are written, which alone run at {written.fmax_mhz:.0f} MHz:\n"
            f"{source.describe(written, count)}"
        )

    def tools(self) -> dict[str, Tool]:
        count = {"type": "integer", "minimum": 1, "maximum": 10, "description": "3 by default."}
        moves = {"type": "array", "items": {"type": "string", "enum": [m.name for m in _MOVES]}}
        ends = {"type": "array", "items": {"type": "string", "pattern": r"^[^\s,]+$"}}
        tools = (
            Tool(
                "tier1_check",
                "Prove the files, with any recipe, against the original, and synthesise them. "
                "Gives the reason for a refusal, or else the frequency without wires.",
                object_schema({"verilog": {"type": "string", "description": INSTEAD}}),
                lambda arguments, _: self.check(arguments.get("verilog", ""))[1],
                changes_answer=True,
            ),
            Tool(
                "slow_paths",
                "List the slowest paths of the files as they are now, one for each signal at "
                "which they end, with the lines that take the most time.",
                object_schema({"count": count}),
                lambda arguments, _: self.slow_paths(int(arguments.get("count", 3))),
            ),
            Tool(
                "rewrite",
                "Set the recipe: netlist moves that are applied on top of the files whenever they "
                "are checked or submitted. The files stay as they are, and you can go on editing "
                "them. This replaces any earlier recipe; no moves clears it. `at` confines it to "
                "the logic before some signals, as a large design or one with a memory needs. "
                "The moves:\n"
                + "\n".join(f"- {m.name} ({m.family}): {m.description}" for m in _MOVES),
                object_schema({"moves": moves, "at": ends}, "moves"),
                self._rewrite,
                changes_answer=True,
            ),
        )
        return {tool.name: tool for tool in tools}

    def _rewrite(self, arguments: Mapping[str, Any], _turn: int) -> str:
        places = [f"at:{end}" for end in arguments.get("at", ())]
        recipe = (*arguments["moves"], *places) if arguments["moves"] else ()
        try:
            made = self.rewritten(Draft(self.current().text, recipe)) if recipe else None
        except NotApplicable as reason:
            raise ToolFault(f"The recipe is unchanged, since {reason}") from None
        self.workspace.recipe = made.moves if made else ()
        if made is None:
            return "The recipe is cleared."
        latency = name_latency(made.latency)
        return f"The recipe is now {', '.join(made.moves)}, for an added latency of {latency}."

    def _known(self, draft: Draft) -> Judged | None:
        known = (self._brief.start, self._brief.best)
        return next((judged for judged in known if judged.source == draft.text), None)

    def _joined(self) -> Draft:
        try:
            return self.workspace.draft
        except UsageError as error:
            raise ToolFault(f"The files cannot be read: {error}") from None

    def _has_top(self, text: str) -> bool:
        return bool(re.search(rf"\bmodule\s+\\?{re.escape(self._judge.design.top)}\b", text))

    def _reason(self, refused: Judged) -> str:
        """The gate counts the lines of the joined text."""
        return self.workspace.source.locate(refused.verdict.reason)
