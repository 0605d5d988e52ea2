#ifndef INFINI_OPS_PYTHON_EXCEPTIONS_H_
#define INFINI_OPS_PYTHON_EXCEPTIONS_H_

#include "infini/ops/error.h"
#include "python/objects.h"

namespace infini::ops::python {

/// Sets the Python exception that stands for an error of ours.
inline void Raise(const Error& error) {
  switch (error.kind()) {
    case Error::Kind::kValue:
      return PyErr_SetString(PyExc_ValueError, error.what());
    case Error::Kind::kType:
      return PyErr_SetString(PyExc_TypeError, error.what());
    case Error::Kind::kUnsupported:
      return PyErr_SetString(PyExc_NotImplementedError, error.what());
    case Error::Kind::kDevice:
      return PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_EXCEPTIONS_H_
