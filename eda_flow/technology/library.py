"""A cell library: which cell to use for what."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from evoharness.eda_flow.technology.catalogue import Catalogue
from evoharness.eda_flow.technology.cells import Cell, Role

_MAPPED = (Role.BUFFER, Role.INVERTER, Role.XOR, Role.MUX, Role.GATE)


class Library:
    def __init__(self, catalogue: Catalogue, dont_use: Sequence[str] = ()) -> None:
        self._header = catalogue.header
        self.cells = {cell.name: cell for cell in catalogue.cells}
        """Those whose role is known."""
        self.names = {*self.cells, *catalogue.other_cells}
        """Of every cell."""
        # Libraries mark their tie cells only because a later step than mapping puts them in.
        allowed = [
            cell
            for cell in sorted(catalogue.cells, key=lambda cell: cell.area_um2)
            if cell.area_um2 > 0 and (cell.role is Role.TIE or not cell.dont_use)
            if not any(fnmatchcase(cell.name, pattern) for pattern in dont_use)
        ]
        buffers = [cell for cell in allowed if cell.role is Role.BUFFER]
        self.usable = [cell for cell in allowed if not _is_delay_cell(cell, buffers)]
        """Those that the built-in flow may choose, the smallest first."""
        self._gates: dict[str, tuple[Cell, tuple[int, ...]] | None] = {}
        self._flip_flops: dict[tuple[int, ...], tuple[Cell, bool] | None] = {}
        self._alike = defaultdict(list)
        for cell in self.usable:
            self._alike[cell.behaviour].append(cell)

    def with_role(self, role: Role) -> list[Cell]:
        """The usable cells, the smallest first."""
        return [cell for cell in self.usable if cell.role is role]

    def sizes(self, name: str) -> list[Cell]:
        """The usable cells that can replace this one, the smallest first."""
        return self._alike[self.cells[name].behaviour]

    def gate(self, table: str) -> tuple[Cell, tuple[int, ...]] | None:
        """The smallest with this truth table, and which input of the table each pin takes."""
        if table not in self._gates:
            rows = list(itertools.product((0, 1), repeat=len(table).bit_length() - 1))
            cells = [c for c in self.usable if c.role in _MAPPED and len(c.inputs) == len(rows[0])]
            found = (
                (cell, order)
                for order in itertools.permutations(range(len(rows[0])))
                for cell in cells
                if all(
                    cell.truth_tables[0][rows.index(tuple(row[i] for i in order))] == value
                    for row, value in zip(rows, table, strict=True)
                )
            )
            self._gates[table] = next(found, None)
        return self._gates[table]

    def tie(self, value: int) -> Cell | None:
        return next((c for c in self.with_role(Role.TIE) if str(value) in c.truth_tables), None)

    def flip_flop(self, forced: Collection[int]) -> tuple[Cell, bool] | None:
        """The smallest with pins that force these values, and whether it must hold the inverse.

        A clear serves as a preset between two inverters. Any further pins are to be tied.
        """
        if (key := tuple(forced)) not in self._flip_flops:
            self._flip_flops[key] = self._flip_flop(key)
        return self._flip_flops[key]

    def _flip_flop(self, forced: Collection[int]) -> tuple[Cell, bool] | None:
        inverters_um2 = 2 * self.with_role(Role.INVERTER)[0].area_um2
        options = [
            (cell, inverse)
            for inverse in (False, True)
            for cell in self.usable
            if cell.flip_flop
            and {value ^ inverse for value in forced} <= {c.value for c in cell.flip_flop.controls}
        ]
        return min(options, key=lambda o: o[0].area_um2 + o[1] * inverters_um2, default=None)

    def subset(self, names: Iterable[str]) -> str:
        """A Liberty file of these cells alone, which a tool reads in a fraction of the time."""
        return self._file(self.cells[name].text for name in sorted(names))

    def for_mapping(self) -> str:
        """The gates without their tables. ABC maps by depth and area, and would not read them."""
        cells = sorted((c for c in self.usable if c.role in _MAPPED), key=lambda cell: cell.name)
        return self._file(map(_without_tables, cells))

    def _file(self, cells: Iterable[str]) -> str:
        return f"library (cells) {{\n{self._header}{''.join(cells)}}}\n"


def _is_delay_cell(cell: Cell, buffers: list[Cell]) -> bool:
    """A buffer that is no stronger than a smaller one, and far slower."""
    return cell.role is Role.BUFFER and any(
        other.area_um2 <= cell.area_um2
        and other.arcs[0].ns_per_ff <= 1.2 * cell.arcs[0].ns_per_ff
        and 0 < 1.5 * other.arcs[0].intrinsic_ns < cell.arcs[0].intrinsic_ns
        for other in buffers
    )


def _without_tables(cell: Cell) -> str:
    pins = [
        f"pin ({name}) {{ direction : input; capacitance : {load_ff:.10g}; }}\n"
        for name, load_ff in zip(cell.inputs, cell.inputs_ff, strict=True)
    ]
    output = (
        f'pin ({cell.outputs[0]}) {{ direction : output; function : "{cell.expressions[0]}"; }}'
    )
    return f"cell ({cell.name}) {{ area : {cell.area_um2};\n{''.join(pins)}{output} }}\n"
