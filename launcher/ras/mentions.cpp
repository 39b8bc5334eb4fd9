#include "launcher/ras/mentions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "launcher/ras/names.hpp"
#include "runtime/error.hpp"
#include "runtime/job/ids.hpp"
#include "runtime/text/lines.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ras {
namespace {

constexpr auto npos = std::string_view::npos;

// Whether the gap between `word` and `rest` lies within one word, as in "slots = 4" and "a : 4".
bool continues(std::string_view word, std::string_view rest) {
  const bool lone_colon = (word.ends_with(':') && word.find(':') == word.size() - 1) ||
                          (rest.starts_with(':') && !rest.starts_with("::"));
  return lone_colon || word.ends_with('=') || rest.starts_with('=');
}

// Splits at commas and white space, though not inside [].
std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  bool in_brackets = false;
  bool parted = true;
  while (!line.empty()) {
    const std::size_t gap = line.starts_with("\u00A0") ? 2 : 1;
    const char letter = line.front();
    if (!in_brackets && (letter == ',' || text::trim(line.substr(0, gap)).empty())) {
      line.remove_prefix(gap);
      parted = true;
      continue;
    }
    if (parted && (words.empty() || !continues(words.back(), line))) words.emplace_back();
    words.back() += letter;
    line.remove_prefix(1);
    parted = false;
    if (letter == '[' || letter == ']') in_brackets = letter == '[';
  }
  return words;
}

struct HostAndSlots {
  std::string_view host;
  std::optional<std::string_view> slots;
};

// Several colons make an IPv6 address, which needs brackets in front of a count.
HostAndSlots split_slots(std::string_view entry) {
  const auto colon = entry.find(':');
  const auto bracket = entry.find(']');
  if (entry.starts_with('[') && bracket != npos && colon < bracket) {
    const auto address = entry.substr(1, bracket - 1);
    const auto rest = entry.substr(bracket + 1);
    if (rest.empty()) return {address};
    if (rest.starts_with(':')) return {address, rest.substr(1)};
  }
  if (colon == npos || colon != entry.rfind(':')) return {entry};
  return {entry.substr(0, colon), entry.substr(colon + 1)};
}

// "[USER@]HOST[:SLOTS]", with the host's ranges not yet expanded.
Mention parse_entry(std::string_view entry, bool in_list) {
  Mention mention;
  if (const auto at = entry.find('@'); at != npos) {
    mention.host.user = user_name(entry.substr(0, at));
    entry.remove_prefix(at + 1);
  }
  const auto [host, slots] = split_slots(entry);
  mention.host.name = host;
  mention.listed = in_list && !slots;
  if (slots && slots != "*" && slots != "auto") mention.slots = slot_count(*slots, 1);
  return mention;
}

void append_expanded(Mention pattern, Mentions& mentions) {
  for (auto& name : expand_host_names(pattern.host.name, max_hosts - mentions.size())) {
    pattern.host.name = std::move(name);
    mentions.push_back(pattern);
  }
}

void set_count(std::optional<std::uint32_t>& field, std::string_view key, std::string_view value) {
  if (field) throw bad_input("{} is given twice; keep one", key);
  field = slot_count(value, 0);
}

void apply_attribute(std::string_view word, Mention& mention) {
  using Keys = std::initializer_list<std::string_view>;
  const auto equals = word.find('=');
  const auto value = word.substr(equals + 1);
  std::string key = text::lower_case(word.substr(0, equals));
  std::ranges::replace(key, '-', '_');
  const auto is_any = [&key](Keys keys) { return std::ranges::find(keys, key) != keys.end(); };
  if (is_any({"slots", "cpu", "count"})) {
    set_count(mention.slots, "slots", value);
  } else if (is_any({"max_slots", "slots_max", "max_cpu", "cpu_max", "max_count", "count_max"})) {
    set_count(mention.max_slots, "max_slots", value);
  } else if (is_any({"user", "username", "user_name"})) {
    mention.host.user = user_name(value);
  } else if (key == "port") {
    throw bad_input("port= is not supported; give the host a Port in ~/.ssh/config");
  } else if (key == "binding") {
    throw bad_input("binding= is not supported; use --bind-to or --rankfile");
  } else {
    throw bad_input("{:?} is not understood; a host may be followed by slots=, max_slots= or user=",
                    word.substr(0, 80));
  }
}

void settle_max_slots(Mention& mention) {
  if (!mention.max_slots) return;
  if (!mention.slots) mention.slots = mention.max_slots;
  if (mention.slots > mention.max_slots) {
    throw bad_input("slots={} is more than max_slots={}", *mention.slots, *mention.max_slots);
  }
}

void parse_line(std::string_view line, Mentions& mentions) {
  const auto words = split_words(line.substr(0, std::min(line.find('#'), line.find("//"))));
  if (words.empty()) return;
  if (words.front().find('=') != npos) {
    throw bad_input("expected a host in front of {:?}", words.front().substr(0, 80));
  }
  Mention mention = parse_entry(words.front(), false);
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (word->find('=') == npos) {
      throw bad_input("unexpected {:?}; give one host a line, as HOST, HOST:4 or HOST slots=4",
                      word->substr(0, 80));
    }
    apply_attribute(*word, mention);
  }
  settle_max_slots(mention);
  append_expanded(std::move(mention), mentions);
}

}  // namespace

Mentions parse_host_lists(const std::vector<std::string>& lists) {
  Mentions mentions;
  for (const auto& list : lists) {
    try {
      const auto entries = split_words(list);
      if (entries.empty()) throw bad_input("it names no host");
      for (const auto& entry : entries) append_expanded(parse_entry(entry, true), mentions);
    } catch (const Error& error) {
      throw bad_input("host list {:?}: {}", list.substr(0, 80), error.what());
    }
  }
  return mentions;
}

std::uint32_t slot_count(std::string_view text, std::uint32_t least) {
  const auto count = text::parse_count(text);
  if (!count || *count < least || *count > max_ranks_per_host) {
    throw bad_input("{:?} is not a count of slots from {} to {}", text.substr(0, 40), least,
                    max_ranks_per_host);
  }
  return *count;
}

Mention granted_host(std::string_view name, std::string_view slots) {
  return {.host = {expand_host_names(name, 1).front()}, .slots = slot_count(slots, 1)};
}

Mentions read_hosts(const std::string& path, ParseLine parse, Mentions mentions) {
  const auto before = mentions.size();
  for (const auto& line : text::read_lines(path, "host file")) {
    try {
      parse(line.text, mentions);
    } catch (const Error& error) {
      throw bad_input("{}:{}: {}", path, line.number, error.what());
    }
  }
  if (mentions.size() == before) throw bad_input("the host file {} names no host", path);
  return mentions;
}

Mentions read_host_files(const std::vector<std::string>& paths) {
  Mentions mentions;
  for (const auto& path : paths) mentions = read_hosts(path, parse_line, std::move(mentions));
  return mentions;
}

Mentions read_slot_file(const std::string& path) {
  Mentions mentions = read_hosts(path, parse_line);
  for (auto& mention : mentions) mention.slots = mention.slots.value_or(1);
  return mentions;
}

}  // namespace bugle::ras
