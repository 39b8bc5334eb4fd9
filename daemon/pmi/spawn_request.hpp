#pragma once

#include "daemon/pmi/conversation.hpp"

namespace bugle::pmi {

// How PMI-1 or PMI-2 names the fields of a spawn. Those of a list are numbered after these stems.
struct SpawnFields {
  const char* program;
  const char* ranks;
  const char* argument;
  std::size_t first_argument;
  const char* info_key;
  const char* info_value;
  const char* preset_key;
  const char* preset_value;
};

// Adds the program that `request` describes, if any, and its preset keys.
void add_to_spawn(wire::Spawn& spawn, const Request& request, const SpawnFields& fields);

}  // namespace bugle::pmi
