#include <gmock/gmock.h>

#include "runtime/text/lines.hpp"
#include "runtime/text/words.hpp"
#include "tests/text/fixtures.hpp"

namespace bugle::text {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using tests::refuses;

TEST(Lines, KeepTheirNumbersWhateverEndsThem) {
  EXPECT_THAT(split_lines("\xEF\xBB\xBFone\r\n\r\n\tthree \rfour\n\n\xEF\xBB\xBFsix"),
              ElementsAre(FieldsAre(1, "one"), FieldsAre(3, "three"), FieldsAre(4, "four"),
                          FieldsAre(6, "six")));
}

TEST(Lines, LoseCommentsButNotHashesInsideWords) {
  EXPECT_THAT(split_lines("# all\n  # all\na#b\t# c # d\n"), ElementsAre(FieldsAre(3, "a#b")));
}

TEST(Lines, ComeOnlyFromReadableText) {
  const tests::Folder folder;
  const auto reading = [](const std::string& path) { return [=] { read_lines(path, "list"); }; };
  EXPECT_THAT(read_lines(folder.write("good", "a\n"), "list"), ElementsAre(FieldsAre(1, "a")));
  EXPECT_THAT(reading(folder.write("wide", "\xFF\xFEz\0"s)), refuses("wide is saved as UTF-16"));
  EXPECT_THAT(reading(folder.write("binary", "a\0b"s)), refuses("binary holds NUL bytes"));
  EXPECT_THAT(reading(folder.path() / "absent"), refuses("absent: No such file"));
  EXPECT_THAT(reading(folder.path()), refuses("Is a directory"));
  const auto huge = folder.write("huge", "");
  std::filesystem::resize_file(huge, max_file_bytes + 1);
  EXPECT_THAT(reading(huge), refuses("limit of 64 MiB"));
}

TEST(Words, SplitTrimmedAndWithoutEmptyOnes) {
  EXPECT_THAT(split(" a ,,b c;\t", ",;"), ElementsAre("a", "b c"));
  EXPECT_THAT(split("\u00A0 a\u00A0\u00A0, \u00A0", ","), ElementsAre("a"));
  EXPECT_THAT(split("", ","), ElementsAre());
}

TEST(Words, CountsAreDigitsAlone) {
  EXPECT_EQ(parse_count("007"), 7);
  EXPECT_EQ(parse_count("4294967295"), 4294967295U);
  for (const auto* bad : {"", "-1", "+1", " 1", "1x", "1.0", "4294967296"}) {
    EXPECT_EQ(parse_count(bad), std::nullopt) << bad;
  }
}

TEST(Words, RunsBecomeRanges) {
  EXPECT_EQ(format_ranges(std::vector<std::uint32_t>{0, 1, 2, 3, 7, 9, 10}), "0-3,7,9-10");
  EXPECT_EQ(format_ranges({}), "");
}

TEST(Words, NearestHasFewestEdits) {
  EXPECT_EQ(edit_distance("kitten", "sitting"), 3);
  EXPECT_EQ(edit_distance("agnet", "agent"), 1);
  EXPECT_EQ(edit_distance("", "abc"), 3);
  EXPECT_EQ(nearest("radx", {"direct", "radix", "binomial"}), "radix");
  EXPECT_EQ(nearest("radx", {}), "");
}

}  // namespace
}  // namespace bugle::text
