#include <gmock/gmock.h>

#include <cerrno>
#include <thread>

#include "runtime/os/outbox.hpp"
#include "tests/runtime/os/shell.hpp"
#include "tests/text/fixtures.hpp"

namespace bugle::os {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FieldsAre;

TEST(Spawn, GivesTheFolderEnvironmentAndUmaskThatItIsTold) {
  auto command = tests::shell_command(R"(pwd; echo "$A"; umask)");
  command.folder = "/";
  command.environment = as_block({{"A", "b = c"}});
  command.heritage.umask = 027;
  EXPECT_EQ(tests::output_of(command), "/\nb = c\n0027\n");
}

TEST(Spawn, KeepsOtherDescriptorsFromTheChild) {
  const auto pipe = make_pipe();
  const auto script = fmt::format("for fd in 1 {}; do test -e /proc/$$/fd/$fd && echo $fd; done",
                                  pipe.writer.get());
  EXPECT_EQ(tests::output_of(tests::shell_command(script)), "1\n");
}

TEST(Spawn, SaysWhichStepFailedAndLeavesNoChild) {
  const tests::Folder folder;
  auto command = tests::shell_command("true", folder.path() / "missing");
  EXPECT_THAT(spawn(command, {}), FieldsAre(0, ENOENT, SpawnStep::exec));
  command.path = folder.write("data", "");
  EXPECT_THAT(spawn(command, {}), FieldsAre(0, EACCES, SpawnStep::exec));
  command.folder = folder.path() / "missing";
  EXPECT_THAT(spawn(command, {}), FieldsAre(0, ENOENT, SpawnStep::enter_folder));
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST(FindProgram, PrefersAnExecutableFileAndElseNamesOneThatCannotRun) {
  const tests::Folder folder;
  folder.write("folder/app/file", "");
  const auto data = folder.write("data/app", "");
  const auto program = folder.write("bin/app", "");
  fs::permissions(program, fs::perms::owner_all);
  EXPECT_EQ(find_program("app", "folder:data:bin", folder.path()), program);
  EXPECT_EQ(find_program("app", "folder:data", folder.path()), data);
  EXPECT_EQ(find_program("app", "folder", folder.path()), "");
  EXPECT_EQ(find_program("bin/app", "data", folder.path()), program);
}

TEST(Timer, RunsOnlyItsLastTaskAndNoneOnceCancelledOrGone) {
  Loop loop;
  std::vector<std::string> ran;
  Timer restarted(loop);
  Timer cancelled(loop);
  Timer{loop}.start(0ms, [&] { ran.emplace_back("gone"); });
  cancelled.start(0ms, [&] { ran.emplace_back("cancelled"); });
  cancelled.cancel();
  restarted.start(0ms, [&] { ran.emplace_back("first"); });
  restarted.start(1ms, [&] {
    ran.emplace_back("last");
    loop.stop();
  });
  loop.run();
  EXPECT_THAT(ran, ElementsAre("last"));
}

TEST(Outbox, KeepsInOrderWhatAPipeCannotYetTake) {
  Loop loop;
  auto pipe = make_pipe();
  Watch watch(loop, std::move(pipe.writer));
  Outbox outbox(watch, [&] {
    if (outbox.waiting_bytes() == 0) loop.stop();
  });
  std::string sent;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    sent.append(100'001, letter);
    outbox.send(std::string(100'001, letter));
  }
  ASSERT_GT(outbox.waiting_bytes(), 0U);

  std::string received(sent.size(), '\0');
  std::thread reader([&] { read_exactly(pipe.reader.get(), received); });
  loop.run();
  reader.join();
  EXPECT_TRUE(received == sent);
}

}  // namespace
}  // namespace bugle::os
