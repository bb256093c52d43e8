"""A model that reads a harness's results and proposes typed edits to its genome."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evoharness.agents.backends.job import Agent, Job, Tool, object_schema
from evoharness.agents.backends.settings import ProposerSettings
from evoharness.agents.proposer import proposer_prompt
from evoharness.agents.proposer.edits import resolved_edits
from evoharness.search.genome.genes import Files, InvalidGenome
from evoharness.search.proposer import Evidence, Proposal

_PAGE_CHARS = 8000
_ANSWER = {
    "edits": "The edits to the first parent, in order. `set` replaces a gene's value or, with "
    "`key`, one weight, one text of a mapping or one file. `add` and `remove` take one item of a "
    "subset or of a list of texts as `value`; `remove` with `key` drops that key. `replace` puts "
    "`value` in the place of `old` within a text or a file. `take` copies a gene, or its `key`, "
    "from the second parent.",
    "rationale": "The failure that you saw, and why these edits remove it.",
}
_UNSHOWN = ("cpu_s", "design_id", "certificate", "activation")
"""Times differ between a run and its replay, whose requests must be the same. The others say
nothing to a reader."""


@dataclass(frozen=True)
class ModelProposer:
    agent: Agent
    settings: ProposerSettings
    job: str = ""
    """What the agent whose harness it improves has to do."""

    def propose(self, evidence: Evidence) -> Proposal:
        def review(answer: Mapping[str, str]) -> str | None:
            try:
                return evidence.check(resolved_edits(answer.get("edits", "[]"), evidence.parents))
            except InvalidGenome as error:
                return str(error)

        work = self.agent.work(
            Job(
                instructions=proposer_prompt.instructions(evidence.space, self.job),
                task=proposer_prompt.task(evidence, self.settings.max_evidence_chars),
                answer=_ANSWER,
                key=evidence.key,
                tools=_tools(evidence),
                max_turns=self.settings.max_turns,
                effort=self.settings.effort,
                answer_schemas={"edits": _edits_schema(evidence)},
                review=review,
            )
        )
        # Edits that the review refused go back too: the engine records them as blocked.
        try:
            edits = resolved_edits(work.answer.get("edits", "[]"), evidence.parents)
        except InvalidGenome:
            edits = []
        rationale = work.answer.get("rationale", "") if edits else f"{work.outcome}: {work.detail}"
        return Proposal(rationale[:2000], edits, work.cost_usd, work.transcript)


def _edits_schema(evidence: Evidence) -> dict[str, Any]:
    properties = {
        "gene": {"type": "string", "enum": list(evidence.space.live)},
        "op": {"type": "string", "enum": ["set", "add", "remove", "replace", "take"]},
        "value": {"description": "Of the gene's own type: a number as a number, a list as a list."},
        "key": {"type": "string"},
        "old": {"type": "string"},
    }
    return {"type": "array", "items": object_schema(properties, "gene", "op"), "minItems": 1}


def _tools(evidence: Evidence) -> list[Tool]:
    trials = {trial["id"]: trial for parent in evidence.parents for trial in parent.trials}

    def read_attempts(arguments: Mapping[str, Any], _turn: int) -> str:
        if (trial := trials.get(arguments["trial"])) is None:
            return f"No such trial is open to you. These are: {sorted(trials)}"
        attempts = [{k: v for k, v in a.items() if k not in _UNSHOWN} for a in trial["attempts"]]
        lines = (json.dumps(attempt, sort_keys=True) for attempt in attempts)
        return _page("\n".join((f"{trial['outcome']}: {trial['detail']}", *lines)), arguments)

    def read_text(arguments: Mapping[str, Any], _turn: int) -> str:
        try:
            return _page(evidence.read_text(arguments["id"]), arguments)
        except KeyError:
            return "No such text is open to you. Take its id from read_attempts."

    def schema(name: str, **rules: object) -> dict[str, Any]:
        return object_schema({name: rules, "offset": {"type": "integer", "minimum": 0}}, name)

    files = {
        f"{parent.id}/{path}": text
        for parent in evidence.parents
        for name, gene in evidence.space.live.items()
        if isinstance(gene, Files)
        for path, text in parent.genome[name].items()
    }
    read_file = Tool(
        "read_file",
        "Read a file of a parent's harness.",
        schema("path", type="string", enum=list(files)),
        lambda arguments, _: _page(files[arguments["path"]], arguments),
    )
    return [
        *([read_file] if files else []),
        Tool(
            "read_attempts",
            "Read the attempts of one of the parents' latest trials, with the ids of their texts.",
            schema("trial", type="integer"),
            read_attempts,
        ),
        Tool(
            "read_text",
            "Read an attempt's transcript or source by its id.",
            schema("id", type="string", pattern="^[0-9a-f]{32}$"),
            read_text,
        ),
    ]


def _page(text: str, arguments: Mapping[str, Any]) -> str:
    start = int(arguments.get("offset", 0))
    end = start + _PAGE_CHARS
    more = f"\n[{len(text)} characters in all; go on from offset {end}]" if end < len(text) else ""
    return text[start:end] + more
