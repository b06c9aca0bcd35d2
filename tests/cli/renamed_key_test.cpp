// A key whose column is renamed, and whose values stay, names the same records.

#include <fmt/format.h>

#include "support/rig.h"

namespace settle::test {
namespace {

/// Orders 1 and 2 have been acknowledged as R-1 and R-2, and order 1 is at its second version.
struct Renaming : Rig {
  Renaming() {
    configure("concurrency = 1");
    remote.answer([created = std::make_shared<std::atomic<int>>(0)](const Received& request) {
      return request.method == "POST" ? Answer{200, fmt::format(R"({{"ok": true, "id": "R-{}"}})", ++*created)}
                                      : Answer{};
    });
    key_by("id", "id");
    put({1, 2}), run();
    put({1}, "20"), run();
    remote.take();
  }

  void key_by(const std::string& column, const std::string& value) {
    define(
        fmt::format("source = 'shop'\nmode = 'mirror'\nkey = '{0}'\ndesired = 'SELECT {1} AS {0}, total FROM orders'",
                    column, value),
        ack + "remote_id = \"@json ->> 'id'\"\nheaders = { X-Version = '{{@version}}' }",
        "[update]\nrequest = 'PUT /{{@remote_id}}'\n[delete]\nrequest = 'DELETE /{{@remote_id}}'\n" + at_once);
  }
};

TEST_CASE_FIXTURE(Renaming, "records keep their remote ids and versions when the key's column is renamed") {
  key_by("order_no", "id");
  SUBCASE("with a baseline before the next run") { settle({"baseline", "orders"}, any); }
  SUBCASE("with a baseline after the next run") { settle({"run"}, any), settle({"baseline", "orders"}, any); }
  SUBCASE("with no baseline") { settle({"run"}, any), settle({"approve", "orders"}, any); }
  run();
  for (const std::string& call : calls()) CHECK(call == Has{"PUT /R-"});

  put({1}, "30");
  home.sql("DELETE FROM orders WHERE id = 2");
  run();
  const std::vector<Received> requests = remote.take();
  REQUIRE(requests.size() == 2);
  CHECK(requests[0].method + " " + requests[0].path == "DELETE /R-2");
  CHECK(requests[1].method + " " + requests[1].path == "PUT /R-1");
  CHECK(std::stoi(requests[1].header("X-Version")) > 2);
}

TEST_CASE_FIXTURE(Renaming, "a renamed key column leaves no delete held, and no second record for any order") {
  key_by("order_no", "id");
  CHECK(run(any)["diff.delete"] == "0");
  CHECK(Json(settle({"list", "orders", "--json"}).out).at("records").items().size() == 2);
}

TEST_CASE_FIXTURE(Renaming, "a key with other values is still held for a person") {
  key_by("order_no", "id + 100");
  CHECK(run(1)["open.held"] == "4");
  CHECK(remote.count() == 0);
}

TEST_CASE_FIXTURE(Renaming, "another key that shares a value by chance is not taken for the old one") {
  put({3, 4}), run();
  remote.take();
  key_by("order_no", "id + 2");
  CHECK(run(1)["open.held"] == "8");
  CHECK(remote.count() == 0);
}

}  // namespace
}  // namespace settle::test
