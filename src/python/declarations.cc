#include "python/declarations.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <new>
#include <optional>
#include <type_traits>

#include "backends/backends.h"
#include "core/checks.h"
#include "core/registry.h"
#include "infini/ops.h"
#include "python/call.h"

namespace infini::ops::python {
namespace {

template <class T>
constexpr bool kMayBeAbsent = kIsTensorOr<T>;
template <class T>
constexpr bool kMayBeAbsent<std::optional<T>> = true;

template <class T>
std::string Annotation() {
  if constexpr (std::is_same_v<T, Tensor>) {
    return "Tensor";
  } else if constexpr (std::is_same_v<T, Weight>) {
    return "Tensor | PackedWeight";
  } else if constexpr (std::is_same_v<T, Padding>) {
    return "Sequence[int] | str";
  } else if constexpr (std::is_same_v<T, DataType>) {
    return "DType";
  } else if constexpr (std::is_same_v<T, std::string>) {
    return "str";
  } else if constexpr (std::is_same_v<T, bool>) {
    return "bool";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::is_integral_v<T> ? "int" : "float";
  } else if constexpr (kIsTensorOr<T>) {
    return "Tensor | " + Annotation<decltype(T::scalar)>();
  } else if constexpr (kMayBeAbsent<T>) {
    return Annotation<typename T::value_type>();
  } else {
    return "Sequence[" + Annotation<typename T::value_type>() + "]";
  }
}

template <class T>
nb::object ToPython([[maybe_unused]] const void* member) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> ||
                std::is_same_v<T, std::vector<std::int64_t>>) {
    return nb::cast(*static_cast<const T*>(member));
  } else {
    return nb::none();
  }
}

template <class T>
void ReadMember(Call& call, nb::handle object, void* member) {
  T& value = *static_cast<T*>(member);
  if constexpr (!std::is_same_v<T, Padding>) {
    call.Read(object, value);
  } else if (PyUnicode_Check(object.ptr())) {
    value = std::string(ReadString(object));
  } else {
    call.Read(object, value.value.template emplace<std::vector<std::int64_t>>());
  }
}

template <class T>
constexpr ParameterType kParameterType{
    Annotation<T>, kMayBeAbsent<T>, ReadMember<T>,
    [](Role role, const void* given, void* kept) {
      detail::KeepUnlessTensor(role, *static_cast<const T*>(given), *static_cast<T*>(kept));
    },
    ToPython<T>};

std::ptrdiff_t OffsetIn(const void* args, const void* member) {
  return static_cast<const std::byte*>(member) - static_cast<const std::byte*>(args);
}

// These two are called hundreds of times, once at import: inlining them only slows the build.

[[gnu::noinline]] void AddParameter(Declaration& declaration, const char* name, Role role,
                                    bool is_required, const ParameterType& type,
                                    std::ptrdiff_t offset) {
  const ParameterSet added = Only(declaration.parameters.size());
  if (role == Role::kAttribute) declaration.attributes |= added;
  if (role == Role::kAttribute || type.may_be_absent) declaration.held_by_objects |= added;
  const bool is_optional = type.may_be_absent && !is_required;
  declaration.parameters.push_back({name, Intern(name), role, is_optional, &type, offset});
}

[[gnu::noinline]] void AddOverload(Declaration& declaration,
                                   std::initializer_list<std::ptrdiff_t> offsets) {
  const std::vector<Parameter>& parameters = declaration.parameters;
  Overload& overload = declaration.overloads.emplace_back();
  for (const std::ptrdiff_t offset : offsets) {
    const std::size_t index =
        std::ranges::find(parameters, offset, &Parameter::offset) - parameters.begin();
    overload.parameters.push_back(index);
    overload.first.push_back(overload.first.back() | Only(index));
    if (!parameters.at(index).is_optional) overload.not_optional |= Only(index);
  }
  declaration.with_default |= ~overload.not_optional;
}

template <class Args, auto... kMembers>
void AddOverload(Declaration& declaration, const Args& args, Signature<kMembers...> /*signature*/) {
  AddOverload(declaration, {OffsetIn(&args, &(args.*kMembers))...});
}

template <class Op>
ParameterSet Run(const Handle& handle, const Config& config, const void* erased) {
  const auto& args = *static_cast<const Arguments<Op>*>(erased);
  detail::Dispatcher<Op>::Run(handle, config, args);
  ParameterSet written = 0;
  std::size_t index = 0;
  detail::ForEachField<Arguments<Op>>([&](const auto& field) {
    if (field.IsWritten(args)) written |= Only(index);
    ++index;
  });
  return written;
}

template <class Op, class... Signatures>
void Declare(std::vector<Declaration>& declarations, TypeList<Signatures...> /*signatures*/) {
  using Args = Arguments<Op>;
  static_assert(sizeof(Args) <= AnyArguments::kCapacity);
  static_assert(std::tuple_size_v<decltype(Args::kFields)> <= kMaxParameters);
  if (Registry::Get().ProvidersOf(Args::kName).empty()) return;

  Declaration& declaration = declarations.emplace_back(
      Declaration{Args::kName, Args::kDoc, [](void* args) { new (args) Args; },
                  [](void* args) { std::destroy_at(static_cast<Args*>(args)); },
                  [](const Config& config, const void* args) {
                    detail::Dispatcher<Op>::Validate(config, *static_cast<const Args*>(args));
                  },
                  Run<Op>});
  const Args args{};
  detail::ForEachField<Args>([&]<class Owner, class T>(const Field<Owner, T>& field) {
    AddParameter(declaration, field.name, field.role, field.is_required, kParameterType<T>,
                 OffsetIn(&args, &(args.*field.member)));
  });
  (AddOverload(declaration, args, Signatures{}), ...);
}

template <class Op>
void DeclareIfBuilt(std::vector<Declaration>& declarations) {
  if constexpr (IsBuilt<Op>()) Declare<Op>(declarations, typename Arguments<Op>::Signatures{});
}

}  // namespace

const std::vector<Declaration>& Declarations() {
  // Never destroyed: a daemon thread may be in a call while the process exits.
  static const auto* const all = []<class... Ops>(TypeList<Ops...>) {
    auto* declarations = new std::vector<Declaration>;
    (DeclareIfBuilt<Ops>(*declarations), ...);
    return declarations;
  }(Operators{});
  return *all;
}

}  // namespace infini::ops::python
