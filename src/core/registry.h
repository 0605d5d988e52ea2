#ifndef INFINI_OPS_CORE_REGISTRY_H_
#define INFINI_OPS_CORE_REGISTRY_H_

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/pack.h"
#include "infini/ops/config.h"
#include "infini/ops/declaration.h"
#include "infini/ops/device.h"
#include "infini/ops/handle.h"

namespace infini::ops {

/// What an operator's `Check` makes of a valid call, and back ends receive.
template <class Op>
using ProblemOf = decltype(Check(std::declval<const Arguments<Op>&>()));

/// Why a provider declines a problem, in text that outlives the call. Empty if it takes it.
using Objection = std::string_view;

/// One way to run one operator on one kind of device.
struct Provider {
  std::string_view op;
  Device::Type device;
  std::size_t index;
  std::string_view name;
  /// Never sees a problem whose output is empty.
  std::function<void(const void* problem, const Handle&)> run;
  /// Null for a provider that takes every valid call.
  std::function<Objection(const void* problem)> objection;
  /// If set, the problems for which it goes ahead of the providers that were added before it.
  std::function<bool(const void* problem)> claims = nullptr;
};

struct PackProblem;

/// Makes what a `PackedWeight` holds, with a view `[matrices, K, N]`, from one or more matrices of
/// the same kind.
using Packer = detail::Pack (*)(const std::vector<PackProblem>& stack);

class Registry {
 public:
  /// Every provider in this build.
  static const Registry& Get();

  /// Of the providers that take a call, the first that claims it runs it, or else the first added.
  template <class Op>
  void Add(Device::Type device, std::size_t index, std::string_view name,
           void (*run)(const ProblemOf<Op>&, const Handle&),
           Objection (*objection)(const ProblemOf<Op>&) = nullptr,
           bool (*claims)(const ProblemOf<Op>&) = nullptr) {
    AddForProblem(Arguments<Op>::kName, device, index, name, run, objection, claims);
  }

  void AddPacker(Device::Type device, Packer packer) { packers_.emplace(device, packer); }
  /// Null if the device has none.
  Packer PackerFor(Device::Type device) const;

  /// Has `clear_cache()` call `clear`.
  void AddCache(void (*clear)()) { cache_clearers_.push_back(clear); }
  void ClearCaches() const;

  const std::vector<Provider>& providers() const { return providers_; }
  std::vector<const Provider*> ProvidersOf(std::string_view op) const;

 private:
  /// Compiled once for all the operators that share a problem.
  template <class Problem>
  [[gnu::noinline]] void AddForProblem(std::string_view op, Device::Type device, std::size_t index,
                                       std::string_view name,
                                       void (*run)(const Problem&, const Handle&),
                                       Objection (*objection)(const Problem&),
                                       bool (*claims)(const Problem&)) {
    Provider provider{op, device, index, name, nullptr, nullptr};
    provider.run = [run](const void* problem, const Handle& handle) {
      run(*static_cast<const Problem*>(problem), handle);
    };
    if (objection) {
      provider.objection = [objection](const void* problem) {
        return objection(*static_cast<const Problem*>(problem));
      };
    }
    if (claims) {
      provider.claims = [claims](const void* problem) {
        return claims(*static_cast<const Problem*>(problem));
      };
    }
    providers_.push_back(std::move(provider));
  }

  std::vector<Provider> providers_;
  std::map<Device::Type, Packer> packers_;
  std::vector<void (*)()> cache_clearers_;
};

/// The provider that `config` names, or else the best that takes the problem. Throws if none does.
const Provider& SelectProvider(const std::vector<const Provider*>& candidates, Device::Type device,
                               const Config& config, const void* problem);

/// "rms_norm" as "RmsNorm".
std::string ClassName(std::string_view op);

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_REGISTRY_H_
