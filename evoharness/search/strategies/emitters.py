"""The emitters that need no model. They are cheap, so most of what they emit is never tried."""

from evoharness.search.step import Candidate, Step


def mutation(step: Step, parent: str, trigger: str) -> Candidate:
    child = step.space.mutated(step.genome(parent), step.rng)
    return Candidate(child, "mutation", (parent,), trigger)


def crossover(step: Step, first: str, second: str) -> Candidate:
    mother, father = step.genome(first), step.genome(second)
    child = {name: step.rng.choice((mother, father))[name] for name in mother}
    return Candidate(child, "crossover", (first, second), "the parents are good at different tasks")


def scatter(step: Step, parent: str) -> Candidate:
    """Draw every mutable gene at random; the others stay the parent's."""
    child = step.space.redrawn(step.genome(parent), step.rng)
    return Candidate(child, "scatter", (parent,), "to cover the ranges")
