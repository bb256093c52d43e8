"""Replays the testbench's record on a model of the cache."""

import sys
from pathlib import Path

LINES = 8
WORDS = 64
SHOWN = 6


def byte_mask(enables: int) -> int:
    return sum(0xFF << 8 * lane for lane in range(4) if enables >> lane & 1)


class CacheModel:
    def __init__(self) -> None:
        self.words = [address * 0x01010101 for address in range(WORDS)]
        self.resident: dict[int, int] = {}
        self.dirty: set[int] = set()
        self.write_backs = 0

    def touch(self, address: int) -> None:
        index, tag = address % LINES, address // LINES
        if self.resident.get(index) != tag:
            self.write_backs += index in self.dirty
            self.dirty.discard(index)
            self.resident[index] = tag

    def read(self, address: int) -> int:
        self.touch(address)
        return self.words[address]

    def write(self, address: int, enables: int, data: int) -> None:
        self.touch(address)
        mask = byte_mask(enables)
        self.words[address] = self.words[address] & ~mask | data & mask
        self.dirty.add(address % LINES)


def main(trace: Path) -> int:
    model, errors = CacheModel(), []
    rows = [row.split() for row in trace.read_text().splitlines()]
    for number, (kind, *fields) in enumerate(rows):
        address, enables, data, write_backs = (int(field, 16) for field in fields)
        where = f"ERROR access {number} ({kind} {address:02x})"
        if kind == "W":
            model.write(address, enables, data)
        elif data != (expected := model.read(address)):
            errors.append(f"{where}: rtl data {data:08x}, model {expected:08x}")
        if write_backs != model.write_backs:
            errors.append(f"{where}: rtl write-backs {write_backs}, model {model.write_backs}")
    print(*errors[:SHOWN], f"{len(rows)} accesses, {len(errors)} errors", sep="\n")
    print("TEST FAILED" if errors or not rows else "TEST PASSED")
    return 1 if errors or not rows else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
