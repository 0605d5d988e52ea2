// The element-wise operators. Each rounds as early as CANN's sources do on any part.

#include <aclnnop/aclnn_add.h>
#include <aclnnop/aclnn_copy.h>
#include <aclnnop/aclnn_div.h>
#include <aclnnop/aclnn_erfc.h>
#include <aclnnop/aclnn_exp.h>
#include <aclnnop/aclnn_flip.h>
#include <aclnnop/aclnn_gelu_v2.h>
#include <aclnnop/aclnn_mul.h>
#include <aclnnop/aclnn_threshold.h>
#include <aclnnop/aclnn_zero.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "ascend/executor.h"

namespace standin {
namespace {

void RequireAlike(const View& input, const View& output) {
  Require(input.shape == output.shape, "the input and the output differ in shape");
  Require(input.dtype == output.dtype, "the input and the output differ in dtype");
}

double AsDouble(const View& scalar) {
  if (!IsInteger(scalar.dtype)) return scalar.Floats()[0];
  Require(scalar.dtype == ACL_INT64, "narrow integer scalars are not modelled");
  return static_cast<double>(static_cast<std::int64_t>(scalar.Bits()[0]));
}

std::uint64_t AsInteger(const View& scalar, aclDataType dtype) {
  Require(IsInteger(scalar.dtype), "integer tensors need an integer scalar");
  const double limit = std::ldexp(1, 8 * static_cast<int>(SizeOf(dtype)) - 1);
  Require(dtype == ACL_INT64 || (AsDouble(scalar) >= -limit && AsDouble(scalar) < limit),
          "the scalar does not fit the tensors' dtype");
  return scalar.Bits()[0];
}

template <typename Value, typename Function>
std::vector<Value> Map(std::vector<Value> values, const Function& function) {
  std::ranges::transform(values, values.begin(), function);
  return values;
}

template <typename Value>
std::vector<Value> Sum(std::vector<Value> left, const std::vector<Value>& right) {
  std::ranges::transform(left, right, left.begin(), std::plus{});
  return left;
}

std::vector<std::uint64_t> Times(const View& view, std::uint64_t factor) {
  return Map(view.Bits(), [&](std::uint64_t value) { return value * factor; });
}

std::vector<double> Times(const View& view, double factor, FloatType type) {
  return Map(view.Floats(),
             [&](double value) { return RoundTo(type, value * RoundTo(type, factor)); });
}

Work PlanAdd(const View& self, const View& other, const View& alpha, const View& out) {
  // The only mix that is modelled is a half with a float32.
  const aclDataType wider = IsHalf(self.dtype) && other.dtype == ACL_FLOAT ? ACL_FLOAT : self.dtype;
  Require(other.dtype == wider && out.dtype == self.dtype, "the dtypes differ");
  const auto as_float = static_cast<float>(AsDouble(alpha));
  if (IsInteger(wider)) {
    std::uint64_t factor = AsInteger(alpha, wider);
    if (wider == ACL_INT32) factor = static_cast<std::int64_t>(as_float);
    return [=] { out.Write(Sum(self.Bits(), Times(other, factor))); };
  }
  const double factor = as_float == 1 ? 1 : AsDouble(alpha);
  return [=] { out.Write(Sum(self.Floats(), Times(other, factor, FloatTypeOf(wider)))); };
}

// The textbook forms, which cancel in the negative tail.
float Gelu(float x, bool approximate) {
  constexpr float kInverseRootPi = std::numbers::inv_sqrtpi_v<float>;
  constexpr float kRoot2 = std::numbers::sqrt2_v<float>;
  const float curve = approximate ? std::tanh(kRoot2 * kInverseRootPi * (x + 0.044715F * x * x * x))
                                  : std::erf(x / kRoot2);
  return x / 2 * (1 + curve);
}

// CANN's is exp(-x²) times a rational function of an x that is clipped. Its error comes from
// rounding the square.
double Erfc(double value) {
  const double x = std::clamp(value, -10.0, 10.0);
  const double size = std::abs(x);
  const double tail = std::erfc(size) * std::exp(x * x - static_cast<float>(x * x));
  return x < 0 ? 2 - tail : tail;
}

// For the operators that are modelled in float32 alone.
Work PlanUnary(aclOpExecutor& plan, const aclTensor* self, const aclTensor* out,
               const std::function<double(double)>& function) {
  const View from = plan.Input("self", self);
  const View to = plan.Output("out", out);
  RequireAlike(from, to);
  Require(from.dtype == ACL_FLOAT, "dtype ", from.dtype, " is not modelled");
  return [=] { to.Write(Map(from.Floats(), function)); };
}

// The float32 result is then cast to the output's dtype.
Work PlanBinary(aclOpExecutor& plan, const aclTensor* self, const aclTensor* other,
                const aclTensor* out, const std::function<float(float, float)>& function) {
  const View left = plan.Input("self", self);
  const View right = plan.Input("other", other);
  const View to = plan.Output("out", out);
  Require(left.dtype == ACL_FLOAT && right.dtype == ACL_FLOAT, "only float32 is modelled");
  Require(left.shape == to.shape && right.shape == to.shape, "broadcasting is not modelled");
  return [=] {
    std::vector<double> values = left.Floats();
    std::ranges::transform(values, right.Floats(), values.begin(), function);
    to.Write(values);
  };
}

}  // namespace

extern "C" {

aclnnStatus aclnnAddGetWorkspaceSize(const aclTensor* self, const aclTensor* other,
                                     const aclScalar* alpha, aclTensor* out, uint64_t* size,
                                     aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    const View left = plan.Input("self", self);
    const View right = plan.Input("other", other);
    const View sum = plan.Output("out", out);
    Require(Broadcast(left.shape, right.shape) == sum.shape, "out has the wrong shape");
    return PlanAdd(left.BroadcastTo(sum.shape), right.BroadcastTo(sum.shape),
                   plan.Use("alpha", alpha), sum);
  });
}

aclnnStatus aclnnMulsGetWorkspaceSize(const aclTensor* self, const aclScalar* other, aclTensor* out,
                                      uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) -> Work {
    const View from = plan.Input("self", self);
    const View scalar = plan.Use("other", other);
    const View to = plan.Output("out", out);
    RequireAlike(from, to);
    if (IsInteger(to.dtype)) {
      return [=, factor = AsInteger(scalar, to.dtype)] { to.Write(Times(from, factor)); };
    }
    return [=, factor = AsDouble(scalar)] { to.Write(Times(from, factor, FloatTypeOf(to.dtype))); };
  });
}

aclnnStatus aclnnAddsGetWorkspaceSize(const aclTensor* self, const aclScalar* other,
                                      const aclScalar* alpha, aclTensor* out, uint64_t* size,
                                      aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    const double term = AsDouble(plan.Use("other", other)) * AsDouble(plan.Use("alpha", alpha));
    return PlanUnary(plan, self, out, [=](double x) { return x + term; });
  });
}

aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor* self, const aclTensor* other, aclTensor* out,
                                     uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    return PlanBinary(plan, self, other, out, std::multiplies{});
  });
}

aclnnStatus aclnnDivGetWorkspaceSize(const aclTensor* self, const aclTensor* other, aclTensor* out,
                                     uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    return PlanBinary(plan, self, other, out, std::divides{});
  });
}

aclnnStatus aclnnErfcGetWorkspaceSize(const aclTensor* self, aclTensor* out, uint64_t* size,
                                      aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor,
                    [&](aclOpExecutor& plan) { return PlanUnary(plan, self, out, Erfc); });
}

aclnnStatus aclnnExpGetWorkspaceSize(const aclTensor* self, aclTensor* out, uint64_t* size,
                                     aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    return PlanUnary(plan, self, out, [](double x) { return std::exp(x); });
  });
}

aclnnStatus aclnnThresholdGetWorkspaceSize(const aclTensor* self, const aclScalar* threshold,
                                           const aclScalar* value, aclTensor* out, uint64_t* size,
                                           aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    const double limit = AsDouble(plan.Use("threshold", threshold));
    const double otherwise = AsDouble(plan.Use("value", value));
    // It is not known to keep NaN.
    return PlanUnary(plan, self, out, [=](double x) { return x > limit ? x : otherwise; });
  });
}

aclnnStatus aclnnGeluV2GetWorkspaceSize(const aclTensor* x, int64_t approximate, aclTensor* y,
                                        uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    const View from = plan.Input("x", x);
    const View to = plan.Output("y", y);
    RequireAlike(from, to);
    Require(IsHalf(to.dtype) || to.dtype == ACL_FLOAT, "dtype ", to.dtype, " is not supported");
    Require(approximate == 0 || approximate == 1, "approximate is ", approximate);
    const auto gelu = [=](double value) { return Gelu(static_cast<float>(value), approximate); };
    return [=] { to.Write(Map(from.Floats(), gelu)); };
  });
}

aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor* selfRef, const aclTensor* src,
                                             uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) -> Work {
    const View to = plan.Output("selfRef", selfRef);
    const View from = plan.Input("src", src).BroadcastTo(to.shape);
    if (from.dtype == to.dtype) return [=] { to.Write(from.Bits()); };
    return [=] { to.Write(from.Floats()); };
  });
}

aclnnStatus aclnnFlipGetWorkspaceSize(const aclTensor* self, const aclIntArray* dims,
                                      aclTensor* out, uint64_t* size, aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    View from = plan.Input("self", self);
    const View to = plan.Output("out", out);
    RequireAlike(from, to);
    Require(to.dtype != ACL_BF16, "dtype ", to.dtype, " is not supported");
    for (const std::int64_t axis : plan.Use("dims", dims)) {
      Require(axis >= 0 && axis < from.rank(), "there is no dimension ", axis);
      from.offset += from.strides[axis] * (from.shape[axis] - 1);
      from.strides[axis] *= -1;
    }
    return [=] { to.Write(from.Bits()); };
  });
}

aclnnStatus aclnnInplaceZeroGetWorkspaceSize(aclTensor* selfRef, uint64_t* size,
                                             aclOpExecutor** executor) {
  return FirstPhase(__func__, size, executor, [&](aclOpExecutor& plan) {
    return [to = plan.Output("selfRef", selfRef)] { to.Write(Times(to, 0)); };
  });
}

STANDIN_SECOND_PHASE(aclnnAdd)
STANDIN_SECOND_PHASE(aclnnMuls)
STANDIN_SECOND_PHASE(aclnnAdds)
STANDIN_SECOND_PHASE(aclnnMul)
STANDIN_SECOND_PHASE(aclnnDiv)
STANDIN_SECOND_PHASE(aclnnErfc)
STANDIN_SECOND_PHASE(aclnnExp)
STANDIN_SECOND_PHASE(aclnnThreshold)
STANDIN_SECOND_PHASE(aclnnGeluV2)
STANDIN_SECOND_PHASE(aclnnInplaceCopy)
STANDIN_SECOND_PHASE(aclnnFlip)
STANDIN_SECOND_PHASE(aclnnInplaceZero)

}  // extern "C"
}  // namespace standin
