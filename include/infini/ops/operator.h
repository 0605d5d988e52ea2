#ifndef INFINI_OPS_OPERATOR_H_
#define INFINI_OPS_OPERATOR_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "infini/ops/config.h"
#include "infini/ops/declaration.h"
#include "infini/ops/export.h"
#include "infini/ops/handle.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

template <class Op>
class Operator;

namespace detail {

/// The way into the library, which holds one instantiation for each operator.
template <class Op>
struct INFINI_OPS_API Dispatcher {
  static void Run(const Handle& handle, const Config& config, const Arguments<Op>& args);
  /// Makes the checks of `Run` that don't depend on where the tensors are in memory.
  static void Validate(const Config& config, const Arguments<Op>& args);
};

INFINI_OPS_API std::vector<std::size_t> ImplementationIndices(const char* op, Device::Type device);
INFINI_OPS_API void ClearCaches();

/// What a made operator keeps of an argument: all that is not a tensor.
template <class T>
void KeepUnlessTensor(Role role, const T& given, T& kept) {
  if (role == Role::kAttribute) kept = given;
}

template <class Scalar>
void KeepUnlessTensor(Role /*role*/, const TensorOr<Scalar>& given, TensorOr<Scalar>& kept) {
  kept.scalar = given.scalar;
}

/// The functions that one signature gives an operator.
template <class Op, class Signature>
class Overload;

template <class Op, auto... kMembers>
class Overload<Op, Signature<kMembers...>> {
 public:
  static void Call(const MemberType<kMembers>&... values) { Call(Handle{}, Config{}, values...); }

  static void Call(const Handle& handle, const Config& config,
                   const MemberType<kMembers>&... values) {
    Dispatcher<Op>::Run(handle, config, Collect(values...));
  }

  static std::unique_ptr<Operator<Op>> Make(const MemberType<kMembers>&... values) {
    return Make(Config{}, values...);
  }

  static std::unique_ptr<Operator<Op>> Make(const Config& config,
                                            const MemberType<kMembers>&... values) {
    return std::make_unique<Operator<Op>>(config, Collect(values...));
  }

  void operator()(const MemberType<kMembers>&... values) const {
    (*this)(self().handle(), values...);
  }

  void operator()(const Handle& handle, const MemberType<kMembers>&... values) const {
    Arguments<Op> args = self().attributes();
    (AssignIfGiven(args.*kMembers, values), ...);
    Dispatcher<Op>::Run(handle, self().config(), args);
  }

 private:
  static Arguments<Op> Collect(const MemberType<kMembers>&... values) {
    Arguments<Op> args;
    ((args.*kMembers = values), ...);
    return args;
  }

  template <class T>
  static void AssignIfGiven(T& member, const T& value) {
    member = value;
  }

  template <class T>
  static void AssignIfGiven(std::optional<T>& member, const std::optional<T>& value) {
    if (value) member = value;
  }

  template <class Scalar>
  static void AssignIfGiven(TensorOr<Scalar>& member, const TensorOr<Scalar>& value) {
    if (value.scalar || value.tensor) member = value;
  }

  const Operator<Op>& self() const { return static_cast<const Operator<Op>&>(*this); }
};

template <class Op, class Signatures = typename Arguments<Op>::Signatures>
class Overloads;

template <class Op, class... Signatures>
class Overloads<Op, TypeList<Signatures...>> : public Overload<Op, Signatures>... {
 public:
  using Overload<Op, Signatures>::Call...;
  using Overload<Op, Signatures>::Make...;
  using Overload<Op, Signatures>::operator()...;
};

template <class Owner>
using IfOwning =
    decltype(Owner::Empty(std::declval<typename Owner::Shape>(), DataType{}, Device{}));

/// A new tensor of the caller's owning class.
template <class Owner>
Owner Empty(const Tensor::Shape& shape, DataType dtype, const Device& device) {
  return Owner::Empty(typename Owner::Shape(shape.begin(), shape.end()), dtype, device);
}

/// A new tensor of the caller's owning class, with the dtype and device of `like`.
template <class Owner>
Owner EmptyLike(const Owner& like, const Tensor::Shape& shape) {
  return Empty<Owner>(shape, like.dtype(), like.device());
}

}  // namespace detail

/// For each signature of `Op`:
///
///     Op::Call([handle, config,] args...);
///     auto op = Op::Make([config,] args...);
///     (*op)([handle,] args...);
///
/// A made operator keeps every argument that is not a tensor, and uses it where a call gives none.
template <class Op>
class Operator : public detail::Overloads<Op> {
 public:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): `Op` adds only static functions.
  Operator(const Config& config, const Arguments<Op>& args) : config_(config) {
    detail::Dispatcher<Op>::Validate(config, args);
    detail::ForEachField<Arguments<Op>>([&](const auto& field) {
      detail::KeepUnlessTensor(field.role, args.*field.member, attributes_.*field.member);
    });
  }

  using detail::Overloads<Op>::Call;

  /// Allocates the output with `Owner::Empty(shape, dtype, device)` and returns it.
  template <class Owner, class... Rest, class Self = Op>
  static auto Call(const Owner& first, const Rest&... rest)
      -> decltype(Self::MakeReturnValue(first, rest...)) {
    auto result = Self::MakeReturnValue(first, rest...);
    detail::Overloads<Op>::Call(first, rest..., result);
    return result;
  }

  /// In ascending order; empty if the operator is not built for that device.
  static std::vector<std::size_t> active_implementation_indices(Device::Type device) {
    return detail::ImplementationIndices(Arguments<Op>::kName, device);
  }

  /// Drops the vendor plans of all operators, and the scratch memory that no graph refers to.
  static void clear_cache() { detail::ClearCaches(); }

  const Arguments<Op>& attributes() const { return attributes_; }
  const Config& config() const { return config_; }
  const Handle& handle() const { return handle_; }
  void set_config(const Config& config) { config_ = config; }
  void set_handle(const Handle& handle) { handle_ = handle; }
  void set_stream(void* stream) { handle_.set_stream(stream); }
  void set_workspace(void* workspace) { handle_.set_workspace(workspace); }
  void set_workspace_size_in_bytes(std::size_t size) { handle_.set_workspace_size_in_bytes(size); }

  /// How much workspace the caller must supply: none, since the library has its own.
  std::size_t workspace_size_in_bytes() const { return 0; }

 private:
  Arguments<Op> attributes_;
  Config config_;
  Handle handle_;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATOR_H_
