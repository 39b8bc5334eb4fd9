#include "runtime/mca/plugins.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "runtime/error.hpp"
#include "runtime/mca/parameter.hpp"
#include "runtime/text/words.hpp"

namespace bugle::mca {
namespace {

namespace fs = std::filesystem;

const Parameter<std::string> component_path{std::string(component_path_name), "",
                                            "Shared objects with more components, or folders of "
                                            "them, between colons. Every host needs them."};

std::set<fs::path> files_in(const fs::path& entry, const std::string& source) {
  std::error_code error;
  if (fs::is_regular_file(entry, error)) return {entry};
  std::set<fs::path> files;
  for (const auto& file : fs::directory_iterator(entry, error)) {
    if (file.path().extension() == ".so") files.insert(file.path());
  }
  if (!error) return files;
  throw bad_input("{}: cannot read {} of {}: {}", source, entry.string(), component_path_name,
                  error.message());
}

template <class Function>
Function* entry_point(void* object, const char* name, const fs::path& file) {
  if (auto* symbol = ::dlsym(object, name)) return reinterpret_cast<Function*>(symbol);
  throw bad_input(
      "{} is not a Bugle component; link it with the flags of pkg-config bugle-component, or take "
      "it out of {}",
      file.string(), component_path_name);
}

// Those of frameworks that this program lacks are left out.
void adopt(const Registry& theirs, const fs::path& file) {
  for (const auto& [framework, entry] : theirs.frameworks) {
    const auto ours = registry().frameworks.find(framework);
    if (ours == registry().frameworks.end()) continue;
    auto& components = ours->second.components;
    for (const auto& component : entry.components) {
      if (std::ranges::find(components, component.name, &ComponentEntry::name) !=
          components.end()) {
        throw bad_input("{} holds a second {} component named {}; rename or remove it",
                        file.string(), framework, component.name);
      }
      components.push_back(component);
    }
  }
  registry().parameters.insert(theirs.parameters.begin(), theirs.parameters.end());
}

void load_plugin(const fs::path& file) {
  static std::set<void*> loaded;
  // Lazily, so that one for another version gets as far as saying so.
  void* object = ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (object == nullptr)
    throw bad_input("cannot load the component {}: {}", file.string(), ::dlerror());
  if (loaded.contains(object)) return;
  const std::string_view version =
      entry_point<decltype(bugle_component_version)>(object, "bugle_component_version", file)();
  if (version != BUGLE_VERSION) {
    throw bad_input("the component {} was built for Bugle {:.40}, and this is {}; build it again",
                    file.string(), version, BUGLE_VERSION);
  }
  prepare_unwinder();
  adopt(
      *entry_point<decltype(bugle_component_registry)>(object, "bugle_component_registry", file)(),
      file);
  loaded.insert(object);
}

}  // namespace

void load_plugins(const Settings& settings) {
  const auto path = settings.find(component_path_name);
  if (path == settings.end()) return;
  for (const auto& entry : text::split(path->second.value, ":")) {
    for (const auto& file : files_in(entry, path->second.source)) load_plugin(file);
  }
}

Setting absolute_component_path(Setting path) {
  std::string absolute;
  for (const auto& entry : text::split(path.value, ":")) {
    absolute += (absolute.empty() ? "" : ":") + fs::absolute(entry).lexically_normal().string();
  }
  path.value = absolute;
  return path;
}

}  // namespace bugle::mca
