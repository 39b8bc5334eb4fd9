"""Each routed component carries every kind of traffic."""

import signal

from bench.peers import YIELD
from harness import sh


def test_output_arrives_whole_and_in_order(overlay):
    job = overlay.run("-n", 12, sh('seq -f "$BUGLE_RANK %g" 20000')).succeeds()
    numbers = {rank: [] for rank in range(12)}
    for line in job.out.splitlines():
        rank, number = map(int, line.split())
        numbers[rank].append(number)
    assert all(seen == list(range(1, 20001)) for seen in numbers.values())


def test_input_reaches_the_last_host(overlay):
    job = overlay.run("--stdin", 11, "-n", 12, sh('sed "s/^/$BUGLE_RANK /"'), input="hello\n")
    assert job.succeeds().out == "11 hello\n"


def test_a_signal_reaches_each_rank_once(overlay):
    job = overlay.start("-n", 12, sh("""
        trap 'echo "got $BUGLE_RANK"' USR1
        echo ready
        while :; do (trap '' USR1; exec sleep 600) & wait; done"""))
    job.wait_for("ready", 12)
    job.signal(signal.SIGUSR1)
    job.wait_for("got", 12)
    job.signal(signal.SIGTERM)
    assert job.finish().status == 128 + signal.SIGTERM
    assert sorted(map(int, job.wait_for(r"got (\d+)"))) == list(range(12))


def test_an_abort_on_the_last_host_ends_the_job(overlay, mpi):
    job = overlay.run("-n", 12, mpi("ending"), "abort", env=YIELD)
    job.fails(42, "rank 11", "node12", "MPI_Abort")
