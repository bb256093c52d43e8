"""The files in which logic goes to ABC and comes back: binary AIGER and mapped BLIF."""

from collections.abc import Callable, Sequence

from evoharness.eda_flow.logic.aig import FrozenAig


def write_aiger(circuit: FrozenAig) -> bytes:
    """Every register starts at 0."""
    counts = (circuit.inputs, len(circuit.next_state), len(circuit.outputs), len(circuit.gates))
    header = ("aig", circuit.first_gate - 1 + len(circuit.gates), *counts)
    lines = [" ".join(map(str, header)), *map(str, (*circuit.next_state, *circuit.outputs)), ""]
    data = bytearray("\n".join(lines), "ascii")
    for node, operands in enumerate(circuit.gates, circuit.first_gate):
        for gap in (2 * node - max(operands), max(operands) - min(operands)):
            while gap > 127:
                data.append(128 + gap % 128)
                gap //= 128
            data.append(gap)
    return bytes(data)


def read_aiger(data: bytes) -> FrozenAig:
    """Raises `ValueError` for a file that is cut short."""
    header, _, rest = data.partition(b"\n")
    inputs, registers, outputs, count = map(int, header.split()[2:6])
    *lines, packed = rest.split(b"\n", registers + outputs)
    gaps, gap, shift = [], 0, 0
    for byte in packed:
        gap, shift = gap | (byte & 127) << shift, shift + 7
        if byte < 128:
            gaps.append(gap)
            gap = shift = 0
    if len(lines) < registers + outputs or len(gaps) < 2 * count:
        raise ValueError("the file is cut short")
    nodes = range(1 + inputs + registers, 1 + inputs + registers + count)
    gates = [
        (2 * n - a - b, 2 * n - a) for n, a, b in zip(nodes, gaps[::2], gaps[1::2], strict=False)
    ]
    literals = [int(line.split()[0]) for line in lines]
    return FrozenAig(inputs, gates, literals[:registers], literals[registers:])


def read_mapped_blif(
    blif: str, inputs: Sequence[int], make_gate: Callable[[str, dict[str, int]], int]
) -> list[int]:
    """The signal of each output. ABC may rename the inputs and outputs, but keeps their order.

    `make_gate` gets a cell's name and the signal on each input pin, and returns its output's.
    """
    signals: dict[str, int] = {}
    outputs: list[str] = []
    for keyword, *words in filter(None, map(str.split, blif.replace("\\\n", " ").splitlines())):
        if keyword == ".inputs":
            signals = dict(zip(words, inputs, strict=True))
        elif keyword == ".outputs":
            outputs = words
        elif keyword == ".barbuf":
            signals[words[1]] = signals[words[0]]
        elif keyword == ".gate":
            *pins, (_, result) = (word.split("=") for word in words[1:])
            signals[result] = make_gate(words[0], {pin: signals[net] for pin, net in pins})
    return [signals[name] for name in outputs]
