#include "daemon/survey/surveyor.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "daemon/survey/library_files.hpp"

namespace bugle::survey {
namespace {

constexpr std::size_t max_answers = 256;
constexpr std::chrono::seconds loader_patience{10};  // a library may be on a mount that hangs

std::string dynamic_loader() {
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number
  ::dladdr(reinterpret_cast<void*>(::getauxval(AT_BASE)), &loader);
  return loader.dli_fname != nullptr ? loader.dli_fname : "";
}

// It changes when the program is built again.
std::string question_about(const ranks::Program& program, const std::string& library_path) {
  struct stat file {};
  ::stat(program.path.c_str(), &file);
  return fmt::format("{} {} {} {}\n{}\n{}", file.st_ino, file.st_ctim.tv_sec, file.st_ctim.tv_nsec,
                     program.path, library_path.empty() ? "" : program.folder, library_path);
}

}  // namespace

Surveyor::Surveyor(os::Loop& loop, const Programs& programs, const Environment& login,
                   const Heritage& heritage, LoaderAnswers& answers, Done done)
    : loop_(loop),
      heritage_(heritage),
      answers_(answers),
      done_(std::move(done)),
      libraries_(programs.apps.size()),
      finish_(loop) {
  for (std::size_t app = 0; app < programs.apps.size(); ++app) {
    try {
      auto program = ranks::locate(programs, programs.apps[app], login);
      if (std::error_code ignored; !std::filesystem::is_regular_file(program.path, ignored))
        continue;
      auto inquiry = std::find_if(inquiries_.begin(), inquiries_.end(), [&](const Inquiry& known) {
        return known.program.path == program.path && known.program.folder == program.folder &&
               known.program.environment == program.environment;
      });
      if (inquiry == inquiries_.end()) inquiry = inquiries_.insert(inquiry, {std::move(program)});
      inquiry->apps.push_back(app);
    } catch (const Error&) {
      // A missing program matters only if it is placed here, and is reported then.
    }
  }
  ask_next();
}

void Surveyor::ask_next() {
  while (!inquiries_.empty()) {
    const auto& program = inquiries_.front().program;
    const auto path = value_of(program.environment, "LD_LIBRARY_PATH");
    const auto question = question_about(program, path);
    if (const auto known = answers_.find(question); known != answers_.end()) {
      conclude(known->second);
      continue;
    }
    try {
      return ask_loader(program, path, question);
    } catch (const Error&) {
      conclude("");  // out of descriptors, which the start of its ranks will report
    }
  }
  loader_.reset();
  finish_.start({}, [this] { done_(std::move(libraries_)); });
}

// With no answer the library is unknown, and gets no hints.
void Surveyor::ask_loader(const ranks::Program& program, const std::string& library_path,
                          const std::string& question) {
  const auto loader = dynamic_loader();
  const os::Command command{loader,
                            {loader, "--list", program.path},
                            os::as_block({{"LD_LIBRARY_PATH", library_path}}),
                            program.folder,
                            heritage_};
  loader_.emplace(loop_, command, [this, question](const std::string& answer) {
    if (answers_.size() == max_answers) answers_.clear();
    if (!answer.empty()) answers_[question] = answer;
    conclude(answer);
    ask_next();
  });
  finish_.start_on_own_time(loader_patience, [this] {
    conclude("");
    ask_next();
  });
}

void Surveyor::conclude(const std::string& answer) {
  const auto& inquiry = inquiries_.front();
  const auto files = read_library_files(inquiry.program, answer);
  for (const auto app : inquiry.apps) libraries_[app] = files;
  inquiries_.pop_front();
}

}  // namespace bugle::survey
