"""What conf/agent/ and conf/proposer/ may hold. Quick to import: the SDK is not loaded here."""

import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from evoharness.declared import Declared

Effort = Literal["low", "medium", "high", "xhigh", "max"]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")


class GivenPrice(Declared):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    """Left unset, the price of input: no discount is assumed."""
    cache_write: float | None = Field(default=None, ge=0)
    """For five minutes. Left unset, 1.25 times the price of input."""
    cache_write_1h: float | None = Field(default=None, ge=0)
    """Left unset, twice the price of input."""


class ClaudeSettings(Declared):
    """The API and its models. No key is ever a setting: the SDK reads it from the environment."""

    base_url: str | None = Field(default=None, pattern=r"^https?://[^/@\s]+(/\S*)?$")
    prices: dict[str, GivenPrice] = Field(default_factory=dict)
    retries: int = Field(default=4, ge=0)
    backoff_s: float = Field(default=1.0, ge=0)
    """The first wait between tries; each later one is twice as long."""
    deadline_s: float = Field(default=1200.0, gt=0)
    """For one reply."""
    replay: Path | None = None
    """An earlier run whose stored replies answer every request. Nothing is sent."""
    name: Literal["claude"] = "claude"
    model: str = "claude-sonnet-5-6"
    models: tuple[str, ...] = ()
    """Others that evolution may choose in place of `model`."""
    max_tokens: int = Field(default=32_000, ge=1)
    """Of one reply, thinking included."""
    max_job_tokens: int = Field(default=200_000, ge=1)
    """Once one job has read afresh and written this many, its next turn is its last."""

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.model, *self.models)))

    def with_model_gene(self, declaration: Mapping[str, Any]) -> dict[str, Any]:
        """A declaration of genes in which `model` is one only if the user listed several."""
        genes = {name: gene for name, gene in declaration["genes"].items() if name != "model"}
        if len(self.choices) > 1:
            genes["model"] = {
                "kind": "choice",
                "description": "Which model does the work.",
                "options": list(self.choices),
                "seed": self.model,
            }
        return {**declaration, "genes": genes}


class RewriterSettings(Declared):
    name: Literal["rewriter"]


class CommandSettings(Declared):
    model_config = Declared.model_config | {"coerce_numbers_to_str": True}

    name: Literal["command"] = "command"
    command: tuple[str, ...] = ()
    """A list of words, or one text that is split as a shell would. No shell runs it."""
    env: tuple[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], ...] = ()
    """The names of the environment variables that the command may see."""
    deadline_s: float = Field(default=900.0, gt=0)
    instruction_files: tuple[FileName, ...] = Field(default=INSTRUCTION_FILES, min_length=1)
    replay: Path | None = None
    """An earlier run whose stored results stand in for the command."""

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, command: object) -> object:
        return shlex.split(command) if isinstance(command, str) else command

    @field_validator("command")
    @classmethod
    def _anchor(cls, command: tuple[str, ...]) -> tuple[str, ...]:
        """The command runs in a folder of its own, where `./agent.sh` would mean nothing."""
        if command and "/" in command[0] and shutil.which(command[0]):
            return (str(Path(command[0]).absolute()), *command[1:])
        return command


class ProposerSettings(Declared):
    enabled: bool | None = None
    """Left unset, the proposer runs with agent=claude and with no other agent."""
    model: str | None = None
    """Left unset, the agent's."""
    effort: Effort | None = None
    max_turns: int = Field(default=6, ge=2)
    max_evidence_chars: int = Field(default=24_000, ge=2000)
