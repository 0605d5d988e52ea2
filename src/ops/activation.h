#ifndef INFINI_OPS_OPS_ACTIVATION_H_
#define INFINI_OPS_OPS_ACTIVATION_H_

#include <cstdint>

namespace infini::ops {

enum class Activation : std::uint8_t { kNone, kRelu, kSigmoid, kSilu, kGelu, kGeluTanh };

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ACTIVATION_H_
