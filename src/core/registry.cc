#include "core/registry.h"

#include <algorithm>
#include <cctype>

#include "core/errors.h"
#include "infini/ops/operator.h"

namespace infini::ops {
namespace {

Objection ObjectionOf(const Provider& provider, const void* problem) {
  return provider.objection ? provider.objection(problem) : Objection{};
}

[[noreturn]] void RefuseForLackOfProvider(const std::vector<const Provider*>& candidates,
                                          Device::Type device, const Config& config,
                                          const void* problem) {
  std::string verdicts;
  for (const Provider* provider : candidates) {
    if (provider->device != device) continue;
    const Objection objection = ObjectionOf(*provider, problem);
    verdicts += Concatenate("; index ", provider->index, " (", provider->name, ") ",
                            objection.empty() ? "takes it" : "declines: ", objection);
  }
  const std::string which = config.has_implementation_index()
                                ? Concatenate(" with index ", config.implementation_index())
                                : "";
  Fail(Error::Kind::kUnsupported, "no provider", which, " takes this call on ", device,
       verdicts.empty() ? "; this build has none for that device" : verdicts);
}

}  // namespace

Packer Registry::PackerFor(Device::Type device) const {
  const auto found = packers_.find(device);
  return found == packers_.end() ? nullptr : found->second;
}

void Registry::ClearCaches() const {
  for (const auto clear : cache_clearers_) clear();
}

std::vector<const Provider*> Registry::ProvidersOf(std::string_view op) const {
  std::vector<const Provider*> found;
  for (const Provider& provider : providers_) {
    if (provider.op == op) found.push_back(&provider);
  }
  return found;
}

const Provider& SelectProvider(const std::vector<const Provider*>& candidates, Device::Type device,
                               const Config& config, const void* problem) {
  if (!config.has_implementation_index()) {
    for (const Provider* provider : candidates) {
      if (provider->claims && provider->device == device && provider->claims(problem) &&
          ObjectionOf(*provider, problem).empty()) {
        return *provider;
      }
    }
  }
  for (const Provider* provider : candidates) {
    const bool wanted =
        !config.has_implementation_index() || provider->index == config.implementation_index();
    if (provider->device == device && wanted && ObjectionOf(*provider, problem).empty()) {
      return *provider;
    }
  }
  RefuseForLackOfProvider(candidates, device, config, problem);
}

std::string ClassName(std::string_view op) {
  std::string name;
  char previous = '_';
  for (const char letter : op) {
    if (letter != '_') name += previous == '_' ? static_cast<char>(std::toupper(letter)) : letter;
    previous = letter;
  }
  return name;
}

std::vector<std::size_t> detail::ImplementationIndices(const char* op, Device::Type device) {
  std::vector<std::size_t> indices;
  for (const Provider* provider : Registry::Get().ProvidersOf(op)) {
    if (provider->device == device) indices.push_back(provider->index);
  }
  std::ranges::sort(indices);
  return indices;
}

void detail::ClearCaches() { Registry::Get().ClearCaches(); }

}  // namespace infini::ops
