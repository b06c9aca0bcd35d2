#include "connectors/http/rules.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "connectors/http/endpoint.h"
#include "connectors/http/rule_checks.h"
#include "model/cell.h"

namespace settle {
namespace {

bool among(int status, std::initializer_list<int> statuses) { return std::ranges::count(statuses, status) > 0; }
bool is_pause(int status) { return among(status, {401, 407, 429, 503}); }
bool is_not_found(int status) { return among(status, {404, 410}); }
bool is_success(int status) { return status >= 200 && status < 300; }

/// A web server in front of the remote says so with a page of its own, and a status that would blame the record.
bool refuses_the_connection(const Reply& reply) {
  const auto says = [&](const char* words) { return reply.body.find(words) != std::string::npos; };
  return among(reply.status, {495, 496, 497}) ||
         (reply.status == 400 && reply.body.starts_with("<html>") &&
          std::ranges::any_of(
              std::array{"<title>400 No required SSL certificate", "<title>400 The SSL certificate error",
                         "<title>400 The plain HTTP request was sent to HTTPS port"},
              says));
}

const Verdict not_applied{Outcome::absent, "a probe found that it was not applied"};

bool reads_more_than_key(const Expression& rule, const Reconciler& reconciler) {
  const Shape key(reconciler.key_columns());
  return rule.uses(ReplyScope::id) ||
         std::ranges::any_of(rule.fields(), [&](const std::string& field) { return !key.find(field); });
}

}  // namespace

Rules::Rules(const Reconciler& reconciler, Op op, ReplyScope& scope, const Secrets& secrets)
    : send_(reconciler.send_as<HttpSend>(op)),
      in_doubt_(reconciler.policy.of(op).in_doubt),
      scope_(scope),
      secrets_(secrets),
      ack_(send_.ack.empty() ? scope.scalar(send_.batch_ack, "batch_ack", send_.batch == 1)
                             : scope.scalar(send_.ack, "ack", true)),
      results_(reconciler, send_, scope),
      remote_id_(scope.scalar(send_.remote_id, "remote_id", send_.batch == 1)),
      error_(scope.scalar(send_.error, "error", send_.batch == 1)),
      otherwise_(scope.scalar(send_.otherwise, "otherwise", send_.batch == 1)) {
  for (Expression* rule : {&ack_, &remote_id_, &error_, &otherwise_})
    check_constants(*rule, scope, rule == &otherwise_);
  if (remote_id_ && op != Op::remove && (results_ || send_.batch > 1)) {
    throw Error(remote_id_.place(), "`remote_id` can stand only beside `ack`",
                "for a batch, give `results` a column named remote_id");
  }
}

void Rules::check_fields(const Shape& shape) const {
  for (const Expression* rule : {&ack_, &results_.query(), &remote_id_, &error_, &otherwise_})
    rule->check_fields(shape);
}

void Rules::check_strictness() { check_reads_something(ack_, scope_); }

bool Rules::uses_op() const {
  return std::ranges::any_of(std::array{&ack_, &results_.query(), &remote_id_, &error_, &otherwise_},
                             [](const Expression* rule) { return rule->uses(ReplyScope::op); });
}

Outcome Rules::by_default(const Request& request) const {
  const int status = request.reply.status;
  const bool several = request.members.size() > 1;
  if (status == 503 && in_doubt_ != DoubtPolicy::resend && !request.retry_after) return Outcome::in_doubt;
  if (is_pause(status) || refuses_the_connection(request.reply)) return Outcome::pause;
  if (status == 409) return Outcome::conflict;
  if (among(status, {403, 408, 423, 425})) return Outcome::retry;
  // A 303 is how a server says "done; see the result over there".
  if (is_success(status) || status == 303) return Outcome::unconfirmed;
  if (status < 300 || status >= 500) return Outcome::in_doubt;
  if (several && (status == 413 || (among(status, {400, 422}) && send_.atomic))) return Outcome::halve;
  if (several && among(status, {400, 422})) return Outcome::singly;
  return status >= 400 && request.retry_after ? Outcome::retry : Outcome::refused;
}

Verdict Rules::unacknowledged(const Request& request, std::string_view silence) {
  const Reply& reply = request.reply;
  Verdict verdict = read_otherwise(scope_.evaluate(otherwise_)).value_or(Verdict{by_default(request)});
  const bool perhaps_in_part = request.members.size() > 1 && !send_.atomic &&
                               (verdict.outcome == Outcome::refused || verdict.outcome == Outcome::singly);
  if (perhaps_in_part && in_doubt_ != DoubtPolicy::resend) verdict.outcome = Outcome::in_doubt;
  if (verdict.outcome == Outcome::in_doubt && is_success(reply.status)) verdict.outcome = Outcome::unconfirmed;
  if (verdict.outcome == Outcome::retry && reply.status == 409) verdict.outcome = Outcome::conflict;
  verdict.not_found = request.op == Op::remove && send_.batch == 1 && is_not_found(reply.status);
  if (verdict.outcome == Outcome::accepted) verdict.remote_id = remote_id_cell(scope_.evaluate(remote_id_));
  if (!verdict.detail.empty()) return verdict;
  const std::string error = remote_id_cell(scope_.evaluate(error_));
  // A batch's reply is about other records too, and would make a cause of its own each time.
  const bool about_others = error.empty() && results_ && is_success(reply.status) && request.members.size() > 1;
  const std::string words = about_others ? "" : secrets_.quote(error.empty() ? reply.body : cell::plain(error));
  verdict.detail = fmt::format("HTTP {}", reply.status);
  if (verdict.outcome == Outcome::unconfirmed) verdict.detail.append(", but ").append(silence);
  if (!words.empty()) verdict.detail.append(": ").append(words);
  if (!scope_.failure().empty()) verdict.detail += fmt::format(" (a rule failed: {})", scope_.failure());
  return verdict;
}

void Rules::judge(Request& request) {
  request.verdicts.clear();
  request.rule = results_ ? Rule::results : (send_.ack.empty() ? Rule::batch_ack : Rule::ack);
  if (auto verdict = unanswered(request.reply)) return request.verdicts.push_back(std::move(*verdict));
  // A stored reply to a batch, now that records go singly: a rule for one record says nothing of several.
  if (send_.batch == 1 && request.members.size() > 1) return request.verdicts.push_back({Outcome::in_doubt});
  scope_.enter(request);
  if (!results_) {
    const Value ack = scope_.evaluate(ack_);
    if (ack.is_true())
      return request.verdicts.push_back({Outcome::acknowledged, {}, remote_id_cell(scope_.evaluate(remote_id_))});
    return request.verdicts.push_back(unacknowledged(
        request, ack.type == Type::text ? "the rule gave text, which is never true" : "no acknowledgement"));
  }
  std::string silence;
  std::optional<Verdict> rest;
  for (std::optional<Verdict>& verdict : results_.read(request, silence)) {
    if (!verdict && !rest) rest = unacknowledged(request, silence);
    if (verdict && !verdict->detail.empty()) verdict->detail = secrets_.quote(std::move(verdict->detail));
    request.verdicts.push_back(verdict ? std::move(*verdict) : rest.value());
  }
}

ProbeRules::ProbeRules(const Reconciler& reconciler, Subject subject, ReplyScope& scope, const Secrets& secrets)
    : scope_(scope),
      secrets_(secrets),
      ack_(scope.about_probe(probe_of(reconciler).ack, "ack")),
      absent_(scope.about_probe(probe_of(reconciler).absent, "absent")),
      delete_ack_(scope.about_probe(probe_of(reconciler).delete_ack, "delete_ack")),
      remote_id_(scope.about_probe(probe_of(reconciler).remote_id, "remote_id")),
      subject_(subject),
      tells_versions_apart_(subject == Subject::version || reads_more_than_key(ack_, reconciler)),
      overlooks_parents_id_(reconciler.send_as<HttpSend>(Op::update).sends_parents_id && !scope.reads_a_need(ack_)),
      absent_may_mean_different_(reads_more_than_key(absent_, reconciler)) {
  for (Expression* rule : {&ack_, &absent_, &delete_ack_, &remote_id_}) check_constants(*rule, scope);
}

void ProbeRules::check_fields(const Shape& shape) const {
  for (const Expression* rule : {&ack_, &absent_, &delete_ack_, &remote_id_}) rule->check_fields(shape);
}

void ProbeRules::check_strictness() { check_reads_something(ack_, scope_); }

Verdict ProbeRules::settles_nothing(const Reply& reply) const {
  return {is_pause(reply.status) ? Outcome::pause : Outcome::unconfirmed,
          fmt::format("the probe settled nothing: HTTP {}: {}", reply.status, secrets_.quote(reply.body))};
}

Verdict ProbeRules::about_put(const Request& request, bool there, bool absent) {
  if (there == absent) return settles_nothing(request.reply);
  if (absent) return not_applied;
  const auto& progress = request.members.front().open.progress;
  const bool has_earlier_version = request.op == Op::update || (progress && progress->earlier_doubt);
  if (has_earlier_version && !tells_versions_apart_) {
    return {Outcome::unconfirmed,
            "the probe found the key, but its `ack` reads no other field, so this may be an earlier version; compare a "
            "field in `ack`, or `settle resend` the record"};
  }
  // A version that borrows its content may differ from the one before only in its parent's remote id.
  const Version& version = request.members.front().open.sending();
  if (request.op == Op::update && version.content != version.id && overlooks_parents_id_) {
    return {Outcome::unconfirmed,
            "the probe found the record, but it may have its parent's former id; compare `@needs` in `ack`, or `settle "
            "resend` the record"};
  }
  return {Outcome::acknowledged, "by a probe", remote_id_cell(scope_.evaluate(remote_id_))};
}

/// If the probe asks after the record, `absent` means that the delete worked. If it asks after a task, `absent` means
/// that the delete failed. So only `delete_ack`, or a plain 404 for the record, acknowledges a delete.
Verdict ProbeRules::about_delete(const Reply& reply, bool there, bool absent) {
  const bool is_gone = delete_ack_ ? scope_.evaluate(delete_ack_).is_true()
                                   : absent && !there && is_not_found(reply.status) && subject_ == Subject::record;
  if (is_gone) return {Outcome::acknowledged, "by a probe"};
  if (there == absent) return settles_nothing(reply);
  const bool record_is_there =
      there ? subject_ != Subject::version : absent_may_mean_different_ && is_success(reply.status);
  if (record_is_there && subject_ == Subject::record)
    return {not_applied.outcome, not_applied.detail, remote_id_cell(scope_.evaluate(remote_id_))};
  if (delete_ack_ || record_is_there) return not_applied;
  return {Outcome::unconfirmed,
          "the probe's answer may or may not mean that the delete worked; add `delete_ack` to [probe] to say which"};
}

void ProbeRules::judge(Request& request) {
  const Reply& reply = request.reply;
  if (reply.kind == Reply::Kind::answered && (reply.status >= 500 || is_pause(reply.status))) {
    request.verdicts = {settles_nothing(reply)};  // A loose `absent` would take such a reply for an answer.
  } else if (reply.kind == Reply::Kind::answered) {
    scope_.enter(request);
    const bool there = scope_.evaluate(ack_).is_true();
    const bool absent = scope_.evaluate(absent_).is_true();
    request.verdicts = {request.op == Op::remove ? about_delete(reply, there, absent)
                                                 : about_put(request, there, absent)};
  } else if (reply.kind == Reply::Kind::lost) {
    request.verdicts = {{Outcome::unconfirmed, "the probe got no answer: " + reply.body}};
  } else {
    request.verdicts = {unanswered(reply).value()};
  }
}

std::optional<Duration> retry_after(const Reply& reply, Time now) {
  const std::string value(find_header(reply.headers, "Retry-After").value_or(""));
  if (value.empty()) return std::nullopt;
  constexpr double longest_seconds = 1e9;
  if (const auto seconds = parse_number<double>(value)) {
    if (*seconds >= 0) return std::chrono::ceil<Duration>(std::min(*seconds, longest_seconds) * 1s);
    return std::nullopt;
  }
  const time_t until = curl_getdate(value.c_str(), nullptr);
  if (until < 0) return std::nullopt;
  // Against the remote's own clock, which need not agree with ours.
  const time_t date = curl_getdate(std::string(find_header(reply.headers, "Date").value_or("")).c_str(), nullptr);
  return std::max(Time(until * 1s) - (date < 0 ? now : Time(date * 1s)), 0ms);
}

}  // namespace settle
