"""A simulated suite in which more lessons are better."""

import random
import time
from pathlib import Path

from evoharness import Result, Task
from evoharness.eda_flow.tools.process import run_tool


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


class Stuck(Toy):
    """The first seed to be tried hangs, in a tool, whenever it is tried."""

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder)

    def run(self, genome, task, seed):
        if (self.folder / f"{seed}.seed").exists() or not list(self.folder.glob("*.seed")):
            (self.folder / f"{seed}.seed").touch()
            run_tool(["sh", "-c", "echo $$ > pid; exec sleep 600"], self.folder, deadline_s=600)
        return super().run(genome, task, seed)
