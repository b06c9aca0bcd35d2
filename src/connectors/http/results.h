#pragma once

#include <optional>
#include <vector>

#include "connectors/http/reply_scope.h"
#include "connectors/http/settings.h"

namespace settle {

/// A `results` query, which reads a verdict for each record out of one reply.
class Results {
 public:
  Results(const Reconciler& reconciler, const HttpSend& send, ReplyScope& scope);

  explicit operator bool() const { return static_cast<bool>(query_); }
  [[nodiscard]] const Expression& query() const { return query_; }

  /// For each member, what the rows say, if anything. `silence` is set to why they may say nothing.
  std::vector<std::optional<Verdict>> read(const Request& request, std::string& silence);

 private:
  struct Row {
    size_t member;
    std::optional<Verdict> verdict;
  };

  std::vector<Row> read_rows(const Request& request);
  [[nodiscard]] std::optional<Verdict> verdict_in(const sqlite::Statement& row) const;

  ReplyScope& scope_;
  Expression query_;
  KeyFormat key_format_;
  std::vector<int> key_;  ///< Empty unless rows name their record by key.
  std::optional<int> delivery_id_;
  std::optional<int> position_;
  int ok_ = 0;
  std::optional<int> remote_id_;
  std::optional<int> error_;
  std::optional<int> otherwise_;
};

}  // namespace settle
