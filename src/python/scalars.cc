#include "python/scalars.h"

#include <cmath>
#include <utility>

#include "core/errors.h"
#include "python/attributes.h"
#include "python/numpy.h"

namespace infini::ops::python {
namespace {

[[noreturn]] void RefuseObject(nb::handle object, const char* expected) {
  PyErr_Clear();
  RefuseType("got ", TypeNameOf(object), "; expected ", expected);
}

}  // namespace

bool ReadBool(nb::handle object) {
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
  // NumPy's bool, unlike Python's, is not an integer.
  if (!PyIndex_Check(object.ptr()) && !IsNumpyBool(object)) RefuseObject(object, "a bool");
  return ReadInteger<bool>(object);
}

bool IsLongNumpyInteger(nb::handle object) {
  if (PyLong_Check(object.ptr()) || !PyIndex_Check(object.ptr())) return false;
  return IsNumpyScalar(object) && std::abs(PyFloat_AsDouble(object.ptr())) >= 0x1p53;
}

double ReadFloat(nb::handle object) {
  if (PyFloat_CheckExact(object.ptr())) return PyFloat_AsDouble(object.ptr());
  // NumPy would drop the imaginary part.
  if (!PyLong_CheckExact(object.ptr()) && IsNumpyComplex(object)) {
    RefuseObject(object, "a real number");
  }
  const double value = PyFloat_AsDouble(object.ptr());
  if (value == -1 && PyErr_Occurred()) RefuseObject(object, "a number that fits a float");
  // Rounding would change what integer tensors are multiplied by.
  if (std::abs(value) >= 0x1p53 && !PyFloat_Check(object.ptr()) && PyIndex_Check(object.ptr()) &&
      !nb::int_(object).equal(nb::float_(value))) {
    RefuseValue("got ", TextOf(object), "; expected a number that a float holds exactly");
  }
  return value;
}

std::string ReadString(nb::handle object) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (!text) RefuseObject(object, "a str");
  return {text, static_cast<std::size_t>(size)};
}

DataType ReadDtype(nb::handle object) {
  return DtypeNamed(TextOf(PyType_Check(object.ptr()) ? nb::getattr(object, "__name__") : object));
}

std::uint64_t ReadInteger(nb::handle object, std::int64_t lowest, std::uint64_t highest) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (value == -1 && PyErr_Occurred()) {
    PyErr_Clear();
    if (!IsNumpyBool(object)) RefuseObject(object, "an int");
    return PyObject_IsTrue(object.ptr());
  }
  if (overflow == 0 && value >= lowest && std::cmp_less_equal(value, highest)) return value;
  if (overflow > 0) {
    const std::uint64_t large =
        PyLong_AsUnsignedLongLong(Checked(PyNumber_Index(object.ptr())).ptr());
    if (!PyErr_Occurred() && large <= highest) return large;
    PyErr_Clear();
  }
  RefuseValue("got ", TextOf(object), "; expected ", lowest, " to ", highest);
}

}  // namespace infini::ops::python
