"""The technology of a user's own library. What Liberty does not say is scaled from what it does."""

import functools
import math
from collections.abc import Callable
from fnmatch import filter as matching
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.constraints.times import Times
from evoharness.eda_flow.design import Design, liberty_digest
from evoharness.eda_flow.technology.catalogue import Catalogue, stored_catalogue
from evoharness.eda_flow.technology.cells import Role
from evoharness.eda_flow.technology.library import Library
from evoharness.eda_flow.technology.technology import Technology
from evoharness.errors import UsageError

_DEFAULT_FANOUT_OF_FOUR_NS = 0.0213
"""That of the default technology, for which the flow's constants were chosen."""
_IO_DELAY_NS, _CLOCK_TRANSITION_NS = 0.1, 0.01
_ROW_PER_INVERTER_SIDE = 1.4
"""The smallest inverter is about half as wide as a row is high."""
_WIRE_PER_ROW, _WIRE_PER_READER = 0.085, 0.235
"""As shares of that inverter's input: a wire as long as a row is high, and an unplaced one."""
_TWO_INPUT_GATES = {"0001", "0010", "0100", "1000", "1110", "1101", "1011", "0111"}


def users_technology(design: Design, cache: Cache) -> Technology:
    """For a design that names Liberty files."""
    return _of_files(design.liberty, design.liberty_sha256, design.dont_use, cache.folder)


@functools.cache
def _of_files(
    files: tuple[str, ...], digest: str, dont_use: tuple[str, ...], cache_folder: Path
) -> Technology:
    read = functools.partial(_read, files, digest)
    load = functools.partial(stored_catalogue, cache_folder / "libraries", digest, read)
    return derive_technology(digest, load, dont_use)


def _read(files: tuple[str, ...], digest: str) -> dict[str, bytes]:
    if liberty_digest(files) != digest:
        raise UsageError(f"The library has changed since the design was read: {', '.join(files)}")
    return {file: Path(file).read_bytes() for file in files}


def derive_technology(
    digest: str, load: Callable[[], Catalogue], dont_use: tuple[str, ...] = ()
) -> Technology:
    catalogue = load()
    library = Library(catalogue, dont_use)
    _check_complete(catalogue.name, library, dont_use)
    scale = _rounded(catalogue.fanout_of_four_ns / _DEFAULT_FANOUT_OF_FOUR_NS)
    row_um = _rounded(_ROW_PER_INVERTER_SIDE * math.sqrt(catalogue.inverter_um2))
    clock_to_output_ns = setup_ns = 0.0
    if found := library.flip_flop(()):
        (arc,), setup_ns = found[0].arcs, found[0].setup_ns
        clock_to_output_ns = arc.intrinsic_ns + arc.ns_per_ff * catalogue.inverter_ff
    times = Times(
        io_delay_ns=_rounded(_IO_DELAY_NS * scale),
        clock_transition_ns=_rounded(_CLOCK_TRANSITION_NS * scale),
        clock_to_output_ns=_rounded(clock_to_output_ns),
        setup_ns=_rounded(setup_ns),
        ns_per_unit=catalogue.ns_per_unit,
        ff_per_unit=catalogue.ff_per_unit,
    )
    return Technology(
        name=catalogue.name,
        digest=digest,
        load_catalogue=load,
        delay_scale=scale,
        times=times,
        row_height_um=row_um,
        wire_ff_per_um=_rounded(_WIRE_PER_ROW * catalogue.inverter_ff / row_um),
        wire_ff_per_reader=_rounded(_WIRE_PER_READER * catalogue.inverter_ff),
        dont_use=dont_use,
    )


def _check_complete(name: str, library: Library, dont_use: tuple[str, ...]) -> None:
    for pattern in dont_use:
        if not matching(library.names, pattern):
            raise UsageError(f"`{pattern}`, under dont_use, matches no cell of {name}.")
    lacking = [role.value for role in (Role.BUFFER, Role.INVERTER) if not library.with_role(role)]
    if _TWO_INPUT_GATES.isdisjoint(cell.truth_tables[0] for cell in library.with_role(Role.GATE)):
        lacking.append("two-input AND, OR, NAND or NOR")
    if lacking:
        raise UsageError(
            f"The library {name} has no {' and no '.join(lacking)} that may be used. "
            "Give all of its Liberty files."
        )


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
