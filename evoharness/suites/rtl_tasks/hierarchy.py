"""Reads the hierarchy that Icarus elaborated, from the program that it compiled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from evoharness.eda_flow.frontend.ports import Port

_SCOPE = re.compile(r'^(S_\w+) \.scope (\S+), "(.*?)" "(.*?)" .*?(S_\w+)?;\n((?:[ P].*\n)*)', re.M)
_PORT = re.compile(r'\.port_info \d+ /(\w+) (\d+) "(.*)";')
_PARAMETER = re.compile(r'\.param/l "(\w+)" 0 .*, (\+?)C4<(\w+)>;')


@dataclass(frozen=True)
class Instance:
    path: str
    ports: tuple[Port, ...]
    parameters: Mapping[str, str]
    """Those that can be overridden, as Verilog literals."""


def instances(assembly: str, module: str) -> list[Instance]:
    paths: dict[str, str] = {}
    found = []
    for label, kind, name, of, parent, body in _SCOPE.findall(assembly):
        paths[label] = f"{paths[parent]}.{name}" if parent else name
        if (kind, of) == ("module", module):
            ports = tuple(
                Port(port, int(width) - 1, direction=direction.lower())
                for direction, width, port in _PORT.findall(body)
            )
            parameters = {
                parameter: f"{len(bits)}'{'s' * bool(signed)}b{bits}"
                for parameter, signed, bits in _PARAMETER.findall(body)
            }
            found.append(Instance(paths[label], ports, parameters))
    return found
