#ifndef INFINI_OPS_PYTHON_NUMPY_H_
#define INFINI_OPS_PYTHON_NUMPY_H_

#include "infini/ops/tensor.h"
#include "python/objects.h"

namespace infini::ops::python {

bool IsNumpyArray(nb::handle object);
bool IsNumpyScalar(nb::handle object);
bool IsNumpyBool(nb::handle object);
bool IsNumpyComplex(nb::handle object);

/// A NumPy scalar as a read-only array of no dimensions; null for any other object.
nb::object ArrayOfNumpyScalar(nb::handle object);

/// From the array's own fields, which is faster than DLPack and, unlike it, covers bfloat16.
Tensor ViewOfNumpyArray(nb::handle array);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_NUMPY_H_
