#ifndef INFINI_OPS_CORE_ERRORS_H_
#define INFINI_OPS_CORE_ERRORS_H_

// How the library words and throws its errors.

#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "infini/ops/error.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

inline std::ostream& operator<<(std::ostream& out, DataType dtype) {
  return out << kDataTypeToDesc.at(dtype);
}

inline std::ostream& operator<<(std::ostream& out, Device::Type type) {
  return out << Device::StringFromType(type);
}

inline std::ostream& operator<<(std::ostream& out, const Device& device) {
  return out << device.ToString();
}

/// The items of a range with commas between them.
template <class Range>
std::string Join(const Range& items) {
  std::ostringstream out;
  const char* separator = "";
  for (const auto& item : items) {
    out << separator << item;
    separator = ", ";
  }
  return out.str();
}

template <class T>
std::ostream& operator<<(std::ostream& out, const Dims<T>& dims) {
  return out << '[' << Join(dims) << ']';
}

template <class... Parts>
std::string Concatenate(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

/// Throws with the parts as the message. The dispatcher puts the operator's name in front.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Error::Kind kind, const Parts&... parts) {
  throw Error(kind, Concatenate(parts...));
}

template <class... Parts>
[[noreturn]] void RefuseValue(const Parts&... parts) {
  Fail(Error::Kind::kValue, parts...);
}

template <class... Parts>
[[noreturn]] void RefuseType(const Parts&... parts) {
  Fail(Error::Kind::kType, parts...);
}

/// A `std::bad_alloc` with a message.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(std::string_view subject)
      : message_(Concatenate(subject, ": out of memory")) {}

  const char* what() const noexcept override { return message_.what(); }

 private:
  // Unlike a string, it is copied without throwing.
  std::runtime_error message_;
};

/// Runs `body`, and puts `subject` in front of any error from it.
template <class Body>
decltype(auto) Concerning(std::string_view subject, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    Fail(error.kind(), subject, ": ", error.what());
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(subject);
  }
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_ERRORS_H_
