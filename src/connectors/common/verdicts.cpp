#include "connectors/common/verdicts.h"

#include "base/strings.h"
#include "model/cell.h"

namespace settle {

std::optional<Verdict> unanswered(const Reply& reply) {
  if (reply.kind == Reply::Kind::answered) return std::nullopt;
  if (reply.kind == Reply::Kind::never_left) return Verdict{Outcome::pause, reply.body};
  return Verdict{Outcome::in_doubt, reply.body};
}

std::string remote_id_cell(const Value& value) {
  std::string text;
  if (!value.is_null()) cell::append(text, value);
  return text == "\"\"" ? "" : text;
}

std::string text_of(const Value& value) {
  const bool has_text = value.type == Type::text || value.type == Type::json || value.is_null();
  return has_text ? std::string(value.text) : cell::canonical_of(value);
}

std::optional<Verdict> read_otherwise(const Value& value) {
  if (value.is_null()) return std::nullopt;
  for (const Outcome outcome :
       {Outcome::refused, Outcome::retry, Outcome::in_doubt, Outcome::accepted, Outcome::pause}) {
    if (same_name(value.text, name_of(outcome))) return Verdict{outcome};
  }
  return Verdict{
      Outcome::unconfirmed,
      "`otherwise` must give 'refused', 'retry', 'in_doubt', 'accepted', 'pause' or NULL, not " + text_of(value)};
}

std::optional<Verdict> read_result(const Value& ok, const Value& remote_id, const Value& error,
                                   const Value& otherwise) {
  if (ok.is_true()) return Verdict{Outcome::acknowledged, {}, remote_id_cell(remote_id)};
  const std::string words = text_of(error);
  std::optional<Verdict> verdict = read_otherwise(otherwise);
  const bool is_false = ok.type == Type::integer || ok.type == Type::real || ok.type == Type::boolean;
  if (!verdict && (is_false || !words.empty())) verdict = Verdict{Outcome::refused};
  if (!verdict && ok.type == Type::text)
    return Verdict{Outcome::unconfirmed, "its result has text for `ok`, which is never true"};
  if (!verdict) return std::nullopt;
  if (verdict->detail.empty()) verdict->detail = words.empty() ? "its result is not ok, and gives no error" : words;
  // A refused row may carry an id too, which is not that of any record.
  if (verdict->outcome == Outcome::accepted) verdict->remote_id = remote_id_cell(remote_id);
  return verdict;
}

void Answers::add(size_t member, std::optional<Verdict> verdict) {
  std::optional<Verdict>& known = verdicts[member];
  if (!mentioned[member]) {
    known = std::move(verdict);
  } else if (known && (!verdict || verdict->outcome != known->outcome || verdict->remote_id != known->remote_id)) {
    known.reset();
    conflict = true;
  }
  mentioned[member] = true;
}

}  // namespace settle
