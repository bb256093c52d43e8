"""Rewrites the logic before a plan's end points. All regions are one circuit until it is written.

A port of that circuit is named for its region's number and its own name, as in `0.count`.
"""

import functools
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, Latency
from evoharness.eda_flow.frontend.constrained import constraints_of
from evoharness.eda_flow.frontend.elaborate import elaborate, read_whole
from evoharness.eda_flow.frontend.module import Module
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.frontend.sources.joined import origin_of
from evoharness.eda_flow.frontend.sources.patch import NoPatch, patch_for
from evoharness.eda_flow.logic.certificate import Link, Part, Relation, Step
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.rewrites.cells.estimate import Surroundings
from evoharness.eda_flow.rewrites.certifier import Certifier
from evoharness.eda_flow.rewrites.circuit import Circuit, NotApplicable
from evoharness.eda_flow.rewrites.driver import run_passes
from evoharness.eda_flow.rewrites.latency import Headroom
from evoharness.eda_flow.rewrites.passes.gates import to_gates
from evoharness.eda_flow.rewrites.passes.move import Move, Request, Trait
from evoharness.eda_flow.rewrites.passes.retiming import retime
from evoharness.eda_flow.rewrites.plan import Plan
from evoharness.eda_flow.rewrites.progress import Progress
from evoharness.eda_flow.rewrites.reader import lower_logic, read_circuit
from evoharness.eda_flow.rewrites.recipes import MOVES, Recipe, recipe_of
from evoharness.eda_flow.rewrites.regions.certificate import embedded
from evoharness.eda_flow.rewrites.regions.clocking import Clocking, clocking_of
from evoharness.eda_flow.rewrites.regions.context import (
    Context,
    borders_of,
    find_context,
    set_arrivals,
)
from evoharness.eda_flow.rewrites.regions.modules import Modules
from evoharness.eda_flow.rewrites.regions.outline import Outer, read_outline, shows_undefined
from evoharness.eda_flow.rewrites.regions.region import Region
from evoharness.eda_flow.rewrites.regions.registers import Held, find_held, give_back, take_in
from evoharness.eda_flow.rewrites.regions.selection import select_regions
from evoharness.eda_flow.rewrites.regions.slowness import Slowness
from evoharness.eda_flow.rewrites.regions.text import Form, Template, own_ports, template, written
from evoharness.eda_flow.rewrites.source.parsed import Parsed
from evoharness.eda_flow.rewrites.traits import find_traits
from evoharness.eda_flow.technology.technology import Technology

REGION_TRAITS = frozenset(
    {
        Trait.REGISTERS,
        Trait.ADDERS,
        Trait.CHAINED_SUMS,
        Trait.SHARED_SUMS,
        Trait.COMPARED_SUMS,
        Trait.WIDE_PRODUCTS,
        Trait.NESTED_MUXES,
    }
)
"""All that a region can have. It has registers only in a plan with steps on cells."""
_LOGIC = Design(name="logic", top="logic", baseline="", clock=None)
_HEADROOM = Headroom(_LOGIC, {"inputs": 0})
_TAKEN_IN = "registers"


@dataclass(frozen=True)
class _Setting:
    logic: Module
    traits: list[Trait]
    outer: Outer
    held: list[Held]
    context: Context | None


@dataclass(frozen=True)
class Regions:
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
        return [self.design.contract, origin_of(self.design), self.source, self.plan.ends, cells]

    @property
    def recipe(self) -> Recipe:
        return tuple(self._moves)

    def certifier(self, links: Sequence[Link]) -> Certifier:
        return Certifier(_LOGIC, _HEADROOM.used, links)

    def around(self) -> Surroundings:
        context, ports = self._setting.context, self._setting.logic.ports
        assert context and self.technology
        links, area_um2 = dict(context.links), context.other_area_um2
        return Surroundings(
            self.technology, self.cache, context.constraints, ports, context.resets, links, area_um2
        )

    def exist(self) -> bool:
        """Whether any statement before the plan's end points can give way to generated logic."""

        def find() -> bool:
            try:
                return bool(self._selected)
            except NotApplicable:
                return False

        return self.cache.get("rewrites.regions_exist", self.key, bool, find)

    def gates(self) -> Progress:
        return self._gates[0]

    def write(self, progress: Progress) -> tuple[str, dict[str, int], list[Link]]:
        """The source with its generated modules, its latency, and the links that lead to it."""
        setting, hidden = self._setting, self._gates[1]
        circuit, own, moved = give_back(whole := progress.circuit(), setting.held, hidden)
        outer, ports = setting.outer, [p for p in setting.logic.ports if p.name not in moved]
        regions = sorted({socket.region for socket in outer.sockets})
        parts = [_part(circuit, own_ports(ports, region)) for region in regions]
        forms = [Form.of(region, part, moved) for region, part in zip(regions, parts, strict=True)]
        made = self.cache.get(
            "rewrites.template", [self.key, forms], Template, lambda: self._template(forms)
        )
        moves = dict.fromkeys([*self._moves, *(step.move for step in self.plan.steps)])
        source, names = written(made, parts, f"Moves: {', '.join(moves) or 'none'}.")

        count, paths = len(outer.machine.next_state), {s.region: s.path for s in outer.sockets}
        labels = defaultdict[int, list[str]](list)
        for label, literal in outer.labels:
            labels[literal].append(label)
        gone = {*hidden, *(one.outer for one in setting.held if one.takes[0] in moved)}
        places = {index: index for index in range(count) if index not in gone}
        for (index,), (at,) in whole.relations:
            if one := own.get(int(at.signal) >> 1):
                places[count + int(index)] = one.outer
        last = [
            (i, n) for i, place in places.items() for n in labels[outer.machine.register(place)]
        ]
        for region, part, of_part in zip(regions, parts, names, strict=True):
            for (index,), (at,) in part.relations:
                if name := of_part.get(int(at.signal) >> 1):
                    last.append((count + int(index), f"{paths[region]}.{name}"))
        step = Step([Relation((index,), (Part(name),)) for index, name in last])
        links = [self._embedded(link, number) for number, link in enumerate(progress.links)]
        return source, dict(self.latency), [*links, Link.of("write", self.latency, step)]

    def _embedded(self, link: Link, number: int) -> Link:
        lost = self._gates[1] if link.move == _TAKEN_IN else {} if number else None

        def embed() -> Link:
            step = embedded(self._setting.outer, self._setting.logic.ports, link.unpack(), lost)
            return Link.of(link.move, self.latency, step)

        return self.cache.get(
            "rewrites.embedded", [self.key, link, lost, self.latency], Link, embed
        )

    def _template(self, forms: Sequence[Form]) -> Template:
        made = template(self._selected, self._setting.logic.ports, self._clocks, forms)
        try:
            patch_for(self.design, made.outline)
        except NoPatch as reason:
            raise NotApplicable(f"it cannot be a patch: {reason}") from reason
        return made

    @cached_property
    def _moves(self) -> dict[str, Move]:
        """Those of the recipe that have something to work on."""
        recipe, traits = recipe_of(self.plan.recipe, REGION_TRAITS), set(self._setting.traits)
        return {m.name: m for m in MOVES if m.name in recipe and traits.issuperset(m.needs)}

    @cached_property
    def _gates(self) -> tuple[Progress, dict[int, int]]:
        def make() -> tuple[Progress, dict[int, int]]:
            setting, certifier = self._setting, self.certifier([])
            chosen, hidden = {move.slot: move for move in self._moves.values()}, dict[int, int]()
            logic = {slot: move for slot, move in chosen.items() if slot != "retiming"}
            request = Request(logic, _HEADROOM, self.cache, quick=True)
            circuit = read_circuit(_LOGIC, setting.logic, self.cache, chosen)
            if setting.context and self.technology:
                borders = borders_of(
                    setting.context, setting.logic.ports, self.technology.delay_scale
                )
                set_arrivals(circuit, request := replace(request, borders=borders))
            circuit = run_passes(circuit, request, certifier)
            if setting.held:
                circuit, hidden = take_in(circuit, setting.held)
                certifier.record(_TAKEN_IN, circuit)
            if move := chosen.get("retiming"):
                certifier.record(
                    move.name, circuit := retime(circuit, replace(request, moves=chosen))
                )
            return Progress.of(circuit, certifier.links), hidden

        key = [self.key, self.recipe]
        return self.cache.get("rewrites.regions", key, tuple[Progress, dict[int, int]], make)

    @cached_property
    def _setting(self) -> _Setting:
        def find() -> _Setting:
            design, cache, regions = self.design, self.cache, self._selected
            logic = lower_logic(_netlist(regions), _LOGIC.top, cache)
            boxes = template(
                regions, logic.ports, self._clocks, [Form(n) for n in range(len(regions))]
            )
            named = [(name, own_ports(logic.ports, n)) for n, name in enumerate(boxes.instances)]
            outline = read_outline(design, boxes.outline, named, cache)
            held, context = list[Held](), None
            if self.technology:
                held += find_held(outline, self._clocks)
                gates = to_gates(outline.circuit, Request({}, _HEADROOM, cache))
                constraints = constraints_of(design, cache, self.technology.times)
                context = find_context(
                    design, outline, gates, logic.ports, constraints, self.technology, len(held)
                )
            # A certificate reads `'bx` as 0, and a guess in its place cannot follow much retiming.
            may_retime = bool(held) and not shows_undefined(design, outline.module, cache)
            traits = find_traits(logic, _HEADROOM, cache) + [Trait.REGISTERS] * may_retime
            return _Setting(logic, traits, outline.outer(design), held, context)

        return self.cache.get("rewrites.setting", self.key, _Setting, find)

    @cached_property
    def _slowness(self) -> Slowness:
        return Slowness(
            elaborate(self.design, screen(self.source, synthesis=True), self.cache), self.cache
        )

    @cached_property
    def _selected(self) -> list[Region]:
        design, cache, ends = self.design, self.cache, self.plan.ends
        try:
            modules = Modules(read_whole(design, screen(self.source, synthesis=True), cache), cache)
            slowness = self._slowness
        except Refusal as refusal:
            raise NotApplicable(f"Yosys cannot read it: {refusal}") from refusal
        parsed = Parsed(design, self.source, cache)
        if regions := select_regions(
            parsed, modules, slowness, ends, whole_cones=bool(self.technology)
        ):
            return regions
        raise NotApplicable(
            f"no statement before {ends[0]} can take its value from generated logic"
        )

    @cached_property
    def _clocks(self) -> list[Clocking]:
        return [clocking_of(region, self.design, self._slowness) for region in self._selected]


def with_move(recipe: Recipe, move: Move) -> Recipe:
    """In place of any other of its slot."""
    others = (other.name for other in MOVES if other.name in recipe and other.slot != move.slot)
    return recipe_of([*others, move.name], REGION_TRAITS)


def _netlist(regions: Sequence[Region]) -> str:
    """As Yosys's JSON."""
    ports, cells, numbers = dict[str, object](), list[object](), dict[object, int]()

    def number(region: int, key: object) -> int:
        return numbers.setdefault((region, key), len(numbers) + 2)

    for index, region in enumerate(regions):
        own, parts = region.netlist(functools.partial(number, index))
        ports |= {f"{index}.{name}": port for name, port in own.items()}
        cells += parts
    module = {"ports": ports, "cells": {f"${index}": cell for index, cell in enumerate(cells)}}
    return json.dumps({"modules": {_LOGIC.top: module}})


def _part(circuit: Circuit, ports: Sequence[Port]) -> Circuit:
    """What one region computes, with its ports and signals under their own names."""
    part, names = circuit.fork(), {port.name for port in ports}
    foreign = {s >> 1 for name, word in circuit.inputs.items() if name not in names for s in word}
    part.inputs, part.outputs = (
        {name.partition(".")[2]: word for name, word in words.items() if name in names}
        for words in (circuit.inputs, circuit.outputs)
    )
    if not foreign.isdisjoint(part.live()):
        raise NotApplicable("one module would read a register of another")
    part.names = {
        n: name._replace(word=name.word.rpartition(".")[2]) for n, name in part.names.items()
    }
    return part.rebuilt()
