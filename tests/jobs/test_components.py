"""Components that are built outside Bugle, and loaded through mca_component_path."""

import json
import shutil
import subprocess

import pytest

from bench.peers import ROOT
from harness import assert_greeted
from outside import INFO, PREFIX, SOURCES, actor_in, assert_acted, build

EXAMPLES = PREFIX / "examples/component"


@pytest.fixture
def oracle(built):
    return build(SOURCES / "oracle.cpp", built / "oracle.so", "bugle-component", "-shared")


def shared_object(site, name, code):
    subprocess.run(["gcc", "-shared", "-fPIC", site.write("code.c", code), "-o", site.work / name],
                   check=True)


def test_the_example_routes_a_job_across_hosts(cluster, mpi):
    build(ROOT / "examples/component/racks.cpp", cluster.work / "racks.so", "bugle-component",
          "-shared")
    cluster.spread(7).options += ["--mca", "routed", "racks", "--mca", "routed_racks_size", 3,
                                  "--mca", "mca_component_path", "."]
    assert cluster.plan("-n", 7, "true")["components"]["routed"] == "racks"
    assert_greeted(cluster.run("-n", 7, mpi("hello")), cluster.hosts_of(7))


def test_its_shape_and_parameters_are_like_any_others(local):
    env = {"BUGLE_MCA_mca_component_path": f"{EXAMPLES}:{EXAMPLES}/racks.so"}
    inventory = json.loads(local.command(INFO, "--json", env=env).succeeds().out)
    assert inventory["frameworks"]["routed"]["racks"]["priority"] == 5
    job = local.command(INFO, "--json", "--routes", 65, "--mca", "routed_racks_priority", 99,
                        env=env)
    routes = json.loads(job.succeeds().out)
    assert (routes["component"], routes["max_hops"], routes["max_links"]) == ("racks", 4, 16)
    local.run("--mca", "routed_racks_size", 0, "true", env=env).fails(2, "routed_racks_size")


def test_an_ess_component_serves_libbugle_and_bugle_info(local, built, oracle):
    env = {"BUGLE_MCA_mca_component_path": f"{EXAMPLES}:{oracle}"}
    job = local.command(INFO, "--self", env=env)
    assert job.status == 2 and "the oracle needs ess_oracle_host" in job.err, str(job)
    env["BUGLE_MCA_ess_oracle_host"] = "delphi"
    assert "host=delphi" in local.command(INFO, "--self", env=env).succeeds().out
    assert_acted(local.command(actor_in(built), env=env), "oracle", ["delphi"])


def test_another_version_is_refused_by_name(local):
    shared_object(local, "old.so", 'const char* bugle_component_version(void) { return "0.0.7"; }')
    local.run("--mca", "mca_component_path", ".", "true").fails(2, "old.so", "0.0.7")


def test_other_faults_are_named(local):
    def refusal(path):
        return local.run("--mca", "mca_component_path", path, "true")

    shared_object(local, "plain.so", "int nothing;")
    refusal("plain.so").fails(2, "plain.so", "not a Bugle component")
    refusal(local.write("text.so", "words")).fails(2, "text.so", "cannot load")
    refusal("nowhere").fails(2, "nowhere", "mca_component_path")
    shutil.copy(EXAMPLES / "racks.so", local.work / "copy.so")
    refusal(f"{EXAMPLES}:copy.so").fails(2, "copy.so", "racks")
