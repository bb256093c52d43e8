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


@dataclass(frozen=True)
class Price:
    rates: ModelPrice

    @classmethod
    def of(cls, model: str, given: Mapping[str, GivenPrice]) -> Self:
        if model in given:
            per_input = Decimal(str(given[model].input))
            return cls(
                ModelPrice(
                    input_mtok=per_input,
                    output_mtok=Decimal(str(given[model].output)),
                    cache_write_mtok=per_input * Decimal("1.25"),
                    cache_write_1h_mtok=per_input * 2,
                )
            )
        try:
            return cls(calc_price(Usage(), model, provider_id="anthropic").model_price)
        except LookupError:
            raise UsageError(
                f"No price is known for the model {model!r}, so limits.usd could not be kept. "
                "Check the name, or give its dollars per million tokens: "
                f"'+agent.prices={{{model}:{{input:2,output:10}}}}'"
            ) from None

    def cost_usd(self, usage: Mapping[str, Any]) -> float:
        """Of a reply's `usage`. Raises `ValueError` if that has no token counts."""
        return self._usd(extract_usage({"usage": usage}, provider_id="anthropic").usage)

    def most_usd(self, request_bytes: int, max_tokens: int) -> float:
        """No token is shorter than a byte, and none is dearer than one cached for an hour."""
        tokens = request_bytes + _PREAMBLE_TOKENS
        return self._usd(
            Usage(
                input_tokens=tokens,
                cache_write_tokens=tokens,
                cache_write_1h_tokens=tokens,
                output_tokens=max_tokens,
            )
        )

    def _usd(self, usage: Usage) -> float:
        return float(self.rates.calc_price(usage)["total_price"])
