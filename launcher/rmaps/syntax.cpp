#include "launcher/rmaps/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <span>

#include "launcher/rmaps/levels.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::rmaps {
namespace {

using Words = std::vector<std::string>;

Error mistake(const Typed& typed, std::string_view problem) {
  return bad_input("{}: {}", typed.origin, problem);
}

Words levels_and(Words words) {
  words.insert(words.end(), level_names.begin(), level_names.end());
  return words;
}

constexpr std::pair<std::string_view, std::string_view> other_spellings[] = {
    {"socket", "package"}, {"skt", "package"},      {"thread", "hwthread"},
    {"board", "node"},     {"cpu-list", "pe-list"}, {"cpulist", "pe-list"}};

// The words of `known` that `word` is the start of; failing any, those whose other spellings it is.
std::set<std::string> meanings_of(const std::string& word, const Words& known) {
  if (std::ranges::count(known, word) != 0) return {word};
  std::set<std::string> meanings;
  for (const std::string& each : known) {
    if (each.starts_with(word)) meanings.insert(each);
  }
  if (!meanings.empty()) return meanings;
  for (const auto& [other, ours] : other_spellings) {
    if (other.starts_with(word) && std::ranges::count(known, ours) != 0) meanings.emplace(ours);
  }
  return meanings;
}

// The one of `known` that the part before any equals sign stands for.
std::string keyword(const Typed& typed, const std::string& piece, const Words& known) {
  const std::string word = text::lower_case(text::trim(piece.substr(0, piece.find('='))));
  if (const auto meanings = meanings_of(word, known); meanings.size() == 1)
    return *meanings.begin();
  throw mistake(typed, fmt::format("'{}' is not one of {}", word, fmt::join(known, ", ")));
}

std::string value_in(const Typed& typed, const std::string& piece) {
  const auto equals = piece.find('=');
  if (equals == std::string::npos || equals + 1 == piece.size()) {
    throw mistake(typed, fmt::format("{} needs a value after an equals sign", piece));
  }
  return std::string(text::trim(piece.substr(equals + 1)));
}

std::uint32_t count_in(const Typed& typed, const std::string& text) {
  const auto count = text::parse_count(text);
  if (count && *count > 0 && *count <= max_ranks_per_host) return *count;
  throw mistake(typed, fmt::format("'{}' is not a count from 1 to {}", text, max_ranks_per_host));
}

// Open MPI 4 puts commas between qualifiers, and Open MPI 5 colons; a file's name may hold commas.
Words qualifiers_in(std::span<const std::string> pieces) {
  Words qualifiers;
  for (const std::string& piece : pieces) {
    const bool names_file = text::lower_case(piece).starts_with("file=");
    std::ranges::move(text::split(piece, names_file ? "" : ","), std::back_inserter(qualifiers));
  }
  return qualifiers;
}

Words pieces_of(const Typed& typed) {
  Words pieces = text::split(typed.value, ":");
  if (pieces.empty()) throw mistake(typed, "the value is empty");
  return pieces;
}

void set_oversubscribe(const Typed& typed, bool allowed, Mapping& mapping) {
  if (mapping.oversubscribe == !allowed) {
    throw mistake(typed, "OVERSUBSCRIBE and NOOVERSUBSCRIBE contradict each other; keep one");
  }
  mapping.oversubscribe = allowed;
}

void parse_map_qualifier(const Typed& typed, const std::string& piece, Policy& policy) {
  // The last two are about spawned jobs, which start from their own options in any case.
  const std::string word =
      keyword(typed, piece,
              {"pe", "span", "oversubscribe", "nooversubscribe", "nolocal", "hwtcpus", "corecpus",
               "ordered", "file", "inherit", "noinherit"});
  if (word == "pe") policy.cpus.per_rank = count_in(typed, value_in(typed, piece));
  if (word == "span") policy.mapping.span = true;
  if (word == "oversubscribe") set_oversubscribe(typed, true, policy.mapping);
  if (word == "nooversubscribe") set_oversubscribe(typed, false, policy.mapping);
  if (word == "nolocal") policy.mapping.no_local = true;
  if (word == "hwtcpus") policy.cpus.unit = Level::hwthread;
  if (word == "corecpus") policy.cpus.unit = Level::core;
  if (word == "ordered") policy.cpus.ordered = true;
  if (word == "file") policy.mapping.file = value_in(typed, piece);
}

// Returns how many of the pieces it used.
std::size_t parse_mapping(const Typed& typed, const Words& pieces, Policy& policy) {
  using enum Mapping::By;
  Mapping& mapping = policy.mapping;
  const std::string word =
      keyword(typed, pieces[0], levels_and({"slot", "node", "ppr", "seq", "rankfile", "pe-list"}));
  mapping.given = true;
  mapping.object = level_named(word);
  if (mapping.object) mapping.by = object;
  if (word == "node") mapping.by = node;
  if (word == "seq") mapping.by = seq;
  if (word == "rankfile") mapping.by = rankfile;
  if (word == "pe-list") {
    mapping.by = cpu_list;
    parse_cpu_set({value_in(typed, pieces[0]), typed.origin}, policy);
  }
  if (word != "ppr") return 1;

  if (pieces.size() < 3) throw mistake(typed, "write ppr:COUNT:OBJECT, as in ppr:2:package");
  mapping.by = ppr;
  mapping.count = count_in(typed, pieces[1]);
  mapping.object = level_named(keyword(typed, pieces[2], levels_and({"node"})));
  return 3;
}

}  // namespace

void parse_map_by(const Typed& typed, Policy& policy) {
  const Words pieces = pieces_of(typed);
  const bool only_qualifiers = text::trim(typed.value).starts_with(':');
  const std::size_t used = only_qualifiers ? 0 : parse_mapping(typed, pieces, policy);
  for (const std::string& piece : qualifiers_in(std::span(pieces).subspan(used))) {
    parse_map_qualifier(typed, piece, policy);
  }
  if (policy.mapping.by == Mapping::By::rankfile && policy.mapping.file.empty()) {
    throw mistake(typed, "name the file, as in rankfile:FILE=PATH");
  }
}

void parse_rank_by(const Typed& typed, Policy& policy) {
  using enum Ranking::By;
  const Words pieces = pieces_of(typed);
  std::string word = keyword(typed, pieces[0], levels_and({"slot", "node", "fill", "span"}));
  Ranking& ranking = policy.ranking;
  ranking = {.by = cycle, .object = level_named(word)};
  for (const std::string& piece : qualifiers_in(std::span(pieces).subspan(1))) {
    const std::string order = keyword(typed, piece, {"fill", "span"});
    if (ranking.object) word = order;
  }
  if (word == "slot") ranking.by = slot;
  if (word == "node") ranking.by = node;
  if (word == "fill") ranking.by = fill;
  if (word == "span") ranking.by = span;
}

void parse_bind_to(const Typed& typed, Policy& policy) {
  const Words pieces = pieces_of(typed);
  Binding& binding = policy.binding;
  const bool only_qualifiers = text::trim(typed.value).starts_with(':');
  if (!only_qualifiers) {
    const std::string word = keyword(typed, pieces[0], levels_and({"none", "pe-list"}));
    binding.given = true;
    binding.to = word == "none" ? Binding::To::nothing : Binding::To::object;
    binding.object = level_named(word).value_or(policy.cpus.unit);
  }
  for (const std::string& piece :
       qualifiers_in(std::span(pieces).subspan(only_qualifiers ? 0 : 1))) {
    const std::string word =
        keyword(typed, piece, {"overload-allowed", "no-overload", "if-supported", "ordered"});
    if (word == "overload-allowed") binding.overload_allowed = true;
    if (word == "no-overload") binding.overload_allowed = false;
    if (word == "if-supported") binding.if_supported = true;
    if (word == "ordered") policy.cpus.ordered = true;
  }
}

void parse_cpu_set(const Typed& typed, Policy& policy) {
  auto list = parse_cpu_list(typed.value);
  if (!list) throw mistake(typed, "expected numbers and ranges of cores, as in 0-3,8");
  policy.cpus.allowed = std::move(*list);
}

}  // namespace bugle::rmaps
