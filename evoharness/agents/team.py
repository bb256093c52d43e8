"""Builds a run's agent, designer and proposer from their settings, around one account.

The SDK takes over a second to import, so only runs that use a model import it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.command import CommandAgent
from evoharness.agents.backends.settings import (
    ClaudeSettings,
    CommandSettings,
    ProposerSettings,
    RewriterSettings,
)
from evoharness.declared import parse
from evoharness.search.genome.space import Space, declare

if TYPE_CHECKING:
    from evoharness.agents.backends.claude import ClaudeAgent
    from evoharness.agents.designers.designer import Designer
    from evoharness.search.proposer import Proposer

_SETTINGS: dict[str, type[ClaudeSettings | CommandSettings | RewriterSettings]] = {
    "claude": ClaudeSettings,
    "command": CommandSettings,
}


class Team:
    def __init__(self, agent: Mapping[str, Any], folder: Path, limit_usd: float | None) -> None:
        self.settings = parse(_SETTINGS.get(agent["name"], RewriterSettings), agent, "agent")
        replay = None if isinstance(self.settings, RewriterSettings) else self.settings.replay
        self.account = Account(folder.resolve(), limit_usd, replay)

    @cached_property
    def agent(self) -> ClaudeAgent | CommandAgent | None:
        """None for the rewriter, which takes no general jobs."""
        if isinstance(self.settings, ClaudeSettings):
            from evoharness.agents.backends.claude import ClaudeAgent

            return ClaudeAgent(self.settings, self.account)
        if isinstance(self.settings, CommandSettings):
            return CommandAgent(self.settings, self.account)
        return None

    def designer(self, *, thorough: bool = False) -> Designer:
        from evoharness.agents.designers.model_designer import ModelDesigner
        from evoharness.agents.designers.rewriter import Rewriter

        return ModelDesigner(self.agent) if self.agent else Rewriter(thorough)

    def proposer(self, settings: ProposerSettings) -> Proposer | None:
        """The proposer, past its preflight, or None if it is off."""
        claude = self.settings if isinstance(self.settings, ClaudeSettings) else None
        if not (claude if settings.enabled is None else settings.enabled):
            return None
        from evoharness.agents.backends.claude import ClaudeAgent
        from evoharness.agents.proposer.model_proposer import ModelProposer

        shared = claude or ClaudeSettings(replay=self.account.replay)
        pinned = shared.model_copy(update={"model": settings.model or shared.model, "models": ()})
        model = ClaudeAgent(pinned, self.account, "proposer")
        if not (claude and pinned.model in claude.choices):
            model.preflight()
        return ModelProposer(model, settings)

    def space(
        self,
        declaration: Mapping[str, Any],
        inert: Collection[str] = (),
        provides: Collection[str] = (),
    ) -> Space:
        """The genomes that this agent can have, in a suite that `provides` some needs itself."""
        met = {*provides, "model_agent"} if self.agent else {*provides}
        if isinstance(self.settings, ClaudeSettings):
            declaration = self.settings.with_model_gene(declaration)
            met.add("paid_model")
        return declare(declaration, inert=inert, provides=met)

    def spent_usd(self, journaled_usd: float) -> float:
        """The account has the bill, unless a suite reports costs of its own.

        The journal misses replies that were cut short, and counts a retried trial's replies twice.
        """
        spend = self.account.spent()
        return spend.usd if "agent" in spend.by_role else max(spend.usd, journaled_usd)
