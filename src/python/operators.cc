// Derives each operator's Python function and class from its declaration.

#include "python/operators.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string>

#include "backends/backends.h"
#include "core/errors.h"
#include "core/registry.h"
#include "infini/ops.h"
#include "python/call.h"
#include "python/devices.h"
#include "python/gil.h"

namespace infini::ops::python {
namespace {

template <class T>
constexpr bool kIsOptional = kIsTensorOr<T>;
template <class T>
constexpr bool kIsOptional<std::optional<T>> = true;

template <class Args, class T>
constexpr Field<Args, T> FieldOf(T Args::* member) {
  Field<Args, T> found{};
  detail::ForEachField<Args>([&]<class U>(const Field<Args, U>& field) {
    if constexpr (std::is_same_v<T, U>) {
      if (field.member == member) found = field;
    }
  });
  return found;
}

/// One parameter of an overload. It arrives as a plain object, so that an error can name it.
template <auto kMember>
struct Parameter {
  using Type = detail::MemberType<kMember>;
  using Object = nb::handle;
  static constexpr auto kField = FieldOf(kMember);

  static auto Keyword() {
    if constexpr (kIsOptional<Type>) {
      return nb::arg(kField.name).none() = nb::none();
    } else {
      return nb::arg(kField.name).none();
    }
  }

  static std::string Annotated() { return kField.name + (": " + Annotation<Type>()); }

  /// Python's syntax has no required parameter after an optional one; "..." stands in.
  static std::string Default(bool& follows_optional) {
    follows_optional |= kIsOptional<Type>;
    if (kIsOptional<Type>) return " = None";
    return follows_optional ? " = ..." : "";
  }
};

template <class Op, class Signature>
class Binding;

template <class Op, auto... kMembers>
class Binding<Op, Signature<kMembers...>> {
  using Args = Arguments<Op>;

 public:
  static void Define(nb::module_& module, nb::class_<Operator<Op>>& type) {
    std::string with_defaults;
    bool follows_optional = false;
    ((with_defaults +=
      Parameter<kMembers>::Annotated() + Parameter<kMembers>::Default(follows_optional) + ", "),
     ...);
    const std::string signature = Concatenate(
        "def ", Args::kName, '(', with_defaults,
        "*, stream: int | None = None, implementation_index: int | None = None) -> None");
    module.def(Args::kName, Function, Parameter<kMembers>::Keyword()..., nb::kw_only(),
               nb::arg("stream").none() = nb::none(),
               nb::arg("implementation_index").none() = nb::none(), nb::sig(signature.c_str()),
               Args::kDoc);

    const auto define_method = [&](const char* name, auto method) {
      const std::string method_signature = Concatenate(
          "def ", name, "(self", (", " + Parameter<kMembers>::Annotated())..., ", /) -> None");
      type.def(name, method, nb::arg(Parameter<kMembers>::kField.name).none()...,
               nb::sig(method_signature.c_str()));
    };
    define_method("__init__", Construct);
    define_method("__call__", Invoke);
  }

 private:
  static void Function(typename Parameter<kMembers>::Object... objects, nb::handle stream,
                       nb::handle implementation_index) {
    Call call = Concerning(Args::kName, [&] { return Call(stream, implementation_index); });
    Args args;
    Run(call, args, objects...);
  }

  static void Construct(Operator<Op>* self, typename Parameter<kMembers>::Object... objects) {
    Call call;
    Args args;
    Read(call, args, objects...);
    new (self) Operator<Op>(call.config(), args);
  }

  static void Invoke(const Operator<Op>& self, typename Parameter<kMembers>::Object... objects) {
    Call call;
    Args args = self.attributes();
    Run(call, args, objects...);
  }

  static void Read(Call& call, Args& args, typename Parameter<kMembers>::Object... objects) {
    Concerning(Args::kName, [&] {
      (Concerning(Parameter<kMembers>::kField.name, [&] { call.Read(objects, args.*kMembers); }),
       ...);
    });
  }

  static void Run(Call& call, Args& args, typename Parameter<kMembers>::Object... objects) {
    Read(call, args, objects...);
    {
      std::optional<WithoutGil> release;
      if (!call.IsTiny()) release.emplace();
      detail::Dispatcher<Op>::Run(call.handle(), call.config(), args);
    }
    ((Parameter<kMembers>::kField.IsWritten(args) ? Call::NoteWrite(objects) : void()), ...);
  }
};

template <class Op, class... Signatures>
void BindOperator(nb::module_& module, TypeList<Signatures...> /*signatures*/) {
  const char* name = Arguments<Op>::kName;
  if (Registry::Get().ProvidersOf(name).empty()) return;

  const std::string doc = Concatenate("`", name, "` as an object: make it with the function's ",
                                      "positional arguments, then call it\nwith them. Attributes ",
                                      "that a call leaves out keep the values it was made with.");
  nb::class_<Operator<Op>> type(module, ClassName(name).c_str(), doc.c_str());
  (Binding<Op, Signatures>::Define(module, type), ...);
  type.def_static(
      "active_implementation_indices",
      [](std::string_view device) {
        const auto built = FindBuiltDevice(device);
        return built ? Op::active_implementation_indices(*built) : std::vector<std::size_t>{};
      },
      nb::arg("device"), "The provider indices on a device; empty if it is unknown or not built.");
  type.def_static("clear_cache", Op::clear_cache, nb::call_guard<WithoutGil>(),
                  "Drops all vendor plans, and the device scratch that no graph refers to.");
}

template <class Op>
void BindIfBuilt(nb::module_& module) {
  if constexpr (IsBuilt<Op>()) BindOperator<Op>(module, typename Arguments<Op>::Signatures{});
}

}  // namespace

void BindOperators(nb::module_& module) {
  [&]<class... Ops>(TypeList<Ops...>) { (BindIfBuilt<Ops>(module), ...); }(Operators{});
}

}  // namespace infini::ops::python
