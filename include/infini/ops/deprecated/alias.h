#ifndef INFINI_OPS_DEPRECATED_ALIAS_H_
#define INFINI_OPS_DEPRECATED_ALIAS_H_

#include "infini/ops/operator.h"

/// Declares an operator whose arguments are those of `Base`. So is its check, unless it has its
/// own.
// NOLINTBEGIN(bugprone-macro-parentheses): `Class` and `Base` are types.
#define INFINI_OPS_ALIAS(Class, name, Base, doc) \
  class INFINI_OPS_API Class;                    \
  template <>                                    \
  struct Arguments<Class> : Base {               \
    static constexpr const char* kName = name;   \
    static constexpr const char* kDoc = doc;     \
  };                                             \
  class Class : public Operator<Class> {}
// NOLINTEND(bugprone-macro-parentheses)

#endif  // INFINI_OPS_DEPRECATED_ALIAS_H_
