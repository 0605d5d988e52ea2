#ifndef INFINI_OPS_BACKENDS_CPU_GRAIN_H_
#define INFINI_OPS_BACKENDS_CPU_GRAIN_H_

// The elements of each kind of work that take about `kTime`, the cost of starting the threads. A
// thread gets no fewer.

#include <chrono>
#include <cstdint>

namespace infini::ops::cpu::grain {

inline constexpr std::chrono::microseconds kTime{2};

inline constexpr std::int64_t kMovedBytes = 65536;
/// With an instruction or two for each vector.
inline constexpr std::int64_t kArithmetic = 16384;
inline constexpr std::int64_t kNorms = 12288;
inline constexpr std::int64_t kRotations = 8192;
inline constexpr std::int64_t kExponentials = 4096;
/// These two go one element at a time.
inline constexpr std::int64_t kScalarCasts = 4096;
inline constexpr std::int64_t kScalarPowers = 1024;

}  // namespace infini::ops::cpu::grain

#endif  // INFINI_OPS_BACKENDS_CPU_GRAIN_H_
