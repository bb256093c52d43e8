"""Plants one fault at a time in rewritten designs and in their certificates.

A fault in a source meets the whole source check, with the sound design's certificate beside it. A
fault in a certificate is one in the circuit after some move, which is then offered as the result,
often with hints that are changed too. That meets the proof alone, with no simulation before it.
ABC compares whatever is accepted with the sound design, to say whether it behaves differently.

    python benchmarks/gate_mutations.py [DESIGN ...] [--count N]
"""

import argparse
import random
import re
import sys
from collections import Counter
from dataclasses import replace

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.gate.checks import check_proof, check_source
from evoharness.eda_flow.gate.formal.chain import follow_certificate
from evoharness.eda_flow.gate.formal.combinational.solver import solve
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.gate.structure import Machine
from evoharness.eda_flow.logic.aig import FALSE, TRUE, Aig, FrozenAig
from evoharness.eda_flow.logic.certificate import (
    Link,
    Part,
    Relation,
    Step,
    read_certificate,
    write_certificate,
)
from evoharness.eda_flow.rewrites.rewrite import Rewritten, rewrite
from evoharness.eda_flow.tools.process import scratch

HEADER = "module top(input clk, rst, go, input [15:0] a, b, output reg valid, output reg [15:0] y);"
DESIGNS = {
    "accumulator": (
        """always @(posedge clk or posedge rst) if (rst) {valid, y} <= 0;
        else begin valid <= go; if (go) y <= y + $signed(a[3:0]) * $signed(b[3:0]); end""",
        ["carry_save"],
    ),
    "filter": (
        """reg [5:0] p, q; always @(posedge clk or posedge rst) if (rst) {valid, y, p, q} <= 0;
        else begin valid <= go; if (go) {p, q} <= {a[5:0], p}; y <= 3 * a[5:0] + 5 * p + q; end""",
        ["all_stages", "retime", "clean_up"],
    ),
    "counter": (
        """always @(posedge clk) begin valid <= !rst && go;
        if (rst) y <= 0; else if (b[0]) y <= a; else if (go) y <= y + a[3:0]; end""",
        ["segment_accumulators"],
    ),
    "table": (
        """reg [3:0] words [0:1]; always @(posedge clk) begin valid <= !rst && a[7:0] > b[7:0];
        if (go) words[a[0]] <= b[3:0]; y <= words[a[1]] + b[7:0]; end""",
        ["all_stages", "shallow_logic", "copy_registers"],
    ),
}
FLUSH_CYCLES = 16


def faulty_source(design: Design, source: str, rng: random.Random) -> tuple[str, str]:
    """The kind of fault, and the source with it."""
    kind = rng.choice(
        ["operator", "operator", "inverted", "inverted", "stuck", "one value", "late"]
    )
    if kind == "operator":
        place = rng.choice(list(re.finditer(r"(?<= )[&|^](?= [~(\w])", source)))
        return kind, source[: place.start()] + rng.choice("&|^".replace(place[0], "")) + source[
            place.end() :
        ]
    place = rng.choice(list(re.finditer(r"(?m)^ *(?:wire )?\w+ <?= (?!\d+'h)([^;]*);", source)))
    declarations = list(re.finditer(r"(?m)^  reg (?:\[(\d+):(\d+)\] )?(\w+)", source))
    bits = [
        f"{found[3]}[{bit}]" if found[1] else found[3]
        for found in declarations
        for bit in range(int(found[2] or 0), int(found[1] or 0) + 1)
    ]
    inputs = re.findall(r"input wire (?:signed )?\[(\d+):0\] (\w+)", source)
    bits += [f"{name}[{bit}]" for top, name in inputs for bit in range(int(top) + 1)]
    chosen = rng.sample(bits, 24)
    value = {
        "inverted": f"({place[1]}) ^ 1'b1",
        "stuck": f"1'b{rng.randrange(2)}",
        "one value": f"({place[1]}) ^ ({{{', '.join(chosen)}}} == 24'd{rng.getrandbits(24)})",
        "late": f"({place[1]}) ^ (age == 24'd{rng.randrange(10**6, 2**24)})",
    }[kind]
    source = source[: place.start(1)] + value + source[place.end(1) :]
    if kind == "late":
        at, edge = declarations[0].start(), " or posedge rst" * design.reset.asynchronous
        age = f"always @(posedge clk{edge}) if (rst) age <= 0; else age <= age + 1;"
        source = f"{source[:at]}  reg [23:0] age;\n  {age}\n{source[at:]}"
    return kind, source


def faulty_circuit(circuit: FrozenAig, rng: random.Random) -> tuple[str, FrozenAig]:
    gates, next_state = list(circuit.gates), list(circuit.next_state)
    kind, index = rng.choice(["inverted", "rewired", "one value"]), rng.randrange(len(gates))

    def gate(a: int, b: int) -> int:
        gates.append((a, b))
        return 2 * (circuit.first_gate + len(gates) - 1)

    if kind == "one value":
        data = [*range(1, circuit.inputs - 1), *range(circuit.inputs + 1, circuit.first_gate)]
        rare, register = TRUE, rng.randrange(len(next_state))
        for node in rng.sample(data, 24):
            rare = gate(rare, 2 * node + rng.randrange(2))
        old = next_state[register]
        next_state[register] = gate(gate(old, rare) ^ 1, gate(old ^ 1, rare ^ 1) ^ 1)
    else:
        a, b = gates[index]
        gates[index] = (a ^ 1 if kind == "inverted" else max(0, a - rng.randrange(1, 20)), b)
    return kind, replace(circuit, gates=gates, next_state=next_state)


def with_forged_hints(step: Step, rng: random.Random) -> Step:
    relations, equations = list(step.relations), list(step.circuit.equations)
    forgery = rng.choice(["none", "none", "dropped", "constant", "shifted", "no sums", "wrong sum"])
    index = rng.randrange(len(relations)) if relations else None
    if forgery == "dropped":
        relations = rng.sample(relations, len(relations) // 2)
    elif forgery == "constant" and relations:
        relations[index] = relations[index]._replace(parts=(Part(rng.randrange(2)),))
    elif forgery == "shifted":
        relations = [
            r._replace(parts=tuple(p._replace(shift=p.shift - 1) for p in r.parts))
            for r in relations
        ]
    elif forgery == "no sums":
        equations = []
    elif forgery == "wrong sum" and equations:
        equations.append(rng.choice(equations)._replace(terms=rng.choice(equations).terms))
    return replace(step, relations=relations, circuit=replace(step.circuit, equations=equations))


def compare(design: Design, sound: FrozenAig, mutant: FrozenAig) -> str:
    """From power-up at zero and a long reset."""
    aig = Aig()
    *data, held, pulsed = inputs = aig.variables(sound.inputs)
    flush = aig.variables(FLUSH_CYCLES)
    held = aig.or_(held, flush[-1] ^ 1)
    pulsed = pulsed if design.reset.asynchronous else FALSE
    next_state = dict(zip(flush, [TRUE, *flush], strict=False))
    outputs = []
    for circuit in (sound, mutant):
        state = aig.variables(len(circuit.next_state))
        shown, after = aig.step(replace(circuit, equations=[]), [*data, held, pulsed, *state])
        next_state |= zip(state, after, strict=True)
        outputs.append(shown)
    differs = aig.and_(flush[-1], aig.any_of(map(aig.xor, *outputs)))
    log = solve(aig.freeze(inputs, next_state, [differs]), "&put; dprove", 20).log
    if "Networks are equivalent" in log:
        return "harmless"
    return "DIFFERENT" if re.search("NOT EQUIVALENT|asserted", log) else "undecided"


def try_source(
    design: Design, made: Rewritten, rng: random.Random, cache: Cache
) -> tuple[str, str]:
    kind, source = faulty_source(design, made.source, rng)
    verdict = check_source(design, source, cache)
    if not verdict.accepted:
        return kind, "simulation"
    if check_proof(design, verdict, made.certificate, cache).proof != "proved":
        return kind, "proof"
    reference = Reference(design, made.latency, cache)
    read = (
        elaborate(design, screen(text, synthesis=True), cache) for text in (made.source, source)
    )
    return kind, compare(design, *(reference.machine_of(text).circuit for text in read))


def try_certificate(
    design: Design, made: Rewritten, rng: random.Random, cache: Cache
) -> tuple[str, str]:
    links = read_certificate(made.certificate)[:-1]
    *earlier, last = links[: rng.randint(1, len(links))]
    sound = last.unpack()
    kind, circuit = faulty_circuit(sound.circuit, rng)
    step = with_forged_hints(replace(sound, circuit=circuit), rng)
    # The design offered is that same circuit, with no equation that the gate would take on trust.
    same = [
        Relation((index,), (Part(circuit.register(index)),))
        for index in range(len(circuit.next_state))
    ]
    ending = [Link.of(last.move, last.latency, step), Link.of("same", last.latency, Step(same))]
    reference, offered = (
        Reference(design, last.latency, cache),
        Machine(replace(circuit, equations=[]), []),
    )
    if follow_certificate(reference, offered, write_certificate([*earlier, *ending])).obstacle:
        return kind, "proof"
    return kind, compare(design, sound.circuit, circuit)


def measure(name: str, count: int, cache: Cache) -> Counter[tuple[str, str, str]]:
    """By where the fault was, its kind, and what became of it."""
    (body, moves), rng = DESIGNS[name], random.Random(name)
    design = Design(
        name=name,
        top="top",
        baseline=f"{HEADER}\n{body}\nendmodule\n",
        clock="clk",
        reset={"name": "rst", "active_low": False, "asynchronous": "posedge rst" in body},
        latency={"inputs": {"max": 3}},
    )
    made = rewrite(design, design.baseline, dict.fromkeys(design.latency, 0), moves, cache)
    tally: Counter[tuple[str, str, str]] = Counter()
    for number in range(count):
        place, attempt = ("certificate", try_certificate) if number % 2 else ("source", try_source)
        tally[place, *attempt(design, made, rng, cache)] += 1
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--count", type=int, default=250, help="faults in each design")
    args = parser.parse_args()
    total: Counter[tuple[str, str, str]] = Counter()
    with scratch() as folder:
        for name in args.designs:
            total += (tally := measure(name, args.count, Cache(folder)))
            outcomes = Counter(outcome for _, _, outcome in tally.elements())
            print(f"{name}: {dict(outcomes)}", flush=True)
    for key, count in sorted(total.items()):
        print(f"{', '.join(key)}: {count}")
    return int(any(outcome == "DIFFERENT" for _, _, outcome in total))


if __name__ == "__main__":
    sys.exit(main())
