"""Proves that each gene reached the agent, from what the agent was really sent."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evoharness.agents.backends.job import Job
from evoharness.runs.suite import digest

_QUOTED_CHARS = 80


@dataclass(frozen=True)
class Activation:
    proof: str
    """JSON: for each gene, where each of its texts was found."""
    missing: tuple[str, ...]

    @property
    def detail(self) -> str:
        return f"these genes did not reach the agent: {', '.join(self.missing)}"


def in_request(job: Job, sent: Mapping[str, Any], turn: int) -> Activation:
    """What the model itself wrote proves nothing, and a notice counts once it is due."""
    places = {"system": "\n".join(block["text"] for block in sent.get("system", ()))}
    for tool in sent.get("tools", ()):
        places[f"tool {tool['name']}"] = f"{tool['name']}\n{tool['description']}"
    for index, message in enumerate(sent["messages"]):
        if message["role"] == "user":
            places[f"message {index}"] = "\n".join(_said(job, b) for b in message["content"])
    later = [notice for due, notice in job.notices.items() if due > turn]
    evidence = {
        gene: [text for text in texts if not any(text in notice for notice in later)]
        for gene, texts in job.evidence.items()
    }
    found = _find(evidence, places)
    for gene, wanted, value in (
        ("model", job.model, sent["model"]),
        ("effort", job.effort, sent.get("output_config", {}).get("effort")),
    ):
        if wanted:
            found[gene] = [{"text": wanted, "in": "parameters" if wanted == value else None}]
    return _activation(found, sent)


def in_places(job: Job, places: Mapping[str, str]) -> Activation:
    return _activation(_find(job.evidence, places), places)


def _said(job: Job, block: Mapping[str, Any]) -> str:
    """A tool may echo the model, so of its result only a notice that it carries counts."""
    carried = (notice for notice in job.notices.values() if notice in block.get("content", ""))
    return "\n".join((block.get("text", ""), *carried))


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


def _activation(found: Mapping[str, list[dict[str, Any]]], sent: Mapping[str, Any]) -> Activation:
    missing = tuple(gene for gene, finds in found.items() if not all(f["in"] for f in finds))
    proof = {"sent_sha256": digest(sent), "missing": missing, "genes": found}
    return Activation(json.dumps(proof, indent=1), missing)
