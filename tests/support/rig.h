#pragma once

#include <memory>

#include "support/http_server.h"
#include "support/process.h"

namespace settle::test {

/// JSON text, read by path: `summary["open.failed"]`, `reply["results.0.id"]`. Numbers keep every digit.
class Json {
 public:
  explicit Json(const std::string& text);

  [[nodiscard]] Json at(std::string_view path) const;
  /// A string without its quotes, or else the JSON itself.
  [[nodiscard]] std::string operator[](std::string_view path) const;
  [[nodiscard]] int number(std::string_view path) const { return std::stoi((*this)[path]); }
  [[nodiscard]] std::vector<Json> items() const;
  /// "requested acknowledged affected".
  [[nodiscard]] std::string counts() const;

 private:
  std::string text_;
};

inline const std::string orders = "source = 'shop'\nkey = 'id'\ndesired = 'SELECT id, total FROM orders'\n";
inline const std::string stamped =
    "source = 'shop'\nkey = 'id'\nwatermark = 'updated_at'\ndesired = 'SELECT * FROM orders'\n";
inline const std::string mirror = orders + "mode = 'mirror'\n";
inline const std::string ack = "ack = \"@status = 200 AND @json ->> 'ok'\"\n";
inline const std::string by_id =
    "results = \"SELECT value ->> 'id' AS id, value ->> 'ok' AS ok FROM json_each(@json)\"\n";
inline const std::string deletes = "[delete]\nrequest = 'DELETE /{{id}}'\n";
/// One attempt in each run, due again at once.
inline const std::string at_once = "[retry]\nbackoff = '0s'\nlinger = '0s'\n";

/// A time before now, in the spelling that `Rig::put` uses.
std::string ago(Duration span);
std::vector<int> range(int first, int past);
/// A reply to a batch that is ok for each record that `keep` accepts, and leaves out the rest.
HttpServer::Handler each_ok(const std::function<bool(int id)>& keep);

/// A scratch project for the real program: the SQLite source `shop` with its table `orders`, and the
/// HTTP remote `remote`.
class Rig {
 public:
  Rig();

  /// `more` continues the table of `remote`, and may begin others.
  void configure(const std::string& more = "", const std::string& url = "");
  /// Creates the ledger too, if there is none. `send` may begin with a `to` of its own.
  void define(const std::string& head = orders, const std::string& send = ack, const std::string& tail = at_once,
              const std::string& name = "orders");
  /// `total` and `at` are SQL. By default `at` is now.
  void put(const std::vector<int>& ids, const std::string& total = "10", const std::string& at = "");

  std::unique_ptr<Process> start(const Strings& words);
  /// Checks the exit code, unless `code` is `any`.
  Finished settle(const Strings& words, int code = 0);
  static constexpr int any = -1000;
  /// What a command says of the reconciler `name`, with --json.
  Json summary(Strings words, int code = 0, const std::string& name = "orders");
  Json run(int code = 0) { return summary({"run"}, code); }

  /// A field of each body that the remote has received since it was last asked, sorted.
  std::vector<int> sent(const std::string& field = "id");
  /// Likewise "METHOD path", in the order of arrival.
  Strings calls();

  Scratch home;
  HttpServer remote;
  Variables variables;
};

}  // namespace settle::test
