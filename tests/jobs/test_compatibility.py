"""Bugle in the place of mpirun and mpiexec."""

import re

import pytest

from bench.peers import BUGLE, OMPI4, ROOT, YIELD
from harness import assert_greeted, need

FIND_MPI = f"""
cmake_minimum_required(VERSION 3.20)
project(Hello C)
find_package(MPI REQUIRED)
add_executable(hello {ROOT}/examples/hello.c)
target_link_libraries(hello MPI::MPI_C)
enable_testing()
add_test(NAME hello COMMAND ${{MPIEXEC_EXECUTABLE}} ${{MPIEXEC_NUMPROC_FLAG}} 4
         ${{MPIEXEC_PREFLAGS}} $<TARGET_FILE:hello> ${{MPIEXEC_POSTFLAGS}})
set_tests_properties(hello PROPERTIES PASS_REGULAR_EXPRESSION "rank=3 size=4 sum=6")
"""


@pytest.mark.parametrize("name, count", [("mpirun", "-np"), ("mpiexec", "-n")])
def test_a_link_by_another_name(anywhere, mpi, name, count):
    anywhere.launcher = anywhere.home / name
    anywhere.launcher.symlink_to(BUGLE)
    assert_greeted(anywhere.run(count, 2, mpi("hello"), env=YIELD), anywhere.hosts_of(2))


def test_a_cmake_project_passes_ctest(local):
    need("ompi4", OMPI4.installed)
    local.write("CMakeLists.txt", FIND_MPI)
    job = local.shell(f"""
        cmake -S . -B build -G Ninja -DMPIEXEC_EXECUTABLE={BUGLE} &&
        cmake --build build && ctest --test-dir build --verbose""", limit=120).succeeds()
    assert f"Test command: {BUGLE} " in job.out
    assert "100% tests passed" in job.out


def test_a_hydra_command_line(cluster):
    job = cluster.run("-hosts", "node1,node2", "-ppn", 2, "-np", 5, "-l", "hostname").succeeds()
    assert job.lines == [f"[{rank}] node{host}" for rank, host in enumerate("11221")]


@pytest.mark.parametrize("variable", ["OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent",
                                      "BUGLE_MCA_plm_ssh_agent"])
def test_the_agent_from_the_environment(head, variable):
    agent = head.script("agent", f'touch {head.work}/used; exec {head.testbed.agent} "$@"')
    job = head.run("-H", "node3", "hostname", env={variable: str(agent)})
    assert (job.status, job.out) == (0, "node3\n")
    assert (head.work / "used").exists()


def test_ortes_name_for_oversubscription(local):
    job = local.run("--mca", "rmaps_base_oversubscribe", 1, "-H", "localhost:1", "-n", 3, "echo")
    assert (job.status, job.out) == (0, "\n" * 3)


def test_ortes_name_for_a_flat_launch(head):
    log = head.work / "logins"
    agent = head.script("agent", f'hostname >>{log}; exec {head.testbed.agent} "$@"')
    job = head.spread(6).run("--mca", "plm_rsh_agent", agent, "--mca", "plm_rsh_no_tree_spawn", 1,
                             "-n", 6, "true", env={"BUGLE_MCA_plm_ssh_fan_out": "2"})
    assert (job.status, log.read_text()) == (0, "node0\n" * 6)


def test_an_orte_parameter_that_bugle_does_not_need_gets_a_note(local):
    job = local.run("--mca", "orte_keep_fqdn_hostnames", 0, "-n", 1, "echo", "ran")
    assert (job.status, job.out) == (0, "ran\n")
    [note] = job.messages
    assert "orte_keep_fqdn_hostnames" in note


def test_the_librarys_parameters_reach_the_ranks(anywhere):
    ranks = anywhere.probe("--mca", "btl", "self,tcp", "--mca", "coll_tuned_priority", 7, "-n", 2)
    assert [(seen["env"]["OMPI_MCA_btl"], seen["env"]["OMPI_MCA_coll_tuned_priority"])
            for seen in ranks] == [("self,tcp", "7")] * 2


def test_timing(anywhere):
    job = anywhere.run("--timing", "-n", 2, "echo", "ran")
    assert (job.status, job.lines) == (0, ["ran"] * 2)
    assert len(re.findall(r"\d ?ms\b", job.err)) >= 3


def test_help_fits_two_screens(local):
    text = local.run("--help").succeeds().out
    assert "bugle -n" in text
    assert text.count("\n") <= 100


def test_version(local):
    assert re.search(r"(?i)bugle\)? \d+\.\d+", local.run("--version").succeeds().out)
