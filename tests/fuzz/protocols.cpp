// What arrives on a link, or on a PMI socket.

#include <algorithm>

#include "daemon/pmi/conversation.hpp"
#include "ess/pmi/mapping.hpp"
#include "runtime/text/words.hpp"
#include "runtime/wire/codec.hpp"
#include "runtime/wire/secure_stream.hpp"
#include "tests/fuzz/target.hpp"

namespace bugle::fuzz {
namespace {

using Texts = std::vector<std::string>;

constexpr wire::Key key{1, 2, 3};

// The input's first byte, as a setting for the rest.
std::size_t take_setting(std::string_view& input) {
  const auto first = input.substr(0, 1);
  input.remove_prefix(first.size());
  return first.empty() ? 0 : static_cast<unsigned char>(first[0]);
}

// The frames that come out before the bytes end or are refused.
Texts open_frames(wire::SecureStream& stream, std::string_view bytes, std::size_t piece_size) {
  Texts frames;
  const auto read = [&] {
    for (const auto piece : pieces_of(bytes, piece_size)) {
      stream.feed(piece);
      while (const auto frame = stream.next_frame()) frames.emplace_back(*frame);
    }
  };
  may_refuse(read, status::runtime_failure);
  return frames;
}

void stranger(std::string_view input) {
  const auto setting = take_setting(input);
  wire::SecureStream stream(key, 1, setting % 2 * 64);
  require(open_frames(stream, input, 1 + setting / 2).empty(), "no frame opens without the key");
}

// Each line becomes a frame. On the way, one bit may change.
void sealed_frames(std::string_view input) {
  const auto piece_size = 1 + take_setting(input);
  const auto spoilt = take_setting(input);
  wire::SecureStream sender(key, 1, 0);
  wire::SecureStream receiver(key, 2, 0);
  open_frames(sender, receiver.greeting(), piece_size);

  std::string bytes = sender.greeting();
  Texts intact;
  for (const auto& frame : text::split(input, "\n")) {
    bytes += sender.seal(frame.substr(0, 3), frame.size() > 3 ? frame.substr(3) : "");
    if (bytes.size() <= spoilt || spoilt == 0) intact.push_back(frame);
  }
  if (spoilt != 0 && spoilt < bytes.size()) bytes[spoilt] ^= 1;
  require(open_frames(receiver, bytes, piece_size) == intact, "just the intact frames open");
}

void message(std::string_view input) {
  wire::Message decoded;
  try {
    decoded = wire::decode(input);
  } catch (const std::runtime_error&) {
    return;
  }
  const auto bytes = wire::encode(decoded);
  require(wire::encode(wire::decode(bytes)) == bytes, "a message survives the codec");
}

// The daemon of a job of one rank. It writes down all that it says and learns.
class Transcript : public pmi::RankEvents {
 public:
  Transcript(std::string_view input, std::size_t piece_size) {
    pmi::KeyStore store(1, [](const std::string& own, const auto& done) { done(own); });
    const pmi::JobContext job{"job", 1, 1, store, *this, [](const auto&) { return std::nullopt; }};
    pmi::Conversation conversation({job, 0, 0, [this](const auto& bytes) { text += bytes; }});
    const auto talk = [&] {
      for (const auto piece : pieces_of(input, piece_size)) conversation.feed(piece);
    };
    may_refuse(talk, status::runtime_failure);
  }

  std::string text;

 private:
  void ask(Rank, wire::Question question, pmi::OnAnswer on_answer) override {
    text += fmt::format("question {}\n", question.index());
    on_answer({.names = {{"key", "a;port"}}});
  }
  void joined(Rank) override { text += "[joined]"; }
  void finalized(Rank) override { text += "[finalized]"; }
  void aborted(Rank, int code, const std::string& why) override {
    text += fmt::format("[aborted {} {}]", code, why);
  }
};

void converse(std::string_view input) {
  require(Transcript(input, 3).text == Transcript(input, input.size()).text,
          "the answers do not depend on how the requests were cut");
}

// Each line is given its length, which a mutation would seldom keep right.
void converse_in_pmi2(std::string_view input) {
  std::string framed;
  for (const auto& body : text::split(input, "\n")) {
    framed += fmt::format("{:<6}{}", body.size(), body);
  }
  converse(framed);
}

void process_mapping(std::string_view input) {
  const auto neighbours = ess::pmi::neighbours_in(input, 5, 24);
  require(neighbours.empty() || std::ranges::count(neighbours, 5) == 1,
          "a rank is among its own neighbours");
}

const Target targets[]{{"link-stranger", stranger}, {"link-sealed", sealed_frames},
                       {"link-message", message},   {"pmi-1", converse},
                       {"pmi-2", converse_in_pmi2}, {"pmi-mapping", process_mapping}};

}  // namespace
}  // namespace bugle::fuzz
