#include "support/rig.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/json.h"
#include "base/strings.h"
#include "model/cell.h"

namespace settle::test {

Json::Json(const std::string& text) : text_(json::minify(text)) {}

Json Json::at(std::string_view path) const {
  if (path.empty()) return *this;
  const std::string_view name = path.substr(0, path.find('.'));
  const std::vector<json::Child> children = json::children(text_);
  size_t index = parse_number<size_t>(name).value_or(0);
  while (!is_digit(name.front()) && index < children.size() && children[index].name != name) ++index;
  if (index >= children.size()) throw std::runtime_error(fmt::format("no '{}' in {}", name, text_));
  return Json(children[index].text).at(path.substr(std::min(name.size() + 1, path.size())));
}

std::string Json::operator[](std::string_view path) const {
  const std::string text = at(path).text_;
  return text.starts_with('"') ? cell::plain(text) : text;
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  for (const json::Child& child : json::children(text_)) items.emplace_back(child.text);
  return items;
}

std::string Json::counts() const {
  return fmt::format("{} {} {}", number("rows_requested"), number("acknowledged"), number("rows_affected"));
}

std::string ago(Duration span) { return "'" + format_time(system_clock().now() - span) + "'"; }

std::vector<int> range(int first, int past) {
  std::vector<int> numbers(static_cast<size_t>(past - first));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

HttpServer::Handler each_ok(const std::function<bool(int)>& keep) {
  return [keep](const Received& request) {
    Strings results;
    for (const Json& record : Json(request.body).items()) {
      if (keep(record.number("id"))) results.push_back(fmt::format(R"({{"id": {}, "ok": true}})", record["id"]));
    }
    return Answer{200, fmt::format("[{}]", fmt::join(results, ","))};
  };
}

Rig::Rig() {
  home.sql("CREATE TABLE orders (id PRIMARY KEY, total, updated_at); CREATE INDEX stamp ON orders (updated_at)");
  configure();
}

void Rig::configure(const std::string& more, const std::string& url) {
  home.write("settle.toml",
             fmt::format("[connections.shop]\nsqlite = 'shop.db'\n[connections.remote]\nhttp = '{}'\n{}\n",
                         url.empty() ? remote.url() : url, more));
}

void Rig::define(const std::string& head, const std::string& send, const std::string& tail, const std::string& name) {
  home.write(
      "reconcilers/" + name + ".toml",
      fmt::format("{}\n[send]\n{}{}\n{}\n", head, send.starts_with("to =") ? "" : "to = 'remote'\n", send, tail));
  if (!std::filesystem::exists(home / "ledger.db")) settle({"init"});
}

void Rig::put(const std::vector<int>& ids, const std::string& total, const std::string& at) {
  home.sql(fmt::format("REPLACE INTO orders SELECT value, {}, {} FROM json_each('[{}]')", total,
                       at.empty() ? ago(0s) : at, fmt::join(ids, ",")));
}

std::unique_ptr<Process> Rig::start(const Strings& words) {
  Strings command{built("settle"), "-C", home.path()};
  command.insert(command.end(), words.begin(), words.end());
  return std::make_unique<Process>(command, variables);
}

Finished Rig::settle(const Strings& words, int code) {
  Finished finished = start(words)->wait();
  INFO("settle ", fmt::to_string(fmt::join(words, " ")), "\n", finished.text().substr(0, 3000));
  if (code == any) {
    REQUIRE(std::ranges::count(std::array{0, 1, 2, 75}, finished.code) == 1);
  } else {
    REQUIRE(finished.code == code);
  }
  return finished;
}

Json Rig::summary(Strings words, int code, const std::string& name) {
  words.emplace_back("--json");
  for (const Json& reconciler : Json(settle(words, code).out).at("reconcilers").items()) {
    if (reconciler["name"] == name) return reconciler;
  }
  throw std::runtime_error("nothing was said of " + name);
}

std::vector<int> Rig::sent(const std::string& field) {
  std::vector<int> values;
  for (const Received& request : remote.take()) {
    const Json body(request.body);
    for (const Json& record : request.body.starts_with('[') ? body.items() : std::vector{body})
      values.push_back(record.number(field));
  }
  std::ranges::sort(values);
  return values;
}

Strings Rig::calls() {
  Strings calls;
  for (const Received& request : remote.take()) calls.push_back(request.method + " " + request.path);
  return calls;
}

}  // namespace settle::test
