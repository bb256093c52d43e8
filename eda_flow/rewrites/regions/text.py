"""The source with its regions spliced in, made once with a gap for each generated module."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evoharness.eda_flow.design import Design, Reset
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.rewrites.circuit import Circuit
from evoharness.eda_flow.rewrites.regions.clocking import Clocking
from evoharness.eda_flow.rewrites.regions.region import Region, port_name
from evoharness.eda_flow.rewrites.regions.splice import Splice
from evoharness.eda_flow.rewrites.verilog import filled, write_body, write_module


class Form(NamedTuple):
    """What of a region's circuit shows outside its generated module."""

    region: int
    unused: tuple[str, ...] = ()
    """The outputs that it no longer has."""
    has_clock: bool = False
    has_reset: bool = False

    @staticmethod
    def of(region: int, part: Circuit, unused: Collection[str]) -> "Form":
        own = sorted(n.partition(".")[2] for n in unused if n.startswith(f"{region}."))
        resets = [register.reset is not None for register in part.registers.values()]
        return Form(region, tuple(own), bool(resets), any(resets))


class Gap(NamedTuple):
    module: str
    mark: str
    """The line that stands for its body."""
    ports: list[Port]
    clock: str | None
    reset: Reset | None


@dataclass(frozen=True)
class Template:
    text: str
    outline: str
    """The same with a black box for each generated module."""
    instances: list[str]
    gaps: list[Gap]


def own_ports(ports: Sequence[Port], region: int) -> list[Port]:
    return [port for port in ports if port.name.startswith(f"{region}.")]


def template(
    regions: Sequence[Region],
    ports: Sequence[Port],
    clocks: Sequence[Clocking],
    forms: Sequence[Form],
) -> Template:
    parsed, instances, gaps = regions[0].parsed, [], []
    edits, outline = parsed.edits(), parsed.edits()
    for form in forms:
        region, (clock, reset, _) = regions[form.region], clocks[form.region]
        inputs, outputs = region.connections
        outputs = {name: sink for name, sink in outputs.items() if name not in form.unused}
        own = [replace(p, name=p.name.partition(".")[2]) for p in own_ports(ports, form.region)]
        own, taken = [port for port in own if port.name not in form.unused], {p.name for p in own}
        controls = {
            port_name(signal, taken): signal
            for signal in [clock] * form.has_clock + [reset] * form.has_reset
        }
        own[:0] = [Port(name, direction="input") for name in controls]
        for text in (outline, edits):
            splice = Splice(region, list(outputs.values()), text)
            mark = f"  wire {text.fresh('body')};"
            body = [mark] if text is edits else None
            comment = [*splice.comment(), *[f"{mark.strip()} has its moves."] * (text is edits)]
            splice.write(
                write_module(splice.module, own, comment, body), controls | inputs, outputs
            )
        clock_port, reset_port = [*controls, None, None][:2]
        declared = parsed.design.reset
        renamed = (
            declared.model_copy(update={"name": reset_port}) if declared and reset_port else None
        )
        instances.append(splice.instance)
        gaps.append(Gap(splice.module, mark, own, clock_port, renamed))
    return Template(edits.result(), outline.result(), instances, gaps)


def written(
    made: Template, parts: Sequence[Circuit], moves: str
) -> tuple[str, list[dict[int, str]]]:
    """The source, and for each region the name of each register's node."""
    text, names = made.text, []
    for gap, part in zip(made.gaps, parts, strict=True):
        design = Design(name="logic", top=gap.module, baseline="", clock=gap.clock, reset=gap.reset)
        body = write_body(part, design, gap.ports, text)
        text = filled(text.replace(f"{gap.mark.strip()} has its moves.", moves), gap.mark, body)
        names.append(body.registers)
    return text, names
