"""Small pieces of Verilog text: tokens, names, instances, values, and places for messages."""

import re
from collections.abc import Mapping

COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
STRING = r'"(?:[^"\\\n]|\\.)*+"'
ESCAPED_NAME = r"\\[!-~]+"
PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
RESET_NAME = re.compile(r"(?i)(?<!fi|bu|wo)rst|(?<!p)reset|^n?res(_?n)?$")

# Names in Verilog-2005 that SystemVerilog took for keywords.
_LATER_KEYWORDS = (
    "assert|assume|before|bind|bins|bit|break|byte|checker|class|const|context|continue|cover"
    "|cross|dist|do|expect|export|final|global|import|inside|int|interface|let|local|logic|matches"
    "|new|null|package|packed|priority|program|property|rand|ref|return|sequence|soft|static|string"
    "|strong|struct|super|tagged|this|type|union|unique|until|var|virtual|void|weak|with|within"
)


def blank(text: str) -> str:
    """White space that takes as many lines as `text`."""
    return " " + "\n" * text.count("\n")


def masked(text: str) -> str:
    """With spaces in place of comments and strings, so that offsets hold."""
    return re.sub(rf"{COMMENT}|{STRING}", lambda found: " " * len(found[0]), text)


def escape_later_keywords(text: str) -> str:
    pattern = rf"{STRING}|{ESCAPED_NAME}|(?<![\w$'])({_LATER_KEYWORDS})(?![\w$])"
    return re.sub(pattern, lambda found: f"\\{found[1]} " if found[1] else found[0], text)


def escaped(name: str) -> str:
    return name if PLAIN_NAME.fullmatch(name) else f"\\{name} "


def literal(value: int | str) -> str:
    """A parameter's value. A number is signed and has a spare bit, so it is never another's."""
    if isinstance(value, str):
        return f'"{value}"'
    return f"{'-' * (value < 0)}{max(32, value.bit_length() + 1)}'sd{abs(value)}"


def instance_of(top: str, parameters: Mapping[str, int | str]) -> str:
    """Verilog that needs only the instance's name and connections to follow."""
    settings = [f".{name}({literal(v)})" for name, v in parameters.items() if "." not in name]
    return f"{top} #({', '.join(settings)})" if settings else top


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def quote_line(text: str, number: int) -> str:
    line = "".join(text.split("\n")[number - 1 : number])
    return f"Line {number} ({' '.join(line.split())[:100]})"


def describe_name(text: str, signal: str) -> str:
    """A signal's or a module's name, with the line that first mentions it."""
    name = re.sub(r"\[\d+\]$", "", signal)
    leaf = re.sub(r"\[\d+\]", "", name.rpartition(".")[2])
    found = re.search(rf"(?<![\w$]){re.escape(leaf)}(?![\w$])", text)
    line = line_at(text, found.start()) if found else None
    return f"`{name}`" + (f" (line {line})" if line else "")


def flattened(name: str) -> str:
    """`lane[0].s1[3]` and `lane_0_s1_3` are one name."""
    return re.sub(r"[\W_]+", "_", name).strip("_")
