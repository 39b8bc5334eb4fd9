#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/error.hpp"

namespace bugle::os {

// What errno `code` means and, where a limit was reached, how to raise it.
std::string explain(int code);

// "cannot ACTION: " and the explanation of errno.
Error system_failure(std::string_view action);

// The one owner of a file descriptor. All of Bugle's are closed on exec.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void close();

 private:
  int fd_ = -1;
};

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

struct SocketPair {
  Descriptor ours;
  Descriptor theirs;
};

Pipe make_pipe();
SocketPair make_socket_pair();
Descriptor open_null();
Descriptor duplicate(int fd, int lowest = 3);

// One read: empty at the end of the stream or on an error, and nothing where it would block. The
// bytes last until this thread's next call.
std::optional<std::string_view> read_some(int fd);

// To the end of a stream that blocks.
std::string read_all(int fd);

// These wait, even on a non-blocking descriptor. False at the end of the stream or on an error.
bool read_exactly(int fd, std::span<char> bytes);
bool write_all(int fd, std::string_view bytes);

// A new file that only its owner can read.
bool write_file(const std::string& path, std::string_view bytes);

// Closes what an exec would, except `kept`.
void close_private_descriptors(std::span<const int> kept);

}  // namespace bugle::os
