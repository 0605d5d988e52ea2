#include "backends/aten/loader.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <fstream>
#include <string>

#include "backends/aten/plugin.h"
#include "core/errors.h"

namespace infini::ops::aten {
namespace {

constexpr std::string_view kBuiltWith = INFINI_OPS_TORCH_VERSION;

struct Plugin {
  void* library = nullptr;
  std::string failure;
};

/// Null for now if the process has not loaded PyTorch.
void* LoadedTorch() {
  static std::atomic<void*> torch = nullptr;
  if (!torch) torch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  return torch;
}

/// No function that all versions have tells the version, but all install this file.
std::string VersionFileOf(void* torch) {
  link_map* loaded = nullptr;
  dlinfo(torch, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  const std::string_view path = loaded->l_name;
  return Concatenate(path.substr(0, path.rfind('/')), "/../", INFINI_OPS_TORCH_VERSION_FILE);
}

/// The file starts with `set(PACKAGE_VERSION "2.5.1")`.
std::string VersionIn(const std::string& path) {
  std::ifstream file(path);
  std::string version;
  std::getline(file, version, '"');
  return std::getline(file, version, '"') ? version : "";
}

Plugin Load(void* torch) {
  const std::string version_file = VersionFileOf(torch);
  const std::string version = VersionIn(version_file);
  if (version.empty()) {
    return {nullptr, "PyTorch's version can't be read from " + version_file};
  }
  if (version != kBuiltWith) {
    return {nullptr, Concatenate("it was built with PyTorch ", kBuiltWith,
                                 ", but this process has ", version, "; build InfiniOps again")};
  }
  void* library = dlopen("$ORIGIN/libinfiniops_aten.so", RTLD_NOW);
  return {library, library ? "" : Concatenate("its library can't be loaded: ", dlerror())};
}

const Plugin& ThePlugin() {
  // Never destroyed, like the registry.
  static const Plugin* const plugin = new Plugin(Load(LoadedTorch()));
  return *plugin;
}

}  // namespace

Objection PluginObjection(Device::Type type) {
  if (!LoadedTorch()) return "PyTorch is not loaded; import torch, or link with libtorch, first";
  if (!ThePlugin().library) return ThePlugin().failure;
  static const auto has_device =
      reinterpret_cast<decltype(&infini_ops_aten_has_device)>(FindInPlugin("has_device"));
  return has_device(type) ? ""
                          : "PyTorch has no such device, or its vendor's package is not loaded";
}

void* FindInPlugin(std::string_view name) {
  void* address = dlsym(ThePlugin().library, Concatenate("infini_ops_aten_", name).c_str());
  if (!address) Fail(Error::Kind::kUnsupported, dlerror(), "; that file is from another build");
  return address;
}

void* FindKernel(const char* op) {
  void* kernel = reinterpret_cast<decltype(&infini_ops_aten_kernel)>(FindInPlugin("kernel"))(op);
  if (!kernel) {
    Fail(Error::Kind::kUnsupported, "libinfiniops_aten.so lacks it, and is from another build");
  }
  return kernel;
}

}  // namespace infini::ops::aten
