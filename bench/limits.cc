// The machine's limits: loops that only multiply and add, or only read. Built for the host.

#include <omp.h>

#include <cstdint>

namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

using Floats [[gnu::vector_size(kVectorBytes), gnu::aligned(4)]] = float;
constexpr std::int64_t kLanes = kVectorBytes / sizeof(float);

}  // namespace

extern "C" float MultiplyAndAdd(std::int64_t flops, float factor) {
  // More independent chains than any core's latency times its number of units.
  constexpr int kChains = 14;
  float total = 0;
#pragma omp parallel reduction(+ : total)
  {
    Floats sums[kChains];
    for (int chain = 0; chain < kChains; ++chain)
      sums[chain] = Floats{} + static_cast<float>(chain);
    for (auto steps = flops / (2 * kLanes * kChains * omp_get_num_threads()); steps > 0; --steps) {
#pragma GCC unroll 16
      for (Floats& sum : sums) sum = sum * factor + factor;
    }
    for (const Floats& sum : sums) total += sum[0];
  }
  return total;
}

#ifdef __AVX2__
/// Without VNNI, the two instructions that narrow weights need; whole bytes need twice as many.
extern "C" int DotBytes(std::int64_t operations, int factor) {
  using Integers [[gnu::vector_size(kVectorBytes)]] = long long;
  constexpr int kChains = 12;
  int total = 0;
#pragma omp parallel reduction(+ : total)
  {
    Integers sums[kChains];
#pragma GCC unroll 16
    for (Integers& sum : sums) sum = Integers{};
    Integers a = Integers{} + factor;
    for (auto steps = operations / (2 * kVectorBytes * kChains * omp_get_num_threads()); steps > 0;
         --steps) {
#pragma GCC unroll 16
      for (Integers& sum : sums) {
#if defined(__AVX512VNNI__)
        asm("vpdpbusd %1, %1, %0" : "+v"(sum) : "v"(a));
#elif defined(__AVXVNNI__) && !defined(__AVX512F__)
        asm("%{vex%} vpdpbusd %1, %1, %0" : "+x"(sum) : "x"(a));
#else
        Integers pairs;
        asm("vpmaddubsw %2, %2, %1\n vpaddw %1, %0, %0" : "+v"(sum), "=&v"(pairs) : "v"(a));
#endif
      }
    }
#pragma GCC unroll 16
    for (const Integers& sum : sums) total += static_cast<int>(sum[0]);
  }
  return total;
}
#endif

extern "C" float Read(const float* data, std::int64_t bytes) {
  // One stream alone doesn't keep a core's prefetchers busy.
  constexpr std::int64_t kStreams = 8;
  float total = 0;
#pragma omp parallel reduction(+ : total)
  {
    const std::int64_t length = bytes / kVectorBytes / kStreams / omp_get_num_threads();
    const auto* mine =
        reinterpret_cast<const Floats*>(data) + omp_get_thread_num() * kStreams * length;
    Floats sums[kStreams] = {};
    for (std::int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 16
      for (int stream = 0; stream < kStreams; ++stream) sums[stream] += mine[stream * length + i];
    }
    for (const Floats& sum : sums) total += sum[0];
  }
  return total;
}
