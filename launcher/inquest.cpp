#include "launcher/inquest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/text/words.hpp"

namespace bugle::launcher {

Inquest::Inquest(std::vector<std::string> daemon_names, Hosts asked)
    : names_(std::move(daemon_names)),
      first_job_(asked.empty() ? 0 : asked.begin()->first),
      awaited_(std::move(asked)) {}

void Inquest::on(DaemonId daemon, wire::HostState state) {
  awaited_[state.job].erase(daemon);
  states_[{state.job, daemon}] = std::move(state);
}

bool Inquest::is_complete() const {
  return std::ranges::all_of(awaited_, [](const auto& job) { return job.second.empty(); });
}

std::string Inquest::list(const Ranks& ranks) const {
  std::vector<std::string> items;
  for (auto [source, some] : ranks) {
    if (some.empty()) continue;
    std::ranges::sort(some);
    items.push_back(
        fmt::format("{}{} on {}", text::format_ranges(some),
                    source.first == first_job_ ? "" : fmt::format(" of job {}", source.first),
                    names_.at(source.second)));
  }
  return text::list_some(items);
}

std::string Inquest::running() const {
  Ranks all;
  for (const auto& [source, state] : states_) {
    for (const auto* some : {&state.outside, &state.at_work, &state.in_fence}) {
      all[source].insert(all[source].end(), some->begin(), some->end());
    }
  }
  return list(all);
}

std::string Inquest::findings() const {
  std::set<JobId> fenced;
  for (const auto& [source, state] : states_) {
    if (!state.in_fence.empty()) fenced.insert(state.job);
  }
  Ranks outside;
  Ranks behind;
  for (const auto& [source, state] : states_) {
    outside[source] = state.outside;
    if (fenced.contains(state.job)) behind[source] = state.at_work;
  }

  std::string report;
  const auto add = [&](std::string_view what, const std::string& who) {
    if (!who.empty()) report += fmt::format("; {}: {}", what, who);
  };
  add("not joined", list(outside));
  add("not reached the fence", list(behind));
  add("no answer from", text::list_some(silent_hosts()));
  return report + stacks();
}

std::vector<std::string> Inquest::silent_hosts() const {
  std::vector<std::string> silent;
  for (const auto& [job, daemons] : awaited_) {
    for (const auto daemon : daemons) silent.push_back(names_.at(daemon));
  }
  return silent;
}

std::string Inquest::stacks() const {
  std::map<std::string, Ranks> by_stack;
  for (const auto& [source, state] : states_) {
    for (const auto& [stack, ranks] : state.stacks) by_stack[stack][source] = ranks;
  }
  std::string paragraphs;
  for (const auto& [stack, ranks] : by_stack) {
    paragraphs += fmt::format("\n  stack of {}:", list(ranks));
    for (const auto& frame : text::split(stack, "\n")) paragraphs += "\n    " + frame;
  }
  return paragraphs;
}

}  // namespace bugle::launcher
