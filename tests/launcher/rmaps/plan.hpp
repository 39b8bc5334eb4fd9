#pragma once

#include <string>
#include <vector>

#include "launcher/rmaps/mapper.hpp"

namespace bugle::rmaps {

// A file in the folder `topologies`, or an hwloc synthetic description.
const Topology& topology_of(const std::string& name);

// A command line, placed as the launcher would place it.
class Plan {
 public:
  // The last topology stands for any further hosts.
  Plan(const std::vector<std::string>& words, const std::vector<std::string>& topologies,
       Environment environment = {});
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const Problem& problem() const { return problem_; }
  const Mapped& mapped() const { return mapped_; }
  const Placement& placement() const { return mapped_.placement; }

  std::size_t size() const { return seats_.size(); }
  const std::string& host(Rank rank) const;
  const Seat& seat(Rank rank) const { return *seats_.at(rank); }

 private:
  Environment environment_;
  Policy policy_;
  ras::Allocation allocation_;
  Problem problem_;
  Mapped mapped_;
  std::vector<const Seat*> seats_;
};

// Two packages, each a NUMA node with four cores of one thread.
inline const std::string small = "2p2n8c1t.xml";
// Two packages of two NUMA nodes, each with three cores of two threads.
inline const std::string medium = "2p4n12c2t.xml";

// Splits at spaces, and adds the last program's name.
std::vector<std::string> words_of(const std::string& line);

// "aa:0-3 aa:4-7 bb", where the last is unbound, or the message that refuses the line.
std::string placed(const std::string& line, const std::vector<std::string>& topologies = {small});

// Writes a file that lasts as long as the test program, and returns its path.
std::string file_with(const std::string& content);

}  // namespace bugle::rmaps
