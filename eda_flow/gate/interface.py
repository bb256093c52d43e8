"""A candidate keeps the baseline's ports and parameters, and the design names real ports."""

from collections.abc import Mapping, Sequence

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import Elaborated
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.verilog import same_value
from evoharness.eda_flow.frontend.wiring import data_ports
from evoharness.eda_flow.refusal import Refusal


def check_interface(
    source: Elaborated, ports: Sequence[Port], parameters: Mapping[str, str]
) -> None:
    wanted, found = _signature(ports), _signature(source.ports)
    for name in wanted | found:
        if wanted.get(name) != found.get(name):
            raise Refusal(
                "interface",
                f"The port `{name}` is {found.get(name, 'missing')}; in the baseline it is "
                f"{wanted.get(name, 'missing')}.",
            )
    if list(wanted) != list(found):
        raise Refusal("interface", f"Keep the ports in their order: {', '.join(wanted)}.")
    if added := source.parameters.keys() - parameters.keys():
        raise Refusal("interface", f"The parameter `{min(added)}` is new; make it a localparam.")
    for name, value in parameters.items():
        if name not in source.parameters:
            raise Refusal("interface", f"The parameter `{name}` is missing.")
        if not same_value(value, source.parameters[name]):
            raise Refusal("interface", f"The parameter `{name}` has lost the baseline's value.")
    if list(parameters) != list(source.parameters):
        raise Refusal("interface", f"Keep the parameters in their order: {', '.join(parameters)}.")


def check_defaults(found: Mapping[str, str], wanted: Mapping[str, str]) -> None:
    """An instance that sets no parameter gets these."""
    for name in sorted(wanted.keys() & found.keys()):
        if not same_value(wanted[name], found[name]):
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


def check_contract(design: Design, ports: Sequence[Port]) -> None:
    """What `design.yaml` says must fit the baseline's ports."""
    single = [port.name for port in ports if port.direction == "input" and port.width == 1]
    for role, name in (("clock", design.clock), ("reset", design.reset and design.reset.name)):
        if name and name not in single:
            raise Refusal("interface", f"The {role} `{name}` is not a one-bit input.")
    data = [port.name for port in data_ports(design, ports)]
    for group in design.latency.values():
        if unknown := set(group.inputs) - set(data):
            raise Refusal("interface", f"`{min(unknown)}`, under latency, is not a data input.")
    if all(port.direction != "output" for port in ports):
        raise Refusal("interface", "It has no output.")


def _signature(ports: Sequence[Port]) -> dict[str, str]:
    """The sign decides how a wider net is filled, and the range what a bit's index means."""
    return {
        port.name: f"an {port.direction} of width {port.width}, declared "
        f"`{port.direction} {'signed ' * port.signed}{port.declared_range}{port.name}`"
        for port in ports
    }
