#include "support/model_remote.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace settle::test {
namespace {

Reply answered(int status, std::string body = "", std::string headers = "") {
  return {Reply::Kind::answered, status, std::move(headers), std::move(body)};
}

}  // namespace

void ModelRemote::check(const Request& request, const std::vector<Item>& items) {
  if (bodies_.try_emplace(request.idempotency_key, request.body).first->second != request.body) {
    broken.push_back("one idempotency key went with two bodies: " + request.body);
  }
  const bool is_repeat =
      std::ranges::all_of(items, [&](const Item& item) { return doubted_[item.id].first == request.body; });
  if (is_repeat && doubted_[items.front().id].second != request.idempotency_key)
    broken.push_back("a repeat has a new key: " + request.body);
  for (const auto& [when, other] : in_flight_) {
    for (const Change& member : other->members) {
      if (std::ranges::count(request.members, member.payload.key, [](const Change& own) { return own.payload.key; }) >
          0) {
        broken.push_back(fmt::format("two requests for {} were in flight", member.payload.key));
      }
    }
  }
}

void ModelRemote::apply(const Item& item) {
  if (item.version < newest_[item.key])
    broken.push_back(fmt::format("version {} of {} came after a newer one", item.version, item.key));
  newest_[item.key] = item.version;
  ++applications[item.id];
  if (item.op == "delete") {
    values.erase(item.key);
  } else {
    values[item.key] = item.value;
    ++creations[item.key];
  }
}

Reply ModelRemote::answer_probe(const Request& request) {
  if (chance(fault_percent)) return chance(50) ? answered(500) : Reply{.kind = Reply::Kind::lost, .body = "lost"};
  const Change& change = request.members.front();
  const auto held = values.find(request.target.substr(request.target.find('/') + 1));
  const bool as_sent = change.op() == Op::remove
                           ? held == values.end()
                           : held != values.end() && held->second == change.payload.record.cell("value");
  if (as_sent) confirmed.insert(change.delivery_id());
  return held == values.end() ? answered(404) : answered(200, fmt::format(R"({{"value": {}}})", held->second));
}

Reply ModelRemote::answer(const std::vector<Item>& items) {
  nlohmann::json rows = nlohmann::json::array();
  for (const Item& item : items) {
    if (!chance(fault_percent / 2)) {
      apply(item);
      confirmed.insert(item.id);
      rows.push_back({{"id", item.id}, {"ok", true}});
    } else if (chance(40)) {
      rows.push_back({{"id", item.id}, {"ok", false}});
    } else if (chance(50)) {
      apply(item);
    }
  }
  return answered(200, rows.dump());
}

Reply ModelRemote::misbehave(const std::vector<Item>& items, bool& leaves_doubt) {
  const auto apply_some = [&] {
    for (const Item& item : items) {
      if (chance(60)) apply(item);
    }
  };
  switch (const uint64_t kind = random_() % 14) {
    case 0:
      return {.kind = Reply::Kind::never_left, .body = "cannot connect"};
    case 1:
      return answered(401);
    case 2:
      return answered(429, "", "Retry-After: 3\r\n");
    case 3:
      return answered(503);
    case 4:
      return answered(409);
    case 5:
      return answered(413);
    case 6:
      return answered(chance(50) ? 302 : 405);
    case 7:
    case 8:
      if (!atomic && items.size() > 1) apply_some();
      return answered(422, "no");
    default:
      apply_some();
      leaves_doubt = true;
      if (kind == 9) return answered(500);
      if (kind == 10) return answered(200, chance(50) ? "{}" : "<html>Sign in</html>");
      if (kind == 11) return answered(202);
      return {.kind = Reply::Kind::lost, .body = "timed out"};
  }
}

void ModelRemote::start(Request& request) {
  ++requests;
  on_start(request);
  if (request.probe) {
    request.reply = answer_probe(request);
  } else {
    std::vector<Item> items;
    const auto body = nlohmann::json::parse(request.body);
    for (const auto& item : body.is_array() ? body : nlohmann::json::array({body})) {
      items.push_back({item["id"], item["op"], item["version"], item["key"].dump(), item["value"].dump()});
    }
    check(request, items);
    bool leaves_doubt = false;
    request.reply = chance(fault_percent) ? misbehave(items, leaves_doubt) : answer(items);
    for (const Item& item : items) doubted_[item.id] = {leaves_doubt ? request.body : "", request.idempotency_key};
  }
  in_flight_.emplace(clock_.steady() + Duration(1 + random_() % 30), &request);
}

void ModelRemote::wait(Duration limit, std::vector<Request*>& finished) {
  clock_.sleep(in_flight_.empty() ? limit : std::min(limit, in_flight_.begin()->first - clock_.steady()));
  for (; !in_flight_.empty() && in_flight_.begin()->first <= clock_.steady(); in_flight_.erase(in_flight_.begin())) {
    finished.push_back(in_flight_.begin()->second);
  }
}

}  // namespace settle::test
