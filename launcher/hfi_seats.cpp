#include "launcher/hfi_seats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "transport/hfi/inventory.hpp"
#include "transport/hfi/own_units.hpp"

namespace bugle::launcher {
namespace {

// Programs that ask the same of PSM2, whose ranks are therefore balanced together.
struct Party {
  hfi::Request request;
  HfiUse use;
};

// For each seat of a host, the index of its party. Empty where the job has only one.
using Parties = std::vector<std::uint32_t>;

// Addresses differ on every host, and do not bear on the choice.
hfi::Units without_addresses(hfi::Units units) {
  for (auto& unit : units) {
    for (auto& port : unit.ports) {
      port.lid = std::min(port.lid, 1U);
      port.gid_prefix = 0;
    }
  }
  return units;
}

template <class T>
std::uint32_t intern(std::vector<T>& known, T value) {
  const auto index = std::find(known.begin(), known.end(), value) - known.begin();
  if (index == std::ssize(known)) known.push_back(std::move(value));
  return static_cast<std::uint32_t>(index);
}

hfi::Unit& unit_in(hfi::Units& units, hfi::UnitId id) {
  return *std::find_if(units.begin(), units.end(), [&](const auto& unit) { return unit.id == id; });
}

// Whether every rank gets a context of its own on its first unit.
bool take_contexts(hfi::Units& units, const std::vector<hfi::UnitOrder>& orders) {
  bool is_enough = true;
  for (const auto& order : orders) {
    auto& free = unit_in(units, order.front()).free_contexts;
    is_enough = is_enough && free > 0;
    if (free > 0) --free;
  }
  return is_enough;
}

// Gives units to those of a host's `seats` that are in `members`.
void seat_party(std::vector<Seat>& seats, const std::vector<std::size_t>& members,
                hfi::Units& units, const hfi::Request& request) {
  std::vector<CpuSet> cpus;
  cpus.reserve(members.size());
  for (const auto member : members) cpus.push_back(seats[member].cpus);
  const auto orders = hfi::choose(units, cpus, request);
  const bool pins = take_contexts(units, orders) && !request.unit && !request.several_rails;
  for (std::size_t index = 0; index < members.size(); ++index) {
    auto& variables = seats[members[index]].variables;
    const auto& order = orders[index];
    variables[std::string(hfi::decision_variable)] = fmt::to_string(fmt::join(order, ","));
    if (!pins) continue;
    variables["HFI_UNIT"] = std::to_string(order.front());
    // PSM2 would share contexts as if all of the host's ranks were on this one unit.
    if (seats.size() > unit_in(units, order.front()).contexts && !request.tunes_sharing) {
      variables["PSM2_SHAREDCONTEXTS"] = "0";
    }
  }
}

class Seater {
 public:
  Seater(const Placement& placement, const HfiProblem& problem)
      : placement_(placement), problem_(problem), parties_of_host_(problem.hosts.size()) {
    std::vector<hfi::Request> requests;
    Parties party_of_app;
    for (const auto& program : problem.programs) {
      const auto request = hfi::read_request(program.environment, problem.job_key);
      const auto party = party_of_app.emplace_back(intern(requests, request));
      if (party == parties_.size()) parties_.push_back({request, program.use});
      parties_[party].use = std::max(parties_[party].use, program.use);
      if (!request.warning.empty()) intern(notes, request.warning);
    }
    if (parties_.size() > 1) list_parties(party_of_app);
  }

  // An index into `layouts`.
  std::uint32_t layout_for(HostIndex host) {
    const auto [entry, is_new] =
        known_.try_emplace({placement_.layout_of_host[host], kind_of(*problem_.hosts[host].units),
                            parties_of_host_[host]});
    if (is_new) entry->second = intern(layouts, seat(host));
    return entry->second;
  }

  std::vector<Layout> layouts;
  std::vector<std::string> notes;

 private:
  void list_parties(const Parties& party_of_app) {
    auto host = placement_.host_of_rank.begin();
    for (std::size_t app = 0; app < party_of_app.size(); ++app) {
      for (const auto end = host + placement_.app_sizes[app]; host != end; ++host) {
        parties_of_host_[*host].push_back(party_of_app[app]);
      }
    }
  }

  std::uint32_t kind_of(const hfi::Units& units) {
    const auto [entry, is_new] = kind_at_.try_emplace(&units);
    if (is_new) entry->second = intern(kinds_, without_addresses(units));
    return entry->second;
  }

  Layout seat(HostIndex host) {
    auto layout = placement_.layouts[placement_.layout_of_host[host]];
    auto units = *problem_.hosts[host].units;
    if (units.empty()) return layout;
    std::map<std::uint32_t, std::vector<std::size_t>> members;
    for (std::size_t seat = 0; seat < layout.seats.size(); ++seat) {
      members[parties_.size() > 1 ? parties_of_host_[host][seat] : 0].push_back(seat);
    }
    // Those who named a unit have no other, so they go first.
    for (const bool named : {true, false}) {
      for (const auto& [index, seats] : members) {
        const auto& party = parties_[index];
        if (party.request.unit.has_value() != named) continue;
        try {
          seat_party(layout.seats, seats, units, party.request);
        } catch (const Error& error) {
          on_failure(host, party.use, error);
        }
      }
    }
    return layout;
  }

  void on_failure(HostIndex host, HfiUse use, const Error& error) {
    const auto& units = *problem_.hosts[host].units;
    const bool is_up = std::any_of(units.begin(), units.end(),
                                   [](const auto& unit) { return hfi::active_port(unit); });
    const auto message = fmt::format("on {}, {}", *problem_.hosts[host].name, error.what());
    if (use == HfiUse::certain || (use == HfiUse::likely && is_up)) {
      throw Error(error.status(), message);
    }
    if (is_up && !std::exchange(has_warned_, true)) {
      notes.push_back(message + " (going on, as the job may not need them)");
    }
  }

  const Placement& placement_;
  const HfiProblem& problem_;
  std::vector<Party> parties_;
  std::vector<Parties> parties_of_host_;
  std::vector<hfi::Units> kinds_;
  std::map<const hfi::Units*, std::uint32_t> kind_at_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, Parties>, std::uint32_t> known_;
  bool has_warned_ = false;
};

}  // namespace

HfiUse judge_hfi_use(const Environment& environment, bool links_fabric_library, bool on_one_host) {
  const auto value = [&](std::string_view name) { return value_of(environment, name); };
  const auto devices = value("PSM2_DEVICES");
  if (!devices.empty() && devices.find("hfi") == std::string::npos) return HfiUse::unknown;
  if (value("BUGLE_MCA_transport") == "hfi" || value("OMPI_MCA_mtl") == "psm2" ||
      value("FI_PROVIDER") == "psm2" || !value("HFI_UNIT").empty() || !value("HFI_PORT").empty()) {
    return HfiUse::certain;
  }
  for (const auto* choice : {"OMPI_MCA_pml", "OMPI_MCA_mtl", "FI_PROVIDER"}) {
    if (environment.contains(choice)) return HfiUse::unknown;
  }
  // Within one host the libraries use shared memory.
  return links_fabric_library && !on_one_host ? HfiUse::likely : HfiUse::unknown;
}

std::vector<std::string> seat_on_hfi_units(Placement& placement, const HfiProblem& problem) {
  Seater seater(placement, problem);
  for (HostIndex host = 0; host < problem.hosts.size(); ++host) {
    placement.layout_of_host[host] = seater.layout_for(host);
  }
  placement.layouts = std::move(seater.layouts);
  return std::move(seater.notes);
}

}  // namespace bugle::launcher
