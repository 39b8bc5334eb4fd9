"""bugle-dvm, and jobs on its standing daemons."""

import os
import resource
import signal

import pytest

from bench import procfs
from bench.peers import BUGLE, CLUSTER_LIBRARIES, LIBRARIES, YIELD
from harness import PROBE, ROUTED, assert_greeted, need, records, sh
from job import stretched, wait_until
from standing import BUGLE_DVM, Dvm

HOLDING = sh('echo "ready $(hostname) $$"; cat')


@pytest.fixture
def dvm(cluster):
    """Two slots on each of node1 and node2."""
    standing = Dvm(cluster, "-H", "node1:2,node2:2")
    yield standing
    standing.stop()


@pytest.fixture
def site(dvm):
    return dvm.site


def hold(site, ranks, *options, program=HOLDING):
    """A job that lasts until its input ends."""
    job = site.start("--stdin", "all", options, "-n", ranks, program)
    job.wait_for("ready.*\n", ranks)
    return job


def release(*jobs):
    for job in jobs:
        job.close_input()
        job.succeeds()


def hosts_of(job):
    return sorted(job.wait_for(r"ready (\S+) "))


def test_start_returns_and_stop_leaves_nothing(over_ssh):
    dvm = Dvm(over_ssh, "-H", "node1,node2")
    assert dvm.file.stat().st_mode & 0o777 == 0o600
    daemons = over_ssh.pids("bugled")
    for _ in range(2):
        assert over_ssh.run("-n", 2, "hostname").succeeds().lines == ["node1", "node2"]
    assert daemons and over_ssh.pids("bugled") == daemons
    dvm.stop()
    assert not dvm.file.exists()


def test_one_host_needs_no_options(local):
    dvm = Dvm(local)
    assert local.run("-n", 1, "echo", "ran").succeeds().out == "ran\n"
    dvm.stop()


def test_in_an_allocation(slurm):
    script = f"""
        set -e; {BUGLE_DVM} start dvm; export BUGLE_DVM=dvm
        for _ in 1 2; do {BUGLE} -n 3 hostname; done
        squeue --noheader --steps --format=%i | cut -d. -f2; {BUGLE_DVM} stop dvm"""
    job = slurm.command("salloc", "--quiet", "-N3", sh(script)).succeeds()
    assert job.lines == sorted(["0", *["node1", "node2", "node3"] * 2])


def test_they_end_with_a_batch_script(slurm):
    script = slurm.script("batch", f"{BUGLE_DVM} start dvm && {BUGLE} --dvm dvm hostname")
    job = slurm.shell(f"sbatch --quiet -N1 -n1 -o {slurm.gate('out')} {script} && cat out")
    assert job.succeeds().lines == ["node1"] and not (slurm.work / "dvm").exists()


def test_the_variable_names_the_daemons(dvm, site):
    site.options = []
    assert site.run("-n", 1, "hostname", env={"BUGLE_DVM": "dvm"}).succeeds().out == "node1\n"


def test_status_lists_hosts_and_jobs(dvm, site):
    job = hold(site, 1, program=site.script("weather", "echo ready; cat"))
    assert all(word in dvm.status() for word in ("node1", "node2", "weather"))
    release(job)
    assert "weather" not in dvm.status()


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_mpi_jobs_one_after_another(site, mpi, library):
    for _ in range(2):
        job = site.run("-n", 4, mpi("hello", library), env=LIBRARIES[library].testbed_environment)
        assert_greeted(job, ["node1", "node1", "node2", "node2"])


def test_a_job_may_spawn(site, mpi):
    assert len(records(site.run("-n", 1, mpi("spawn"), "greet", 2, env=YIELD).succeeds())) == 3


def test_each_job_has_its_clients_surroundings(cluster):
    cluster.env["OF_THE_START"] = "1"
    dvm = Dvm(cluster, "-H", "node1")
    del cluster.env["OF_THE_START"]
    for name, umask in ("FIRST", 0o027), ("SECOND", 0o077):
        (cluster.work / name).mkdir()
        [seen] = cluster.probed(cluster.shell(
            f"cd {name}; umask {umask:o}; {name}=1 {cluster.line('-n', 1, PROBE)}"))
        assert (seen["cwd"], seen["umask"]) == (str(cluster.work / name), umask)
        assert seen["env"].keys() & {"OF_THE_START", "FIRST", "SECOND"} == {name}
    dvm.stop()


def test_each_job_has_its_own_streams_and_status(site):
    program = sh('echo ready; read n; echo "out $n"; echo "error $n" >&2; exit $n')
    first, second = hold(site, 1, program=program), hold(site, 1, program=program)
    second.type("5\n")
    assert second.fails(5, "rank 0").out == "ready\nout 5\n" and "error 5\n" in second.err
    first.type("0\n")
    assert (first.succeeds().out, first.err) == ("ready\nout 0\n", "error 0\n")


def test_a_slow_reader_holds_up_only_its_own_job(site):
    writer = site.line("-n", 1, sh("echo ready >&2; yes"))
    stuck = site.spawn(sh(f"{writer} | read _ <{site.gate()}"))
    stuck.wait_for("ready")
    assert len(site.run("-n", 3, "seq", 100_000).succeeds().lines) == 300_000
    site.shell("echo >gate")
    stuck.succeeds()


def test_a_signal_reaches_one_job(site):
    program = sh("trap 'echo got it' USR1; echo ready; while ! read _; do :; done")
    signalled, other = hold(site, 2, program=program), hold(site, 2, program=program)
    signalled.signal(signal.SIGUSR1)
    signalled.wait_for("got it", 2)
    signalled.signal(signal.SIGTERM)
    assert signalled.finish().status == 128 + signal.SIGTERM
    other.type("\n")
    assert "got it" not in other.succeeds().out


def test_jobs_that_run_together_get_different_slots_and_cores(site):
    need("two-cpus", len(os.sched_getaffinity(0)) >= 2)
    program = sh('echo "ready $(hostname) $(taskset -cp $$ | cut -d: -f2)"; cat')
    jobs = [hold(site, 1, program=program) for _ in range(4)]
    assert sorted(hosts_of(job)[0] for job in jobs) == ["node1", "node1", "node2", "node2"]
    assert len({job.out for job in jobs}) == 4
    release(*jobs)


def test_a_rank_takes_one_core_unless_told_otherwise(site):
    cpus = sorted(os.sched_getaffinity(0))
    need("two-cpus", len(cpus) >= 2)
    [bound], [free] = site.probe("-n", 1), site.probe("--bind-to", "none", "-n", 1)
    assert len(bound["cpus"]) < len(cpus) and free["cpus"] == cpus


def start_queued(dvm, ranks, name):
    job = dvm.site.start("-n", ranks, dvm.site.script(name, f"echo {name} >>order"))
    wait_until(lambda: name in dvm.status())
    return job


def test_a_job_that_does_not_fit_waits_its_turn(dvm, site):
    """The small job would fit, but must not overtake the wide one."""
    holder = hold(site, 3)
    queued = [start_queued(dvm, 4, "wide"), start_queued(dvm, 1, "small")]
    assert not (site.work / "order").exists()
    release(holder)
    assert [job.finish().status for job in queued] == [0, 0]
    assert (site.work / "order").read_text().split() == ["wide"] * 4 + ["small"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_waiting_job_may_leave_the_queue(dvm, site, number):
    holder = hold(site, 3)
    leaver, small = start_queued(dvm, 4, "leaver"), start_queued(dvm, 1, "small")
    leaver.signal(number)
    assert leaver.finish().status in (128 + number, -number)
    assert small.finish().status == 0
    release(holder)
    assert (site.work / "order").read_text() == "small\n"


def test_a_job_that_can_never_fit_is_refused(site):
    site.run("-n", 5, "true", limit=10).fails(2, "4 slots")
    site.run("-H", "node3", "true", limit=10).fails(2, "node3")
    assert len(site.run("--oversubscribe", "-n", 5, "hostname").succeeds().lines) == 5


def test_a_failed_job_ends_alone(site):
    other = hold(site, 1)
    site.run("-n", 3, sh("[ $BUGLE_RANK != 2 ] || exit 5; exec sleep 600")).fails(5, "rank 2")
    site.run("-n", 3, "./nope").fails(127, "./nope")
    site.run("--timeout", 1, "-n", 3, "sleep", 600).fails(124)
    release(other)


@pytest.mark.unsanitized("the checks need descriptors of their own")
def test_the_first_pmix_job_of_a_daemon_with_few_descriptors_ends_no_other(local, pmix_client):
    Dvm(local, "-H", "localhost:2")
    other = hold(local, 1)
    [head] = local.pids("bugle-dvm")
    most = len(os.listdir(f"/proc/{head}/fd")) + 32
    for limit in range(most - 24, most, 2):
        resource.prlimit(head, resource.RLIMIT_NOFILE, (limit, most))
        job = local.run("-n", 1, pmix_client)
        assert job.status in (0, 125), str(job)
    release(other)


def test_a_killed_client_ends_its_job_alone(site):
    other = hold(site, 1)
    stubborn = sh("trap '' TERM; (setsid sleep 600 &); echo ready; exec sleep 600")
    job = hold(site, 3, program=stubborn)
    wait_until(lambda: len(site.pids("sleep")) == 6)
    job.signal(signal.SIGKILL)
    job.finish()
    procfs.await_exit(site.pids("sleep"), stretched(5))
    assert not site.pids("sleep")
    assert len(site.run("-n", 3, "hostname").succeeds().lines) == 3
    release(other)


def test_a_job_does_not_wait_for_anothers_orphan(site):
    other = hold(site, 1, program=sh("(sleep 600 & echo ready $!); cat"))
    site.run("-n", 3, "true").succeeds()
    [orphan] = other.wait_for(r"ready (\d+)")
    os.kill(int(orphan), signal.SIGKILL)
    release(other)


def test_sixteen_clients_at_once(site):
    line = site.line("-n", 1, "echo")
    job = site.shell(f"seq 200 | xargs -P 16 -n 1 {line}").succeeds()
    assert sorted(map(int, job.lines)) == list(range(1, 201))


@pytest.mark.parametrize("routed", ROUTED)
@pytest.mark.parametrize("fan_out", [64, 2], ids=["leaf", "relay"])
def test_a_lost_host_ends_only_the_jobs_on_it(cluster, pmix_client, routed, fan_out):
    dvm = Dvm(cluster, "-H", "node[1-8]:2", "--mca", "routed", routed,
              "--mca", "plm_ssh_fan_out", fan_out)
    doomed = hold(cluster, 2, "-H", "node1:1,node8:1")
    spared = hold(cluster, 7, "-H", "node[2-8]:1")
    os.kill(cluster.pid_on("node1", "bugled"), signal.SIGKILL)
    doomed.fails(125, "node1")
    spared.type("still here\n")
    spared.wait_for("still here", 7)
    release(spared)
    ranks = records(cluster.run("-n", 14, pmix_client).succeeds())
    assert [rank["right"] for rank in ranks] == ["14"] * 14
    dvm.stop()


def test_a_spawn_with_no_free_slots_stays_with_its_parent(cluster, mpi):
    dvm = Dvm(cluster, "-H", "node[1-3]:2")
    other = hold(cluster, 2, "-H", "node2")
    parent = cluster.start("-H", "node3", "-n", 1, sh('echo ready; read _; exec "$0" greet 2'),
                           mpi("spawn"), env=YIELD)
    parent.wait_for("ready")
    os.kill(cluster.pid_on("node1", "bugled"), signal.SIGKILL)
    wait_until(lambda: "node1: lost" in dvm.status())
    parent.close_input()
    assert [rank["host"] for rank in records(parent.succeeds())] == ["node3"] * 3
    release(other)
    dvm.stop()


def test_a_waiting_job_is_placed_anew_when_a_host_is_lost(cluster):
    dvm = Dvm(cluster, "-H", "node[1-3]:2")
    other = hold(cluster, 2, "-H", "node3")
    waiting = cluster.start("--map-by", "node", "-n", 3, "hostname")
    wait_until(lambda: "waiting" in dvm.status())
    os.kill(cluster.pid_on("node1", "bugled"), signal.SIGKILL)
    wait_until(lambda: "node1: lost" in dvm.status())
    release(other)
    assert waiting.succeeds().lines == ["node2", "node2", "node3"]
    dvm.stop()


@pytest.mark.parametrize("last", ["sleep 600", "env -i sleep 600"])
def test_a_killed_keeper_ends_its_job_and_its_orphans_alone(site, last):
    other = hold(site, 1, program=["env", "-i", "sh", "-c", "echo ready; exec env -i cat"])
    job = hold(site, 1, program=sh(f"""setsid sh -c 'echo "ready $$"; exec {last}' &
                                       read _; kill -9 $PPID; exec sleep 600"""))
    [orphan] = map(int, job.wait_for(r"ready (\d+)\n"))
    job.close_input()
    assert job.finish().status == 125 and "bugle-keeper" in job.err, str(job)
    wait_until(lambda: procfs.status(orphan, "State") in (None, "", "Z"))
    release(other)


def test_a_killed_keeper_on_the_head_spares_the_agents(head):
    agent = head.script("agent", f'exec env -i {head.testbed.agent} "$@"')
    dvm = Dvm(head, "-H", "node0:1,node1:1", "--mca", "plm_ssh_agent", agent)
    other = hold(head, 1, "-H", "node1")
    head.run("-H", "node0", sh("kill -9 $PPID; exec sleep 600")).fails(125, "bugle-keeper")
    release(other)
    dvm.stop()


def test_a_job_is_placed_and_numbered_as_without_standing_daemons(site):
    for _ in range(2):
        job = site.run("--tag-output", "-H", "node1,node2", "hostname").succeeds()
        assert job.lines == ["[1,0]<stdout>:node1", "[1,1]<stdout>:node2"]


def test_a_ranks_own_launch_does_not_wait_for_its_slots(dvm, site):
    job = site.run("-n", 4, BUGLE, "-n", 1, "echo", "inner", env={"BUGLE_DVM": str(dvm.file)})
    assert job.succeeds().lines == ["inner"] * 4


def test_a_silent_host_ends_only_the_jobs_on_it(own_cluster):
    site = own_cluster(2)
    dvm = Dvm(site, "-H", "node1,node2", "--mca", "daemon_silence_timeout", 2)
    doomed, spared = hold(site, 1, "-H", "node1"), hold(site, 1, "-H", "node2")
    site.testbed.call("cut", "node1")
    assert doomed.finish().status == 125 and "node1" in doomed.err, str(doomed)
    wait_until(lambda: not site.testbed.pids("node1"))
    release(spared)
    dvm.stop()


def test_a_client_and_its_daemons_give_each_other_up(own_cluster):
    """The client is on node2, and the job's output is on its way when that falls silent."""
    site = own_cluster(2)
    dvm = Dvm(site, "-H", "node1:1", "--mca", "daemon_silence_timeout", 2)
    chatty = sh("while echo ready; do sleep 0.05; done")
    job = site.spawn(site.testbed.agent, "node2", site.line("-n", 1, chatty))
    job.wait_for("ready")
    site.testbed.call("cut", "node2")
    next_in_line = site.start("-n", 1, "true")  # either side may be the first to give up
    job.fails(125, "2 s", "daemon_silence_timeout")
    next_in_line.succeeds()
    dvm.stop()


def test_stop_ends_running_and_waiting_jobs(cluster):
    dvm = Dvm(cluster, "-H", "node1:1")
    jobs = [hold(cluster, 1), start_queued(dvm, 1, "queued")]
    dvm.stop()
    assert all(job.finish().status != 0 and len(job.messages) == 1 for job in jobs), str(jobs)


def test_killed_daemons_leave_nothing_and_their_file_is_stale(cluster):
    Dvm(cluster, "-H", "node1,node2")
    on_the_head = cluster.testbed.pids("node0") - cluster.pids("bugle-keeper")
    job = hold(cluster, 2)
    cluster.kept = set()
    procfs.kill(on_the_head)
    job.fails(125)
    stale = cluster.run("-n", 1, "true", limit=10)
    assert stale.status in (2, 125)
    stale.fails(stale.status, "dvm")
    cluster.options = []
    Dvm(cluster).stop()


def test_a_second_start_on_the_same_file_is_refused(dvm, site):
    job = site.command(BUGLE_DVM, "start", dvm.file)
    assert job.status == 2 and str(dvm.file) in job.err, str(job)
    site.run("-n", 4, "true").succeeds()


def test_a_start_that_fails_leaves_nothing(cluster):
    job = cluster.command(BUGLE_DVM, "start", "dvm", cluster.options, "-H", "node1,node99")
    assert job.status == 125 and "node99" in job.err, str(job)
    assert not (cluster.work / "dvm").exists()


@pytest.mark.parametrize("text", [None, "", "a shopping list\n"], ids=["absent", "empty", "other"])
def test_a_file_that_names_no_daemons(local, text):
    if text is not None:
        local.write("notes", text)
    local.run("--dvm", "notes", "true").fails(2, "notes")
    for verb in "status", "stop":
        job = local.command(BUGLE_DVM, verb, "notes")
        assert job.status == 2 and "notes" in job.err and job.err.count("\n") == 1, str(job)
    assert text is None or (local.work / "notes").read_text() == text


def test_only_the_owner_can_submit(dvm, site, guest):
    """Even with a copy of the file."""
    copy = guest.copy(dvm.file)
    os.chown(copy, guest.uid, guest.uid)
    for command in ([guest.copy(BUGLE), "--dvm", copy, "--wdir", "/", "-n", 1, "echo", "ran"],
                    [guest.copy(BUGLE_DVM), "stop", copy]):
        job = site.command(guest.prefix, command, limit=10,
                           env={"HOME": str(guest.folder), "TMPDIR": str(guest.folder)})
        assert job.status in (2, 125) and job.out == "", str(job)
    site.run("-n", 4, "true").succeeds()
