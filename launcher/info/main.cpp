#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>

#include "launcher/info/render.hpp"
#include "launcher/options/foreign_parameters.hpp"
#include "runtime/error.hpp"
#include "runtime/os/prefix.hpp"
#include "runtime/os/shortage.hpp"
#include "runtime/text/words.hpp"
#include "transport/hfi/inventory.hpp"

namespace bugle::info {
namespace {

struct Query {
  bool json = false;
  bool self = false;
  bool hfi = false;
  std::optional<std::string> routes;
  std::vector<std::pair<std::string, std::string>> assignments;
  std::vector<std::string> tune_files;
};

void declare_options(CLI::App& app, Query& query) {
  app.set_version_flag("-V,--version", "bugle-info " BUGLE_VERSION);
  app.add_flag("--json", query.json, "Print JSON");
  app.add_option("--mca", query.assignments, "Set a parameter, as for bugle")
      ->option_text("NAME VALUE")
      ->allow_extra_args(false);
  app.add_option("--tune", query.tune_files, "Read parameters from a file, as for bugle")
      ->option_text("FILE")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--routes", query.routes, "Measure the overlay's routes among N daemons")
      ->option_text("N");
  app.add_flag("--self", query.self, "Show this process's rank and host, as ess finds them")
      ->excludes("--routes");
  app.add_flag("--hfi", query.hfi, "Show this host's Omni-Path units, ports and free contexts")
      ->excludes("--routes", "--self");
  app.footer(
      "Examples:\n"
      "  bugle-info --mca routed ^debruijn\n"
      "  srun -n 4 bugle-info --self\n"
      "  bugle-info --routes 10007 --json");
}

// CLI11 has no long options with one dash, and takes its arguments last first.
std::vector<std::string> arguments_for_cli11(int argc, char** argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    arguments.emplace_back(argv[i] == std::string_view("-mca") ? "--mca" : argv[i]);
  }
  return arguments;
}

mca::Loaded load_parameters(const Query& query) {
  const auto environment = read_environment(environ);
  std::vector<std::string> notes;
  mca::Sources sources{
      .environment = environment,
      .implied = options::implied_parameters(environment),
      .tune_files = query.tune_files,
      .prefix = os::own_prefix(),
      .translate = [&](const auto& given) { return options::translate_parameter(given, notes); }};
  for (const auto& [name, value] : query.assignments) {
    sources.command_line.push_back({name, {value, "command line"}});
  }
  auto loaded = mca::load(sources);
  for (const auto& note : notes) fmt::print(stderr, "bugle-info: {}\n", note);
  return loaded;
}

std::uint32_t count_of_daemons(const std::string& argument) {
  const auto count = text::parse_count(argument).value_or(0);
  if (count == 0 || count > max_hosts) {
    throw bad_input("--routes needs a count of daemons from 1 to {}, not '{}'", max_hosts,
                    argument);
  }
  return count;
}

std::string answer(const Query& query) {
  const auto render = [&](const auto& facts) {
    return query.json ? as_json(facts) : as_text(facts);
  };
  const auto loaded = load_parameters(query);
  if (query.self) return render(ess::discover(loaded.own, read_environment(environ)));
  if (query.hfi) return render(hfi::read_units(hfi::sysfs_folder(loaded.own)));
  if (query.routes) return render(measure_routes(loaded.own, count_of_daemons(*query.routes)));
  return render(take_inventory(loaded));
}

int run(int argc, char** argv) {
  CLI::App app("Shows Bugle's components and parameters, and where each value comes from.",
               "bugle-info");
  Query query;
  declare_options(app, query);
  try {
    app.parse(arguments_for_cli11(argc, argv));
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    throw bad_input("wrong number of values for {}; see bugle-info --help",
                    message.substr(0, message.find(':')));
  } catch (const CLI::ParseError& error) {
    throw bad_input("{}; see bugle-info --help", error.what());
  }
  if (std::fputs(answer(query).c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw runtime_failure("cannot write the output: {}", std::strerror(errno));
  }
  return 0;
}

}  // namespace
}  // namespace bugle::info

int main(int argc, char** argv) try {
  return bugle::info::run(argc, argv);
} catch (const std::exception& exception) {
  const auto error = bugle::os::as_error(exception);
  std::fprintf(stderr, "bugle-info: %s\n", error.what());
  return error.status();
}
