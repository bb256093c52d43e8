"""Seeded random small designs, with every kind of reset, loop and latency that a user may have."""

import random
import re

from evoharness.eda_flow.design import Design, InputGroup, Reset

DATA = ("a", "b", "c")


def random_design(seed):
    rng = random.Random(seed)
    kind = rng.choice(["async", "async", "async", "sync", "none", "clockless"])
    width, active_low = rng.randint(4, 9), rng.random() < 0.5
    writer = _Writer(rng, width, kind, active_low)
    cycles = 0 if kind == "clockless" else rng.choice([0, 1, 2, 3, 5])
    latency = {"main": InputGroup(max=cycles)}
    if cycles > 1 and rng.random() < 0.4:
        latency = {
            "main": InputGroup(max=cycles, max_over={"side": rng.randint(0, 2)}),
            "side": InputGroup(max=rng.randint(0, cycles), inputs=("s",)),
        }
    reset = Reset(
        name="rst",
        active_low=active_low,
        asynchronous=kind == "async",
        settle_cycles=rng.choice([0, 0, cycles]),
    )
    return Design(
        name=f"random{seed}",
        top="top",
        baseline=_with_extras(writer.module(), random.Random(f"extras {seed}"), kind, width),
        clock=None if kind == "clockless" else "clk",
        reset=reset if kind in ("async", "sync") else None,
        latency=latency,
    )


def _with_extras(text, rng, kind, width):
    """At times: initial values, an output that is released or undefined, a synchroniser."""
    if rng.random() < 0.25:
        values = ["", " = 0", f" = {rng.getrandbits(width)}"]
        text = re.sub(r"(reg \S+ r\d);", lambda found: f"{found[1]}{rng.choice(values)};", text)
    if rng.random() < 0.25:
        value = f"{width}'b{rng.choice('zx')}"
        text = text.replace("assign y = ", f"assign y = s == 3 ? {value} : ")
    if kind != "clockless" and rng.random() < 0.15:
        header, body = text.split("\n", 1)
        chain = "(* keep *) reg f1, f2; always @(posedge clk) {f1, f2} <= {f, f1};"
        text = "\n".join([header, chain, re.sub(r"\bf\b", "f2", body)])
    return text


class _Writer:
    def __init__(self, rng, width, kind, active_low):
        self.rng, self.width, self.kind, self.active_low = rng, width, kind, active_low
        self.words = list(DATA)
        self.unreset_share = rng.choice([0, 0, 0.4]) if kind in ("async", "sync") else 1

    def module(self):
        rng, bus = self.rng, f"[{self.width - 1}:0]"
        registers = [] if self.kind == "clockless" else [f"r{i}" for i in range(rng.randint(1, 4))]
        reset = {name for name in registers if rng.random() >= self.unreset_share}
        # Only a register with a reset may be read before it is written, or all would stay X.
        self.words += sorted(reset)
        lines = [f"reg {bus} {name};" for name in registers]
        for name in registers:
            lines.append(self.register(name, name in reset))
            self.words.append(name)
        if registers and rng.random() < 0.2:
            lines += [
                f"reg {bus} memory [0:3];",
                f"always @(posedge clk) if (e) memory[a[1:0]] <= {self.expression(1)};",
                f"wire {bus} recalled = memory[s];",
            ]
            registers.append("recalled")
        if registers and rng.random() < 0.6:
            self.words = registers
        picked = [rng.choice(self.words) for _ in range(3)]
        lines += [
            f"assign y = {self.expression(rng.randint(0, 3))};",
            f"assign z = s[0] ? {picked[0]} : s[1] ? {picked[1]} : {picked[2]};",
        ]
        ports = ["clk"] * (self.kind != "clockless") + ["rst"] * (self.kind in ("async", "sync"))
        ports += ["e", "f", "[1:0] s", *(f"{bus} {name}" for name in DATA)]
        header = ", ".join([*(f"input {port}" for port in ports), f"output {bus} y, z"])
        return "\n".join([f"module top({header});", *lines, "endmodule", ""])

    def register(self, name, has_reset):
        rng, expression = self.rng, self.expression
        addend = rng.choice(["a", "a * b", "$signed(a[2:0]) * $signed(b[2:0])", expression(1)])
        load = rng.choice([0, 0, 5, "c"])
        updates = [
            f"{name} <= {expression(3)};",
            f"if (e) {name} <= {expression(2)};",
            f"if (f) {name} <= {load}; else if (e) {name} <= {name} + {addend};",
        ]
        if has_reset:
            updates += [
                f"{name} <= {name} + {rng.choice([1, 3, -1])};",
                f"{name} <= (f ? 0 : {name}) + {addend} - c;",
                f"if (e) {name} <= f ? {name} - b : {name} + {addend};",
                f"case ({name}[1:0]) 0: {name} <= b; 1: {name} <= {expression(1)}; "
                f"2: if (e) {name} <= 0; default: {name} <= {name} + 1; endcase",
            ]
        update = rng.choice(updates)
        if not has_reset:
            return f"always @(posedge clk) {update}"
        edge = f" or {'negedge' if self.active_low else 'posedge'} rst" * (self.kind == "async")
        value = rng.choice([0, rng.getrandbits(self.width)])
        test = "!rst" if self.active_low else "rst"
        return f"always @(posedge clk{edge}) if ({test}) {name} <= {value}; else {update}"

    def expression(self, depth):
        rng = self.rng
        if depth == 0:
            return rng.choice(self.words)
        x, y = self.expression(depth - 1), self.expression(rng.randrange(depth))
        word, other = rng.choice(self.words), rng.choice(self.words)
        factor = rng.choice([word, f"4'd{rng.randint(3, 15)}"])
        comparison = rng.choice(["<", "<=", ">", ">=", "=="])
        return rng.choice(
            [
                f"({x} {rng.choice('++-^^&|')} {y})",
                f"({x} {rng.choice('++-^^&|')} {y})",
                f"({x} * {factor})",
                f"({rng.choice('~-')}{x})",
                f"({x} {rng.choice(['<<', '>>'])} {word}[1:0])",
                f"({word}[0] ? {x} : {y})",
                f"({word}[1] ? {x} + {other} : {x})",
                f"({x} {comparison} {word} ? {y} : {other})",
                f"($signed({word}) {comparison} $signed({other}[2:0]) ? {x} : {y})",
                f"({x} + {{$signed({word}[2:0]) + $signed({other}[3:1]) - 4'sd1}})",
            ]
        )
