"""A design's best result: its clock with its price and proof, its files, and who found it."""

from dataclasses import dataclass, replace
from pathlib import Path

from evoharness.analysis.report import words
from evoharness.analysis.report.design.origin import Origin, find_origin, origin_of
from evoharness.analysis.report.source import Row, Source
from evoharness.runs.suite import text_id

_CHECKS = {"proved": "proved", "original": "the original"}


@dataclass(frozen=True)
class Clock:
    """A frequency, and all that must be said with it."""

    fmax_mhz: float
    area_um2: float
    flow: str
    label: str | None
    """The flow's own word for its figure, such as `placed estimate` or `routed`."""
    latency: int = 0
    """Added cycles, at the latest output."""
    proof: str | None = "original"
    """None for a design that had only the quick checks."""

    @staticmethod
    def of(row: Row) -> "Clock":
        """From an attempt, or a summary's entry, which has a latency for each group of ports."""
        latency = row["latency"] or 0
        latest = max(latency.values()) if isinstance(latency, dict) else latency
        figures = row["fmax_mhz"], row["area_um2"]
        return Clock(*figures, row["flow"], row.get("label"), latest, row["proof"])

    @property
    def basis(self) -> str:
        return ", ".join(filter(None, (self.label, f"{self.flow} flow")))

    @property
    def check(self) -> str:
        return _CHECKS.get(self.proof or "", "not proved")

    @property
    def speed(self) -> str:
        return f"{words.number(self.fmax_mhz)}\xa0MHz ({self.basis}, {self.check})"

    @property
    def area(self) -> str:
        return f"{words.number(self.area_um2)}\xa0µm²"

    @property
    def cycles(self) -> str:
        return words.counted(self.latency, "added cycle") if self.latency else "no added cycle"

    def __str__(self) -> str:
        return f"{self.speed}, {self.area}, {self.cycles}"


@dataclass(frozen=True)
class Best:
    """By one flow. Until the run ends, the baseline's figures are not on disk."""

    design: str
    clock: Clock
    origin: Origin | None
    files: dict[str, str]
    """By what each is: those that exist, below the run's folder."""
    folder: Path | None = None
    """Where the run left it when it ended."""
    entry: Row | None = None
    """In `summary.json`."""
    signed_off: bool = False

    def noted(self, key: str) -> object:
        return self.entry and self.entry.get(key)

    @property
    def baseline_mhz(self) -> float | None:
        return self.entry["baseline_fmax_mhz"] if self.entry else None

    @property
    def baseline_um2(self) -> float | None:
        return self.entry.get("baseline_area_um2") if self.entry else None

    @property
    def speedup(self) -> float | None:
        return self.baseline_mhz and self.clock.fmax_mhz / self.baseline_mhz

    @property
    def is_faster(self) -> bool:
        return self.speedup is None or self.speedup > 1

    @property
    def area_growth(self) -> float | None:
        return self.clock.area_um2 / self.baseline_um2 - 1 if self.baseline_um2 else None

    @property
    def latencies(self) -> dict[str, int]:
        """By group of ports, if those differ."""
        groups = self.entry["latency"] if self.entry else {}
        return groups if len(set(groups.values())) > 1 else {}

    @property
    def claim(self) -> str:
        if not self.is_faster:
            when = "At sign-off, nothing" if self.signed_off else "Nothing"
            return f"{when} beat the original {self.design}, which runs at {self.clock.speed}."
        if self.baseline_mhz is None:
            return f"{self.design} has reached {self.clock.speed}."
        return f"{self.design} went from {words.number(self.baseline_mhz)} to {self.clock.speed}."

    @property
    def price(self) -> str:
        growth, area = self.area_growth, self.clock.area
        if growth is not None and self.is_faster:
            more = f"{words.percent(abs(growth))} {'more' if growth > 0 else 'less'} area"
            area = more if growth else "the same area"
        cycles = f"up to {self.clock.cycles}" if self.latencies else self.clock.cycles
        return f"It takes {area} and {cycles} of latency."


def bests(source: Source, design: str, fastest_attempt: Row | None) -> list[Best]:
    """The sign-off's, if there is one, and then that of the run's own flow."""
    run, found = Path(source.run["folder"]), []
    for key, top in (("signoff", "signoff"), ("best_designs", "designs")):
        entry, signed_off = source.summary.get(key, {}).get(design, {}), key == "signoff"
        if "fmax_mhz" not in entry:
            continue
        folder = Path(top if signed_off else "") if source.optimizes else Path(top, design)
        files = {
            "the design": folder / "best.v",
            "its patch": folder / "changes.patch",
            "its proof's certificate": folder / "best.certificate.json",
        }
        clock = Clock.of(entry)
        best = Best(design, clock, None, _existing(run, files), run / folder, entry, signed_off)
        if not best.is_faster:
            found.append(replace(best, clock=replace(clock, proof="original")))
            continue
        file = run / files["the design"]
        text = text_id(file.read_bytes().decode(errors="replace")) if file.is_file() else ""
        origin = find_origin(source, design, text, clock.fmax_mhz, clock.area_um2)
        found.append(replace(best, origin=origin))
    if found or not fastest_attempt:
        return found
    files = {"the design": Path("texts", fastest_attempt["source"] or "none")}
    origin = origin_of(source, fastest_attempt)
    return [Best(design, Clock.of(fastest_attempt), origin, _existing(run, files))]


def _existing(run: Path, files: dict[str, Path]) -> dict[str, str]:
    return {title: path.as_posix() for title, path in files.items() if (run / path).is_file()}
