#pragma once

#include <optional>
#include <string>

#include "runtime/wire/messages.hpp"
#include "runtime/wire/secure_stream.hpp"

namespace bugle::plm {

// What a new daemon reads first on its standard input, so that the key is never on a command line.
struct Preamble {
  wire::Key key{};
  DaemonId daemon = root_daemon;  // told, or else found in the summons
  std::optional<wire::Summons> summons;
};

std::string encode(const Preamble& preamble);

// Nothing at the end of the input.
std::optional<Preamble> read_preamble(int fd);

}  // namespace bugle::plm
