"""Builds a run's agent, designer and proposer from their settings, around one account.

The SDK takes over a second to import, so only runs that use a model import it.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.command import CommandAgent
from evoharness.agents.backends.settings import (
    ClaudeSettings,
    CommandSettings,
    Effort,
    ProposerSettings,
    RewriterSettings,
)
from evoharness.declared import parse
from evoharness.runs.limits import Budget
from evoharness.search.genome.genes import Choice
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

    def preflight(self, space: Space, *, seed_only: bool = False) -> None:
        """Check the agent, at each effort that a genome of `space` may ask of it."""
        gene = space.genes.get("effort")
        others = gene.live if isinstance(gene, Choice) and not seed_only else ()
        wanted = [space.seed_genome.get("effort"), *others]
        if self.agent:
            # A user's own suite may mean something else by a gene of that name.
            self.agent.preflight([effort for effort in get_args(Effort) if effort in wanted])

    def budget(self, jobs_per_trial: int) -> Budget | None:
        return self.agent.budget(jobs_per_trial) if self.agent else None

    def designer(self, *, small_patches: bool = False, whole: bool = False) -> Designer:
        from evoharness.agents.designers.model_designer import ModelDesigner
        from evoharness.agents.designers.rewriter import Rewriter

        return ModelDesigner(self.agent) if self.agent else Rewriter(small_patches, whole)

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
        if settings.effort or not (claude and pinned.model in claude.choices):
            model.preflight([settings.effort] if settings.effort else [])
        return ModelProposer(model, settings)

    def space(
        self,
        declaration: Mapping[str, Any],
        inert: Collection[str] = (),
        provides: Collection[str] = (),
    ) -> Space:
        """The genomes that this agent can have, in a suite that `provides` some needs itself."""
        met = {*provides, "model_agent" if self.agent else "rewriter"}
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
