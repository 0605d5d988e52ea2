#ifndef INFINI_OPS_BACKENDS_CPU_QUANTISED_REPACK_H_
#define INFINI_OPS_BACKENDS_CPU_QUANTISED_REPACK_H_

// From each kind of source to a layout, for vectors of that many lanes.

#include <cstdint>

#include "backends/cpu/quantised/matrix.h"
#include "ops/packing.h"

namespace infini::ops::cpu {

QuantisedMatrix Repack(const GgufSource& source, std::int64_t lanes);
QuantisedMatrix Repack(const GroupsSource& source, std::int64_t lanes);
QuantisedMatrix Repack(const Float8Source& source, std::int64_t lanes);
QuantisedMatrix Repack(const SourceToQuantise& source, std::int64_t lanes);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_BACKENDS_CPU_QUANTISED_REPACK_H_
