"""Reads the baseline once for each design."""

from dataclasses import dataclass

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.wiring import data_ports
from evoharness.eda_flow.gate.interface import Interface, check_contract
from evoharness.eda_flow.gate.lowering import has_parallel_case, lowered, read_for_both, stand_in
from evoharness.eda_flow.gate.simulation.user_stimulus import read_user_stimulus
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.gate.surroundings import check_promises
from evoharness.eda_flow.logic.resets import Response, output_responses
from evoharness.eda_flow.refusal import Refusal
from evoharness.errors import UsageError


@dataclass(frozen=True)
class Baseline:
    simulator_text: str
    """The whole design, as a simulator reads it."""
    stand_in: str
    ports: list[Port]
    widths: list[int]
    """Of the data inputs."""
    interface: Interface
    machine: Machine
    responses: list[Response]
    """Of each of the machine's outputs."""
    user_rows: list[str]
    has_parallel_case: bool


def read_baseline(design: Design, cache: Cache) -> Baseline:
    def read() -> Baseline:
        source, simulator_text = read_for_both(design, design.baseline, cache)
        ports = source.ports
        check_contract(design, ports, source.cuts)
        widths = [port.width for port in data_ports(design, ports)]
        machine, user_rows = (
            lowered(design, source, cache).machine,
            read_user_stimulus(design, ports, source.own_ports),
        )
        check_promises(design, source, cache)
        responses = output_responses(machine.circuit, cache)
        return Baseline(
            simulator_text,
            stand_in(design, source, cache),
            ports,
            widths,
            Interface(ports, source.port_types, source.parameters, source.cuts),
            machine,
            responses,
            user_rows,
            has_parallel_case(source),
        )

    try:
        return cache.get("gate.baseline", design.contract, Baseline, read)
    except Refusal as refusal:
        raise UsageError(f"Cannot use the baseline of {design.name}. {refusal}") from refusal
