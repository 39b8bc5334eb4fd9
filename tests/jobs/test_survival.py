"""On request, a rank's death is told to the others, and they go on."""

import os
import re
import signal

import pytest

from bench.peers import YIELD
from harness import records, sh
from moments import JOIN

ULFM = ["--with-ft", "ulfm"]


@pytest.mark.parametrize("dead", [[3], [0], [1, 2]], ids=["last", "first", "two"])
def test_open_mpi_shrinks_and_finishes(anywhere, mpi, dead):
    job = anywhere.run(ULFM, "-n", 4, mpi("survival", "ompi5"), dead, env=YIELD)
    assert records(job) == [{"rank": str(rank), "survivors": str(4 - len(dead))}
                            for rank in range(4) if rank not in dead], str(job)
    assert job.status == 0, str(job)
    assert sorted(map(int, re.findall(r"bugle: rank (\d).*SIGKILL", job.err))) == dead


def test_a_host_loses_its_only_rank(cluster, mpi):
    job = cluster.spread(3).run(ULFM, "-n", 3, mpi("survival", "ompi5"), 1, env=YIELD)
    assert (job.status, [rank["survivors"] for rank in records(job)]) == (0, ["2", "2"]), str(job)


def test_without_the_option_a_death_ends_the_job(local, mpi):
    job = local.run("-n", 4, mpi("survival", "ompi5"), 3).fails(137, "rank 3")
    assert not records(job)


def test_an_abort_still_ends_the_job(anywhere, mpi):
    job = anywhere.run(ULFM, "-n", 2, mpi("ending", "ompi5"), "abort", env=YIELD)
    assert job.status == 42, str(job)


def test_a_job_whose_ranks_all_die_has_failed(local):
    assert local.run(ULFM, "-n", 2, sh("kill -KILL $$")).status == 137


def test_hydras_way_is_a_signal_and_a_key(anywhere):
    """The trap only takes note: a read inside it would be under the outer read's time limit."""
    job = anywhere.start("-disable-auto-cleanup", "-n", 3, "bash", "-c", f"""
        ask() {{ echo "cmd=$*" >&$PMI_FD; read answer <&$PMI_FD; }}
        {JOIN}; trap told=yes USR1
        mkfifo idle$PMI_RANK; echo "ready $PMI_RANK $$"
        until [ "$told" ]; do read -t 0.1 <>idle$PMI_RANK; done
        ask get_my_kvsname; ask get kvsname=${{answer##*=}} key=PMI_dead_processes
        echo "dead: ${{answer##*=}}"; ask finalize""")
    pids = dict(job.wait_for(r"ready (\d) (\d+)\n", 3))
    os.kill(int(pids["1"]), signal.SIGKILL)
    assert job.finish().lines.count("dead: 1") == 2, str(job)
    assert "rank 1" in job.err
