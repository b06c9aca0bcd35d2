#pragma once

#include <deque>

#include "fields/lookups.h"
#include "text/template.h"

namespace settle {

/// A reconciler's `[[fields]]` and `[uses]`. They turn a row of the query into a longer one.
class FieldRules {
 public:
  /// Gives the last acknowledged record with this row's key as JSON, or nothing.
  using Previous = std::function<std::string(std::span<const Value> row)>;
  /// A field's name, and what is wrong with it.
  using Faults = std::vector<std::pair<std::string, std::string>>;

  /// Compiles the rules, and throws at a mistake that shows without the query.
  FieldRules(const Reconciler& reconciler, Lookups& lookups);
  FieldRules(const FieldRules&) = delete;
  FieldRules& operator=(const FieldRules&) = delete;

  /// Gives the names of the longer row: `columns`, then computed fields, then any `flag_fields`. `types` are those of
  /// `columns`, and grow with the names. With `lenient`, a name that is not among them is NULL, and no mistake.
  std::vector<std::string> bind(std::vector<std::string> columns, std::vector<std::optional<ColumnType>>& types,
                                bool lenient, Previous previous);
  /// Whether a rule can give that position of the longer row another value than the query did.
  [[nodiscard]] bool sets(size_t position) const;

  /// Gives the longer row, which is valid until the next call.
  std::span<const Value> apply(std::span<const Value> row);
  /// The flagged fields of the last row. If the row is invalid, the field that made it so comes last.
  [[nodiscard]] const Faults& faults() const { return faults_; }
  [[nodiscard]] bool is_invalid() const { return invalid_; }

 private:
  static constexpr size_t nowhere = std::string::npos;

  /// An expression, with the position of each field that it names.
  struct Formula {
    Expression expression;
    std::vector<size_t> positions;
  };
  struct Rule {
    const FieldRule& definition;
    size_t position = nowhere;  ///< Of its field, or of its outermost list.
    std::optional<ColumnType> type;
    Formula value;
    Formula check;
    std::vector<Formula> fills;
    Template message;
    Shape message_shape;
    std::vector<size_t> message_positions;
    bool flagged = false;
    bool filled = false;
  };
  /// Of a list that a rule is within: each member's name, still escaped, and its JSON.
  using Element = std::vector<std::pair<std::string, std::string>>;

  Formula compile(const Setting& text, const std::string& what);
  void bind(Rule& rule, std::vector<std::string>& names, std::vector<std::optional<ColumnType>>& types, bool lenient);
  void check_uses(const Shape& shape) const;

  void apply(Rule& rule);
  std::string apply_to_list(Rule& rule, size_t depth, std::string_view list, bool removing);
  Value evaluate(Formula& formula);
  bool passes(Rule& rule, std::string& failure);
  Value get(std::string_view name, size_t position, std::string& scratch);
  void set(const Rule& rule, const Value& value);
  void set(size_t position, const Value& value);
  std::string message_for(Rule& rule);
  void set_flags();

  const Reconciler& reconciler_;
  Lookups& lookups_;
  sqlite::Database expressions_ = expression_database();
  std::deque<Rule> rules_;
  Previous previous_;
  std::vector<std::pair<size_t, ColumnType>> typed_columns_;
  size_t first_flag_ = nowhere;

  std::vector<Value> row_;
  std::vector<std::string> texts_;
  std::vector<Element> elements_;
  std::optional<std::string> previous_record_;
  std::vector<Value> arguments_;
  std::vector<std::string> scratch_;
  std::string result_;
  std::string result_text_;
  Faults faults_;
  bool invalid_ = false;
};

}  // namespace settle
