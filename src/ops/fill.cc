#include "ops/fill.h"

#include <cstring>

#include "core/dispatch.h"
#include "core/layout.h"
#include "ops/convert.h"

namespace infini::ops {
namespace {

template <class Exact>
[[gnu::noinline]] std::uint64_t BytesAs(DataType dtype, Exact value) {
  return VisitType(EveryType{}, dtype, [&]<class To>(To) {
    const To element = ConvertTo<To>(value);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &element, sizeof(element));
    return bytes;
  });
}

}  // namespace

std::uint64_t FillProblem::ReadElement() const {
  if (!value) return BytesAs(out.dtype(), scalar);
  const void* element = value->data();
  return VisitType(EveryType{}, value->dtype(), [&]<class From>(From) {
    return BytesAs(out.dtype(), ReadExactly(static_cast<const From*>(element)));
  });
}

FillProblem Check(const Arguments<Fill>& args) {
  RequireLike({"out", args.out}, {"input", args.input});
  const auto& [scalar, tensor] = args.value;
  if (!scalar && !tensor) RefuseType("value is missing; expected a number or a tensor");
  if (tensor) RequireOneElement({"value", *tensor});

  FillProblem problem{args.out, tensor, scalar.value_or(0)};
  MergeDimensions({&problem.out});
  return problem;
}

template struct detail::Dispatcher<Fill>;

}  // namespace infini::ops
