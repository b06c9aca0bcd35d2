#include "support/model_transport.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/engine_driver.h"

namespace settle::test {
namespace {

Reply answered(int status, std::string body = "", std::string headers = "") {
  return {Reply::Kind::answered, status, std::move(headers), std::move(body)};
}

Reply timed_out() { return {.kind = Reply::Kind::lost, .body = "timed out"}; }

std::string result_row(const SentRecord& record, bool ok, int64_t remote_id = 0) {
  return fmt::format(R"({{"id":"{}","ok":{},"remote_id":{}}})", record.id, ok,
                     remote_id == 0 ? "null" : std::to_string(remote_id));
}

Reply with_results(bool done, const Strings& rows) {
  return answered(200, fmt::format(R"({{"done":{},"results":[{}]}})", done, fmt::join(rows, ",")));
}

Exchange exchange_of(const Request& request) {
  Exchange exchange{request.target, request.idempotency_key, request.body, read_records(request.body)};
  exchange.is_probe = request.target.starts_with("GET /");
  if (exchange.is_probe) {
    const std::string path = request.target.substr(request.target.find('/') + 1);
    exchange.records = {{.id = probed_version(request).id,
                         .table = path.substr(0, path.find('/')),
                         .key = path.substr(path.find('/') + 1)}};
  }
  return exchange;
}

}  // namespace

Reply ModelTransport::answer_probe(const Request& request, const SentRecord& asked) {
  if (dice_.chance(remote_.fault_percent / 2)) return dice_.chance(50) ? answered(500) : timed_out();
  const ProbedVersion version = probed_version(request);
  const ModelRemote::Held* held = remote_.look_at(asked.path());
  Reply reply = answered(404);
  bool as_sent = version.deletes;
  if (held != nullptr) {
    const std::string item = remote_.item_with(held->record.parent);
    reply = answered(200, fmt::format(R"({{"value":{},"item":{},"parent":{},"remote_id":{}}})", held->record.value,
                                      item, held->record.parent, held->remote_id));
    as_sent = !version.deletes && held->record.value == version.value && item == version.item;
  }
  remark_ = as_sent ? " as sent" : " not as sent";
  if (as_sent) {
    remote_.vouch_for(version.id);
    checks_.answered(asked.path(), version.id);
  } else {
    remote_.found_missing(version.id);
  }
  return reply;
}

Reply ModelTransport::apply_each(Exchange& exchange) {
  const int fault_percent = remote_.flat ? 0 : remote_.fault_percent / 2;
  Strings rows;
  exchange.all_applied = true;
  for (const SentRecord& record : exchange.records) {
    const bool refusing = remote_.is_refusing(record.id);
    if (!refusing && !dice_.chance(fault_percent)) {
      remote_.vouch_for(record.id);
      // Only a reply that settle reads at once can tell it of a new id.
      if (!remote_.flat && !rule_has_typo && dice_.chance(fault_percent)) remote_.lose_remote_id(record.path());
      const int64_t remote_id = remote_.apply(record);
      rows.push_back(result_row(record, true, remote_id));
      remark_ += remote_id == 0 ? " ok" : fmt::format(" #{}", remote_id);
      continue;
    }
    exchange.all_applied = false;
    if (refusing || dice_.chance(50)) {
      if (!refusing) remote_.turn_away(record);
      rows.push_back(result_row(record, false));
      remark_ += " refused";
    } else {
      remote_.lose(record);
      remark_ += " omitted";
    }
  }
  // "done" only means that the batch was read. While `results` says nothing, though, it must not mislead a later rule.
  return with_results(exchange.all_applied || !rule_has_typo, rows);
}

Reply ModelTransport::accept(Exchange& exchange) {
  for (const SentRecord& record : exchange.records) remote_.accept(record);
  exchange.leaves_doubt = true;
  return answered(202);
}

Reply ModelTransport::misbehave(Exchange& exchange) {
  const auto turn_away = [&](int status) {
    for (const SentRecord& record : exchange.records) remote_.turn_away(record);
    return answered(status);
  };
  switch (const int kind = dice_.pick(16)) {
    case 0:
      return {.kind = Reply::Kind::never_left, .body = "cannot connect"};
    case 1:
      return answered(401);
    case 2:
      return answered(429, "", "Retry-After: 3\r\n");
    case 3:
      return answered(503);
    case 4:
      return turn_away(dice_.chance(50) ? 409 : 423);
    case 5:
      return answered(413);
    case 6:
      return turn_away(dice_.chance(50) ? 302 : 405);
    case 7:
    case 8:
      for (const SentRecord& record : exchange.records) {
        const bool all_or_none = remote_.traits.atomic || exchange.records.size() == 1;
        if (all_or_none || remote_.is_refusing(record.id) || dice_.chance(40)) continue;
        remote_.apply(record);
        remark_ += fmt::format(" but applies {}", record.path());
      }
      return answered(422, "no");
    case 9:
      return accept(exchange);
    default:
      for (const SentRecord& record : exchange.records) remote_.lose(record);
      exchange.leaves_doubt = true;
      if (kind == 10) return answered(500);
      if (kind > 11) return timed_out();
      remark_ = " with nonsense";
      return answered(200, dice_.chance(50) ? "{}" : "<html>Sign in</html>");
  }
}

Reply ModelTransport::answer(Exchange& exchange) {
  const std::vector<SentRecord>& records = exchange.records;
  for (const SentRecord& record : records) remote_.receive(record);
  if (exchange.target.starts_with("POST /dry-run/")) {
    Strings rows;
    for (const SentRecord& record : records) rows.push_back(result_row(record, true));
    return with_results(true, rows);
  }
  if (std::ranges::any_of(records, [&](const SentRecord& record) { return remote_.is_running(record.id); })) {
    remark_ = " still running";
    return answered(409);
  }
  if (dice_.chance(remote_.fault_percent)) return misbehave(exchange);
  // One verdict for a batch cannot refuse just some of it, so the callbacks will.
  const auto is_refusing = [&](const SentRecord& record) { return remote_.is_refusing(record.id); };
  if (dice_.chance(remote_.accept_percent) || (remote_.flat && std::ranges::any_of(records, is_refusing)))
    return accept(exchange);
  if (exchange.body.starts_with('{') && records.front().deletes() && remote_.find(records.front().path()) == nullptr) {
    remote_.vouch_for(records.front().id);
    return answered(404);
  }
  return apply_each(exchange);
}

void ModelTransport::start(Request& request) {
  remote_.land_due();
  Exchange exchange = exchange_of(request);
  on_start(exchange);
  checks_.check(exchange);
  remark_.clear();
  request.reply = exchange.is_probe ? answer_probe(request, exchange.records.front()) : answer(exchange);
  exchange.status = request.reply.status;
  history_.note(fmt::format("  {}{} -> {}{}", exchange.target,
                            exchange.is_probe ? "" : " [" + labels_of(exchange.records) + "]",
                            exchange.status == 0 ? request.reply.body : std::to_string(exchange.status), remark_));
  checks_.started(exchange);
  remote_.land_due();
  in_flight_.emplace(clock_.steady() + (instant ? 0ms : dice_.up_to(30ms)), std::pair(&request, exchanges.size()));
  exchanges.push_back(std::move(exchange));
}

void ModelTransport::wait(Duration limit, std::vector<Request*>& finished) {
  if (in_flight_.empty() || in_flight_.begin()->first > clock_.steady())
    clock_.sleep(in_flight_.empty() ? limit : std::min(limit, in_flight_.begin()->first - clock_.steady()));
  on_wait();
  for (; !in_flight_.empty() && in_flight_.begin()->first <= clock_.steady(); in_flight_.erase(in_flight_.begin())) {
    const auto [request, place] = in_flight_.begin()->second;
    checks_.finished(exchanges.at(place));
    finished.push_back(request);
  }
}

}  // namespace settle::test
