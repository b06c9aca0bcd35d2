#include "fields/field_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

/// Ends the work on a row, which is invalid.
struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Element>
auto member_named(Element& element, std::string_view name) {
  return std::ranges::find_if(element, [&](const auto& member) { return same_name(member.first, name); });
}

void add_to_list(std::string& list, std::string_view name) {
  if (std::ranges::count(split(list, ','), name) == 0) list.append(list.empty() ? "" : ",").append(name);
}

}  // namespace

std::span<const Value> FieldRules::apply(std::span<const Value> row) {
  std::fill(std::ranges::copy(row, row_.begin()).out, row_.end(), Value{});
  // What does not convert stays, for a rule to replace, or else to make the record invalid.
  for (const auto& [column, type] : typed_columns_)
    row_[column] = coerce(row[column], type, texts_[column]).value_or(row[column]);
  faults_.clear();
  elements_.clear();
  previous_record_.reset();
  invalid_ = false;
  lookups_.next_record();
  for (Rule& rule : rules_) rule.flagged = rule.filled = false;
  for (const bool removing : {false, true}) {
    for (Rule& rule : rules_) {
      const bool nested = rule.definition.path.size() > 1;
      if (invalid_ || (removing && (!nested || rule.definition.sent))) continue;
      try {
        if (!nested) apply(rule);
        if (!nested || row_[rule.position].is_null()) continue;
        const std::string list =
            apply_to_list(rule, 1, row_[rule.position].type == Type::json ? row_[rule.position].text : "", removing);
        set(rule.position, Value::of_text(list, Type::json));
      } catch (const Invalid& invalid) {
        faults_.emplace_back(rule.definition.name.text, invalid.what());
        invalid_ = true;
      } catch (const std::runtime_error& failure) {
        faults_.emplace_back(rule.definition.name.text,
                             fmt::format("{}: {}", rule.definition.name.text, excerpt(failure.what())));
        invalid_ = true;
      }
    }
  }
  if (first_flag_ != nowhere) set_flags();
  return row_;
}

void FieldRules::apply(Rule& rule) {
  if (rule.value.expression) set(rule, evaluate(rule.value));
  std::string failure;
  if (!rule.check.expression || passes(rule, failure)) return;
  const std::string message = message_for(rule) + failure;
  // Each fill sees the field as it was.
  std::string scratch;
  const Value given = get(rule.definition.path.back(), elements_.empty() ? rule.position : nowhere, scratch);
  const std::string text(given.text);
  const Value original = given.text.data() != nullptr ? Value::of_text(text, given.type) : given;
  const bool filled = std::ranges::any_of(rule.fills, [&](Formula& fill) {
    set(rule, evaluate(fill));
    const bool fits = passes(rule, failure);
    if (!fits) set(rule, original);
    return fits;
  });
  if (!filled && !rule.definition.flags) throw Invalid(message);
  // Of a list's elements, the first speaks for all.
  if (!rule.flagged) faults_.emplace_back(rule.definition.name.text, message);
  rule.flagged = true;
  rule.filled |= filled;
}

std::string FieldRules::apply_to_list(Rule& rule, size_t depth, std::string_view list, bool removing) {
  const std::vector<std::string>& path = rule.definition.path;
  if (list == cell::null) return std::string(list);
  std::vector<json::Part> parts;
  json::split(list, parts);
  if (!list.starts_with('[') ||
      !std::ranges::all_of(parts, [](const json::Part& part) { return part.text.starts_with('{'); }))
    throw Invalid(path[depth - 1] + " is not a JSON list of objects");
  std::string result = "[";
  std::vector<json::Part> members;
  for (const json::Part& part : parts) {
    json::split(part.text, members);
    elements_.emplace_back();
    for (const auto& [name, text] : members) elements_.back().emplace_back(name, text);
    const auto own = member_named(elements_.back(), path[depth]);
    const bool has_it = own != elements_.back().end();
    if (depth + 1 < path.size() && has_it) {
      std::string inner = apply_to_list(rule, depth + 1, std::string(own->second), removing);
      member_named(elements_.back(), path[depth])->second = std::move(inner);
    } else if (depth + 1 == path.size() && !removing) {
      apply(rule);
    } else if (has_it) {
      elements_.back().erase(own);
    }
    result += result.size() > 1 ? ",{" : "{";
    for (const auto& [name, text] : elements_.back())
      result.append(result.back() == '{' ? "\"" : ",\"").append(name).append("\":").append(text);
    result += '}';
    elements_.pop_back();
  }
  return result + ']';
}

Value FieldRules::get(std::string_view name, size_t position, std::string& scratch) {
  for (size_t depth = elements_.size(); depth > 0; --depth) {
    Element& element = elements_[depth - 1];
    if (const auto member = member_named(element, name); member != element.end())
      return cell::value(member->second, scratch);
  }
  return position == nowhere ? Value{} : row_[position];
}

void FieldRules::set(size_t position, const Value& value) {
  row_[position] =
      value.text.data() != nullptr ? Value::of_text(texts_[position] = std::string(value.text), value.type) : value;
}

void FieldRules::set(const Rule& rule, const Value& value) {
  std::string scratch;
  const std::optional<Value> typed = rule.type ? coerce(value, *rule.type, scratch) : value;
  if (elements_.empty()) return set(rule.position, typed.value_or(value));
  if (!typed) throw Invalid(fmt::format("{} is not {}", rule.definition.name.text, expectation(rule.type.value())));
  std::string cell;
  if (const char* why = cell::append(cell, *typed)) throw Invalid(fmt::format("{} {}", rule.definition.name.text, why));
  Element& element = elements_.back();
  auto member = member_named(element, rule.definition.path.back());
  if (member == element.end()) {
    member = element.emplace(member);
    json::append_escaped(member->first, rule.definition.path.back());
  }
  member->second = cell::json(cell);
}

Value FieldRules::evaluate(Formula& formula) {
  const std::vector<std::string>& names = formula.expression.fields();
  arguments_.resize(names.size());
  scratch_.resize(std::max(scratch_.size(), names.size()));
  for (size_t slot = 0; slot < names.size(); ++slot)
    arguments_[slot] = get(names[slot], formula.positions[slot], scratch_[slot]);
  if (!previous_record_ && formula.expression.uses(0)) previous_record_ = previous_(row_);
  const Value previous = previous_record_ && !previous_record_->empty() ? Value::of_text(*previous_record_) : Value{};
  const Value result = formula.expression.evaluate(arguments_, {&previous, 1});
  if (result.type != Type::text || !formula.expression.compiled().is_json(0)) return result;
  return cell::value(result_ = json::minify(result.text), result_text_);
}

bool FieldRules::passes(Rule& rule, std::string& failure) {
  try {
    return evaluate(rule.check).is_true();
  } catch (const sqlite::Failure& raised) {
    failure = fmt::format(" ({})", excerpt(raised.what()));
    return false;
  }
}

std::string FieldRules::message_for(Rule& rule) {
  std::string cells;
  for (size_t slot = 0; slot < rule.message_positions.size(); ++slot) {
    std::string scratch;
    cell::append(slot == 0 ? cells : cells += '\t',
                 get(rule.message.fields()[slot], rule.message_positions[slot], scratch));
  }
  std::string message;
  rule.message.render(message, {.payload = {.record = Record(rule.message_shape, cells)}});
  return trim(message).empty()
             ? fmt::format("{} fails the check {}", rule.definition.name.text, excerpt(rule.definition.check.text))
             : excerpt(message);
}

void FieldRules::set_flags() {
  std::string flagged;
  std::string filled;
  std::string usable;
  for (const Rule& rule : rules_) {
    if (rule.flagged) add_to_list(flagged, rule.definition.name.text);
    if (rule.filled) add_to_list(filled, rule.definition.name.text);
  }
  for (const auto& [use, fields] : reconciler_.uses) {
    const auto is_flagged = [&](const Setting& field) {
      return std::ranges::any_of(rules_, [&](const Rule& rule) {
        return rule.flagged && (same_name(rule.definition.name.text, field.text) ||
                                same_name(rule.definition.path.front(), field.text));
      });
    };
    if (std::ranges::none_of(fields, is_flagged)) usable.append(usable.empty() ? "" : ",").append(use);
  }
  for (size_t position = first_flag_; const std::string* list : {&flagged, &filled, &usable})
    set(position++, Value::of_text(*list));
}

}  // namespace settle
