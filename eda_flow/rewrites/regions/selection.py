"""Chooses the regions that hold the slow logic before some end points, in whatever modules."""

from collections.abc import Iterable

from evoharness.eda_flow.frontend.cuts.flat import Node, Part
from evoharness.eda_flow.rewrites.regions.modules import Modules
from evoharness.eda_flow.rewrites.regions.region import Region
from evoharness.eda_flow.rewrites.regions.sinks import sinks_for
from evoharness.eda_flow.rewrites.regions.slowness import Slowness
from evoharness.eda_flow.rewrites.regions.switch import condition_of
from evoharness.eda_flow.rewrites.source.edits import Span
from evoharness.eda_flow.rewrites.source.parsed import Parsed, Scope

_SLOW_SHARE = 0.5
"""A signal counts as slow if a path through it takes this share of the longest to the same end."""
_LEAST_DELAY_PS = 100
"""Less logic than this cannot gain enough to be worth a module."""


def select_regions(
    parsed: Parsed, modules: Modules, slowness: Slowness, ends: Iterable[str], *, whole_cones: bool
) -> list[Region]:
    """With `whole_cones`, the early logic before an end is taken too."""
    selection = _Selection(parsed, modules, slowness, whole_cones)
    for end in ends:
        selection.cover(end)
    return [region for region in selection.regions.values() if region.sinks]


class _Selection:
    def __init__(
        self, parsed: Parsed, modules: Modules, slowness: Slowness, whole_cones: bool
    ) -> None:
        self._share, self._least_ps = (0.0, 1) if whole_cones else (_SLOW_SHARE, _LEAST_DELAY_PS)
        self.parsed, self.modules, self.slowness = parsed, modules, slowness
        self.regions: dict[tuple[Span, tuple[str, ...]], Region] = {}
        self._conditions: dict[Scope, list[str] | None] = {}

    def cover(self, end: str) -> None:
        """From the end back, a region at a time, for as long as the inputs of one are slow."""
        slowness, feeding = self.slowness, self.slowness.feeding(end)
        slow = slowness.slow_nodes(feeding, self._share)
        names = {n for bit in slow if not isinstance(bit, Part) for n in slowness.names(bit)}
        own = dict.fromkeys(n for bit in slowness.bits(end) for n in slowness.names(bit))
        waiting = self.take(own, names, registers=True)
        waiting, seen = [*feeding] if waiting is None else waiting, set[Node]()
        tried = set[str]()
        while waiting:
            if (node := waiting.pop()) in seen or node not in slow:
                continue
            seen.add(node)
            aliases = [] if isinstance(node, Part) else slowness.names(node)
            if any(self.is_sink(name) and name in tried for name in aliases):
                continue
            inputs = self.take(
                [name for name in aliases if name not in tried], names, registers=False
            )
            tried.update(aliases)
            waiting += slowness.operands(node) if inputs is None else inputs

    def is_sink(self, name: str) -> bool:
        return any(
            (region := self.region_of(sink.scope)) and sink.name in region.sinks
            for sink in sinks_for(self.parsed, name)[:1]
        )

    def take(self, names: Iterable[str], slow: set[str], *, registers: bool) -> list[Node] | None:
        """Makes a sink of the first of these that can be one, and gives the bits that it reads."""
        for name in names:
            sinks = [s for s in sinks_for(self.parsed, name) if s.is_register == registers]
            if not sinks or not (region := self.region_of(sinks[0].scope)):
                continue
            if not all(sink.name in region.flat.wires for sink in sinks):
                continue
            path = sinks[0].scope.module.path
            region.slow.update(n.removeprefix(path) for n in slow if n.startswith(path))
            if path != region.scope.module.path:
                sinks = sinks_for(self.parsed, region.scope.module.path + sinks[0].name)
            cone = region.cone(sinks)
            if cone and cone.delay_ps >= self._least_ps and region.can_add(sinks):
                region.sinks |= {sink.name: sink for sink in sinks}
                return [bit for signal in cone.inputs for bit in self.slowness.bits(path + signal)]
        return None

    def region_of(self, scope: Scope) -> Region | None:
        if (module := scope.module) not in self._conditions:
            self._conditions[module] = condition_of(self.parsed, module)
        condition, flat = self._conditions[module], self.modules.at(module.path)
        if condition is None or flat is None:
            return None
        key = self.parsed.span(scope.symbol.syntax), tuple(condition)
        return self.regions.setdefault(key, Region(self.parsed, scope, flat, condition))
