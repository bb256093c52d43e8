"""Each module of a design as a netlist of its own, with the modules below it flattened into it."""

import json
from typing import Any

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.frontend.cuts.flat import Flat, run_on_design
from evoharness.eda_flow.frontend.reading.readers import Read

# With a buffer for each assignment, every name has nets of its own, and one can be cut at.
_STEPS = (
    "proc -norom -noopt; delete t:$print t:$check; write_json hierarchy.json; "
    "setattr -mod -unset keep_hierarchy; setattr -unset keep_hierarchy; "
    "flatten -nocleanup -noscopeinfo; insbuf w:* w:$* %d; write_json flat.json"
)


class Modules:
    """A module's netlist assumes nothing of what its instance is connected to."""

    def __init__(self, whole: Read, cache: Cache) -> None:
        def read() -> tuple[dict[str, str], str]:
            written = run_on_design(whole, _STEPS)
            hierarchy = json.loads(written["hierarchy.json"])["modules"]
            return _instances(hierarchy, whole.top, ""), written["flat.json"].decode()

        self._whole, self._flats = whole, dict[str, Flat]()
        self._kinds, text = cache.get(
            "rewrites.modules", whole.rtlil, tuple[dict[str, str], str], read
        )
        self._modules = json.loads(text)["modules"]

    def at(self, path: str) -> Flat | None:
        """Of the instance whose signals' names begin with `path`."""
        if (kind := self._kinds.get(path)) and kind not in self._flats:
            self._flats[kind] = Flat(self._whole, self._modules[kind])
        return self._flats.get(kind or "")


def _instances(modules: dict[str, Any], kind: str, path: str) -> dict[str, str]:
    found = {path: kind}
    for name, cell in modules[kind]["cells"].items():
        if cell["type"] in modules:
            found |= _instances(modules, cell["type"], f"{path}{name}.")
    return found
