"""The progress bar. It fills by whichever limit is nearest."""

from __future__ import annotations

import sys
from typing import Self

from tqdm import tqdm

from evoharness.agents.backends.account import Account
from evoharness.cli.models import dollars_spent
from evoharness.runs.limits import Limits
from evoharness.search.engine import Progress

_LOG_EVERY_S = 30


class Bar:
    def __init__(self, limits: Limits, account: Account) -> None:
        self._limits, self._account = limits, account
        self._bar = tqdm(
            total=1.0,
            bar_format="{percentage:3.0f}%|{bar:12}| {elapsed} {desc}",
            mininterval=0.2 if sys.stderr.isatty() else _LOG_EVERY_S,
            maxinterval=_LOG_EVERY_S,
            miniters=0,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def update(
        self, text: str, trials: int, elapsed_s: float, cpu_s: float, cost_usd: float
    ) -> None:
        limits = self._limits
        usd = dollars_spent(self._account, cost_usd)
        used = [
            (trials, limits.trials),
            (elapsed_s / 60, limits.minutes),
            (cpu_s / 3600, limits.cpu_hours),
            (usd, limits.usd),
        ]
        share = max((amount / limit for amount, limit in used if limit), default=0)
        self._bar.set_description_str(f"{text}, {cpu_s:,.0f} CPU-s, ${usd:.2f}", refresh=False)
        self._bar.update(min(1, share) - self._bar.n)


class RunBar(Bar):
    _best = ""
    _best_mhz = 0.0

    def show(self, now: Progress) -> None:
        for attempt in now.trial["attempts"] if now.trial else ():
            if attempt.get("improved") and attempt.get("fmax_mhz", 0) > self._best_mhz:
                self._best_mhz = attempt["fmax_mhz"]
                self._best = f"best {self._best_mhz:,.0f} MHz ({attempt.get('flow')}), "
        text = f"{self._best}{now.trials} trials, {now.elites} elites, {now.promotions} promoted"
        self.update(text, now.trials, now.elapsed_s, now.spent_cpu_s, now.cost_usd)
