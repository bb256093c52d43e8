"""A design that names its own Liberty files, from `init` to its figures."""

import gzip
import re
import shutil

import pytest

from evoharness import check
from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import load_design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.intake.folder import init_design
from evoharness.eda_flow.nangate45 import NANGATE45
from evoharness.eda_flow.technology import catalogue, users
from evoharness.errors import UsageError
from tests.flows.circuits import ACCUMULATOR
from tests.technology.toy import liberty


@pytest.fixture
def files(tmp_path):
    """One library in two files with other units, of which one is gzipped."""
    gates, registers = tmp_path / "gates.lib", tmp_path / "registers.lib.gz"
    gates.write_bytes(liberty(flip_flops={}))
    registers.write_bytes(gzip.compress(liberty(ps_per_unit=1000, ff_per_unit=1, logic={})))
    return [gates, registers]


@pytest.fixture
def init(tmp_path, cache):
    def run(liberty, **options):
        (tmp_path / "top.v").write_text(ACCUMULATOR)
        init_design([tmp_path / "top.v"], tmp_path / "top", cache, liberty=liberty, **options)
        return tmp_path / "top"

    return run


def test_check_uses_the_designs_library_and_names_it(files, init, cache):
    folder = init(files, dont_use=["*_4"])
    checked = check(folder, folder / "baseline.v", cache_dir=str(cache.folder))
    assert (checked.accepted, checked.technology) == (True, "toy")
    assert "standard cells of toy. The result is not meant for FPGAs." in checked.text
    assert re.search(r"hold0?_[12] ", checked.text) and "_4 " not in checked.text


def test_one_flow_serves_designs_of_different_libraries(files, init, cache):
    flow, own = BuiltinFlow(cache, NANGATE45), load_design(init(files))
    plain = own.model_copy(update={"liberty": ()})
    assert [flow.tier1(d, ACCUMULATOR).technology for d in (own, plain)] == ["toy", "Nangate45"]


def test_a_macro_may_be_both_a_module_and_a_cell(files, init, cache):
    files[0].write_bytes(files[0].read_bytes()[:-1] + b"cell(ram){bus(q){direction:output;}}}")
    source = f"{ACCUMULATOR}module ram(output q); endmodule"
    assert BuiltinFlow(cache, NANGATE45).tier1(load_design(init(files)), source).cells


def test_a_design_is_known_by_its_librarys_content_and_not_by_its_place(files, init):
    folder = init(files)
    first, contract = load_design(folder).model_dump_json(), folder / "design.yaml"
    shutil.move(files[0], folder)
    with pytest.raises(UsageError, match=r"Cannot read the library .*gates\.lib"):
        load_design(folder)
    contract.write_text(contract.read_text().replace(str(files[0]), "gates.lib"))
    assert load_design(folder).model_dump_json() == first
    (folder / "gates.lib").write_bytes(liberty(flip_flops={}, slowness=2))
    assert load_design(folder).model_dump_json() != first


def test_the_files_are_parsed_once_for_all_processes(files, init, tmp_path, monkeypatch):
    design, cache = load_design(init(files)), Cache(tmp_path / "cache")
    first = users.users_technology(design, cache)
    users._of_files.cache_clear()
    monkeypatch.delattr(catalogue, "read_catalogue")
    assert users.users_technology(design, cache) == first


@pytest.mark.parametrize(
    ("chosen", "options", "reason"),
    [
        ([0], {}, "no rising-edge flip-flop"),
        ([1], {}, "no inverter"),
        ([0, 1, 2], {}, "in both .*gates.lib and .*slow.lib"),
        ([0, 1], {"dont_use": ["repaet_*"]}, "matches no cell"),
        ([0, 1], {"dont_use": ["repeat_*"]}, "no buffer"),
        ([], {"dont_use": ["*_4"]}, "needs --liberty"),
    ],
)
def test_a_library_that_cannot_serve_is_refused_and_nothing_is_written(
    files, init, tmp_path, chosen, options, reason
):
    files.append(tmp_path / "slow.lib")
    files[2].write_bytes(liberty(slowness=2))
    with pytest.raises(UsageError, match=reason):
        init([files[index] for index in chosen], **options)
    assert not (tmp_path / "top").exists()


def test_the_routed_flow_refuses_another_library(files, init, tmp_path, monkeypatch):
    monkeypatch.setenv("ORFS_ROOT", str(tmp_path))
    folder = init(files)
    with pytest.raises(UsageError, match="cell library of its own"):
        check(folder, folder / "baseline.v", flow="orfs")
