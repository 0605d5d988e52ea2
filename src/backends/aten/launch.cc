#include "backends/aten/launch.h"

#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>

#include <new>
#include <optional>

#include "core/errors.h"

namespace infini::ops::aten {
namespace {

c10::DeviceType TorchDeviceType(Device::Type type) {
  switch (type) {
    case Device::Type::kCpu:
      return c10::kCPU;
    case Device::Type::kAscend:
    case Device::Type::kCambricon:
    case Device::Type::kMoore:
      return c10::kPrivateUse1;
    default:
      return c10::kCUDA;
  }
}

/// PyTorch, torch_musa and torch_mlu all number a foreign stream by its address, and the default
/// stream 0. So this is each one's `getStreamFromExternal`, with no need of a vendor's headers.
c10::Stream Adopt(void* stream, c10::Device device) {
  return c10::Stream(c10::Stream::UNSAFE, device, reinterpret_cast<c10::StreamId>(stream));
}

/// For torch_npu, whose streams have other numbers: waiting keeps the work in the caller's order.
template <class Runtime>
void RunBetweenWaits(const Runtime& runtime, c10::Device device, c10::function_ref<void()> calls) {
  if constexpr (requires { runtime.synchronizeDevice(device.index()); }) {
    const c10::DeviceGuard guard(device);
    runtime.synchronizeDevice(device.index());
    calls();
    runtime.synchronizeStream(runtime.getStream(device));
  } else {
    Fail(Error::Kind::kUnsupported, "this device needs PyTorch 2.6 or later");
  }
}

void RunOnAccelerator(const Device& ours, void* stream, c10::function_ref<void()> calls) {
  const c10::Device device = TorchDevice(ours);
  // PyTorch sets a back end up when it first allocates there, which the caller may never have done.
  [[maybe_unused]] static const bool is_set_up = at::empty({0}, device).defined();
  if (ours.type() == Device::Type::kAscend) {
    RunBetweenWaits(*c10::impl::getDeviceGuardImpl(device.type()), device, calls);
  } else {
    const c10::StreamGuard guard(Adopt(stream, device));
    calls();
  }
}

}  // namespace

bool infini_ops_aten_has_device(Device::Type type) {
  return c10::impl::hasDeviceGuardImpl(TorchDeviceType(type)) &&
         c10::impl::getDeviceGuardImpl(TorchDeviceType(type))->deviceCount() > 0;
}

c10::Device TorchDevice(const Device& device) {
  if (device.type() == Device::Type::kCpu) return c10::kCPU;
  if (device.index() < 0 ||
      device.index() >=
          c10::impl::getDeviceGuardImpl(TorchDeviceType(device.type()))->deviceCount()) {
    RefuseValue("PyTorch has no device with index ", device.index());
  }
  return {TorchDeviceType(device.type()), static_cast<c10::DeviceIndex>(device.index())};
}

void RunOn(const Device& device, const Launch& launch, c10::function_ref<void()> calls) {
  const c10::impl::ForceDispatchKeyGuard no_modes(c10::default_included_set,
                                                  c10::default_excluded_set);
  const c10::InferenceMode no_autograd;
  std::optional<at::NoTF32Guard> no_tf32;
  if (!launch.allow_tf32) no_tf32.emplace();
  try {
    device.type() == Device::Type::kCpu ? calls() : RunOnAccelerator(device, launch.stream, calls);
  } catch (const c10::OutOfMemoryError&) {
    throw std::bad_alloc();
  } catch (const c10::Error& error) {
    Fail(Error::Kind::kDevice, "PyTorch failed: ", error.what_without_backtrace());
  }
}

}  // namespace infini::ops::aten
