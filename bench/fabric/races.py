"""bugle-fabric against OpenSM, and the targets. OpenSM routes each fabric only once."""

import json
import resource
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator

from bench import run
from bench.fabric import opensm
from bench.fabric.generate import generate
from bench.peers import BUGLE
from bench.race import Contestant, Race

NUE_TIME, FTREE_TIME = 0.1, 0.5  # of OpenSM's engine, from so many hosts on:
NUE_TIMED_HOSTS, FTREE_TIMED_HOSTS = 2000, 3456
LOAD_WITH_LANES = 0.5  # on tori and dragonflies, with 4 lanes or more
HUGE = "fattree --levels 3 --radix 48"
HUGE_SECONDS, HUGE_MEGABYTES = 60, 2000

# By name: the hosts, and the arguments of bench.fabric.generate.
FABRICS = {
    "torus-6x6x6": (864, "torus --fail-links 1"),
    "torus-8x8x8": (2048, "torus --dims 8x8x8 --fail-links 4 --seed 11"),
    "torus-12x12": (2304, "torus --dims 12x12 --hosts-per-switch 16 --fail-links 2 --seed 12"),
    "torus-10x10x10": (4000, "torus --dims 10x10x10 --fail-links 1"),
    "dragonfly-264": (1056, "dragonfly"),
    "dragonfly-510": (2040, "dragonfly --group-size 10 --global-links 5 --fail-links 2 --seed 13"),
    "random-125": (1000, "random"),
    "random-300": (2100, "random --switches 300 --degree 10 --hosts-per-switch 7 --seed 14"),
    "random-64": (2048, "random --switches 64 --degree 24 --hosts-per-switch 32"),
    "tree-54": (648, "fattree"),
    "tree-720": (3456, "fattree --levels 3 --radix 24"),
    "damaged-tree-96": (2048, "fattree --radix 64 --fail-links 8 --seed 15"),
    "damaged-tree-500": (2000, "fattree --levels 3 --radix 20 --fail-links 10 --seed 16"),
}
INTACT_TREES = ("tree-54", "tree-720")

PROGRAM = str(BUGLE.with_name("bugle-fabric"))
Figures = dict[str, float]


def childrens_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Heat:
    """One fabric, engine and count of lanes."""

    folder: Path
    fabric: str
    engine: str
    lanes: int

    @cached_property
    def topology(self) -> Path:
        path = self.folder / self.fabric.replace(" ", "")
        if not path.exists():
            path.write_text(generate(self.fabric.split()))
        return path

    def route(self) -> Figures:
        """The whole run: reading, routing, verifying and writing."""
        with TemporaryDirectory() as scratch:
            command = run.Command(
                ["/usr/bin/time", "-f", "%M", "-o", f"{scratch}/memory", PROGRAM, "route",
                 str(self.topology), "--engine", self.engine, "--vls", str(self.lanes),
                 "--connect-roots", "--lfts", f"{scratch}/tables", "--vl-map", f"{scratch}/lanes",
                 "--json"], limit=300)
            before = childrens_cpu_seconds()
            seconds, report = run.checked(command, lambda output: b'"passed":true' in output)
            return {**json.loads(report), "seconds": seconds,
                    "cpu": childrens_cpu_seconds() - before,
                    "megabytes": int(Path(scratch, "memory").read_text()) * 1024 / 1e6}

    @cached_property
    def ours(self) -> Figures:
        return self.route()

    @cached_property
    def theirs(self) -> Figures:
        options = (["--connect_roots"] if self.engine == "ftree" else
                   ["--nue_max_num_vls", str(self.lanes), *["-Q"] * (self.lanes > 1)])
        with (TemporaryDirectory() as scratch,
              opensm.simulated(self.topology, Path(scratch)) as subnet):
            seconds = subnet.timed_sweep(self.engine, *options)
            # Only loads and hops are read, so its lanes need not be known.
            report = subprocess.run([PROGRAM, "verify", self.topology, "--lfts", subnet.tables,
                                     "--json"], capture_output=True).stdout
        return {**json.loads(report), "cpu": seconds}

    def quality(self, name: str, figure: str, unit: str, target: float) -> Race:
        return Race(name, unit, lambda: self.ours[figure],
                    [Contestant("OpenSM", lambda: self.theirs[figure], target)])


def against_opensm(name: str, hosts: int, heat: Heat) -> Iterator[Race]:
    is_nue = heat.engine == "nue"
    timed = hosts >= (NUE_TIMED_HOSTS if is_nue else FTREE_TIMED_HOSTS)
    halved = heat.lanes >= 4 and heat.fabric.startswith(("torus", "dragonfly"))
    prefix = f"fabric/{heat.engine}/{name}/{heat.lanes}"
    yield Race(f"{prefix}/time", "CPU s", lambda: heat.route()["cpu"],
               [Contestant("OpenSM", lambda: heat.theirs["cpu"],
                           (NUE_TIME if is_nue else FTREE_TIME) if timed else None)])
    yield heat.quality(f"{prefix}/load", "max_load", "routes", LOAD_WITH_LANES if halved else 1)
    yield heat.quality(f"{prefix}/hops", "mean_hops", "hops", 1)


def at_scale(heat: Heat) -> Iterator[Race]:
    prefix = f"fabric/{heat.engine}/tree-2880/1"
    yield Race(f"{prefix}/time", "s", lambda: heat.ours["seconds"], ceiling=HUGE_SECONDS)
    yield Race(f"{prefix}/memory", "MB", lambda: heat.ours["megabytes"], ceiling=HUGE_MEGABYTES)


def on_ibsim(folder: Path) -> Iterator[Race]:
    for name, (hosts, fabric) in FABRICS.items():
        for lanes in 1, 4, 8:
            yield from against_opensm(name, hosts, Heat(folder, fabric, "nue", lanes))
        if name in INTACT_TREES:
            yield from against_opensm(name, hosts, Heat(folder, fabric, "ftree", 1))
    for engine in "nue", "ftree":
        yield from at_scale(Heat(folder, HUGE, engine, 1))
