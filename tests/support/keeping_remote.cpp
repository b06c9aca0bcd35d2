#include "support/keeping_remote.h"

#include <fmt/format.h>

#include <sstream>
#include <utility>

namespace settle::test {
namespace {

/// Every route sends a change in the form that a program gets, so the remote reads only one.
const std::string change_template =
    R"('{"id": {{@id}}, "op": {{@op}}, "record": {{@record}}, "remote_id": {{@remote_id}}}')";

std::vector<Arrival> changes_in(const Received& request) {
  std::vector<Json> items;
  if (request.path == "/batch") {
    items = Json(request.body).items();
  } else {
    std::istringstream lines(request.body);
    for (std::string line; std::getline(lines, line);) items.emplace_back(line);
  }
  std::vector<Arrival> changes;
  for (const Json& item : items) {
    changes.push_back({.id = item["id"],
                       .op = item["op"],
                       .order = item.number("record.id"),
                       .total = item.number("record.total"),
                       .remote_id = item["remote_id"],
                       .idempotency_key = request.key()});
  }
  return changes;
}

/// How the remote says that it has not applied a request: as an HTTP status, and as a program's `otherwise`.
std::pair<int, std::string> reply_for(Treatment treatment) {
  if (treatment == Treatment::accept) return {202, "accepted"};
  if (treatment == Treatment::conflict) return {409, "retry"};
  return {402, "refused"};
}

}  // namespace

KeepingRemote::KeepingRemote(std::string prefix) : prefix_(std::move(prefix)) {
  treat(Treatment::apply);
  server_.answer([this](const Received& request) {
    return request.method == "GET" ? answer_probe(std::stoi(request.path.substr(1))) : answer_changes(request);
  });
}

void KeepingRemote::treat(std::function<Treatment(const Arrival&)> choose) {
  const std::scoped_lock lock(mutex_);
  choose_ = std::move(choose);
}

void KeepingRemote::treat(Treatment always) {
  treat([always](const Arrival&) { return always; });
}

bool KeepingRemote::apply(const Arrival& change) {
  const std::scoped_lock lock(mutex_);
  if (change.op == "delete") return totals_.erase(change.order) == 1;
  totals_[change.order] = change.total;
  return true;
}

std::string KeepingRemote::holds() {
  const std::scoped_lock lock(mutex_);
  Strings pairs;
  for (const auto& [order, total] : totals_) pairs.push_back(fmt::format("{}={}", order, total));
  return fmt::to_string(fmt::join(pairs, " "));
}

std::vector<Arrival> KeepingRemote::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(arrivals_, {});
}

Strings KeepingRemote::take_text() {
  Strings texts;
  for (const Arrival& change : take()) {
    texts.push_back(fmt::format("{} {}", change.op, change.order));
    if (change.op == "create" || change.op == "update") texts.back() += fmt::format("={}", change.total);
  }
  return texts;
}

Answer KeepingRemote::answer_probe(int order) {
  const std::scoped_lock lock(mutex_);
  arrivals_.push_back({.op = "probe", .order = order});
  if (!totals_.contains(order)) return {404, ""};
  return {200, fmt::format(R"({{"total": {}}})", totals_[order])};
}

Answer KeepingRemote::answer_changes(const Received& request) {
  const std::vector<Arrival> changes = changes_in(request);
  std::unique_lock lock(mutex_);
  arrivals_.insert(arrivals_.end(), changes.begin(), changes.end());
  const auto choose = choose_;
  lock.unlock();

  const Treatment treatment = choose(changes.at(0));
  if (treatment == Treatment::hang_up) return {Answer::hang_up};
  const auto [status, otherwise] = reply_for(treatment);
  if (treatment != Treatment::apply && request.path != "/lines") return {status, ""};

  Strings results;
  for (const Arrival& change : changes) {
    if (treatment != Treatment::apply) {
      results.push_back(fmt::format(R"({{"id": "{}", "ok": false, "otherwise": "{}"}})", change.id, otherwise));
      continue;
    }
    if (!apply(change) && request.path == "/single") return {404, ""};
    results.push_back(
        fmt::format(R"({{"id": "{}", "ok": true, "remote_id": "{}{}"}})", change.id, prefix_, change.order));
  }
  if (request.path == "/batch") return {200, fmt::format("[{}]", fmt::join(results, ","))};
  return {200, fmt::format("{}\n", fmt::join(results, "\n"))};
}

const std::string Pushing::probe =
    "[probe]\nrequest = 'GET /{{id}}'\nack = \"@status = 200 AND @json ->> 'total' = :total\"\n"
    "absent = \"@status = 404 OR @json ->> 'total' <> :total\"\n";

Pushing::Pushing(Route route) : route_(route) {
  connect(target);
  redefine("");
}

void Pushing::connect(const KeepingRemote& to, const std::string& settings) {
  const std::string address = route_ == Route::program
                                  ? fmt::format("exec = ['curl', '-qs', '--data-binary', '@-', '{}/lines']", to.url())
                                  : fmt::format("http = '{}'", to.url());
  set_up("", "", fmt::format("[connections.target]\n{}\nconcurrency = 1\n{}", address, settings));
}

void Pushing::redefine(const std::string& send, const std::string& tail, const std::string& head) {
  std::string text = "to = 'target'\n";
  if (route_ != Route::program) text += "otherwise = \"iif(@status = 202, 'accepted', NULL)\"\n";
  if (route_ == Route::single) {
    text += "request = 'POST /single'\nremote_id = \"@json ->> 'remote_id'\"\nbody = " + change_template + "\n" + ack;
  } else if (route_ == Route::batch) {
    text += "request = 'POST /batch'\nbatch = 10\natomic = true\nitem = " + change_template +
            "\nresults = \"SELECT value ->> 'id' AS delivery_id, value ->> 'ok' AS ok, "
            "value ->> 'remote_id' AS remote_id FROM json_each(@json)\"\n";
  }
  text += send + "\n";
  if (route_ != Route::program && head == Has{"mirror"}) text += "[delete]\nheaders = { X-Delete = 'yes' }\n";
  // `max_share` lets a test delete its only order without tripping a guard.
  define(head, text, tail + "\n[guard]\nmax_share = 1");
}

void Pushing::remove(int order) { home.sql(fmt::format("DELETE FROM orders WHERE id = {}", order)); }

void Pushing::deliver() {
  target.treat(Treatment::apply);
  REQUIRE(open_records(run()) == 0);
  target.take();
}

Arrival Pushing::send_one(Treatment treatment) {
  target.treat(treatment);
  settle({"run"}, any);
  target.treat(Treatment::apply);
  const std::vector<Arrival> arrivals = target.take();
  REQUIRE_FALSE(arrivals.empty());
  return arrivals.back();
}

Strings Pushing::run_once() {
  const Finished finished = settle({"run"}, any);
  REQUIRE_MESSAGE(finished.code != 2, finished.text());
  return target.take_text();
}

void Pushing::converge() {
  Finished last;
  for (int runs = 0; runs < 5; ++runs) {
    last = settle({"run", "--json"}, any);
    if (last.code == 0 && open_records(Json(last.out).at("reconcilers.0")) == 0) return;
  }
  FAIL("five runs did not converge: ", last.text());
}

std::string Pushing::answer_to(const Arrival& change, const std::string& more) {
  return answer(fmt::format(R"({{"id": "{}"{}{}}})", change.id, more.empty() ? "" : ", ", more));
}

std::string Pushing::land(const Arrival& change, const std::string& more) {
  target.apply(change);
  return answer_to(change, more);
}

int open_records(const Json& summary) {
  int records = 0;
  for (const Json& count : summary.at("open").items()) records += count.number("");
  return records;
}

}  // namespace settle::test
