#include "fabric/command/drawing.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "fabric/engines/levels.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/os/spawn.hpp"

namespace bugle::fabric {
namespace {

// A description is a user's text, and Graphviz would read \N or &amp; in it as something else.
std::string escaped(std::string_view name) {
  std::string text;
  for (const char letter : name) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    if (letter == '&') text += "amp;";
  }
  return text;
}

// A tree's switches stand in rows. Graphviz places those of any other fabric.
std::vector<std::string> positions(const Fabric& fabric) {
  constexpr double inches_each = 2.5;
  std::vector<std::string> attributes(fabric.size());
  const Levels levels = find_levels(fabric);
  if (!levels.is_tree()) return attributes;
  std::map<std::uint32_t, double> in_row, placed;
  for (const auto level : levels.of_switch) ++in_row[level];
  const double width = inches_each * std::max(in_row[0], in_row[1]);
  for (const SwitchId id : fabric.switch_ids()) {
    const auto level = levels.of_switch[id];
    attributes[id] =
        fmt::format(", pos=\"{:.2f},{:.2f}!\"", (++placed[level] - 0.5) / in_row[level] * width,
                    level * std::max(width / 5, 4.0));
  }
  return attributes;
}

// From thin and blue for an idle cable to thick and red for the busiest.
std::string load_attributes(std::uint64_t load, std::uint64_t most, bool labelled) {
  const double share =
      static_cast<double>(load) / static_cast<double>(std::max(most, std::uint64_t{1}));
  return fmt::format(" [color=\"{:.3f} 0.9 0.85\", penwidth={:.2f}, {}=\"{}\"]", (1 - share) * 0.66,
                     0.5 + 3 * share, labelled ? "label" : "tooltip", load);
}

os::Descriptor file_in_memory(std::string_view text = "") {
  os::Descriptor file(::memfd_create("graphviz", MFD_CLOEXEC));
  if (!file || !os::write_all(file.get(), text)) throw os::system_failure("pass the drawing on");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

os::Command graphviz(const std::string& format) {
  const auto environment = read_environment(environ);
  return {.path = os::find_program("dot", value_of(environment, "PATH"), ""),
          .argv = {"dot", "-T" + format},
          .environment = os::as_block(environment),
          .heritage = os::own_heritage(),
          .process_group = ::getpgrp()};
}

std::string contents_of(const os::Descriptor& file) {
  ::lseek(file.get(), 0, SEEK_SET);
  return os::read_all(file.get());
}

}  // namespace

std::string as_dot(const Fabric& fabric, std::span<const std::uint64_t> loads) {
  constexpr std::size_t most_labelled = 200;
  std::string text =
      "graph fabric {\n  layout=neato; outputorder=edgesfirst; size=\"100,100\";\n"
      "  node [shape=box, style=filled, fillcolor=white];\n  edge [len=3, fontsize=9];\n";
  const auto most = loads.empty() ? 0 : std::ranges::max(loads);
  if (!loads.empty()) {
    text += fmt::format(
        "  label=\"Routes between hosts, in each cable's busier direction: "
        "blue is 0 and red is {}\";\n",
        most);
  }
  const auto places = positions(fabric);
  for (const SwitchId id : fabric.switch_ids()) {
    const Switch& each = fabric.switches()[id];
    text += fmt::format("  s{:x} [label=\"{}\\nLID {}, {} hosts\"{}];\n", each.guid,
                        escaped(each.name), each.lids.base, fabric.host_counts()[id], places[id]);
  }
  for (ChannelId id = 0; id < fabric.channels().size(); ++id) {
    const Channel& channel = fabric.channels()[id];
    if (channel.reverse < id) continue;
    text += fmt::format("  s{:x} -- s{:x}{};\n", fabric.switches()[channel.from].guid,
                        fabric.switches()[channel.to].guid,
                        loads.empty() ? ""
                                      : load_attributes(std::max(loads[id], loads[channel.reverse]),
                                                        most, loads.size() <= most_labelled));
  }
  return text + "}\n";
}

std::string render(const std::string& dot, const std::string& format) {
  const auto input = file_in_memory(dot), picture = file_in_memory(), errors = file_in_memory();
  const auto [pid, error, step] = os::spawn(
      graphviz(format),
      {{input.get(), STDIN_FILENO}, {picture.get(), STDOUT_FILENO}, {errors.get(), STDERR_FILENO}});
  if (error != 0) {
    throw Error(status::not_found,
                fmt::format("cannot run dot: {}; install Graphviz, or write a .dot file",
                            os::explain(error)));
  }
  int status = 0;
  if (::waitpid(pid, &status, 0) == pid && status == 0) return contents_of(picture);
  const auto complaint = contents_of(errors);
  throw runtime_failure("Graphviz failed: {}", complaint.substr(0, complaint.find('\n')));
}

}  // namespace bugle::fabric
