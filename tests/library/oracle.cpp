// An ess component from outside: a job of one rank on the host that ess_oracle_host names.

#include "ess/starter.hpp"
#include "runtime/error.hpp"
#include "runtime/mca/parameter.hpp"

namespace {

using namespace bugle;

const mca::Parameter<std::string> host{"ess_oracle_host", "", "Where the oracle is."};

ess::Start start(const mca::Settings& settings, const Environment&) {
  if (host(settings).empty()) throw bad_input("the oracle needs ess_oracle_host");
  return {{.job = "oracle", .host = host(settings), .neighbours = {0}}};
}

mca::Offer<ess::Starter> open(const mca::Settings&, const ess::Context&) {
  return ess::offer(&start);
}

const mca::Component component{ess::framework, "oracle", 90, "Knows.", &open};

}  // namespace
