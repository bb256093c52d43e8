"""What the logic around a block relies on, beyond the values that the block shows on each cycle."""

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import Elaborated, elaborate_baseline
from evoharness.eda_flow.frontend.registers import read_registers
from evoharness.eda_flow.frontend.synchronisers import protected_registers
from evoharness.eda_flow.gate.asynchronous import check_controls
from evoharness.eda_flow.gate.handshake import check_handshake
from evoharness.eda_flow.gate.lowering import lowered
from evoharness.eda_flow.gate.protected import (
    check_free_registers,
    check_protected,
    match_registers,
)
from evoharness.eda_flow.gate.registered_ports import registered_ports
from evoharness.eda_flow.refusal import Refusal


def check_promises(design: Design, baseline: Elaborated, cache: Cache) -> None:
    """What `design.yaml` allows must be safe for the baseline, and name what it has."""
    graph = read_registers(design, baseline, cache)
    check_free_registers(design, graph)
    check_handshake(design, graph)


def check_surroundings(design: Design, source: Elaborated, cache: Cache) -> tuple[str, ...]:
    """Synchronisers, set and clear pins, and registered ports. Refuses, or returns warnings."""
    baseline = elaborate_baseline(design, cache)
    form = lowered(design, source, cache)
    if protected_registers(design, baseline, cache) or form.has_driven_controls:
        old, new = (read_registers(design, text, cache) for text in (baseline, source))
        same = match_registers(design, old, new)
        check_protected(design, old, new, same)
        check_controls(old, new, same)

    before = cache.get(
        "gate.registered_ports",
        [baseline.rtlil, design.reset],
        dict[str, list[int]],
        lambda: registered_ports(read_registers(design, baseline, cache)),
    )
    ports = [port for port, bits in before.items() if set(bits) & set(form.bits_with_logic[port])]
    outputs = {port.name for port in baseline.ports if port.direction == "output"}
    for cut in baseline.cuts:
        # Another clock, a latch, a macro or a pad would see a glitch of the new logic.
        sampled = cut.clock is not None and cut.clock == design.clock
        if set(ports).intersection(cut.controls + cut.ports * (not sampled)) & outputs:
            raise Refusal(
                "structure",
                f"`{cut.name}` is {cut.what}, so what a register drove there directly must still "
                "come straight from one.",
            )
    if not (ports := [port.name for port in baseline.own_ports if port.name in ports]):
        return ()
    fault = f"Ports that were registered now have logic at them: `{'`, `'.join(ports)}`."
    if design.keep_ports_registered:
        raise Refusal(
            "structure",
            f"{fault} design.yaml has keep_ports_registered, so each must still go straight into "
            "a register, or come straight from one.",
        )
    return (
        f"{fault} That leaves less of the cycle to the logic outside. "
        "`keep_ports_registered: true` in design.yaml forbids it.",
    )
