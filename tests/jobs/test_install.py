"""Bugle as it is shipped: the Debian package, the tarball, and a prefix that has been moved."""

import json
import os
import re
import subprocess

import pytest

from bench.peers import BUGLE, ROOT
from harness import assert_greeted
from outside import PREFIX

pytestmark = pytest.mark.unsanitized("what is shipped is the plain build")

PROGRAMS = ["bugle", "bugle-dvm", "bugle-fabric", "bugle-info", "bugled"]
LONG = {"limit": 120}

# Each host's changes go to its own /run, and end with it. The overlay hides the testbed's mounts.
INSTALL = """
for folder in etc usr var; do
  mkdir -p /run/upper/$folder /run/work/$folder
  mount -n -t overlay overlay /$folder \
    -o lowerdir=/$folder,upperdir=/run/upper/$folder,workdir=/run/work/$folder
done
mount -n --bind $TB_STATE/hosts /etc/hosts
mount -n --bind $TB_STATE/ssh /etc/ssh
dpkg --no-triggers --force-confnew --install {package}
echo 'guest:*:{uid}:{uid}::{home}:/bin/sh' >>/etc/passwd
"""

CONSUMER = f"""
cmake_minimum_required(VERSION 3.25)
project(Consumer CXX)
find_package(Bugle 0.1 REQUIRED)
add_executable(ring {ROOT}/examples/ring.cpp)
target_link_libraries(ring PRIVATE Bugle::bugle)
add_library(racks MODULE {ROOT}/examples/component/racks.cpp)
target_link_libraries(racks PRIVATE Bugle::component)
"""


def output(*argv):
    """With a wary umask, which must not get into the packages."""
    return subprocess.check_output(argv, text=True, timeout=300, umask=0o077)


def install(prefix):
    output("cmake", "--install", PREFIX, "--prefix", prefix)
    return prefix


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    output("cpack", "--config", PREFIX / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(scope="module")
def deb(packages):
    [package] = packages.glob("bugle_*.deb")
    return package


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefixes")
    return install(folder / "first").rename(folder / "moved")


def test_the_deb_runs_a_users_job_across_hosts(own_cluster, deb, guest, mpi):
    site = own_cluster(2)
    script = INSTALL.format(package=deb, uid=guest.uid, home=guest.folder)
    for host in "node0", "node1", "node2":
        site.command(site.testbed.agent, host, f"set -e; {script}", **LONG).succeeds()
    key = guest.copy(site.testbed.state / "ssh/user_key")
    os.chown(key, guest.uid, guest.uid)
    site.shell(f"echo 'plm_ssh_args = -i {key}' >>/etc/bugle-mca-params.conf").succeeds()
    site.launcher = [guest.prefix, "env", "-i", "-C", guest.folder, f"HOME={guest.folder}",
                     "PATH=/usr/bin", "TMPDIR=/run/tmp", "bugle"]
    site.spread(2)
    assert site.run("-n", 2, "id", "-u").succeeds().lines == [str(guest.uid)] * 2
    assert_greeted(site.run("-n", 4, guest.copy(mpi("hello"))), site.hosts_of(4))


def test_the_deb_depends_on_the_owner_of_each_library_that_is_linked(deb):
    linked = {library for program in PROGRAMS for library in re.findall(
        r"NEEDED +(\S+)", output("objdump", "-p", BUGLE.with_name(program)))}
    owners = output("dpkg-query", "--search", *(f"*-linux-gnu/{library}" for library in linked))
    depends = output("dpkg-deb", "--field", deb, "Depends")
    assert ({entry.split()[0] for entry in depends.split(",")}
            == {line.split(":")[0] for line in owners.splitlines()})


def test_the_deb_has_debians_layout_and_no_mpirun_on_the_path(deb, tmp_path):
    output("dpkg-deb", "--raw-extract", deb, tmp_path)
    assert (tmp_path / "DEBIAN/conffiles").read_text() == "/etc/bugle-mca-params.conf\n"
    assert sorted(os.listdir(tmp_path / "usr")) == ["bin", "include", "lib", "libexec", "share"]
    assert sorted(os.listdir(tmp_path / "usr/bin")) == PROGRAMS
    for program in PROGRAMS:
        assert (tmp_path / f"usr/share/man/man1/{program}.1.gz").exists()


def test_the_tarball_runs_where_it_is_unpacked(remote, packages):
    remote.command("tar", "-xf", list(packages.glob("*.tar.gz")), "--strip-components=1").succeeds()
    remote.launcher = remote.work / "bin/bugle"
    assert remote.run("-n", 2, "hostname").succeeds().lines == ["node1", "node2"]


def test_every_user_can_read_what_is_packed(deb, packages):
    listing = output("dpkg-deb", "--contents", deb)
    listing += output("tar", "-tvf", *packages.glob("*.tar.gz"))
    assert [line for line in listing.splitlines() if line[7] != "r"] == []


def test_no_program_looks_for_libraries_in_the_working_folder_or_the_build(moved):
    for program in (prefix / "bin" / name for prefix in (PREFIX, moved) for name in PROGRAMS):
        for path in re.findall(r"R(?:UN)?PATH +(.*)", output("objdump", "-p", program)):
            assert all(folder.startswith("/") and not folder.startswith(str(ROOT))
                       for folder in path.split(":")), f"{program}: {path}"


def test_a_moved_prefix_reads_its_own_settings_and_installing_again_keeps_them(local, tmp_path):
    prefix = install(tmp_path / "first").rename(tmp_path / "moved")
    (prefix / "etc/bugle-mca-params.conf").write_text("routed = radix\n")
    local.launcher = install(prefix) / "bin/bugle"
    assert local.plan("true")["components"]["routed"] == "radix"


@pytest.mark.parametrize("name", ["mpirun", "mpiexec"])
def test_the_links_work_once_they_are_on_the_path(remote, moved, mpi, name):
    assert sorted(os.listdir(moved / "bin")) == PROGRAMS
    remote.env["PATH"] = f"{moved}/libexec/bugle:{remote.env['PATH']}"
    remote.launcher = name
    assert_greeted(remote.run("-n", 2, mpi("hello")), remote.hosts)


def test_cmake_finds_both_libraries(local, moved):
    local.write("CMakeLists.txt", CONSUMER)
    local.shell(f"cmake -G Ninja -DCMAKE_PREFIX_PATH={moved} . && ninja", **LONG).succeeds()
    local.launcher = moved / "bin/bugle"
    job = local.run("-n", 2, "--mca", "mca_component_path", ".", "--mca", "routed", "racks", "ring")
    assert "rank 0 of 2 heard from rank 1" in job.succeeds().out


def test_the_module_leads_to_the_programs_and_pkg_config_to_the_library(local, moved):
    (local.work / "modules").mkdir()
    (local.work / "modules/bugle").symlink_to(moved / "share/bugle/modulefiles/bugle")
    job = local.shell(f"""
        source /usr/share/modules/init/bash; unset MANPATH
        module use $PWD/modules; module load bugle
        set -e; command -v bugle; echo $BUGLE_PREFIX; echo $MANPATH
        g++ {ROOT}/examples/ring.cpp -o ring $(pkg-config --cflags --libs bugle)
        bugle -n 2 ./ring""", **LONG)
    assert job.succeeds().out.splitlines()[:3] == [
        f"{moved}/bin/bugle", str(moved), f"{moved}/share/man:"]
    assert "rank 0 of 2 heard from rank 1" in job.out


def test_bugle_info_says_which_optional_libraries_the_build_has(local):
    info = BUGLE.with_name("bugle-info")
    inventory = json.loads(local.command(info, "--json").succeeds().out)
    transports = inventory["frameworks"].get("transport", {})
    present = {"libfabric": "ofi" in transports, "libpsm2": "hfi" in transports,
               "METIS": "libmetis" in output("ldd", BUGLE.with_name("bugle-fabric"))}
    text = local.command(info).succeeds().out
    for name, is_present in present.items():
        assert inventory["optional_libraries"][name]["built_with"] == is_present
        assert re.search(rf"{name} +built {'with' if is_present else 'without'} it", text)
