"""The tools of a model that designs, and the drafts that they make within one attempt."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evoharness.agents.backends.job import Tool, object_schema
from evoharness.agents.designers import design_prompt
from evoharness.agents.designers.designer import Brief
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.recipes import MOVES
from evoharness.eda_flow.rewrites.rewrite import rewrite

BEST = "best"

_DESIGN = {
    "type": "string",
    "description": f"The complete source, or the name of a draft, or `{BEST}`.",
}


@dataclass
class Drafts:
    """A draft has a name, so that the model need not pay to write it out again."""

    brief: Brief
    sources: dict[str, str] = field(default_factory=dict)
    last_passed: str | None = None

    def source(self, name_or_text: str) -> str:
        named = {**self.sources, BEST: self.brief.best.source}
        return named.get(name_or_text.strip().strip("`"), name_or_text)

    def tools(self) -> dict[str, Tool]:
        count = {"type": "integer", "minimum": 1, "maximum": 10, "description": "3 by default."}
        names = {"type": "string", "enum": [move.name for move in MOVES]}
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
                + "\n".join(f"- {m.name} ({m.family}): {m.description}" for m in MOVES),
                object_schema({"moves": moves, "verilog": _DESIGN}, "moves"),
                self._rewrite,
            ),
        )
        return {tool.name: tool for tool in tools}

    def _tier1_check(self, arguments: Mapping[str, Any], _turn: int) -> str:
        judged = self.brief.judge.tier1(self.source(arguments["verilog"]))
        if not judged.verdict.accepted:
            return f"Refused at {judged.verdict.stage}: {judged.verdict.reason}"
        if judged.source != self.brief.best.source:
            self.last_passed = judged.source
        timing, best = judged.timing, self.brief.best.tier1 or self.brief.best.timing
        return (
            f"Passed, as `{self._name(judged.source)}`: {timing.fmax_mhz:.0f} MHz "
            f"({timing.label}; the best so far has {best.fmax_mhz:.0f}), {timing.cells} cells, "
            f"added latency {judged.verdict.latency}."
        )

    def _slow_paths(self, arguments: Mapping[str, Any], _turn: int) -> str:
        name = arguments.get("draft", BEST)
        if name != BEST and name not in self.sources:
            return f"There is no such draft. There are: {', '.join((BEST, *self.sources))}."
        judged = self.brief.best if name == BEST else self.brief.judge.tier1(self.sources[name])
        if not judged.verdict.accepted:
            return f"{name} has no timing. It is refused: {judged.verdict.reason}"
        slowest = judged.timing.paths[: int(arguments.get("count", 3))]
        return "\n".join(map(design_prompt.path, slowest))

    def _rewrite(self, arguments: Mapping[str, Any], _turn: int) -> str:
        judge = self.brief.judge
        verdict = judge.tier1(self.source(arguments.get("verilog", BEST))).verdict
        if not verdict.accepted:
            return f"Only a correct design can be rewritten. This one is refused: {verdict.reason}"
        try:
            made = rewrite(
                judge.design, verdict.screened, verdict.latency, arguments["moves"], judge.cache
            )
        except NotApplicable as reason:
            return f"Not applicable: {reason}"
        return f"Made `{self._name(made.source)}` by {', '.join(made.moves)}."

    def _name(self, source: str) -> str:
        known = (name for name, text in self.sources.items() if text == source)
        name = next(known, f"draft_{len(self.sources) + 1}")
        self.sources[name] = source
        return name
