#include "tests/launcher/rmaps/plan.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <system_error>

#include "launcher/options/request.hpp"
#include "runtime/error.hpp"
#include "runtime/os/hwloc.hpp"
#include "runtime/text/words.hpp"

namespace bugle::rmaps {
namespace {

Topology load(const std::string& name) {
  if (name.ends_with(".xml")) {
    return os::Hwloc::from_xml_file(TEST_SOURCE_DIR "/topologies/" + name).summary();
  }
  setenv("HWLOC_SYNTHETIC", name.c_str(), 1);
  Topology topology = os::Hwloc::of_this_host(false).summary();
  unsetenv("HWLOC_SYNTHETIC");
  return topology;
}

}  // namespace

const Topology& topology_of(const std::string& name) {
  static std::map<std::string, Topology> loaded;
  if (!loaded.contains(name)) loaded.emplace(name, load(name));
  return loaded.at(name);
}

Plan::Plan(const std::vector<std::string>& words, const std::vector<std::string>& topologies,
           Environment environment)
    : environment_(std::move(environment)),
      problem_{&allocation_, &policy_, {}, {}, &environment_} {
  std::vector<std::string> line{"bugle"};
  line.insert(line.end(), words.begin(), words.end());
  const options::Request request = options::parse(line, environment_, "/nonexistent");
  policy_ = read_policy(request.placement, request.settings);

  std::vector<ras::HostSources> sources;
  for (const options::AppRequest& app : request.apps) {
    sources.push_back(app.hosts.empty() ? ras::HostSources{policy_.hosts_named} : app.hosts);
    problem_.ranks.push_back(app.ranks);
  }
  allocation_ = ras::allocate(sources, request.settings, environment_, ras::Resolve::no);
  for (std::size_t host = 0; host < allocation_.hosts.size(); ++host) {
    problem_.topologies.push_back(&topology_of(topologies[std::min(host, topologies.size() - 1)]));
  }
  mapped_ = place(problem_, request.settings);

  std::vector<std::size_t> seated(allocation_.hosts.size());
  for (const HostIndex host : placement().host_of_rank) {
    const Layout& layout = placement().layouts.at(placement().layout_of_host.at(host));
    seats_.push_back(&layout.seats.at(seated[host]++));
  }
}

const std::string& Plan::host(Rank rank) const {
  return allocation_.hosts[placement().host_of_rank.at(rank)].name;
}

std::vector<std::string> words_of(const std::string& line) {
  return text::split(line + " true", " ");
}

std::string placed(const std::string& line, const std::vector<std::string>& topologies) try {
  const Plan plan(words_of(line), topologies);
  std::string text;
  for (Rank rank = 0; rank < plan.size(); ++rank) {
    const CpuSet& cpus = plan.seat(rank).cpus;
    text += (rank == 0 ? "" : " ") + plan.host(rank);
    if (!cpus.empty()) text += ":" + text::format_ranges(cpus);
  }
  return text;
} catch (const Error& error) {
  if (error.status() != status::bad_input) throw;
  return error.what();
}

std::string file_with(const std::string& content) {
  const int file = memfd_create("input", MFD_CLOEXEC);
  if (write(file, content.data(), content.size()) != std::ssize(content)) {
    throw std::system_error(errno, std::generic_category(), "cannot write a test's file");
  }
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace bugle::rmaps
