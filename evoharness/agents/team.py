"""Builds a run's agent, designer and proposer from their settings, around one account.

Models need libraries that are slow to import, so only runs that use one import them.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.command import CommandAgent
from evoharness.agents.backends.harness.sandbox import Sandbox, sandbox_fault
from evoharness.agents.backends.settings import (
    MODEL_AGENTS,
    CommandSettings,
    Effort,
    ModelSettings,
    ProposerSettings,
    RewriterSettings,
)
from evoharness.declared import parse
from evoharness.errors import UsageError
from evoharness.runs.limits import Budget
from evoharness.search.genome.genes import Choice
from evoharness.search.genome.space import Space, declare

if TYPE_CHECKING:
    from evoharness.agents.backends.model import ModelAgent
    from evoharness.agents.designers.designer import Designer
    from evoharness.agents.proposer.model_proposer import ModelProposer

_SETTINGS: dict[str, type[ModelSettings | CommandSettings | RewriterSettings]] = {
    **dict.fromkeys(MODEL_AGENTS, ModelSettings),
    "command": CommandSettings,
}


class Team:
    def __init__(
        self,
        agent: Mapping[str, Any],
        folder: Path,
        limit_usd: float | None,
        hidden: Collection[Path] = (),
    ) -> None:
        """No sandbox shows the run's `folder`, or what is `hidden`."""
        self._sandbox = Sandbox((folder.resolve(), *hidden))
        self.settings = parse(_SETTINGS.get(agent["name"], RewriterSettings), agent, "agent")
        replay = None if isinstance(self.settings, RewriterSettings) else self.settings.replay
        self.account = Account(folder.resolve(), limit_usd, replay)

    @cached_property
    def agent(self) -> ModelAgent | CommandAgent | None:
        """None for the rewriter, which takes no general jobs."""
        if isinstance(self.settings, ModelSettings):
            from evoharness.agents.backends.model import ModelAgent

            return ModelAgent(self.settings, self.account, sandbox=self._sandbox)
        if isinstance(self.settings, CommandSettings):
            return CommandAgent(self.settings, self.account, self._sandbox)
        return None

    def required_agent(self, asker: str) -> ModelAgent | CommandAgent:
        if self.agent is None:
            raise UsageError(
                f"{asker} needs agent=claude, agent=openai or agent=command: the default agent, "
                "rewriter, only speeds designs up."
            )
        return self.agent

    @property
    def spends_money(self) -> bool:
        """Whether the agent does, in sight of `limits.usd`."""
        return bool(self.agent and not self.agent.is_free)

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

    def proposer(self, settings: ProposerSettings) -> ModelProposer | None:
        """The proposer, past its preflight, or None if it is off."""
        agents = self.settings if isinstance(self.settings, ModelSettings) else None
        if not (agents if settings.enabled is None else settings.enabled):
            return None
        from evoharness.agents.backends.model import ModelAgent
        from evoharness.agents.proposer.model_proposer import ModelProposer

        own = settings.of_model(agents, self.account.replay)
        model = ModelAgent(own, self.account, "proposer")
        if settings.effort or own != agents:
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
        if isinstance(self.settings, ModelSettings):
            declaration = self.settings.with_model_gene(declaration)
            met.add("paid_model")
        no_code = self.agent and sandbox_fault()
        return declare(declaration, inert=inert, provides=met, no_code=no_code or "")

    def spent_usd(self, journaled_usd: float) -> float:
        """The account has the bill, unless a suite reports costs of its own.

        The journal misses replies that were cut short, and counts a retried trial's replies twice.
        """
        spend = self.account.spent()
        return spend.usd if "agent" in spend.by_role else max(spend.usd, journaled_usd)
