#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "fields/field_rules.h"

namespace settle {

FieldRules::FieldRules(const Reconciler& reconciler, Lookups& lookups) : reconciler_(reconciler), lookups_(lookups) {
  lookups.define_in(expressions_);
  for (const FieldRule& definition : reconciler.fields) {
    Rule& rule = rules_.emplace_back(Rule{.definition = definition,
                                          .value = compile(definition.value, "`value`"),
                                          .check = compile(definition.check, "`check`"),
                                          .message = Template(definition.message, "`message`", Syntax::text, {})});
    for (const Setting& fill : definition.fill) rule.fills.push_back(compile(fill, "`fill`"));
    rule.message_shape = Shape(rule.message.fields());
  }
}

FieldRules::Formula FieldRules::compile(const Setting& text, const std::string& what) {
  if (text.empty()) return {};
  lookups_.check_calls(text);
  Formula formula{Expression::scalar(expressions_, text, what, {{"@previous"}})};
  // Some mistakes show only when it runs. With every field NULL, those are all that can.
  try {
    const std::vector<Value> nothing(std::max<size_t>(formula.expression.fields().size(), 1));
    if (lower(text.text).find("lookup") == std::string::npos) formula.expression.evaluate(nothing, nothing);
  } catch (const sqlite::Failure& failure) {
    if (std::string_view(failure.what()).starts_with("bad "))
      throw Error(text.place, fmt::format("{}: {}", what, failure.what()));
  }
  return formula;
}

void FieldRules::bind(Rule& rule, std::vector<std::string>& names, std::vector<std::optional<ColumnType>>& types,
                      bool lenient) {
  const FieldRule& definition = rule.definition;
  const bool nested = definition.path.size() > 1;
  const auto locate = [&](const Shape& shape, const std::vector<std::string>& fields, std::vector<size_t>& positions) {
    for (const std::string& field : fields) positions.push_back(shape.find(field).value_or(nowhere));
  };
  // Within a list, a name may be a member of the element, which only the data can tell.
  const auto bind_formula = [&](Formula& formula) {
    const Shape shape(names);
    if (!nested && !lenient) formula.expression.check_fields(shape);
    locate(shape, formula.expression.fields(), formula.positions);
    lookups_.check_calls({formula.expression.text(), formula.expression.place()});
  };
  bind_formula(rule.value);
  rule.position = Shape(names).find(definition.path.front()).value_or(names.size());
  if (rule.position == names.size()) {
    if (!lenient && (nested || definition.value.empty())) {
      throw Error(definition.name.place,
                  fmt::format("`name` names '{}', which is not among the query's columns", definition.path.front()),
                  suggest(definition.path.front(), names) + (nested ? "" : " A new field needs a `value`."));
    }
    names.push_back(definition.path.front());
    types.emplace_back();
  }
  if (nested && !types[rule.position]) types[rule.position] = ColumnType::json;
  for (const auto& [column, type] : reconciler_.types) {
    if (same_name(column.text, definition.name.text)) rule.type = type;
  }
  if (!nested && !definition.value.empty()) types[rule.position] = rule.type;
  bind_formula(rule.check);
  std::ranges::for_each(rule.fills, bind_formula);
  if (!nested && !lenient) rule.message.check_fields(Shape(names));
  locate(Shape(names), rule.message.fields(), rule.message_positions);
}

std::vector<std::string> FieldRules::bind(std::vector<std::string> columns,
                                          std::vector<std::optional<ColumnType>>& types, bool lenient,
                                          Previous previous) {
  previous_ = std::move(previous);
  const std::vector<std::optional<ColumnType>> given = types;
  for (Rule& rule : rules_) bind(rule, columns, types, lenient);
  for (size_t column = 0; column < given.size(); ++column) {
    // The type of a field that is computed anew is that of its result, and not of what the query gave.
    const auto retypes = [&](const Rule& rule) {
      return rule.position == column && rule.type && rule.definition.path.size() == 1 && rule.value.expression;
    };
    const auto type = given[column] ? given[column] : types[column];
    if (type && std::ranges::none_of(rules_, retypes)) typed_columns_.emplace_back(column, *type);
  }
  if (!lenient) check_uses(Shape(columns));
  if (reconciler_.may_flag()) {
    first_flag_ = columns.size();
    columns.insert(columns.end(), flag_fields.begin(), flag_fields.end());
  }
  types.resize(columns.size());
  row_.resize(columns.size());
  texts_.resize(columns.size());
  return columns;
}

void FieldRules::check_uses(const Shape& shape) const {
  std::vector<std::string> valid = shape.names();
  for (const FieldRule& rule : reconciler_.fields) valid.push_back(rule.name.text);
  for (const auto& [use, fields] : reconciler_.uses) {
    for (const Setting& field : fields) {
      if (!Shape(valid).find(field.text))
        throw Error(field.place, fmt::format("[uses] names '{}', which is not a field", field.text),
                    suggest(field.text, valid));
    }
  }
}

bool FieldRules::sets(size_t position) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.position == position && (rule.value.expression || !rule.fills.empty());
  });
}

}  // namespace settle
