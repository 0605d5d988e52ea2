#ifndef INFINI_OPS_BACKENDS_QUANTISED_REPACK_H_
#define INFINI_OPS_BACKENDS_QUANTISED_REPACK_H_

// From each kind of source to a layout, for vectors of that many lanes.

#include <cstdint>
#include <type_traits>
#include <variant>

#include "backends/quantised/matrix.h"
#include "ops/packing.h"

namespace infini::ops {

QuantisedMatrix Repack(const GgufSource& source, std::int64_t lanes);
QuantisedMatrix Repack(const GroupsSource& source, std::int64_t lanes);
QuantisedMatrix Repack(const Float8Source& source, std::int64_t lanes);
QuantisedMatrix Repack(const SourceToQuantise& source, std::int64_t lanes);

/// For any source but plain floats.
inline QuantisedMatrix Repack(const PackProblem& problem, std::int64_t lanes) {
  return std::visit(
      [&]<class Source>(const Source& source) -> QuantisedMatrix {
        if constexpr (std::is_same_v<Source, FloatSource>) {
          __builtin_unreachable();
        } else {
          return Repack(source, lanes);
        }
      },
      problem.source);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_BACKENDS_QUANTISED_REPACK_H_
