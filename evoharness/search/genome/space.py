"""What a file in `conf/genome/` declares: the genes, the grid and the objectives."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, Literal

from pydantic import Field

from evoharness.declared import Declared, parse
from evoharness.errors import UsageError
from evoharness.runs.suite import SOLVED, Genome, digest
from evoharness.search.genome.genes import (
    Choice,
    Files,
    Gene,
    InvalidGenome,
    KeyedGene,
    OptionGene,
    Subset,
    TextGene,
    Texts,
    Weights,
)

Cell = tuple[int, ...]


class Objective(Declared):
    """Objectives rank in the order declared. Regression budgets are in the objective's unit."""

    description: str = ""
    """For the proposer."""
    maximize: bool = True
    range: tuple[float, float] = (0.0, 1.0)
    """Fixes the scale of hypervolume and QD score; values may lie outside it."""
    weight: float | None = Field(default=None, ge=0)
    """Its share in the utility. By default 1 for the first, and a fifth as much for each next."""
    min_gain: float = Field(default=0.0, ge=0)
    """The smallest gain worth confirming, as a share of the champion's value."""
    budget: float = Field(default=0.0, ge=0)
    """The mean loss that a gain in a later objective may cost."""
    trade_budget: float | None = Field(default=None, ge=0)
    """The mean loss that a gain in an earlier objective may cost; null for any."""
    noise_budget: float = Field(default=0.55, ge=0)
    """Either of those is at least so many standard deviations of a trial: less cannot be shown."""
    task_budget: float | None = Field(default=None, ge=0)
    """The loss that one task may suffer; null for any."""
    tasks_over_budget: int = Field(default=0, ge=0)
    """How many tasks may lose more than that."""
    floor: float | None = None
    """The mean that a challenger must reach here, for a gain in a later objective to count."""
    promotes: bool = True
    """If false, a gain here is never tested: the objective only steers and vetoes."""
    needs: str | None = None
    """The objective counts only where the agent or the suite provides this."""
    with_gene: str | None = None
    """The objective counts only while this gene is in the genome."""

    @property
    def sign(self) -> float:
        return 1.0 if self.maximize else -1.0


class Descriptor(Declared):
    """One axis of the grid: a choice, the largest of some weights, or a size cut at `edges`."""

    gene: str
    edges: tuple[float, ...] = ()
    """The lowest value of each bin but the first."""
    labels: tuple[str, ...] = ()


class Declaration(Declared):
    """A null entry takes out what another file declared."""

    genes: Mapping[str, Gene | None]
    descriptors: Mapping[str, Descriptor | None] = {}
    objectives: Mapping[str, Objective | None]


@dataclass(frozen=True)
class Edit:
    """One change to one gene.

    `set` replaces the value or, with `key`, one weight, text or file. `add` and
    `remove` take one item of a subset or of a list of texts; `remove` with `key` drops that key.
    """

    gene: str
    op: Literal["set", "add", "remove"]
    value: Any = None
    key: str | None = None


@dataclass(frozen=True)
class Space:
    """The genomes that one run may try. Build it with `declare`."""

    genes: Mapping[str, Gene]
    descriptors: Mapping[str, Descriptor]
    objectives: Mapping[str, Objective]
    """In rank order. `solved` is always among them."""
    inert: tuple[str, ...]
    """The genes, and `gene.option`s, that change nothing for this agent and are never changed."""

    @cached_property
    def seed_genome(self) -> Genome:
        return self.check({name: gene.seed for name, gene in self.genes.items()})

    @cached_property
    def live(self) -> dict[str, Gene]:
        """The genes that a proposer may edit."""
        return {name: gene for name, gene in self.genes.items() if name not in self.inert}

    @cached_property
    def mutable(self) -> list[str]:
        """The genes that mutation can change."""
        return [name for name, gene in self.live.items() if gene.mutable]

    @property
    def metrics(self) -> list[str]:
        """What a scored trial must report."""
        return [name for name in self.objectives if name != SOLVED]

    def check(self, genome: Genome) -> Genome:
        """Return the canonical form of `genome`, or raise `InvalidGenome`."""
        if odd := sorted(genome.keys() ^ self.genes.keys()):
            fault = "is missing" if odd[0] in self.genes else "is not a declared gene"
            raise InvalidGenome(f"{odd[0]} {fault}")
        checked = {}
        for name, gene in self.genes.items():
            try:
                checked[name] = gene.check(genome[name])
            except InvalidGenome as error:
                raise InvalidGenome(f"{name} {error}") from None
        return checked

    def completed(self, genes: Genome) -> Genome:
        """With the seed's value for each gene that is missing, and without any that is not ours."""
        return self.check({name: genes.get(name, seed) for name, seed in self.seed_genome.items()})

    def as_drawn(self, genome: Genome, drawn: Iterable[tuple[str, str, float]]) -> Genome:
        """With the shares in which its declared options came up, in place of their chances."""
        acted, by_gene = dict(genome), defaultdict[str, dict[str, float]](dict)
        for name, option, share in drawn:
            by_gene[name][option] = share
        for name, counts in by_gene.items():
            gene = self.genes.get(name)
            if isinstance(gene, Weights) and any(counts.get(option) for option in gene.options):
                acted[name] = gene.check({o: counts.get(o, 0) for o in gene.options})
        return acted

    def apply(self, genome: Genome, edits: Iterable[Edit]) -> Genome:
        """Return `genome` after `edits`, or raise `InvalidGenome`."""
        edited = dict(genome)
        for edit in edits:
            if edit.gene not in self.live:
                raise InvalidGenome(f"{edit.gene} cannot be edited; {', '.join(self.live)} can")
            edited[edit.gene] = _edited(self.live[edit.gene], edited[edit.gene], edit)
        child = self.check(edited)
        for name, gene in self.live.items():
            for option in gene.inert_options if isinstance(gene, OptionGene) else ():
                if _holds(child[name], option) != _holds(genome[name], option):
                    raise InvalidGenome(f"{name}.{option} changes nothing for this agent")
        return child

    def mutated(self, genome: Genome, rng: Random) -> Genome:
        """Mutate one gene, then each time with a chance of 1/2 another."""
        child = dict(genome)
        while self.mutable:
            name = rng.choice(self.mutable)
            child[name] = self.genes[name].mutate(child[name], rng)
            if rng.random() < 0.5:
                break
        return child

    def redrawn(self, genome: Genome, rng: Random) -> Genome:
        """Return `genome` with every mutable gene drawn from anywhere in its range."""
        return {**genome, **{name: self.genes[name].sample(rng) for name in self.mutable}}

    def cell(self, genome: Genome) -> Cell:
        return tuple(self._bin(axis, genome[axis.gene]) for axis in self.descriptors.values())

    def _bin(self, axis: Descriptor, value: Any) -> int:
        gene = self.genes[axis.gene]
        if isinstance(gene, Weights):
            return gene.options.index(max(gene.options, key=lambda option: value.get(option, 0)))
        if isinstance(gene, Choice):
            return gene.options.index(value)
        return bisect_right(axis.edges, gene.size(value))

    @property
    def grid_shape(self) -> tuple[int, ...]:
        return tuple(len(self.labels(name)) for name in self.descriptors)

    def labels(self, descriptor: str) -> tuple[str, ...]:
        """One label for each bin of a descriptor."""
        axis = self.descriptors[descriptor]
        gene = self.genes[axis.gene]
        if isinstance(gene, Weights | Choice):
            return gene.options
        return axis.labels or (f"under {axis.edges[0]:g}", *(f"from {e:g}" for e in axis.edges))


def declare(
    config: Mapping[str, Any],
    *,
    inert: Collection[str] = (),
    provides: Collection[str] = (),
    no_code: str = "",
) -> Space:
    """Read a declaration, for an agent that `provides` some needs and ignores the `inert` genes.

    `inert` may name genes that are not declared, since one agent serves many genomes. `no_code`
    says why there is no sandbox, if there is none.
    """
    declared = parse(Declaration, config, "genome")
    genes = {
        name: _narrowed(name, gene, inert, provides)
        for name, gene in declared.genes.items()
        if gene and gene.enabled and gene.needs in (None, *provides)
    }
    for name, gene in genes.items():
        if no_code and isinstance(gene, Files):
            genes[name] = gene.model_copy(update={"no_code": f"it needs a sandbox, and {no_code}"})
    idle = [name for name in genes if name in inert]
    for name, gene in genes.items():
        if isinstance(gene, OptionGene) and name not in inert:
            idle += [f"{name}.{option}" for option in gene.inert_options]
    objectives = _objectives(declared, genes, provides)
    space = Space(genes, _descriptors(declared, genes), objectives, tuple(idle))
    try:
        space.check(space.seed_genome)
    except InvalidGenome as error:
        raise UsageError(f"genome: in the seed, {error}") from None
    for name, gene in genes.items():
        if isinstance(gene, TextGene) and any(
            not 0 < len(text) <= gene.max_chars or text != text.strip()
            for text in gene.alternatives
        ):
            rule = f"1 to {gene.max_chars} characters, with no space at either end"
            raise UsageError(f"genome.genes.{name}.alternatives: each must have {rule}")
    return space


def genome_id(genome: Genome) -> str:
    """The name of a canonical genome, from its content alone."""
    return digest(genome)[:12]


def diff(before: Genome, after: Genome) -> dict[str, tuple[Any, Any]]:
    """The genes that differ, each with its old and its new value."""
    return {name: (before[name], new) for name, new in after.items() if before[name] != new}


def _narrowed(name: str, gene: Gene, inert: Collection[str], provides: Collection[str]) -> Gene:
    if not isinstance(gene, OptionGene):
        return gene
    options = tuple(o for o in gene.options if gene.option_needs.get(o) in (None, *provides))
    idle = tuple(o for o in options if f"{name}.{o}" in inert or o in gene.inert_options)
    return gene.model_copy(update={"options": options, "inert_options": idle})


def _descriptors(declared: Declaration, genes: Mapping[str, Gene]) -> dict[str, Descriptor]:
    axes = {name: axis for name, axis in declared.descriptors.items() if axis}
    for name, axis in axes.items():
        where = f"genome.descriptors.{name}"
        if axis.gene not in declared.genes:
            raise UsageError(f"{where}: there is no gene {axis.gene!r}")
        if axis.gene in genes and not isinstance(genes[axis.gene], Weights | Choice):
            if not axis.edges or list(axis.edges) != sorted(set(axis.edges)):
                raise UsageError(f"{where}.edges: give one or more, in rising order")
            if len(axis.labels) not in (0, len(axis.edges) + 1):
                raise UsageError(f"{where}.labels: give one more than there are edges")
    return {name: axis for name, axis in axes.items() if axis.gene in genes}


def _objectives(
    declared: Declaration, genes: Mapping[str, Gene], provides: Collection[str]
) -> dict[str, Objective]:
    ranked = [
        (name, objective)
        for name, objective in declared.objectives.items()
        if objective
        and objective.with_gene in (None, *genes)
        and objective.needs in (None, *provides)
    ]
    if SOLVED not in dict(ranked):
        ranked.insert(1, (SOLVED, Objective(weight=0.5 if ranked else 1.0, task_budget=0.4)))
    objectives = {}
    for rank, (name, objective) in enumerate(ranked):
        if objective.range[0] >= objective.range[1]:
            raise UsageError(f"genome.objectives.{name}.range: give the lower end first")
        weight = 0.2**rank if objective.weight is None else objective.weight
        objectives[name] = objective.model_copy(update={"weight": weight})
    return objectives


def _edited(gene: Gene, value: Any, edit: Edit) -> Any:
    if edit.key is None and edit.op == "set":
        return edit.value
    if (
        edit.key is not None
        and isinstance(gene, Weights | KeyedGene)
        and isinstance(value, Mapping)
    ):
        rest = {key: item for key, item in value.items() if key != edit.key}
        return rest if edit.op == "remove" else rest | {edit.key: edit.value}
    if edit.key is None and isinstance(gene, Subset | Texts) and isinstance(value, list):
        if edit.op == "add":
            return [*value, edit.value]
        if edit.value not in value:
            raise InvalidGenome(f"{edit.gene} does not hold {edit.value!r}")
        return [item for item in value if item != edit.value]
    keyed = "with" if edit.key is not None else "without"
    raise InvalidGenome(f"{edit.gene} is of kind {gene.kind}: it has no `{edit.op}` {keyed} a key")


def _holds(value: Any, option: str) -> bool:
    if isinstance(value, Mapping):
        return bool(value.get(option))
    return option == value if isinstance(value, str) else option in value
