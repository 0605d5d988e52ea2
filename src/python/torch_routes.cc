#include "python/torch_routes.h"

#include <dlfcn.h>

#include <cstddef>

#include "core/errors.h"

namespace infini::ops::python {
namespace {

using Implementation = const void*;

/// What the routes need, looked up once. It is guarded by the GIL, with which a static's own lock
/// could deadlock, and its references are never released.
struct Entries {
  PyObject* tensor_type = nullptr;
  PyObject* parameter_type;
  PyObject* requires_grad_property;
  nb::handle is_neg_method;
  nb::handle is_inference_method;
  nb::handle increment_version;
  PyObject* is_tracing;  // Null in a PyTorch that has dropped that tracer.

  const TorchRoute* route_of_plain_tensors = nullptr;
  std::size_t slot = 0;
  bool (*is_neg)(const Implementation*);
  bool (*is_inference)(const Implementation*);
  bool (*requires_grad)(Implementation);
  void (*bump_version)(const Implementation*);
  /// The address of a `std::shared_ptr`.
  const void* const* (*tracing_state)();
} entries{};

/// The `at::Tensor` inside a Python tensor.
const Implementation* Inner(nb::handle tensor) {
  return reinterpret_cast<const Implementation*>(tensor.ptr() + 1) + entries.slot;
}

constexpr TorchRoute kThroughPython{
    [](nb::handle tensor) { return IsTrue(entries.is_neg_method(tensor)); },
    [](nb::handle tensor) {
      PyObject* property = entries.requires_grad_property;
      auto* get =
          reinterpret_cast<descrgetfunc>(PyType_GetSlot(Py_TYPE(property), Py_tp_descr_get));
      return IsTrue(Checked(get(property, tensor.ptr(), nullptr)));
    },
    [](nb::handle tensor) {
      if (!IsTrue(entries.is_inference_method(tensor))) entries.increment_version(tensor);
    },
    [] { return entries.is_tracing && IsTrue(Checked(PyObject_CallNoArgs(entries.is_tracing))); }};

constexpr TorchRoute kIntoLibtorch{
    [](nb::handle tensor) { return entries.is_neg(Inner(tensor)); },
    [](nb::handle tensor) { return entries.requires_grad(*Inner(tensor)); },
    [](nb::handle tensor) {
      if (!entries.is_inference(Inner(tensor))) entries.bump_version(Inner(tensor));
    },
    [] { return entries.is_tracing && *entries.tracing_state() != nullptr; }};

void FindPythonEntries() {
  // The function in `torch._C` under this one changed its argument in PyTorch 2.5.
  nb::object increment_version = FindImported("torch.autograd.graph", "increment_version");
  if (!increment_version.is_valid()) {
    RefuseType("PyTorch is ", TextOf(FindImported("torch", "__version__")),
               "; expected 2.1 or later");
  }
  nb::object type = FindImported("torch", "Tensor");
  entries.parameter_type = Keep(nb::module_::import_("torch.nn"), "Parameter");
  entries.requires_grad_property = Keep(type, "requires_grad");
  entries.is_neg_method = Keep(type, "is_neg");
  entries.is_inference_method = Keep(type, "is_inference");
  entries.increment_version = increment_version.release().ptr();
  entries.is_tracing = FindImported("torch._C", "_is_tracing").release().ptr();
  entries.tensor_type = type.release().ptr();
}

bool FindLibtorchEntries(nb::handle sample) {
  // Older versions keep a flag before the tensor.
  const Implementation expected = PyLong_AsVoidPtr(nb::getattr(sample, "_cdata").ptr());
  if (*Inner(sample) != expected) entries.slot = 1;

  void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&]<class Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    return function != nullptr;
  };
  return library && *Inner(sample) == expected &&
         find(entries.is_neg, "_ZN2at6native6is_negERKNS_6TensorE") &&
         find(entries.is_inference, "_ZN2at6native12is_inferenceERKNS_6TensorE") &&
         find(entries.requires_grad, "_ZNK3c1010TensorImpl13requires_gradEv") &&
         (!entries.is_tracing ||
          find(entries.tracing_state, "_ZN5torch3jit6tracer15getTracingStateEv")) &&
         find(entries.bump_version, "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE");
}

}  // namespace

const TorchRoute& RouteFor(nb::handle tensor) {
  if (!entries.tensor_type) FindPythonEntries();
  const PyObject* type = tensor.type().ptr();
  if (type != entries.tensor_type && type != entries.parameter_type) return kThroughPython;
  if (!entries.route_of_plain_tensors) {
    entries.route_of_plain_tensors = FindLibtorchEntries(tensor) ? &kIntoLibtorch : &kThroughPython;
  }
  return *entries.route_of_plain_tensors;
}

}  // namespace infini::ops::python
