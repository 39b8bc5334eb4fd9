"""MPI 4's sessions, and the PMIx requests behind them."""

import pytest

from bench import procfs
from bench.peers import YIELD
from harness import build_pmix_client, records, sh
from job import wait_until

WORLD, SELF, SHARED = "mpi://WORLD", "mpi://SELF", "mpix://SHARED"


@pytest.mark.parametrize("library", ["ompi5", "mpich5"])
def test_communicators_from_process_sets(anywhere, mpi, library):
    ranks = records(anywhere.run("-n", 5, mpi("sessions", library), WORLD, SELF,
                                 env=YIELD).succeeds())
    assert [(rank[WORLD], rank[SELF], rank["alternate"]) for rank in ranks] == [
        ("5", "1", alternate) for alternate in "32323"]
    assert all({WORLD, SELF} <= set(rank["sets"].split(",")) for rank in ranks)


def test_the_set_of_a_hosts_ranks(remote, mpi):
    ranks = records(remote.run("-n", 3, mpi("sessions", "ompi5"), SHARED, env=YIELD).succeeds())
    assert [rank[SHARED] for rank in ranks] == ["2", "1", "2"]


def test_each_pmix_group_has_one_number_of_its_own(anywhere, built):
    job = anywhere.run("-n", 4, build_pmix_client("pmix_requests", built), "groups")
    ranks = records(job.succeeds())
    assert [[rank[name] for name in ("sets", "first", "second", "parting")]
            for rank in ranks] == [["served"] * 4] * 4
    [(first, second)] = {(rank["first_id"], rank["second_id"]) for rank in ranks}
    assert first != second


def test_a_request_that_is_not_served_is_refused_at_once(anywhere, built):
    job = anywhere.run("-n", 1, build_pmix_client("pmix_requests", built), "unserved")
    assert records(job.succeeds()) == [{"rank": "0"} | dict.fromkeys(
        ["odd_query", "allocation", "control", "credential"], "refused")]


@pytest.mark.parametrize("hosts", ["node1:2", "node1:2,node2:1"])
def test_a_ranks_next_program_waits_for_its_neighbours_last(cluster, pmix_client, hosts):
    """Rank 1 lingers in the first, until rank 0's second has called."""
    gate = cluster.gate()
    job = cluster.start("-H", hosts, sh(f"""
        "$0" collect $([ $BUGLE_RANK != 1 ] || echo {gate}) && echo "again $BUGLE_RANK $$" &&
        exec "$0" """), pmix_client)
    [pid] = job.wait_for(r"again 0 (\d+)\n")
    wait_until(lambda: int(procfs.status(int(pid), "Threads")) > 1
               and procfs.status(int(pid), "State") == "S")
    with gate.open("w"):
        ranks = records(job.succeeds())
    assert [int(rank["right"]) for rank in ranks] == [len(ranks) // 2] * len(ranks)
