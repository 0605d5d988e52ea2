#ifndef INFINI_OPS_PYTHON_INVOKE_H_
#define INFINI_OPS_PYTHON_INVOKE_H_

// The way of a call from Python, for every operator: match, read, run.

#include "python/declarations.h"
#include "python/overloads.h"

namespace infini::ops::python {

void CallFunction(const Declaration& declaration, const Passed& passed);

/// An instance of an operator's class.
class OperatorObject {
 public:
  /// Checks the arguments, and keeps those that are not tensors.
  OperatorObject(const Declaration& declaration, const Passed& passed);

  void operator()(const Passed& passed) const;

 private:
  const Declaration& declaration_;
  AnyArguments kept_;
};

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_INVOKE_H_
