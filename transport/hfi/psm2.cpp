#include "transport/hfi/psm2.hpp"

#include <cerrno>

#include "runtime/os/descriptor.hpp"

namespace bugle::hfi {
namespace {

struct Complaint {
  psm2_error_t code = PSM2_OK;
  std::string words;
  int system_error = 0;
};

// The library's receive thread complains too, and the status page tells the same.
thread_local Complaint last_complaint;

psm2_error_t note_complaint(psm2_ep_t, const psm2_error_t code, const char* words,
                            psm2_error_token_t) {
  const int system_error = errno;
  last_complaint = {code, words, system_error};
  return code;
}

}  // namespace

Psm2::Psm2() {
  psm2_error_register_handler(nullptr, &note_complaint);
  int major = PSM2_VERNO_MAJOR;
  int minor = PSM2_VERNO_MINOR;
  if (const auto code = psm2_init(&major, &minor); code != PSM2_OK) {
    throw runtime_failure("cannot start PSM2: {}", explain(code));
  }
  if (std::getenv("PSM2_TRACEMASK") == nullptr) {
    // A full unit would otherwise cost seven lines, although the next one works.
    const unsigned silence = 0;
    psm2_setopt(PSM2_COMPONENT_CORE, nullptr, PSM2_CORE_OPT_DEBUG, &silence, sizeof silence);
  }
}

Psm2::Opened Psm2::open(const UnitOrder& units, const Request& request) const {
  struct psm2_ep_open_opts options {};
  psm2_ep_open_opts_get_defaults(&options);
  options.affinity = PSM2_EP_OPEN_AFFINITY_SKIP;
  std::string obstacle;
  for (const auto unit : units) {
    // It overrides the option. Naming a unit also keeps PSM2 from its shared rotation state.
    const os::ScopedVariable named("HFI_UNIT", std::to_string(unit));
    Opened opened{.unit = unit};
    last_complaint = {};
    const auto code = psm2_ep_open(request.key.data(), &options, &opened.endpoint, &opened.id);
    if (code == PSM2_OK) return opened;
    const int cause = last_complaint.system_error;
    if (cause == EBUSY || !obstacle.empty()) continue;
    obstacle = fmt::format("cannot open a context on HFI unit {}: {} ({})", unit, explain(code),
                           os::explain(cause));
  }
  throw obstacle.empty() ? all_contexts_busy(units) : runtime_failure("{}", obstacle);
}

std::string Psm2::explain(psm2_error_t code) const {
  const std::string words =
      last_complaint.code == code ? last_complaint.words : psm2_error_get_string(code);
  return words.substr(0, words.find('\n'));
}

}  // namespace bugle::hfi
