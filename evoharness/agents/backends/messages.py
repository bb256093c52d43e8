"""A request to a model and its reply, in terms that fit every provider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from genai_prices import Usage

Json = dict[str, Any]
Stop = Literal["done", "paused", "truncated", "refused", "unparsable", "full", "other"]
"""`full`: the context window is."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Prompt:
    """Our side of one turn."""

    results: tuple[ToolResult, ...] = ()
    texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    stop: Stop
    text: str = ""
    calls: Sequence[Call] = ()
    thinking: str = ""
    why: str = ""
    """What the provider says of an unusual stop."""
    usage: Usage | None = None
    billed_usd: float = 0.0
    """What a gateway says that it charged."""
    returned: Json = field(default_factory=dict)
    """The reply as its provider wants it back in later requests."""


@dataclass(frozen=True)
class Request:
    model: str
    max_tokens: int
    instructions: str
    tools: Sequence[ToolSpec]
    effort: str | None
    turns: Sequence[Prompt | Reply] = ()


@dataclass(frozen=True)
class Paid:
    """A reply, with its request as that was read back from the wire."""

    sent: Request
    reply: Reply
    cost_usd: float
    """What it cost when it first arrived."""
