#ifndef INFINI_OPS_MATHS_H_
#define INFINI_OPS_MATHS_H_

// Element-wise maths. An operator here is one row of the table, and all else follows from that.

#include <cstdint>

#include "infini/ops/unary.h"

// The class; the name, which is also PyTorch's; what becomes of integers; and the value for an `x`
// whose type `T` is float or double.
// clang-format off
#define INFINI_OPS_MATHS_TABLE(ROW)                                      \
  ROW(Abs,         "abs",         kAbs,       fabs(x))                   \
  ROW(Absolute,    "absolute",    kAbs,       fabs(x))                   \
  ROW(Acos,        "acos",        kRefused,   acos(x))                   \
  ROW(Acosh,       "acosh",       kRefused,   acosh(x))                  \
  ROW(Arccos,      "arccos",      kRefused,   acos(x))                   \
  ROW(Arccosh,     "arccosh",     kRefused,   acosh(x))                  \
  ROW(Arcsin,      "arcsin",      kRefused,   asin(x))                   \
  ROW(Arcsinh,     "arcsinh",     kRefused,   asinh(x))                  \
  ROW(Arctan,      "arctan",      kRefused,   atan(x))                   \
  ROW(Arctanh,     "arctanh",     kRefused,   atanh(x))                  \
  ROW(Asin,        "asin",        kRefused,   asin(x))                   \
  ROW(Asinh,       "asinh",       kRefused,   asinh(x))                  \
  ROW(Atan,        "atan",        kRefused,   atan(x))                   \
  ROW(Atanh,       "atanh",       kRefused,   atanh(x))                  \
  ROW(Ceil,        "ceil",        kUnchanged, ceil(x))                   \
  ROW(Cos,         "cos",         kRefused,   cos(x))                    \
  ROW(Cosh,        "cosh",        kRefused,   cosh(x))                   \
  ROW(Deg2rad,     "deg2rad",     kRefused,   x * T(kPi / 180))          \
  ROW(Erf,         "erf",         kRefused,   erf(x))                    \
  ROW(Erfc,        "erfc",        kRefused,   erfc(x))                   \
  ROW(Exp,         "exp",         kRefused,   exp(x))                    \
  ROW(Exp2,        "exp2",        kRefused,   exp2(x))                   \
  ROW(Expm1,       "expm1",       kRefused,   expm1(x))                  \
  ROW(Fix,         "fix",         kUnchanged, trunc(x))                  \
  ROW(Floor,       "floor",       kUnchanged, floor(x))                  \
  ROW(Frac,        "frac",        kRefused,   x - trunc(x))              \
  ROW(Hardsigmoid, "hardsigmoid", kRefused,   HardSigmoidOf(x))          \
  ROW(Hardswish,   "hardswish",   kRefused,   x * HardSigmoidOf(x))      \
  ROW(Log,         "log",         kRefused,   log(x))                    \
  ROW(Log10,       "log10",       kRefused,   log10(x))                  \
  ROW(Log1p,       "log1p",       kRefused,   log1p(x))                  \
  ROW(Log2,        "log2",        kRefused,   log2(x))                   \
  ROW(Neg,         "neg",         kNeg,       -x)                        \
  ROW(Negative,    "negative",    kNeg,       -x)                        \
  ROW(Rad2deg,     "rad2deg",     kRefused,   x * T(180 / kPi))          \
  ROW(Reciprocal,  "reciprocal",  kRefused,   1 / x)                     \
  ROW(Round,       "round",       kUnchanged, rint(x))                   \
  ROW(Rsqrt,       "rsqrt",       kRefused,   1 / sqrt(x))               \
  ROW(Sgn,         "sgn",         kSign,      SignOf(x))                 \
  ROW(Sign,        "sign",        kSign,      SignOf(x))                 \
  ROW(Sin,         "sin",         kRefused,   sin(x))                    \
  ROW(Sinc,        "sinc",        kRefused,   SincOf(x))                 \
  ROW(Sinh,        "sinh",        kRefused,   sinh(x))                   \
  ROW(Sqrt,        "sqrt",        kRefused,   sqrt(x))                   \
  ROW(Square,      "square",      kSquare,    x * x)                     \
  ROW(Tan,         "tan",         kRefused,   tan(x))                    \
  ROW(Tanh,        "tanh",        kRefused,   tanh(x))                   \
  ROW(Trunc,       "trunc",       kUnchanged, trunc(x))
// clang-format on

namespace infini::ops {

#define INFINI_OPS_ROW(Class, ...) k##Class,
enum class MathsFunction : std::uint8_t { INFINI_OPS_MATHS_TABLE(INFINI_OPS_ROW) };
#undef INFINI_OPS_ROW

struct MathsArguments : UnaryArguments {
  explicit MathsArguments(MathsFunction chosen) : function(chosen) {}

  MathsFunction function;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `Class` is a type.
#define INFINI_OPS_ROW(Class, name, ...)                                \
  class INFINI_OPS_API Class;                                           \
  template <>                                                           \
  struct Arguments<Class> : MathsArguments {                            \
    Arguments() : MathsArguments(MathsFunction::k##Class) {}            \
    static constexpr const char* kName = name;                          \
    static constexpr const char* kDoc =                                 \
        "Computes PyTorch's " name                                      \
        " of each element.\n\n"                                         \
        "input and out share their shape and dtype. out may be input."; \
  };                                                                    \
  class Class : public Operator<Class> {                                \
   public:                                                              \
    template <class Owner, class = detail::IfOwning<Owner>>             \
    static Owner MakeReturnValue(const Owner& input) {                  \
      return detail::EmptyLike(input, input.shape());                   \
    }                                                                   \
  };
INFINI_OPS_MATHS_TABLE(INFINI_OPS_ROW)
#undef INFINI_OPS_ROW

template <class... First, class... Second>
constexpr TypeList<First..., Second...> operator+(TypeList<First...> /*first*/,
                                                  TypeList<Second...> /*second*/) {
  return {};
}

#define INFINI_OPS_ROW(Class, ...) \
  +TypeList<Class> {               \
  }
using MathsOperators = decltype(TypeList<> {} INFINI_OPS_MATHS_TABLE(INFINI_OPS_ROW));
#undef INFINI_OPS_ROW
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace infini::ops

#endif  // INFINI_OPS_MATHS_H_
