"""One benchmark problem, in the form that all three formats are read into."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, Self

Files = Mapping[str, str]
"""Texts by relative path."""

FAMILIES = ("repair", "modify", "fsm", "memory", "arithmetic", "sequential", "combinational")
VERILOG_SUFFIXES = (".v", ".sv")

# The first that matches decides.
_FAMILY_WORDS = {
    "repair": r"\bbugs?\b|\bfix (?:it|the|this|any)\b",
    "fsm": r"\bfsm\b|state[- ](?:machine|diagram|transition|assign)",
    "memory": r"\b(?:fifo|lifo|ram|rom|memory|register file)\b",
    "arithmetic": r"\b(?:adder|subtract\w*|multipl[yi]\w*|division|accumulat\w+|alu)\b",
    "sequential": r"\b(?:clk|clock|flip.?flop|latch)\b",
}


class Unusable(Exception):
    """A problem cannot be scored here. It is left out, and listed with this message."""


@dataclass(frozen=True)
class Observation:
    """What a verifier saw of one design. Only the verifier's side can produce these figures."""

    failure: str = ""
    """Empty when the verifier ran to its verdict and found nothing wrong."""
    checks: int = 0
    """How many samples or tests stand behind that verdict."""
    activity: frozenset[str] = frozenset()
    """What the outputs did, each as the end of the sentence "The design does not ..."."""
    cpu_s: float = 0.0

    def shortfall(self, reference: Self) -> str:
        """Why this is no pass, or nothing. A pass shows all that the reference solution showed."""
        if self.failure:
            return self.failure
        if self.checks < max(reference.checks, 1):
            return f"the test ended after {self.checks} of {max(reference.checks, 1)} checks"
        if missing := sorted(reference.activity - self.activity):
            return f"the design does not {missing[0]}"
        return ""


class Verifier(Protocol):
    """A frozen dataclass, since it is part of a cache key."""

    def observe(self, design: Files, cpu_limit_s: int) -> Observation:
        """Test a design that has been screened."""


@dataclass(frozen=True)
class Problem:
    family: str
    prompt: str
    top: str
    targets: tuple[str, ...]
    """The files that the agent writes."""
    given: Files
    """What the agent sees beside the prompt, among it any present state of the targets."""
    reference: Files
    """Empty where a data set withholds its solutions."""
    verifier: Verifier

    @property
    def support(self) -> Files:
        """The given RTL that the targets may instantiate."""
        return {
            name: text
            for name, text in self.given.items()
            if name.startswith("rtl/") and name.endswith(VERILOG_SUFFIXES)
            if name not in self.targets
        }


def family_of(prompt: str) -> str:
    """From the wording alone, so that it is known before any trial."""
    found = (name for name, words in _FAMILY_WORDS.items() if re.search(words, prompt, re.I))
    return next(found, "combinational")
