#include "python/overloads.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "core/errors.h"

namespace infini::ops::python {
namespace {

/// The place of the object that a keyword names; null if it names nothing.
template <class Equals>
PyObject** FindPlace(const Declaration& declaration, Options options, Matched& matched,
                     const Equals& equals) {
  static PyObject* const stream = Intern("stream");
  static PyObject* const implementation_index = Intern("implementation_index");
  for (std::size_t index = 0; index < declaration.parameters.size(); ++index) {
    if (!equals(declaration.parameters[index].keyword)) continue;
    matched.given |= Only(index);
    return &matched.objects[index];
  }
  if (options == Options::kRefused) return nullptr;
  if (equals(stream)) return &matched.stream;
  return equals(implementation_index) ? &matched.implementation_index : nullptr;
}

void MatchKeywords(const Declaration& declaration, const Passed& passed, Options options,
                   Matched& matched) {
  for (std::size_t i = 0; i < passed.keywords.size(); ++i) {
    PyObject* keyword = passed.keywords[i];
    // Keywords in source code are interned; those made at run time may not be.
    const auto is = [&](PyObject* name) { return name == keyword; };
    const auto equals = [&](PyObject* name) { return PyUnicode_Compare(name, keyword) == 0; };
    PyObject** place = FindPlace(declaration, options, matched, is);
    if (!place) place = FindPlace(declaration, options, matched, equals);
    if (!place) RefuseType("unexpected keyword ", nb::repr(keyword).c_str());
    *place = passed.keyword_values[i];
  }
}

/// What keeps a call from fitting an overload.
struct Misfit {
  Misfit(const Overload& overload, std::size_t positional_count, ParameterSet by_keyword) {
    const std::size_t taken = std::min(positional_count, overload.parameters.size());
    surplus = positional_count - taken;
    repeated = by_keyword & overload.first[taken];
    unexpected = by_keyword & ~overload.first.back();
    missing = overload.required & ~(by_keyword | overload.first[taken]);
  }

  bool empty() const { return surplus == 0 && (repeated | unexpected | missing) == 0; }

  std::size_t surplus;
  ParameterSet repeated, unexpected, missing;
};

std::string Describe(const Declaration& declaration, const Misfit& misfit) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : "; ") + part; };
  const auto add_names = [&](const char* fault, ParameterSet set) {
    std::vector<std::string_view> names;
    for (; set != 0; set &= set - 1) {
      names.emplace_back(declaration.parameters[std::countr_zero(set)].name);
    }
    if (!names.empty()) add(Concatenate(fault, Join(names)));
  };
  if (misfit.surplus > 0) add(Concatenate(misfit.surplus, " too many by position"));
  add_names("given by position and by name: ", misfit.repeated);
  add_names("unexpected ", misfit.unexpected);
  add_names("missing ", misfit.missing);
  return text;
}

[[noreturn]] void RefuseCall(const Declaration& declaration, std::size_t positional_count,
                             ParameterSet by_keyword) {
  std::string verdicts;
  for (const Overload& overload : declaration.overloads) {
    std::vector<std::string> names;
    for (const std::size_t index : overload.parameters) {
      const Parameter& parameter = declaration.parameters[index];
      names.push_back(Concatenate(parameter.name, parameter.type->is_optional ? "=None" : ""));
    }
    verdicts += Concatenate("\n  ", declaration.name, '(', Join(names),
                            "): ", Describe(declaration, {overload, positional_count, by_keyword}));
  }
  RefuseType("the arguments fit no signature", verdicts);
}

}  // namespace

Matched Match(const Declaration& declaration, const Passed& passed, Options options) {
  Matched matched;
  MatchKeywords(declaration, passed, options, matched);
  const std::size_t count = passed.positional.size();
  const auto overload = std::ranges::find_if(declaration.overloads, [&](const Overload& one) {
    return Misfit(one, count, matched.given).empty();
  });
  if (overload == declaration.overloads.end()) RefuseCall(declaration, count, matched.given);
  for (std::size_t i = 0; i < count; ++i) {
    matched.objects[overload->parameters[i]] = passed.positional[i];
  }
  matched.given |= overload->first[count];
  return matched;
}

std::string AnnotatedParameters(const Declaration& declaration, const Overload& overload) {
  std::vector<std::string> parts;
  bool follows_optional = false;
  for (const std::size_t index : overload.parameters) {
    const Parameter& parameter = declaration.parameters[index];
    // Python's syntax has no required parameter after an optional one; "..." stands in.
    const char* ending = follows_optional ? " = ..." : "";
    if (parameter.type->is_optional) ending = " | None = None";
    follows_optional |= parameter.type->is_optional;
    parts.push_back(Concatenate(parameter.name, ": ", parameter.type->annotation(), ending));
  }
  return Join(parts);
}

}  // namespace infini::ops::python
