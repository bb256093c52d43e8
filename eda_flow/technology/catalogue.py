"""All that is needed of a library's Liberty files, which are read once and then left alone."""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from statistics import median_low

from pydantic import TypeAdapter

from evoharness.eda_flow.cache import cached_file
from evoharness.eda_flow.technology import liberty
from evoharness.eda_flow.technology.cell_reader import CellReader
from evoharness.eda_flow.technology.cells import Cell, Role
from evoharness.eda_flow.technology.liberty import Group, arguments, attribute, children
from evoharness.eda_flow.technology.tables import TEMPLATES_TEXT, Tables
from evoharness.eda_flow.tools.fingerprint import code_fingerprint
from evoharness.errors import UsageError

_THRESHOLDS = {
    f"{name}_threshold_pct_{edge}": default
    for name, default in (("input", 50), ("output", 50), ("slew_lower", 20), ("slew_upper", 80))
    for edge in ("rise", "fall")
} | {"slew_derate_from_library": 1}
"""With Liberty's defaults."""


@dataclass(frozen=True)
class Catalogue:
    name: str
    ns_per_unit: float
    ff_per_unit: float
    """The units of the first file that has standard cells."""
    fanout_of_four_ns: float
    """The delay of an inverter that drives four like itself: the median of all inverters."""
    inverter_um2: float
    inverter_ff: float
    """The area and the input of the smallest inverter."""
    header: str
    """The Liberty text that the cells' own need before them."""
    cells: list[Cell]
    other_cells: list[str]
    """The names of those that are neither plain logic nor a flip-flop."""


def stored_catalogue(
    folder: Path, digest: str, read_files: Callable[[], Mapping[str, bytes]]
) -> Catalogue:
    """`read_files` is called only if `folder` has nothing under the files' `digest`."""

    def make() -> bytes:
        return zlib.compress(_JSON.dump_json(read_catalogue(read_files())), 1)

    key = hashlib.sha256(f"{digest} {code_fingerprint(__name__)}".encode()).hexdigest()
    path = cached_file(folder / f"{key[:32]}.cells", make)
    return _JSON.validate_json(zlib.decompress(path.read_bytes()))


def read_catalogue(files: Mapping[str, bytes]) -> Catalogue:
    """From the content of each file, gzipped or not, by its name."""
    libraries: dict[str, Group] = {}
    readers: dict[str, list[CellReader]] = {}
    for file, content in files.items():
        with _reading(file):
            text = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
            libraries[file] = library = liberty.parse(text)
            tables, default = Tables(library), attribute(library, "default_input_pin_cap")
            groups = children(library, "cell")
            readers[file] = [CellReader(group, tables, float(default or 0)) for group in groups]
            if not groups:
                raise ValueError("It has no cells.")
    _refuse_repeats(readers)
    plain = {file: [r for r in found if r.is_plain] for file, found in readers.items()}
    inverters: dict[CellReader, tuple[float, float]] = {}
    for file, found in plain.items():
        with _reading(file):
            inverters |= {
                reader: figures
                for reader in found
                if reader.role is Role.INVERTER and (figures := reader.fanout_of_four())
            }
    sized = [(r.area_um2, r.input_ff(r.inputs[0])) for r in inverters if r.area_um2 > 0]
    if not any(input_ff > 0 for _, input_ff in sized):
        raise UsageError(
            f"There is no inverter with an area, a capacitance and tables of delay in "
            f"{', '.join(files)}. Give all of the library's Liberty files, of one corner."
        )
    delay_ns, slew_ns = median_low(inverters.values())
    inverter_um2 = min(sized)[0]
    cells: list[Cell] = []
    for file, found in plain.items():
        with _reading(file):
            cells += filter(None, (reader.cell(slew_ns) for reader in found))
    standard = [libraries[file] for file, found in plain.items() if found]
    units, known = Tables(standard[0]), {cell.name for cell in cells}
    return Catalogue(
        name=_common_name(["".join(arguments(library)) for library in standard]),
        ns_per_unit=units.ns_per_unit,
        ff_per_unit=units.ff_per_unit,
        fanout_of_four_ns=delay_ns,
        inverter_um2=inverter_um2,
        inverter_ff=median_low(ff for um2, ff in sized if um2 == inverter_um2),
        header=_header(standard[0]),
        cells=cells,
        other_cells=[r.name for found in readers.values() for r in found if r.name not in known],
    )


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UsageError(f"Cannot read the Liberty file {file}. {error}") from error


def _refuse_repeats(readers: Mapping[str, list[CellReader]]) -> None:
    homes: dict[str, str] = {}
    for file, found in readers.items():
        for reader in found:
            if homes.setdefault(reader.name, file) != file:
                raise UsageError(
                    f"The cell {reader.name} is in both {homes[reader.name]} and {file}. "
                    "Give the files of one corner only."
                )


def _common_name(names: list[str]) -> str:
    words = zip(*(name.split("_") for name in names), strict=False)
    shared = takewhile(lambda word: len(set(word)) == 1, words)
    return "_".join(word[0] for word in shared) or "+".join(names)


def _header(library: Group) -> str:
    units = 'delay_model : table_lookup; time_unit : "1ns"; capacitive_load_unit (1, ff);\n'
    values = {name: float(attribute(library, name) or v) for name, v in _THRESHOLDS.items()}
    return (
        units + "".join(f"{name} : {value};\n" for name, value in values.items()) + TEMPLATES_TEXT
    )


_JSON = TypeAdapter(Catalogue)
