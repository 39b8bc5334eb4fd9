#include <gmock/gmock.h>

#include <set>

#include "runtime/error.hpp"
#include "runtime/wire/codec.hpp"
#include "runtime/wire/secure_stream.hpp"

namespace bugle::wire {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Optional;
using testing::Pair;

std::string binary() { return "a\0\xff\r\n"s; }

Topology topology() {
  Topology result{.gpus = {{GpuVendor::amd, {2, 3}}}};
  result.levels.front() = {{0, 1}, {2, 3}};
  result.levels.back() = {{0}, {1}, {2}, {3}};
  return result;
}

Job job() {
  return {
      .id = 7,
      .name = "name",
      .programs = {{{{"app", "", "a b\n"}, "/w", true, "/p", {{"X", ""}}, false}}, {{"Y", "1"}}},
      .heritage = {022, ~0ULL, 0, 1ULL << 63, 2},
      .hosts = {{"a", 3, 0}},
      .layouts = {{{{{0, 1}, {{"GPU", "0"}}}}, true}},
      .map = {{{0, 1, 2, 3}}},
      .input = InputMode::relayed,
      .output_window = 4096};
}

Hello hello() {
  return {3,
          {{"10.0.0.1", "fd00::1"}, 65535},
          {{.accelerator = true}, {{Environment{{"btl", "^ofi"}}, true}, {}}},
          binary(),
          topology()};
}

std::vector<Message> one_of_each() {
  return {Boot{9, {{"a", "me"}}, {{"::1"}, 1}, {{"routed", {"radix", "test"}}}, job().programs},
          hello(),
          Lost{1, "gone"},
          Roster{{hello().contact, {}}},
          Launch{job()},
          SignalRanks{1, 10},
          Terminate{1, 15, 2000},
          Input{1, binary()},
          OutputWritten{1, 1ULL << 40},
          Output{1, 2, Stream::err, binary()},
          InputTaken{1, 1ULL << 40, false},
          RankFailed{1, 2, Cause::aborted, -1, "why"},
          RankJoined{1, 2},
          RankAbsent{1, 2},
          HostStarted{1},
          Reports{1, {{2, hello()}, {3, HostFinished{1, {4}}}}},
          HostFinished{1, {2, 3}, {{4, 5}}},
          Note{1, "text"},
          Gather{"fence", {{0, 2}, {5, 1}}, binary()},
          Gathered{"fence", binary()},
          KeysWanted{1, 2},
          Keys{1, 2, binary()},
          Summons{hello().contact, {"a", "b"}},
          DaemonSignalled{1, 15, true},
          Help{1, "topic", "text"},
          RanksExited{1},
          Unstarted{{3, 2}},
          Heartbeat{"::1 1 ::1 22"},
          SurveyWanted{1, {{0, 2}}, job().programs},
          Surveyed{1, hello().survey.libraries},
          StateWanted{1, true},
          HostState{1, {0}, {1}, {2}, {{"main ()", {0, 1}}}},
          RankGone{1, 2, {"job", 3}},
          RankLeft{1, {2, 3}},
          Forget{1},
          Ask{1, 2, 3, Spawn{{{{"app"}, 2, {{"host", "a"}}, {}}}}},
          Answer{3, Verdict::done, {{"key", binary(), false, {"job", 1}}}, "job", job()},
          SlotsWanted{1, SlotsWanted::Shape::apart, {1, 2}, {4, 4}, {2}},
          SlotsGranted{1, 2, {{1, {0, 3}}}},
          Welcome{{{{"a", "me"}, true, 4}}, {hello()}},
          StatusWanted{},
          Stop{}};
}

template <class Kind>
Kind carried(const Kind& message) {
  return std::get<Kind>(decode(encode(message)));
}

TEST(Codec, CarriesEveryKindOfMessage) {
  std::set<std::size_t> kinds;
  for (const auto& message : one_of_each()) {
    const auto copy = decode(encode(message));
    EXPECT_EQ(copy.index(), message.index());
    EXPECT_EQ(encode(copy), encode(message));
    kinds.insert(message.index());
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<Message>);
}

TEST(Codec, KeepsBytesSignsAndAbsence) {
  EXPECT_THAT(carried(Output{1, 2, Stream::err, binary()}), FieldsAre(1, 2, Stream::err, binary()));
  EXPECT_EQ(carried(RankFailed{.code = -1}).code, -1);
  EXPECT_EQ(carried(OutputWritten{1, 1ULL << 40}).bytes, 1ULL << 40);
  EXPECT_THAT(carried(Keys{1, 2, ""}).bytes, Optional(IsEmpty()));
  EXPECT_FALSE(carried(Keys{1, 2, std::nullopt}).bytes);
}

TEST(Codec, KeepsWhatIsNested) {
  const auto copy = carried(Launch{job()}).job;
  EXPECT_THAT(copy.programs.apps,
              ElementsAre(FieldsAre(ElementsAre("app", "", "a b\n"), "/w", true, "/p",
                                    ElementsAre(Pair("X", "")), false, "")));
  EXPECT_THAT(copy.heritage, FieldsAre(022, ~0ULL, 0, 1ULL << 63, 2));
  EXPECT_THAT(copy.map.runs, ElementsAre(FieldsAre(0, 1, 2, 3)));
  EXPECT_TRUE(copy.layouts == job().layouts);
  EXPECT_TRUE(carried(hello()).topology == topology());
  EXPECT_TRUE(carried(hello()).survey.libraries == hello().survey.libraries);
}

TEST(Codec, RefusesACountThatItsMessageCannotHold) {
  const std::string huge_roster("\1\3\0\0\0\0\0\0\0\0\1\0\0", 13);
  EXPECT_THROW(decode(huge_roster), std::runtime_error);
}

TEST(Codec, TakesAnyByteForABoolean) {
  auto bytes = encode(StateWanted{});
  bytes.back() = '\xb6';
  EXPECT_EQ(encode(decode(bytes)), encode(StateWanted{0, true}));
}

TEST(Codec, DigestsOnlyEqualTopologiesAlike) {
  auto fewer_gpus = topology();
  fewer_gpus.gpus.clear();
  auto fewer_cpus = topology();
  fewer_cpus.levels.back().pop_back();
  EXPECT_EQ(digest(topology()), digest(topology()));
  EXPECT_NE(digest(topology()), digest(fewer_gpus));
  EXPECT_NE(digest(topology()), digest(fewer_cpus));
}

std::vector<std::string> hear(SecureStream& stream, std::string_view bytes,
                              std::size_t at_a_time = max_frame_bytes) {
  std::vector<std::string> frames;
  for (std::size_t at = 0; at < bytes.size(); at += at_a_time) {
    stream.feed(bytes.substr(at, at_a_time));
    while (const auto frame = stream.next_frame()) frames.emplace_back(*frame);
  }
  return frames;
}

auto fails(const std::string& words) { return testing::ThrowsMessage<Error>(HasSubstr(words)); }

// The sender has had the receiver's greeting, and the receiver has had nothing.
struct Ends {
  explicit Ends(std::size_t junk_allowed = 0) : receiver(key, 2, junk_allowed) {
    hear(sender, receiver.greeting());
  }

  std::string opening(std::string_view text) { return sender.greeting() + sender.seal("", text); }

  Key key = random_key();
  SecureStream sender{key, 1, 0};
  SecureStream receiver;
};

TEST(SecureStream, CarriesFramesBothWaysInAnyChunks) {
  const std::string large(3000, 'x');
  for (std::size_t chunk = 1; chunk < 5000; chunk += 1 + chunk / 16) {
    Ends ends;
    auto bytes = ends.opening("");
    bytes += ends.sender.seal("head ", binary());
    bytes += ends.sender.seal(large, "");
    ASSERT_THAT(hear(ends.receiver, bytes, chunk), ElementsAre("", "head " + binary(), large));
    ASSERT_THAT(hear(ends.sender, ends.receiver.seal("", "back"), chunk), ElementsAre("back"));
    ASSERT_THAT(ends.receiver.peer(), Optional(1));
    ASSERT_THAT(ends.sender.peer(), Optional(2));
  }
}

TEST(SecureStream, SkipsABannerUpToItsLimit) {
  const auto banner = "Welcome!\r\n\0bugle\0"s;
  for (const std::size_t chunk : {1, 7, 1000}) {
    Ends roomy(banner.size());
    EXPECT_THAT(hear(roomy.receiver, banner + roomy.opening("hi"), chunk), ElementsAre("hi"));
    Ends tight(banner.size() - 1);
    EXPECT_THAT([&] { hear(tight.receiver, banner + tight.opening("hi"), chunk); },
                fails("not Bugle"));
  }
}

TEST(SecureStream, RefusesAnotherProtocolWithoutWaiting) {
  EXPECT_THAT(
      [] {
        Ends ends;
        hear(ends.receiver, "SSH-2.0-x\r\n");
      },
      fails("not Bugle"));
}

TEST(SecureStream, NamesAnotherVersion) {
  Ends ends;
  auto greeting = ends.sender.greeting();
  greeting.replace(8, 4, "\x09\x03\0\0"s);
  EXPECT_THAT([&] { hear(ends.receiver, greeting); },
              fails(fmt::format("version 777, and this one {}; install", protocol_version)));
}

TEST(SecureStream, RefusesAnotherKey) {
  Ends ends;
  SecureStream stranger(random_key(), 1, 0);
  hear(stranger, ends.receiver.greeting());
  EXPECT_THAT([&] { hear(ends.receiver, stranger.greeting() + stranger.seal("", "")); },
              fails("key"));
}

TEST(SecureStream, NoticesAChangeToAnyByte) {
  const auto size = Ends().opening("some text").size();
  for (std::size_t at = 0; at < size; ++at) {
    Ends ends;
    auto bytes = ends.opening("some text");
    bytes[at] ^= 4;
    EXPECT_THROW(hear(ends.receiver, bytes), Error) << "at byte " << at;
  }
}

TEST(SecureStream, RefusesAFrameTwiceOrOutOfTurn) {
  Ends twice;
  const auto frame = twice.sender.seal("", "once");
  EXPECT_THAT(hear(twice.receiver, twice.sender.greeting() + frame), ElementsAre("once"));
  EXPECT_THROW(hear(twice.receiver, frame), Error);

  Ends skipping;
  skipping.sender.seal("", "dropped");
  EXPECT_THROW(hear(skipping.receiver, skipping.opening("second")), Error);
}

TEST(SecureStream, RefusesARecordingOfAnEarlierLink) {
  Ends ends;
  SecureStream later(ends.key, 2, 0);
  EXPECT_THROW(hear(later, ends.opening("again")), Error);
}

TEST(SecureStream, RefusesItsOwnWordsSentBack) {
  Ends ends;
  EXPECT_THAT([&] { hear(ends.receiver, ends.receiver.greeting()); }, fails("leads back"));
  EXPECT_THROW(hear(ends.sender, ends.sender.seal("", "echo")), Error);
}

TEST(SecureStream, ShowsNeitherTextNorKeyNorRepetition) {
  Ends ends;
  const auto first = ends.sender.seal("plain head", "plain body");
  const auto second = ends.sender.seal("plain head", "plain body");
  const auto wire = ends.sender.greeting() + first + second;
  EXPECT_THAT(wire, Not(HasSubstr("plain")));
  EXPECT_THAT(wire, Not(HasSubstr(std::string(ends.key.begin(), ends.key.begin() + 8))));
  for (std::size_t at = 0; at + 8 <= first.size(); ++at) {
    EXPECT_THAT(second, Not(HasSubstr(first.substr(at, 8))));
  }
}

}  // namespace
}  // namespace bugle::wire
