// One libFuzzer program for every target. FUZZ_TARGET names the one to run.

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>

#include "tests/fuzz/target.hpp"

namespace bugle::fuzz {
namespace {

using Run = void (*)(std::string_view);

std::map<std::string_view, Run>& targets() {
  static std::map<std::string_view, Run> all;
  return all;
}

Run chosen = nullptr;

}  // namespace

Target::Target(std::string_view name, Run run) { targets().emplace(name, run); }

void require(bool holds, std::string_view claim) {
  if (holds) return;
  fmt::print(stderr, "fuzz: it is not true that {}\n", claim);
  std::abort();
}

std::string write_file(const std::string& name, std::string_view content) {
  require((std::ofstream(name, std::ios::binary) << content).good(), "the folder is writable");
  return name;
}

std::vector<std::string_view> pieces_of(std::string_view input, std::size_t size) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at < input.size(); at += size) pieces.push_back(input.substr(at, size));
  return pieces;
}

// With no target named, it lists them all.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("FUZZ_TARGET");
  if (name == nullptr) {
    for (const auto& target : targets()) fmt::print("{}\n", target.first);
    std::exit(EXIT_SUCCESS);
  }
  require(targets().contains(name), "FUZZ_TARGET names a target");
  chosen = targets().at(name);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

}  // namespace bugle::fuzz
