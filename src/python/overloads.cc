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
PyObject** FindPlace(const Declaration& declaration, Callee callee, Matched& matched,
                     const Equals& equals) {
  static PyObject* const stream = Intern("stream");
  static PyObject* const implementation_index = Intern("implementation_index");
  for (std::size_t index = 0; index < declaration.parameters.size(); ++index) {
    if (!equals(declaration.parameters[index].keyword)) continue;
    matched.given |= Only(index);
    return &matched.objects[index];
  }
  if (callee != Callee::kFunction) return nullptr;
  if (equals(stream)) return &matched.stream;
  return equals(implementation_index) ? &matched.implementation_index : nullptr;
}

void MatchKeywords(const Declaration& declaration, const Passed& passed, Callee callee,
                   Matched& matched) {
  for (std::size_t i = 0; i < passed.keyword_values.size(); ++i) {
    PyObject* keyword = PyTuple_GetItem(passed.keywords.ptr(), static_cast<Py_ssize_t>(i));
    // Keywords in source code are interned; those made at run time may not be.
    const auto is = [&](PyObject* name) { return name == keyword; };
    const auto equals = [&](PyObject* name) { return PyUnicode_Compare(name, keyword) == 0; };
    PyObject** place = FindPlace(declaration, callee, matched, is);
    if (!place) place = FindPlace(declaration, callee, matched, equals);
    if (!place) RefuseType("unexpected keyword ", nb::repr(keyword).c_str());
    *place = passed.keyword_values[i];
  }
}

/// The parameters that a call may leave out, and those that it may name though an overload lacks
/// them.
struct Leniency {
  ParameterSet omitted;
  ParameterSet added;
};

ParameterSet Omissible(const Declaration& declaration, Callee callee) {
  return declaration.with_default | (callee == Callee::kObject ? declaration.held_by_objects : 0);
}

/// What keeps a call from fitting an overload.
struct Misfit {
  Misfit(const Overload& overload, std::size_t positional_count, ParameterSet by_keyword,
         Leniency leniency) {
    const std::size_t taken = std::min(positional_count, overload.parameters.size());
    surplus = positional_count - taken;
    repeated = by_keyword & overload.first[taken];
    unexpected = by_keyword & ~(overload.first.back() | leniency.added);
    missing = overload.not_optional & ~(by_keyword | overload.first[taken] | leniency.omitted);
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

/// Of a parameter that has one.
std::string DefaultOf(const Declaration& declaration, const Parameter& parameter) {
  return nb::repr(parameter.type->to_python(AnyArguments(declaration).member(parameter))).c_str();
}

[[noreturn]] void RefuseCall(const Declaration& declaration, std::size_t positional_count,
                             ParameterSet by_keyword, Leniency leniency) {
  std::string verdicts;
  for (const Overload& overload : declaration.overloads) {
    std::vector<std::string> names;
    for (const std::size_t index : overload.parameters) {
      const Parameter& parameter = declaration.parameters[index];
      const bool has_default = (declaration.with_default & Only(index)) != 0;
      names.push_back(has_default
                          ? Concatenate(parameter.name, '=', DefaultOf(declaration, parameter))
                          : std::string(parameter.name));
    }
    verdicts += Concatenate(
        "\n  ", declaration.name, '(', Join(names),
        "): ", Describe(declaration, {overload, positional_count, by_keyword, leniency}));
  }
  RefuseType("the arguments fit no signature", verdicts);
}

bool GetsBoolForTensor(const Declaration& declaration, const Overload& overload,
                       Objects positional) {
  for (std::size_t i = 0; i < positional.size(); ++i) {
    const bool is_attribute = (declaration.attributes & Only(overload.parameters[i])) != 0;
    if (!is_attribute && PyBool_Check(positional[i])) return true;
  }
  return false;
}

/// The first that the call spells out; else the first that defaults complete; else the first that
/// takes it with names from the others. Where a flag stands tells two of one length apart.
const Overload& BestOverload(const Declaration& declaration, Objects positional,
                             ParameterSet by_keyword, Callee callee) {
  const std::size_t positional_count = positional.size();
  const ParameterSet omissible = Omissible(declaration, callee);
  for (const Leniency leniency : {Leniency{0, 0}, {omissible, 0}, {omissible, omissible}}) {
    const Overload* first_fit = nullptr;
    for (const Overload& overload : declaration.overloads) {
      if (!Misfit(overload, positional_count, by_keyword, leniency).empty()) continue;
      if (!GetsBoolForTensor(declaration, overload, positional)) return overload;
      if (!first_fit) first_fit = &overload;
    }
    if (first_fit) return *first_fit;
  }
  RefuseCall(declaration, positional_count, by_keyword, {omissible, omissible});
}

}  // namespace

Matched Match(const Declaration& declaration, const Passed& passed, Callee callee) {
  Matched matched;
  MatchKeywords(declaration, passed, callee, matched);
  const std::size_t count = passed.positional.size();
  const Overload& overload = BestOverload(declaration, passed.positional, matched.given, callee);
  for (std::size_t i = 0; i < count; ++i) {
    matched.objects[overload.parameters[i]] = passed.positional[i];
  }
  matched.given |= overload.first[count];
  return matched;
}

std::string AnnotatedParameters(const Declaration& declaration, const Overload& overload,
                                Syntax syntax, Callee callee) {
  std::vector<std::string> parts;
  bool follows_default = false;
  for (const std::size_t index : overload.parameters) {
    const Parameter& parameter = declaration.parameters[index];
    const bool is_omissible = (Omissible(declaration, callee) & Only(index)) != 0;
    std::string text = Concatenate(parameter.name, ": ", parameter.type->annotation(),
                                   parameter.is_optional ? " | None" : "");
    if (is_omissible && callee != Callee::kObject) {
      text += Concatenate(" = ", DefaultOf(declaration, parameter));
    } else if (is_omissible || (follows_default && syntax == Syntax::kStub)) {
      text += " = ...";
    }
    follows_default |= is_omissible;
    parts.push_back(text);
  }
  return Join(parts);
}

}  // namespace infini::ops::python
