"""Results by content, shared safely between processes, under a size cap."""

import functools
import hashlib
import json
import os
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import FileLock
from platformdirs import user_cache_path
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from evoharness.eda_flow.tools.fingerprint import code_fingerprint
from evoharness.eda_flow.tools.meter import metered, use_result
from evoharness.files import write_whole

T = TypeVar("T")

_SHARDS = 16


@dataclass(frozen=True)
class Cache:
    folder: Path
    max_gb: float = 5.0

    def get(
        self,
        step: str,
        inputs: object,
        kind: type[T],
        compute: Callable[[], T],
        *,
        inputs_only: bool = False,
    ) -> T:
        """The stored result of `step` on `inputs`, computed once however many ask at a time.

        `inputs` and `kind` are anything that pydantic turns into JSON, dataclasses included. The
        key also covers the tools' versions and the code that `compute` can reach, unless the
        result depends on its `inputs_only`. Errors are not stored.
        """
        made_by = "" if inputs_only else code_fingerprint(compute.__module__)
        text = json.dumps([step, to_jsonable_python(inputs), made_by], sort_keys=True)
        key = hashlib.sha256(text.encode()).hexdigest()
        path = self.folder / "results" / key[0] / key
        entry = _read(path, kind)
        if entry is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                entry = _read(path, kind)
                if entry is None:
                    return self._compute(path, kind, compute)
        value, costs = entry
        for used, cpu_s in costs.items():
            use_result(used, cpu_s, computed=False)
        return value

    def _compute(self, path: Path, kind: type[T], compute: Callable[[], T]) -> T:
        with metered() as meter:
            value = compute()
        own_s = max(0.0, meter.charged_s - sum(meter.results.values()))
        use_result(path.name, own_s, computed=True)
        entry = {
            "costs": {**meter.results, path.name: own_s},
            "value": _adapter(kind).dump_python(value, mode="json"),
        }
        write_whole(path, zlib.compress(json.dumps(entry).encode(), 1))
        self._evict(path.parent)
        return value

    def _evict(self, shard: Path) -> None:
        """Drop the least recently used results. Keys spread evenly, so each shard has a share."""
        entries = []
        for path in shard.iterdir():
            with suppress(FileNotFoundError):
                if re.fullmatch(r"[0-9a-f]{64}", path.name):
                    stat = path.stat()
                    entries.append((stat.st_mtime_ns, stat.st_size, path))
        room = self.max_gb * 1e9 / _SHARDS
        for _, size, path in sorted(entries, reverse=True):
            room -= size
            if room < 0:
                path.unlink(missing_ok=True)
                path.with_suffix(".lock").unlink(missing_ok=True)


class UserCache(Cache):
    """The default cache. Sent to another machine, it becomes the cache of the user there."""

    def __init__(self, max_gb: float = Cache.max_gb) -> None:
        super().__init__(user_cache_path("evoharness"), max_gb)

    def __reduce__(self) -> tuple[type[Self], tuple[float]]:
        return type(self), (self.max_gb,)


def cached_file(path: Path, make: Callable[[], bytes], sha256: str | None = None) -> Path:
    """A file that others open by its name, made again whenever it is missing or damaged.

    Unless its `sha256` is known beforehand, that is kept beside it.
    """
    checksum = path.with_suffix(".sha256")

    def is_intact() -> bool:
        try:
            return hashlib.sha256(path.read_bytes()).hexdigest() == (sha256 or checksum.read_text())
        except (OSError, ValueError):
            return False

    if not is_intact():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not is_intact():
                content = make()
                write_whole(path, content)
                if sha256 is None:
                    write_whole(checksum, hashlib.sha256(content).hexdigest())
    return path


def _read(path: Path, kind: type[T]) -> tuple[T, dict[str, float]] | None:
    """A result and its costs, or None if the entry is missing or damaged."""
    try:
        entry = json.loads(zlib.decompress(path.read_bytes()))
        os.utime(path)
        return _adapter(kind).validate_python(entry["value"]), entry["costs"]
    except (OSError, zlib.error, ValueError, KeyError, TypeError):
        return None


_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)
