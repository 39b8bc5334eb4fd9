#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "launcher/streams/pattern.hpp"
#include "launcher/streams/weaver.hpp"
#include "runtime/text/words.hpp"
#include "tests/runtime/job/generators.hpp"

namespace bugle::streams {
namespace {

using namespace std::string_literals;
using tests::any_between;
using tests::one_in;

struct Loom {
  explicit Loom(bool with_tags) : tagged(with_tags) {}

  std::string tag_of(Rank rank) const { return tagged ? fmt::format("[{}]", rank) : ""; }
  void add(Rank rank, std::string bytes) { weaver.add({rank, tag_of(rank), std::move(bytes)}); }

  bool tagged;
  std::string woven;
  Weaver weaver{[this](const std::string& bytes) { woven += bytes; }};
};

TEST(Weaver, PassesOneRanksBytesAtOnceAndUnchanged) {
  Loom loom(false);
  loom.add(0, "\0\xff\r\n\nName? "s);
  EXPECT_EQ(loom.woven, "\0\xff\r\n\nName? "s);
  loom.add(0, "");
  EXPECT_EQ(loom.woven, "\0\xff\r\n\nName? "s);
}

TEST(Weaver, GivesEachOfOneRanksStreamsItsOwnTaggedLine) {
  Loom loom(true);
  loom.weaver.add({0, "<out>", "50%", wire::Stream::out});
  loom.weaver.add({0, "<err>", "oops\n", wire::Stream::err});
  EXPECT_EQ(loom.woven, "<out>50%\n<err>oops\n");
}

TEST(Weaver, HoldsOthersUntilALineEnds) {
  Loom loom(true);
  loom.add(0, "one\n\nha");
  loom.add(1, "two\n");
  EXPECT_TRUE(loom.weaver.is_holding());
  loom.add(0, "lf\n");
  EXPECT_EQ(loom.woven, "[0]one\n[0]\n[0]half\n[1]two\n");
  EXPECT_FALSE(loom.weaver.is_holding());
}

TEST(Weaver, DoesNotWaitForAStreamThatHasEnded) {
  Loom loom(true);
  loom.add(0, "last");
  loom.add(1, "two\n");
  loom.add(0, "");
  EXPECT_EQ(loom.woven, "[0]last\n[1]two\n");
}

TEST(Weaver, TagsTheRestOfALineThatWasCutShort) {
  Loom loom(true);
  loom.add(0, "50%");
  loom.add(1, "two\n");
  loom.weaver.release_all();
  loom.add(0, "100%\n");
  EXPECT_EQ(loom.woven, "[0]50%\n[1]two\n[0]100%\n");
}

TEST(Weaver, GivesItsOwnMessageALineAfterAllThatCameBefore) {
  Loom loom(true);
  loom.add(0, "ha");
  loom.add(1, "last words");
  loom.weaver.interject("message");
  loom.add(1, "more\n");
  EXPECT_EQ(loom.woven, "[0]ha\n[1]last words\nmessage\n[1]more\n");
}

TEST(Weaver, HoldsOnlySoMuchBehindALineThatNeverEnds) {
  Loom loom(false);
  loom.add(0, "?");
  const auto line = std::string((1 << 20) - 1, 'x') + '\n';
  for (int count = 0; count < 20; ++count) loom.add(1, line);
  EXPECT_EQ(loom.woven.size(), 1 + 20 * line.size());
}

// Each rank writes whole lines in a letter of its own, which arrive in pieces of any size.
std::vector<std::string> weave_any(Loom& loom, bool loses_patience) {
  std::vector<std::string> texts(any_between(1, 4));
  for (Rank rank = 0; rank < texts.size(); ++rank) {
    for (auto lines = any_between(0, 5); lines > 0; --lines) {
      texts[rank].append(any_between(1, 9), static_cast<char>('a' + rank)) += '\n';
    }
  }
  for (auto left = texts; !std::ranges::all_of(left, &std::string::empty);) {
    auto rank = any_between(0, left.size() - 1);
    while (left[rank].empty()) rank = (rank + 1) % left.size();
    const auto size = any_between(1, 12);
    loom.add(rank, left[rank].substr(0, size));
    left[rank].erase(0, size);
    if (loses_patience && one_in(4)) loom.weaver.release_all();
  }
  RC_ASSERT(!loom.weaver.is_holding());
  return texts;
}

// Each rank's lines without their tags, if every line has one tag and one rank's letters.
std::vector<std::string> unweave(const Loom& loom, std::size_t ranks) {
  std::vector<std::string> texts(ranks);
  for (const auto& line : text::split(loom.woven, "\n")) {
    const Rank rank = loom.tagged ? line.at(1) - '0' : line.front() - 'a';
    RC_ASSERT(line.starts_with(loom.tag_of(rank)));
    const auto letters = line.substr(loom.tag_of(rank).size());
    RC_ASSERT(letters == std::string(letters.size(), static_cast<char>('a' + rank)));
    texts.at(rank) += letters + '\n';
  }
  return texts;
}

TEST(Weaver, KeepsEveryLineWholeAndInItsRanksOrder) {
  EXPECT_TRUE(rc::check([] {
    Loom loom(one_in(2));
    const auto texts = weave_any(loom, false);
    RC_ASSERT(unweave(loom, texts.size()) == texts);
  }));
}

TEST(Weaver, NeitherAddsNorDropsAByteWithoutTags) {
  EXPECT_TRUE(rc::check([] {
    Loom loom(false);
    std::string all;
    for (const auto& text : weave_any(loom, true)) all += text;
    RC_ASSERT(std::ranges::is_permutation(loom.woven, all));
  }));
}

TEST(Weaver, NeverMixesTaggedLinesEvenOutOfPatience) {
  EXPECT_TRUE(rc::check([] {
    Loom loom(true);
    auto texts = weave_any(loom, true);
    auto found = unweave(loom, texts.size());
    for (auto& text : texts) std::erase(text, '\n');
    for (auto& text : found) std::erase(text, '\n');
    RC_ASSERT(found == texts);
  }));
}

std::string expanded(std::string_view pattern, wire::Stream stream = wire::Stream::out) {
  return expand_pattern(pattern, {1, 7, 120, "node%r", 3, stream, std::chrono::seconds(65)});
}

TEST(Pattern, FillsInEachField) {
  EXPECT_EQ(expanded("[%g,%r]<%s> %p %e %G"), "[1,7]<stdout> 3 65 0");
  EXPECT_EQ(expanded("rank.%R/%s", wire::Stream::err), "rank.007/stderr");
  EXPECT_THAT(expanded("%t"), testing::MatchesRegex("... ... .. ..:..:.. 2..."));
}

TEST(Pattern, LeavesAllElseAsText) {
  EXPECT_EQ(expanded("%%r %q {} 100%"), "%r %q {} 100%");
  EXPECT_EQ(expanded("%h"), "node%r");
  EXPECT_EQ(expanded(""), "");
}

}  // namespace
}  // namespace bugle::streams
