#ifndef INFINI_OPS_BACKENDS_CUDA_ELEMENTWISE_CUH_
#define INFINI_OPS_BACKENDS_CUDA_ELEMENTWISE_CUH_

// The element-wise engine: 16 bytes a thread where pointers and strides allow, else one element.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "backends/cuda/geometry.cuh"
#include "backends/cuda/launch.cuh"
#include "backends/cuda/pack.cuh"

namespace infini::ops::cuda {

/// For arrays, which can't be empty though a function may have no inputs.
template <int kCount>
inline constexpr int kAtLeastOne = kCount > 0 ? kCount : 1;

/// Memory runs at full speed only with about 32 bytes of loads in flight from each thread.
template <class In, int kWidth, int kInputs>
inline constexpr int kPacksPerThread =
    std::clamp<int>(32 / (sizeof(In) * kWidth * kAtLeastOne<kInputs>), 1, 4);

template <class Out, class In, int kInputs>
struct Pointers {
  Native<Out>* out;
  const Native<In>* inputs[kAtLeastOne<kInputs>];
};

/// Maps `packs` packs, and then the `tail` single elements that follow them in a flat geometry.
template <class Out, class In, int kWidth, class Geometry, class Function, int... kInput>
__global__ void __launch_bounds__(kBlockThreads)
    MapKernel(Pointers<Out, In, sizeof...(kInput)> data, std::int64_t packs, int tail,
              Function function, Geometry geometry) {
  constexpr int kInputs = sizeof...(kInput);
  constexpr int kDepth = kPacksPerThread<In, kWidth, kInputs>;
  const std::int64_t threads = GridThreads();
  for (std::int64_t first = FirstItem(); first < packs; first += threads * kDepth) {
    // All loads come before any store, which for all the compiler knows could change an input.
    std::int64_t offsets[kDepth][1 + kInputs];
    [[maybe_unused]] Pack<In, kWidth> values[kDepth][kAtLeastOne<kInputs>];
    for (int i = 0; i < kDepth; ++i) {
      if (first + i * threads >= packs) continue;
      geometry.Locate(first + i * threads, offsets[i]);
      ((values[i][kInput] = LoadPack<In, kWidth>(data.inputs[kInput] + offsets[i][1 + kInput],
                                                 geometry.Repeats(1 + kInput))),
       ...);
    }
    for (int i = 0; i < kDepth; ++i) {
      if (first + i * threads >= packs) continue;
      StorePack<Out, kWidth>(data.out + offsets[i][0], function, values[i][kInput]...);
    }
  }
  if (kWidth > 1 && blockIdx.x == 0 && static_cast<int>(threadIdx.x) < tail) {
    const std::int64_t at = packs * kWidth + threadIdx.x;
    StorePack<Out, 1>(data.out + at, function, LoadPack<In, 1>(data.inputs[kInput] + at, false)...);
  }
}

template <class Out, class In, class Function, int... kInput>
void MapOperands(const Function& function, void* stream,
                 const std::array<const Tensor*, 1 + sizeof...(kInput)>& tensors,
                 std::integer_sequence<int, kInput...> /*inputs*/) {
  constexpr int kInputs = sizeof...(kInput);
  constexpr int kWide = std::min(kPackWidth<Out>, kPackWidth<In>);
  const Tensor& out = *tensors[0];
  const auto count = static_cast<std::int64_t>(out.numel());
  const Pointers<Out, In, kInputs> data{out.data_as<Native<Out>>(),
                                        {tensors[1 + kInput]->template data_as<Native<In>>()...}};

  const auto launch = [&](auto width, const auto& geometry) {
    constexpr int kWidth = decltype(width)::value;
    const std::int64_t packs = DivideRoundingUp(count, kWidth);
    // A thread gets several packs only when there are enough to fill the device regardless.
    const std::int64_t threads =
        std::max(DivideRoundingUp(packs, kPacksPerThread<In, kWidth, kInputs>),
                 std::min(packs, kResidentThreads));
    Launch(MapKernel<Out, In, kWidth, std::decay_t<decltype(geometry)>, Function, kInput...>,
           DivideRoundingUp(threads, kBlockThreads), stream, data, count / kWidth,
           static_cast<int>(count % kWidth), function, geometry);
  };
  if constexpr (kWide > 1) {
    const auto all = [&](const auto& holds) {
      return std::all_of(tensors.begin(), tensors.end(), holds);
    };
    if (out.ndim() > 0 && all([](const Tensor* each) { return HasAlignedPacks(*each, kWide); })) {
      const std::integral_constant<int, kWide> wide;
      if (out.ndim() == 1 && all([](const Tensor* each) { return each->stride(0) == 1; })) {
        return launch(wide, FlatGeometry<1 + kInputs, kWide>{});
      }
      // Strided elements of 8 bytes are too rare to be worth another kernel.
      if constexpr (kWide > 2) {
        using Rows = StridedGeometry<1 + kInputs, kWide, std::int32_t>;
        if (out.size(-1) % kWide == 0 && Rows::Holds(tensors)) return launch(wide, Rows(tensors));
      }
    }
  }
  launch(std::integral_constant<int, 1>{}, StridedGeometry<1 + kInputs, 1>(tensors));
}

/// Queues `out = function(inputs...)` on the current device, for tensors with merged dimensions.
/// The function takes and gives values in the compute type.
template <class Out, class In, class Function, class... Inputs>
void Map(const Function& function, void* stream, const Tensor& out, const Inputs&... inputs) {
  MapOperands<Out, In>(function, stream, {&out, &inputs...},
                       std::make_integer_sequence<int, sizeof...(Inputs)>{});
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_BACKENDS_CUDA_ELEMENTWISE_CUH_
