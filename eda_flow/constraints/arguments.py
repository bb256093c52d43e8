"""The options and arguments of one SDC command."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence


class Unsupported(Exception):
    """The command is wrong, or would change setup timing in a way that is not modelled."""


class Arguments:
    """`known` lists the options, such as `-max -clock=`. One that ends with `=` takes a value."""

    def __init__(self, words: Sequence[str], known: str) -> None:
        takes_value = {option.rstrip("="): option.endswith("=") for option in known.split()}
        self._options = defaultdict[str, list[str]](list)
        self.plain: list[str] = []
        waiting = list(reversed(words))
        while waiting:
            word = waiting.pop()
            if not re.match(r"-[A-Za-z]", word):
                self.plain.append(word)
            elif (option := completed(word, takes_value)) is None:
                raise Unsupported(f"the option {word} is not supported")
            elif takes_value[option] and not waiting:
                raise Unsupported(f"{option} needs a value")
            else:
                self._options[option].append(waiting.pop() if takes_value[option] else "")

    def __contains__(self, option: str) -> bool:
        return option in self._options

    def all(self, option: str) -> list[str]:
        return self._options.get(option, [])

    def get(self, option: str, default: str = "") -> str:
        return [default, *self.all(option)][-1]

    def chosen(self, *options: str) -> list[str]:
        """Those that are given, without their dashes; or all, if none is."""
        return [option[1:] for option in [o for o in options if o in self] or options]

    def value_and_objects(self) -> tuple[float, str]:
        if len(self.plain) != 2:
            raise Unsupported("it takes a number and one list of objects")
        return number(self.plain[0]), self.plain[1]

    def value(self) -> float:
        if len(self.plain) != 1:
            raise Unsupported("it takes one number, and no objects")
        return number(self.plain[0])


def completed(word: str, names: Collection[str]) -> str | None:
    """A command or an option may be cut short, as long as it is the start of only one."""
    longer = [name for name in names if name.startswith(word)]
    return word if word in names else longer[0] if len(longer) == 1 else None


def number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise Unsupported(f"`{text}` is not a number")
    return value


def whole_number(text: str | float, least: int) -> int:
    value = number(str(text))
    if value < least or not value.is_integer():
        raise Unsupported(f"`{value:g}` is not a whole number from {least}")
    return int(value)


def items(text: str) -> list[str]:
    """Of a Tcl list, however deeply it is nested."""
    return re.findall(r'[^\s{}"]+', text)
