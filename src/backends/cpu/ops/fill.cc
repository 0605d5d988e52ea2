#include "ops/fill.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/convert.h"
#include "backends/cpu/elementwise.h"
#include "backends/cpu/every_isa.h"
#include "backends/cpu/float_mode.h"
#include "core/layout.h"

namespace infini::ops::cpu {
namespace {

/// The converted value is in the first bytes of the result.
template <class Exact>
[[gnu::noinline]] std::uint64_t BytesAs(DataType dtype, Exact value) {
  return VisitType(EveryType{}, dtype, [&]<class To>(To) {
    const To element = ConvertTo<To>(value);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &element, sizeof(element));
    return bytes;
  });
}

template <class T>
void FillSpan(const void* bytes, void* out, const void* const* /*inputs*/, std::int64_t count) {
  T element;
  std::memcpy(&element, bytes, sizeof(element));
  std::fill_n(static_cast<T*>(out), count, element);
}

void FillTensor(const FillProblem& problem) {
  const IeeeFloatMode mode;
  const DataType dtype = problem.out.dtype();
  const auto bytes_of = [&]<class From>(From) {
    return BytesAs(dtype, ReadExactly(problem.value->data_as<const From>()));
  };
  const std::uint64_t bytes = problem.value
                                  ? VisitType(EveryType{}, problem.value->dtype(), bytes_of)
                                  : BytesAs(dtype, problem.scalar);
  VisitType(UIntTypes{}, UnsignedLike(dtype), [&]<class T>(T) {
    ForEachSpan({FillSpan<T>, &bytes, kMovedBytesPerThread / ElementBytes(problem.out)},
                problem.out, {});
  });
}

}  // namespace

INFINI_OPS_RUN_ON_EVERY_ISA(FillProblem, FillTensor)

}  // namespace infini::ops::cpu
