"""Holds a job on four testbed hosts at a chosen moment of its life."""

from job import wait_until

# The first host starts the second's daemon and relays for it, as the third does for the fourth.
ROLES = {"relay": 0, "leaf": 1}
CHILDREN = "sleep 600 & (setsid sleep 600 &)"
JOIN = "echo cmd=init pmi_version=1 pmi_subversion=1 >&$PMI_FD; read _ <&$PMI_FD"
FENCE = "echo cmd=barrier_in >&$PMI_FD"
RANKS = {
    "launch": "exec sleep 600",
    "fence": f"{CHILDREN}; {JOIN}; [ $BUGLE_RANK = 3 ] || {FENCE}; echo ready; wait",
    "running": f"trap '' TERM HUP; {CHILDREN}; echo ready; wait",
    "writing": "echo ready; while sleep 0.05; do echo more; done",
    "ending": f"{CHILDREN}; echo ready",
}


def hosts_with(victim, role):
    hosts = [host for host in ("node1", "node2", "node3", "node4") if host != victim]
    hosts.insert(ROLES[role], victim)
    return hosts


def start_at(site, moment, hosts, agent, *options):
    """A launch is held by the last host, whose login never ends."""
    if moment == "launch":
        agent = site.script("stalling", f"""
            [ "$1" != {hosts[-1]} ] || exec sleep 600
            exec {agent} "$@" """)
    keepers = len(site.pids("bugle-keeper"))
    job = site.start("--mca", "plm_ssh_agent", agent, "--mca", "plm_ssh_fan_out", 2, options,
                     "-H", ",".join(hosts), "bash", "-c", RANKS[moment])
    if moment == "launch":
        wait_until(lambda: len(site.pids("bugle-keeper")) >= keepers + len(hosts))
    else:
        job.wait_for("ready", len(hosts))
    return job
