"""A piece of work for a model or a command-line agent, in terms that fit every suite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Mapping[str, Any]
    """JSON Schema of the arguments."""
    call: Callable[[Mapping[str, Any], int], str]
    """Takes arguments that fit the schema, and the number of the turn, from 1."""


def object_schema(properties: Mapping[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required)}


@dataclass(frozen=True)
class Job:
    instructions: str
    """The harness's standing text, from the genome. It is the cached prefix of every request."""
    task: str
    answer: Mapping[str, str]
    """The text fields of the final answer, each with its description. The first is required."""
    answer_file: str
    """Where a command-line agent leaves that first field."""
    key: str
    """Unique to this job within a run and the same on resuming; stored replies are kept by it."""
    tools: Sequence[Tool] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """What a command-line agent finds in its folder, by relative path. A model has tools."""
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
    answer_is_code: bool = True
    """In a reply of plain text the answer is a block of code, or else the whole text."""
    answer_schemas: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """JSON Schemas of any fields of the answer that are not text. These come back as JSON."""
    review: Callable[[Mapping[str, str]], str | None] | None = None
    """Says what is wrong with an answer, if anything. A model gets one chance to repair it."""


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


class Agent(Protocol):
    """Picklable, and keeps nothing between jobs. Raises `StopRun` when no job can work."""

    @property
    def uses_tools(self) -> bool:
        """False for an agent that brings its own: tools, turn limits and notices do not bind it."""

    def work(self, job: Job) -> Work: ...
