#ifndef INFINI_OPS_PYTHON_OBJECTS_H_
#define INFINI_OPS_PYTHON_OBJECTS_H_

// Small helpers over Python's C API. The bindings keep to its limited API, for the stable ABI.

#include <nanobind/nanobind.h>

#include <string>

namespace infini::ops::python {

namespace nb = nanobind;

/// Takes over a new reference, or throws the error that a null one stands for.
inline nb::object Checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

inline bool IsTrue(nb::handle result) { return result.ptr() == Py_True; }

/// An attribute for repeated use. It is never released.
inline PyObject* Keep(nb::handle owner, const char* name) {
  return nb::getattr(owner, name).release().ptr();
}

/// A name for repeated look-ups. It is never released, as statics outlive the interpreter.
inline PyObject* Intern(const char* name) { return PyUnicode_InternFromString(name); }

inline std::string TextOf(nb::handle object) { return nb::str(object).c_str(); }

/// As in Python's own messages: "list", "numpy.ndarray", and a class's name without its module.
inline std::string TypeNameOf(nb::handle object) {
  const bool is_class = (PyType_GetFlags(Py_TYPE(object.ptr())) & Py_TPFLAGS_HEAPTYPE) != 0;
  const std::string module = is_class ? "" : TextOf(nb::getattr(object.type(), "__module__"));
  const std::string name = TextOf(nb::getattr(object.type(), "__name__"));
  return is_class || module == "builtins" ? name : module + '.' + name;
}

/// `module.name` if the program has imported that far, else null. It imports nothing.
inline nb::object FindImported(const char* module, const char* name) {
  PyObject* found = PyDict_GetItemString(PyImport_GetModuleDict(), module);
  return found && nb::hasattr(found, name) ? nb::getattr(found, name) : nb::object();
}

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_OBJECTS_H_
