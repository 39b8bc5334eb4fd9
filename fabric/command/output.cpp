#include "fabric/command/output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace bugle::fabric {
namespace {

namespace fs = std::filesystem;

// Through links, so that renaming replaces the file and not the link.
fs::path place_of(const std::string& path) {
  std::error_code unreachable;
  constexpr int most_links = 40;
  auto named = fs::absolute(path);
  for (int links = 0; links < most_links && fs::is_symlink(named, unreachable); ++links) {
    named = named.parent_path() / fs::read_symlink(named, unreachable);
  }
  const auto place = fs::weakly_canonical(named, unreachable);
  return unreachable ? named : place;
}

// Even if that is a file: the shell has opened it, perhaps to append.
bool is_standard_output(const std::string& path) {
  struct stat named {};
  struct stat ours {};
  return ::stat(path.c_str(), &named) == 0 && ::fstat(STDOUT_FILENO, &ours) == 0 &&
         named.st_dev == ours.st_dev && named.st_ino == ours.st_ino;
}

bool is_stream(const std::string& path) {
  std::error_code absent;
  return fs::is_other(path, absent) || is_standard_output(path);
}

Error write_failure(std::string_view name) {
  return runtime_failure("cannot write {}: {}", name, std::strerror(errno));
}

// Those of the file that is replaced, or else a new file's.
mode_t permissions_for(const fs::path& place) {
  if (struct stat old{}; ::stat(place.c_str(), &old) == 0) return old.st_mode & ACCESSPERMS;
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return DEFFILEMODE & ~mask;
}

}  // namespace

void check_outputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
  for (const auto& path : outputs) {
    if (path.empty() || is_stream(path)) continue;
    const auto place = place_of(path);
    if (std::error_code absent; fs::is_directory(place, absent)) {
      throw bad_input("cannot write {}: it is a folder; name a file", path);
    }
    if (::access((place.parent_path() / ".").c_str(), W_OK) != 0) {
      throw bad_input("cannot write {}: {}", path, std::strerror(errno));
    }
    for (const auto& other : inputs) {
      if (other.empty() || place_of(other) != place) continue;
      throw bad_input("{} is named twice, and would be overwritten; give each file its own name",
                      path);
    }
    inputs.push_back(path);
  }
}

Outputs::Outputs() { ::sigprocmask(SIG_BLOCK, nullptr, &signals_before_); }

Outputs::~Outputs() {
  for (const File& file : files_) {
    if (file.stream != nullptr) std::fclose(file.stream);
    if (!file.draft.empty()) ::unlink(file.draft.c_str());
  }
  ::sigprocmask(SIG_SETMASK, &signals_before_, nullptr);
}

void Outputs::hold_signals() {
  sigset_t held = signals_before_;
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) sigaddset(&held, signal);
  ::sigprocmask(SIG_SETMASK, &held, nullptr);
}

Sink Outputs::add(const std::string& path) {
  constexpr std::size_t buffer_size = 256 << 10;
  File& file = files_.emplace_back(File{path, place_of(path)});
  if (is_stream(path)) {
    file.stream = is_standard_output(path) ? ::fdopen(::dup(STDOUT_FILENO), "w")
                                           : std::fopen(path.c_str(), "w");
  } else {
    hold_signals();
    std::string draft = file.place.parent_path() / ".bugle-fabric-XXXXXX";
    const int descriptor = ::mkstemp(draft.data());
    if (descriptor < 0) throw write_failure(path);
    file.draft = draft;
    ::fchmod(descriptor, permissions_for(file.place));
    file.stream = ::fdopen(descriptor, "w");
  }
  if (file.stream == nullptr) throw write_failure(path);
  file.buffer.resize(buffer_size);
  std::setvbuf(file.stream, file.buffer.data(), _IOFBF, buffer_size);
  return [&file](std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), file.stream) != text.size())
      throw write_failure(file.name);
  };
}

void Outputs::commit() {
  for (File& file : files_) {
    if (std::fclose(std::exchange(file.stream, nullptr)) != 0) throw write_failure(file.name);
  }
  for (File& file : files_) {
    if (file.draft.empty()) continue;
    if (std::rename(file.draft.c_str(), file.place.c_str()) != 0) throw write_failure(file.name);
    file.draft.clear();
  }
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw write_failure("the output");
  }
}

}  // namespace bugle::fabric
