// Gives each declaration its Python function and class.

#include "python/operators.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <new>
#include <string>
#include <vector>

#include "core/errors.h"
#include "core/registry.h"
#include "infini/ops/operator.h"
#include "python/devices.h"
#include "python/exceptions.h"
#include "python/gil.h"
#include "python/invoke.h"

namespace infini::ops::python {
namespace {

const Declaration*& DeclarationIn(PyObject* holder) {
  return *static_cast<const Declaration**>(PyModule_GetState(holder));
}

/// Python calls this directly: nanobind's search through overloads and keywords costs more than a
/// small operator does.
PyObject* Function(PyObject* holder, PyObject* const* objects, Py_ssize_t count, PyObject* names) {
  try {
    PyObject* const* values = objects + count;
    CallFunction(*DeclarationIn(holder),
                 {{objects, values}, names, {values, values + (names ? PyTuple_Size(names) : 0)}});
    Py_RETURN_NONE;
  } catch (const Error& error) {
    Raise(error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

void BindFunction(nb::module_& module, const Declaration& declaration) {
  // A function points to its definition for as long as the process lives.
  auto* doc = new std::string;
  for (const Overload& overload : declaration.overloads) {
    *doc += Concatenate(
        declaration.name, '(', AnnotatedParameters(declaration, overload, Syntax::kFree),
        ", *, stream: int | None = None, implementation_index: int | None = None)", " -> None\n");
  }
  *doc += Concatenate('\n', declaration.doc);
  auto* definition =
      new PyMethodDef{declaration.name.c_str(),
                      reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Function)),
                      METH_FASTCALL | METH_KEYWORDS, doc->c_str()};

  // Bound to anything but a module, it would be shown and pickled as a method.
  static PyModuleDef holder_type{
      PyModuleDef_HEAD_INIT, "infini.ops._declaration", {}, sizeof(void*), {}, {}, {}, {}, {}};
  const nb::object holder = Checked(PyModule_Create(&holder_type));
  DeclarationIn(holder.ptr()) = &declaration;
  module.attr(definition->ml_name) =
      Checked(PyCFunction_NewEx(definition, holder.ptr(), nb::getattr(module, "__name__").ptr()));
}

template <class Use>
void WithPassed(const nb::args& positional, const nb::kwargs& by_keyword, const Use& use) {
  std::vector<PyObject*> objects(positional.size());
  for (std::size_t i = 0; i < objects.size(); ++i) objects[i] = positional[i].ptr();
  std::vector<PyObject*> values;
  for (const auto [keyword, value] : by_keyword) values.push_back(value.ptr());
  const nb::object keywords =
      values.empty() ? nb::object() : Checked(PySequence_Tuple(by_keyword.ptr()));
  use(Passed{objects, keywords, values});
}

nb::object BindBaseClass(nb::module_& module) {
  const auto construct = [](nb::pointer_and_handle<OperatorObject> self, const nb::args& positional,
                            const nb::kwargs& by_keyword) {
    const auto index = nb::cast<std::size_t>(self.h.type().attr("_index"));
    WithPassed(positional, by_keyword, [&](const Passed& passed) {
      new (self.p) OperatorObject(Declarations().at(index), passed);
    });
  };
  const auto call = [](const OperatorObject& self, const nb::args& positional,
                       const nb::kwargs& by_keyword) { WithPassed(positional, by_keyword, self); };
  return nb::class_<OperatorObject>(module, "_Operator")
      .def("__init__", construct)
      .def("__call__", call)
      .def_static("clear_cache", detail::ClearCaches, nb::call_guard<WithoutGil>(),
                  "Drops all vendor plans, and the scratch memory that no graph refers to.");
}

void BindClass(nb::module_& module, nb::handle base, std::size_t index) {
  const char* name = Declarations()[index].name.c_str();
  const auto indices = [name](std::string_view device) {
    const auto built = FindBuiltDevice(device);
    return built ? detail::ImplementationIndices(name, *built) : std::vector<std::size_t>{};
  };
  const nb::dict members;
  members["__module__"] = module.attr("__name__");
  members["__doc__"] =
      Concatenate("`", name, "` as an object: make it with the function's positional arguments, ",
                  "then call it\nwith them. It keeps every argument that is not a tensor, ",
                  "for calls that leave it out.")
          .c_str();
  members["_index"] = index;
  members["active_implementation_indices"] =
      nb::cpp_function(indices, nb::name("active_implementation_indices"), nb::arg("device"),
                       "The provider indices on a device; empty if it is unknown or not built.");
  const std::string class_name = ClassName(name);
  module.attr(class_name.c_str()) = base.type()(class_name.c_str(), nb::make_tuple(base), members);
}

/// The rows of `infini.ops.declarations`.
nb::list ListDeclarations() {
  static constexpr const char* kRoles[] = {"input", "attribute", "output", "inout"};
  nb::list rows;
  for (const Declaration& declaration : Declarations()) {
    const AnyArguments initial(declaration);
    nb::list overloads;
    for (const Overload& overload : declaration.overloads) {
      nb::list parameters;
      for (const std::size_t index : overload.parameters) {
        const Parameter& one = declaration.parameters[index];
        parameters.append(nb::make_tuple(one.name, kRoles[static_cast<int>(one.role)],
                                         one.type->annotation().c_str(), one.is_optional,
                                         one.type->to_python(initial.member(one))));
      }
      const auto text_for = [&](Callee callee) {
        return nb::str(AnnotatedParameters(declaration, overload, Syntax::kStub, callee).c_str());
      };
      overloads.append(
          nb::make_tuple(text_for(Callee::kFunction), parameters, text_for(Callee::kObject)));
    }
    rows.append(nb::make_tuple(declaration.name.c_str(), ClassName(declaration.name).c_str(),
                               declaration.doc, overloads));
  }
  return rows;
}

}  // namespace

void BindOperators(nb::module_& module) {
  module.def("_declarations", ListDeclarations);
  const nb::object base = BindBaseClass(module);
  for (std::size_t index = 0; index < Declarations().size(); ++index) {
    BindFunction(module, Declarations()[index]);
    BindClass(module, base, index);
  }
}

}  // namespace infini::ops::python
