"""Puts all of a design into one generated module, which its top module then instantiates."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.constrained import constraints_of
from evoharness.eda_flow.frontend.cuts.flat import flatten
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate_baseline
from evoharness.eda_flow.frontend.guard import guard_parameters
from evoharness.eda_flow.frontend.module import Module
from evoharness.eda_flow.frontend.preprocess import preprocess
from evoharness.eda_flow.frontend.verilog import PLAIN_NAME, escaped
from evoharness.eda_flow.logic.certificate import Link
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.cells.estimate import Surroundings
from evoharness.eda_flow.rewrites.cells.steps import BY_NAME
from evoharness.eda_flow.rewrites.certifier import Certifier
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.eda_flow.rewrites.driver import run_passes
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes import resets
from evoharness.eda_flow.rewrites.passes.move import Move, Request
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.progress import Progress
from evoharness.eda_flow.rewrites.reader import lower_to_words, read_circuit
from evoharness.eda_flow.rewrites.recipes import MOVES, Recipe
from evoharness.eda_flow.rewrites.simulation import resets_of
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.verilog import filled, write_body, write_module
from evoharness.eda_flow.rewrites.whole.shell import Shell, has_plain_ports
from evoharness.eda_flow.technology.technology import Technology

SMALL_LINES = 60


def suits_whole(design: Design, cache: Cache, *, at_any_size: bool = False) -> bool:
    """A large design's statements are given up only for added stages, and a memory never is."""
    lines = preprocess(design.baseline, synthesis=True).split("\n")
    is_small = sum(bool(line.strip()) for line in lines) <= SMALL_LINES

    def is_possible() -> bool:
        baseline = elaborate_baseline(design, cache)
        if baseline.cuts:
            return False
        has_memory = any(part.kind.startswith("$memwr") for part in flatten(baseline, cache).parts)
        return not has_memory and has_plain_ports(Parsed(design, design.baseline, cache))

    wanted = is_small or at_any_size or design.max_latency > 0
    return wanted and cache.get("rewrites.can_be_whole", design.contract, bool, is_possible)


@dataclass(frozen=True)
class Whole:
    design: Design
    source: str
    latency: Latency
    plan: Plan
    technology: Technology | None
    """Given only if the plan has steps on cells."""
    cache: Cache

    @property
    def key(self) -> object:
        """Stands for all but the plan's moves."""
        cells = self.technology and self.technology.fingerprint
        return [self.design.contract, self.source, self.latency, cells]

    @property
    def recipe(self) -> Recipe:
        return self.plan.recipe

    def certifier(self, links: Sequence[Link]) -> Certifier:
        return Certifier(self.design, self.latency, links)

    def around(self) -> Surroundings:
        assert self.technology
        constraints = constraints_of(self.design, self.cache, self.technology.times)
        return Surroundings(
            self.technology, self.cache, constraints, self._words[0].ports, resets_of(self.design)
        )

    def gates(self) -> Progress:
        return self._gates[0]

    def write(self, progress: Progress) -> tuple[str, dict[str, int], list[Link]]:
        """The source, the latency that it adds to the baseline, and the links that lead to it."""
        design, circuit, ports = self.design, progress.circuit(), self._words[0].ports
        total = {
            group: n + circuit.added_latency.get(group, 0) for group, n in self.latency.items()
        }
        steps = dict.fromkeys(BY_NAME[step.move] for step in self.plan.steps)
        comment = _comment(design, [*self._gates[1], *steps], total)
        shell = Shell(Parsed(design, self.source, self.cache), ports)
        marker, inside = f"  wire {shell.edits.fresh('body')};", ""
        # A protected register keeps its name, and so its place in the hierarchy.
        if any(register.protected for register in circuit.registers.values()):
            body = write_body(circuit, design, ports, self.source, PLAIN_NAME.findall(shell.kept))
            outline = shell.filled(["", *(f"  // {line}" for line in comment), marker])
        else:
            name, instance = (
                shell.edits.fresh(wanted) for wanted in (f"{design.top}_gates", "gates")
            )
            body, inside = write_body(circuit, design, ports, self.source), f"{instance}."
            pins = ", ".join(f".{escaped(port.name)}({shell.signal(port)})" for port in ports)
            lines = textwrap.wrap(
                f"{name} {instance} ({pins});", 96, subsequent_indent="    ", break_long_words=False
            )
            generated = write_module(name, ports, comment, [marker])
            outline = shell.filled(["", *(f"  {line}" for line in lines)], generated)
        try:
            # The guard depends only on the outline, which is far quicker to elaborate.
            text = filled(guard_parameters(design, outline, self.cache), marker, body)
        except Refusal as refusal:
            raise NotApplicable(f"its top module cannot be edited: {refusal}") from refusal
        certifier = self.certifier(progress.links)
        certifier.finish("write", circuit, {n: inside + name for n, name in body.registers.items()})
        return text, total, certifier.links

    @cached_property
    def _words(self) -> tuple[Elaborated, Module]:
        return lower_to_words(self.design, self.source, self.cache)

    @cached_property
    def _gates(self) -> tuple[Progress, list[Move]]:
        """With the moves that were made."""
        design, cache = self.design, self.cache

        def make() -> tuple[Progress, list[Move]]:
            chosen = {move.slot: move for move in MOVES if move.name in self.plan.recipe}
            circuit = read_circuit(design, self._words[1], cache, chosen)
            if "stages" in chosen and resets.must_pipeline_reset(circuit):
                chosen["reset"] = resets.PIPELINE_RESET
            request, certifier = (
                Request(chosen, Headroom(design, self.latency), cache),
                self.certifier([]),
            )
            circuit = run_passes(circuit, request, certifier)
            if self.technology and "fanout" in chosen:
                certifier.record(chosen["fanout"].name, circuit)
            return Progress.of(circuit, certifier.links), list(chosen.values())

        key = [self.key, self.plan.recipe]
        return cache.get("rewrites.whole", key, tuple[Progress, list[Move]], make)


def _comment(design: Design, moves: Iterable[Move], latency: Latency) -> list[str]:
    lines = [f"Generated by evoharness: what the statements of {design.top} compute. Moves:"]
    for move in moves:
        lines += textwrap.wrap(f"- {move.name}: {move.description}.", 96, subsequent_indent="  ")
    cycles = ", ".join(f"{count} for {group}" for group, count in latency.items())
    return [*lines, f"Cycles of latency added: {cycles}."]
