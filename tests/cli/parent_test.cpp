// Records that need others: children wait for their parents, and a parent's delete waits for its children.

#include <fmt/format.h>

#include <algorithm>

#include "support/rig.h"

namespace settle::test {
namespace {

/// Acknowledges everything, and calls a record `prefix` followed by the last part of its path.
HttpServer::Handler naming(const std::string& prefix) {
  return [prefix](const Received& request) {
    const std::string key = request.path.substr(request.path.rfind('/') + 1);
    return Answer{200, fmt::format(R"({{"ok": true, "id": "{}{}"}})", prefix, key)};
  };
}

std::string mirror_of(const std::string& table) {
  return "source = 'shop'\nkey = 'id'\nmode = 'mirror'\ndesired = 'SELECT * FROM " + table + "'\n";
}

/// The reconciler `invoices` needs `customers`. The customers ada and bob, and ada's invoices 71 and 72, are in the
/// source, and nothing has run yet.
struct Family : Rig {
  Family() {
    home.sql(
        "CREATE TABLE customers (id PRIMARY KEY); INSERT INTO customers VALUES ('ada'), ('bob');"
        "CREATE TABLE invoices (id PRIMARY KEY, customer); INSERT INTO invoices VALUES (71, 'ada'), (72, 'ada')");
    configure("concurrency = 1");
    remote.answer(naming("R-"));
    define_table("customers", "", "");
    define_table("invoices", "body = '{\"parent\": {{@needs.customer}}}'\n",
                 "[needs.customer]\nreconciler = 'customers'\nkey = 'customer'\n");
  }

  void define_table(const std::string& name, const std::string& send, const std::string& needs) {
    define(mirror_of(name),
           ack + send + "request = 'PUT /" + name + "/{{id}}'\nremote_id = \"@json ->> 'id'\"\n" +
               "otherwise = \"iif(@status = 202, 'accepted', NULL)\"",
           "[delete]\nrequest = 'DELETE /" + name + "/{{id}}'\n" + needs + at_once, name);
  }

  void deliver() {
    settle({"run"});
    remote.take();
  }

  /// Runs until a run exits 0, and fails the test if five do not get there.
  void converge() {
    for (int runs = 0; runs < 4; ++runs) {
      if (settle({"run"}, any).code == 0) return;
    }
    settle({"run"});
  }

  /// Runs once while requests to `path` get `reply`.
  void run_with(const std::string& path, const Answer& reply) {
    remote.answer([=](const Received& request) { return request.path == path ? reply : naming("R-")(request); });
    settle({"run"}, any);
    remote.answer(naming("R-"));
  }

  /// The requests since the last call, such as "PUT /invoices/71 R-ada" for a child and its parent's remote id.
  Strings writes() {
    Strings texts;
    for (const Received& request : remote.take()) {
      texts.push_back(request.method + " " + request.path);
      if (request.method == "PUT" && request.body == Has{"parent"}) texts.back() += " " + Json(request.body)["parent"];
    }
    return texts;
  }

  std::string state_of(const std::string& name, const std::string& key) {
    return Json(settle({"list", name, key, "--json"}).out)["records.0.state"];
  }

  /// The causes that `status` gives for a reconciler, followed by the one that `list` gives for this key.
  std::string causes_of(const std::string& name, const std::string& key) {
    return summary({"status"}, 0, name)["causes"] + Json(settle({"list", name, key, "--json"}).out)["records.0.cause"];
  }
};

TEST_CASE_FIXTURE(Family, "a parent's delete needs a person while acknowledged children are still desired") {
  deliver();
  home.sql("DELETE FROM invoices WHERE id = 72; INSERT INTO invoices VALUES (73, 'bob')");
  deliver();
  home.sql("DELETE FROM customers WHERE id = 'ada'");
  CHECK(settle({"run"}, any).code == 1);
  REQUIRE(writes() == Strings{});
  CHECK(state_of("customers", "ada") == "waiting");
  CHECK(causes_of("customers", "ada") == Has{"invoices"});
  CHECK(causes_of("customers", "ada") == Has{"71"});

  Strings expected;
  SUBCASE("the child is deleted") {
    home.sql("DELETE FROM invoices WHERE id = 71");
    expected = {"DELETE /invoices/71", "DELETE /customers/ada"};
  }
  SUBCASE("the child moves to another parent") {
    home.sql("UPDATE invoices SET customer = 'bob'");
    expected = {"PUT /invoices/71 R-bob", "DELETE /customers/ada"};
  }
  SUBCASE("the parent comes back") { home.sql("INSERT INTO customers VALUES ('ada')"); }
  converge();
  CHECK(writes() == expected);
}

TEST_CASE_FIXTURE(Family, "a parent with no children is deleted at once") {
  deliver();
  home.sql("DELETE FROM customers WHERE id = 'bob'");
  settle({"run"});
  CHECK(writes() == Strings{"DELETE /customers/bob"});
}

TEST_CASE_FIXTURE(Family, "a parent's delete waits for its children even when only the parent's reconciler runs") {
  deliver();
  home.sql("DELETE FROM customers WHERE id = 'ada'; UPDATE invoices SET customer = 'bob'");
  settle({"run", "customers"}, any);
  CHECK(writes() == Strings{});
  converge();
  CHECK(writes() == Strings{"PUT /invoices/71 R-bob", "PUT /invoices/72 R-bob", "DELETE /customers/ada"});
}

TEST_CASE_FIXTURE(Family, "a parent's delete waits until the remote has acknowledged that its last child has left") {
  deliver();
  home.sql("DELETE FROM customers WHERE id = 'ada'; UPDATE invoices SET customer = 'bob'");
  SUBCASE("the child's move is to be retried") { run_with("/invoices/72", {409}); }
  SUBCASE("the child's move is in doubt") { run_with("/invoices/72", {Answer::hang_up}); }
  SUBCASE("the child's move is awaited") { run_with("/invoices/72", {202, ""}); }
  SUBCASE("the child's delete is to be retried") {
    home.sql("DELETE FROM invoices WHERE id = 72");
    run_with("/invoices/72", {409});
  }
  CHECK(std::ranges::count(writes(), "DELETE /customers/ada") == 0);
  CHECK(state_of("customers", "ada") == "waiting");
}

TEST_CASE_FIXTURE(Family, "a child in doubt and its parent's delete do not wait for each other") {
  deliver();
  std::string last_for_child;
  SUBCASE("the child moves back to its old parent") {
    home.sql("UPDATE invoices SET customer = 'bob' WHERE id = 71");
    run_with("/invoices/71", {Answer::hang_up});
    home.sql("UPDATE invoices SET customer = 'ada'");
    last_for_child = "PUT /invoices/71 R-ada";
  }
  SUBCASE("the child is no longer desired") {
    home.sql("INSERT INTO invoices VALUES (73, 'bob')");
    run_with("/invoices/73", {Answer::hang_up});
    home.sql("DELETE FROM invoices WHERE id = 73");
    last_for_child = "DELETE /invoices/73";
  }
  home.sql("DELETE FROM customers WHERE id = 'bob'");
  converge();
  const Strings sent = writes();
  REQUIRE(sent.size() >= 2);
  CHECK(Strings(sent.end() - 2, sent.end()) == Strings{last_for_child, "DELETE /customers/bob"});
}

TEST_CASE_FIXTURE(Family, "parents whose table was empty for one run are still acknowledged, and their children go") {
  deliver();
  home.sql("DELETE FROM customers");
  CHECK(summary({"run"}, 1, "customers")["open.held"] == "2");
  home.sql("INSERT INTO customers VALUES ('ada'), ('bob')");
  settle({"run"});
  CHECK(state_of("customers", "ada") == "acknowledged");
  CHECK_FALSE(settle({"list", "customers"}).out == Has{"delete"});

  home.sql("INSERT INTO invoices VALUES (73, 'ada'); UPDATE invoices SET customer = 'bob' WHERE id = 71");
  settle({"run"}, any);
  CHECK(writes() == Strings{"PUT /invoices/71 R-bob", "PUT /invoices/73 R-ada"});
}

TEST_CASE_FIXTURE(Family, "a child goes after its parent's refused update has been reverted") {
  home.sql("ALTER TABLE customers ADD name DEFAULT 'Ada'");
  deliver();
  home.sql("UPDATE customers SET name = '?' WHERE id = 'ada'");
  run_with("/customers/ada", {422});
  remote.take();
  home.sql("UPDATE customers SET name = 'Ada'; INSERT INTO invoices VALUES (73, 'ada')");
  converge();
  CHECK(writes() == Strings{"PUT /invoices/73 R-ada"});
}

TEST_CASE_FIXTURE(Family, "a child whose parent is not desired needs a person, and goes once the source is mended") {
  SUBCASE("the parent never existed") {}
  SUBCASE("the parent was deleted") {
    home.sql("INSERT INTO customers VALUES ('cyd')");
    deliver();
    home.sql("DELETE FROM customers WHERE id = 'cyd'");
  }
  deliver();
  home.sql("INSERT INTO invoices VALUES (73, 'cyd'), (74, 'bob')");
  CHECK(settle({"run"}, any).code == 1);
  CHECK(writes() == Strings{"PUT /invoices/74 R-bob"});
  CHECK(state_of("invoices", "73") == "waiting");
  CHECK(causes_of("invoices", "73") == Has{"customers"});
  CHECK(causes_of("invoices", "73") == Has{"cyd"});

  home.sql("INSERT INTO customers VALUES ('cyd')");
  converge();
  CHECK(writes() == Strings{"PUT /customers/cyd", "PUT /invoices/73 R-cyd"});
}

TEST_CASE_FIXTURE(Family, "a child whose parent is only to be retried needs no person") {
  remote.answer({409});
  settle({"run"}, 75);
  CHECK(state_of("invoices", "71") == "waiting");
  remote.answer(naming("R-"));
  converge();
}

/// Only the reconciler `folders`, which needs itself.
struct Tree : Family {
  Tree() {
    std::filesystem::remove_all(home / "reconcilers");
    home.sql("CREATE TABLE folders (id PRIMARY KEY, inside)");
    define_table("folders", "", "[needs.outer]\nreconciler = 'folders'\nkey = 'inside'\n");
  }
};

TEST_CASE_FIXTURE(Tree, "a cycle of records needs a person, and goes once the source is mended") {
  home.sql("INSERT INTO folders VALUES ('root', NULL)");
  SUBCASE("of two") { home.sql("INSERT INTO folders VALUES ('north', 'south'), ('south', 'north')"); }
  SUBCASE("of three") {
    home.sql("INSERT INTO folders VALUES ('north', 'south'), ('south', 'west'), ('west', 'north')");
  }
  CHECK(settle({"run"}, any).code == 1);
  CHECK(writes() == Strings{"PUT /folders/root"});
  CHECK(state_of("folders", "north") == "waiting");
  CHECK(causes_of("folders", "north") == Has{"south"});

  home.sql("UPDATE folders SET inside = 'root' WHERE id = 'south'");
  converge();
  CHECK(writes().at(0) == "PUT /folders/south");
  CHECK(state_of("folders", "north") == "acknowledged");
}

TEST_CASE_FIXTURE(Tree, "a chain of records is no cycle: it is created from the top, and deleted from the bottom") {
  home.sql("INSERT INTO folders VALUES ('c', 'b'), ('b', 'a'), ('a', NULL)");
  converge();
  CHECK(writes() == Strings{"PUT /folders/a", "PUT /folders/b", "PUT /folders/c"});
  home.sql("DELETE FROM folders; INSERT INTO folders VALUES ('other', NULL)");
  converge();
  Strings sent = writes();
  std::erase(sent, "PUT /folders/other");
  CHECK(sent == Strings{"DELETE /folders/c", "DELETE /folders/b", "DELETE /folders/a"});
}

TEST_CASE_FIXTURE(Family, "a child never goes to a new address with the id that the old address gave its parent") {
  HttpServer sandbox;
  sandbox.answer(naming("SANDBOX-"));
  configure("concurrency = 1", sandbox.url());
  bool approves_children = false;
  SUBCASE("only the parents went to the old address") { settle({"run", "customers"}); }
  SUBCASE("the children are approved before their parents") { settle({"run"}), approves_children = true; }
  configure("concurrency = 1");
  settle({"run"}, 1);
  if (approves_children) settle({"approve", "invoices"});
  settle({"run"}, 1);
  CHECK(writes() == Strings{});

  settle({"approve", "customers"});
  converge();
  CHECK(writes() ==
        Strings{"PUT /customers/ada", "PUT /customers/bob", "PUT /invoices/71 R-ada", "PUT /invoices/72 R-ada"});
}

TEST_CASE_FIXTURE(Family, "children follow a parent that the remote has given another id") {
  deliver();
  remote.answer(naming("NEW-"));
  settle({"resend", "customers", "ada"});
  converge();
  CHECK(writes() == Strings{"PUT /customers/ada", "PUT /invoices/71 NEW-ada", "PUT /invoices/72 NEW-ada"});
}

TEST_CASE_FIXTURE(Family, "children are left alone when their parent is sent again and keeps its id") {
  deliver();
  settle({"resend", "customers", "ada"});
  settle({"run"});
  settle({"run"});
  CHECK(writes() == Strings{"PUT /customers/ada"});
}

TEST_CASE_FIXTURE(Family, "children follow a parent that a person had deleted, and that has come back") {
  deliver();
  home.sql("DELETE FROM customers WHERE id = 'ada'");
  settle({"run"}, 1);
  settle({"approve", "customers", "ada"});
  settle({"run"}, any);
  CHECK(writes() == Strings{"DELETE /customers/ada"});
  CHECK(settle({"run"}, 1).err == Has{"it needs id=ada in 'customers'"});

  remote.answer(naming("NEW-"));
  home.sql("INSERT INTO customers VALUES ('ada')");
  converge();
  CHECK(writes() == Strings{"PUT /customers/ada", "PUT /invoices/71 NEW-ada", "PUT /invoices/72 NEW-ada"});
}

TEST_CASE_FIXTURE(Family, "a parent's delete waits while the definition of its children is broken") {
  deliver();
  home.write("reconcilers/invoices.toml", "swep_every = '1h'");
  home.sql("DELETE FROM customers WHERE id = 'ada'");
  CHECK(settle({"run"}, 2).err == Has{"its children are in 'invoices'"});
  CHECK(writes() == Strings{});
}

TEST_CASE_FIXTURE(Family, "a probe acknowledges a child that follows its parent only if it compares the parent's id") {
  std::string rule = "same(@json ->> 'customer', :customer)";
  std::string found = "R-ada";
  std::string state = "in_doubt";
  SUBCASE("it compares only the fields") {}
  SUBCASE("it finds the former id") { rule = "same(@json ->> 'parent', @needs.customer)"; }
  SUBCASE("it finds the new id") {
    rule += " AND same(@json ->> 'parent', @needs.customer)", found = "NEW-ada", state = "acknowledged";
  }
  define_table("invoices", "in_doubt = 'probe'\nbody = '{\"parent\": {{@needs.customer}}}'\n",
               "[needs.customer]\nreconciler = 'customers'\nkey = 'customer'\n"
               "[probe]\nrequest = 'GET /invoices/{{id}}'\nack = \"" +
                   rule + "\"\n");
  deliver();
  remote.answer([&](const Received& request) {
    if (request.method == "GET") return Answer{200, R"({"customer": "ada", "parent": ")" + found + "\"}"};
    return request.path.starts_with("/invoices") ? Answer{500} : naming("NEW-")(request);
  });
  settle({"resend", "customers", "ada"});
  for (int runs = 0; runs < 3; ++runs) settle({"run"}, any);
  CHECK(state_of("invoices", "71") == state);
}

}  // namespace
}  // namespace settle::test
