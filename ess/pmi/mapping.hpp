#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/job/ids.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess::pmi {

// The ranks on the host of `own`, from a PMI_process_mapping: "(vector,(first host,hosts,ranks
// each),...)", repeated up to the job's size. Empty if it is of another form.
inline std::vector<Rank> neighbours_in(std::string_view mapping, Rank own, std::uint32_t size) {
  const auto words = text::split(mapping, "(,)");
  if (words.size() < 4 || words.size() % 3 != 1 || words[0] != "vector") return {};
  std::vector<HostIndex> period;
  for (std::size_t word = 1; word < words.size(); word += 3) {
    const auto first = text::parse_count(words[word]);
    const std::uint64_t hosts = text::parse_count(words[word + 1]).value_or(0);
    const std::uint64_t each = text::parse_count(words[word + 2]).value_or(0);
    if (!first || hosts == 0 || each == 0) return {};
    for (std::uint64_t seat = 0; seat < hosts * each && period.size() < size; ++seat) {
      period.push_back(*first + seat / each);
    }
  }
  std::vector<Rank> neighbours;
  for (Rank rank = 0; rank < size; ++rank) {
    if (period[rank % period.size()] == period[own % period.size()]) neighbours.push_back(rank);
  }
  return neighbours;
}

}  // namespace bugle::ess::pmi
