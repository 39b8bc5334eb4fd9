"""What the races share. None does any work, not even a build, until it is run."""

import os
import re
import subprocess
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable, Optional

from bench import run, testbed
from bench.peers import (BUGLE, CLUSTER_LIBRARIES, LIBRARIES, PEER_ENVIRONMENT, ROOT, Library,
                         write_topology)
from bench.race import Contestant, Race
from bench.run import Check, Command
from bench.targets import Targets

SLURM_HOSTS = 8
INSTALLED = [library for library in LIBRARIES.values() if library.installed]
ACROSS_HOSTS = [library for library in INSTALLED if library.name in CLUSTER_LIBRARIES]


def flags_of(package: str) -> list[str]:
    return subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", package], text=True,
        env=os.environ | {"PKG_CONFIG_PATH": str(BUGLE.parent.parent / "lib/pkgconfig")}).split()


class Workshop(ExitStack):
    """Programs, files and the testbed, each made when first asked for."""

    @cached_property
    def folder(self) -> Path:
        return Path(self.enter_context(TemporaryDirectory()))

    @cached_property
    def cluster(self) -> testbed.Testbed:
        return self.enter_context(testbed.started(12))

    @cached_property
    def wide_cluster(self) -> testbed.Testbed:
        return self.enter_context(testbed.started(64))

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
        subprocess.run(["g++", "-std=c++20", "-O2", ROOT / "bench/transport.cpp", "-o", "transport",
                        *flags_of("bugle"), "-lfabric", "-lpsm2"], cwd=self.folder, check=True)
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
        driver = self.compile("tests/transport/driver.c", "-shared", "-fPIC")
        return {"PSM2_DEVICES": "self,shm", "HFI_SYSFS_PATH": str(sysfs / "hfi1_0"),
                "BUGLE_MCA_transport_hfi_sysfs": str(sysfs), "LD_PRELOAD": driver,
                "STAND_IN": str(self.folder)}

    @cached_property
    def floor(self) -> str:
        return self.compile("bench/floor.c")

    @cached_property
    def fence(self) -> str:
        return self.compile("bench/fence.c", *flags_of("pmix"))

    def compile(self, source: str, *flags: str) -> str:
        result = self.folder / Path(source).stem
        subprocess.run(["gcc", "-O2", ROOT / source, "-o", result, *flags], check=True)
        return str(result)

    def program(self, source: str, library: Library) -> str:
        return str(library.build(ROOT / source, self.folder))


def launch(peer: Optional[Library], *arguments: object,
           env: Optional[dict[str, str]] = None) -> Command:
    """With that library's launcher, or else with Bugle."""
    launcher, needed = (peer.launch, PEER_ENVIRONMENT) if peer else ([str(BUGLE)], {})
    if "-host" in arguments:
        launcher = launcher[:1]  # if it may oversubscribe, PRRTE puts every rank on the first host
    return Command([*launcher, *map(str, arguments)], needed | (env or {}))


def node_names(hosts: int) -> str:
    return ",".join(f"node{index + 1}" for index in range(hosts))


def launch_by_agent(shop: Workshop, peer: Optional[Library], hosts: int, *arguments: object,
                    env: Optional[dict[str, str]] = None) -> Command:
    """One rank on each host, with logins that cost next to nothing."""
    option = peer.agent_option if peer else ("--mca", "plm_ssh_agent")
    command = launch(peer, *option, shop.wide_cluster.agent, "-host", node_names(hosts),
                     "-n", hosts, *arguments, env=env)
    return replace(command, limit=hosts / 2).under(*shop.wide_cluster.on_head)


def against_all(name: str, unit: str, trial: Callable[[Optional[Library]], float],
                targets: Targets, ceiling: Optional[float] = None,
                floor: Optional[Callable[[], float]] = None) -> Race:
    peers = [Contestant(peer.launcher_name, partial(trial, peer), targets.get(peer.name))
             for peer in INSTALLED]
    if floor:
        peers.append(Contestant("floor", floor, is_rival=False))
    return Race(name, unit, partial(trial, None), peers, ceiling)


def greeted(size: int, hosts: Optional[int] = None) -> Check:
    def check(output: bytes) -> bool:
        ranks = re.findall(rb"rank=(\d+) size=%d sum=%d " % (size, sum(range(size))), output)
        return (sorted(map(int, ranks)) == list(range(size))
                and hosts in (None, len(set(re.findall(rb"host=(\S+)", output)))))
    return check
