"""A run's money and its stored replies, shared safely between processes and across kill -9."""

import sqlite3
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from evoharness.agents.backends.errors import FatalError, OutOfMoney
from evoharness.errors import UsageError
from evoharness.runs.history import read_history
from evoharness.runs.journal import JOURNAL

FILE = "account.sqlite"

_TABLES = (
    # A charge starts as the amount reserved, so one that is never settled keeps counting.
    """CREATE TABLE IF NOT EXISTS charges (
        id INTEGER PRIMARY KEY, role TEXT, reserved_usd REAL, usd REAL,
        settled INTEGER, holder TEXT, held_until REAL)""",
    "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, record BLOB)",
    # The least that each request so far needed to be sent.
    "CREATE TABLE IF NOT EXISTS floors (usd REAL PRIMARY KEY)",
)
_IN_FLIGHT = "(NOT settled AND holder = :holder AND held_until > :now)"


@dataclass(frozen=True)
class Reservation:
    id: int
    usd: float


@dataclass(frozen=True)
class Spend:
    usd: float = 0.0
    """Everything but the requests now in flight."""
    assumed_usd: float = 0.0
    """The part of it that is the worst case of replies which never arrived whole."""
    by_role: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Account:
    """Make one for each start or resume of a run, and hand copies of it to the workers.

    Every method returns quickly, and takes and gives only what can be pickled.
    """

    folder: Path
    limit_usd: float | None
    replay: Path | None = None
    """Another run, whose replies are read in place of this one's."""
    holder: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Tells our requests in flight from those that a killed process left unsettled."""

    def __post_init__(self) -> None:
        if self.replay and not (self.replay / FILE).is_file():
            raise UsageError(f"Cannot replay {self.replay}: it has no stored replies ({FILE}).")

    def reserve(
        self, role: str, least_usd: float, most_usd: float, hold_s: float
    ) -> Reservation | None:
        """Set `most_usd` aside, or at the very end whatever is left, down to `least_usd`.

        None means to ask again: requests in flight hold the money, and will give some back.
        """
        with _transaction(self.folder) as db:
            used, in_flight, overrun = db.execute(
                f"SELECT total(usd), total(usd * {_IN_FLIGHT}), max(usd - reserved_usd) "
                "FROM charges",
                self._now(),
            ).fetchone()
            db.execute("REPLACE INTO floors VALUES (?)", (least_usd,))
            usd = most_usd
            # A gateway may bill for text of its own; allow for the most that it ever added.
            margin = max(0.0, overrun or 0.0)
            if self.limit_usd is not None and (left := self.limit_usd - used - margin) < most_usd:
                if left + in_flight < least_usd:
                    raise OutOfMoney(
                        f"limits.usd is reached: ${used - in_flight:.2f} of ${self.limit_usd:g} is "
                        f"spent, and the next request could cost ${least_usd + margin:.2f} or more"
                    )
                if in_flight:
                    return None
                usd = left
            row = db.execute(
                "INSERT INTO charges VALUES (NULL, ?, ?, ?, 0, ?, ?) RETURNING id",
                (role, usd, usd + margin, self.holder, time.time() + hold_s),
            ).fetchone()
        return Reservation(row[0], usd)

    def settle(self, charge: int, usd: float | None, reply: tuple[str, str] | None = None) -> None:
        """Pay `usd`, or with None all that was reserved, and in the same step store a reply."""
        with _transaction(self.folder) as db:
            db.execute(
                "UPDATE charges SET usd = coalesce(?, usd), settled = ?, held_until = 0 "
                "WHERE id = ?",
                (usd, usd is not None, charge),
            )
            if reply:
                _insert(db, *reply)

    def store(self, key: str, record: str) -> None:
        with _transaction(self.folder) as db:
            _insert(db, key, record)

    def stored(self, key: str) -> str | None:
        with _transaction(self.replay or self.folder, write=self.replay is None) as db:
            row = db.execute("SELECT record FROM replies WHERE key = ?", (key,)).fetchone()
        return zlib.decompress(row[0]).decode() if row else None

    def replay_ran_out(self) -> bool:
        """Whether the run that is replayed was ended by its money."""
        if not (self.replay and (self.replay / JOURNAL).is_file()):
            return False
        end = read_history(self.replay).end
        return end is not None and end["reason"] == "usd"

    def spent(self) -> Spend:
        if not (self.folder / FILE).exists():
            return Spend()
        with _transaction(self.folder) as db:
            rows = db.execute(
                "SELECT role, total(usd), total(usd * NOT settled) FROM charges "
                f"WHERE NOT {_IN_FLIGHT} GROUP BY role",
                self._now(),
            ).fetchall()
        by_role = {role: usd for role, usd, _ in rows}
        return Spend(sum(by_role.values()), sum(assumed for *_, assumed in rows), by_role)

    def floor_usd(self) -> float:
        """How much must be left, beyond what it will cost, for any request so far to be sent."""
        with _transaction(self.folder) as db:
            return float(db.execute("SELECT coalesce(max(usd), 0) FROM floors").fetchone()[0])

    def _now(self) -> dict[str, object]:
        return {"holder": self.holder, "now": time.time()}


@contextmanager
def _transaction(folder: Path, *, write: bool = True) -> Iterator[sqlite3.Connection]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / FILE, timeout=120, isolation_level=None)) as db, db:
            if write:
                db.execute("BEGIN IMMEDIATE")
                for table in _TABLES:
                    db.execute(table)
            yield db
    except (OSError, sqlite3.Error) as error:
        raise FatalError(f"Cannot keep the account in {folder / FILE}: {error}") from error


def _insert(db: sqlite3.Connection, key: str, record: str) -> None:
    db.execute("REPLACE INTO replies VALUES (?, ?)", (key, zlib.compress(record.encode(), 1)))
