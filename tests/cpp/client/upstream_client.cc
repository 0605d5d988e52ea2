// Uses the installed library as InfiniCore, the upstream's client, does: as C++17, through headers
// with bare names, and with shapes in vectors.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/abs.h"
#include "base/convolution.h"
#include "base/gemm.h"
#include "base/kv_caching_infinilm.h"
#include "base/rotary_embedding_infinilm.h"
#include "base/topk_softmax.h"
#include "config.h"
#include "data_type.h"
#include "handle.h"
#include "infini/ops.h"
#include "tensor.h"

namespace {

namespace ops = infini::ops;
using Floats = std::vector<float>;
using Sizes = std::vector<std::int64_t>;

template <class T>
infini::rt::TensorView View(std::vector<T>& values, const std::vector<std::size_t>& shape) {
  std::vector<std::ptrdiff_t> strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * static_cast<std::ptrdiff_t>(shape[axis]);
  }
  const auto dtype = std::is_same_v<T, float> ? ops::DataType::kFloat32 : ops::DataType::kInt32;
  return {values.data(), shape, dtype, ops::Device{ops::Device::Type::kCpu, 0}, strides};
}

template <class Op, class... Arguments>
void Call(const Arguments&... arguments) {
  ops::Handle handle;
  handle.set_stream(nullptr);
  ops::Config config;
  config.set_implementation_index(Op::active_implementation_indices(ops::Device::Type::kCpu).at(0));
  ops::Operator<Op>::Call(handle, config, arguments...);
}

template <class T>
void Print(const char* name, const std::vector<T>& values) {
  std::cout << name;
  for (const T value : values) std::cout << ' ' << value;
  std::cout << '\n';
}

void CallEach() {
  const std::optional<ops::Tensor> none;
  Floats x{1, -2, 3, -4};
  Floats out(4);

  Call<ops::Abs>(View(x, {4}), View(out, {4}));
  Print("abs", out);

  Call<ops::Gemm>(View(x, {2, 2}), View(x, {2, 2}), none, std::optional<float>{2},
                  std::optional<float>{0}, std::optional<int>{}, std::optional<int>{},
                  View(out, {2, 2}));
  Print("gemm", out);

  Floats kernel{10, 1};
  Call<ops::Convolution>(View(x, {1, 1, 4}), View(kernel, {1, 1, 2}), none, Sizes{1}, Sizes{1},
                         Sizes{2}, false, Sizes{0}, std::int64_t{1}, View(out, {1, 1, 4}));
  Print("convolution", out);
  ops::Conv1d::Call(View(x, {1, 1, 4}), View(kernel, {1, 1, 2}), none, {1}, std::string("same"),
                    {1}, 1, View(out, {1, 1, 4}));
  Print("conv1d", out);

  std::vector<std::int32_t> position{0};
  Floats sines{1, 1};
  Floats cosines{0, 0};
  Call<ops::RotaryEmbeddingInfinilm>(View(x, {1, 1, 4}), View(position, {1}), View(sines, {1, 2}),
                                     View(cosines, {1, 2}), true, View(out, {1, 1, 4}));
  Print("rotary", out);

  std::vector<std::int32_t> past{1};
  Floats keys(4);
  Floats values(4);
  Call<ops::KvCachingInfinilm>(View(kernel, {1, 1, 1, 2}), View(sines, {1, 1, 1, 2}),
                               View(past, {1}), View(keys, {1, 1, 2, 2}),
                               View(values, {1, 1, 2, 2}));
  Print("keys", keys);

  Floats weights(2);
  std::vector<std::int32_t> experts(2);
  std::vector<std::int32_t> slots(2);
  Call<ops::TopkSoftmax>(View(x, {1, 4}), none, none, true, View(weights, {1, 2}),
                         View(experts, {1, 2}), View(slots, {1, 2}));
  Print("experts", experts);
}

}  // namespace

int main() {
  try {
    CallEach();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
