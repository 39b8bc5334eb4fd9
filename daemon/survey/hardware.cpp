#include "daemon/survey/hardware.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace bugle::survey {
namespace {

namespace fs = std::filesystem;

class Folder {
 public:
  explicit Folder(const fs::path& path) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(path, absent)) {
      names_.push_back(entry.path().filename());
    }
  }

  bool is_empty() const { return names_.empty(); }

  bool has(std::initializer_list<std::string_view> prefixes) const {
    return std::any_of(prefixes.begin(), prefixes.end(), [&](std::string_view prefix) {
      return std::any_of(names_.begin(), names_.end(),
                         [&](const std::string& name) { return name.starts_with(prefix); });
    });
  }

 private:
  std::vector<std::string> names_;
};

}  // namespace

Hardware find_hardware(const fs::path& root) {
  const Folder devices(root / "dev");
  if (devices.is_empty() || Folder(root / "sys/class").is_empty()) {
    return {true, true, true, true, true};
  }
  const Folder rdma(root / "sys/class/infiniband");
  Hardware found;
  found.omni_path = rdma.has({"hfi", "opa"}) || devices.has({"hfi"});
  found.true_scale = rdma.has({"qib", "ipath"}) || devices.has({"ipath"});
  found.fabric = found.omni_path || found.true_scale || !rdma.is_empty() ||
                 !Folder(root / "sys/class/cxi").is_empty() ||
                 devices.has({"infiniband", "cxi", "kgni", "bxi"});
  // NVIDIA's device files appear only on first use, so its driver counts too.
  found.accelerator = devices.has({"nvidia", "kfd", "dxg", "accel", "neuron", "hl"}) ||
                      Folder(root / "dev/dri").has({"renderD"}) ||
                      !Folder(root / "proc/driver/nvidia").is_empty();
  found.kernel_copy = devices.has({"knem", "xpmem"});
  return found;
}

}  // namespace bugle::survey
