"""Turns the harnesses that a user names for `evaluate` into the settings of a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evoharness.analysis.export import read_harnesses
from evoharness.declared import parse
from evoharness.errors import UsageError
from evoharness.search.policy import Harnesses
from evoharness.settings.config import Config, Evaluated
from evoharness.settings.keywords import Place, plain

Named = Place | Mapping[str, Any]
"""A run, a folder from `export`, a file of genes, the word `seed`, or the genes themselves."""
SEED = "seed"


def for_evaluation(config: Config, named: Sequence[Named], trials: int) -> Config:
    """An experiment's own limits are for its search, so only the user's and the money's hold."""
    policies = dict(_policy(one, number) for number, one in enumerate(named, 1))
    declared = config.genome.get("genes", {})
    for name, policy in policies.items():
        genes = {gene for genome in policy.genomes.values() for gene in genome}
        if unknown := genes - declared.keys():
            raise UsageError(f"{name} has the gene {min(unknown)}, and this experiment has none.")
    given = {word.lstrip("+").partition("=")[0] for word in config.overrides}
    lifted = {name: None for name in ("trials", "minutes") if f"limits.{name}" not in given}
    changes = {
        "evaluate": parse(Evaluated, {"policies": policies, "trials": trials}, "evaluate"),
        "search": config.search.model_copy(update={"name": "evaluate"}),
        "proposer": config.proposer.model_copy(update={"enabled": False}),
        "limits": config.limits.model_copy(update=lifted),
    }
    return config.model_copy(update=changes)


def _policy(named: Named, number: int) -> tuple[str, Harnesses]:
    if isinstance(named, Mapping):
        return f"harness {number}", Harnesses(genomes={"given": plain(named)})
    if named == SEED:
        return SEED, Harnesses(genomes={SEED: {}})
    # The views keep these names for a search's own policies.
    name = f"./{named}" if str(named) in (SEED, "champion", "routed") else str(named)
    return name, read_harnesses(Path(named).expanduser(), "--genome")
