"""The design that an `optimize` works on, and how it is known again when the run goes on."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from evoharness.display import command, short
from evoharness.eda_flow.design import BUNDLED_PREFIX, Design, load_design
from evoharness.eda_flow.frontend.sources.joined import origin_of
from evoharness.errors import UsageError
from evoharness.runs.history import read_history
from evoharness.runs.journal import JOURNAL, first_row, read_text
from evoharness.runs.rows import RunRow
from evoharness.runs.suite import text_id
from evoharness.suites.setup import OptimizeSetup

_FREE_TO_CHANGE = ("name", "target_mhz", "description", "starts")


def find_design(setup: OptimizeSetup) -> Design:
    """A run that goes on keeps its design's name, whatever has become of the design's folder."""
    given, header = setup.config.design, first_row(setup.folder / JOURNAL)
    if "design" not in header.get("tools", {}):
        return load_design(given)
    gone = not (Path(given).exists() or given.startswith(BUNDLED_PREFIX))
    stored = _stored(setup.folder, header, "design")
    if gone and stored and given == read_history(setup.folder).config["design"]:
        if stored.get("liberty_sha256"):
            again = command("optimize", "FOLDER", "--out", short(setup.folder))
            raise UsageError(
                f"There is no folder {given}, and the run has no copy of its cell library. "
                f"Name the design's new place, with the run's settings: {again}"
            )
        setup.display.say(f"There is no folder {given}, so the run's own copy of it is used.")
        return Design.model_validate(
            stored | {"origin": _stored(setup.folder, header, "origin") or None}
        )
    return load_design(given).model_copy(update={"name": header["tasks"][0]["id"]})


def design_text(design: Design) -> str:
    """The run stores this, and its header names it as the tool `design`."""
    return design.model_dump_json()


def design_texts(design: Design) -> dict[str, str]:
    """With the user's files, for which its patch is, under the header's names for them."""
    return {"design": design_text(design), "origin": origin_of(design).model_dump_json()}


def contracts(
    folder: Path, header: RunRow, design: Design
) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the run's verdicts and figures rested on, and what they would now."""
    if stored := _stored(folder, header, "design"):
        return _fixed(stored), _fixed(json.loads(design_text(design)))
    # Release 0.2.0 kept only the hash.
    return {"the design": header["tools"]["design"]}, {"the design": text_id(design_text(design))}


def _fixed(fields: dict[str, Any]) -> dict[str, Any]:
    return {"design": {key: value for key, value in fields.items() if key not in _FREE_TO_CHANGE}}


def _stored(folder: Path, header: RunRow, tool: str) -> dict[str, Any]:
    with suppress(KeyError):
        return dict(json.loads(read_text(folder, header["tools"][tool])))
    return {}
