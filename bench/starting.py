"""The races of starting a job: on one host, across hosts, and under Slurm."""

import json
from dataclasses import replace
from functools import cache, partial
from typing import Iterator, Optional

from bench import run, targets
from bench.peers import BUGLE, PEER_ENVIRONMENT, Library
from bench.race import Contestant, Race
from bench.run import Command
from bench.workshop import (ACROSS_HOSTS, INSTALLED, SLURM_HOSTS, Workshop, against_all, greeted,
                            launch, launch_by_agent, node_names)

LARGE_ENVIRONMENT = {f"MODULE_PATH_{index}": f"/opt/software/package-{index}/lib:" * 20
                     for index in range(1000)}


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
        Contestant(library.launcher_name, partial(trial, library), targets.HELLO[library.name]),
        Contestant(f"{library.launcher_name}, same hints", partial(trial, library, True),
                   is_rival=False)])


def quietly(command: Command, limit: float = 4) -> float:
    """Open MPI's launchers often hang on ranks that end this soon."""
    return run.milliseconds(replace(command, limit=limit), lambda output: not output)


def true(shop: Workshop, name: str, ranks: int, wanted: targets.Targets,
         env: dict[str, str]) -> Race:
    return against_all(
        name, "ms", lambda peer: quietly(launch(peer, "-n", ranks, "/bin/true", env=env)), wanted,
        floor=lambda: quietly(Command([shop.floor, str(ranks), "/bin/true"], env)))


def on_one_host(shop: Workshop) -> Iterator[Race]:
    yield from (hello(shop, library, ranks) for library in INSTALLED for ranks in (2, 4, 8, 16))
    for ranks, wanted in targets.TRUE.items():
        yield true(shop, f"true/{ranks}", ranks, wanted, {})
    yield true(shop, "environment/64", 64, {}, LARGE_ENVIRONMENT)


def hello_by_agent(shop: Workshop, library: Library, hosts: int) -> Race:
    def trial(peer: Optional[Library] = None) -> float:
        command = launch_by_agent(shop, peer, hosts, shop.program("examples/hello.c", library),
                                  env=library.testbed_environment)
        return run.milliseconds(command, greeted(hosts, hosts))
    return Race(f"agent/{library.name}/{hosts}", "ms", trial, [Contestant(
        library.launcher_name, partial(trial, library), targets.BY_AGENT[library.name])])


def true_by_agent(shop: Workshop, name: str, hosts: int, wanted: targets.Targets,
                  env: dict[str, str]) -> Race:
    def trial(peer: Optional[Library]) -> float:
        command = launch_by_agent(shop, peer, hosts, "/bin/true", env=env)
        return quietly(command, limit=1 + hosts / 16)

    def floor() -> float:
        cluster = shop.wide_cluster
        return quietly(Command([*cluster.on_head, shop.floor, str(hosts), str(cluster.agent),
                                "node%", "/bin/true"], env))
    return against_all(name, "ms", trial, wanted, floor=floor)


def by_agent(shop: Workshop) -> Iterator[Race]:
    for hosts in 16, 64:
        yield from (hello_by_agent(shop, library, hosts) for library in ACROSS_HOSTS)
        yield true_by_agent(shop, f"agent/true/{hosts}", hosts, targets.TRUE_BY_AGENT, {})
    yield true_by_agent(shop, "agent/environment/16", 16, {}, LARGE_ENVIRONMENT)


def hello_by_ssh(shop: Workshop, library: Library, hosts: int) -> Race:
    def trial(peer: Optional[Library] = None) -> float:
        command = launch(peer, "-host", node_names(hosts), "-n", hosts,
                         shop.program("examples/hello.c", library), env=library.testbed_environment)
        return run.milliseconds(command.under(*shop.cluster.on_head), greeted(hosts, hosts))
    return Race(f"ssh/{library.name}/{hosts}", "ms", trial,
                [Contestant(library.launcher_name, partial(trial, library))])


def true_by_ssh(shop: Workshop, hosts: int) -> Race:
    def trial(peer: Optional[Library]) -> float:
        command = launch(peer, "-host", node_names(hosts), "-n", hosts, "/bin/true")
        return quietly(command.under(*shop.cluster.on_head))

    def floor() -> float:
        return quietly(Command([*shop.cluster.on_head, shop.floor, str(hosts), "ssh", "node%",
                                "/bin/true"]))
    return against_all(f"ssh/true/{hosts}", "ms", trial, targets.TRUE_BY_SSH, floor=floor)


def by_ssh(shop: Workshop) -> Iterator[Race]:
    yield from (hello_by_ssh(shop, library, 12) for library in ACROSS_HOSTS)
    yield true_by_ssh(shop, 8)


def in_allocation(shop: Workshop, library: Library, *launcher: str) -> float:
    command = Command([*launcher, shop.program("examples/hello.c", library)],
                      PEER_ENVIRONMENT | library.testbed_environment)
    return run.milliseconds(command.under(*shop.allocation), greeted(SLURM_HOSTS, SLURM_HOSTS))


def on_slurm(shop: Workshop) -> Iterator[Race]:
    for library in ACROSS_HOSTS:
        trial = partial(in_allocation, shop, library)
        yield Race(f"slurm/salloc/{library.name}", "ms", partial(trial, str(BUGLE)),
                   [Contestant(library.launcher_name, partial(trial, str(library.launcher)),
                               targets.IN_ALLOCATION.get(library.name))])
        srun = ["srun", f"--mpi={library.slurm_plugin}"]
        yield Race(f"slurm/srun/{library.name}", "ms", partial(trial, "srun", str(BUGLE)),
                   [Contestant(" ".join(srun), partial(trial, *srun),
                               targets.DIRECT[library.name])])
