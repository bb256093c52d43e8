"""What a request costs: afterwards from its usage, and beforehand at the very most."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from genai_prices import Usage, calc_price, extract_usage
from genai_prices.types import ModelPrice

from evoharness.agents.backends.settings import GivenPrice
from evoharness.errors import UsageError

# The API adds a preamble about tools, of a few hundred tokens, that is in no request's bytes.
_PREAMBLE_TOKENS = 1000
_KINDS_OF_INPUT = (
    (),
    ("cache_read_tokens",),
    ("cache_write_tokens",),
    ("cache_write_tokens", "cache_write_1h_tokens"),
)


@dataclass(frozen=True)
class Price:
    rates: ModelPrice

    @classmethod
    def of(cls, model: str, given: Mapping[str, GivenPrice], **provider: str) -> Self:
        """`provider` is its `provider_id` or its `provider_api_url`."""
        if model in given:
            return cls(_rates(given[model]))
        try:
            return cls(calc_price(Usage(), model, **provider).model_price)  # type: ignore[call-overload]
        except LookupError:
            raise UsageError(
                f"No price is known for the model {model!r}, so limits.usd could not be kept. "
                "Check the name, or give its dollars per million tokens, which are 0 on your own "
                "server: 'agent.prices={input:2,output:10}', or the same for proposer.prices."
            ) from None

    def most_usd(self, request_bytes: int, max_tokens: int) -> float:
        """No token is shorter than a byte, and each may be of the dearest kind."""
        tokens = request_bytes + _PREAMBLE_TOKENS
        return max(
            self.cost_usd(
                Usage(input_tokens=tokens, output_tokens=max_tokens, **dict.fromkeys(kind, tokens))
            )
            for kind in _KINDS_OF_INPUT
        )

    def cost_usd(self, usage: Usage) -> float:
        return float(self.rates.calc_price(usage)["total_price"])


def usage_of(message: Mapping[str, Any], provider: str, flavor: str = "default") -> Usage | None:
    """None if the reply has no token counts."""
    try:
        usage = {"usage": message.get("usage") or {}}
        return extract_usage(usage, provider_id=provider, api_flavor=flavor).usage
    except ValueError:
        return None


def _rates(given: GivenPrice) -> ModelPrice:
    def rate(stated: float | None, times_input: str) -> Decimal:
        usual = Decimal(str(given.input)) * Decimal(times_input)
        return usual if stated is None else Decimal(str(stated))

    return ModelPrice(
        input_mtok=Decimal(str(given.input)),
        output_mtok=Decimal(str(given.output)),
        cache_read_mtok=rate(given.cache_read, "1"),
        cache_write_mtok=rate(given.cache_write, "1.25"),
        cache_write_1h_mtok=rate(given.cache_write_1h, "2"),
    )
