"""A candidate keeps the baseline's ports and parameters, and the design names real ports."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.library import library
from evoharness.eda_flow.gate.elaborate import Elaborated
from evoharness.eda_flow.gate.structure import Port, data_ports
from evoharness.eda_flow.refusal import Refusal


def public_parameters(top: str, source: Elaborated) -> dict[str, str]:
    """In a module whose header lists parameters, those of its body are local."""
    header = re.search(rf"\bmodule\s+\\?{re.escape(top)}\s*#([^;]*)", source.text)
    listed = re.findall(r"[\w$]+", header[1]) if header else source.parameters
    return {name: value for name, value in source.parameters.items() if name in listed}


def check_interface(
    top: str, source: Elaborated, ports: Sequence[Port], parameters: Mapping[str, str]
) -> None:
    wanted, found = _signature(ports), _signature(source.logic.wiring.ports)
    for name in wanted | found:
        if wanted.get(name) != found.get(name):
            raise Refusal(
                "interface",
                f"The port `{name}` is {found.get(name, 'missing')}; in the baseline it is "
                f"{wanted.get(name, 'missing')}.",
            )
    if list(wanted) != list(found):
        raise Refusal("interface", f"Keep the ports in their order: {', '.join(wanted)}.")
    if added := public_parameters(top, source).keys() - parameters.keys():
        raise Refusal("interface", f"The parameter `{min(added)}` is new; make it a localparam.")
    for name, value in parameters.items():
        if name not in source.parameters:
            raise Refusal("interface", f"The parameter `{name}` is missing.")
        if not same_value(value, source.parameters[name]):
            raise Refusal("interface", f"The parameter `{name}` has lost the baseline's value.")
    for module in re.findall(r"\bmodule\s+\\?([A-Z]\w*_X\d+)\b", source.text):
        if module in library().cells:
            raise Refusal("interface", f"The module `{module}` has the name of a library cell.")


def same_value(a: str, b: str) -> bool:
    """Whether two of Yosys's bit strings are one number, at whatever widths."""
    negative = a[:1] == b[:1] == "1"
    return a.lstrip("0") == b.lstrip("0") or (negative and a.lstrip("1") == b.lstrip("1"))


def check_contract(design: Design, ports: Sequence[Port]) -> None:
    """What `design.yaml` says must fit the baseline's ports."""
    single = [port.name for port in ports if port.direction == "input" and len(port.nets) == 1]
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
    return {port.name: f"an {port.direction} of width {len(port.nets)}" for port in ports}
