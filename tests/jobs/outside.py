"""Builds against Bugle from outside its tree, and checks what tests/library/actor.cpp saw."""

import os
import subprocess
from pathlib import Path

from bench.peers import BUGLE, ROOT
from harness import records
from sanitizers import CXX, CXX_FLAGS

PREFIX = BUGLE.parent.parent
INFO = BUGLE.with_name("bugle-info")
SOURCES = ROOT / "tests/library"


def build(source, product, package, *options):
    """With the command line of the manual, once."""
    if not Path(product).exists():
        flags = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", package], text=True,
            env=os.environ | {"PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig")})
        subprocess.run([CXX, *options, source, "-o", product, *flags.split(), *CXX_FLAGS],
                       check=True)
    return product


def actor_in(folder):
    return build(SOURCES / "actor.cpp", folder / "actor", "bugle", "-std=c++20")


def assert_acted(job, ess, hosts):
    """They were one job, found by this component, with rank R on hosts[R]."""
    seen = records(job.succeeds())
    assert len(seen) == len(hosts), str(job)
    for rank, host in enumerate(hosts):
        neighbours = [peer for peer in range(len(hosts)) if hosts[peer] == host]
        # PRRTE numbers node ranks in an order of its own.
        assert {int(seen[peer]["node_rank"]) for peer in neighbours} == set(range(len(neighbours)))
        assert seen[rank] == {
            "rank": str(rank), "size": str(len(hosts)), "ess": ess, "job": seen[0]["job"],
            "local_rank": str(neighbours.index(rank)), "node_rank": seen[rank]["node_rank"],
            "local_size": str(len(neighbours)), "hosts": "".join(f"{each}," for each in hosts),
            "neighbours": "".join(f"{each}," for each in neighbours)}, str(job)


def litter(site):
    return list(site.home.glob(".bugle/rendezvous-*/*"))
