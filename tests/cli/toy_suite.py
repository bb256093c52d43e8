"""A simulated suite in which more lessons are better."""

import random
import time
from pathlib import Path

from evoharness import Result, Task


class Toy:
    def __init__(self, size=3, sleep_s=0.0, broken=False, log=None):
        self.tasks = [Task(f"t{i}", {"depth": float(i)}) for i in range(size)]
        self.sleep_s, self.broken, self.log = sleep_s, broken, log

    def run(self, genome, task, seed):
        if self.broken:
            raise RuntimeError("the rig is unplugged")
        time.sleep(self.sleep_s)
        if self.log:
            with Path(self.log).open("a") as log:
                log.write(f"{seed}\n")
        margin = genome["lessons"] / 8 - 0.3 + random.Random(seed).gauss(0, 0.1)
        metrics = {"margin": margin, "pass_rate": 1.0, "cpu_s": 1.0}
        return Result("passed" if margin > 0 else "failed", metrics)
