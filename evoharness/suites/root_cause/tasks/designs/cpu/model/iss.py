"""An instruction-set simulator that checks the core's record of retired instructions."""

import sys
from pathlib import Path

NAMES = ("add", "sub", "xor", "slt", "sll", "sra", "addi", "lui")
MASK = 0xFFFF
CONTEXT = 4


def signed(value: int, bits: int = 16) -> int:
    return value - (1 << bits) if value >> bits - 1 else value


def decode(word: int) -> tuple[str, int, int, int, int]:
    imm = signed(word & 0x7F, 7)
    return NAMES[word >> 13], word >> 10 & 7, word >> 7 & 7, word >> 4 & 7, imm


def execute(word: int, registers: list[int]) -> int:
    name, rd, ra, rb, imm = decode(word)
    a, b = registers[ra], registers[rb]
    results = {
        "add": a + b,
        "sub": a - b,
        "xor": a ^ b,
        "slt": int(signed(a) < signed(b)),
        "sll": a << (b & 15),
        "sra": signed(a) >> (b & 15),
        "addi": a + imm,
        "lui": imm << 9,
    }
    if rd != 0:
        registers[rd] = results[name] & MASK
    return results[name] & MASK


def disassemble(word: int) -> str:
    name, rd, ra, rb, imm = decode(word)
    operands = {"addi": f"r{ra}, {imm}", "lui": f"{imm}"}.get(name, f"r{ra}, r{rb}")
    return f"{name} r{rd}, {operands}"


def main(record: Path) -> int:
    registers, history = [0] * 8, []
    for number, row in enumerate(record.read_text().splitlines()):
        word, result = (int(field, 16) for field in row.split())
        expected = execute(word, registers)
        history.append(f"{number:4} {disassemble(word):20} rtl {result:04x} iss {expected:04x}")
        if result != expected:
            print(*history[-CONTEXT:], f"ERROR at instruction {number}", "TEST FAILED", sep="\n")
            return 1
    print(f"{len(history)} instructions", "TEST PASSED" if history else "TEST FAILED", sep="\n")
    return 0 if history else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
