#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "runtime/error.hpp"

namespace bugle::tests {

// A temporary folder for the files that a test reads.
class Folder {
 public:
  Folder() : path_(testing::TempDir() + "bugle-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw runtime_failure("cannot create {}", path_);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  std::filesystem::path path() const { return path_; }

  std::string write(const std::string& name, const std::string& content) const {
    const auto file = path() / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
  }

 private:
  std::string path_;
};

// Matches a function that reports bad input, with `words` in the message.
inline auto refuses(const std::string& words) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::status, status::bad_input),
                     testing::Property(&Error::what, testing::HasSubstr(words))));
}

}  // namespace bugle::tests
