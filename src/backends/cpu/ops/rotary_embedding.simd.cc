#include "ops/rotary_embedding.h"

#include <utility>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/scratch.h"
#include "backends/cpu/simd/simd.h"
#include "backends/cpu/threads.h"
#include "ops/convert.h"
#include "ops/host_values.h"

namespace infini::ops::cpu {
namespace {

/// One position's angles, which serve all its heads: the factors of `RotateElement` for each of
/// the `width` elements that turn.
template <class Scalar>
struct Angles {
  Scalar* cos;
  Scalar* signed_sin;
  std::int64_t width;
};

template <class Scalar>
void ReadAngles(const RotaryProblem& problem, std::int64_t position, Angles<Scalar> angles) {
  const std::int64_t pairs = angles.width / 2;
  const std::int64_t cos_step = problem.cos.stride(1);
  const std::int64_t sin_step = problem.sin.stride(1);
  const RotaryPairing pairing = problem.pairing;
  const Scalar direction = problem.inverse ? -1 : 1;
  VisitType(AllFloatTypes{}, problem.cos.dtype(), [&]<class T>(T) {
    const T* cosines = problem.cos.data_as<T>() + position * problem.cos.stride(0);
    const T* sines = problem.sin.data_as<T>() + position * problem.sin.stride(0);
    for (std::int64_t pair = 0; pair < pairs; ++pair) {
      const auto [x, y] = PlacesOfPair(pairing, pair, pairs);
      const Scalar sin = direction * ConvertTo<Scalar>(ReadExactly(sines + pair * sin_step));
      angles.cos[x] = angles.cos[y] = ConvertTo<Scalar>(ReadExactly(cosines + pair * cos_step));
      angles.signed_sin[x] = -sin;
      angles.signed_sin[y] = sin;
    }
  });
}

template <class V>
INFINI_OPS_SIMD_INLINE V SwapNeighbours(V values) {
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) __attribute__((always_inline)) {
    return __builtin_shufflevector(values, values, (kLane ^ 1)...);
  }(std::make_integer_sequence<int, sizeof(V) / sizeof(values[0])>{});
}

template <class T>
void TurnHead(T* head, RotaryPairing pairing, Angles<ComputeType<T>> angles) {
  const auto [cos, signed_sin, width] = angles;
  if (pairing == RotaryPairing::kInterleaved) {
    for (std::int64_t i = 0; i < width; i += kLanes<T>) {
      const std::int64_t left = width - i;
      const Wide<T> values = Load(head + i, left);
      Store(head + i,
            RotateElement<VectorMath>(values, SwapNeighbours(values), Load(cos + i, left),
                                      Load(signed_sin + i, left)),
            left);
    }
    return;
  }
  const std::int64_t pairs = width / 2;
  for (std::int64_t i = 0; i < pairs; i += kLanes<T>) {
    const std::int64_t left = pairs - i;
    const auto [x, y] =
        RotatePair<VectorMath>(Load(head + i, left), Load(head + pairs + i, left),
                               Load(cos + i, left), Load(signed_sin + pairs + i, left));
    Store(head + i, x, left);
    Store(head + pairs + i, y, left);
  }
}

template <class T>
void TurnTokens(const RotaryProblem& problem, std::int64_t begin, std::int64_t end, void* memory) {
  using Scalar = ComputeType<T>;
  const std::int64_t width = Extent(problem.query, 3);
  auto* scratch = static_cast<Scalar*>(memory);
  const Angles<Scalar> angles{scratch, scratch + width, width};
  char* gathered = reinterpret_cast<char*>(scratch + 2 * width);
  const HostIndices positions = IndicesOf(problem);

  for (std::int64_t token = begin; token < end; ++token) {
    ReadAngles(problem, positions[token], angles);
    for (const Tensor* tensor : {&problem.query, &problem.key}) {
      const std::int64_t start = OffsetOf(*tensor, token, 2);
      const std::int64_t stride = tensor->stride(3);
      for (std::int64_t h = 0; h < Extent(*tensor, 2); ++h) {
        char* head = tensor->data_as<char>() + (start + h * tensor->stride(2)) * kBytes<T>;
        if (stride != 1) CopyStrided(tensor->dtype(), width, head, stride, gathered, 1);
        TurnHead(reinterpret_cast<T*>(stride == 1 ? head : gathered), problem.pairing, angles);
        if (stride != 1) CopyStrided(tensor->dtype(), width, gathered, 1, head, stride);
      }
    }
  }
}

}  // namespace

template <>
void Run<kIsa>(const RotaryProblem& problem) {
  const auto tokens = static_cast<std::int64_t>(problem.positions.numel());
  const int threads = ThreadsFor(static_cast<double>(problem.query.numel() + problem.key.numel()),
                                 grain::kRotations, tokens);
  VisitType(AllFloatTypes{}, problem.query.dtype(), [&]<class T>(T) {
    const Scratch scratch(3 * Extent(problem.query, 3) * kBytes<ComputeType<T>>, threads);
    if (problem.source) CopyTensor(*problem.source, problem.query);
    ParallelFor(tokens, scratch, [&](std::int64_t begin, std::int64_t end, void* memory) {
      TurnTokens<T>(problem, begin, end, memory);
    });
  });
}

}  // namespace infini::ops::cpu
