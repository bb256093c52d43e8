"""A made-up library that shares no name, unit, pin order or layout of text with Nangate45."""

import hashlib
import re

from evoharness.eda_flow.technology.catalogue import read_catalogue
from evoharness.eda_flow.technology.users import derive_technology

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
FLIP_FLOPS = {
    "hold": ("d", "", "s"),
    "hold0": ("d", 'clear:"wipe\'";', "s"),
    "hold1": ("d", 'preset:"!wipe";', "s"),
}
"""The next state, the asynchronous pins and the output of each."""
SLEWS_PS, LOADS_FF = (5, 20, 50, 100, 200), (0.5, 2, 8, 20, 60)


def liberty(
    ps_per_unit=1, ff_per_unit=1000, slowness=1, logic=LOGIC, flip_flops=FLIP_FLOPS, layout=""
):
    step = 4 if layout == "two by two" else 1
    slews_ps, loads_ff = SLEWS_PS[::step], LOADS_FF[::step]

    def listed(values, unit):
        return '"' + ",".join(f"{value / unit:g}" for value in values) + '"'

    def times(values_ps):
        return listed([slowness * value for value in values_ps], ps_per_unit)

    def table(kind, fixed_ps, ps_per_ff):
        rows = [[fixed_ps + s / 8 + ps_per_ff * f for f in loads_ff] for s in slews_ps]
        rows = {"transposed": zip(*rows, strict=True), "only loads": rows[:1]}.get(layout, rows)
        own = indices * (layout != "in the template")
        return f"{kind}(t){{{own}values({','.join(map(times, rows))});}}\n"

    def timing(pin, fixed_ps, drive, kind="combinational"):
        tables = [table(f"cell_{edge}", fixed_ps, 4 / drive) for edge in ("rise", "fall")]
        tables += [table(f"{edge}_transition", 5, 5 / drive) for edge in ("rise", "fall")]
        return f'timing(){{related_pin:"{pin}";timing_type:{kind};{"".join(tables)}}}'

    def input_pin(name, drive, more=""):
        return f"pin({name}){{direction:input;capacitance:{drive / ff_per_unit:g};{more}}}\n"

    def output_pin(name, function, timings):
        return f'pin("{name}"){{direction:output;function:"{function}";{timings}}}\n'

    axes = [
        ("input_net_transition", times(slews_ps)),
        ("total_output_net_capacitance", listed(loads_ff, ff_per_unit)),
    ]
    axes = {"transposed": axes[::-1], "only loads": axes[1:]}.get(layout, axes)
    variables = "".join(f"variable_{n}:{name};" for n, (name, _) in enumerate(axes, 1))
    indices = "".join(f"index_{n}({points});" for n, (_, points) in enumerate(axes, 1))
    setup = "".join(f"{e}_constraint(scalar){{values({times([30])});}}" for e in ("rise", "fall"))
    cells = []
    for drive in (4, 1, 2):
        for name, outputs in logic.items():
            inputs = sorted(set("".join(outputs.values())) & set("pqr"))
            timings = "".join(timing(pin, 10 * len(inputs), drive) for pin in inputs)
            pins = [output_pin(pin, function, timings) for pin, function in outputs.items()]
            pins += [input_pin(pin, drive) for pin in inputs]
            area = 0.4 * drive * (1 + len(inputs))
            cells.append(f"cell({name}_{drive}){{area:{area:g};{''.join(pins)}}}")
        for name, (next_state, controls, shown) in flip_flops.items():
            check = f'timing(){{related_pin:"tick";timing_type:setup_rising;{setup}}}'
            pins = [
                input_pin("tick", 1, "clock:true;"),
                *(input_pin(pin, 1) for pin in re.findall("wipe|fill", controls)),
                *(
                    input_pin(p, 1, check)
                    for p in sorted({*re.findall(r"\w+", next_state)} - {"s"})
                ),
                output_pin("o", shown, timing("tick", 70, drive, "rising_edge")),
            ]
            state = f'ff(s,s_n){{clocked_on:"tick";next_state:"{next_state}";{controls}}}'
            cells.append(f'cell("{name}_{drive}"){{area:{4 + drive};{state}{"".join(pins)}}}')
    thresholds = "".join(
        f"{name}_threshold_pct_{edge}:{share};"
        for name, share in (("input", 50), ("output", 50), ("slew_lower", 20), ("slew_upper", 80))
        for edge in ("rise", "fall")
    )
    return f"""library(toy){{delay_model:table_lookup;{thresholds}
        time_unit:"1{"ps" if ps_per_unit == 1 else "ns"}";
        capacitive_load_unit(1,{"ff" if ff_per_unit == 1 else "pf"});
        default_operating_conditions:missing;
        lu_table_template(t){{{variables}{indices}}}
        {chr(10).join(cells)}}}""".encode()


def toy(**settings):
    text = liberty(**settings)
    catalogue = read_catalogue({"toy.lib": text})
    return derive_technology(hashlib.sha256(text).hexdigest(), lambda: catalogue)
