"""A design: RTL with its contract, as read from a folder with a `design.yaml`."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    SerializerFunctionWrapHandler,
    StrictBool,
    StrictInt,
    model_serializer,
    model_validator,
)

from evoharness.declared import Declared, OneOrMore, parse
from evoharness.errors import UsageError
from evoharness.yaml_text import read_yaml

BUNDLED = Path(__file__).parent.parent / "rtl"
BUNDLED_PREFIX = "bundled:"
BASELINE = "baseline"
"""The name of the start that is the design itself."""
ORIGIN = "origin.json"
MAX_LATENCY = 64
_MAX_LATENCY_CHOICES = 4096
_OMITTED_IF_UNUSED = (
    "may_be_late", "free_registers", "keep_ports_registered", "liberty_sha256", "dont_use", "sdc",
)  # fmt: skip

Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_$]*$")]
_ParameterName = Annotated[
    str, Field(pattern=r"^([A-Za-z_][A-Za-z0-9_$]*\.)?[A-Za-z_][A-Za-z0-9_$]*$")
]
_NUMBER = re.compile(r"(?i)[-+]?[\d.][\d_:.e+-]*|\d*'s?[bodh]\w+")


def _not_a_number(text: str) -> str:
    if _NUMBER.fullmatch(text):
        raise ValueError(f"{text} would be passed as a string. Write it as a plain integer")
    return text


_Text = Annotated[str, Field(pattern=r"^[ !#-\[\]-_a-~]*$"), AfterValidator(_not_a_number)]
"""Printable, with no quote, backslash or backtick."""
Parameters = Mapping[str, int | str]
Latency = Mapping[str, int]
"""Cycles added to each group of inputs, by the group's name."""


class Reset(Declared):
    name: Identifier
    active_low: bool
    asynchronous: bool
    settle_cycles: StrictInt = Field(default=0, ge=0, le=256)
    """Outputs are compared from this many cycles after the release; at 0, during reset too."""


class InputGroup(Declared):
    """Inputs that are delayed together."""

    max: StrictInt = Field(ge=0, le=MAX_LATENCY)
    inputs: OneOrMore[Identifier] = ()
    """Empty in exactly one group, the main one, which takes every other input."""
    max_over: dict[str, Annotated[StrictInt, Field(ge=0)]] = Field(default_factory=dict)
    """By how many cycles this group's latency may exceed another's."""


class Origin(Declared):
    """What `init` joined into the baseline. Paths are relative to the folder where it ran."""

    format: Literal[1] = 1
    files: tuple[str, ...]
    include_dirs: tuple[str, ...] = ()
    defines: dict[str, str] = Field(default_factory=dict)
    parameters: dict[str, int | str] = Field(default_factory=dict)
    contents: dict[str, str] = Field(default_factory=dict)
    """Of those files and of all that they include or read, with a character for each byte."""
    baseline_sha256: str = ""
    """Of the text that they gave. Empty if the one file is the baseline itself."""


class Design(Declared):
    """A candidate must show on every cycle what the baseline would with its inputs delayed.

    Each group of inputs is delayed by one constant, and the reset as much as the main group, so
    with one group the candidate gives the baseline's output sequence, later. `logic/resets.py`
    says what it must show while a reset is on its way.
    """

    name: str
    top: Identifier
    baseline: str
    """Self-contained source text; `design.yaml` names its file."""
    parameters: dict[_ParameterName, StrictInt | _Text] = Field(default_factory=dict)
    """`bus.WIDTH` is a parameter of the interface on the port `bus`."""
    clock: Identifier | None
    """None for a block with no registers."""
    reset: Reset | None = None
    latency: dict[str, InputGroup] = Field(default={"inputs": InputGroup(max=0)})
    target_mhz: float = Field(default=1000.0, gt=0)
    description: str = ""
    starts: dict[str, str] = Field(default_factory=dict)
    """Source texts of other correct designs that a task may start from, by name."""
    start_certificates: dict[str, str] = Field(default_factory=dict, exclude=True)
    """What lies beside each start's file. It changes no design, and so is in no dump."""
    origin: Origin | None = Field(default=None, exclude=True)
    """The user's own files, for a patch. Like the certificates, they are in no dump."""
    stimulus: str = ""
    """A CSV table of inputs, a row for each cycle, for a block that random inputs never wake."""
    testbench: str = ""
    """Source text of a testbench, whose inputs to the baseline serve as such a table."""
    may_be_late: OneOrMore[str] = ()
    """Outputs that look like a handshake's, and that added latency may delay all the same."""
    free_registers: OneOrMore[str] = ()
    """Synchronisers and marked registers that a candidate may change, by their flattened names."""
    keep_ports_registered: StrictBool = False
    """Whether logic at a port that the baseline registers is a refusal, and not a warning."""
    liberty: OneOrMore[str] = Field(default=(), exclude=True)
    """The paths of the user's own cell library. A dump has their content's hash instead."""
    liberty_sha256: str = ""
    dont_use: OneOrMore[str] = ()
    """Cells of that library that the flow avoids, as patterns such as `*_lp_*`."""
    sdc: str = ""
    """The text of the user's timing constraints; `design.yaml` names its file."""

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A run knows its design by a hash of this dump, and 0.2.0's runs had no such fields."""
        return {k: v for k, v in dump(self).items() if v or k not in _OMITTED_IF_UNUSED}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        groups = self.latency
        named = [name for group in groups.values() for name in group.inputs]
        if sum(not group.inputs for group in groups.values()) != 1:
            raise ValueError("exactly one latency group must list no inputs; it takes the rest")
        if repeated := [name for name in named if named.count(name) > 1]:
            raise ValueError(f"the input {repeated[0]} is listed twice under latency")
        if unknown := {other for g in groups.values() for other in g.max_over} - groups.keys():
            raise ValueError(f"max_over names {min(unknown)}, which is not a latency group")
        if math.prod(group.max + 3 for group in groups.values()) > _MAX_LATENCY_CHOICES:
            raise ValueError("the latency groups allow too many combinations; merge some")
        if self.clock is None and (self.reset or self.max_latency):
            raise ValueError("a design with no clock can have no reset and no added latency")
        if "/" in self.name or self.name in ("", ".", ".."):
            raise ValueError("the name must be one that a folder could have")
        if BASELINE in self.starts:
            raise ValueError("no start may be named baseline")
        if self.reset and self.reset.name == self.clock:
            raise ValueError("the clock and the reset are the same port")
        if self.dont_use and not self.liberty:
            raise ValueError("dont_use names cells of your own library, so it needs liberty")
        return self

    @property
    def contract(self) -> dict[str, Any]:
        """All that a verdict depends on."""
        unread = {"name", "target_mhz", "description", "starts", "liberty_sha256", "dont_use"}
        return self.model_dump(exclude=unread)

    @property
    def main_group(self) -> str:
        return next(name for name, group in self.latency.items() if not group.inputs)

    @property
    def max_latency(self) -> int:
        return max(group.max for group in self.latency.values())

    @property
    def settle_cycles(self) -> int:
        return self.reset.settle_cycles if self.reset else 0

    @property
    def allowed_latency(self) -> str:
        """The allowed latencies, in words."""
        rules = [f"{name} at most {group.max}" for name, group in self.latency.items()]
        for name, group in self.latency.items():
            rules += [f"{name} - {other} at most {n}" for other, n in group.max_over.items()]
        return ", ".join(rules)

    def group_of(self, port: str) -> str:
        listing = (name for name, group in self.latency.items() if port in group.inputs)
        return next(listing, self.main_group)

    def allows(self, latency: Latency) -> bool:
        return all(
            0 <= latency[name] <= group.max
            and all(latency[name] - latency[other] <= n for other, n in group.max_over.items())
            for name, group in self.latency.items()
        )


def name_latency(latency: Latency) -> str:
    return ", ".join(f"{group}={cycles}" for group, cycles in latency.items())


def read_source(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def read_utf8(path: Path) -> str:
    """`read_source`, for a file that must be text."""
    if "\0" in (text := read_source(path)):
        raise UsageError(f"{path} is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
    return text


def liberty_digest(files: Iterable[str]) -> str:
    try:
        digests = [sha256(Path(file).read_bytes()).digest() for file in files]
    except OSError as error:
        raise UsageError(f"Cannot read the library {error.filename}: {error.strerror}.") from error
    return sha256(b"".join(digests)).hexdigest() if digests else ""


def liberty_fields(files: Iterable[Path]) -> dict[str, Any]:
    paths = tuple(dict.fromkeys(str(file.resolve()) for file in files))
    return {"liberty": paths, "liberty_sha256": liberty_digest(paths)}


def certificate_path(file: Path) -> Path:
    """`X.v` has `X.certificate.json`."""
    return file.with_suffix(".certificate.json")


def certificate_beside(file: Path) -> str:
    """Empty if the design in `file` has none."""
    path = certificate_path(file)
    return read_source(path) if path.is_file() else ""


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob("*/design.yaml"))


def load_design(name_or_folder: str | Path) -> Design:
    """Load `bundled:NAME`, or a user's design by its folder.

    A bare name that is no such folder is a bundled one. What a user has just typed goes through
    `settings/design_names.py` first, which refuses one that could be meant either way.
    """
    folder = _folder_of(name_or_folder)
    path = folder / "design.yaml"
    fields = read_yaml(path)
    if not isinstance(fields, dict):
        raise UsageError(f"{path} must be a mapping with top, baseline and clock.")
    named = parse(Design, {"name": folder.resolve().name, **fields}, origin=str(path))
    files = {key: getattr(named, key) for key in ("baseline", "stimulus", "testbench", "sdc")}
    try:
        texts = {key: read_utf8(folder / name) for key, name in files.items() if name}
        starts = {key: read_utf8(folder / name) for key, name in named.starts.items()}
        certificates = {
            key: certificate_beside(folder / name) for key, name in named.starts.items()
        }
        origin = _origin_of(folder, named.baseline)
    except (OSError, json.JSONDecodeError) as error:
        raise UsageError(f"Cannot load {path}: {error}") from error
    if empty := [files[key] for key, text in texts.items() if not text]:
        raise UsageError(f"{folder / empty[0]} is empty.")
    texts |= liberty_fields(folder / name for name in named.liberty)
    read = {"starts": starts, "start_certificates": certificates, "origin": origin}
    return named.model_copy(update=texts | read)


def _origin_of(folder: Path, baseline: str) -> Origin:
    """A baseline that `init` did not write, or that has been edited since, is its own origin."""
    if (path := folder / ORIGIN).is_file():
        origin = parse(Origin, json.loads(path.read_bytes()), origin=str(path))
        if origin.baseline_sha256 == sha256(read_source(folder / baseline).encode()).hexdigest():
            return origin
    text = (folder / baseline).read_bytes().decode("latin-1")
    return Origin(files=(baseline,), contents={baseline: text})


def _folder_of(given: str | Path) -> Path:
    if Path(given, "design.yaml").is_file():
        return Path(given)
    if isinstance(given, str) and (name := given.removeprefix(BUNDLED_PREFIX)) in bundled_names():
        return BUNDLED / name
    raise UsageError(
        f"There is no design {given}. Give a folder with a design.yaml (`evoharness init` writes "
        f"one), or {BUNDLED_PREFIX}NAME for one of: {', '.join(bundled_names())}."
    )
