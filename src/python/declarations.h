#ifndef INFINI_OPS_PYTHON_DECLARATIONS_H_
#define INFINI_OPS_PYTHON_DECLARATIONS_H_

// The operators' declarations as tables. The rest of the bindings reads these, and so is compiled
// once rather than once for each overload.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "infini/ops/config.h"
#include "infini/ops/declaration.h"
#include "infini/ops/handle.h"
#include "python/objects.h"

namespace infini::ops::python {

class Call;

/// Bit `i` stands for an operator's parameter `i`.
using ParameterSet = std::uint32_t;
inline constexpr std::size_t kMaxParameters = 32;

constexpr ParameterSet Only(std::size_t index) { return ParameterSet{1} << index; }

/// What all members of one C++ type share.
struct ParameterType {
  /// In the words of `infini.ops.typing`, without "| None".
  std::string (*annotation)();
  bool may_be_absent;
  void (*read)(Call& call, nb::handle object, void* member);
  void (*keep)(Role role, const void* given, void* kept);
  /// The value of a number, a str or a list of ints; None for any other type.
  nb::object (*to_python)(const void* member);
};

struct Parameter {
  std::string_view name;
  PyObject* keyword;  ///< The name, interned.
  Role role;
  bool is_optional;
  const ParameterType* type;
  std::ptrdiff_t offset;  ///< Of its member in `Arguments<Op>`.
};

struct Overload {
  std::vector<std::size_t> parameters;  ///< Their indices, in the order of a call.
  std::vector<ParameterSet> first{0};   ///< `first[n]` holds the first `n` of them.
  ParameterSet not_optional = 0;
};

/// In its functions, `args` is an `Arguments<Op>`.
struct Declaration {
  std::string name;
  const char* doc;
  void (*construct)(void* args);
  void (*destroy)(void* args);
  void (*validate)(const Config& config, const void* args);
  /// Returns the parameters that it wrote.
  ParameterSet (*run)(const Handle& handle, const Config& config, const void* args);
  std::vector<Parameter> parameters{};
  std::vector<Overload> overloads{};
  /// Those that are optional, or that some overload leaves out. Their initial value is the default.
  ParameterSet with_default = 0;
  ParameterSet attributes = 0;
  /// Those that a call of an operator object may leave out, as the object may hold their values.
  ParameterSet held_by_objects = 0;
};

/// The `Arguments<Op>` of any operator, held without allocating.
class AnyArguments {
 public:
  /// Room for about twenty tensors.
  static constexpr std::size_t kCapacity = 5120;

  explicit AnyArguments(const Declaration& declaration) : destroy_(declaration.destroy) {
    declaration.construct(bytes_);
  }
  AnyArguments(const AnyArguments&) = delete;
  AnyArguments& operator=(const AnyArguments&) = delete;
  ~AnyArguments() { destroy_(bytes_); }

  const void* get() const { return bytes_; }
  void* member(const Parameter& parameter) { return bytes_ + parameter.offset; }
  const void* member(const Parameter& parameter) const { return bytes_ + parameter.offset; }

 private:
  void (*destroy_)(void*);
  alignas(std::max_align_t) std::byte bytes_[kCapacity];
};

/// Of each operator that has a provider in this build.
const std::vector<Declaration>& Declarations();

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_DECLARATIONS_H_
