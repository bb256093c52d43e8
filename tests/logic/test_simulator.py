import shutil

import numpy as np
import pytest

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.logic.aig import Aig
from evoharness.eda_flow.logic.simulator import Program, Simulation
from evoharness.eda_flow.logic.words import one_run, random_words, three_valued


def random_circuit(rng):
    aig = Aig()
    data, state = aig.variables(4), aig.variables(5)
    literals = data + state

    def pick():
        return literals[rng.integers(len(literals))] ^ int(rng.integers(2))

    for _ in range(30):
        literals += (aig.and_(pick(), pick()), aig.xor(pick(), pick()))
        literals.append(aig.mux(pick(), pick(), pick()))
    return aig.freeze(data, {variable: pick() for variable in state}, literals[-20:])


@pytest.mark.parametrize("seed", range(10))
def test_the_simulator_agrees_with_gate_by_gate_evaluation(seed, cache):
    rng = np.random.default_rng(seed)
    circuit = random_circuit(rng)
    inputs, run = random_words(rng, 12, 4), int(rng.integers(128))
    two, three = Simulation(Program(circuit, cache), rng), Simulation(Program(circuit, cache))
    state, unknown = one_run(two.state[:, 0], run).astype(int).tolist(), [(0, 0)] * 5
    shown, known = one_run(two.run(inputs), run), one_run(three.run(three_valued(inputs)), run)
    for cycle, row in enumerate(one_run(inputs, run).astype(int).tolist()):
        outputs, state = Aig().step(circuit, row + state)
        rails, unknown = Aig().step_three_valued(circuit, [(v, 1 - v) for v in row] + unknown)
        assert shown[cycle].tolist() == outputs
        assert list(map(tuple, known[cycle].tolist())) == rails


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:-1] + b"?"])
def test_a_damaged_simulator_is_built_again(damage, tmp_path):
    circuit = random_circuit(np.random.default_rng(0))
    Program(circuit, Cache(tmp_path / "sound"))
    # A process loads the simulator of each cache once, so the damage is done to a copy.
    (library,) = shutil.copytree(tmp_path / "sound", tmp_path / "damaged").glob("*.so")
    built = library.read_bytes()
    library.write_bytes(damage(built))
    Program(circuit, Cache(tmp_path / "damaged"))
    assert library.read_bytes() == built
