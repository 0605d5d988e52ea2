// A thread turns `kWidth` pairs. In either pairing those make up two packs: one of each half of the
// head, or two that are adjacent.

#include "backends/common/runtime.h"
#include "backends/cuda/copy.h"
#include "backends/cuda/lookup.cuh"
#include "backends/cuda/operators.h"
#include "ops/rotary_embedding.h"

namespace infini::ops::cuda {
namespace {

/// The queries or the keys. An item of the lookup is a thread's first pack, and the number of
/// its first pair.
struct Side {
  Lookup lookup;
  std::int64_t to_second_pack;
  /// That number counts from this pair, as the lookup walks a reversed head backwards.
  std::int64_t origin;
};

struct Table {
  explicit Table(const Tensor& tensor)
      : elements(tensor), pitch(tensor.stride(0)), step(tensor.stride(1)) {}

  template <class T, int kWidth>
  INFINI_OPS_KERNEL_INLINE Pack<T, kWidth> At(std::int64_t position, std::int64_t pair) const {
    return LoadPack<T, kWidth>(elements.As<T>() + position * pitch + pair * step, false);
  }

  AnyElements elements;
  std::int64_t pitch;
  std::int64_t step;
};

struct Turn {
  Table cos;
  Table sin;
  RotaryPairing pairing;
  bool inverse;
};

template <class Scalar, int kWidth>
struct Angles {
  Scalar cos[kWidth];
  Scalar sin[kWidth];
};

template <class Scalar, int kWidth>
INFINI_OPS_KERNEL_INLINE Angles<Scalar, kWidth> ReadAngles(std::int64_t position, std::int64_t pair,
                                                           const Turn& turn) {
  Angles<Scalar, kWidth> angles;
  VisitTypeOnDevice(FloatTypesOfDevice{}, turn.cos.elements.dtype, [&](auto element) {
    using T = decltype(element);
    const auto cos = turn.cos.At<T, kWidth>(position, pair);
    const auto sin = turn.sin.At<T, kWidth>(position, pair);
    for (int i = 0; i < kWidth; ++i) {
      angles.cos[i] = static_cast<Scalar>(cos[i]);
      angles.sin[i] = static_cast<Scalar>(sin[i]);
    }
  });
  for (Scalar& sin : angles.sin) sin = turn.inverse ? -sin : sin;
  return angles;
}

/// The pairing is a constant, so that the packs stay in registers.
template <RotaryPairing kPairing, class T, int kWidth>
INFINI_OPS_KERNEL_INLINE void TurnPacks(Pack<T, kWidth> (&packs)[2],
                                        const Angles<ComputeType<T>, kWidth>& angles) {
  using Half = Pack<T, kWidth>;
  typename Half::Bits bits[2 * kWidth];
  for (int pair = 0; pair < kWidth; ++pair) {
    const RotaryPair<int> places = PlacesOfPair(kPairing, pair, kWidth);
    const auto turned = RotatePair<DeviceMath<ComputeType<T>>>(
        packs[places.x / kWidth][places.x % kWidth], packs[places.y / kWidth][places.y % kWidth],
        angles.cos[pair], angles.sin[pair]);
    bits[places.x] = Half::Round(turned.x);
    bits[places.y] = Half::Round(turned.y);
  }
  packs[0] = Half::Of([&](int lane) { return bits[lane]; });
  packs[1] = Half::Of([&](int lane) { return bits[kWidth + lane]; });
}

template <class T, int kWidth>
__global__ void __launch_bounds__(kBlockThreads) RotaryKernel(BothSides<Side> both, Turn turn) {
  both.ForEachItem([&](const Side& side, const Lookup::Item& item) {
    Native<T>* start = side.lookup.dense.As<T>() + item.in_dense;
    auto* first = reinterpret_cast<Pack<T, kWidth>*>(start);
    auto* second = reinterpret_cast<Pack<T, kWidth>*>(start + side.to_second_pack);
    Pack<T, kWidth> packs[2] = {*first, *second};
    const auto angles =
        ReadAngles<ComputeType<T>, kWidth>(item.row, side.origin + item.in_row, turn);
    if (turn.pairing == RotaryPairing::kHalves) {
      TurnPacks<RotaryPairing::kHalves>(packs, angles);
    } else {
      TurnPacks<RotaryPairing::kInterleaved>(packs, angles);
    }
    *first = packs[0];
    *second = packs[1];
  });
}

Side SideOf(const Tensor& heads, const RotaryProblem& problem, int width) {
  const Tensor& table = problem.cos;
  const Tensor& positions = problem.positions;
  const bool halves = problem.pairing == RotaryPairing::kHalves;
  const std::int64_t pairs = Extent(table, 1);
  Tensor::Shape shape = heads.shape();
  shape.back() = pairs / width;
  Tensor::Strides strides = heads.strides();
  strides.back() *= halves ? width : 2 * width;
  const Lookup lookup =
      Lookup::Of(heads.View(shape, strides), table.View(shape, {0, 0, 0, width}),
                 positions.View(shape, {positions.stride(0), positions.stride(1), 0, 0}),
                 {Extent(table, 0), ErrorFlagFor(Fault::kPosition, table.device())});
  const std::int64_t moved = static_cast<char*>(lookup.table.data) - table.data_as<char>();
  return {lookup, (halves ? pairs : width) * heads.stride(3), moved / ElementBytes(table)};
}

template <class T, int kWidth>
void LaunchRotary(const RotaryProblem& problem, void* stream) {
  const BothSides<Side> both{
      {SideOf(problem.query, problem, kWidth), SideOf(problem.key, problem, kWidth)}};
  const Turn turn{Table(problem.cos), Table(problem.sin), problem.pairing, problem.inverse};
  Launch(RotaryKernel<T, kWidth>, both.Blocks(), stream, both, turn);
}

}  // namespace

template <>
bool NeedsFloat64(const RotaryProblem& problem) {
  return problem.query.dtype() == DataType::kFloat64 || problem.cos.dtype() == DataType::kFloat64;
}

template <>
void Run(const RotaryProblem& problem, const Handle& handle) {
  const accelerator::DeviceScope scope(problem.query.device().index());
  if (problem.source) Convert(*problem.source, problem.query, handle.stream());
  VisitType(FloatTypesOfDevice{}, problem.query.dtype(), [&](auto element) {
    using T = decltype(element);
    constexpr int kWidth = kPackWidth<T>;
    const bool in_packs =
        ConsistsOfPacks(problem.query, kWidth) && ConsistsOfPacks(problem.key, kWidth) &&
        ConsistsOfPacks(problem.cos, kWidth) && ConsistsOfPacks(problem.sin, kWidth);
    if (in_packs) return LaunchRotary<T, kWidth>(problem, handle.stream());
    LaunchRotary<T, 1>(problem, handle.stream());
  });
}

}  // namespace infini::ops::cuda
