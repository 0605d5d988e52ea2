#ifndef INFINI_OPS_PYTHON_PACKED_WEIGHT_H_
#define INFINI_OPS_PYTHON_PACKED_WEIGHT_H_

#include "infini/ops/packed_weight.h"
#include "python/objects.h"

namespace infini::ops::python {

void BindPackedWeight(nb::module_& module);

/// Null if the object is something else.
const PackedWeight* AsPackedWeight(nb::handle object);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_PACKED_WEIGHT_H_
