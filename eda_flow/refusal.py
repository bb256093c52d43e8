"""How the front end and the gate turn a design down."""


class Refusal(Exception):
    """Raised at a design's first fault. The message says what to fix."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage
