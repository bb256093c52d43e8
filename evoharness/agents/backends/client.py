"""Sends requests within the run's money, retries what may pass, and never pays for one twice."""

import json
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.errors import FatalError, OutOfMoney, ProviderError, TooLong
from evoharness.agents.backends.exchange import Failure, Reply, exchange, open_sdk
from evoharness.agents.backends.prices import Price
from evoharness.agents.backends.settings import ClaudeSettings
from evoharness.runs.suite import digest

_LEAST_TOKENS = 2000
_LONGEST_WAIT_S = 120.0
_POLL_S = 0.2
_SETTLING_S = 300.0
"""How long past its deadline a live request may take to be settled, on a busy account."""
_RECORDED_ERRORS = {kind.__name__: kind for kind in (ProviderError, TooLong, OutOfMoney)}


@dataclass(frozen=True)
class Client:
    settings: ClaudeSettings
    account: Account
    role: str = "agent"
    """Under which name the account lists what this client spends."""

    def send(self, request: Mapping[str, Any], job_key: str) -> Reply:
        """The stored reply to this request of this job, or else a fresh one.

        Raises `ProviderError`, `TooLong`, `OutOfMoney` or `FatalError`.
        """
        key = digest([job_key, request])
        record = json.loads(self.account.stored(key) or "{}")
        if "message" in record:
            return Reply(**record)
        if self.settings.replay:
            if record:
                raise _RECORDED_ERRORS[record["error"]](record["detail"])
            stop = OutOfMoney if self.account.replay_ran_out() else FatalError
            raise stop(
                f"{self.settings.replay} has no reply to the next request: it ended here, or it "
                "had other settings or tools."
            )
        try:
            return self._retried(request, key)
        except tuple(_RECORDED_ERRORS.values()) as error:
            # Only a replay repeats a failure. A resumed run tries again.
            record = {"error": type(error).__name__, "detail": str(error)}
            self.account.store(key, json.dumps(record))
            raise

    def probe(self, request: Mapping[str, Any]) -> None:
        """Raise `FatalError` unless the server takes this key, model and form of request."""
        # A busy server has got past the key, and a run with no money left ends in the usual way.
        with suppress(OutOfMoney):
            result = self._try(request, key=None)
            if isinstance(result, Failure) and not result.is_busy:
                effort = request.get("output_config", {}).get("effort")
                asked = request["model"] + (f" with effort={effort}" if effort else "")
                raise FatalError(f"A first request to {asked} failed. {result.error}")

    def _retried(self, request: Mapping[str, Any], key: str) -> Reply:
        jitter = random.Random(key)
        tries = 0
        while isinstance(result := self._try(request, key), Failure):
            if not result.transient or tries == self.settings.retries:
                raise result.error
            wait_s = result.retry_after_s
            if wait_s is None:
                wait_s = self.settings.backoff_s * 2**tries * jitter.uniform(0.5, 1.0)
            time.sleep(min(wait_s, _LONGEST_WAIT_S))
            tries += 1
        return result

    def _try(self, request: Mapping[str, Any], key: str | None) -> Reply | Failure:
        price = Price.of(request["model"], self.settings.prices)
        with open_sdk(self.settings) as sdk:
            charge, max_tokens = self._reserve(request, price)
            result = exchange(sdk, {**request, "max_tokens": max_tokens}, self.settings.deadline_s)
        if isinstance(result, Failure):
            self.account.settle(
                charge, 0.0 if result.usage == {} else price.known_usd(result.usage)
            )
            return result
        if (cost_usd := price.known_usd(result.message.get("usage"))) is None:
            cost_usd = price.most_usd(_size(request), max_tokens)
        if max_tokens < request["max_tokens"] and result.message["stop_reason"] == "max_tokens":
            self.account.settle(charge, cost_usd)
            raise OutOfMoney("limits.usd is reached: what was left did not pay for a whole reply")
        reply = Reply(result.sent, result.message, cost_usd)
        self.account.settle(charge, cost_usd, (key, json.dumps(asdict(reply))) if key else None)
        return reply

    def _reserve(self, request: Mapping[str, Any], price: Price) -> tuple[int, int]:
        """A charge, and how long a reply it covers: shorter than asked only for the last money."""
        most = request["max_tokens"]
        least = min(most, _LEAST_TOKENS)
        least_usd, most_usd = (price.most_usd(_size(request), tokens) for tokens in (least, most))
        hold_s = self.settings.deadline_s + _SETTLING_S
        while not (held := self.account.reserve(self.role, least_usd, most_usd, hold_s)):
            time.sleep(_POLL_S)
        if held.usd >= most_usd:
            return held.id, most
        return held.id, least + int(
            (most - least) * (held.usd - least_usd) / (most_usd - least_usd)
        )


def _size(request: Mapping[str, Any]) -> int:
    return len(json.dumps(request))
