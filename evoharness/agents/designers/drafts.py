"""The tools of a model that designs, and the drafts that they make within one attempt."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evoharness.agents.backends.job import Tool, object_schema
from evoharness.agents.designers import design_prompt
from evoharness.agents.designers.designer import Brief
from evoharness.agents.designers.submitted import design_id, guarded_tier1
from evoharness.eda_flow.judge import Judged
from evoharness.eda_flow.rewrites.cells.moves import CELL_MOVES
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.recipes import MOVES
from evoharness.eda_flow.rewrites.rewrite import rewrite

BEST = "best"

_MOVES = (*MOVES, *CELL_MOVES)

_DESIGN = {
    "type": "string",
    "description": f"The complete source, or the name of a draft, or `{BEST}`.",
}


@dataclass
class Drafts:
    """A draft has a name, so that the model need not pay to write it out again."""

    brief: Brief
    sources: dict[str, str] = field(default_factory=dict)
    certificates: dict[str, str] = field(default_factory=dict)
    """By the text that `rewrite` made, so that an edited draft has none."""
    last_passed: str | None = None

    def source(self, name_or_text: str) -> str:
        named = {**self.sources, BEST: self.brief.best.source}
        return named.get(name_or_text.strip().strip("`"), name_or_text)

    def certificate(self, source: str) -> str:
        best = self.brief.best
        return {**self.certificates, best.source: best.certificate}.get(source, "")

    def tier1(self, name_or_text: str) -> Judged:
        source = self.source(name_or_text)
        return guarded_tier1(self.brief.judge, source, self.certificate(source))

    def tools(self) -> dict[str, Tool]:
        count = {"type": "integer", "minimum": 1, "maximum": 10, "description": "3 by default."}
        names = {"type": "string", "enum": [move.name for move in _MOVES]}
        moves = {"type": "array", "items": names, "minItems": 1}
        tools = (
            Tool(
                "tier1_check",
                "Simulate a draft against the original and synthesise it. Gives the reason for a "
                "refusal, or else its frequency without wires and a name to submit it by.",
                object_schema({"verilog": _DESIGN}, "verilog"),
                self._tier1_check,
            ),
            Tool(
                "slow_paths",
                "List the slowest paths of the best design so far, or of a draft that has a name, "
                "cell by cell and in the source's own signal names.",
                object_schema({"count": count, "draft": {"type": "string"}}),
                self._slow_paths,
            ),
            Tool(
                "rewrite",
                "Apply netlist transformations to the best design so far, or to `verilog`. The "
                "result is a draft, which you check or submit by its name. The moves:\n"
                + "\n".join(f"- {m.name} ({m.family}): {m.description}" for m in _MOVES),
                object_schema({"moves": moves, "verilog": _DESIGN}, "moves"),
                self._rewrite,
            ),
        )
        return {tool.name: tool for tool in tools}

    def _tier1_check(self, arguments: Mapping[str, Any], _turn: int) -> str:
        source = self.source(arguments["verilog"])
        judged = self.tier1(source)
        if not judged.verdict.accepted:
            return f"Refused at {judged.verdict.stage}: {judged.verdict.reason}"
        if design_id(judged) != design_id(self.brief.best):
            self.last_passed = source
        timing, best = judged.timing, self.brief.best.tier1 or self.brief.best.timing
        return (
            f"Passed, as `{self._name(source)}`: {timing.fmax_mhz:.0f} MHz "
            f"({timing.label}; the best so far has {best.fmax_mhz:.0f}), {timing.cells} cells, "
            f"added latency {judged.verdict.latency}."
        )

    def _slow_paths(self, arguments: Mapping[str, Any], _turn: int) -> str:
        name = arguments.get("draft", BEST)
        if name != BEST and name not in self.sources:
            return f"There is no such draft. There are: {', '.join((BEST, *self.sources))}."
        judged = self.brief.best if name == BEST else self.tier1(name)
        if not judged.verdict.accepted:
            return f"{name} has no timing. It is refused: {judged.verdict.reason}"
        slowest = judged.timing.paths[: int(arguments.get("count", 3))]
        return "\n".join(map(design_prompt.path, slowest))

    def _rewrite(self, arguments: Mapping[str, Any], _turn: int) -> str:
        judge = self.brief.judge
        start = self.tier1(arguments.get("verilog", BEST))
        verdict = start.verdict
        if not verdict.accepted:
            return f"Only a correct design can be rewritten. This one is refused: {verdict.reason}"
        try:
            made = rewrite(
                judge.design,
                start.source,
                verdict.latency,
                arguments["moves"],
                judge.cache,
                start.certificate,
                judge.technology,
            )
        except NotApplicable as reason:
            return f"Not applicable: {reason}"
        self.certificates[made.source] = made.certificate
        return f"Made `{self._name(made.source)}` by {', '.join(made.moves)}."

    def _name(self, source: str) -> str:
        known = (name for name, text in self.sources.items() if text == source)
        name = next(known, f"draft_{len(self.sources) + 1}")
        self.sources[name] = source
        return name
