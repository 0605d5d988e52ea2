#ifndef INFINI_OPS_OPERATORS_COPY_H_
#define INFINI_OPS_OPERATORS_COPY_H_

#include <tuple>

#include "infini/ops/operator.h"

namespace infini::ops {

class INFINI_OPS_API Copy;

template <>
struct Arguments<Copy> {
  Tensor src;
  bool non_blocking = false;
  Tensor out;

  static constexpr const char* kName = "copy";
  static constexpr const char* kDoc = R"(Copies src to out, bit for bit.

src broadcasts to out, and has its dtype and device. non_blocking is ignored: on a device
the copy is always queued on the stream.)";

  static constexpr std::tuple kFields{
      Input("src", &Arguments::src, Aliasing::kInPlace),
      Attribute("non_blocking", &Arguments::non_blocking),
      Output("out", &Arguments::out),
  };

  using Signatures =
      TypeList<Signature<&Arguments::src, &Arguments::out>,
               Signature<&Arguments::src, &Arguments::non_blocking, &Arguments::out>>;
};

class Copy : public Operator<Copy> {};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_COPY_H_
