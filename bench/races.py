"""What is raced, and the targets. A race does no work, not even a build, until it is run."""

import json
import os
import re
import subprocess
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable, Iterator, Optional

from bench import procfs, run, testbed
from bench.peers import (BUGLE, CLUSTER_LIBRARIES, LIBRARIES, MPICH4, MPICH5, OMPI4, OMPI5,
                         PEER_ENVIRONMENT, ROOT, Library, write_topology)
from bench.race import Contestant, Race
from bench.run import Check, Command

Targets = dict[str, float]  # by library: the highest ratio of Bugle to that library's launcher
HELLO: Targets = {OMPI4.name: 0.5, OMPI5.name: 0.5, MPICH4.name: 1, MPICH5.name: 1}
TRUE: dict[int, Targets] = {
    2: {OMPI5.name: 0.4},
    64: {MPICH4.name: 1, MPICH5.name: 1},
    256: {MPICH4.name: 0.75, MPICH5.name: 0.75},
}
OUTPUT: Targets = {MPICH4.name: 1, MPICH5.name: 1}
TAGGED_OUTPUT: Targets = {OMPI4.name: 0.25}
IN_ALLOCATION: Targets = {OMPI4.name: 0.5, OMPI5.name: 0.5}
DIRECT: Targets = {OMPI4.name: 0.6, OMPI5.name: 0.6, MPICH5.name: 1}  # to srun alone
ON_DVM_TO_SRUN, ON_DVM_TO_PRUN = 0.2, 0.5
SPAWN = 0.5
DVM_GROWTH_MEGABYTES, DVM_GROWTH_DESCRIPTORS = 1, 0  # one block lost in each job makes 3 MB
PINGPONG = 1.05  # no worse, within the noise between runs
TRANSPORT = 1.05  # to the same loop on the bare library
DAEMON_MEGABYTES, DAEMON_IDLE_MILLISECONDS = 20, 0
INPUT_TO_SSH, INPUT_MEGABYTES = 2, 100
MAPPING_MILLISECONDS, MAPPING_MEGABYTES = 1000, 256

SLURM_HOSTS = 8
INSTALLED = [library for library in LIBRARIES.values() if library.installed]
ACROSS_HOSTS = [library for library in INSTALLED if library.name in CLUSTER_LIBRARIES]


class Workshop(ExitStack):
    """Programs, files and the testbed, each made when first asked for."""

    @cached_property
    def folder(self) -> Path:
        return Path(self.enter_context(TemporaryDirectory()))

    @cached_property
    def cluster(self) -> testbed.Testbed:
        return self.enter_context(testbed.started(12))

    @cached_property
    def allocation(self) -> list[str]:
        return self.allocate(SLURM_HOSTS, tasks=SLURM_HOSTS)

    def allocate(self, hosts: int, tasks: int) -> list[str]:
        """Words that run a command as salloc's shell would, on a cluster of its own."""
        head = self.enter_context(testbed.started(hosts, "--slurm")).on_head
        salloc = Command([*head, "salloc", f"-N{hosts}", f"-n{tasks}", "sh", "-c",
                          "env | grep ^SLURM_; echo ready; exec sleep infinity"])
        shell = self.enter_context(run.started(salloc))
        shell.read_until(b"ready")
        return [*head, "env", *shell.output.decode().splitlines()[:-1]]

    @cached_property
    def large_cluster(self) -> list[str]:
        hosts = self.folder / "hosts"
        hosts.write_text("".join(f"host{index} slots=128\n" for index in range(8192)))
        topology = write_topology(self.folder / "host.xml", "pack:2 numa:4 core:16 pu:1")
        return ["--hostfile", str(hosts), "--topology", str(topology)]

    @cached_property
    def transport_loop(self) -> Path:
        flags = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", "bugle"], text=True,
            env=os.environ | {"PKG_CONFIG_PATH": str(BUGLE.parent.parent / "lib/pkgconfig")})
        subprocess.run(["g++", "-std=c++20", "-O2", ROOT / "bench/transport.cpp", "-o", "transport",
                        *flags.split(), "-lfabric", "-lpsm2"], cwd=self.folder, check=True)
        return self.folder / "transport"

    @cached_property
    def hfi_environment(self) -> dict[str, str]:
        """PSM2's shared memory, on a made-up unit that is never opened."""
        sysfs = self.folder / "sysfs"
        for name, value in {"nctxts": 16, "nfreectxts": 16, "ports/1/phys_state": "5: LinkUp",
                            "ports/1/state": "4: ACTIVE", "ports/1/lid": "0x10"}.items():
            (sysfs / "hfi1_0" / name).parent.mkdir(parents=True, exist_ok=True)
            (sysfs / "hfi1_0" / name).write_text(f"{value}\n")
        (self.folder / "hfi1_0").touch()
        driver = self.folder / "driver.so"
        subprocess.run(["gcc", "-shared", "-fPIC", ROOT / "tests/transport/driver.c", "-o", driver],
                       check=True)
        return {"PSM2_DEVICES": "self,shm", "HFI_SYSFS_PATH": str(sysfs / "hfi1_0"),
                "BUGLE_MCA_transport_hfi_sysfs": str(sysfs), "LD_PRELOAD": str(driver),
                "STAND_IN": str(self.folder)}

    def program(self, source: str, library: Library) -> str:
        return str(library.build(ROOT / source, self.folder))


def launch(peer: Optional[Library], *arguments: object,
           env: Optional[dict[str, str]] = None) -> Command:
    """With that library's launcher, or else with Bugle."""
    launcher, needed = (peer.launch, PEER_ENVIRONMENT) if peer else ([str(BUGLE)], {})
    return Command([*launcher, *map(str, arguments)], needed | (env or {}))


def against_all(name: str, unit: str, trial: Callable[[Optional[Library]], float],
                targets: Targets, ceiling: Optional[float] = None) -> Race:
    peers = [Contestant(peer.launcher_name, partial(trial, peer), targets.get(peer.name))
             for peer in INSTALLED]
    return Race(name, unit, partial(trial, None), peers, ceiling)


def greeted(size: int) -> Check:
    def check(output: bytes) -> bool:
        ranks = re.findall(rb"rank=(\d+) size=%d sum=%d " % (size, sum(range(size))), output)
        return sorted(map(int, ranks)) == list(range(size))
    return check


@cache
def hints(program: str) -> dict[str, str]:
    _, plan = run.checked(launch(None, "--dry-run", "--json", "-n", 2, program),
                          lambda output: b'"hints"' in output)
    return dict(json.loads(plan)["hints"])


def hello(shop: Workshop, library: Library, ranks: int) -> Race:
    def trial(peer: Optional[Library] = None, hinted: bool = False) -> float:
        program = shop.program("examples/hello.c", library)
        command = launch(peer, "-n", ranks, program, env=hints(program) if hinted else {})
        return run.milliseconds(command, greeted(ranks))
    return Race(f"hello/{library.name}/{ranks}", "ms", trial, [
        Contestant(library.launcher_name, partial(trial, library), HELLO[library.name]),
        Contestant(f"{library.launcher_name}, same hints", partial(trial, library, True))])


def true(ranks: int) -> Race:
    def trial(peer: Optional[Library]) -> float:
        command = launch(peer, "-n", ranks, "/bin/true")
        # Open MPI's launchers often hang on ranks that end this soon.
        return run.milliseconds(replace(command, limit=4), lambda out: not out)
    return against_all(f"true/{ranks}", "ms", trial, TRUE[ranks])


def pingpong(shop: Workshop, library: Library, name: str, size: int, rounds: int) -> Race:
    def trial(peer: Optional[Library] = None) -> float:
        command = launch(peer, "-n", 2, shop.program("bench/pingpong.c", library), size, rounds)
        _, output = run.checked(command, lambda out: out.count(b"microseconds=") == 1)
        return float(output.partition(b"microseconds=")[2].split()[0])
    return Race(f"pingpong/{library.name}/{name}", "µs", trial,
                [Contestant(library.launcher_name, partial(trial, library), PINGPONG)])


def transport(shop: Workshop, component: str, name: str, size: int, rounds: int) -> Race:
    def trial(way: str) -> float:
        env = (shop.hfi_environment if component == "hfi"
               else {"BUGLE_MCA_transport_ofi_provider": "shm"})
        command = launch(None, "--mca", "transport", component, "-n", 2, shop.transport_loop, way,
                         size, rounds, env=env)
        _, output = run.checked(command, lambda out: out.count(b"microseconds=") == 1)
        return float(output.partition(b"microseconds=")[2].split()[0])
    bare = "libpsm2" if component == "hfi" else "libfabric"
    return Race(f"transport/{component}/{name}", "µs", partial(trial, "bugle"),
                [Contestant(bare, partial(trial, "bare"), TRANSPORT)])


def idle_cpu_milliseconds(daemons: set[int]) -> float:
    before = sum(map(procfs.cpu_seconds, daemons))
    time.sleep(2)
    return (sum(map(procfs.cpu_seconds, daemons)) - before) * 1000


def largest_megabytes(daemons: set[int]) -> float:
    return max(map(procfs.peak_megabytes, daemons))


def daemon(name: str, unit: str, measure: Callable[[set[int]], float], ceiling: float) -> Race:
    def trial(peer: Optional[Library]) -> float:
        with run.started(launch(peer, "-n", 64, "sh", "-c", "echo ready; exec sleep 60")) as job:
            job.read_until(b"ready", times=64)
            return measure({pid for pid in procfs.marked(job.marker)
                            if procfs.status(pid, "Name") not in ("sh", "sleep")})
    return against_all(f"daemon/{name}", unit, trial, {}, ceiling)


def output(tagged: bool) -> Race:
    lines, size = 4 * 2_000_000, 4 * 14_888_896
    targets = TAGGED_OUTPUT if tagged else OUTPUT

    def check(peer: Optional[Library], text: bytes) -> bool:
        if tagged and peer is OMPI4:
            return b"<stdout>" in text  # ORTE drops lines at this pace, yet sets the target
        return text.count(b"\n") == lines and (
            text.count(b"[") >= lines if tagged else len(text) == size)

    def trial(peer: Optional[Library]) -> float:
        tag = "-l" if peer in (MPICH4, MPICH5) else "--tag-output"
        command = launch(peer, *([tag] if tagged else []), "-n", 4, "seq", 2_000_000)
        limit = command.limit if peer is None or peer.name in targets else 4
        return run.milliseconds(replace(command, limit=limit), partial(check, peer))
    return against_all("output/tagged" if tagged else "output/plain", "ms", trial, targets)


def remote_input(shop: Workshop) -> Iterator[Race]:
    size = 200_000_000

    def fed(command: Command) -> Command:
        return command.under(*shop.cluster.on_head, "sh", "-c", f'head -c {size} /dev/zero | "$@"',
                             "sh")

    def check(text: bytes) -> bool:
        return text.split() == [b"%d" % size]

    def trial(command: Command) -> float:
        return run.milliseconds(fed(command), check)

    slow_reader = launch(None, "-H", "node1", "sh", "-c", "sleep 2; wc -c")
    yield Race("input/time", "ms", partial(trial, launch(None, "-H", "node1", "wc", "-c")),
               [Contestant("ssh", partial(trial, Command(["ssh", "node1", "wc -c"])),
                           INPUT_TO_SSH)])
    yield Race("input/memory", "MB", lambda: run.peak_megabytes(fed(slow_reader), check),
               ceiling=INPUT_MEGABYTES)


def mapping(shop: Workshop, as_json: bool) -> Iterator[Race]:
    ranks = 1 << 20

    def check(text: bytes) -> bool:
        return b"host8191" in text and (not as_json or text.count(b'"rank"') == ranks)

    def trial(measure: Callable[[Command, Check], float]) -> float:
        return measure(launch(None, "--dry-run", *(["--json"] if as_json else []),
                              *shop.large_cluster, "-n", ranks, "/bin/true"), check)

    name = "mapping/json" if as_json else "mapping/text"
    yield Race(f"{name}/time", "ms", partial(trial, run.milliseconds), ceiling=MAPPING_MILLISECONDS)
    yield Race(f"{name}/memory", "MB", partial(trial, run.peak_megabytes),
               ceiling=MAPPING_MEGABYTES)


def hello_over_ssh(shop: Workshop, library: Library, hosts: int) -> Race:
    def trial(peer: Optional[Library] = None) -> float:
        names = ",".join(f"node{index + 1}" for index in range(hosts))
        command = launch(peer, "-host", names, "-n", hosts,
                         shop.program("examples/hello.c", library), env=library.testbed_environment)
        return run.milliseconds(command.under(*shop.cluster.on_head), greeted(hosts))
    return Race(f"hosts/{library.name}/{hosts}", "ms", trial,
                [Contestant(library.launcher_name, partial(trial, library))])


def in_allocation(shop: Workshop, library: Library, *launcher: str) -> float:
    command = Command([*launcher, shop.program("examples/hello.c", library)],
                      PEER_ENVIRONMENT | library.testbed_environment)
    return run.milliseconds(command.under(*shop.allocation), greeted(SLURM_HOSTS))


def on_slurm(shop: Workshop) -> Iterator[Race]:
    for library in ACROSS_HOSTS:
        trial = partial(in_allocation, shop, library)
        yield Race(f"slurm/salloc/{library.name}", "ms", partial(trial, str(BUGLE)),
                   [Contestant(library.launcher_name, partial(trial, *library.launch),
                               IN_ALLOCATION.get(library.name))])
        srun = ["srun", f"--mpi={library.slurm_plugin}"]
        yield Race(f"slurm/srun/{library.name}", "ms", partial(trial, "srun", str(BUGLE)),
                   [Contestant(" ".join(srun), partial(trial, *srun), DIRECT[library.name])])


def on_one_host(shop: Workshop) -> Iterator[Race]:
    yield from (hello(shop, library, ranks) for library in INSTALLED for ranks in (2, 4, 8, 16))
    yield from map(true, TRUE)
    for library in INSTALLED:
        yield pingpong(shop, library, "8B", 8, 20_000)
        yield pingpong(shop, library, "1MiB", 1 << 20, 100)
    for component in "ofi", "hfi":
        yield transport(shop, component, "8B", 8, 5000)
        yield transport(shop, component, "64KiB", 64 << 10, 200)
        yield transport(shop, component, "4MiB", 4 << 20, 5)
    yield daemon("memory", "MB", largest_megabytes, DAEMON_MEGABYTES)
    yield daemon("idle-cpu", "ms", idle_cpu_milliseconds, DAEMON_IDLE_MILLISECONDS)
    yield from map(output, (False, True))
    yield from mapping(shop, as_json=False)
    yield from mapping(shop, as_json=True)


def on_the_testbed(shop: Workshop) -> Iterator[Race]:
    yield from remote_input(shop)
    yield from (hello_over_ssh(shop, library, hosts) for library in ACROSS_HOSTS
                for hosts in (4, 12))
