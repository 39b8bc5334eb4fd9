#include "transport/hfi/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::hfi {
namespace {

std::optional<JobKey> parse_key(std::string digits) {
  std::erase(digits, '-');
  JobKey key{};
  if (digits.size() != 2 * key.size()) return std::nullopt;
  for (std::size_t byte = 0; byte < key.size(); ++byte) {
    const char* pair = &digits[2 * byte];
    if (std::from_chars(pair, pair + 2, key[byte], 16).ptr != pair + 2) return std::nullopt;
  }
  return key;
}

std::string word_in(const Environment& environment, std::string_view name) {
  return text::lower_case(text::trim(value_of(environment, name)));
}

// PSM2 takes -1 for "any".
std::optional<std::uint32_t> number_in(const Environment& environment, std::string_view name) {
  const auto word = word_in(environment, name);
  if (word.empty() || word == "-1") return std::nullopt;
  if (const auto number = text::parse_count(word)) return number;
  throw bad_input("{} is '{}', which is not a number; bugle-info --hfi lists the units and ports",
                  name, value_of(environment, name));
}

std::optional<Policy> policy_named(std::string_view name) {
  if (name.empty() || name == "round robin") return Policy::round_robin;
  if (name == "round robin all") return Policy::round_robin_all;
  if (name == "packed") return Policy::packed;
  return std::nullopt;
}

bool means_no(std::string_view word) {
  return word == "0" || word.starts_with('n') || word.starts_with('f') || word == "off";
}

std::uint32_t ranks_per_context(const Environment& environment) {
  if (means_no(word_in(environment, "PSM2_SHAREDCONTEXTS"))) return 1;
  const auto asked = text::parse_count(word_in(environment, "PSM2_RANKS_PER_CONTEXT"));
  return std::clamp(asked.value_or(max_ranks_per_context), 1U, max_ranks_per_context);
}

}  // namespace

JobKey key_from(std::string_view text) {
  if (const auto key = parse_key(std::string(text))) return *key;
  // 128-bit FNV-1a: unlike std::hash, it is the same in every build.
  __extension__ using Wide = unsigned __int128;
  constexpr Wide prime = (Wide{1} << 88) + 0x13b;
  Wide hash = Wide{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
  for (const unsigned char letter : text) hash = (hash ^ letter) * prime;
  JobKey key{};
  for (auto& byte : key) byte = static_cast<std::uint8_t>(std::exchange(hash, hash >> 8));
  return key;
}

std::string as_uuid(const JobKey& key) {
  auto uuid = fmt::format("{:02x}", fmt::join(key, ""));
  for (const std::size_t dash : {8, 13, 18, 23}) uuid.insert(dash, 1, '-');
  return uuid;
}

Request read_request(const Environment& environment, std::string_view job) {
  const auto policy = policy_named(word_in(environment, "HFI_SELECTION_ALG"));
  const auto rails = word_in(environment, "PSM2_MULTIRAIL");
  const auto key = value_of(environment, key_variable);
  Request request{
      number_in(environment, "HFI_UNIT"),   number_in(environment, "HFI_PORT").value_or(0),
      policy.value_or(Policy::round_robin), ranks_per_context(environment),
      !rails.empty() && !means_no(rails),   key_from(key.empty() ? job : key)};
  request.tunes_sharing = has_prefix(environment, "PSM2_SHAREDCONTEXTS") ||
                          environment.contains("PSM2_RANKS_PER_CONTEXT") ||
                          environment.contains("PSM2_MAX_CONTEXTS_PER_JOB");
  if (!policy) {
    request.warning = fmt::format(
        "HFI_SELECTION_ALG is '{}', not 'Round Robin', 'Round Robin All' or 'Packed'; using "
        "'Round Robin'",
        value_of(environment, "HFI_SELECTION_ALG"));
  }
  return request;
}

}  // namespace bugle::hfi
