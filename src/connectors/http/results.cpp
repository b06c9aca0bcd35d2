#include "connectors/http/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

constexpr size_t nobody = std::string::npos;

}  // namespace

Results::Results(const Reconciler& reconciler, const HttpSend& send, ReplyScope& scope)
    : scope_(scope),
      query_(scope.query(send.results, "results", send.batch == 1)),
      key_format_(reconciler.key_columns()) {
  if (!query_) return;
  const Shape columns(query_.compiled().columns());
  const auto find = [&](std::string_view name) {
    const auto found = columns.find(name);
    return found ? std::optional(static_cast<int>(*found)) : std::nullopt;
  };
  std::vector<std::string> valid = reconciler.key_columns();
  for (const std::string& name : valid) {
    if (const auto column = find(name)) key_.push_back(*column);
  }
  const std::vector<std::string> own_columns{"delivery_id", "position", "ok", "remote_id", "error", "otherwise"};
  const bool clashes =
      std::ranges::any_of(valid, [&](const std::string& name) { return Shape(own_columns).find(name) && find(name); });
  if (clashes && !find("delivery_id")) {
    throw Error(query_.place(), "a column of the key has a name that `results` gives its own meaning",
                "rename it in the query, or match by delivery_id");
  }
  if (key_.size() < valid.size() || clashes) key_.clear();
  delivery_id_ = find("delivery_id");
  position_ = find("position");
  remote_id_ = find("remote_id");
  error_ = find("error");
  otherwise_ = find("otherwise");
  if (!find("ok") || !query_.compiled().reads_only()) {
    throw Error(query_.place(), "`results` must be a query with a column named ok", "add `… AS ok`");
  }
  ok_ = find("ok").value();
  if (key_.empty() && !delivery_id_ && !position_) {
    throw Error(query_.place(), "`results` does not say which record each row is about",
                fmt::format("give it the key's columns ({}), or delivery_id, or position", fmt::join(valid, ", ")));
  }
  valid.insert(valid.end(), own_columns.begin(), own_columns.end());
  for (const std::string& name : columns.names()) {
    if (!Shape(valid).find(name))
      throw Error(query_.place(), fmt::format("`results` has the unknown column '{}'", name), suggest(name, valid));
  }
}

std::optional<Verdict> Results::verdict_in(const sqlite::Statement& row) const {
  const auto column = [&](std::optional<int> index) { return index ? row.value(*index) : Value{}; };
  return read_result(row.value(ok_), column(remote_id_), column(error_), column(otherwise_));
}

std::vector<Results::Row> Results::read_rows(const Request& request) {
  const bool by_position = key_.empty() && !delivery_id_;
  std::unordered_map<std::string, size_t> members;
  for (size_t index = 0; index < request.members.size() && !by_position; ++index) {
    const Change& member = request.members[index];
    if (member.set != nullptr)
      members.emplace(key_.empty() ? member.delivery_id() : std::string(member.payload.key), index);
  }
  std::vector<Row> rows;
  std::string name;
  for (sqlite::Statement& row = scope_.start(query_); row.step();) {
    size_t member = nobody;
    if (by_position) {
      member = parse_number<size_t>(text_of(row.value(position_.value()))).value_or(nobody);
    } else {
      if (key_.empty()) name = lower(row.text(delivery_id_.value()));
      if (!key_.empty())
        key_format_.spell(name, [&](size_t part) { return cell::canonical_of(row.value(key_[part])); });
      if (const auto found = members.find(name); found != members.end()) member = found->second;
    }
    rows.push_back({member < request.members.size() ? member : nobody, verdict_in(row)});
  }
  return rows;
}

std::vector<std::optional<Verdict>> Results::read(const Request& request, std::string& silence) {
  const size_t count = request.members.size();
  std::vector<std::optional<Verdict>> verdicts(count);
  std::vector<Row> rows;
  try {
    rows = read_rows(request);
  } catch (const sqlite::Failure& failure) {
    silence = fmt::format("`results` failed: {}", failure.what());
    return verdicts;
  }
  silence = "the reply has no result for it";
  Answers answers(count);
  for (Row& row : rows) {
    if (row.member != nobody) answers.add(row.member, std::move(row.verdict));
  }
  if (answers.conflict) silence = "the reply has no result for it, or results that conflict";
  verdicts = std::move(answers.verdicts);
  // One dropped row would shift every later position onto the wrong record.
  if (key_.empty() && !delivery_id_ && (rows.size() != count || std::ranges::count(answers.mentioned, false) > 0)) {
    silence = fmt::format("the reply has {} for {}, so their positions prove nothing",
                          counted(std::ssize(rows), "result"), counted(std::ssize(verdicts), "record"));
    verdicts.assign(count, std::nullopt);
  }
  return verdicts;
}

}  // namespace settle
