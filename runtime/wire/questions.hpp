#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/job/job.hpp"

// What a rank asks that only daemon 0 or the launcher can answer, in any of the three protocols.
namespace bugle::wire {

struct SpawnedProgram {
  std::vector<std::string> argv;
  std::uint32_t ranks = 0;
  Environment keys;  // as MPI names them: host, hostfile, wdir, path, map_by and so on
  Environment variables;
};

struct Spawn {
  std::vector<SpawnedProgram> programs;
  Environment preset_keys;  // for the children's PMI store
  std::uint32_t parents_program = 0;
  bool awaits_children = false;  // in MPI_Init
};

struct Name {
  std::string key;
  std::string value;
  bool is_text = true;  // or else a value as PMIx packs it
  RankOfJob publisher = {};
};

struct Publish {
  std::vector<Name> names;
  bool for_one_reader = false;
};

struct Lookup {
  std::vector<std::string> keys;
  std::optional<std::uint32_t> wait_seconds = {};  // 0: without limit
};

struct Unpublish {
  std::vector<std::string> keys;  // none: all of this rank's
};

struct Describe {
  std::string job;
};

using Question = std::variant<Spawn, Publish, Lookup, Unpublish, Describe>;

struct Ask {
  JobId job = 0;
  Rank rank = 0;
  std::uint64_t ticket = 0;
  Question question;
};

enum class Verdict : std::uint8_t { done, failed, not_found, taken, timed_out };

struct Answer {
  std::uint64_t ticket = 0;
  Verdict verdict = Verdict::done;
  std::vector<Name> names = {};  // of a Lookup
  std::string job_name = {};     // of a Spawn
  std::optional<Job> job = {};   // of a Describe
};

}  // namespace bugle::wire
