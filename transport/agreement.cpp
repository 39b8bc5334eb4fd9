#include "transport/agreement.hpp"

#include <random>

#include "runtime/error.hpp"

namespace bugle::transport {
namespace {

std::string key(std::string_view name) { return fmt::format("bugle.transport.{}", name); }
std::string obstacle_key(const mca::ComponentEntry& component) {
  return key(fmt::format("without.{}", component.name));
}

std::string random_key() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

// Only rank 0 reads what every rank has put. The others get its answer, or its failure.
std::string ask_rank_0(const Directory& directory, const std::function<std::string()>& decide) {
  directory.fence();
  if (directory.rank == 0) {
    try {
      directory.put(key("answer"), decide());
      directory.put(key("refusal"), "");
    } catch (const Error& error) {
      directory.put(key("refusal"), error.what());
    }
  }
  directory.fence();
  const auto refusal = directory.get(0, key("refusal"));
  if (!refusal.empty()) throw runtime_failure("{}", refusal);
  return directory.get(0, key("answer"));
}

// What the lowest rank that put anything under this key put there.
std::optional<std::string> first_complaint(const Directory& directory, const std::string& name) {
  for (Rank rank = 0; rank < directory.size; ++rank) {
    const auto complaint = directory.get(rank, name);
    if (!complaint.empty()) return fmt::format("{}: {}", directory.describe(rank), complaint);
  }
  return std::nullopt;
}

mca::Offer<Opener> offer_of(const mca::ComponentEntry& component, const Opening& opening) {
  return std::any_cast<decltype(framework)::Open>(component.open)(opening.settings,
                                                                  {opening.environment});
}

std::string best_for_all(const Directory& directory, const mca::Settings& settings) {
  return mca::choose(framework.name(), settings, [&](const mca::ComponentEntry& component) {
    const auto complaint = first_complaint(directory, obstacle_key(component));
    return complaint ? std::optional(mca::Unavailable{*complaint}) : std::nullopt;
  });
}

Opener agree_on_component(const Directory& directory, const Opening& opening) {
  std::map<std::string_view, Opener> openers;
  for (const auto& candidate : mca::candidates(framework.name(), opening.settings)) {
    const auto& component = *candidate.component;
    const auto offered = candidate.barred ? *candidate.barred : offer_of(component, opening);
    if (const auto* obstacle = std::get_if<mca::Unavailable>(&offered)) {
      directory.put(obstacle_key(component), obstacle->reason);
    } else {
      openers[component.name] = *std::get<std::unique_ptr<Opener>>(offered);
    }
  }
  return openers.at(
      ask_rank_0(directory, [&] { return best_for_all(directory, opening.settings); }));
}

std::string require_one_kind(const Directory& directory) {
  if (const auto complaint = first_complaint(directory, key("failure"))) {
    throw runtime_failure("{}", *complaint);
  }
  auto kind = directory.get(0, key("kind"));
  for (Rank rank = 1; rank < directory.size; ++rank) {
    if (const auto other = directory.get(rank, key("kind")); other != kind) {
      throw runtime_failure("{} has opened {}, but {} has {}; name one that every host has",
                            directory.describe(0), kind, directory.describe(rank), other);
    }
  }
  return kind;
}

}  // namespace

std::unique_ptr<Wire> open_together(const Directory& directory, Opening opening) {
  if (directory.rank == 0) directory.put(key("key"), random_key());
  const auto open = agree_on_component(directory, opening);
  opening.key = directory.get(0, key("key"));
  std::unique_ptr<Wire> wire;
  try {
    wire = open(opening);
    directory.put(key("kind"), wire->kind());
    directory.put(key("address"), wire->address());
    directory.put(key("failure"), "");
  } catch (const Error& error) {
    directory.put(key("failure"), error.what());
  }
  ask_rank_0(directory, [&] { return require_one_kind(directory); });
  return wire;
}

std::string address_of(const Directory& directory, Rank peer) {
  return directory.get(peer, key("address"));
}

}  // namespace bugle::transport
