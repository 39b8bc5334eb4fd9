#include "fabric/command/commands.hpp"

#include "fabric/command/drawing.hpp"
#include "fabric/command/meter.hpp"
#include "fabric/command/output.hpp"
#include "fabric/command/report.hpp"
#include "fabric/engines/engine.hpp"
#include "fabric/engines/partition.hpp"
#include "fabric/multicast.hpp"
#include "fabric/topology.hpp"
#include "runtime/text/lines.hpp"
#include "runtime/text/words.hpp"

namespace bugle::fabric {
namespace {

constexpr std::size_t max_table_bytes = std::size_t{8} << 30;
constexpr std::size_t max_rendered_switches = 1500;

void note(std::string_view text) { fmt::print(stderr, "bugle-fabric: {}\n", text); }

Fabric read_fabric(const Request& request) {
  auto [fabric, ports_without_lid] = read_topology(request.topology);
  if (ports_without_lid > 0) {
    note(
        fmt::format("{}: ports with LID 0 get no routes, and there are {}; run ibnetdiscover again "
                    "once the subnet manager has given them LIDs",
                    request.topology, ports_without_lid));
  }
  return std::move(fabric);
}

Verdict verify_files(const Fabric& fabric, const Request& request) {
  Meter meter(request.progress_after);
  const auto& map = request.vl_map;
  const auto lanes =
      map.empty() ? LaneMap(fabric)
                  : parse_lane_map(fabric, {map, text::read_text(map, "VL map", max_table_bytes)});
  const auto tables = parse_tables(
      fabric, {request.lfts, text::read_text(request.lfts, "table file", max_table_bytes)},
      meter.stage("reading"));
  return verify(fabric, tables, lanes, meter.stage("verifying"));
}

void print_report(const Request& request, const Report& report) {
  print(request.json ? as_json(report) : as_text(report));
}

void write_routes(const Request& request, const Fabric& fabric, const Routes& routes,
                  Meter& meter) {
  Outputs outputs;
  write_tables(fabric, routes.tables, request.port_guids ? PortGuids::include : PortGuids::omit,
               outputs.add(request.lfts), meter.stage("writing"));
  if (!request.vl_map.empty()) outputs.add(request.vl_map)(format_lane_map(fabric, routes.lanes));
  if (!request.qos_policy.empty()) {
    outputs.add(request.qos_policy)(format_qos_policy(fabric, routes.lanes));
  }
  outputs.commit();
}

// Empty for Graphviz's own language.
std::string picture_format(const std::string& path) {
  const auto ending = text::lower_case(std::filesystem::path(path).extension().string());
  if (ending.empty() || ending == ".dot" || ending == ".gv") return {};
  if (ending == ".svg" || ending == ".png" || ending == ".pdf") return ending.substr(1);
  throw bad_input("cannot tell a format from {}; end it in .svg, .png, .pdf or .dot", path);
}

}  // namespace

int run_route(const Request& request) {
  check_outputs({request.lfts, request.vl_map, request.qos_policy},
                {request.topology, request.mcast});
  Meter meter(request.progress_after);
  const Fabric fabric = read_fabric(request);
  const auto& mcast = request.mcast;
  const auto groups = mcast.empty()
                          ? Groups{}
                          : parse_groups(fabric, {mcast, text::read_text(mcast, "group file")});
  const auto engine = framework.select(request.settings, {&fabric, &partition});
  const Routes routes = engine.module->route(meter.stage("routing"));
  const Verdict verdict = verify(fabric, routes.tables, routes.lanes, meter.stage("verifying"));
  const bool passed = verdict.passes(routes.covers_switches);
  if (passed) write_routes(request, fabric, routes, meter);
  print_report(request, {fabric, verdict, passed, engine.name, span_groups(fabric, groups)});
  if (!passed) {
    throw runtime_failure("the tables of {} failed their check, so nothing was written",
                          engine.name);
  }
  if (verdict.lanes > 1 && request.vl_map.empty() && request.qos_policy.empty()) {
    note(
        "these tables can deadlock unless each destination keeps to its lane; write the lanes with "
        "--qos-policy or --vl-map");
  }
  return 0;
}

int run_verify(const Request& request) {
  const Fabric fabric = read_fabric(request);
  const Verdict verdict = verify_files(fabric, request);
  const bool passed = verdict.passes(request.strict);
  print_report(request, {fabric, verdict, passed});
  return passed ? 0 : 1;
}

int run_draw(const Request& request) {
  check_outputs({request.picture}, {request.topology, request.lfts});
  const auto format = picture_format(request.picture);
  const Fabric fabric = read_fabric(request);
  if (!format.empty() && fabric.size() > max_rendered_switches) {
    throw bad_input("{} switches are more than the limit of {} for a picture; write a .dot file",
                    fabric.size(), max_rendered_switches);
  }
  auto drawing =
      as_dot(fabric, request.lfts.empty() ? Verdict{}.loads : verify_files(fabric, request).loads);
  if (!format.empty()) drawing = render(drawing, format);
  if (request.picture.empty()) {
    print(drawing);
  } else {
    Outputs outputs;
    outputs.add(request.picture)(drawing);
    outputs.commit();
  }
  return 0;
}

}  // namespace bugle::fabric
