"""Networks and logins as sites really have them. None needs an option."""

import pytest

from bench.peers import CLUSTER_LIBRARIES, LIBRARIES
from harness import assert_greeted, records, sh
from job import wait_until
from outside import PREFIX

NETWORKS = {"--docker": "10.77.0.", "--ipv6": "fd00:77::"}
REFUSALS = {"dropped": "drop", "rejected": "reject with tcp reset"}

# A cluster wider than the fan-out, in small.
DEEP = ["--mca", "plm_ssh_fan_out", 2]


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
@pytest.mark.parametrize("network", NETWORKS)
def test_mpi_finds_the_real_network(own_cluster, mpi, network, library):
    job = own_cluster(2, network).run("-H", "node1:2,node2:2", mpi("hello", library),
                                      env=LIBRARIES[library].testbed_environment)
    assert_greeted(job, ["node1", "node1", "node2", "node2"])


@pytest.mark.parametrize("network", NETWORKS)
def test_daemons_link_over_the_real_network(own_cluster, network):
    """The second daemon has no ssh connection to the launcher, and must call it."""
    site = own_cluster(2, network)
    job = site.start("--mca", "plm_ssh_fan_out", 1, "--mca", "routed", "direct", "--stdin", "all",
                     "-H", "node1,node2", sh("echo ready; cat"))
    job.wait_for("ready", 2)

    def is_linked():
        sockets = site.testbed.call("agent", "node2", "ss -Htnp state established")
        return any(NETWORKS[network] in line and '"bugled"' in line
                   for line in sockets.splitlines())
    wait_until(is_linked)
    job.close_input()
    job.succeeds()


def assert_keys_cross(site, pmix_client, *options):
    job = site.spread(4).run(DEEP, options, "-n", 4, pmix_client)
    assert [rank["right"] for rank in records(job.succeeds())] == ["4"] * 4


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_firewall_lets_only_ssh_through(own_cluster, pmix_client, refusal):
    site = own_cluster(4)
    site.testbed.call("firewall", "tcp flags syn / syn,ack tcp dport != 22", REFUSALS[refusal])
    assert_keys_cross(site, pmix_client)
    job = site.run(DEEP, "--stdin", 3, "-n", 4, sh('sed "s/^/$BUGLE_RANK /"'), input="hello\n")
    assert job.succeeds().out == "3 hello\n"


@pytest.mark.parametrize("refusal", REFUSALS)
def test_only_the_head_reaches_the_hosts_ssh(own_cluster, pmix_client, refusal):
    site = own_cluster(4)
    site.testbed.call("firewall", "ip saddr != 10.77.0.1 tcp dport 22", REFUSALS[refusal])
    assert_keys_cross(site, pmix_client)


def test_only_the_head_has_the_users_ssh_key(head, pmix_client):
    agent = head.script("agent", f"""
        [ $(hostname) != node0 ] || exec {head.testbed.agent} "$@"
        echo "$1: Permission denied (publickey)." >&2; exit 255""")
    assert_keys_cross(head, pmix_client, "--mca", "plm_ssh_agent", agent)


def test_bugled_is_found_at_the_launchers_prefix(over_ssh):
    assert over_ssh.command("ssh", "node1", "command -v bugled").out == ""
    job = over_ssh.run("-H", "node1", sh("readlink /proc/$PPID/exe"))
    assert job.succeeds().out == f"{PREFIX}/bin/bugled\n"


def test_a_missing_bugled_is_named_with_the_cure(over_ssh):
    agent = over_ssh.script("agent", f"""
        exec {over_ssh.testbed.agent} "$1" unshare --mount {over_ssh.work}/hide "\\"$2\\"" """)
    over_ssh.script("hide", f'mount -t tmpfs tmpfs {PREFIX}/bin && exec sh -c "$1"')
    job = over_ssh.run("--mca", "plm_ssh_agent", agent, "-H", "node1", "true")
    job.fails(125, "node1", "install Bugle", "plm_prefix")


@pytest.mark.parametrize("shell", ["sh", "tcsh"])
def test_a_talkative_login(head, shell):
    prefix = head.work / "it's my apps! $HOME"
    prefix.symlink_to(PREFIX)
    login = head.script("login", f"""
        seq -f 'Welcome, line %g' 2000; printf 'Quota: \\377\\0 80%%'; echo 'No mail.' >&2
        exec {shell} -fc "$(cat {head.work}/command.$(hostname))" """)
    agent = head.script("agent", f"""
        printf %s "$2" >{head.work}/command.$1; exec {head.testbed.agent} $1 {login}""")
    job = head.run("--mca", "plm_ssh_agent", agent, "--mca", "plm_prefix", prefix, DEEP,
                   "-H", "node[1-4]", "hostname").succeeds()
    assert (job.lines, job.err) == (["node1", "node2", "node3", "node4"], "")


@pytest.mark.parametrize("host, option, words", [
    ("node1", "-p2222", "Connection refused"),
    ("nobody@node1", "", "Permission denied (password)"),
    ("node1", "-oGlobalKnownHostsFile=/dev/null", "Host key verification failed"),
], ids=["refused", "password", "unknown-key"])
def test_ssh_fails_with_no_terminal(over_ssh, host, option, words):
    """Without the testbed's own ssh_config, which forbids prompts."""
    arguments = f"-F /dev/null -oUserKnownHostsFile=/dev/null -oIdentityAgent=none {option}"
    job = over_ssh.run("--mca", "plm_ssh_args", arguments, "-H", host, "true")
    assert job.fails(125, "node1", words).err.count("\n") == 1
