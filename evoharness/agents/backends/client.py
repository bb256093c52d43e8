"""Sends requests within the run's money, retries what may pass, and never pays for one twice."""

import json
import random
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.backend import Backend, Exchange
from evoharness.agents.backends.errors import FatalError, OutOfMoney, ProviderError, TooLong
from evoharness.agents.backends.failures import Failure
from evoharness.agents.backends.messages import Paid, Reply, Request
from evoharness.agents.backends.prices import Price
from evoharness.agents.backends.settings import ModelSettings
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.runs.executors.turns import waiting
from evoharness.runs.suite import digest

_LEAST_TOKENS = 2000
_LONGEST_WAIT_S = 120.0
_POLL_S = 0.2
_SETTLING_S = 300.0
"""How long past its deadline a live request may take to be settled, on a busy account."""
_CURES = {
    "effort": " For a model that takes no effort, add +genome.genes.effort.enabled=false.",
    "refused the key": " For a gateway, name the variable that holds its key with key_env.",
}
_RECORDED_ERRORS = {kind.__name__: kind for kind in (ProviderError, TooLong, OutOfMoney)}


@dataclass(frozen=True)
class Client:
    settings: ModelSettings
    account: Account
    role: str = "agent"
    """Under which name the account lists what this client spends."""

    @property
    def backend(self) -> Backend:
        """Each SDK takes a second to import, so only the one in use is."""
        if self.settings.name == "openai":
            require_tools("openai")
            from evoharness.agents.backends.chat_completions import ChatCompletions

            return ChatCompletions(self.settings)
        from evoharness.agents.backends.anthropic_messages import AnthropicMessages

        return AnthropicMessages(self.settings)

    def send(self, request: Request, job_key: str) -> Paid:
        """The stored reply to this request of this job, or else a fresh one.

        Raises `ProviderError`, `TooLong`, `OutOfMoney` or `FatalError`.
        """
        key = digest([job_key, self.backend.body(request)])
        record = json.loads(self.account.stored(key) or "{}")
        if "message" in record:
            return self._paid(Exchange(record["sent"], record["message"]), record["cost_usd"])
        if self.settings.replay:
            if record:
                raise _RECORDED_ERRORS[record["error"]](record["detail"])
            stop = OutOfMoney if self.account.replay_ran_out() else FatalError
            raise stop(
                f"{self.settings.replay} has no reply to the next request: it ended here, or it "
                "had other settings or tools."
            )
        try:
            with waiting():
                return self._retried(request, key)
        except tuple(_RECORDED_ERRORS.values()) as error:
            # Only a replay repeats a failure. A resumed run tries again.
            record = {"error": type(error).__name__, "detail": str(error)}
            self.account.store(key, json.dumps(record))
            raise

    def probe(self, request: Request) -> None:
        """Raise `FatalError` unless the server takes this key, model and form of request."""
        # A busy server has got past the key, and a run with no money left ends in the usual way.
        with suppress(OutOfMoney):
            result = self._try(request, key=None)
            if isinstance(result, Failure) and not result.is_busy:
                asked = request.model + (f" with effort={request.effort}" if request.effort else "")
                cures = (cure for words, cure in _CURES.items() if words in str(result.error))
                raise FatalError(
                    f"A first request to {asked} failed. {result.error}{''.join(cures)}"
                )

    def _retried(self, request: Request, key: str) -> Paid:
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

    def _try(self, request: Request, key: str | None) -> Paid | Failure:
        backend = self.backend
        price, size = backend.price(request.model), len(json.dumps(backend.body(request)))
        with backend.connect() as sdk:
            charge, max_tokens = self._reserve(size, request.max_tokens, price)
            result = backend.exchange(sdk, backend.body(replace(request, max_tokens=max_tokens)))
        if isinstance(result, Failure):
            usage = result.usage
            self.account.settle(charge, None if usage is None else price.cost_usd(usage))
            return result
        reply = self._reply(result)
        if reply.usage is None:
            cost_usd = price.most_usd(size, max_tokens)
        else:
            cost_usd = max(price.cost_usd(reply.usage), reply.billed_usd)
        if max_tokens < request.max_tokens and reply.stop == "truncated":
            self.account.settle(charge, cost_usd)
            raise OutOfMoney("limits.usd is reached: what was left did not pay for a whole reply")
        record = json.dumps(asdict(result) | {"cost_usd": cost_usd})
        self.account.settle(charge, cost_usd, (key, record) if key else None)
        return self._paid(result, cost_usd)

    def _reply(self, exchange: Exchange) -> Reply:
        reply = self.backend.reply_of(exchange.message)
        assert reply
        return reply

    def _paid(self, exchange: Exchange, cost_usd: float) -> Paid:
        return Paid(self.backend.request_of(exchange.sent), self._reply(exchange), cost_usd)

    def _reserve(self, request_bytes: int, most: int, price: Price) -> tuple[int, int]:
        """A charge, and how long a reply it covers: shorter than `most` only for the last money."""
        least = min(most, _LEAST_TOKENS)
        least_usd, most_usd = (price.most_usd(request_bytes, tokens) for tokens in (least, most))
        hold_s = self.settings.deadline_s + _SETTLING_S
        while not (held := self.account.reserve(self.role, least_usd, most_usd, hold_s)):
            time.sleep(_POLL_S)
        if held.usd >= most_usd:
            return held.id, most
        return held.id, least + int(
            (most - least) * (held.usd - least_usd) / (most_usd - least_usd)
        )
