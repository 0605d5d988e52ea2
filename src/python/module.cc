#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <tuple>

#include "core/registry.h"
#include "infini/ops/device_errors.h"
#include "infini/ops/settings.h"
#include "python/exceptions.h"
#include "python/operators.h"
#include "python/packed_weight.h"
#include "python/torch.h"

namespace infini::ops::python {
namespace {

void TranslateError(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    Raise(error);
  }
}

auto ListProviders() {
  std::vector<std::tuple<std::string_view, std::string_view, std::size_t, std::string_view>> rows;
  for (const Provider& provider : Registry::Get().providers()) {
    rows.emplace_back(provider.op, Device::StringFromType(provider.device), provider.index,
                      provider.name);
  }
  return rows;
}

void BindSettings(nb::module_& module) {
  module.def("version", Version, "The library's version.");
  module.def("providers", ListProviders,
             "(operator, platform, index, name) of every provider, in order of preference.");
  module.def("allow_tf32", AllowTf32, "Whether float32 products may run as TF32. Off by default.");
  module.def("set_allow_tf32", SetAllowTf32, nb::arg("allow"),
             "Lets float32 products run as TF32, on devices that have it.");
#ifdef INFINI_OPS_WITH_CPU
  module.def(
      "num_threads",
      [] {
        AdoptTorchThreadCount();
        return NumThreads();
      },
      "The maximum number of threads that a call on the CPU uses.");
  module.def("set_num_threads", SetNumThreads, nb::arg("count"),
             "Sets the number of threads. 0 restores the default, which follows OpenMP and the "
             "process's limits.");
  module.def("cpu_isas", CpuIsas, "The instruction sets that this machine runs, slowest first.");
  module.def("cpu_isa", CpuIsa, "The instruction set in use.");
  module.def("cap_cpu_isa", CapCpuIsa, nb::arg("name"),
             "Uses no instruction set that comes after this one in 'portable', 'neon', 'neon_dot', "
             "'neon_i8mm', 'avx2', 'avx_vnni', 'avx512', 'avx512_vnni' and 'avx512_bf16'.");
#endif
}

}  // namespace
}  // namespace infini::ops::python

NB_MODULE(_native, module) {
  namespace python = infini::ops::python;
  // They would blame us for whatever a program still holds when it exits.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(python::TranslateError);
  python::BindSettings(module);
  module.def("check_device_errors", infini::ops::CheckDeviceErrors,
             "Raises ValueError if work that has run on a device found an index out of range, or "
             "another value that the CPU would reject. It never waits: synchronise first.");
  python::BindPackedWeight(module);
  python::BindOperators(module);
}
