#include "connectors/http/reply_scope.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "connectors/http/endpoint.h"
#include "model/cell.h"

namespace settle {

ReplyScope::ReplyScope(std::span<const Need> needs) : need_scratch_(needs.size()), values_(first_need + needs.size()) {
  for (const Need& need : needs) need_names_.push_back("@needs." + need.name);
  database_.define("header", 1, [this](std::span<const Value> name) {
    const auto value = find_header(request_->reply.headers, name[0].text);
    return value ? Value::of_text(*value) : Value{};
  });
  database_.define("link", 1, [this](std::span<const Value> relation) {
    static const RE2 link(R"re((?i)<([^>]*)>[^<]*?\brel\s*=\s*(?:"([^"]*)"|([\w-]+)))re");
    for (const std::string_view line : split(request_->reply.headers, '\n')) {
      const std::string_view links = find_header(line, "Link").value_or("");
      re2::StringPiece rest(links.data(), links.size());
      re2::StringPiece url;
      for (std::string quoted, bare; RE2::FindAndConsume(&rest, link, &url, &quoted, &bare);) {
        const std::string names = lower(quoted + bare);
        if (std::ranges::count(split(names, ' '), lower(relation[0].text)) > 0)
          return Value::of_text({url.data(), url.size()});
      }
    }
    return Value{};
  });
}

Expression::Scope ReplyScope::names(bool one_record) {
  Expression::Scope scope{{"@status", "@body", "@json", "@count", "@op"}, one_record};
  if (one_record) scope.supplied.emplace_back("@id");
  return scope;
}

Expression ReplyScope::scalar(const Setting& text, const std::string& name, bool one_record) {
  return text.empty() ? Expression{} : Expression::scalar(database_, text, "`" + name + "`", names(one_record));
}

Expression ReplyScope::about_probe(const Setting& text, const std::string& name) {
  Expression::Scope scope = names(true);
  scope.supplied.insert(scope.supplied.end(), need_names_.begin(), need_names_.end());
  return text.empty() ? Expression{} : Expression::scalar(database_, text, "`" + name + "`", scope);
}

bool ReplyScope::reads_a_need(const Expression& rule) const {
  for (size_t slot = first_need; slot < values_.size(); ++slot) {
    if (rule.uses(slot)) return true;
  }
  return false;
}

Expression ReplyScope::query(const Setting& text, const std::string& name, bool one_record) {
  return text.empty() ? Expression{} : Expression::statement(database_, text, "`" + name + "`", names(one_record));
}

Expression ReplyScope::about_page(const Setting& text, const std::string& name) {
  return text.empty() ? Expression{}
                      : Expression::scalar(database_, text, "`" + name + "`",
                                           {{"@status", "@body", "@json", "@count", "@page"}, false});
}

void ReplyScope::enter(const Request& page, int64_t number, int64_t rows) {
  enter(page);
  set_count(rows);
  values_[op] = Value::of_integer(number);
}

void ReplyScope::enter(const Request& request) {
  request_ = &request;
  std::string_view text = request.reply.body;
  constexpr std::string_view byte_order_mark = "\uFEFF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  values_ = {Value::of_integer(request.reply.status), Value::of_text(text), Value{},
             Value::of_integer(std::ssize(request.members)), Value::of_text(name_of(request.op))};
  values_.resize(first_need + need_names_.size());
  json_known_ = false;
  failure_.clear();
}

const Record& ReplyScope::supply(const Expression& rule) {
  if (!json_known_ && rule.uses(json)) {
    if (settle::json::is_valid(values_[body].text)) values_[json] = values_[body];
    json_known_ = true;
  }
  static const Change none;
  const Change& first = request_->members.empty() ? none : request_->members.front();
  if (rule.uses(id) && first.set != nullptr) values_[id] = Value::of_text(id_ = first.delivery_id());
  for (size_t need = 0; need < std::min(first.needs.size(), need_names_.size()); ++need) {
    if (!first.needs[need].empty()) values_[first_need + need] = cell::value(first.needs[need], need_scratch_[need]);
  }
  return first.payload.record;
}

sqlite::Statement& ReplyScope::start(Expression& query) { return query.start(supply(query), values_); }

Value ReplyScope::evaluate(Expression& rule) {
  try {
    return rule ? rule.evaluate(supply(rule), values_) : Value{};
  } catch (const sqlite::Failure& failure) {
    if (failure_.empty()) failure_ = failure.what();
    return {};
  }
}

}  // namespace settle
