"""Without the job's key, neither a stranger on the network nor another user gets anywhere."""

import base64
import os
import random
import resource
import socket
import struct
from contextlib import ExitStack

import pytest

import wire
from bench import procfs
from harness import records, sh
from job import stretched, wait_until
from moments import JOIN

NODE2 = "10.77.0.3"
EMPTY_FRAME = [struct.pack("<I", 0), b""]


class Echo:
    """A job whose rank on node2 repeats its input, over a TCP link of its own."""

    def __init__(self, site):
        self.site, self.testbed = site, site.testbed
        site.wrap_daemons(f"""
            cd {site.work}; head -c 32 >key.$(hostname)
            exec bash -c 'exec "$@" < <(exec cat key.$(hostname) -)' bash "$@" """)
        self.job = site.start("--mca", "plm_ssh_fan_out", 1, "--mca", "routed", "direct",
                              "-H", "node1,node2", "--stdin", 1, sh("echo ready; cat"))
        self.job.wait_for("ready", 2)
        self.key = (site.work / "key.node2").read_bytes()
        self.daemon = site.pid_on("node2", "bugled")
        [self.port] = wire.listening_ports(self.testbed, "node2", loopback=False)
        self.said = []

    def call(self):
        """From node3; gives the connection and the daemon's greeting."""
        connection = wire.connect(self.testbed, "node3", (NODE2, self.port))
        return connection, wire.receive(connection, wire.GREETING_BYTES)

    def say(self, line):
        self.said.append(line)
        self.job.type(f"{line}\n")
        self.job.wait_for(line)

    def assert_undisturbed(self):
        self.say("still there")
        self.job.close_input()
        assert self.job.succeeds().out.splitlines() == ["ready", "ready", *self.said]


@pytest.fixture
def echo(cluster):
    return Echo(cluster)


def test_a_caller_without_the_key_learns_nothing(echo):
    connection, theirs = echo.call()
    ours = wire.greeting(daemon=1)
    proof = wire.sealed(os.urandom(32), ours, theirs, *EMPTY_FRAME)
    answer = wire.answer_to(connection, ours + proof)
    assert wire.sealed(echo.key, theirs, ours, *EMPTY_FRAME).startswith(answer)
    echo.assert_undisturbed()


def test_the_daemons_own_proof_is_no_use_to_a_caller(echo):
    connection, theirs = echo.call()
    ours = wire.greeting(daemon=1)
    connection.sendall(ours)
    expected = wire.sealed(echo.key, theirs, ours, *EMPTY_FRAME)
    assert wire.receive(connection, len(expected)) == expected
    assert wire.answer_to(connection, expected) == b""
    connection, theirs = echo.call()
    assert wire.answer_to(connection, theirs) == b""
    echo.assert_undisturbed()


def test_garbage_is_hung_up_on(echo):
    noise = random.Random(1).randbytes(8 << 20)
    for data in (b"GET / HTTP/1.0\r\n\r\n", bytes(100), noise, wire.greeting(1) + noise,
                 wire.greeting(2**32 - 1) + b"\xff" * 100, wire.greeting(1, version=999)):
        wire.answer_to(echo.call()[0], data)
    echo.assert_undisturbed()


def test_an_oversized_frame_is_refused_even_with_the_key(echo):
    before = procfs.peak_megabytes(echo.daemon)
    for size in 2**30 + 1, 2**32 - 1:
        connection, theirs = echo.call()
        ours = wire.greeting(daemon=1)
        wire.answer_to(connection,
                       ours + wire.sealed(echo.key, ours, theirs, struct.pack("<I", size)))
    assert procfs.peak_megabytes(echo.daemon) < before + 10
    echo.assert_undisturbed()


def record(cluster):
    """The job, and what crossed node2's network until its words had taken the TCP link."""
    tap = wire.Tap(cluster.testbed, "node2")
    echo = Echo(cluster)
    wait_until(lambda: "bugled" in echo.testbed.call("agent", "node2", "ss -Htnp"))
    for index in range(20):
        echo.say(f"confidential {index:02} {'x' * 1000}")
    streams = [stream for stream in tap.finish() if stream[1].startswith(wire.MAGIC)]
    assert sum(len(data) for _, data in streams) > 2000
    return echo, streams


def test_a_recording_cannot_be_replayed(cluster):
    echo, streams = record(cluster)
    [port] = wire.listening_ports(echo.testbed, "node0", loopback=False)
    for address in ("10.77.0.1", port), (NODE2, echo.port):
        for _, data in streams:
            wire.answer_to(wire.connect(echo.testbed, "node3", address), data)
    echo.assert_undisturbed()


def test_no_text_and_no_key_is_on_the_wire_or_a_command_line(cluster):
    echo, streams = record(cluster)
    seen = b"".join(data for _, data in streams)
    assert b"confidential" not in seen
    for pid in cluster.pids():
        seen += (procfs.read(pid, "cmdline") + procfs.read(pid, "environ")).encode()
    for form in echo.key, echo.key.hex().encode(), base64.b64encode(echo.key)[:40]:
        assert form not in seen
    echo.assert_undisturbed()


@pytest.fixture
def held():
    """Keeps connections open to the end of the test."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    with ExitStack() as stack:
        yield stack.enter_context
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("descriptors", [256, 4096])
def test_a_thousand_held_connections_do_not_stall_a_launch(cluster, pmix_client, held, descriptors):
    cluster.wrap_daemons(f"""
        [ $(hostname) != node1 ] || read _ <{cluster.gate()}
        ulimit -n {descriptors}; exec "$@" """)
    job = cluster.start("-H", "node1,node2:8", pmix_client, limit=90)
    wait_until(lambda: wire.listening_ports(cluster.testbed, "node2", loopback=False))
    for host, address in ("node0", "10.77.0.1"), ("node2", NODE2):
        [port] = wire.listening_ports(cluster.testbed, host, loopback=False)
        for index in range(1000):
            connection = held(wire.connect(cluster.testbed, "node3", (address, port)))
            connection.send(wire.greeting(daemon=1)[:index % 50])
    cluster.shell("echo >gate")
    opened_at = job.elapsed
    assert [rank["right"] for rank in records(job.succeeds())] == ["9"] * 9
    assert job.seconds - opened_at < stretched(15)


@pytest.mark.parametrize("data", [b"", b"\1", b"\xff" * 64], ids=["mute", "slow", "garbage"])
def test_callers_of_the_pmix_port_do_not_stall_a_launch(cluster, pmix_client, guest, held, data):
    job = cluster.start("-H", "node1:2", "--stdin", "all", sh('echo ready; read _; exec "$0"'),
                        pmix_client)
    job.wait_for("ready", 2)
    [port] = wire.listening_ports(cluster.testbed, "node1", loopback=True)
    with wire.network_of(cluster.testbed, "node1"), guest.acting():
        for _ in range(20):
            connection = held(socket.create_connection(("127.0.0.1", port)))
            connection.send(data)
    job.close_input()
    opened_at = job.elapsed
    assert [rank["right"] for rank in records(job.succeeds())] == ["2"] * 2
    assert job.seconds - opened_at < stretched(5)


@pytest.mark.parametrize("key, value", [(65, 1), (1, 1025)], ids=["key", "value"])
def test_an_oversized_key_or_value_is_refused(local, key, value):
    job = local.run("-n", 1, "bash", "-c", f"""
        ask() {{ echo "$@" >&$PMI_FD; head -1 <&$PMI_FD; }}
        {JOIN}; ask cmd=put kvsname=x key={"k" * key} value={"v" * value}
        ask cmd=get kvsname=x key={"k" * key}; ask cmd=finalize""")
    assert job.succeeds().out.count("rc=-1") == 2


def test_an_endless_request_fails_the_job(anywhere):
    job = anywhere.run("-n", 1, "bash", "-c", "tr '\\0' x </dev/zero >&$PMI_FD; sleep 600")
    assert job.status != 0
    job.fails(job.status, "rank 0", "65536 bytes")


def test_a_daemon_of_another_version_is_named(cluster):
    (cluster.work / "greeting").write_bytes(wire.greeting(daemon=1, version=999))
    cluster.wrap_daemons(f"cat {cluster.work}/greeting; exec cat >/dev/null")
    job = cluster.run("-H", "node2", "true")
    job.fails(125, "node2", "version 999", wire.VERSION, "install the same Bugle")


def as_guest(site, guest, *argv, claiming_root=False):
    """On node1. In a user namespace, the guest's programs believe and say that they are root."""
    namespaces = ["nsenter", "-t", site.testbed.holder("node1").name, "--net", "--mount", "--ipc"]
    return site.command(namespaces, guest.prefix, ["unshare", "-r"] if claiming_root else [], argv)


@pytest.mark.parametrize("claiming_root", [False, True], ids=["honest", "claiming-root"])
def test_another_user_cannot_join_through_pmix(cluster, guest, pmix_client, claiming_root):
    """Not even with all the variables of a rank that has yet to join."""
    job = cluster.start("-H", "node1", sh('env | grep ^PMIX_; echo ready; read _; exec "$0"'),
                        pmix_client)
    job.wait_for("ready")
    variables = [line for line in job.lines if line.startswith("PMIX_")]
    intruder = as_guest(cluster, guest, "env", variables, guest.copy(pmix_client),
                        claiming_root=claiming_root)
    assert intruder.status == 1 and "init: " in intruder.err, str(intruder)
    job.close_input()
    assert [rank["right"] for rank in records(job.succeeds())] == ["1"]


@pytest.mark.parametrize("library", ["ompi4", "ompi5", "mpich5"])
def test_another_user_reads_no_file_and_no_name_of_the_job(cluster, guest, mpi, library):
    job = cluster.start("-H", "node1:2", sh('echo "name $PMIX_NAMESPACE"; exec "$0" hang'),
                        mpi("ending", library))
    job.wait_for("ready")
    name, _ = job.wait_for(r"name (\S+)\n", 2)
    seen = as_guest(cluster, guest, sh("""
        find /run/tmp /dev/shm -mindepth 1 -printf '%p\n' -readable -printf 'readable %p\n'
        cat /proc/[0-9]*/cmdline /proc/net/unix""")).out
    assert "/run/tmp/bugle." in seen
    assert "readable /run/" not in seen and "readable /dev/" not in seen and name not in seen
    job.process.terminate()
    job.finish()
