"""A design as a model works on it: the user's own files, and a recipe of moves on top."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from evoharness.eda_flow.design import Design
from evoharness.eda_flow.frontend.sources.files import Source, read_text
from evoharness.eda_flow.frontend.sources.joined import origin_of, rejoin
from evoharness.eda_flow.frontend.sources.patch import NoPatch, patched_files

DESIGN_FILE = "design.v"


class Draft(NamedTuple):
    text: str
    """The files, joined. Whatever the moves make of it, this is what a reader is shown."""
    recipe: tuple[str, ...] = ()


class Workspace:
    def __init__(self, design: Design, draft: Draft, *, one_file: bool = False) -> None:
        self._design, self._one_file = design, one_file
        self.files: dict[str, str] = {}
        """Tools edit it in place."""
        self.load(draft)

    def load(self, draft: Draft) -> None:
        """A text that cannot be told as changes to the user's files becomes one file."""
        design, origin = self._design, origin_of(self._design)
        is_joined = bool(origin.baseline_sha256)
        files = {DESIGN_FILE if is_joined or self._one_file else origin.files[0]: draft.text}
        self._joins = False
        with suppress(NoPatch):
            if is_joined and not self._one_file:
                patched, self._joins = patched_files(design, draft.text), True
                files = {n: read_text(Path(n), lambda n: patched.get(str(n))) for n in patched}
        self.files.clear()
        self.files |= files
        self._loaded, self._loaded_files, self.recipe = draft.text, files, draft.recipe

    @property
    def source(self) -> Source:
        """Raises `UsageError` if the files can no longer be joined."""
        if self._joins:
            return rejoin(self._design, {name: text.encode() for name, text in self.files.items()})
        [(name, text)] = self.files.items()
        return Source.of_file(name, text)

    @property
    def draft(self) -> Draft:
        edited = self.files != self._loaded_files
        return Draft(self.source.text if edited else self._loaded, self.recipe)
