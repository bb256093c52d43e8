"""The timing constraints under which a design is measured, as portable SDC."""

from evoharness.eda_flow.constraints.times import Times
from evoharness.eda_flow.design import Design


def sdc(
    design: Design,
    times: Times,
    period_ns: float,
    *,
    virtual_io_clock: bool = True,
    through_controls: bool = False,
) -> str:
    """Once a clock tree exists, `io_clock` must be given its latency.

    With `through_controls`, OpenSTA times paths from registers on through set and clear pins.
    """
    period, delay = (ns / times.ns_per_unit for ns in (period_ns, times.io_delay_ns))
    port = f" [get_ports {{{design.clock}}}]" if design.clock else ""
    lines = [f"create_clock -name core_clock -period {period:.4f}{port}"]
    io_clock = "io_clock" if virtual_io_clock else "core_clock"
    if virtual_io_clock:
        lines += [
            "# After clock-tree synthesis, give this clock the tree's latency: set_clock_latency.",
            f"create_clock -name io_clock -period {period:.4f}",
        ]
    lines += [
        f"set_input_delay {delay:g} -clock {io_clock} [all_inputs -no_clocks]",
        f"set_output_delay {delay:g} -clock {io_clock} [all_outputs]",
    ]
    if through_controls:
        lines.append("set ::sta_preset_clear_arcs_enabled 1")
    if through_controls and design.reset:
        reset = f"[get_ports {{{design.reset.name}}}]"
        lines.append(f"set_false_path -from {reset} -through [all_registers -output_pins]")
    return "\n".join(lines) + "\n"
