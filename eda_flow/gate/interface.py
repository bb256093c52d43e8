"""A candidate keeps the baseline's ports, parameters and cuts, and the design names real ports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.cuts.cut import Cut
from evoharness.eda_flow.frontend.elaborate import Elaborated
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.verilog import describe_name
from evoharness.eda_flow.frontend.wiring import data_ports
from evoharness.eda_flow.refusal import Refusal, listed


@dataclass(frozen=True)
class Interface:
    """What of the baseline's `Elaborated` a candidate's must equal."""

    ports: list[Port]
    port_types: dict[str, str]
    parameters: dict[str, str]
    cuts: list[Cut]


def check_interface(source: Elaborated, baseline: Interface) -> None:
    wanted, found = baseline.port_types, source.port_types
    for name in wanted | found:
        if wanted.get(name) != found.get(name):
            raise Refusal(
                "interface",
                f"The port `{name}` is {_declared(name, found)}; in the baseline it is "
                f"{_declared(name, wanted)}.",
            )
    if list(wanted) != list(found):
        raise Refusal("interface", f"Keep the ports in their order: {', '.join(wanted)}.")
    parameters = baseline.parameters
    if added := source.parameters.keys() - parameters.keys():
        raise Refusal("interface", f"The parameter `{min(added)}` is new; make it a localparam.")
    for name, value in parameters.items():
        if name not in source.parameters:
            raise Refusal("interface", f"The parameter `{name}` is missing.")
        if value != source.parameters[name]:
            raise Refusal("interface", f"The parameter `{name}` has lost the baseline's value.")
    if list(parameters) != list(source.parameters):
        raise Refusal("interface", f"Keep the parameters in their order: {', '.join(parameters)}.")
    _check_cuts(source, baseline)


def _check_cuts(source: Elaborated, baseline: Interface) -> None:
    wanted, found = ({(cut.name, cut.what): cut for cut in of.cuts} for of in (baseline, source))
    widths = [{port.name: port.width for port in of.ports} for of in (baseline, source)]
    faults = []
    for name, what in wanted | found:
        old, new = wanted.get((name, what)), found.get((name, what))
        if old is None:
            faults.append(f"{describe_name(source.text, name)} is {what}, and was not.")
        elif new is None:
            faults.append(f"`{name}` was {what}. It must stay so, under that name.")
        elif old != new or any(widths[0][port] != widths[1][port] for port in old.ports):
            faults.append(
                f"{describe_name(source.text, name)} is {what}, and must stay as it is written, "
                "with its ports, its first values, and the logic that makes its clocks and resets."
            )
    if faults:
        raise Refusal("structure", listed(faults))
    if source.ports != baseline.ports:
        changed = next(
            old for old, new in zip(baseline.ports, source.ports, strict=False) if old != new
        )
        raise Refusal("interface", f"The port `{changed.name}` is not as in the baseline.")


def check_defaults(found: Mapping[str, str], wanted: Mapping[str, str]) -> None:
    """An instance that sets no parameter gets these."""
    for name in sorted(wanted.keys() & found.keys()):
        if wanted[name] != found[name]:
            raise Refusal("interface", f"The parameter `{name}` has lost the baseline's default.")


def check_released(found: Sequence[int], wanted: Sequence[int], names: Sequence[str]) -> None:
    """The same output bits can be Z."""
    if driven := set(wanted) - set(found):
        fault = f"`{names[min(driven)]}` is always driven; the baseline can release it (Z)"
    elif released := set(found) - set(wanted):
        fault = (
            f"`{names[min(released)]}` can be Z, or has no driver; the baseline always drives it"
        )
    else:
        return
    raise Refusal("interface", f"The output {fault}.")


def check_contract(design: Design, ports: Sequence[Port], cuts: Sequence[Cut]) -> None:
    """What `design.yaml` says must fit the baseline's ports."""
    single = [port.name for port in ports if port.direction == "input" and port.width == 1]
    for role, name in (("clock", design.clock), ("reset", design.reset and design.reset.name)):
        if name and name not in single:
            raise Refusal("interface", f"The {role} `{name}` is not a one-bit input.")
    data = [port.name for port in data_ports(design, ports)]
    for group in design.latency.values():
        if unknown := set(group.inputs) - set(data):
            raise Refusal("interface", f"`{min(unknown)}`, under latency, is not a data input.")
    if cuts and (design.max_latency or design.settle_cycles):
        raise Refusal(
            "interface",
            f"`{cuts[0].name}` is {cuts[0].what}, so it is left alone, and its pins cannot wait. "
            "Set the latency's max and the reset's settle_cycles to 0 in design.yaml.",
        )
    if all(port.direction != "output" for port in ports):
        raise Refusal("interface", "It has no output.")


def _declared(name: str, types: Mapping[str, str]) -> str:
    """The sign decides how a wider net is filled, and the range what a bit's index means."""
    return f"`{types[name]}{name}`" if name in types else "missing"
