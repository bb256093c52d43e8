"""What conf/agent/ and conf/proposer/ may hold. Quick to import: the SDK is not loaded here."""

import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from evoharness.agents.backends.errors import FatalError
from evoharness.declared import Declared, OneOrMore, parse

Effort = Literal["low", "medium", "high", "xhigh", "max"]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
Url = Annotated[str, Field(pattern=r"^https?://[^/@\s]+(/\S*)?$")]
Provider = Annotated[
    Literal["claude", "openai"], BeforeValidator(lambda n: "claude" if n == "anthropic" else n)
]

MODEL_AGENTS = ("claude", "openai")
DEFAULT_CLAUDE = "claude-sonnet-5-6"
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_OF_AN_ADDRESS = ("base_url", "key_env", "prices")
_OF_A_PROVIDER = (*_OF_AN_ADDRESS, "model", "max_tokens")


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


class ModelSettings(Declared):
    """A provider and its models. No key is ever a setting: it is read from the environment."""

    name: Provider = "claude"
    base_url: Url | None = None
    key_env: Variable | None = None
    """The variable that holds the key, in place of the SDK's own."""
    prices: dict[str, GivenPrice] = Field(default_factory=dict)
    retries: int = Field(default=4, ge=0)
    backoff_s: float = Field(default=1.0, ge=0)
    """The first wait between tries; each later one is twice as long."""
    deadline_s: float = Field(default=1200.0, gt=0)
    """For one reply."""
    replay: Path | None = None
    """An earlier run whose stored replies answer every request. Nothing is sent."""
    model: str = DEFAULT_CLAUDE
    models: tuple[str, ...] = ()
    """Others that evolution may choose in place of `model`."""
    max_tokens: int = Field(default=32_000, ge=1)
    """Of one reply, thinking included."""
    max_job_tokens: int = Field(default=200_000, ge=1)
    """Once one job has read afresh and written this many, its next turn is its last."""

    @model_validator(mode="before")
    @classmethod
    def _with_prices_by_model(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Prices that name no model are those of `model`."""
        if values.get("name") == "openai" and not values.get("model"):
            raise ValueError("name the model, as its server does: model=moonshotai/kimi-k2")
        prices = values.get("prices") or {}
        if isinstance(prices, dict) and "input" in prices:
            prices = {values.get("model", DEFAULT_CLAUDE): prices}
        return values | {"prices": prices}

    def named_key(self) -> str | None:
        if self.key_env and not os.environ.get(self.key_env, "").strip():
            raise FatalError("The variable that key_env names is not set.")
        return os.environ[self.key_env].strip() if self.key_env else None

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
    env: tuple[Variable, ...] = ()
    """The names of the environment variables that the command may see."""
    deadline_s: float = Field(default=900.0, gt=0)
    sandbox: bool = True
    mounts: OneOrMore[Path] = ()
    """Further files and folders that it may read in the sandbox."""
    instruction_files: tuple[FileName, ...] = Field(default=INSTRUCTION_FILES, min_length=1)
    replay: Path | None = None
    """An earlier run whose stored results stand in for the command."""

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, command: object) -> object:
        return shlex.split(command) if isinstance(command, str) else command

    @field_validator("mounts")
    @classmethod
    def _absolute(cls, mounts: tuple[Path, ...]) -> tuple[Path, ...]:
        return tuple(path.expanduser().absolute() for path in mounts)

    @field_validator("command")
    @classmethod
    def _anchor(cls, command: tuple[str, ...]) -> tuple[str, ...]:
        """The command runs in a folder of its own, where `./agent.sh` would mean nothing."""
        if command and "/" in command[0] and shutil.which(command[0]):
            return (str(Path(command[0]).absolute()), *command[1:])
        return command


class ProposerSettings(Declared):
    enabled: bool | None = None
    """Left unset, the proposer runs only where the agent is a model."""
    provider: Provider | None = None
    """Left unset, the agent's; Claude, if the agent is no model."""
    base_url: Url | None = None
    key_env: Variable | None = None
    prices: dict[str, Any] | None = None
    model: str | None = None
    """Left unset, the agent's."""
    effort: Effort | None = None
    max_turns: int = Field(default=6, ge=2)
    max_evidence_chars: int = Field(default=24_000, ge=2000)

    def of_model(self, agent: ModelSettings | None, replay: Path | None) -> ModelSettings:
        """What belongs to the agent's address, such as its key, goes to no other."""
        values = (agent or ModelSettings(replay=replay)).model_dump(exclude={"models"})
        if self.provider not in (None, values["name"]):
            values = {key: value for key, value in values.items() if key not in _OF_A_PROVIDER}
        elif self.base_url not in (None, values["base_url"]):
            values = {key: value for key, value in values.items() if key not in _OF_AN_ADDRESS}
        own = self.model_dump(include=set(_OF_A_PROVIDER), exclude_none=True)
        name = {"name": self.provider} if self.provider else {}
        return parse(ModelSettings, values | own | name, "proposer")
