"""The races of a running job: messages, fences, output and input, and the daemons' cost."""

import time
from dataclasses import replace
from functools import partial
from typing import Callable, Iterator, Optional

from bench import procfs, run, targets
from bench.peers import MPICH4, MPICH5, OMPI4, OMPI5, Library
from bench.race import Contestant, Race
from bench.run import Command
from bench.workshop import INSTALLED, Workshop, against_all, launch, launch_by_agent


def microseconds(command: Command) -> float:
    """As the program has measured them."""
    _, output = run.checked(command, lambda out: out.count(b"microseconds=") == 1)
    return float(output.partition(b"microseconds=")[2].split()[0])


def pingpong(shop: Workshop, library: Library, name: str, size: int, rounds: int) -> Race:
    def trial(peer: Optional[Library] = None) -> float:
        command = launch(peer, "-n", 2, shop.program("bench/pingpong.c", library), size, rounds)
        return microseconds(command)
    return Race(f"pingpong/{library.name}/{name}", "µs", trial,
                [Contestant(library.launcher_name, partial(trial, library), targets.PINGPONG)])


def transport(shop: Workshop, component: str, name: str, size: int, rounds: int) -> Race:
    def trial(way: str) -> float:
        env = (shop.hfi_environment if component == "hfi"
               else {"BUGLE_MCA_transport_ofi_provider": "shm"})
        command = launch(None, "--mca", "transport", component, "-n", 2, shop.transport_loop, way,
                         size, rounds, env=env)
        return microseconds(command)
    bare = "libpsm2" if component == "hfi" else "libfabric"
    return Race(f"transport/{component}/{name}", "µs", partial(trial, "bugle"),
                [Contestant(bare, partial(trial, "bare"), targets.TRANSPORT)])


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
    wanted = targets.TAGGED_OUTPUT if tagged else targets.OUTPUT

    def check(peer: Optional[Library], text: bytes) -> bool:
        if tagged and peer is OMPI4:
            return b"<stdout>" in text  # ORTE drops lines at this pace, yet sets the target
        return text.count(b"\n") == lines and (
            text.count(b"[") >= lines if tagged else len(text) == size)

    def trial(peer: Optional[Library]) -> float:
        tag = "-l" if peer in (MPICH4, MPICH5) else "--tag-output"
        command = launch(peer, *([tag] if tagged else []), "-n", 4, "seq", 2_000_000)
        limit = command.limit if peer is None or peer.name in wanted else 4
        return run.milliseconds(replace(command, limit=limit), partial(check, peer))
    return against_all("output/tagged" if tagged else "output/plain", "ms", trial, wanted)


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
                           targets.INPUT_TO_SSH)])
    yield Race("input/memory", "MB", lambda: run.peak_megabytes(fed(slow_reader), check),
               ceiling=targets.INPUT_MEGABYTES)


def fences(shop: Workshop, where: str, start: Callable[..., Command]) -> Iterator[Race]:
    def trial(protocol: str, size: int, peer: Optional[Library] = None) -> float:
        return microseconds(start(peer, shop.fence, protocol, size)) / 1000

    for protocol, peers in ("pmix", (OMPI4, OMPI5)), ("pmi", (MPICH4, MPICH5)):
        for name, size in ("1KB", 1000), ("100KB", 100_000):
            yield Race(f"fence/{where}/{protocol}/{name}", "ms", partial(trial, protocol, size),
                       [Contestant(peer.launcher_name, partial(trial, protocol, size, peer))
                        for peer in peers if peer.installed])


def fences_across_hosts(shop: Workshop) -> Iterator[Race]:
    return fences(shop, "hosts", lambda peer, *words: launch_by_agent(shop, peer, 16, *words))


def on_one_host(shop: Workshop) -> Iterator[Race]:
    for library in INSTALLED:
        yield pingpong(shop, library, "8B", 8, 20_000)
        yield pingpong(shop, library, "1MiB", 1 << 20, 100)
    for component in "ofi", "hfi":
        yield transport(shop, component, "8B", 8, 5000)
        yield transport(shop, component, "64KiB", 64 << 10, 200)
        yield transport(shop, component, "4MiB", 4 << 20, 5)
    yield daemon("memory", "MB", largest_megabytes, targets.DAEMON_MEGABYTES)
    yield daemon("idle-cpu", "ms", idle_cpu_milliseconds, targets.DAEMON_IDLE_MILLISECONDS)
    yield from map(output, (False, True))
    yield from fences(shop, "local", lambda peer, *words: launch(peer, "-n", 16, *words))
