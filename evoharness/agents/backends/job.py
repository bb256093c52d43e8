"""A piece of work for a model or a command-line agent, in terms that fit every suite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Mapping[str, Any]
    """JSON Schema of the arguments."""
    call: Callable[[Mapping[str, Any], int], str]
    """Takes arguments that fit the schema, and the number of the turn, from 1."""
    changes_answer: bool = False
    """Such a tool runs even where it is called in the same turn as the answer is given."""


class ToolFault(Exception):
    """A tool cannot do what it was asked. The model is told the message."""


def object_schema(properties: Mapping[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required)}


@dataclass(frozen=True)
class Job:
    instructions: str
    """The harness's standing text, from the genome. It is the cached prefix of every request."""
    task: str
    answer: Mapping[str, str]
    """The text fields of the final answer, each with its description. The first is required."""
    answer_file: str = "ANSWER.txt"
    """Where a command-line agent leaves that first field."""
    key: str = ""
    """Unique to this job within a run and the same on resuming; stored replies are kept by it."""
    tools: Sequence[Tool] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """What a command-line agent, a hook or a script finds in its folder. A model has tools."""
    harness: Mapping[str, str] = field(default_factory=dict)
    """The value of a `files` gene."""
    max_turns: int = 8
    force_answer: bool = True
    """Whether the last turn is spent on a demand for the final answer."""
    notices: Mapping[int, str] = field(default_factory=dict)
    """Text to add to the conversation just before a given turn."""
    effort: str | None = None
    model: str | None = None
    """Set only where the user lets evolution choose among models."""
    evidence: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each gene, texts that must be in what the agent was really sent."""
    answer_is_code: bool = False
    """In a reply of plain text the answer is a block of code, or else the whole text."""
    answer_is_optional: bool = False
    """For a job whose tools may already have made the answer."""
    answer_schemas: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """JSON Schemas of any fields of the answer that are not text. These come back as JSON."""
    review: Callable[[Mapping[str, str]], str | None] | None = None
    """Says what is wrong with an answer, if anything. A model gets one chance to repair it."""
    checker: Callable[[str], tuple[bool, str]] | None = None
    """For a command-line agent to call on its answer file: whether that passes, and why."""


@dataclass(frozen=True)
class Work:
    outcome: Literal["answered", "timeout", "malformed", "inactive", "provider_error"]
    """`timeout`: out of turns, tokens or time."""
    answer: Mapping[str, str] = field(default_factory=dict)
    detail: str = ""
    turns: int = 0
    cost_usd: float = 0.0
    transcript: str = ""
    activation: str = ""
    """The stored proof that each gene reached the agent."""
    forced: bool = False
    """Whether a limit, and not the agent, decided when to answer."""

    def with_parts(self, parts: Sequence["Work"], title: str) -> "Work":
        """With the jobs that it asked for. If an outage cost it one, it has not had its trial."""
        whole = replace(
            self,
            cost_usd=self.cost_usd + sum(part.cost_usd for part in parts),
            transcript=f"\n\n[{title}]\n".join(part.transcript for part in (self, *parts)),
        )
        lost = next((part for part in parts if part.outcome == "provider_error"), None)
        return replace(whole, outcome="provider_error", detail=lost.detail) if lost else whole


class Agent(Protocol):
    """Picklable, and keeps nothing between jobs. Raises `StopRun` when no job can work."""

    @property
    def uses_tools(self) -> bool:
        """False for an agent that brings its own: tools, turn limits and notices do not bind it."""

    def work(self, job: Job) -> Work: ...
