#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "fabric/command/commands.hpp"
#include "runtime/error.hpp"
#include "runtime/mca/plugins.hpp"
#include "runtime/mca/sources.hpp"
#include "runtime/os/shortage.hpp"
#include "runtime/os/this_process.hpp"
#include "runtime/text/words.hpp"

namespace bugle::fabric {
namespace {

using Assignments = std::vector<mca::Assignment>;

// As from an unset shell variable. It must not pass for a file that was not asked for.
const CLI::Validator not_empty(
    [](const std::string& value) { return value.empty() ? "the value is empty" : ""; }, "");

CLI::Option* add_file(CLI::App& command, const char* name, std::string& path, const char* help) {
  return command.add_option(name, path, help)->type_name("FILE")->check(not_empty);
}

CLI::App& add_command(CLI::App& app, const char* name, const char* help, Request& request) {
  CLI::App& command = *app.add_subcommand(name, help);
  add_file(command, "TOPOLOGY", request.topology, "The output of ibnetdiscover")->required();
  command
      .add_option("--progress-after", request.progress_after,
                  "Show progress once the run has lasted so long (default: 1)")
      ->type_name("SECONDS");
  return command;
}

// The options that stand for parameters.
void declare_parameters(CLI::App& route, Assignments& given) {
  const auto setter = [&given](const char* name, const char* option) {
    return [&given, name, option](const std::string& value) {
      given.push_back({name, {value, option}});
    };
  };
  const auto set_all = [&given](const std::vector<std::pair<std::string, std::string>>& pairs) {
    for (const auto& [name, value] : pairs) given.push_back({name, {value, "command line"}});
  };
  route
      .add_option_function<std::vector<std::pair<std::string, std::string>>>(
          "--mca", set_all, "Set a parameter, as for bugle")
      ->option_text("NAME VALUE")
      ->allow_extra_args(false);
  route
      .add_option_function<std::string>("--engine", setter("fabric", "--engine"),
                                        "nue or ftree (default: ftree on a fat tree, else nue)")
      ->type_name("NAME")
      ->check(not_empty);
  route
      .add_option_function<std::string>("--vls", setter("fabric_nue_vls", "--vls"),
                                        "The most virtual lanes to use, 1 to 15 (default: 1)")
      ->type_name("N");
  route.add_flag_callback(
      "--connect-roots",
      [set = setter("fabric_ftree_connect_roots", "--connect-roots")] { set("true"); },
      "Under ftree, connect every switch to every other, as nue always does");
}

void declare_route(CLI::App& app, Request& request, Assignments& given) {
  CLI::App& route =
      add_command(app, "route", "Compute tables, verify them and write them", request);
  declare_parameters(route, given);
  add_file(route, "--lfts", request.lfts, "Write the tables, for opensm -R file -U")->required();
  add_file(route, "--vl-map", request.vl_map, "Write each destination's lane, as DLID VL");
  add_file(route, "--qos-policy", request.qos_policy, "Write the lanes for opensm -Q -Y");
  add_file(route, "--mcast", request.mcast,
           "Report a spanning tree for each line of MLID MEMBER...");
  route.add_flag("--port-guids", request.port_guids, "Let entries follow their ports to new LIDs");
  route.add_flag("--json", request.json, "Report in JSON");
}

void declare_verify(CLI::App& app, Request& request) {
  CLI::App& verify =
      add_command(app, "verify", "Judge any tables; the status is 1 if they fail", request);
  add_file(verify, "--lfts", request.lfts, "The tables, such as opensm-lfts.dump")->required();
  add_file(verify, "--vl-map", request.vl_map, "Lines of DLID VL [SLID...] (default: all on VL 0)");
  verify.add_flag("--strict", request.strict, "Let traffic to and from switches fail them too");
  verify.add_flag("--json", request.json, "Report in JSON");
}

void declare_draw(CLI::App& app, Request& request) {
  CLI::App& draw = add_command(app, "draw", "Show the fabric through Graphviz", request);
  add_file(draw, "--lfts", request.lfts, "Colour the cables by their load under these tables");
  add_file(draw, "-o,--output", request.picture,
           "A .svg, .png, .pdf or .dot file (default: print DOT)");
}

void declare_program(CLI::App& app, Request& request, Assignments& given) {
  app.set_version_flag("-V,--version", "bugle-fabric " BUGLE_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  ibnetdiscover > site.topo\n"
      "  bugle-fabric route site.topo --connect-roots --lfts site.lfts\n"
      "  bugle-fabric verify site.topo --lfts /var/log/opensm-lfts.dump\n"
      "  bugle-fabric draw site.topo --lfts site.lfts -o site.svg");
  declare_route(app, request, given);
  declare_verify(app, request);
  declare_draw(app, request);
}

// The files and the environment also hold the launcher's parameters, which are not linked here.
Assignments if_for_the_fabric(const mca::Assignment& given) {
  const bool is_ours =
      text::lower_case(given.name).starts_with("fabric") || given.name == mca::component_path_name;
  if (is_ours) return {given};
  if (given.setting.source != "command line") return {};
  throw bad_input(
      "--mca {:?} is not for bugle-fabric; bugle-info lists those that start with fabric",
      given.name);
}

mca::Settings read_settings(const Assignments& given, const os::Origin& origin) {
  return mca::load({.command_line = given,
                    .environment = origin.environment,
                    .prefix = origin.prefix,
                    .translate = if_for_the_fabric})
      .own;
}

int run(int argc, char** argv) {
  const auto origin = os::begin_process();
  std::signal(SIGPIPE, SIG_DFL);  // a reader such as head may leave early
  CLI::App app("Computes, proves and draws the routes of an InfiniBand fabric.", "bugle-fabric");
  Request request;
  Assignments given;
  declare_program(app, request, given);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw bad_input("{}; see bugle-fabric {}--help", error.what(),
                    chosen.empty() ? "" : chosen[0]->get_name() + ' ');
  }
  if (app.got_subcommand("verify")) return run_verify(request);
  if (app.got_subcommand("draw")) return run_draw(request);
  if (!app.got_subcommand("route"))
    throw bad_input("say route, verify or draw; see bugle-fabric --help");
  request.settings = read_settings(given, origin);
  return run_route(request);
}

}  // namespace
}  // namespace bugle::fabric

int main(int argc, char** argv) try {
  return bugle::fabric::run(argc, argv);
} catch (const std::exception& exception) {
  const auto error = bugle::os::as_error(exception);
  std::fprintf(stderr, "bugle-fabric: %s\n", error.what());
  return error.status();
}
