"""What a design's constraints take from its technology."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Times:
    io_delay_ns: float
    """The part of each cycle that is given to the logic outside a port, unless an SDC says."""
    clock_transition_ns: float
    """What a leaf buffer of a clock tree gives."""
    clock_to_output_ns: float
    setup_ns: float
    """A plain register's, under a typical load and slew. OpenSTA uses the real ones."""
    ns_per_unit: float = 1.0
    ff_per_unit: float = 1.0
    """The library's units, in which an SDC is written."""
