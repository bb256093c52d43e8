"""Routes a design at a period just short of its own limit, so that the flow keeps trying."""

import functools
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.constraints.paths import all_spans
from evoharness.eda_flow.design import Design
from evoharness.eda_flow.flows.builtin import BuiltinFlow
from evoharness.eda_flow.flows.constraints import register_names
from evoharness.eda_flow.flows.orfs import reader
from evoharness.eda_flow.flows.orfs.installs import DockerInstall, LocalInstall
from evoharness.eda_flow.flows.orfs.job import Job
from evoharness.eda_flow.flows.orfs.reader import JobFiles
from evoharness.eda_flow.flows.timing import DesignFault, FlowSettings, Timing
from evoharness.eda_flow.frontend.constrained import constraints_of
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.registers import read_registers
from evoharness.eda_flow.technology.technology import Technology
from evoharness.eda_flow.tools.process import ToolError, scratch, write_files
from evoharness.errors import UsageError

_TIGHTEN = 0.95
"""A met period hides speed and a hopeless one loses some, so ask for a little over the last."""
_MOST_RUNS = 3


@dataclass(frozen=True)
class OrfsFlow:
    """The settings are explained in conf/flow/orfs.yaml."""

    cache: Cache
    technology: Technology
    root: str | None = None
    openroad_exe: str | None = None
    yosys_exe: str | None = None
    image: str = "openroad/orfs:26Q3-296-gda37dce1c"
    cores: int = 1
    seed: int = 1
    deadline_minutes: float = 240
    prototype_period_ns: float | None = None
    keep_dir: str | None = None

    def __post_init__(self) -> None:
        for setting in ("cores", "deadline_minutes", "prototype_period_ns"):
            value = getattr(self, setting)
            if value is not None and not (isinstance(value, int | float) and value > 0):
                raise UsageError(f"flow.{setting} must be a number above 0, not {value!r}.")
        if not isinstance(self.seed, int) or not isinstance(self.cores, int):
            raise UsageError("flow.seed and flow.cores must be whole numbers.")

    @property
    def name(self) -> str:
        """The prototype's constraints give figures that do not compare with ours."""
        return "orfs" if self.prototype_period_ns is None else "orfs-prototype"

    def technology_for(self, design: Design) -> Technology:
        if design.liberty:
            raise UsageError(
                f"{design.name} has a cell library of its own, and OpenROAD-flow-scripts is set up "
                f"here for {self.technology.name} only. Use flow=builtin, with signoff.designs=0."
            )
        return self.technology

    def prepare(self) -> dict[str, str]:
        return _versions(self._install) | BuiltinFlow(self.cache, self.technology).prepare()

    def tier1(self, design: Design, source: str) -> Timing:
        return BuiltinFlow(self.cache, self.technology_for(design)).tier1(design, source)

    def tier2(self, design: Design, source: str, settings: FlowSettings) -> Timing:
        technology = self.technology_for(design)
        elaborated = elaborate(design, source, self.cache)
        # What Yosys has written has the parameters' values in it, and lacks the cuts.
        parameters = {} if elaborated.flat_verilog else design.parameters
        if odd := [name for name, v in parameters.items() if isinstance(v, str) or v < 0]:
            raise UsageError(
                "OpenROAD-flow-scripts cannot set a negative parameter, or a string. Make "
                f"{odd[0]}'s value its default in the source, and remove it from design.yaml."
            )
        estimate = BuiltinFlow(self.cache, technology).tier2(design, source, settings)
        registers = read_registers(design, elaborated, self.cache)
        constraints = constraints_of(design, self.cache, technology.times)
        job = Job(
            platform=self._install.platform,
            constraints=constraints,
            design=design.model_copy(update={"parameters": parameters}),
            source=elaborated.flat_verilog or source,
            settings=settings,
            estimated_area_um2=estimate.area_um2,
            period_ns=self.prototype_period_ns or round(_TIGHTEN * estimate.period_ns, 3),
            virtual_io_clock=self.prototype_period_ns is None,
            seed=self.seed,
            through_controls=registers.has_driven_controls,
            # Yosys names a flip-flop like `acc[3]$_DFF_P_`.
            registers=register_names(constraints, registers, lambda name: f"{name}$_*"),
        )
        timings: list[Timing] = []
        for _ in range(_MOST_RUNS if job.virtual_io_clock else 1):
            # The cache holds the tool's own files, so that no change to our code discards them.
            key = [job.files(), _versions(self._install), reader.KEPT]
            route = functools.partial(self._route, job)
            files = self.cache.get("orfs", key, JobFiles, route, inputs_only=True)
            try:
                timings.append(self._read(files, job))
            except DesignFault:
                if timings:
                    break
                raise
            if timings[-1].period_ns > job.period_ns:
                break
            job = replace(job, period_ns=round(_TIGHTEN * timings[-1].period_ns, 3))
        best = min(timings, key=lambda timing: timing.period_ns)
        return replace(
            best, features=estimate.features, technology=technology.name, notes=estimate.notes
        )

    @property
    def _install(self) -> LocalInstall | DockerInstall:
        if (platform := self.technology.orfs_platform) is None:
            raise UsageError(f"OpenROAD-flow-scripts has no platform for {self.technology.name}.")
        if self.root is None:
            return DockerInstall(platform, self.image)
        root = _absolute(self.root)
        return LocalInstall(
            platform,
            root,
            _absolute(self.openroad_exe or root / "tools/install/OpenROAD/bin/openroad"),
            _absolute(self.yosys_exe or root / "tools/install/yosys/bin/yosys"),
        )

    def _route(self, job: Job) -> JobFiles:
        """A design's fault took minutes to find, so it is returned for the cache as a result is."""
        with scratch() as folder:
            write_files(folder, job.files())
            run = self._install.run(folder, self.cores, 60 * self.deadline_minutes)
            self._keep(folder, job)
            files = reader.collect(folder)
        if run.timed_out:
            raise ToolError(f"OpenROAD ran past flow.deadline_minutes={self.deadline_minutes}.")
        try:
            self._read(files, job)
        except DesignFault:
            return files
        except ToolError as error:
            raise ToolError(f"{error} Its output ends:\n{run.output[-1000:]}") from error
        if run.returncode != 0:
            raise ToolError(f"OpenROAD-flow-scripts failed. Its output ends:\n{run.output[-1000:]}")
        return files

    def _read(self, files: JobFiles, job: Job) -> Timing:
        cycles = {span.cycles for span in all_spans(job.constraints)}
        timing = reader.read_reports(files, job.period_ns, cycles)
        netlist = reader.text_of(files, "6_final.v")
        placement = reader.read_placement(files, self.technology.library)
        return replace(timing, flow=self.name, netlist=netlist, placement=placement)

    def _keep(self, folder: Path, job: Job) -> None:
        if self.keep_dir is not None:
            parent = _absolute(self.keep_dir)
            parent.mkdir(parents=True, exist_ok=True)
            kept = tempfile.mkdtemp(prefix=f"{job.design.top}-{job.period_ns}ns-", dir=parent)
            shutil.copytree(folder, kept, dirs_exist_ok=True)


@functools.cache
def _versions(install: LocalInstall | DockerInstall) -> dict[str, str]:
    return install.versions()


def _absolute(path: str | Path) -> Path:
    return Path(path).expanduser().absolute()
