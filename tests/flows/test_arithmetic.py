"""The flow builds sums and finds adders itself, so both are checked against Python's integers."""

import random

from evoharness.eda_flow.flows.builtin.adders import cut_adders
from evoharness.eda_flow.flows.builtin.logic import build_logic
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.logic.simulator import PATTERNS, signatures
from evoharness.eda_flow.nangate45 import NANGATE45
from tests.flows.circuits import design_of

WIDTHS = {"a": 1, "b": 2, "c": 3, "d": 4, "e": 6, "f": 9}


def simulated(source, cache, **fields):
    """Every literal's values, and each port's literals."""
    logic = build_logic(
        elaborate(design_of(source, **fields), source, cache), None, NANGATE45.library
    )
    values = signatures(logic.aig, range(2 * len(logic.aig)))
    return values, {port.name: word for port, word in logic.ports.items()}


def random_sum(generator):
    terms = [
        "*".join(generator.choices([*WIDTHS, "3", "10"], k=generator.choice([1, 1, 2])))
        for _ in range(generator.randint(1, 9))
    ]
    return "".join(generator.choice("++-") + term for term in terms)


def number(values, literals, pattern, signed=False):
    value = sum((values[bit] >> pattern & 1) << place for place, bit in enumerate(literals))
    return value - (value >> len(literals) - 1 << len(literals)) if signed else value


def test_sums_of_products_are_exact_whatever_their_signs_and_widths(cache):
    generator = random.Random(1)
    for signed in ("", "signed"):
        sums = [(random_sum(generator), generator.randint(1, 20)) for _ in range(60)]
        sums.append(("+".join("a" * 7), 3))
        ports = [f"input {signed} [{width - 1}:0] {name}" for name, width in WIDTHS.items()]
        ports += [f"output [{width - 1}:0] y{n}" for n, (_, width) in enumerate(sums)]
        body = "".join(f"assign y{n} = {text};\n" for n, (text, _) in enumerate(sums))
        source = f"module top({', '.join(ports)});\n{body}endmodule"
        values, bits = simulated(source, cache)
        for pattern in range(0, PATTERNS, 16):
            inputs = {name: number(values, bits[name], pattern, signed) for name in WIDTHS}
            for n, (text, width) in enumerate(sums):
                assert number(values, bits[f"y{n}"], pattern) == eval(text, inputs) % 2**width, text


def evaluate(aig, adders, roots, inputs):
    by_output = {output: adder for adder in adders for output in (adder.carry, adder.sum)}
    known = dict(zip(range(0, 2 * len(inputs) + 1, 2), [0, *inputs], strict=True))

    def value(literal):
        plain = literal & ~1
        if plain in by_output and plain not in known:
            adder = by_output[plain]
            known[adder.carry], known[adder.sum] = divmod(sum(map(value, adder.inputs)), 2)
        elif plain not in known:
            known[plain] = min(map(value, aig.operands[plain >> 1]))
        return known[plain] ^ literal & 1

    return [value(root) for root in roots]


def test_cutting_out_adders_keeps_the_function_of_any_graph(cache):
    generator, found = random.Random(2), set()
    for _ in range(300):
        aig = Aig()
        signals = aig.variables(4)
        for _ in range(8):
            a, b, c = (bit ^ generator.getrandbits(1) for bit in generator.sample(signals, 3))
            majority = aig.or_(aig.and_(a, b), aig.and_(c, aig.or_(a, b)))
            made = [aig.xor(aig.xor(a ^ 1, c), b), aig.xor(a, b), aig.and_(a, b), majority]
            signals += generator.sample(made, 3)
        roots = generator.sample(signals, 8)
        cut, adders, cut_roots = cut_adders(aig, roots)
        found |= {len(adder.inputs) for adder in adders}
        for pattern in range(16):
            inputs = [pattern >> place & 1 for place in range(4)]
            assert evaluate(cut, adders, cut_roots, inputs) == evaluate(aig, [], roots, inputs)
    assert found == {2, 3}


def test_a_lone_exclusive_or_stays_a_gate(cache):
    aig = Aig()
    total = aig.xor(*aig.variables(2))
    assert cut_adders(aig, [total])[1] == []
    assert len(cut_adders(aig, [total, aig.and_(2, 4)])[1]) == 1


def test_a_parameter_keeps_its_sign(cache):
    source = """module top #(parameter K = 1) (input signed [3:0] a, output signed [9:0] y);
                  assign y = a * K; endmodule"""
    values, bits = simulated(source, cache, parameters={"K": -3})
    a, y = bits.values()
    for pattern in range(64):
        assert number(values, y, pattern, True) == -3 * number(values, a, pattern, True)
