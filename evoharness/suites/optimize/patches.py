"""Writes the patch of the design that is handed over, and the front with the patch of each."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from evoharness.display import short
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.sources.joined import origin_of
from evoharness.eda_flow.frontend.sources.patch import NoPatch, patch_for
from evoharness.eda_flow.judge import Judged
from evoharness.files import Content, Outputs
from evoharness.suites.optimize.designs import DesignId, KeptDesigns
from evoharness.suites.optimize.handover import smallest_patch
from evoharness.suites.timing.best import Figures
from evoharness.suites.timing.certificates import certificate_name
from evoharness.suites.timing.front import Point

PATCH = "changes.patch"
_ROW = "{fmax_mhz:8,.0f}  {area_um2:8,.0f}  {latency:7}  {changed_lines:7,}  {proof:<9}  {path}"


def write_patch(outputs: Outputs, design: Design, best: Judged) -> tuple[Figures | None, str]:
    """Its entry in the summary, and a sentence. With no change, the patch is empty."""
    try:
        patch = patch_for(design, best.source)
    except NoPatch as reason:
        outputs.remove(PATCH)
        return None, f"There is no {PATCH}, since {reason}."
    outputs.write({PATCH: patch.diff})
    path = shlex.quote(str(short(outputs.folder / PATCH)))
    if not origin_of(design).baseline_sha256:
        how = f"`git apply {path}` applies it to a copy of that file"
    elif any(file.startswith("../") for file in patch.files):
        how = f"where `init` ran, apply it with `git apply --unsafe-paths {path}`"
    else:
        how = f"where `init` ran, apply it with `git apply {path}`"
    counts = f"adds {patch.added:,} lines and removes {patch.removed:,}"
    entry = {"path": PATCH, "files": patch.files, "added": patch.added, "removed": patch.removed}
    return entry, f"Patch: it {counts} in {', '.join(patch.files)}; {how}."


def write_front(
    outputs: Outputs, designs: KeptDesigns, front: Mapping[Point, DesignId]
) -> list[Figures]:
    """A design that has left the front leaves the folder too, unless the user has edited it."""
    rows, files = [], dict[str, Content]()
    smallest = smallest_patch(list(front), designs.original.timing.fmax_mhz)
    for point, name in front.items():
        judged, stem = designs.judged[name], "original" if name is None else f"attempt_{name}"
        files[f"{stem}.v"] = judged.source
        if judged.certificate:
            files[certificate_name(f"{stem}.v")] = judged.certificate
        row = {"proof": "original", "path": f"front/{stem}.v", "patch": None}
        if name is not None:
            row["proof"] = judged.verdict.proof
            with suppress(NoPatch):
                files[f"{stem}.patch"] = patch_for(designs.judge.design, judged.source).diff
                row["patch"] = f"front/{stem}.patch"
        rows.append(
            {**point._asdict(), **row, "smallest_patch": name is not None and point == smallest}
        )
    outputs.write_folder("front", files)
    return rows


def describe_front(front: Sequence[Figures], label: str) -> Iterator[str]:
    yield f"Front ({label}):"
    yield "     MHz       um2  latency    lines  check      file"
    for entry in front:
        mark = "  <- the smallest patch with most of the gain" if entry["smallest_patch"] else ""
        yield _ROW.format(**entry) + mark
