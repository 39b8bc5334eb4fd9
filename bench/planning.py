"""The races in which nothing is launched: placing ranks, and describing the installation."""

from functools import partial
from typing import Callable, Iterator, Optional

from bench import run, targets
from bench.peers import BUGLE, MPICH4, OMPI4, OMPI5, PEER_ENVIRONMENT, Library, write_topology
from bench.race import Contestant, Race
from bench.run import Check, Command
from bench.workshop import Workshop, launch


def mapping(shop: Workshop, as_json: bool) -> Iterator[Race]:
    ranks = 1 << 20

    def check(text: bytes) -> bool:
        return b"host8191" in text and (not as_json or text.count(b'"rank"') == ranks)

    def trial(measure: Callable[[Command, Check], float]) -> float:
        return measure(launch(None, "--dry-run", *(["--json"] if as_json else []),
                              *shop.large_cluster, "-n", ranks, "/bin/true"), check)

    name = "mapping/json" if as_json else "mapping/text"
    yield Race(f"{name}/time", "ms", partial(trial, run.milliseconds),
               ceiling=targets.MAPPING_MILLISECONDS)
    yield Race(f"{name}/memory", "MB", partial(trial, run.peak_megabytes),
               ceiling=targets.MAPPING_MEGABYTES)


def binding(shop: Workshop, hosts: int) -> Race:
    """A rank on each of 256 hardware threads, on so many hosts."""
    def trial(peer: Optional[Library] = None) -> float:
        topology = shop.folder / "256.xml"
        if not topology.exists():
            write_topology(topology, "pack:2 numa:4 l3:2 core:8 pu:2")
        plan = ["--prtemca", "prte_do_not_resolve", 1, "--prtemca", "hwloc_use_topo_file", topology,
                "--do-not-launch"] if peer else ["--dry-run", "--topology", topology]
        names = ",".join(f"host{index}:256" for index in range(hosts))
        command = launch(peer, *plan, "--display", "map", "-host", names, "-n", hosts * 256,
                         "--map-by", "numa:HWTCPUS", "--bind-to", "hwthread", "/bin/true")
        return run.milliseconds(command, lambda out: b"host%d" % (hosts - 1) in out)
    peers = [Contestant(OMPI5.launcher_name, partial(trial, OMPI5))] if OMPI5.installed else []
    return Race(f"binding/{hosts}", "ms", trial, peers)


def information() -> Race:
    def trial(*argv: object) -> float:
        return run.milliseconds(Command(list(map(str, argv)), PEER_ENVIRONMENT), bool)
    tools = [(OMPI4, "orte-info", "--all"), (OMPI5, "prte_info", "--all"),
             (MPICH4, "mpiexec.hydra", "-info")]
    return Race("info", "ms", partial(trial, f"{BUGLE}-info"), [
        Contestant(" ".join([name, option]), partial(trial, peer.launcher.with_name(name), option))
        for peer, name, option in tools if peer.installed])


def races(shop: Workshop) -> Iterator[Race]:
    yield from mapping(shop, as_json=False)
    yield from mapping(shop, as_json=True)
    yield from (binding(shop, hosts) for hosts in (1, 64))
    yield information()
