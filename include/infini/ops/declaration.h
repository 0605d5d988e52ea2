#ifndef INFINI_OPS_DECLARATION_H_
#define INFINI_OPS_DECLARATION_H_

// The words in which an operator is declared. Its C++ overloads, its Python function, class and
// stubs, and the checks that all operators share derive from that one declaration.

#include <optional>
#include <tuple>
#include <type_traits>

#include "infini/ops/tensor.h"

namespace infini::ops {

template <class... Types>
struct TypeList {};

/// Each operator specialises this with one data member per argument, and with:
/// `kName`, in snake case; `kDoc`; `kFields`, a tuple with a `Field` per member; and `Signatures`,
/// a `TypeList` of its overloads. A member that an overload leaves out keeps its initial value.
template <class Op>
struct Arguments;

/// One overload: pointers to the members that it takes, in order.
template <auto... kMembers>
struct Signature {};

enum class Role { kInput, kAttribute, kOutput, kInOut };

/// How an input may share memory with a tensor that the call writes.
enum class Aliasing { kNone, kInPlace, kAny };

/// An argument that is given as a tensor, as a scalar, or not at all.
template <class Scalar>
struct TensorOr {
  TensorOr() = default;
  TensorOr(std::nullopt_t /*absent*/) {}
  TensorOr(Scalar value) : scalar(value) {}
  TensorOr(std::optional<Scalar> value) : scalar(value) {}
  template <class View,
            class = std::enable_if_t<std::is_convertible_v<const View&, std::optional<Tensor>>>>
  TensorOr(const View& view) : tensor(view) {}

  std::optional<Scalar> scalar;
  std::optional<Tensor> tensor;
};

template <class Args, class T>
struct Field {
  const char* name;
  T Args::* member;
  Role role;
  Aliasing aliasing = Aliasing::kNone;
  /// For a tensor that only some calls write: whether this one does.
  bool (*written_if)(const Args&) = nullptr;
  /// Whether it may be on the CPU while the other tensors are on a device.
  bool may_be_on_host = false;
  /// For a TensorOr: whether it must be given.
  bool is_required = false;

  constexpr bool IsWritten(const Args& args) const {
    return (role == Role::kOutput || role == Role::kInOut) && (!written_if || written_if(args));
  }
};

template <class Args, class T>
constexpr Field<Args, T> Input(const char* name, T Args::* member,
                               Aliasing aliasing = Aliasing::kNone) {
  return {name, member, Role::kInput, aliasing};
}

template <class Args, class T>
constexpr Field<Args, T> HostOrDeviceInput(const char* name, T Args::* member) {
  return {name, member, Role::kInput, Aliasing::kNone, nullptr, true};
}

template <class Args, class T>
constexpr Field<Args, T> Attribute(const char* name, T Args::* member) {
  return {name, member, Role::kAttribute};
}

template <class Args, class T>
constexpr Field<Args, T> Output(const char* name, T Args::* member) {
  return {name, member, Role::kOutput};
}

template <class Args, class T>
constexpr Field<Args, T> InOut(const char* name, T Args::* member,
                               bool (*written_if)(const Args&) = nullptr) {
  return {name, member, Role::kInOut, Aliasing::kNone, written_if};
}

template <class Args, class Scalar>
constexpr Field<Args, TensorOr<Scalar>> Required(Field<Args, TensorOr<Scalar>> field) {
  field.is_required = true;
  return field;
}

namespace detail {

template <class Args, class T>
T TypeOfMember(T Args::*);

template <auto kMember>
using MemberType = decltype(TypeOfMember(kMember));

template <class Args, class Visit>
constexpr void ForEachField(const Visit& visit) {
  std::apply([&](const auto&... fields) { (visit(fields), ...); }, Args::kFields);
}

}  // namespace detail
}  // namespace infini::ops

#endif  // INFINI_OPS_DECLARATION_H_
