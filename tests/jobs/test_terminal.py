"""Bugle in a terminal, under a shell with job control."""

import shutil
import signal
import sys

from bench import procfs
from harness import need, sh
from job import wait_until


def interactive_shell(site):
    shell = site.spawn("env", "PS1=shell> ", "bash", "--norc", "--noediting", "-i", terminal=True)
    shell.wait_for("shell> ")
    return shell


def leave(shell):
    """The last command's status."""
    shell.type("exit $?\n")
    return shell.finish().status


def test_ctrl_z_and_fg(anywhere):
    shell = interactive_shell(anywhere)
    shell.type(anywhere.line("-n", 2, sh("echo pid $$; exec sleep 600")) + "\n")
    ranks = [int(pid) for pid in shell.wait_for(r"pid (\d+)\s", 2)]
    shell.type("\x1a")
    shell.wait_for("Stopped")
    shell.wait_for("shell> ", 2)  # Ctrl-C discards what the terminal has yet to show
    wait_until(lambda: all(procfs.status(pid, "State") == "T" for pid in ranks))
    shell.type("fg\n")
    wait_until(lambda: all(procfs.status(pid, "State") == "S" for pid in ranks))
    shell.type("\x03")
    shell.wait_for("shell> ", 3)
    assert leave(shell) == 130


def test_a_background_job_does_not_stop_on_terminal_input(anywhere):
    anywhere.gate()
    shell = interactive_shell(anywhere)
    shell.type(anywhere.line("-n", 1, sh("echo pid $$; read _ <gate")) + " & wait $!\n")
    shell.wait_for(r"pid \d+")
    shell.type("echo status $?\n")
    anywhere.shell("echo >gate")
    assert shell.wait_for(r"status (\d+)\s") == ["0"]
    assert leave(shell) == 0


def test_a_background_job_reads_once_it_is_in_the_foreground(anywhere):
    shell = interactive_shell(anywhere)
    shell.type(anywhere.line("-n", 1, sh("echo pid $$; read n; echo twice $((2 * n))")) + " &\n")
    shell.wait_for(r"pid \d+")
    shell.type("jobs\n")
    assert shell.wait_for("Running|Stopped") == ["Running"]
    shell.type("fg\n21\n")
    shell.wait_for("twice 42")
    shell.wait_for("shell> ", 4)
    assert leave(shell) == 0


def test_python_is_usable(anywhere):
    job = anywhere.start("-n", 1, sys.executable, "-q", terminal=True)
    job.wait_for(">>> ")
    job.type("print('answer', 6 * 7)\n")
    job.wait_for("answer 42")
    job.wait_for(">>> ", 2)
    job.type("\x04")
    job.succeeds()


def test_typing_ahead_is_left_for_the_shell(local):
    local.gate()
    shell = interactive_shell(local)
    shell.type(local.line("-n", 2, sh("echo pid $$; [ $BUGLE_RANK = 0 ] || read _ <gate")) + "\n")
    shell.wait_for(r"pid \d+", 2)
    shell.type("echo answer $((6 * 7))\n")
    local.shell("echo >gate")
    shell.wait_for("answer 42")
    assert leave(shell) == 0


def test_ctrl_c_reaches_each_rank_once_and_ends_a_loop(local):
    count = local.write("count.py", """if True:
        import os, signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        os.write(1, b"pid %d\\n" % os.getpid())
        signal.sigwait([signal.SIGINT])
        print("twice" if signal.sigtimedwait([signal.SIGINT], 0.3) else "once")""")
    line = local.line("-n", 2, sys.executable, count)
    job = local.spawn("bash", "-c", f"for i in 1 2; do {line}; echo next; done", terminal=True)
    job.wait_for(r"pid \d+", 2)
    job.type("\x03")
    assert job.finish().out.count("once") == 2
    assert "next" not in job.out


def test_a_signal_reaches_the_children_of_a_rank_on_the_terminal(local):
    inner = "trap 'echo saved; exit' TERM; sh -c 'echo ready; exec sleep 600' & wait"
    job = local.start("-n", 1, "sh", "-c", 'trap : TERM; sh -c "$0"', inner, terminal=True)
    job.wait_for("ready")
    job.signal(signal.SIGTERM)
    assert job.finish().status == 143
    assert "saved" in job.out


def test_a_rank_that_is_stopped_for_using_the_terminal_fails_the_job(local):
    job = local.start("-n", 2, sh("[ $BUGLE_RANK = 0 ] || read _ </dev/tty"), terminal=True)
    assert job.finish().status == 128 + signal.SIGTTIN
    assert "rank 1" in job.out


def test_gdb_is_usable(local, mpi):
    need("gdb", shutil.which("gdb"))
    job = local.start("-n", 1, "gdb", "-q", "-nx", mpi("hello"), terminal=True,
                      env={"DEBUGINFOD_URLS": ""})
    for prompts, command in enumerate(["break main", "run", "continue", "quit"], 1):
        job.wait_for(r"\(gdb\) ", prompts)
        job.type(f"{command}\n")
    assert "Breakpoint 1, " in job.succeeds().out
    assert "rank=0 size=1" in job.out


def slow_login_to_node2(head, wait):
    agent = head.script("agent", f"""
        for word; do [ "$word" != node2 ] || {wait}; done
        exec {head.testbed.agent} "$@" """)
    return ["--mca", "plm_ssh_agent", agent, "-H", "node1,node2", "true"]


def test_a_slow_launch_shows_the_hosts_that_it_awaits(head):
    job = head.start(slow_login_to_node2(head, f"read _ <{head.gate()}"), terminal=True)
    job.wait_for("node2")
    assert job.elapsed > 2
    job.wait_for(r"bugle: (?!.*node1).*node2.*\n")  # a later note, if node1 was slow as well
    head.shell("echo >gate")
    assert job.finish().status == 0


def test_a_slow_launch_is_silent_without_a_terminal(head):
    job = head.run(slow_login_to_node2(head, "sleep 3")).succeeds()
    assert job.seconds > 3
    assert job.out + job.err == ""
