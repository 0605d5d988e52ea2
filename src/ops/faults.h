#ifndef INFINI_OPS_OPS_FAULTS_H_
#define INFINI_OPS_OPS_FAULTS_H_

// The values that `CheckValues` refuses, as a kernel reports them: each kind has an error flag.

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>

namespace infini::ops {

enum class Fault : std::uint8_t {
  kToken,
  kPosition,
  kSlot,
  kSequence,
  kPage,
  kSampledRow,
  kTemperature,
  kNanLogit,
  kExpert,
  kRoute,
  kLogitIndex,
  kLogitSetting,
  kBlock,
};

inline constexpr std::size_t kFaultKinds = static_cast<std::size_t>(Fault::kBlock) + 1;
using Faults = std::bitset<kFaultKinds>;

/// Empty for none.
std::string Describe(Faults faults);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_FAULTS_H_
