"""Proves that each gene reached the agent, from what the agent was really sent."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evoharness.agents.backends.job import Job
from evoharness.agents.backends.messages import Prompt, Request
from evoharness.runs.suite import digest

_QUOTED_CHARS = 80

Finds = Mapping[str, list[dict[str, Any]]]
"""For each gene, where each of its texts was found."""


@dataclass(frozen=True)
class Activation:
    found: Finds
    searched: Mapping[str, str]

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(gene for gene, finds in self.found.items() if not all(f["in"] for f in finds))

    @property
    def detail(self) -> str:
        return f"these genes did not reach the agent: {', '.join(self.missing)}"

    def proof(self, hooks: Iterable[Mapping[str, Any]] = ()) -> str:
        """As JSON, with how often each hook ran."""
        fields = {"sent_sha256": digest(self.searched), "missing": self.missing}
        return json.dumps(fields | {"genes": self.found, "hooks": list(hooks)}, indent=1)


def in_request(job: Job, sent: Request, turn: int) -> Activation:
    """What the model itself wrote proves nothing, and a notice counts once it is due."""
    places = {"system": sent.instructions}
    places |= {f"tool {tool.name}": f"{tool.name}\n{tool.description}" for tool in sent.tools}
    prompts = (prompt for prompt in sent.turns if isinstance(prompt, Prompt))
    places |= {f"message {index}": _said(job, prompt) for index, prompt in enumerate(prompts)}
    later = [notice for due, notice in job.notices.items() if due > turn]
    evidence = {
        gene: [text for text in texts if not any(text in notice for notice in later)]
        for gene, texts in job.evidence.items()
    }
    found = _find(evidence, places)
    for gene, wanted, value in (
        ("model", job.model, sent.model),
        ("effort", job.effort, sent.effort),
    ):
        if wanted:
            found[gene] = [{"text": wanted, "in": "parameters" if wanted == value else None}]
    return Activation(found, places)


def in_places(job: Job, places: Mapping[str, str]) -> Activation:
    return Activation(_find(job.evidence, places), places)


def _said(job: Job, prompt: Prompt) -> str:
    """A tool may echo the model, so of its result only a notice that it carries counts."""
    carried = (n for n in job.notices.values() if any(n in r.text for r in prompt.results))
    return "\n".join((*prompt.texts, *carried))


def _find(
    evidence: Mapping[str, Sequence[str]], places: Mapping[str, str]
) -> dict[str, list[dict[str, Any]]]:
    return {
        gene: [
            {
                "text": text[:_QUOTED_CHARS],
                "chars": len(text),
                "in": next((place for place, whole in places.items() if text in whole), None),
            }
            for text in texts
        ]
        for gene, texts in evidence.items()
    }
