"""A Liberty file's tables of delay, in nanoseconds and femtofarads whatever its own units."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evoharness.eda_flow.technology.liberty import Group, arguments, attribute, children, numbers

_SCALES = {"us": 1e3, "ns": 1.0, "ps": 1e-3, "fs": 1e-6, "ff": 1.0, "pf": 1e3, "nf": 1e6}
_LOAD = "total_output_net_capacitance"
_AXES = {
    "delay": ("input_net_transition", _LOAD),
    "check": ("constrained_pin_transition", "related_pin_transition"),
}
_TEMPLATES = {
    **dict.fromkeys(("cell_rise", "cell_fall", "rise_transition", "fall_transition"), "delay"),
    **dict.fromkeys(("rise_constraint", "fall_constraint"), "check"),
}
TEMPLATES_TEXT = "".join(
    f"lu_table_template ({name}) {{ variable_1 : {rows}; variable_2 : {columns}; "
    'index_1 ("1, 2"); index_2 ("1, 2"); }\n'
    for name, (rows, columns) in _AXES.items()
)


@dataclass(frozen=True)
class Table:
    """A row for each input slew, and a column for each load; in a check, for each clock slew."""

    rows: list[float]
    columns: list[float]
    values: list[list[float]]

    def at(self, row: float, column: float) -> float:
        """As at the table's edge, outside it."""
        across = [np.interp(column, self.columns, values) for values in self.values]
        return float(np.interp(row, self.rows, across))

    def line(self, slew_ns: float) -> tuple[float, float]:
        """The intercept and the slope, between a light and a heavy load of the nearest row."""
        row = min(range(len(self.rows)), key=lambda index: abs(self.rows[index] - slew_ns))
        times, loads = self.values[row], self.columns
        light, heavy = (round(share * (len(loads) - 1)) for share in (1 / 6, 2 / 3))
        slope = (times[heavy] - times[light]) / (loads[heavy] - loads[light])
        return times[light] - slope * loads[light], slope

    def text(self, kind: str) -> str:
        indices = f"index_1 ({_listed(self.rows)}); index_2 ({_listed(self.columns)});"
        values = ", ".join(map(_listed, self.values))
        return f"{kind} ({_TEMPLATES[kind]}) {{ {indices}\nvalues ({values}); }}\n"


class Tables:
    """Reads those of one file. Raises `ValueError`."""

    def __init__(self, library: Group) -> None:
        self.ns_per_unit = unit(attribute(library, "time_unit") or "1ns", "s")
        load_unit = children(library, "capacitive_load_unit")
        self.ff_per_unit = unit("".join(w for group in load_unit for w in arguments(group)), "f")
        self._templates = {arguments(t)[0]: t for t in children(library, "lu_table_template")}

    def of(self, timing: Group) -> dict[str, Table]:
        return {table.id: self._read(table) for table in timing.children if table.id in _TEMPLATES}

    def _read(self, table: Group) -> Table:
        """A missing axis is added. Of any further one, such as another pin's load, the middle."""
        name, axes = "".join(arguments(table)), {}
        template = self._templates.get(name)
        if template is None and name != "scalar":
            raise ValueError(f"It has no lu_table_template named {name}.")
        for n in "123" if template else "":
            if template and (variable := attribute(template, f"variable_{n}")):
                rows = numbers(table, f"index_{n}") or numbers(template, f"index_{n}")
                axes[variable] = [point for row in rows for point in row]
        flat = [value for row in numbers(table, "values") for value in row]
        values = np.reshape(flat, [len(points) for points in axes.values()]) * self.ns_per_unit
        wanted, indices = _AXES[_TEMPLATES[table.id]], list[list[float]]()
        for variable in wanted:
            if variable not in axes:
                axes[variable], values = [0.0], values[..., None]
            scale = self.ff_per_unit if variable == _LOAD else self.ns_per_unit
            indices.append([scale * point for point in axes[variable]])
        values = np.moveaxis(values, [list(axes).index(variable) for variable in wanted], [0, 1])
        values = values[(..., *(size // 2 for size in values.shape[2:]))]
        for axis, index in enumerate(indices):
            if len(index) == 1:
                index.append(index[0] + 1)
                values = values.repeat(2, axis)
            if sorted(set(index)) != index:
                raise ValueError(f"The index of a {table.id} table does not rise.")
        return Table(indices[0], indices[1], values.tolist())


def unit(text: str, base: str) -> float:
    """How many nanoseconds, if `base` is "s", or femtofarads, if it is "f"."""
    found = re.fullmatch(r"(\d+\.?\d*)? *(\w+)", text.lower())
    if found is None or found[2] not in _SCALES or not found[2].endswith(base):
        quantity = "time" if base == "s" else "capacitance"
        raise ValueError(f"{text!r} is not a known unit of {quantity}.")
    return float(found[1] or 1) * _SCALES[found[2]]


def _listed(values: Iterable[float]) -> str:
    return '"' + ",".join([f"{value:.10g}" for value in values]) + '"'
