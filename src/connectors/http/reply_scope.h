#pragma once

#include <span>
#include <vector>

#include "config/definitions.h"
#include "connectors/common/verdicts.h"
#include "model/request.h"
#include "text/expression.h"

namespace settle {

/// What the rules about an HTTP reply can see, and where they run.
class ReplyScope {
 public:
  enum Slot : size_t { status, body, json, count, op, id, first_need };

  /// `needs` has the reconciler's `[needs]`, whose remote ids a probe's rules see.
  explicit ReplyScope(std::span<const Need> needs = {});
  ReplyScope(const ReplyScope&) = delete;
  ReplyScope& operator=(const ReplyScope&) = delete;

  /// Compiles a rule, which is empty for an empty setting. With `one_record`, it also sees the record's fields and
  /// `@id`.
  Expression scalar(const Setting& text, const std::string& name, bool one_record);
  Expression about_probe(const Setting& text, const std::string& name);
  Expression query(const Setting& text, const std::string& name, bool one_record);

  /// Compiles a rule about a page of a list, which has `@page` in place of `@op`, and counts rows.
  Expression about_page(const Setting& text, const std::string& name);

  /// Sets the request whose reply the following calls are about.
  void enter(const Request& request);
  void enter(const Request& page, int64_t number, int64_t rows);
  void set_count(int64_t rows) { values_[count] = Value::of_integer(rows); }
  /// NULL if there is no such rule, or it raises an error, which `failure` then gives.
  Value evaluate(Expression& rule);
  sqlite::Statement& start(Expression& query);
  [[nodiscard]] bool reads_a_need(const Expression& rule) const;
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  static Expression::Scope names(bool one_record);
  const Record& supply(const Expression& rule);

  sqlite::Database database_ = expression_database();
  const Request* request_ = nullptr;
  std::vector<std::string> need_names_;
  std::vector<std::string> need_scratch_;
  std::vector<Value> values_;
  bool json_known_ = false;
  std::string id_;
  std::string failure_;
};

}  // namespace settle
