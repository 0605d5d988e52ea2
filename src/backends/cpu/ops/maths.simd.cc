#include "ops/maths.h"

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "backends/cpu/simd/exp_log.h"
#include "backends/cpu/simd/passes.h"
#include "backends/cpu/simd/square_root.h"
#include "backends/cpu/simd/tanh.h"
#include "ops/maths_math.h"

namespace infini::ops::cpu {
namespace {

/// `count` is a whole number of bundles.
template <MathsFunction kFunction, class T>
void OfBundles(const T* from, T* to, std::int64_t count) {
  using enum MathsFunction;
  using C = ComputeType<T>;
  constexpr std::int64_t kStep = kBundleElements<T>;
  for (const T* const end = from + count; from < end; from += kStep, to += kStep) {
    if constexpr (kFunction == kExp) {
      StoreBundle(to, ExpOfAny(LoadBundle(from, kStep)), kStep);
    } else if constexpr (kFunction == kLog) {
      const auto log = [](Vector<C> x) INFINI_OPS_INLINE_LAMBDA { return LogOfAny<C>(x); };
      StoreBundle(to, Bundle<C>::Zip(log, LoadBundle(from, kStep)), kStep);
    } else if constexpr (kFunction == kTanh) {
      StoreBundle(to, cpu::Tanh(LoadBundle(from, kStep)), kStep);
    } else if constexpr (kFunction == kSqrt || kFunction == kRsqrt) {
      const auto root = [](Vector<C> x) INFINI_OPS_INLINE_LAMBDA {
        return kFunction == kSqrt ? SquareRoot(x) : 1 / SquareRoot(x);
      };
      StoreBundle(to, Bundle<C>::Zip(root, LoadBundle(from, kStep)), kStep);
    } else {
      // Compilers use a vector instruction for the functions that have one.
#pragma omp simd
      for (int i = 0; i < kStep; ++i) to[i] = maths::OfFloat(kFunction, from[i]);
    }
  }
}

template <class T>
using OfBundlesFunction = void (*)(const T*, T*, std::int64_t);

/// Null for most functions of 16-bit floats, which are widened to a buffer instead: a loop for each
/// dtype would double the code. A root is over too soon to pay for that.
template <MathsFunction kFunction, class T>
constexpr OfBundlesFunction<T> LoopOf() {
  if constexpr (!kIsHalf<T> || kFunction == MathsFunction::kSqrt ||
                kFunction == MathsFunction::kRsqrt) {
    return OfBundles<kFunction, T>;
  }
  return nullptr;
}

#define INFINI_OPS_ROW(Class, ...) LoopOf<MathsFunction::k##Class, T>(),
template <class T>
constexpr OfBundlesFunction<T> kMathsLoops[] = {INFINI_OPS_MATHS_TABLE(INFINI_OPS_ROW)};
#undef INFINI_OPS_ROW

template <class T>
void OfFloats(MathsFunction function, const T* from, T* to, std::int64_t count) {
  using C = ComputeType<T>;
  constexpr std::int64_t kStep = kBundleElements<C>;
  constexpr std::int64_t kBuffered = 256;
  std::int64_t done = 0;
  if (const OfBundlesFunction<T> loop = kMathsLoops<T>[static_cast<int>(function)]) {
    done = count - count % kStep;
    loop(from, to, done);
  }
  alignas(kVectorBytes) C buffer[kBuffered];
  for (; done < count; done += kBuffered) {
    const std::int64_t part = std::min(kBuffered, count - done);
    ForEachBundle<C>(part, [&](std::int64_t at, std::int64_t elements) {
      StoreBundle(buffer + at, LoadBundle(from + done + at, elements), kStep);
    });
    kMathsLoops<C>[static_cast<int>(function)](buffer, buffer, RoundUp(part, kStep));
    ForEachBundle<C>(part, [&](std::int64_t at, std::int64_t elements) {
      StoreBundle(to + done + at, LoadBundle(buffer + at, kStep), elements);
    });
  }
}

template <class T>
void OfSpan(const void* erased, void* out, const void* const* inputs, std::int64_t count) {
  const auto& problem = *static_cast<const MathsProblem*>(erased);
  const T* const from = static_cast<const T*>(inputs[0]);
  T* const to = static_cast<T*>(out);
  if constexpr (std::is_integral_v<T>) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = maths::OfInteger(problem.on_integers, from[i]);
  } else {
    OfFloats(problem.function, from, to, count);
  }
}

}  // namespace

template <>
void Run<kIsa>(const MathsProblem& problem) {
  const auto run =
      VisitType(AllTypes{}, problem.out.dtype(), []<class T>(T) { return &OfSpan<T>; });
  ForEachSpan({run, &problem, grain::kExponentials}, problem.out, {&problem.input});
}

}  // namespace infini::ops::cpu
