#ifndef INFINI_OPS_PYTHON_OVERLOADS_H_
#define INFINI_OPS_PYTHON_OVERLOADS_H_

// Matches the arguments of a Python call with an operator's overloads.

#include <span>
#include <string>

#include "python/declarations.h"
#include "python/objects.h"

namespace infini::ops::python {

using Objects = std::span<PyObject* const>;

/// A call as Python hands it over.
struct Passed {
  Objects positional;
  Objects keywords;
  Objects keyword_values;
};

/// The objects of a call, by parameter.
struct Matched {
  ParameterSet given = 0;
  PyObject* objects[kMaxParameters];  ///< Only those given are set.
  PyObject* stream = Py_None;
  PyObject* implementation_index = Py_None;
};

enum class Options : bool { kRefused, kTaken };

/// Takes the first overload that fits, or says what each finds missing or unexpected.
/// The options are `stream` and `implementation_index`.
Matched Match(const Declaration& declaration, const Passed& passed, Options options);

/// "a: Tensor, b: Tensor, y: Tensor".
std::string AnnotatedParameters(const Declaration& declaration, const Overload& overload);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_OVERLOADS_H_
