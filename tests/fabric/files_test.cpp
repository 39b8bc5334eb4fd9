#include <gmock/gmock.h>

#include "fabric/lanes.hpp"
#include "fabric/locality.hpp"
#include "fabric/multicast.hpp"
#include "fabric/tables.hpp"
#include "fabric/topology.hpp"
#include "tests/fabric/sketch.hpp"

namespace bugle::fabric {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

// Parallel cables, a loopback, LMC, an adapter with two ports, a router, and stray lines.
const std::string site = R"(ibwarn: [4711] mad_rpc: _do_madrpc failed
Non-Chassis Nodes
switchguid=0xb0(b0)
Switch 8 "S-00000000000000b0" # "spine "two" lid 9 lmc 3" enhanced port 0 lid 2 lmc 0
[2] "S-00000000000000a0"[4] # "leaf" lid 1 4xQDR
[1][ext 6] "S-00000000000000a0"[3][ext 2] # "leaf" lid 1 1xSDR
[3] "H-00000000000000c0"[1](c1) # "aa mlx5_0" lid 4 4xQDR
[4] "R-00000000000000d0"[2](d2) # "gate" lid 8 4xQDR

Switch 8 "S-00000000000000a0" # "leaf" base port 0 lid 1 lmc 0
[1] "H-00000000000000c0"[2](c2) # "aa mlx5_0" lid 6 4xQDR
[3] "S-00000000000000b0"[1] # "spine" lid 2 4xQDR
[4] "S-00000000000000b0"[2] # "spine" lid 2 4xQDR
[7] "S-00000000000000a0"[8] # "leaf" lid 1 4xQDR
[8] "S-00000000000000a0"[7] # "leaf" lid 1 4xQDR

Rt 2 "R-00000000000000d0" # "gate"
[2](d2) "S-00000000000000b0"[4] # lid 8 lmc 0 "spine" lid 2 4xQDR
Ca 2 "H-00000000000000c0" # "aa mlx5_0"
[1](c1) "S-00000000000000b0"[3] # lid 4 lmc 1 "spine" lid 2 4xQDR
[2](c2) "S-00000000000000a0"[1] # lid 6 lmc 1 "leaf" lid 1 4xQDR
)";

std::string edited(std::string text, std::string_view before, std::string_view after) {
  for (auto at = text.find(before); at != text.npos; at = text.find(before, at + after.size())) {
    text.replace(at, before.size(), after);
  }
  return text;
}

Fabric parse(const std::string& text) { return parse_topology({"site", text}).fabric; }

std::string summary(const Fabric& fabric) {
  std::string text;
  for (const auto& each : fabric.destinations()) {
    text += fmt::format("{}@{}:{}={:x} ", each.lid, each.at, each.port, each.guid);
  }
  for (const auto& each : fabric.channels()) {
    text += fmt::format("{}:{}>{}:{} ", each.from, each.port, each.to,
                        fabric.channels()[each.reverse].port);
  }
  return text;
}

std::string refusal(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status::bad_input);
    return error.what();
  }
  return "accepted";
}

std::string refusal_of_edit(const char* before, const char* after) {
  return refusal([&] { parse(edited(site, before, after)); });
}

TEST(Topology, ReadsWhatSitesHave) {
  const Fabric fabric = parse(site);
  EXPECT_EQ(summary(fabric),
            "1@0:0=a0 2@1:0=b0 4@1:3=c1 5@1:3=c1 6@0:1=c2 7@0:1=c2 8@1:4=d2 "
            "0:3>1:1 0:4>1:2 1:1>0:3 1:2>0:4 ");
  EXPECT_EQ(fabric.switches()[1].name, "spine \"two\" lid 9 lmc 3");
  EXPECT_THAT(fabric.switches()[0].loopbacks, ElementsAre(7, 8));
}

TEST(Topology, ReadsTheSameHoweverItWasSaved) {
  for (const auto& text :
       {edited(site, "\n", "\r\n"), edited(site, "\n", "\r"), edited(site, " ", "\t "),
        edited(site, "\n", " \n\n  "), edited(site, "Switch", "SWITCH"),
        "\xEF\xBB\xBF" + site.substr(site.find("Switch"))}) {
    EXPECT_EQ(summary(parse(text)), summary(parse(site)));
  }
}

TEST(Topology, IsRefusedWhereverItIsCutShort) {
  for (std::size_t length = 0; length <= site.rfind("lmc 1") + 4; ++length) {
    EXPECT_THAT(refusal([&] { parse(site.substr(0, length)); }), testing::StartsWith("site:"))
        << length;
  }
}

TEST(Topology, NamesTheLineOfAContradiction) {
  EXPECT_THAT(refusal_of_edit("a0\"[4]", "a0\"[5]"), HasSubstr("site:13: port 4 leads to port 2"));
  EXPECT_THAT(refusal_of_edit("# lid 8", "# lid 7"),
              HasSubstr("site:21: LID 7 is already on line 18"));
  EXPECT_THAT(refusal_of_edit("[8] ", "[7] "), HasSubstr("site:15: port 7 is already on line 14"));
  EXPECT_THAT(refusal_of_edit("[8] ", "[9] "), HasSubstr("site:15: there is no port 9"));
  EXPECT_THAT(refusal_of_edit("# lid 8", "# lid 49152"), HasSubstr("site:18: lid 49152"));
  EXPECT_THAT(refusal_of_edit("6 lmc 1", "9 lmc 1"), HasSubstr("site:21: lid 9 is no multiple"));
  EXPECT_THAT(refusal_of_edit("(c2)", "(c1)"), HasSubstr("site:21: port 0x00000000000000c1"));
  EXPECT_THAT(refusal_of_edit("6 lmc 1", "6 lmc 8"), HasSubstr("site:21: lmc 8"));
  EXPECT_THAT(refusal([] { parse(site + site); }), HasSubstr("site:31: node 0x00000000000000a0"));
}

TEST(Topology, NamesThePartsThatAreCutOff) {
  EXPECT_THAT(refusal([] { parse(site + "Switch 4 \"S-1\" # \"isle\" base port 0 lid 30 lmc 0"); }),
              testing::EndsWith("leave them out: \"isle\" (line 22)"));
}

TEST(Topology, CountsPortsWithoutALid) {
  const auto found = parse_topology({"site", edited(site, "# lid 8", "# lid 0")});
  EXPECT_EQ(found.ports_without_lid, 1);
  EXPECT_EQ(found.fabric.hosts().size(), 2);
}

TEST(Tables, AreReadAsTheyWereWritten) {
  const Fabric fabric = ring(20);
  Tables tables(fabric);
  for (std::size_t index = 0; index < fabric.destinations().size(); ++index) {
    for (const SwitchId id : fabric.switch_ids()) {
      if (const auto port = (index * 3 + id) % 5; port < 4) tables.toward(index)[id] = port;
    }
  }
  for (const auto guids : {PortGuids::omit, PortGuids::include}) {
    std::string text;
    write_tables(fabric, tables, guids, [&](std::string_view part) { text += part; });
    EXPECT_EQ(parse_tables(fabric, {"lfts", text}), tables);
    EXPECT_EQ(text.find(" 255"), std::string::npos);
  }
}

TEST(Tables, ThatDoNotFitAreRefused) {
  const auto refusal_of = [](const std::string& text) {
    return refusal([&] { parse_tables(parse(site), {"lfts", text}); });
  };
  const std::string heading = "Unicast lids [0-8] of switch Lid 1 guid 0xa0 ('leaf'):\n";
  EXPECT_EQ(refusal_of(heading + "0x0001 000 # itself\n1 lids dumped"), "accepted");
  EXPECT_THAT(refusal_of(""), HasSubstr("no \"Unicast lids\" heading"));
  EXPECT_THAT(refusal_of("0x0001 000"), HasSubstr("lfts:1: this entry comes before"));
  EXPECT_THAT(refusal_of(heading + "0x0001 009"), HasSubstr("has no port 9"));
  EXPECT_THAT(refusal_of(heading + "0x00"), HasSubstr("lfts:2: expected a LID and a port"));
  EXPECT_THAT(refusal_of(heading + heading), HasSubstr("already has a table, on line 1"));
  EXPECT_THAT(refusal_of("Unicast lids guid 0xe0"), HasSubstr("no switch 0x00000000000000e0"));
}

TEST(LaneMap, IsReadAndWritten) {
  const Fabric fabric = parse(site);
  const auto lanes = parse_lane_map(fabric, {"map", "# DLID VL\n2 3\n0x8 14 # gate\n4 1 6 8"});
  EXPECT_EQ(format_lane_map(fabric, lanes), "1 0\n2 3\n4 0\n5 0\n6 0\n7 0\n8 14\n");
  EXPECT_THAT(lanes.exceptions, ElementsAre(Pair(2, testing::SizeIs(2))));
  for (const char* line : {"3 0", "2 15", "2", "2 1x", "2 -1", "1 1", "2 0 3"}) {
    EXPECT_THAT(refusal([&] {
                  parse_lane_map(fabric, {"map", fmt::format("1 0\n{}", line)});
                }),
                testing::StartsWith("map:2: "));
  }
}

TEST(Multicast, SpansItsMembersFromTheCentre) {
  const Fabric fabric = ring(9);
  const auto trees =
      span_groups(fabric, parse_groups(fabric, {"groups", "0xC001 1004 1012\n49153 1008"}));
  const MulticastTree& tree = trees.at(0xC001);
  EXPECT_EQ(tree.root, 2);
  EXPECT_EQ(tree.depth, 1);
  EXPECT_THAT(tree.ports, ElementsAre(Pair(1, ElementsAre(1, 3)), Pair(2, ElementsAre(1, 2, 3)),
                                      Pair(3, ElementsAre(1, 2))));
}

TEST(Multicast, TakesGuidsAndRefusesStrangers) {
  const Fabric fabric = parse(site);
  EXPECT_THAT(parse_groups(fabric, {"groups", "0xc000 0xd2 8 1"}),
              ElementsAre(Pair(0xC000, ElementsAre(0, 6))));
  for (const char* text : {"", "5 4", "0xffff 4", "0xc000", "0xc000 3", "0xc000 aa"}) {
    EXPECT_THAT(refusal([&] {
                  parse_groups(fabric, {"groups", text});
                }),
                testing::StartsWith("groups:"));
  }
}

TEST(Locality, FindsHostsAndVisitsNearSwitchesInTurn) {
  const Fabric fabric = ring(8);
  EXPECT_THAT(find_switches(fabric, std::vector<std::string>{"H3.example.org", "h", "h0"}),
              ElementsAre(3, none, 0));
  const std::vector<SwitchId> wanted{2, 5, 3, 2, 6, 4};
  EXPECT_EQ(hops_along(fabric, wanted), 3 + 2 + 1 + 4 + 2);
  EXPECT_THAT(tour_of(fabric, wanted), ElementsAre(2, 3, 4, 5, 6));
}

}  // namespace
}  // namespace bugle::fabric
