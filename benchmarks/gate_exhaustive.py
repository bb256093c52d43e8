"""Checks the gate's proofs against an exhaustive search of the states of small random circuits.

Each baseline has registers with and without a reset and an initial value. Its candidate is a random
rewrite of it, often with a fault. The proof runs alone, with no simulation before it. The search
shares no code with the gate: it evaluates the expressions from which the Verilog is printed.

    python benchmarks/gate_exhaustive.py [--count N]
"""

import argparse
import itertools
import random
import re
import sys
from collections import Counter
from dataclasses import dataclass, replace

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.gate.formal.proof import prove
from evoharness.eda_flow.gate.simulation.reference import Reference
from evoharness.eda_flow.tools.process import scratch

DATA = ("a", "b")
State = tuple[int, ...]
Inputs = tuple[int, int, str]
"""The data, and the reset: "", "held" or "pulsed"."""


@dataclass(frozen=True)
class Register:
    name: str
    data: str
    """An expression that Python and Verilog read alike, in its lowest bit."""
    reset: int | None = None
    initial: int | None = None


@dataclass(frozen=True)
class Circuit:
    kind: str
    """Of its reset: "none", "synchronous" or "asynchronous"."""
    registers: tuple[Register, ...]
    outputs: tuple[str, ...]

    def verilog(self) -> str:
        lines = ["module top(input clk, rst, a, b, output [1:0] y);"]
        for r in self.registers:
            lines.append(f"reg {r.name}{'' if r.initial is None else f' = {r.initial}'};")
        for r in self.registers:
            edge = " or posedge rst" * (self.kind == "asynchronous" and r.reset is not None)
            reset = "" if r.reset is None else f"if (rst) {r.name} <= {r.reset}; else "
            lines.append(f"always @(posedge clk{edge}) {reset}{r.name} <= {r.data};")
        lines += [f"assign y[{bit}] = {output};" for bit, output in enumerate(self.outputs)]
        return "\n".join([*lines, "endmodule", ""])

    def states(self, initialised: bool) -> set[State]:
        values = [
            [r.initial] if initialised and r.initial is not None else [0, 1] for r in self.registers
        ]
        return set(itertools.product(*values))

    def step(self, state: State, inputs: Inputs) -> tuple[State, State]:
        """The outputs, and the next state."""
        *data, reset = inputs
        values = dict(zip(DATA, data, strict=True))
        for r, value in zip(self.registers, state, strict=True):
            forced = reset and self.kind == "asynchronous" and r.reset is not None
            values[r.name] = r.reset if forced else value
        after = tuple(
            r.reset if reset == "held" and r.reset is not None else eval(r.data, {}, values) & 1
            for r in self.registers
        )
        return tuple(eval(output, {}, values) & 1 for output in self.outputs), after


def expression(rng: random.Random, names: list[str], depth: int) -> str:
    if depth == 0:
        return rng.choice(["", "~"]) + rng.choice(names)
    left, right = expression(rng, names, depth - 1), expression(rng, names, rng.randrange(depth))
    return f"({left} {rng.choice('&|^')} {right})"


def random_circuit(rng: random.Random) -> Circuit:
    kind, names = rng.choice(["none", "synchronous", "asynchronous"]), ["p", "q", "r", "s"]
    initialised = rng.choice([0, 0, 0.5, 1])
    registers = tuple(
        Register(
            name,
            expression(rng, [*DATA, *names[: rng.randint(1, 4)]], rng.randint(1, 2)),
            rng.randrange(2) if kind != "none" and rng.random() < 0.6 else None,
            rng.randrange(2) if rng.random() < initialised else None,
        )
        for name in names
    )
    return Circuit(kind, registers, tuple(expression(rng, [*names, "a"], 2) for _ in range(2)))


def substituted(
    circuit: Circuit, name: str, by: str, rng: random.Random, share: float = 1
) -> Circuit:
    def changed(text: str) -> str:
        return re.sub(rf"\b{name}\b", lambda _: by if rng.random() < share else name, text)

    registers = tuple(replace(r, data=changed(r.data)) for r in circuit.registers)
    return Circuit(circuit.kind, registers, tuple(map(changed, circuit.outputs)))


def with_register(circuit: Circuit, index: int, *new: Register) -> Circuit:
    return replace(
        circuit, registers=(*circuit.registers[:index], *new, *circuit.registers[index + 1 :])
    )


def rewritten(circuit: Circuit, rng: random.Random) -> Circuit:
    """One register is stored inverted, or copied, or renamed."""
    index, change = rng.randrange(4), rng.choice(["invert", "copy", "rename", "none"])
    old = circuit.registers[index]
    name = f"{old.name}_new"
    if change == "copy":
        return substituted(
            with_register(circuit, index, old, replace(old, name=name)), old.name, name, rng, 0.5
        )
    if change == "invert":
        reset, initial = (
            None if value is None else 1 - value for value in (old.reset, old.initial)
        )
        new = Register(name, f"(~{old.data})", reset, initial)
        return substituted(with_register(circuit, index, new), old.name, f"(~{name})", rng)
    if change == "rename":
        return substituted(
            with_register(circuit, index, replace(old, name=name)), old.name, name, rng
        )
    return circuit


def delayed(circuit: Circuit, rng: random.Random) -> Circuit:
    """With a stage after the outputs, whose registers are as the others may be."""
    reset = rng.randrange(2) if circuit.kind != "none" and rng.random() < 0.5 else None
    stage = [
        Register(f"y{bit}", y, reset, rng.choice([None, 0, 1]))
        for bit, y in enumerate(circuit.outputs)
    ]
    return Circuit(circuit.kind, (*circuit.registers, *stage), ("y0", "y1"))


def faulty(circuit: Circuit, rng: random.Random) -> Circuit:
    index = rng.randrange(len(circuit.registers))
    old, names = circuit.registers[index], [*DATA, *(r.name for r in circuit.registers)]
    rare = " & ".join(rng.choice(["", "~"]) + name for name in rng.sample(names, 4))
    if rng.random() < 0.2:
        # A flag that is high only in the first cycle.
        new = replace(old, data=f"({old.data} ^ (first & {rng.choice(names)}))")
        return with_register(circuit, index, new, Register("first", "0", initial=1))
    new = rng.choice(
        [
            replace(old, data=f"({old.data} ^ ({rare}))"),
            replace(old, data=expression(rng, names, 1)),
            replace(old, data=f"({old.name} & ~{old.name})"),
            replace(old, initial=rng.choice([None, 0, 1])),
            replace(old, reset=None if circuit.kind == "none" else rng.choice([None, 0, 1])),
        ]
    )
    return with_register(circuit, index, new)


def differs(old: Circuit, new: Circuit, latency: int, unproved_cycles: int) -> bool:
    """Whether some run of `new` shows what `old` cannot, from any of its states at power-up.

    This is what a proof claims. With no initial values, the baseline powers up once the unproved
    cycles are over, and any reset is held until then. With them, both start together, and an output
    that the power-up state leaves open is not compared in those cycles.
    """
    resets = {"none": [""], "synchronous": ["", "held"], "asynchronous": ["", "held", "pulsed"]}[
        old.kind
    ]
    every = list(itertools.product((0, 1), (0, 1), resets))
    first = [inputs for inputs in every if inputs[2] == "held"] or every
    initialised = any(r.initial is not None for r in live_registers(old))
    states = new.states(initialised)
    if not initialised:
        for _ in range(unproved_cycles):
            states = {new.step(state, inputs)[1] for state in states for inputs in first}
    # Each entry: its state, the baseline's possible states, the inputs in flight, and its age.
    waiting = [(state, frozenset(old.states(initialised)), None, 0) for state in states]
    seen = set(waiting)
    while waiting:
        state, possible, in_flight, age = waiting.pop()
        for inputs in first if age == 0 and needs_reset(old, initialised) else every:
            shown, after = new.step(state, inputs)
            arrived, left = in_flight if latency else inputs, possible
            if arrived:
                steps = {old.step(before, arrived) for before in possible}
                settling = latency and (inputs[2] or arrived[2] == "held")
                still_open = (
                    initialised and age <= unproved_cycles and len({y for y, _ in steps}) > 1
                )
                left = frozenset(s for y, s in steps if y == shown or settling or still_open)
                if not left:
                    return True
            entry = (after, left, inputs if latency else None, min(age + 1, unproved_cycles + 1))
            if entry not in seen:
                seen.add(entry)
                waiting.append(entry)
    return False


def live_registers(circuit: Circuit) -> list[Register]:
    read = " ".join(circuit.outputs)
    for _ in circuit.registers:
        live = [r for r in circuit.registers if re.search(rf"\b{r.name}\b", read)]
        read += " ".join(["", *(r.data for r in live)])
    return live


def needs_reset(circuit: Circuit, initialised: bool) -> bool:
    return not initialised or any(
        r.reset is not None and r.initial is None for r in live_registers(circuit)
    )


def examine(seed: int, cache: Cache) -> tuple[bool, bool]:
    """Whether the gate proves the pair, and whether the search finds it wrong."""
    rng = random.Random(seed)
    old = random_circuit(rng)
    new, latency = rewritten(old, rng), int(rng.random() < 0.3)
    new = delayed(new, rng) if latency else new
    new = faulty(new, rng) if rng.random() < 0.6 else new
    reset = {"name": "rst", "active_low": False, "asynchronous": old.kind == "asynchronous"}
    design = Design(
        name="random",
        top="top",
        baseline=old.verilog(),
        clock="clk",
        reset=None if old.kind == "none" else reset | {"settle_cycles": latency},
        latency={"inputs": {"max": latency}},
    )
    reference = Reference(design, {"inputs": latency}, cache)
    result = prove(reference, reference.machine_of(elaborate(design, new.verilog(), cache)))
    return not result.obstacle, differs(
        old, new, latency, result.cycles if not result.obstacle else 12
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    args = parser.parse_args()
    tally: Counter[tuple[bool, bool]] = Counter()
    with scratch() as folder:
        for seed in range(args.first, args.first + args.count):
            tally[outcome := examine(seed, Cache(folder))] += 1
            if outcome == (True, True):
                print(f"seed {seed} is proved, and wrong", flush=True)
    for proved, wrong in itertools.product((True, False), repeat=2):
        label = f"{'' if proved else 'not '}proved, {'wrong' if wrong else 'right'}"
        print(f"{label}: {tally[proved, wrong]}")
    return int(tally[True, True] > 0)


if __name__ == "__main__":
    sys.exit(main())
