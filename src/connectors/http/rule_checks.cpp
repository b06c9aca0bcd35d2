#include "connectors/http/rule_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "connectors/http/results.h"

namespace settle {
namespace {

/// Gives `look` what a rule makes of a reply.
template <class Look>
auto try_rule(Expression& rule, ReplyScope& scope, int status, const std::string& body, const Look& look) {
  const Shape shape(rule.fields());
  const std::string cells = fmt::to_string(fmt::join(std::vector(rule.fields().size(), 987654321), "\t"));
  const Request request{.members = {Change{.payload = {.record = Record(shape, cells)}}},
                        .reply = {.kind = Reply::Kind::answered, .status = status, .body = body}};
  scope.enter(request);
  return look(scope.evaluate(rule));
}

bool accepts(Expression& rule, ReplyScope& scope, int status, const std::string& body) {
  return try_rule(rule, scope, status, body, [](const Value& value) { return value.is_true(); });
}

/// Whether the rule rejects, at this status, a body made from any of its own strings.
bool body_matters(Expression& rule, ReplyScope& scope, int status) {
  const auto parts = split(rule.text(), '\'');
  for (size_t literal = 1; literal < parts.size(); literal += 2) {
    std::string_view name = parts[literal];
    if (name.starts_with("$.")) name.remove_prefix(2);
    if (!accepts(rule, scope, status, fmt::format("{{{}: [1]}}", json::quote(name.substr(0, name.find('['))))))
      return true;
  }
  return false;
}

}  // namespace

void check_constants(Expression& rule, ReplyScope& scope, bool is_otherwise) {
  if (!rule) return;
  const std::string text = lower(rule.text());
  const bool builds_text = std::ranges::any_of(std::array{"||", "printf", "format"},
                                               [&](const char* way) { return text.find(way) != std::string::npos; });
  for (const int status : {200, 201, 202, 400, 429, 500}) {
    try_rule(rule, scope, status, "{}", [&](const Value& value) {
      const std::string& failure = scope.failure();
      const bool is_mistake = failure.starts_with("bad ") || failure.starts_with("JSON path error");
      if (is_mistake && !builds_text) throw Error(rule.place(), failure);
      const auto verdict = is_otherwise && rule.fields().empty() ? read_otherwise(value) : std::nullopt;
      if (verdict && !verdict->detail.empty()) throw Error(rule.place(), verdict->detail);
    });
  }
}

void check_reads_something(Expression& rule, ReplyScope& scope) {
  if (!rule.uses(ReplyScope::body) && !rule.uses(ReplyScope::json)) return;
  for (const int status : {200, 201, 202, 207}) {
    // In `@status = 202 OR …`, that status is meant to be enough.
    if (status != 200 && !body_matters(rule, scope, status)) continue;
    for (const auto& [body, name] : {std::pair{"{}", "{}"},
                                     {"", "an empty body"},
                                     {"<!DOCTYPE html><html><body>Sign in</body></html>", "an HTML page"}}) {
      if (!accepts(rule, scope, status, body)) continue;
      throw Error(rule.place(), fmt::format("this rule would take a {} with {} for an acknowledgement", status, name),
                  "test for what success holds, not for what it lacks");
    }
  }
}

}  // namespace settle
