"""Hold the simulation against real launches: python3 -m bench.scale_check [HOSTS...]

Each is one rank of /bin/true a host, on a testbed. The counts are the launcher's own.
"""

import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from bench import testbed
from bench.peers import BUGLE, ROOT

ROUNDS = 7
# The target: how far the model's counts may be from the real ones. Times have none.
TOLERANCE = 0.1
# As large as the simulation's.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "ENVIRONMENT": "e" * 1900}


class Figures(NamedTuple):
    links: float
    messages: float
    bytes: float
    cpu_ms: float
    wall_ms: float


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def launch(cluster: testbed.Testbed, counter: Path) -> Figures:
    variables = {**ENVIRONMENT, "LD_PRELOAD": str(counter)}
    command = [*cluster.on_head, "env", "-i", *(f"{k}={v}" for k, v in variables.items()),
               str(BUGLE), "--mca", "plm_ssh_agent", str(cluster.agent),
               "-H", f"node[0-{cluster.size}]", "/bin/true"]
    cpu, start = cpu_seconds(), time.monotonic()
    lines = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                           check=True, timeout=120).stderr.splitlines()
    sizes = [int(line.split()[1]) for line in lines if line.startswith("frame ")]
    return Figures(lines.count("link"), len(sizes), sum(sizes),
                   (cpu_seconds() - cpu) * 1000, (time.monotonic() - start) * 1000)


def measure(hosts: int) -> Figures:
    with testbed.started(hosts - 1) as cluster:
        counter = cluster.state.parent / "frames.so"
        subprocess.run(["gcc", "-shared", "-fPIC", ROOT / "bench/frames.c", "-o", counter],
                       check=True)
        runs = [launch(cluster, counter) for _ in range(ROUNDS)]
    return Figures(*(statistics.median(column) for column in zip(*runs)))


def model(hosts: int) -> Figures:
    words = subprocess.check_output([BUGLE.parent.parent / "bench/scale", "testbed", str(hosts)])
    return Figures(*map(float, words.split()))


def main() -> int:
    print("| hosts | links | messages | bytes | CPU, ms | wall, ms |\n" + "| --- " * 6 + "|")
    status = 0
    for hosts in map(int, sys.argv[1:] or ["16", "32", "64", "128", "250"]):
        pairs = list(zip(measure(hosts), model(hosts)))
        cells = (f"{real:,.0f} / {modelled:,.0f}" for real, modelled in pairs)
        print(f"| {hosts} | {' | '.join(cells)} |", flush=True)
        if any(abs(modelled - real) > TOLERANCE * real for real, modelled in pairs[:3]):
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
