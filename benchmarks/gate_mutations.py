"""Plants one fault at a time in a design's netlist, and counts what the gate refuses.

A survivor is compared with the unchanged netlist by ABC, to say whether it behaves differently.

    python benchmarks/gate_mutations.py [DESIGN ...] [--count N]
"""

from __future__ import annotations

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.gate.checks import check_deep, check_netlist, check_source
from evoharness.eda_flow.gate.formal.solver import solve
from evoharness.eda_flow.gate.netlist import read_netlist
from evoharness.eda_flow.gate.simulation.baseline import read_baseline
from evoharness.eda_flow.gate.structure import UNDEFINED_INPUTS, build_machine
from evoharness.eda_flow.logic.aig import FALSE, Aig
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.tools.process import scratch

INPUT_PIN = re.compile(r"\.(?!ZN?\(|QN?\(|CO\(|S\([^)]*\)\);|CK\()\w+\(([^)]*)\)")
OTHER_FUNCTION = {"AND": "OR", "OR": "NOR", "NAND": "NOR", "NOR": "AND", "AOI": "OAI", "OAI": "AOI"}
COLUMNS = ("netlist", "deep", "equivalent", "different", "undecided")


def mutations(netlist: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Each changed line, and the netlist with it."""
    lines = netlist.splitlines()
    cells = [number for number, line in enumerate(lines) if INPUT_PIN.search(line)]
    while True:
        number = rng.choice(cells)
        line = lines[number]
        pin = rng.choice(list(INPUT_PIN.finditer(line)))
        nearby = lines[rng.choice([n for n in cells if abs(n - number) < 20])]
        kind = rng.choice(["stuck", "rewired", "function"])
        if kind == "function":
            changed = re.sub(r"^[A-Z]+", lambda m: OTHER_FUNCTION.get(m[0], m[0]), line)
        else:
            nets = ["1'b0", "1'b1"] if kind == "stuck" else INPUT_PIN.findall(nearby)
            changed = line[: pin.start(1)] + rng.choice(nets) + line[pin.end(1) :]
        if changed != line:
            yield (
                f"{line} -> {changed}",
                "\n".join([*lines[:number], changed, *lines[number + 1 :]]),
            )


def compare(design: Design, cache: Cache, original: str, mutant: str) -> str:
    """First from any state that the two share, then from the states that a reset leads to."""
    ports = read_baseline(design, cache).ports
    machines = [
        build_machine(design, read_netlist(text, ports, NANGATE45.library))
        for text in (original, mutant)
    ]
    aig = Aig()
    inputs = aig.variables(machines[0].circuit.inputs)
    names = sorted({name for machine in machines for name in machine.registers})
    shared = dict(zip(names, aig.variables(len(names)), strict=True))
    (shown, after), (other_shown, other_after) = (
        aig.step(m.circuit, inputs + [shared[name] for name in m.registers]) for m in machines
    )
    ours = dict(zip(machines[0].registers, after, strict=True))
    theirs = dict(zip(machines[1].registers, other_after, strict=True))
    faults = [
        *map(aig.xor, shown, other_shown),
        *(aig.xor(ours[n], theirs[n]) for n in theirs),
    ]
    miter = aig.freeze([*inputs, *shared.values()], {}, faults)
    if solve(miter, "&fraig -x -C 100000; &write reduced.aig").never_true:
        return "equivalent"

    aig = Aig()
    *data, held, pulsed = aig.variables(len(inputs) - UNDEFINED_INPUTS)
    started = aig.variables(1)[0]
    values = [*data, aig.or_(held, started ^ 1), pulsed, *[FALSE] * UNDEFINED_INPUTS]
    next_state, outputs = {started: 1}, []
    for machine in machines:
        state = aig.variables(len(machine.registers))
        shown, after = aig.step(machine.circuit, values + state)
        next_state |= zip(state, after, strict=True)
        outputs.append(shown)
    differs = aig.and_(started, aig.any_of(map(aig.xor, *outputs)))
    log = solve(aig.freeze([*data, held, pulsed], next_state, [differs]), "&put; dprove").log
    if "Networks are equivalent" in log:
        return "equivalent"
    return "different" if re.search("NOT EQUIVALENT|asserted", log) else "undecided"


def measure(name: str, count: int, cache: Cache) -> Counter[str]:
    design = load_design(name)
    source = check_source(design, design.baseline, cache)
    netlist = BuiltinFlow(cache, NANGATE45).tier1(design, source.screened).netlist
    tally: Counter[str] = Counter()
    for change, mutant in mutations(netlist, random.Random(name)):
        verdict = check_netlist(design, source, mutant, NANGATE45, cache)
        if verdict.stage == "structure":
            continue  # A loop or a derived reset is too easy to count.
        if not verdict.accepted:
            tally["netlist"] += 1
        elif not check_deep(design, verdict, mutant, NANGATE45, cache).accepted:
            tally["deep"] += 1
        else:
            tally[outcome := compare(design, cache, netlist, mutant)] += 1
            print(f"  survivor, {outcome}: {change}", flush=True)
        if tally.total() == count:
            break
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=["mac_array", "fir", "alu", "counter"])
    parser.add_argument("--count", type=int, default=200, help="mutations of each design")
    args = parser.parse_args()
    with scratch() as folder:
        for name in args.designs:
            tally = measure(name, args.count, Cache(folder))
            print(f"{name}:", ", ".join(f"{c} {tally[c]}" for c in COLUMNS), flush=True)


if __name__ == "__main__":
    main()
