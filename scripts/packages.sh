# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that each script needs, and the way to install them. To be sourced.

build_packages=(g++ cmake ninja-build pkg-config ccache libboost1.81-dev libhwloc-dev libpmix-dev
  libsodium-dev libcli11-dev libfmt-dev nlohmann-json3-dev libcereal-dev libfabric-dev libmetis-dev
  python3)
[[ $(uname -m) != x86_64 ]] || build_packages+=(libpsm2-dev)
packing_packages=(dpkg-dev file)
demo_packages=(openmpi-bin libopenmpi-dev)
job_packages=("${demo_packages[@]}" mpich libmpich-dev iproute2 hwloc-nox)
fabric_packages=(opensm ibsim-utils libopensm-dev libibumad-dev)
test_packages=("${job_packages[@]}" "${fabric_packages[@]}" graphviz infiniband-diags
  libgtest-dev libgmock-dev librapidcheck-dev python3-pytest
  python3-pytest-xdist tcsh nftables "${packing_packages[@]}" bash-completion environment-modules
  mandoc zsh)
sanitizer_packages=(clang-19 libclang-rt-19-dev llvm-19 lld)
bench_packages=("${job_packages[@]}" "${fabric_packages[@]}" python3 python3-matplotlib time)
peer_packages=("${job_packages[@]}" openssh-server openssh-client libpmi2-0-dev python3-mpi4py hpcc
  lammps lammps-examples gdb slurmctld slurmd slurm-client munge libpmi0-dev)
lint_packages=(git clang-format clang-tidy shellcheck flake8 mypy libpmi2-0-dev clang libclang-dev
  llvm-dev)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_debian_12() {
  grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# install_missing PACKAGE...: on other systems, where names differ, it only lists them.
install_missing() {
  local package missing=()
  if ! is_debian_12; then
    echo "This is not Debian 12. Make sure that you have the equivalents of: $*" >&2
    return
  fi
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq
  # RUNLEVEL=1 keeps the packages from starting their system services.
  as_root env RUNLEVEL=1 DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
