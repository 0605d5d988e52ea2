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
  nb::handle keywords;  ///< A tuple, read only if there are values.
  Objects keyword_values;
};

/// The objects of a call, by parameter.
struct Matched {
  ParameterSet given = 0;
  PyObject* objects[kMaxParameters];  ///< Only those given are set.
  PyObject* stream = Py_None;
  PyObject* implementation_index = Py_None;
};

/// Only a function takes `stream` and `implementation_index`; only the call of an object may leave
/// out the attributes, which the object has.
enum class Callee { kFunction, kConstructor, kObject };

/// Takes the overload that fits best, or says what each finds missing or unexpected.
Matched Match(const Declaration& declaration, const Passed& passed, Callee callee);

/// Python's syntax has no required parameter after one with a default, so a stub gives it "...".
enum class Syntax : bool { kFree, kStub };

/// "input: Tensor, weight: Tensor, eps: float = 1e-06, out: Tensor".
std::string AnnotatedParameters(const Declaration& declaration, const Overload& overload,
                                Syntax syntax, Callee callee = Callee::kFunction);

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_OVERLOADS_H_
