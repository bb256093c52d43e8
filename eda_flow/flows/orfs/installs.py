"""The two places that OpenROAD-flow-scripts can be: a local folder and a Docker image."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from evoharness.eda_flow.flows.orfs.reader import collect, logged_cpu_s
from evoharness.eda_flow.tools.meter import spend
from evoharness.eda_flow.tools.process import ToolRun, run_tool, scratch
from evoharness.errors import UsageError

_FILE_MB = 8192
_IMAGE_ROOT = "/OpenROAD-flow-scripts"

# A container is no child of its client. So the client holds a pipe to it, and the container ends
# itself when that closes, which it does however the client dies.
_HOLD_PIPE = 'exec "$@" < <(exec tail -f /dev/null)'
_END_WITH_PIPE = f"""
exec 3<&0 </dev/null
(read -r _ <&3; kill 0) &
source {_IMAGE_ROOT}/env.sh && "$@"
"""


@dataclass(frozen=True)
class LocalInstall:
    platform: str
    root: Path
    openroad: Path
    yosys: Path

    def versions(self) -> dict[str, str]:
        platform = self.root / f"flow/platforms/{self.platform}/config.mk"
        if not platform.is_file():
            raise UsageError(f"flow.root is not OpenROAD-flow-scripts: {platform} is missing.")
        if shutil.which("make") is None:
            raise UsageError("make is missing. Get it with: sudo apt-get install make")
        for path in (self.root, self.openroad, self.yosys, tempfile.gettempdir()):
            if re.search(r"\s", str(path)):
                raise UsageError(f"OpenROAD-flow-scripts cannot use a path with a space: {path}")
        scripts = [platform, *sorted((self.root / "flow/scripts").glob("*.*"))]
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in scripts))
        return {
            "orfs": f"scripts {digest.hexdigest()[:12]}",
            "openroad": _version(self.openroad, "-version", "flow.openroad_exe"),
            "orfs-yosys": _version(self.yosys, "-V", "flow.yosys_exe").partition(" (")[0],
        }

    def run(self, folder: Path, cores: int, deadline_s: float) -> ToolRun:
        tools = [f"OPENROAD_EXE={self.openroad}", f"YOSYS_EXE={self.yosys}", "PYTHON_EXE=python3"]
        # The scripts need a python3 with PyYAML, which ours has.
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return run_tool(
            [*_make(self.root, folder, self.platform, cores), *tools],
            folder,
            deadline_s=deadline_s,
            memory_mb=None,
            file_mb=_FILE_MB,
            env={"PATH": path},
        )


@dataclass(frozen=True)
class DockerInstall:
    platform: str
    image: str

    def versions(self) -> dict[str, str]:
        if shutil.which("docker") is None:
            raise UsageError(
                "flow=orfs needs OpenROAD-flow-scripts. Set flow.root or ORFS_ROOT to a built "
                f"checkout, or install Docker and run: docker pull {self.image}"
            )
        with scratch() as folder:
            argv = ["docker", "image", "inspect", "--format", "{{.Id}}", self.image]
            run = run_tool(argv, folder, deadline_s=120, memory_mb=None, env=_docker_settings())
        if run.returncode != 0:
            raise UsageError(
                f"Docker cannot use the image ({run.output.strip()}). "
                f"Get it with: docker pull {self.image}"
            )
        return {"orfs": f"{self.image} {run.output.strip()}"}

    def run(self, folder: Path, cores: int, deadline_s: float) -> ToolRun:
        argv = [
            *("bash", "-c", _HOLD_PIPE, "client"),
            *("docker", "run", "--rm", "--interactive", "--init", "--pull=never", "--network=none"),
            f"--user={os.getuid()}:{os.getgid()}",
            f"--volume={folder}:/job:Z",
            *(self.image, "bash", "-c", _END_WITH_PIPE, "job"),
            *_make(Path(_IMAGE_ROOT), Path("/job"), self.platform, cores),
        ]
        run = run_tool(argv, folder, deadline_s=deadline_s, memory_mb=None, env=_docker_settings())
        spend(logged_cpu_s(collect(folder)))
        return run


def _make(root: Path, job: Path, platform: str, cores: int) -> list[str]:
    """This target stops before the GDS, which needs KLayout and adds nothing to the score."""
    return [
        *("make", "-C", f"{root}/flow", f"{job}/logs/{platform}/design/base/6_report.log"),
        f"DESIGN_CONFIG={job}/config.mk",
        f"WORK_HOME={job}",
        f"NUM_CORES={cores}",
        "LEC_CHECK=0",
        # Or ABC's readline shortens its echo of a long command, which Yosys awaits for ever.
        "COLUMNS=4096",
    ]


def _version(program: Path, flag: str, setting: str) -> str:
    with scratch() as folder:
        run = run_tool([program, flag], folder, deadline_s=120, memory_mb=None)
    if run.returncode != 0:
        raise UsageError(f"Cannot run {program}. Build OpenROAD-flow-scripts, or set {setting}.")
    return run.output.strip()


def _docker_settings() -> dict[str, str]:
    """What the client needs to find the user's daemon."""
    names = ("DOCKER_", "HOME", "XDG_RUNTIME_DIR")
    return {name: value for name, value in os.environ.items() if name.startswith(names)}
