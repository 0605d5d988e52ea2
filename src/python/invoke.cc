#include "python/invoke.h"

#include <bit>
#include <optional>

#include "core/errors.h"
#include "python/call.h"
#include "python/gil.h"
#include "python/torch.h"

namespace infini::ops::python {
namespace {

/// The dispatcher names the operator in its own errors; this does it for those before.
Matched Read(const Declaration& declaration, const Passed& passed, Callee callee, Call& call,
             AnyArguments& args) {
  return Concerning(declaration.name, [&] {
    const Matched matched = Match(declaration, passed, callee);
    call.ReadOptions(matched.stream, matched.implementation_index);
    for (ParameterSet rest = matched.given; rest != 0; rest &= rest - 1) {
      const int index = std::countr_zero(rest);
      const Parameter& parameter = declaration.parameters[index];
      Concerning(parameter.name, [&] {
        parameter.type->read(call, matched.objects[index], args.member(parameter));
      });
    }
    return matched;
  });
}

void Run(const Declaration& declaration, const Passed& passed, Callee callee, AnyArguments& args) {
  Call call;
  const Matched matched = Read(declaration, passed, callee, call, args);
  const ProfilerEvent event(declaration.name);
  std::optional<WithoutGil> release;
  if (!call.IsTiny()) release.emplace();
  const ParameterSet written = declaration.run(call.handle(), call.config(), args.get());
  release.reset();
  for (ParameterSet rest = written & matched.given; rest != 0; rest &= rest - 1) {
    call.NoteWrite(matched.objects[std::countr_zero(rest)]);
  }
}

}  // namespace

void CallFunction(const Declaration& declaration, const Passed& passed) {
  AnyArguments args(declaration);
  Run(declaration, passed, Callee::kFunction, args);
}

OperatorObject::OperatorObject(const Declaration& declaration, const Passed& passed)
    : declaration_(declaration), kept_(declaration) {
  Call call;
  Read(declaration, passed, Callee::kConstructor, call, kept_);
  declaration.validate(call.config(), kept_.get());
}

void OperatorObject::operator()(const Passed& passed) const {
  AnyArguments args(declaration_);
  for (const Parameter& parameter : declaration_.parameters) {
    parameter.type->keep(parameter.role, kept_.member(parameter), args.member(parameter));
  }
  Run(declaration_, passed, Callee::kObject, args);
}

}  // namespace infini::ops::python
