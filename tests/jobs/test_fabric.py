"""bugle-fabric, judged by an independent checker and by OpenSM."""

import json
import random
import re
import shutil
from functools import cache
from xml.etree import ElementTree

import pytest

from bench.fabric import check, opensm
from bench.fabric.generate import generate
from bench.peers import BUGLE, write_topology
from harness import need

FABRIC = BUGLE.with_name("bugle-fabric")
TORUS = "torus --dims 4x4x5 --hosts-per-switch 2 --fail-links 4"
TREE = "fattree --radix 8"
TREES = [TREE, "fattree --radix 12 --fail-links 30", "fattree --levels 3 --radix 6",
         "fattree --levels 3 --radix 8 --fail-links 25"]
OTHERS = [TORUS, "dragonfly --group-size 4 --global-links 2 --fail-links 5",
          "random --switches 50 --degree 4 --hosts-per-switch 2"]


@cache
def topology(shape):
    return generate(shape.split())


def run(site, *arguments, **settings):
    return site.command(FABRIC, *arguments, **settings)


def route(site, shape, *options):
    site.write("topo", topology(shape))
    job = run(site, "route", "topo", "--lfts", "lfts", "--vl-map", "map", "--json", options)
    if "which this build left out" in job.err:
        need("metis", False)
    return json.loads(job.succeeds().out)


def checked(site):
    return check.check(site.work / "topo", site.work / "lfts", site.work / "map")


def assert_refused(job, *facts, status=2):
    progress = r"(bugle-fabric: [\w ]+ \d+%\n)*"  # which a slow run shows first
    assert job.status == status, str(job)
    assert re.fullmatch(progress + r"bugle-fabric: .*\n", job.err), str(job)
    assert all(fact in job.err for fact in facts), str(job)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("lanes", [1, 4])
@pytest.mark.parametrize("shape", TREES + OTHERS)
def test_nue_passes_the_independent_check(local, shape, lanes):
    report, theirs = route(local, shape, "--engine", "nue", "--vls", lanes), checked(local)
    assert check.is_sound(theirs) and report["vls"] == theirs["vls"] == lanes
    assert report["max_load"] == theirs["max_load"]
    assert report["mean_hops"] == pytest.approx(theirs["mean_hops"])


@pytest.mark.parametrize("shape", TREES)
def test_ftree_is_chosen_for_trees_and_connects_their_roots(local, shape):
    assert route(local, shape, "--connect-roots")["engine"] == "ftree"
    assert check.is_sound(checked(local))


def test_roots_stay_apart_unless_asked(local):
    assert route(local, TREE)["max_load"] == 28
    assert checked(local)["unreachable_pairs"] == 4 * 3
    run(local, "verify", "topo", "--lfts", "lfts").succeeds()
    assert run(local, "verify", "topo", "--lfts", "lfts", "--strict").status == 1


def test_engines_are_components(local):
    assert route(local, TORUS)["engine"] == "nue"
    assert route(local, TREE, "--mca", "fabric_nue_priority", 99)["engine"] == "nue"
    (local.home / ".bugle").mkdir()
    (local.home / ".bugle/mca-params.conf").write_text("routed = radix\nfabric = ^ftree\n")
    assert route(local, TREE)["engine"] == "nue"
    local.run("-n", 1, "true", env={"BUGLE_MCA_fabric_nue_vls": "2"}).succeeds()
    info = json.loads(local.command(BUGLE.with_name("bugle-info"), "--json").out)
    assert set(info["frameworks"]["fabric"]) == {"ftree", "nue"}
    assert info["parameters"]["fabric_nue_vls"]["value"] == "1"


def test_the_launcher_does_not_link_metis(local):
    assert "metis" not in local.command("ldd", BUGLE).succeeds().out


def test_the_order_of_the_records_does_not_change_the_tables(local):
    route(local, TORUS, "--vls", 3)
    local.write("reversed", "\n\n".join(reversed(topology(TORUS).split("\n\n"))))
    run(local, "route", "reversed", "--vls", 3, "--lfts", "again").succeeds()
    assert (local.work / "again").read_text() == (local.work / "lfts").read_text()


@pytest.mark.parametrize("options, facts", [
    (["--engine", "ftree"], ["ftree: the fabric is no fat tree", "ring of odd length"]),
    (["--engine", "neu"], ["--engine", "did you mean nue"]),
    (["--vls", 16], ["--vls", "15"]),
    (["--vl-map", "absent/map"], ["absent/map", "No such file"]),
    (["--vl-map", "topo"], ["topo is named twice"]),
    (["--vl-map", ""], ["--vl-map", "empty"]),
    (["--mcast", "topo"], ["topo:6", "multicast LID"]),
    (["--mca", "routed", "radix"], ["routed", "not for bugle-fabric"]),
])
def test_bad_input_leaves_the_old_tables(local, options, facts):
    local.write("topo", topology(TORUS))
    old = local.write("lfts", "old")
    assert_refused(run(local, "route", "topo", "--lfts", "lfts", options), *facts)
    assert names_in(local.work) == ["lfts", "topo"] and old.read_text() == "old"


def test_a_failed_write_leaves_no_file(local):
    local.write("topo", topology(TORUS))
    job = local.command("prlimit", "--fsize=100000", FABRIC, "route", "topo", "--lfts", "lfts",
                        "--vl-map", "map")
    assert_refused(job, "cannot write lfts", status=125)
    assert names_in(local.work) == ["topo"]


def test_outputs_may_be_links_and_pipes(local):
    local.write("topo", topology(TREE))
    (local.work / "link").symlink_to(local.write("real", "old"))
    job = run(local, "route", "topo", "--lfts", "link", "--vl-map", "/dev/stdout").succeeds()
    assert job.out.startswith("1 0\n2 0\n")
    assert (local.work / "real").read_text().startswith("Unicast lids")


def test_a_link_may_lead_to_a_file_that_is_yet_to_be(local):
    local.write("topo", topology(TREE))
    (local.work / "link").symlink_to("real")
    run(local, "route", "topo", "--lfts", "link").succeeds()
    assert (local.work / "real").read_text().startswith("Unicast lids")


def test_standard_output_is_appended_to_and_not_replaced(local):
    local.write("topo", topology(TREE))
    log = local.write("log", "earlier\n")
    local.shell(f"{FABRIC} route topo --lfts lfts --vl-map /dev/stdout >>log").succeeds()
    assert re.fullmatch(r"earlier\n1 0\n.*verdict: passed\n", log.read_text(), re.DOTALL)


def test_progress_with_standard_error_closed(local):
    route(local, TREE)
    local.shell(f"{FABRIC} route topo --lfts again --progress-after 0 2>&-").succeeds()
    assert (local.work / "again").read_text() == (local.work / "lfts").read_text()


def test_progress_goes_to_standard_error(local):
    local.write("topo", topology(TREE))
    job = run(local, "route", "topo", "--lfts", "lfts", "--json", "--progress-after", 0)
    assert re.match(r"bugle-fabric: routing \d+%\n", job.err) and json.loads(job.out)["passed"]


def test_verify_prints_the_credit_loop_of_tables_without_their_lanes(local):
    route(local, TORUS, "--vls", 4)
    run(local, "verify", "topo", "--lfts", "lfts", "--vl-map", "map", "--strict").succeeds()
    job = run(local, "verify", "topo", "--lfts", "lfts")
    loop = job.out.partition("credit loop on VL 0:")[2].partition("with switches")[0]
    steps = re.findall(r'"(\S+)" \(0x\w+\) port \d+ -> "(\S+)"', loop)
    assert job.status == 1 and len(steps) >= 4
    assert [to for _, to in steps] == [start for start, _ in steps[1:] + steps[:1]]


@pytest.mark.parametrize("seed", range(8))
def test_verify_and_the_checker_agree_on_broken_tables(local, seed):
    route(local, TORUS, "--vls", 2, "--mca", "fabric_nue_searches", 1)
    lines, rng = (local.work / "lfts").read_text().splitlines(), random.Random(seed)
    for at in rng.sample([at for at, line in enumerate(lines) if line[:2] == "0x"], 4 << seed):
        lines[at] = f"{lines[at][:6]} {rng.randrange(9)}"
    local.write("lfts", "\n".join(lines))
    job = run(local, "verify", "topo", "--lfts", "lfts", "--vl-map", "map", "--json", "--strict")
    ours, theirs = json.loads(job.out), checked(local)
    assert job.status == 1 and not check.is_sound(theirs)
    assert ours["between_hosts"]["unreachable_pairs"] == theirs["unreachable_host_pairs"]
    assert ours["with_switches"]["unreachable_pairs"] == theirs["unreachable_pairs"]
    for figure in "lids_with_forwarding_loops", "max_load", "mean_hops":
        assert ours[figure] == pytest.approx(theirs[figure])


def test_multicast_trees_are_reported(local):
    local.write("groups", "0xc001 13 17 44  # on three leaves\n")
    [tree] = route(local, TREE, "--mcast", "groups")["multicast"]
    assert (tree["mlid"], tree["depth"]) == (0xC001, 1)
    assert tree["ports"].pop(tree["root"]) == [1, 2, 8]
    assert sorted(tree["ports"].values()) == [[1, 5], [1, 5], [4, 5]]


def test_a_drawing_shows_names_as_text_and_every_cables_load(local):
    need("graphviz", shutil.which("dot"))
    route(local, TREE)
    name = r'a\N "b" &amp; <c>'
    local.write("topo", topology(TREE).replace("leaf0", name))
    local.command("env", "--ignore-signal=CHLD", FABRIC, "draw", "topo", "--lfts", "lfts",
                  "-o", "picture.svg").succeeds()
    picture = ElementTree.parse(local.work / "picture.svg")
    texts = [text.text for text in picture.iterfind(".//{*}text")]
    assert name in texts and texts.count("28") == 32
    assert run(local, "draw", "topo").succeeds().out.count(" -- ") == 32
    assert_refused(local.command("env", "PATH=/absent", FABRIC, "draw", "topo", "-o", "other.png"),
                   "install Graphviz", status=127)


def entries_of(path):
    """By switch GUID, the LIDs and their ports."""
    tables = re.split(r"Unicast lids.*? guid (0x\w+)", path.read_text())[1:]
    return {guid: re.findall(r"(?m)^(0x\w+) (\d+)", table)
            for guid, table in zip(tables[::2], tables[1::2])}


@pytest.fixture
def on_ibsim(local, tmp_path):
    need("opensm", opensm.is_available())
    return lambda: opensm.simulated(local.work / "topo", tmp_path)


@pytest.mark.parametrize("options", [[], ["--connect-roots", "--port-guids"], ["--engine", "nue"]])
def test_opensm_loads_the_tables_unchanged(local, on_ibsim, options):
    route(local, "fattree --levels 3 --radix 4 --fail-links 10", options)
    with on_ibsim() as subnet:
        subnet.sweep("file", "-U", str(local.work / "lfts"))
    assert entries_of(subnet.tables) == entries_of(local.work / "lfts") != {}


def test_opensm_gives_each_destination_the_service_level_of_its_lane(local, on_ibsim):
    route(local, "torus --dims 4x4 --hosts-per-switch 1", "--vls", 4, "--qos-policy", "qos")
    lanes = check.read_vl_map(local.work / "map")
    samples = {lane: lid for lid, lane in lanes.items()} | {lanes[1]: 1}
    with on_ibsim() as subnet, subnet.managed("file", "-U", str(local.work / "lfts"),
                                              "-Q", "-Y", str(local.work / "qos")):
        assert [subnet.service_level(17, samples[lane]) for lane in range(4)] == [0, 1, 2, 3]


def test_verify_finds_the_credit_loop_in_opensms_minhop(local, on_ibsim):
    local.write("topo", topology("torus --dims 5 --hosts-per-switch 1"))
    with on_ibsim() as subnet:
        subnet.sweep("minhop")
    job = run(local, "verify", "topo", "--lfts", subnet.tables, "--json")
    hosts = json.loads(job.out)["between_hosts"]
    assert job.status == 1 and hosts["unreachable_pairs"] == 0
    assert len(hosts["credit_loops"][0]["channels"]) == 5


@pytest.fixture
def planning(local):
    """Four hosts on each leaf: node1 to node4, node5 to node8, and so on."""
    local.write("topo", topology(TREE))
    local.options += ["--topology", write_topology(local.work / "host.xml", "core:2 pu:1"),
                      "--mca", "rmaps_fabric_topology", "topo"]
    return local


def test_hosts_under_one_switch_get_neighbouring_ranks(planning):
    hosts = ["-H", "node5:2,node1,NODE6.example.org,node2", "-n", 5, "true"]
    plan = planning.plan(hosts)
    assert [rank["host"].lower()[:5] for rank in plan["ranks"]] == [
        "node5", "node5", "node6", "node1", "node2"]
    assert plan["neighbour_hops"] == {"with_topology": 0.5, "without_topology": 1.5}
    assert "0.5 with the fabric's topology, 1.5 without" in planning.run("--dry-run", hosts).out


def test_hosts_that_the_topology_lacks_come_last(planning):
    job = planning.run("--dry-run", "--json", "-H", "stranger,node1", "-n", 2, "true")
    job.fails(0, "topo", "stranger")
    assert [rank["host"] for rank in json.loads(job.out)["ranks"]] == ["node1", "stranger"]


def test_a_topology_that_is_cut_short_starts_nothing(planning):
    planning.write("topo", topology(TREE)[:2000])
    planning.run("-n", 1, "true").fails(2, "topo", "ibnetdiscover")


def test_a_job_runs_in_the_fabrics_order(cluster):
    cluster.write("topo", topology(TREE))
    job = cluster.run("--mca", "rmaps_fabric_topology", "topo", "-H", "node1,node5,node2", "-n", 3,
                      "sh", "-c", "echo $BUGLE_RANK $(hostname)")
    assert job.succeeds().lines == ["0 node1", "1 node2", "2 node5"]
