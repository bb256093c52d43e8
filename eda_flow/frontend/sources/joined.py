"""Makes a baseline from a user's files, at `init` and again whenever a patch is made for them."""

from collections.abc import Mapping
from pathlib import Path

from evoharness.eda_flow.design import Design, Origin
from evoharness.eda_flow.frontend.sources.files import (
    ReadBytes,
    Source,
    choose_top,
    gather,
    read_text,
    search_path,
)
from evoharness.eda_flow.frontend.sources.memory_files import with_memory_contents
from evoharness.eda_flow.frontend.sources.unused_code import without_unused_calls
from evoharness.eda_flow.refusal import Refusal
from evoharness.errors import UsageError


def join(origin: Origin, top: str | None, read: ReadBytes) -> tuple[str, Source]:
    """The top module's name, and all that it needs. Raises `UsageError`."""
    source, parameters = gather(origin, read), origin.parameters
    try:
        top, unneeded = choose_top(source.units(), top)
        source = source.without(unneeded)
        source = with_memory_contents(source, top, parameters, search_path(origin), read)
        return top, without_unused_calls(source, top, parameters)
    except Refusal as refusal:
        message = str(refusal).replace(
            "is not allowed; put the text in this file", "was not found; name its folder with -I"
        )
        raise UsageError(source.locate(message)) from refusal


def stored_files(design: Design) -> dict[str, bytes]:
    return {name: text.encode("latin-1") for name, text in origin_of(design).contents.items()}


def origin_of(design: Design) -> Origin:
    contents = {"baseline.v": design.baseline.encode(errors="replace").decode("latin-1")}
    return design.origin or Origin(files=("baseline.v",), contents=contents)


def rejoin(design: Design, files: Mapping[str, bytes]) -> Source:
    """What `init` would make of `files`, in place of those that it was given."""
    origin = origin_of(design)

    def read(path: Path) -> bytes | None:
        return files.get(str(path))

    if origin.baseline_sha256:
        return join(origin, design.top, read)[1]
    [file] = origin.files
    return Source.of_file(file, read_text(Path(file), lambda _: files[file]))


def baseline_source(design: Design) -> Source:
    """The baseline's lines, each with its place in the user's files."""
    return rejoin(design, stored_files(design))
