#include "daemon/plm/preamble.hpp"

#include <boost/endian/arithmetic.hpp>

#include "runtime/bytes.hpp"
#include "runtime/os/descriptor.hpp"
#include "runtime/wire/codec.hpp"

namespace bugle::plm {
namespace {

constexpr std::uint32_t max_summons_bytes = 256 << 20;

// Its layout never changes, so that daemons of any two versions get as far as naming them.
struct Head {
  wire::Key key;
  boost::endian::little_uint32_t daemon;
  boost::endian::little_uint32_t version;
  boost::endian::little_uint32_t summons_bytes;
};

}  // namespace

std::string encode(const Preamble& preamble) {
  const auto summons = preamble.summons ? wire::encode(*preamble.summons) : "";
  const Head head{preamble.key, preamble.daemon, wire::protocol_version,
                  static_cast<std::uint32_t>(summons.size())};
  return std::string(bytes_of(head)) + summons;
}

std::optional<Preamble> read_preamble(int fd) {
  Head head{};
  if (!os::read_exactly(fd, {reinterpret_cast<char*>(&head), sizeof head})) return std::nullopt;
  Preamble preamble{head.key, head.daemon};
  if (head.summons_bytes == 0) return preamble;
  if (head.version != wire::protocol_version || head.summons_bytes > max_summons_bytes) {
    throw runtime_failure(
        "the launcher speaks protocol version {}, and this bugled {}; install the same Bugle on "
        "both",
        head.version.value(), wire::protocol_version);
  }
  std::string bytes(head.summons_bytes, '\0');
  if (!os::read_exactly(fd, bytes)) return std::nullopt;
  preamble.summons = std::get<wire::Summons>(wire::decode(bytes));
  return preamble;
}

}  // namespace bugle::plm
