#ifndef INFINI_OPS_OPERATORS_GEMM_H_
#define INFINI_OPS_OPERATORS_GEMM_H_

#include <optional>
#include <string>
#include <tuple>

#include "infini/ops/operator.h"
#include "infini/ops/packed_weight.h"

namespace infini::ops {

class INFINI_OPS_API Gemm;

template <>
struct Arguments<Gemm> {
  Tensor a;
  Weight b;
  std::optional<Tensor> c;
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<int> trans_a;
  std::optional<int> trans_b;
  Tensor y;
  std::optional<std::string> activation = std::nullopt;

  static constexpr const char* kName = "gemm";
  static constexpr const char* kDoc = R"(Computes y = alpha * op(a) @ op(b) + beta * c.

op swaps the last two dimensions when its flag is set; the dimensions before them broadcast
as in NumPy. A vector a is one row, and y then lacks that dimension. alpha and beta default
to 1. c broadcasts to y and may be y itself; without c, or with beta 0, neither c nor the
old y is read. a and b share a floating-point dtype; y and c have that dtype too, or float32
for 16-bit inputs. b may be a PackedWeight. With a quantised one, a and y may each be float32,
float16 or bfloat16; on the CPU, a 16-bit one also takes a float32 a. An activation
("gelu", "gelu_tanh", "relu" or "silu") is applied last: on the CPU, before rounding.)";

  static constexpr std::tuple kFields{
      Input("a", &Arguments::a),
      Input("b", &Arguments::b),
      Input("c", &Arguments::c, Aliasing::kInPlace),
      Attribute("alpha", &Arguments::alpha),
      Attribute("beta", &Arguments::beta),
      Attribute("trans_a", &Arguments::trans_a),
      Attribute("trans_b", &Arguments::trans_b),
      Attribute("activation", &Arguments::activation),
      Output("y", &Arguments::y),
  };

  using Signatures = TypeList<
      Signature<&Arguments::a, &Arguments::b, &Arguments::y>,
      Signature<&Arguments::a, &Arguments::b, &Arguments::c, &Arguments::alpha, &Arguments::beta,
                &Arguments::trans_a, &Arguments::trans_b, &Arguments::y>,
      Signature<&Arguments::a, &Arguments::b, &Arguments::c, &Arguments::alpha, &Arguments::beta,
                &Arguments::trans_a, &Arguments::trans_b, &Arguments::activation, &Arguments::y>>;
};

class Gemm : public Operator<Gemm> {
 public:
  /// The shape of `a @ b`. Throws if they don't multiply.
  INFINI_OPS_API static Tensor::Shape ProductShape(const Tensor& a, const Weight& b);

  template <class Owner, class = detail::IfOwning<Owner>>
  static Owner MakeReturnValue(const Owner& a, const Weight& b) {
    return detail::EmptyLike(a, ProductShape(a, b));
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATORS_GEMM_H_
