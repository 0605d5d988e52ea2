#include "python/torch.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "core/errors.h"
#include "python/attributes.h"
#include "python/dlpack.h"
#include "python/scalars.h"
#include "python/torch_routes.h"

namespace infini::ops::python {
namespace {

/// What a call needs of PyTorch, looked up once. The references are never released.
struct Torch {
  PyTypeObject* tensor_type = nullptr;
  PyObject* is_grad_enabled;
  PyObject* forward_ad;
  PyObject* python_dispatch;
  PyObject* profiler;
  PyObject* proxy_type;
  const DLPackExchangeAPI* exchange;  // Null before PyTorch 2.10.
};

Torch torch;

const DLPackExchangeAPI* ExchangeApiOf(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api")) return nullptr;
  const auto* api =
      static_cast<DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  const bool usable =
      api->header.version.major == DLPACK_MAJOR_VERSION && api->dltensor_from_py_object_no_sync;
  return usable ? api : nullptr;
}

void FindTorch() {
  nb::object type = FindImported("torch", "Tensor");
  if (!type.is_valid()) return;
  torch = {reinterpret_cast<PyTypeObject*>(type.ptr()),
           Keep(FindImported("torch", "_C"), "is_grad_enabled"),
           nb::module_::import_("torch.autograd.forward_ad").release().ptr(),
           nb::module_::import_("torch.utils._python_dispatch").release().ptr(),
           nb::module_::import_("torch.autograd.profiler").release().ptr(),
           Keep(nb::module_::import_("torch.fx"), "Proxy"),
           ExchangeApiOf(type)};
  type.release();
}

bool IsForwardAdEnabled() {
  static PyObject* const name = Intern("_current_level");
  PyObject* level = PyDict_GetItem(PyModule_GetDict(torch.forward_ad), name);
  return !level || PyLong_AsLong(level) >= 0;
}

/// Whether `make_fx` is recording, as it does for `torch.export`.
bool IsFxTracing() {
  static PyObject* const name = Intern("_is_in_torch_dispatch_mode");
  // Asking takes longer than a small call, and this flag mostly spares it.
  if (PyDict_GetItem(PyModule_GetDict(torch.python_dispatch), name) == Py_False) return false;
  const nb::object get_mode = FindImported("torch.fx.experimental.proxy_tensor", "get_proxy_mode");
  return get_mode.is_valid() && !get_mode().is_none();
}

[[noreturn]] void RefuseTracing() {
  RefuseValue(
      "PyTorch is tracing, and would leave this call out; import infini.ops.torch and call the "
      "operator in torch.ops.infini");
}

bool HasTangent(nb::handle tensor) {
  const nb::object dual = nb::handle(torch.forward_ad).attr("unpack_dual")(tensor);
  return !nb::getattr(dual, "tangent").is_none();
}

Tensor ViewOfStrided(nb::handle tensor) {
  if (torch.exchange) {
    DLTensor view;
    if (torch.exchange->dltensor_from_py_object_no_sync(tensor.ptr(), &view) != 0) {
      PyErr_Clear();  // The attributes give a better account of what is wrong.
    } else if (IsKnownDevice(view.device.device_type)) {
      return ViewOf(view, false);
    }
  }
  const std::string layout = TextOf(nb::getattr(tensor, "layout"));
  if (layout != "torch.strided") RefuseValue("the layout is ", layout, "; expected torch.strided");
  return ViewByAttributes(tensor);
}

/// A wrapper, a fake tensor or one whose storage was released has its offset for an address.
bool LacksMemory(nb::handle tensor, const Tensor& view) {
  // No offset is this large and most addresses are, which saves asking.
  constexpr std::uintptr_t kTebibyte = std::uintptr_t{1} << 40U;
  const auto address = reinterpret_cast<std::uintptr_t>(view.data());
  return address < kTebibyte && view.numel() > 0 &&
         address == nb::cast<std::size_t>(tensor.attr("storage_offset")()) * view.element_size();
}

/// Some vendors' plug-ins store a tensor otherwise than its dtype and strides say.
void RequireStoredAsDescribed(nb::handle tensor, const Tensor& view) {
  const Device::Type device = view.device().type();
  if (device == Device::Type::kCambricon && view.dtype() == DataType::kFloat64) {
    RefuseType(
        "the dtype is float64, and torch_mlu stores float64 as float32; pass tensor.float()");
  }
  if (device != Device::Type::kAscend) return;
  constexpr std::array kBaseFormats{0, 1, 2, 30};  // NCHW, NHWC, ND and NCDHW.
  const int format =
      ReadInteger<int>(nb::module_::import_("torch_npu").attr("get_npu_format")(tensor));
  if (std::ranges::count(kBaseFormats, format) == 0) {
    RefuseValue("it is stored in torch_npu's private format ", format,
                "; expected a base format, as from torch_npu.npu_format_cast(tensor, 2)");
  }
}

}  // namespace

bool IsTorchTensor(nb::handle object) {
  if (!torch.tensor_type) FindTorch();
  return torch.tensor_type && PyObject_TypeCheck(object.ptr(), torch.tensor_type);
}

void RequireNoProxy(nb::handle object) {
  auto* const type = reinterpret_cast<PyTypeObject*>(torch.proxy_type);
  if (torch.tensor_type && PyObject_TypeCheck(object.ptr(), type)) RefuseTracing();
}

void AdoptTorchThreadCount() {
  // Looking for PyTorch would slow every call, and it can only have come if some module has.
  thread_local Py_ssize_t known_modules = 0;
  const Py_ssize_t modules = PyDict_Size(PyImport_GetModuleDict());
  if (std::exchange(known_modules, modules) == modules) return;
  const nb::object get_num_threads = FindImported("torch", "get_num_threads");
  if (get_num_threads.is_valid()) get_num_threads();
}

void TorchReader::RequireNoGradient(nb::handle tensor) {
  const bool requires_grad = RouteFor(tensor).requires_grad(tensor);
  if (requires_grad && !is_grad_enabled_) {
    is_grad_enabled_ = IsTrue(Checked(PyObject_CallNoArgs(torch.is_grad_enabled)));
  }
  if (requires_grad && is_grad_enabled_ == true) {
    RefuseValue(
        "it requires grad, and no gradient is recorded here; call under torch.no_grad() or "
        "torch.inference_mode(), or pass tensor.detach()");
  }
  if (!is_forward_ad_enabled_) is_forward_ad_enabled_ = IsForwardAdEnabled();
  if (is_forward_ad_enabled_ == true && HasTangent(tensor)) {
    RefuseValue("it has a tangent, and none is computed here; pass tensor.detach()");
  }
}

Tensor TorchReader::View(nb::handle tensor) {
  if (!has_ruled_out_tracing_ && (RouteFor(tensor).is_jit_tracing() || IsFxTracing()))
    RefuseTracing();
  has_ruled_out_tracing_ = true;
  RequireNoGradient(tensor);
  if (RouteFor(tensor).is_negated(tensor)) {
    RefuseValue("it is lazily negated; pass tensor.resolve_neg()");
  }
  const Tensor view = ViewOfStrided(tensor);
  if (LacksMemory(tensor, view)) {
    RefuseValue("this ", TypeNameOf(tensor), " has no memory of its own; expected a plain tensor");
  }
  RequireStoredAsDescribed(tensor, view);
  return view;
}

ProfilerEvent::ProfilerEvent(std::string_view name) {
  if (!torch.tensor_type) return;
  static PyObject* const flag = Intern("_is_profiler_enabled");
  if (PyDict_GetItem(PyModule_GetDict(torch.profiler), flag) != Py_True) return;
  // The public `record_function` takes longer than most of our calls.
  const nb::object type = FindImported("torch._C._profiler", "_RecordFunctionFast");
  if (!type.is_valid()) return;
  nb::object record = type(nb::str(("infini.ops." + std::string(name)).c_str()));
  record.attr("__enter__")();
  record_ = std::move(record);
}

ProfilerEvent::~ProfilerEvent() {
  if (!record_.is_valid()) return;
  const nb::object result =
      nb::steal(PyObject_CallMethod(record_.ptr(), "__exit__", "OOO", Py_None, Py_None, Py_None));
  if (!result.is_valid()) PyErr_WriteUnraisable(record_.ptr());
}

void* CurrentTorchStream(nb::handle tensor, const Device& device) {
  void* stream = nullptr;
  if (torch.exchange && device.type() == Device::Type::kNvidia) {
    if (torch.exchange->current_work_stream(kDLCUDA, device.index(), &stream) != 0) {
      throw nb::python_error();
    }
    return stream;
  }
  // torch.cuda.current_stream(0).cuda_stream, and likewise under each vendor's name.
  const std::string name = TextOf(nb::getattr(nb::getattr(tensor, "device"), "type"));
  const nb::object module = nb::module_::import_("torch").attr(name.c_str());
  const nb::object current = module.attr("current_stream")(device.index());
  stream = PyLong_AsVoidPtr(nb::getattr(current, (name + "_stream").c_str()).ptr());
  if (PyErr_Occurred()) throw nb::python_error();
  return stream;
}

void BumpTorchVersion(nb::handle tensor) { RouteFor(tensor).bump_version(tensor); }

}  // namespace infini::ops::python
