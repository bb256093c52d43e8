"""A made-up library that shares no name, unit, pin order or layout of text with Nangate45."""

from functools import partial

from evoharness.eda_flow.technology.technology import Technology

LOGIC = {
    "zero": {"o": "0"},
    "one": {"o": "1"},
    "repeat": {"o": "p"},
    "flip": {"o": "p'"},
    "not_both": {"o": "(p*q)'"},
    "neither": {"o": "!(p+q)"},
    "odd": {"o": "p q' + p' q"},
    "add2": {"low": "p^q", "high": "p&q"},
    "add3": {"low": "p^q^r", "high": "p q+r(p+q)"},
}
FLIP_FLOPS = {"hold": "", "hold0": 'clear:"wipe\'";', "hold1": 'preset:"!wipe";'}
SLEWS_PS, LOADS_FF = (5, 20, 50, 100, 200), (0.5, 2, 8, 20, 60)


def liberty(ps_per_unit=1, ff_per_unit=1000, slowness=1):
    def listed(values, unit):
        return '"' + ",".join(f"{value / unit:g}" for value in values) + '"'

    def table(kind, fixed_ps, ps_per_ff):
        rows = (
            listed([slowness * (fixed_ps + s / 8 + ps_per_ff * f) for f in LOADS_FF], ps_per_unit)
            for s in SLEWS_PS
        )
        return f"{kind}(t){{{indices}values({','.join(rows)});}}\n"

    def timing(pin, fixed_ps, drive, kind="combinational"):
        tables = [table(f"cell_{edge}", fixed_ps, 4 / drive) for edge in ("rise", "fall")]
        tables += [table(f"{edge}_transition", 5, 5 / drive) for edge in ("rise", "fall")]
        return f'timing(){{related_pin:"{pin}";timing_type:{kind};{"".join(tables)}}}'

    def input_pin(name, drive, more=""):
        return f"pin({name}){{direction:input;capacitance:{drive / ff_per_unit:g};{more}}}\n"

    def output_pin(name, function, timings):
        return f'pin("{name}"){{direction:output;function:"{function}";{timings}}}\n'

    indices = f"index_1({listed(SLEWS_PS, ps_per_unit)});index_2({listed(LOADS_FF, ff_per_unit)});"
    setup = "".join(
        f"{edge}_constraint(scalar){{values({listed([30], ps_per_unit)});}}"
        for edge in ("rise", "fall")
    )
    cells = []
    for drive in (4, 1, 2):
        for name, outputs in LOGIC.items():
            inputs = sorted(set("".join(outputs.values())) & set("pqr"))
            timings = "".join(timing(pin, 10 * len(inputs), drive) for pin in inputs)
            pins = [output_pin(pin, function, timings) for pin, function in outputs.items()]
            pins += [input_pin(pin, drive) for pin in inputs]
            area = 0.4 * drive * (1 + len(inputs))
            cells.append(f"cell({name}_{drive}){{area:{area:g};{''.join(pins)}}}")
        for name, control in FLIP_FLOPS.items():
            pins = [
                input_pin("tick", 1, "clock:true;"),
                input_pin("wipe", 1) * bool(control),
                input_pin(
                    "d", 1, f'timing(){{related_pin:"tick";timing_type:setup_rising;{setup}}}'
                ),
                output_pin("o", "s", timing("tick", 70, drive, "rising_edge")),
            ]
            state = f'ff(s,s_n){{clocked_on:"tick";next_state:"d";{control}}}'
            cells.append(f'cell("{name}_{drive}"){{area:{4 + drive};{state}{"".join(pins)}}}')
    thresholds = "".join(
        f"{name}_threshold_pct_{edge}:{share};"
        for name, share in (("input", 50), ("output", 50), ("slew_lower", 20), ("slew_upper", 80))
        for edge in ("rise", "fall")
    )
    return f"""library(toy){{delay_model:table_lookup;{thresholds}
        time_unit:"1{"ps" if ps_per_unit == 1 else "ns"}";
        capacitive_load_unit(1,{"ff" if ff_per_unit == 1 else "pf"});
        lu_table_template(t){{variable_1:input_net_transition;
          variable_2:total_output_net_capacitance;{indices}}}
        {chr(10).join(cells)}}}""".encode()


def toy(**settings):
    return Technology("toy", partial(liberty, **settings), 1.0, 0.15, 0.5, setup_ns=0.03)
