"""The libraries are told not to probe for hardware that the hosts lack."""

import re
from glob import glob
from pathlib import Path

import pytest

from bench.peers import YIELD
from harness import need, records

HARDWARE = ["/sys/class/infiniband/*", "/sys/class/cxi/*", "/dev/nvidia*", "/dev/kfd"]
DEBIAN_PARAMETERS = Path("/etc/openmpi/openmpi-mca-params.conf")


@pytest.fixture(autouse=True)
def plain_hardware():
    need("plain-hardware", not any(map(glob, HARDWARE)))


def hints(site, *arguments, **settings):
    return site.plan("-n", 2, *arguments, **settings)["hints"]


def excluded(value):
    assert value.startswith("^")
    return set(value[1:].split(","))


@pytest.mark.parametrize("library", ["ompi4", "ompi5"])
def test_every_rank_gets_the_hints_of_the_plan(anywhere, mpi, library):
    identity = mpi("identity", library)
    planned = hints(anywhere, identity)
    assert "psm2" in excluded(planned["OMPI_MCA_mtl"])
    ranks = records(anywhere.run("-n", 2, identity, list(planned), env=YIELD).succeeds())
    assert [{name: rank[name] for name in planned} for rank in ranks] == [planned] * 2


@pytest.mark.parametrize("library", ["ompi4", "ompi5"])
def test_hints_never_exclude_tcp_or_shared_memory(local, mpi, library):
    lists = [value for name, value in hints(local, mpi("hello", library)).items()
             if re.fullmatch("OMPI_MCA_[a-z]+", name)]
    assert lists
    assert not set().union(*map(excluded, lists)) & {"tcp", "sm", "vader", "self", "ob1"}


def test_hints_keep_debians_exclusions(local, mpi):
    planned = hints(local, mpi("hello"))
    debians = dict(re.findall(r"(?m)^(\w+) *= *(\^\S+)", DEBIAN_PARAMETERS.read_text()))
    assert excluded(planned["OMPI_MCA_mtl"]) > excluded(debians["mtl"])
    for framework, value in debians.items():
        assert excluded(planned.get(f"OMPI_MCA_{framework}", value)) >= excluded(value)


def test_hints_yield_to_the_users_variables(anywhere, mpi):
    chosen = {"OMPI_MCA_mtl": "psm2", "UCX_MEM_EVENTS": "yes"}
    assert not chosen.keys() & hints(anywhere, mpi("hello"), env=chosen).keys()
    assert "OMPI_MCA_mtl" not in hints(anywhere, "--mca", "mtl", "psm2", mpi("hello"))


def test_hints_yield_to_the_users_file(local, mpi):
    local.write(local.home / ".openmpi/mca-params.conf", "mtl = psm2\n")
    assert "OMPI_MCA_mtl" not in hints(local, mpi("hello"))


def test_other_programs_get_no_hints_for_open_mpi(local, mpi):
    planned = hints(local, mpi("hello", "mpich4"))
    assert planned["UCX_MEM_EVENTS"] == "no"
    assert not [name for name in planned if name.startswith("OMPI_MCA_")]


def test_hints_turn_off(local, mpi):
    identity = mpi("identity")
    names = list(hints(local, identity))
    assert hints(local, "--mca", "hints", 0, identity) == {}
    [rank] = records(local.run("--mca", "hints", 0, "-n", 1, identity, names).succeeds())
    assert {rank[name] for name in names} == {""}


def test_a_library_on_a_mount_that_hangs_costs_only_the_hints(local, mpi):
    """Opening a FIFO hangs as well."""
    local.gate("libmpi.so.40")
    hints = local.plan("-x", f"LD_LIBRARY_PATH={local.work}", "-n", 2, mpi("hello"))["hints"]
    assert not any(name.startswith("OMPI_") for name in hints)
