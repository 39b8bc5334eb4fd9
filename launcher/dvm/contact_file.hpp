#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "runtime/os/descriptor.hpp"
#include "runtime/wire/messages.hpp"
#include "runtime/wire/secure_stream.hpp"

namespace bugle::dvm {

// How to reach standing daemons. Whoever has it can run anything as their owner.
struct Access {
  wire::Contact contact;
  wire::Key key{};
  std::chrono::seconds silence_limit{};  // theirs, which clients keep too
};

Access read_access(const std::string& path);

// The file of standing daemons, which their head keeps locked for as long as it lives.
class ContactFile {
 public:
  // It replaces only an empty file, or one that dead daemons have left.
  explicit ContactFile(const std::filesystem::path& path);

  void write(const Access& access) const;
  void remove() const;

 private:
  std::filesystem::path path_;
  os::Descriptor file_;
};

}  // namespace bugle::dvm
