"""PMIx and PMI-2, through their own client libraries, and what launchers put in the environment."""

import os
import re
import signal

import pytest

from harness import records
from job import wait_until


@pytest.mark.parametrize("between", ["collect", "barrier", "nothing"])
def test_pmix_exchange(anywhere, pmix_client, between):
    ranks = records(anywhere.run("-n", 4, pmix_client, between).succeeds())
    assert [rank["right"] for rank in ranks] == ["4"] * 4


@pytest.mark.parametrize("between", ["collect", "barrier", "nothing"])
def test_pmix_exchange_over_each_overlay(overlay, pmix_client, between):
    ranks = records(overlay.run("-n", 14, pmix_client, between).succeeds())
    assert [rank["right"] for rank in ranks] == ["14"] * 14


def test_pmix_locality(remote, pmix_client):
    ranks = records(remote.run("-n", 3, pmix_client).succeeds())
    assert [(rank["peers"], rank["local_rank"]) for rank in ranks] == [
        ("0,2", "0"), ("1", "0"), ("0,2", "1")]


def test_the_topology_is_shared(anywhere, pmix_client):
    ranks = records(anywhere.run("-n", 2, pmix_client).succeeds())
    assert [rank["topology"] for rank in ranks] == ["1", "1"]


def test_a_rank_may_exit_before_its_daemon_hears_it_finalize(local, pmix_client, tmp_path):
    os.mkfifo(tmp_path / "gate")
    job = local.start("-n", 8, pmix_client, "collect", tmp_path / "gate")
    pids = job.wait_for(r"pid=(\d+)\n", 8)
    job.signal(signal.SIGSTOP)
    with open(tmp_path / "gate", "w"):
        wait_until(lambda: not any(os.path.exists(f"/proc/{pid}") for pid in pids), seconds=30)
    job.signal(signal.SIGCONT)
    job.succeeds()


def hosts_by_mapping(mapping, size):
    """PMI_process_mapping is blocks of (first host, hosts, ranks on each), used cyclically."""
    hosts = [int(first) + step for first, count, each in re.findall(r"(\d+),(\d+),(\d+)", mapping)
             for step in range(int(count)) for _ in range(int(each))]
    return [hosts[rank % len(hosts)] for rank in range(size)]


def assert_pmi2_works(site, client, size):
    ranks = records(site.run("-n", size, client).succeeds())
    assert [(rank["size"], rank["right"]) for rank in ranks] == [(str(size), str(2 * size))] * size
    assert [rank["leader"] for rank in ranks] == site.hosts_of(size)
    for rank in ranks:
        indices = hosts_by_mapping(rank["mapping"], size)
        assert [site.hosts[index] for index in indices] == site.hosts_of(size)


def test_pmi2(anywhere, pmi2_client):
    assert_pmi2_works(anywhere, pmi2_client, 5)


def test_pmi2_over_each_overlay(overlay, pmi2_client):
    assert_pmi2_works(overlay, pmi2_client, 14)


def test_pmi2_tells_programs_apart(anywhere, pmi2_client):
    job = anywhere.run("-n", 1, pmi2_client, ":", "-n", 2, pmi2_client).succeeds()
    assert [rank["app"] for rank in records(job)] == ["0", "1", "1"]


def test_pmi2_abort(anywhere, pmi2_client):
    anywhere.run("-n", 3, pmi2_client, "abort").fails(1, "rank 1")


def test_both_families_variables(anywhere):
    hosts = anywhere.hosts_of(3)
    ranks = anywhere.probe("-n", 3)
    assert [seen["host"] for seen in ranks] == hosts
    for rank, seen in enumerate(ranks):
        env = seen["env"]
        for value, names in [
            (rank, "BUGLE_RANK OMPI_COMM_WORLD_RANK PMI_RANK"),
            (3, "BUGLE_SIZE OMPI_COMM_WORLD_SIZE PMI_SIZE"),
            (hosts[:rank].count(hosts[rank]), "BUGLE_LOCAL_RANK OMPI_COMM_WORLD_LOCAL_RANK "
                                              "OMPI_COMM_WORLD_NODE_RANK MPI_LOCALRANKID"),
            (hosts.count(hosts[rank]), "BUGLE_LOCAL_SIZE OMPI_COMM_WORLD_LOCAL_SIZE "
                                       "MPI_LOCALNRANKS"),
            ("y", "GFORTRAN_UNBUFFERED_PRECONNECTED"),
        ]:
            names = names.split()
            assert {name: env.get(name) for name in names} == dict.fromkeys(names, str(value))
        assert int(env["OMPI_UNIVERSE_SIZE"]) >= 3


def test_each_job_has_one_key_of_its_own(anywhere):
    [first], [second] = (
        {seen["env"]["OMPI_MCA_orte_precondition_transports"] for seen in anywhere.probe("-n", 2)}
        for _ in range(2))
    assert re.fullmatch("[0-9a-f]{16}-[0-9a-f]{16}", first)
    assert first != second
