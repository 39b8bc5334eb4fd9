#include "daemon/plm/starter.hpp"

#include <unistd.h>

namespace bugle::plm {

Environment Context::variables() const {
  return environment != nullptr ? *environment : read_environment(environ);
}

std::string quote_for_shell(const std::string& word) {
  std::string quoted = "'";
  for (const char letter : word) {
    // csh expands '!' even between single quotes.
    if (letter == '\'' || letter == '!') {
      quoted += {'\'', '\\', letter, '\''};
    } else {
      quoted += letter;
    }
  }
  return quoted + '\'';
}

}  // namespace bugle::plm
