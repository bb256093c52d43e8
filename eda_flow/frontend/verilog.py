"""Small pieces of Verilog text: tokens, names, instances, values, and places for messages."""

import re
from collections.abc import Mapping

COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
STRING = r'"(?:[^"\\\n]|\\.)*+"'
ESCAPED_NAME = r"\\[!-~]+"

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


def escape_later_keywords(text: str) -> str:
    pattern = rf"{STRING}|{ESCAPED_NAME}|(?<![\w$'])({_LATER_KEYWORDS})(?![\w$])"
    return re.sub(pattern, lambda found: f"\\{found[1]} " if found[1] else found[0], text)


def instance_of(top: str, parameters: Mapping[str, int]) -> str:
    """Verilog that needs only the instance's name and connections to follow."""
    settings = [
        f".{name}({'-' * (value < 0)}{max(32, value.bit_length() + 1)}'sd{abs(value)})"
        for name, value in parameters.items()
    ]
    return f"{top} #({', '.join(settings)})" if settings else top


def quote_line(text: str, number: int) -> str:
    line = "".join(text.split("\n")[number - 1 : number])
    return f"Line {number} ({' '.join(line.split())[:100]})"


def same_value(a: str, b: str) -> bool:
    """Whether two of Yosys's bit strings are one number, at whatever widths."""
    negative = a[:1] == b[:1] == "1"
    return a.lstrip("0") == b.lstrip("0") or (negative and a.lstrip("1") == b.lstrip("1"))


def describe_name(text: str, signal: str) -> str:
    """A signal's or a module's name, with the line that first mentions it."""
    name = re.sub(r"\[\d+\]$", "", signal)
    leaf = re.sub(r"\[\d+\]", "", name.rpartition(".")[2])
    found = re.search(rf"(?<![\w$]){re.escape(leaf)}(?![\w$])", text)
    line = text.count("\n", 0, found.start()) + 1 if found else None
    return f"`{name}`" + (f" (line {line})" if line else "")


def flattened(name: str) -> str:
    """`lane[0].s1[3]` and `lane_0_s1_3` are one name."""
    return re.sub(r"[\W_]+", "_", name).strip("_")
