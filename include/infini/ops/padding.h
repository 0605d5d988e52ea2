#ifndef INFINI_OPS_PADDING_H_
#define INFINI_OPS_PADDING_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace infini::ops {

/// The zeros around a convolution's input: how many at both ends of each spatial axis, or "valid"
/// or "same".
struct Padding {
  Padding() = default;
  Padding(std::vector<std::int64_t> sizes) : value(std::move(sizes)) {}
  Padding(std::initializer_list<std::int64_t> sizes) : Padding(std::vector<std::int64_t>(sizes)) {}
  Padding(std::string name) : value(std::move(name)) {}
  Padding(const char* name) : Padding(std::string(name)) {}

  std::variant<std::vector<std::int64_t>, std::string> value;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_PADDING_H_
