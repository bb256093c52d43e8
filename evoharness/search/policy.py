"""A policy together with its genomes, so that it can be used outside the run that found it."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, model_validator

from evoharness.declared import Declared
from evoharness.runs.suite import Genome
from evoharness.search.router import Rule


class Harnesses(Declared):
    genomes: dict[str, dict[str, Any]] = Field(min_length=1)
    """By id."""
    rule: Rule | None = None

    @model_validator(mode="after")
    def _has_every_member(self) -> Self:
        if self.rule and set(self.rule.members) - self.genomes.keys():
            raise ValueError("the rule names a member that has no genome")
        return self

    def choose(self, features: Mapping[str, float]) -> str:
        return self.rule.choose(features) if self.rule else next(iter(self.genomes))

    def route(self, features: Mapping[str, float]) -> Genome:
        return self.genomes[self.choose(features)]
