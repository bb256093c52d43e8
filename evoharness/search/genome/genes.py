"""The kinds of gene: which values each may take, how it mutates, and its numeric encoding."""

import hashlib
import math
import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Sized
from functools import lru_cache
from random import Random
from types import UnionType
from typing import Annotated, Any, Literal

from pydantic import Field

from evoharness.declared import Declared
from evoharness.search.genome.harness_files import USUAL_PATHS, is_allowed, is_code

WEIGHT_STEPS = 20
"""Mutation keeps weights on this grid, so that near-copies do not count as new genomes."""
TEXT_AXES = 8


class InvalidGenome(ValueError):
    """A genome or an edit breaks the declaration. The message names the gene and the rule."""


class BaseGene(Declared):
    description: str = ""
    seed: Any = None
    """Its value in the seed harness."""
    enabled: bool = True
    needs: str | None = None
    """The gene is left out of the genome unless the agent provides this."""

    @abstractmethod
    def check(self, value: Any) -> Any:
        """Return the one canonical form of `value`, or raise `InvalidGenome`."""

    @abstractmethod
    def mutate(self, value: Any, rng: Random) -> Any:
        """Return a canonical value near `value`; now and then, `value` itself."""

    @abstractmethod
    def encode(self, value: Any) -> list[float]:
        """Coordinates for the surrogate, each spanning about one unit."""

    def sample(self, rng: Random) -> Any:
        """Return a value from anywhere in the range."""
        value = self.check(self.seed)
        for _ in range(rng.randint(3, 4)):
            value = self.mutate(value, rng)
        return value

    def size(self, value: Any) -> float:
        """What a descriptor's edges divide: a number itself, or how much a collection holds."""
        return float(len(value) if isinstance(value, Sized) else value)

    @property
    def mutable(self) -> bool:
        return True


class TextGene(BaseGene):
    max_chars: int = Field(default=4000, gt=0)
    alternatives: tuple[str, ...] = ()
    """The texts that mutation may use. Without them, only a proposer changes the gene."""

    @property
    def mutable(self) -> bool:
        return bool(self.alternatives)


class Text(TextGene):
    kind: Literal["text"]

    def check(self, value: Any) -> str:
        return _text(value, self.max_chars)

    def mutate(self, value: str, rng: Random) -> str:
        return self.check(rng.choice([self.seed, *self.alternatives]))

    def encode(self, value: str) -> list[float]:
        return list(_embed(value))


class Texts(TextGene):
    kind: Literal["texts"]
    max_items: int = Field(default=12, gt=0)
    max_chars: int = Field(default=400, gt=0)

    def check(self, value: Any) -> list[str]:
        items = _require(value, list | tuple, "a list")
        texts = list(dict.fromkeys(_text(item, self.max_chars) for item in items))
        if len(texts) > self.max_items:
            raise InvalidGenome(f"holds {len(texts)} texts; the most is {self.max_items}")
        if "" in texts:
            raise InvalidGenome("holds an empty text")
        return texts

    def mutate(self, value: list[str], rng: Random) -> list[str]:
        held = set(value) ^ {rng.choice(self.alternatives)}
        # Alternatives keep their declared order, so that one set of them is one genome.
        texts = [text for text in value if text not in self.alternatives]
        texts += [text for text in self.alternatives if text in held]
        return self.check(texts) if len(texts) <= self.max_items else value

    def encode(self, value: list[str]) -> list[float]:
        written = "\n".join(text for text in value if text not in self.alternatives)
        return [*(float(text in value) for text in self.alternatives), *_embed(written)]


class KeyedGene(BaseGene):
    """Texts by key. Only a proposer changes them."""

    def mutate(self, value: dict[str, str], rng: Random) -> dict[str, str]:
        return value

    def encode(self, value: dict[str, str]) -> list[float]:
        return list(_embed("\n".join(f"{key}: {text}" for key, text in value.items())))

    @property
    def mutable(self) -> bool:
        return False


class TextMap(KeyedGene):
    """Such as a lesson for each family of tasks."""

    kind: Literal["mapping"]
    keys: tuple[str, ...] | None = None
    """The keys allowed; any, if not given."""
    max_items: int = Field(default=24, gt=0)
    max_chars: int = Field(default=1000, gt=0)

    def check(self, value: Any) -> dict[str, str]:
        items = _require(value, Mapping, "a mapping").items()
        texts = {_text(key, 200): _text(text, self.max_chars) for key, text in items}
        if self.keys is not None:
            _among(texts, self.keys)
        if len(texts) > self.max_items:
            raise InvalidGenome(f"holds {len(texts)} texts; the most is {self.max_items}")
        return {key: text for key, text in sorted(texts.items()) if text}


class Files(KeyedGene):
    """A folder of instructions, skills, hooks and scripts, as each file's text by its path."""

    kind: Literal["files"]
    paths: tuple[str, ...] = Field(default=USUAL_PATHS, min_length=1)
    """Patterns, in which `*` also crosses a `/`."""
    max_items: int = Field(default=40, gt=0)
    max_chars: int = Field(default=40_000, gt=0)
    max_total_chars: int = Field(default=200_000, gt=0)
    no_code: str = ""
    """Why hooks and scripts are refused, if they are."""

    def check(self, value: Any) -> dict[str, str]:
        folder: dict[str, str] = {}
        for path, given in _require({} if value is None else value, Mapping, "a mapping").items():
            if not (isinstance(path, str) and is_allowed(path, self.paths)):
                raise InvalidGenome(f"may not hold {path!r}; its paths are {', '.join(self.paths)}")
            try:
                text = _text(given, self.max_chars).replace("\r\n", "\n").replace("\r", "\n")
            except InvalidGenome as error:
                raise InvalidGenome(f"{path} {error}") from None
            if text and self.no_code and is_code(path, text):
                raise InvalidGenome(f"may not hold the code {path}: {self.no_code}")
            folder |= {path: f"{text}\n"} if text else {}
        if clash := [path for path in folder if any(o.startswith(f"{path}/") for o in folder)]:
            raise InvalidGenome(f"has {clash[0]} as a file and as a folder")
        if len(folder) > self.max_items:
            raise InvalidGenome(f"holds {len(folder)} files; the most is {self.max_items}")
        if (chars := sum(map(len, folder.values()))) > self.max_total_chars:
            raise InvalidGenome(f"has {chars} characters; the most is {self.max_total_chars}")
        return dict(sorted(folder.items()))

    def encode(self, value: dict[str, str]) -> list[float]:
        has_code = any(is_code(path, text) for path, text in value.items())
        return [float(has_code), *super().encode(value)]


class OptionGene(BaseGene):
    options: tuple[str, ...] = Field(min_length=1)
    option_needs: Mapping[str, str] = {}
    """Options that are left out unless the agent provides what they need."""
    inert_options: tuple[str, ...] = ()
    """Options that change nothing for the agent, and so stay as they are in the seed."""

    @property
    def live(self) -> list[str]:
        return [option for option in self.options if option not in self.inert_options]

    @property
    def mutable(self) -> bool:
        return len(self.live) > 1


class Subset(OptionGene):
    kind: Literal["subset"]

    def check(self, value: Any) -> list[str]:
        _among(_require(value, list | tuple, "a list"), self.options)
        return [option for option in self.options if option in value]

    def mutate(self, value: list[str], rng: Random) -> list[str]:
        return self._toggle(value, {rng.choice(self.live)})

    def sample(self, rng: Random) -> list[str]:
        return self._toggle(self.seed, {option for option in self.live if rng.random() < 0.5})

    def _toggle(self, value: list[str], flipped: set[str]) -> list[str]:
        return [option for option in self.options if (option in value) != (option in flipped)]

    def encode(self, value: list[str]) -> list[float]:
        return [float(option in value) for option in self.live]

    @property
    def mutable(self) -> bool:
        return bool(self.live)


class Choice(OptionGene):
    kind: Literal["choice"]

    def check(self, value: Any) -> str:
        _among([value], self.options)
        return str(value)

    def mutate(self, value: str, rng: Random) -> str:
        return rng.choice([option for option in self.live if option != value])

    def sample(self, rng: Random) -> str:
        return rng.choice(self.live)

    def encode(self, value: str) -> list[float]:
        return [float(option == value) for option in self.options]


class Weights(OptionGene):
    """Shares that sum to one. A zero is left out, unless the seed names that option."""

    kind: Literal["weights"]

    def check(self, value: Any) -> dict[str, float]:
        _among(_require(value, Mapping, "a mapping"), self.options)
        weights = {option: _number(weight, 0, 1e9) for option, weight in value.items()}
        total = sum(weights.values())
        if total == 0:
            raise InvalidGenome("needs a weight above zero")
        # Rounding must not move weights that were already made to sum to one.
        total = 1.0 if abs(total - 1) < 1e-3 else total
        return self._tidy({option: weight / total for option, weight in weights.items()})

    def _tidy(self, weights: Mapping[str, float]) -> dict[str, float]:
        rounded = {option: round(weights.get(option, 0.0), 4) for option in self.options}
        return {option: w for option, w in rounded.items() if w > 0 or option in self.seed}

    def mutate(self, value: dict[str, float], rng: Random) -> dict[str, float]:
        shares = {option: value.get(option, 0.0) for option in self.live}
        gainer = rng.choice(self.live)
        losers = [option for option, share in shares.items() if share > 0 and option != gainer]
        if losers and rng.random() < 0.5:
            losers = [rng.choice(losers)]
        taken = rng.choice((0.2, 0.35, 0.5, 1.0))
        for loser in losers:
            shares[gainer] += taken * shares[loser]
            shares[loser] *= 1 - taken
        return self._on_grid(value, shares)

    def sample(self, rng: Random) -> dict[str, float]:
        # A Dirichlet draw. A low concentration tests options singly; a high one tests blends.
        concentration = rng.choice((0.2, 0.6, 1.3))
        shares = {option: rng.gammavariate(concentration, 1) for option in self.live}
        return self._on_grid(self.check(self.seed), shares)

    def _on_grid(self, value: dict[str, float], shares: dict[str, float]) -> dict[str, float]:
        """Round the live shares to the grid, by largest remainder."""
        total = sum(shares.values())
        if total == 0:
            return value
        exact = {option: WEIGHT_STEPS * share / total for option, share in shares.items()}
        steps = {option: int(share) for option, share in exact.items()}
        by_remainder = sorted(steps, key=lambda option: steps[option] - exact[option])
        for option in by_remainder[: WEIGHT_STEPS - sum(steps.values())]:
            steps[option] += 1
        free = 1 - sum(value.get(option, 0.0) for option in self.inert_options)
        return self._tidy(value | {option: free * n / WEIGHT_STEPS for option, n in steps.items()})

    def encode(self, value: dict[str, float]) -> list[float]:
        shares = [value.get(option, 0.0) for option in self.live]
        # With their concentration beside them, a linear model can peak at any blend.
        return [*shares, sum(share * share for share in shares)]


class Integer(BaseGene):
    kind: Literal["integer"]
    low: int
    high: int

    def check(self, value: Any) -> int:
        number = _number(value, self.low, self.high)
        if number != int(number):
            raise InvalidGenome(f"must be a whole number, not {value!r}")
        return int(number)

    def mutate(self, value: int, rng: Random) -> int:
        step = rng.choice((-1, 1)) * max(1, round(abs(rng.gauss(0, 0.35)) * (self.high - self.low)))
        if value == (self.high if step > 0 else self.low):
            step = -step
        return min(max(value + step, self.low), self.high)

    def sample(self, rng: Random) -> int:
        return rng.randint(self.low, self.high)

    def encode(self, value: int) -> list[float]:
        return [(value - self.low) / max(self.high - self.low, 1)]


class Number(BaseGene):
    kind: Literal["number"]
    low: float
    high: float
    optional: bool = False
    """Whether null is a value too."""
    steps: int = Field(default=20, gt=0)
    """Mutation divides the range into this many."""

    def check(self, value: Any) -> float | None:
        return None if value is None and self.optional else _number(value, self.low, self.high)

    def mutate(self, value: float | None, rng: Random) -> float | None:
        if value is None:
            return self._at(rng.random())
        if self.optional and rng.random() < 0.35:
            return None
        return self._at(self._position(value) + rng.gauss(0, 0.3))

    def sample(self, rng: Random) -> float | None:
        return None if self.optional and rng.random() < 0.4 else self._at(rng.random())

    def _position(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low or 1)

    def _at(self, position: float) -> float:
        value = self.low + round(position * self.steps) / self.steps * (self.high - self.low)
        return min(max(float(f"{value:.10g}"), self.low), self.high)

    def encode(self, value: float | None) -> list[float]:
        position = 0.5 if value is None else self._position(value)
        return [position, float(value is None)] if self.optional else [position]

    def size(self, value: float | None) -> float:
        return -math.inf if value is None else value


class Flag(BaseGene):
    kind: Literal["flag"]

    def check(self, value: Any) -> bool:
        return bool(_require(value, bool, "true or false"))

    def mutate(self, value: bool, rng: Random) -> bool:
        return not value

    def encode(self, value: bool) -> list[float]:
        return [float(value)]


Gene = Annotated[
    Text | Texts | TextMap | Files | Subset | Choice | Weights | Integer | Number | Flag,
    Field(discriminator="kind"),
]


@lru_cache(maxsize=4096)
def _embed(text: str) -> tuple[float, ...]:
    """Sum a hashed vector for each sentence, so that an edited text lies near its original."""
    sentences = sorted(set(re.split(r"(?<=[.!?])\s+|\n+", text)))
    digests = [hashlib.sha256(sentence.encode()).digest() for sentence in sentences]
    scale = 255 * math.sqrt(len(digests))
    return tuple(sum(d[axis] - 127.5 for d in digests) / scale for axis in range(TEXT_AXES))


def _text(value: Any, max_chars: int) -> str:
    text: str = _require(value, str, "text").strip().encode(errors="replace").decode()
    if len(text) > max_chars:
        raise InvalidGenome(f"has {len(text)} characters; the most is {max_chars}")
    return text


def _number(value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise InvalidGenome(f"must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def _require(value: Any, kind: type | UnionType, noun: str) -> Any:
    if not isinstance(value, kind):
        raise InvalidGenome(f"must be {noun}, not {value!r}")
    return value


def _among(values: Iterable[Any], options: Sequence[str]) -> None:
    for value in values:
        if value not in options:
            raise InvalidGenome(f"has no {value!r}; it has {', '.join(options)}")
