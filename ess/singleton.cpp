// A process that nobody launched is a job of one rank.

#include <unistd.h>

#include "ess/starter.hpp"
#include "ess/step.hpp"
#include "ess/variables.hpp"
#include "runtime/text/words.hpp"

namespace bugle::ess {
namespace {

Start start(const mca::Settings&, const Environment&) {
  const auto host = this_host();
  return {
      {.job = fmt::format("singleton.{}.{}", host, ::getpid()), .host = host, .neighbours = {0}}};
}

bool is_asked_for(const mca::Settings& settings) {
  const auto list = settings.find("ess");
  return list != settings.end() && text::lower_case(text::trim(list->second.value)) == "singleton";
}

mca::Offer<Starter> open(const mca::Settings& settings, const Context& context) {
  const auto& environment = context.environment;
  auto sign = sign_of_launcher(environment);
  if (sign.empty() && is_in_step(environment) &&
      value_of(environment, step_size_variable(environment)) != "1") {
    sign = step_size_variable(environment);
  }
  if (sign.empty() || is_asked_for(settings)) return offer(&start);
  return mca::Unavailable{
      fmt::format("{} is a sign of a larger job (to run alone, set BUGLE_MCA_ess=singleton)",
                  quote(environment, sign))};
}

const mca::Component component{framework, "singleton", 0,
                               "A job of one rank, where nothing hints at a larger one.", &open};

}  // namespace
}  // namespace bugle::ess
