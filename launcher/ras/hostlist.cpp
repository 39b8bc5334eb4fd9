#include "launcher/ras/framework.hpp"
#include "runtime/mca/parameter.hpp"

namespace bugle::ras {
namespace {

const mca::Parameter<std::string> default_file{
    "ras_hostlist_default_file", "", "The host file of a job that names no hosts of its own."};

class HostList : public Allocator {
 public:
  explicit HostList(std::vector<std::string> files) : files_(std::move(files)) {}

  Mentions grant() const override { return read_host_files(files_); }

 private:
  std::vector<std::string> files_;
};

mca::Offer<Allocator> open(const mca::Settings& settings, const Context& context) {
  if (context.hosts_named) return std::make_unique<HostList>(std::vector<std::string>{});
  const std::string file = default_file(settings);
  if (file.empty()) return mca::Unavailable{"no host list or host file is given"};
  return std::make_unique<HostList>(std::vector{file});
}

const mca::Component component{framework, "hostlist", 50, "The hosts of -H and of host files.",
                               open};

}  // namespace
}  // namespace bugle::ras
