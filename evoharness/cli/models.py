"""Builds the agent, the proposer and their account from the settings.

The SDK takes over a second to import, so only runs that use a model import it.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.settings import ClaudeSettings, CommandSettings, ProposerSettings
from evoharness.cli.config import Config, Section
from evoharness.declared import Declared, parse
from evoharness.runs.limits import Limits

if TYPE_CHECKING:
    from evoharness.agents.backends.claude import ClaudeAgent
    from evoharness.agents.backends.command import CommandAgent
    from evoharness.agents.designers.designer import Designer
    from evoharness.search.proposer import Proposer

DEFAULT_USD = 10.0


class RewriterSettings(Declared):
    name: Literal["rewriter"]


AgentSettings = ClaudeSettings | CommandSettings | RewriterSettings


@dataclass(frozen=True)
class Models:
    settings: AgentSettings
    proposing: ProposerSettings
    account: Account

    @classmethod
    def of(cls, config: Config, folder: Path) -> Models:
        settings = _agent_settings(config.agent)
        limit_usd = parse(Limits, config.limits, "limits").usd
        replay = None if isinstance(settings, RewriterSettings) else settings.replay
        proposing = parse(ProposerSettings, config.proposer, "proposer")
        return cls(settings, proposing, Account(folder.resolve(), limit_usd, replay))

    @property
    def agent(self) -> ClaudeAgent | CommandAgent | None:
        """None for the rewriter, which takes no general jobs."""
        if isinstance(self.settings, ClaudeSettings):
            from evoharness.agents.backends.claude import ClaudeAgent

            return ClaudeAgent(self.settings, self.account)
        if isinstance(self.settings, CommandSettings):
            from evoharness.agents.backends.command import CommandAgent

            return CommandAgent(self.settings, self.account)
        return None

    def designer(self, *, thorough: bool = False) -> Designer:
        from evoharness.agents.designers.model_designer import ModelDesigner
        from evoharness.agents.designers.rewriter import Rewriter

        return ModelDesigner(self.agent) if self.agent else Rewriter(thorough)

    def proposer(self) -> Proposer | None:
        if not isinstance(self.settings, ClaudeSettings) and not self.proposing.enabled:
            return None
        from evoharness.agents.proposer.model_proposer import ready_proposer

        return ready_proposer(self.proposing, self.settings, self.account)

    def declaration(self, genome: Section) -> Section:
        if isinstance(self.settings, ClaudeSettings):
            return self.settings.with_model_gene(genome)
        return genome

    @property
    def provides(self) -> set[str]:
        return {"model_agent"} if self.agent else set()


def with_money_limit(config: Config) -> Config:
    """An experiment may lift the dollar limit, but where a model is paid only the user may."""
    paid = config.agent["name"] == "claude" or config.proposer["enabled"]
    lifted = any(o.lstrip("+").startswith("limits.usd=") for o in config.overrides)
    if not paid or lifted or config.limits.get("usd") is not None:
        return config
    return config.model_copy(update={"limits": {**config.limits, "usd": DEFAULT_USD}})


def dollars_spent(account: Account, journaled_usd: float) -> float:
    """The account has the bill, unless a suite reports costs of its own.

    The journal misses replies that were cut short, and counts a retried trial's replies twice.
    """
    spend = account.spent()
    return spend.usd if "agent" in spend.by_role else max(spend.usd, journaled_usd)


def _agent_settings(section: Section) -> AgentSettings:
    if section["name"] == "claude":
        return parse(ClaudeSettings, section, "agent")
    if section["name"] == "command":
        return parse(CommandSettings, section, "agent")
    return parse(RewriterSettings, section, "agent")
