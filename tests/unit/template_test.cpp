#include "text/template.h"

#include "support/scratch.h"

namespace settle::test {
namespace {

using Syntax = Template::Syntax;

/// `x` is a cell. The record also has id 7.
std::string render(Syntax syntax, const std::string& source, const std::string& x) {
  const ChangeSet set{.shape = Shape({"id", "X"})};
  const std::string cells = "7\t" + x;
  const Change change{.open = {.latest = {.id = 1, .number = 3, .op = Op::update}},
                      .payload = {.record = Record(set.shape, cells)},
                      .set = &set};
  std::string out;
  const std::string failure = thrown_by([&] {
    Template compiled({source, {"a.toml", 10}}, "`body`", syntax, Supplied(Strings{"parent"}));
    compiled.check_fields(set.shape, x.starts_with('[') ? Strings{"x"} : Strings{});
    compiled.render(out, change);
  });
  return failure == "nothing was thrown" ? out : failure;
}

TEST_CASE("in JSON a tag is a value outside quotes, and text inside them") {
  CHECK(render(Syntax::json, R"({"a": {{x}}, "b": "\"{{ x }}\""})", R"("q\"\\")") ==
        R"({"a": "q\"\\", "b": "\"q\"\\\""})");
  CHECK(render(Syntax::json, R"([{{x}}, "{{x}}"])", "null") == R"([null, ""])");
  CHECK(render(Syntax::json, R"({"r":{{@record}}})", "r10") == R"({"r":{"id":7,"X":10}})");
  CHECK(render(Syntax::json, R"("{{@record}}")", "1") == R"("{\"id\":7,\"X\":1}")");
  CHECK(render(Syntax::json, "[{{@op}}, {{@version}}, {{@now}}, {{@remote_id}}]", "1") ==
        R"(["update", 3, "1970-01-01T00:00:00Z", null])");
}

TEST_CASE("sections repeat over a list, joined by commas, and test anything else") {
  CHECK(render(Syntax::json, R"([{{#x}}{"o":{{id}},"n":{{n}}}{{/x}}])", R"([{"n":1.10},{}])") ==
        R"([{"o":7,"n":1.10},{"o":7,"n":null}])");
  CHECK(render(Syntax::json, "[{{#x}}{{#n}}{{.}}{{/n}}{{/x}}]", R"([{"n":[1,2]},{"n":[]},{"n":[3]}])") == "[1,2,3]");
  for (const char* nothing : {"null", "0", "false", "\"\"", "[]"})
    CHECK(render(Syntax::json, "{{#x}}1{{/x}}{{^x}}2{{/x}}", nothing) == "2");
  CHECK(render(Syntax::json, R"({{{#x}}"a":{{x}}{{/x}}})", "5") == R"({"a":5})");
}

TEST_CASE("data cannot add a path segment, a parameter or a header") {
  CHECK(render(Syntax::url, "/a b/{{x}}?q={{x}}", R"("../é?&#")") ==
        "/a%20b/..%2F%C3%A9%3F%26%23?q=..%2F%C3%A9%3F%26%23");
  for (const char* unfit : {"null", "\"\""}) CHECK(render(Syntax::url, "/a/{{x}}", unfit) == Has{"needs x, which is"});
  for (const char* dots : {"\".\"", "\"..\""})
    CHECK(render(Syntax::url, "/a/{{x}}/b", dots) == Has{"would have the segment"});
  CHECK(render(Syntax::url, "/a/{{#x}}{{x}}{{/x}}", "null") == Has{"an empty segment"});
  CHECK(render(Syntax::json, R"({"a": {{#x}}{{x}}{{/x}}})", "null") == Has{"would not be valid JSON"});
  CHECK(render(Syntax::url, "/a?q={{x}}", "null") == "/a?q=");
  CHECK(render(Syntax::header, "X: {{x}}", R"("a\r\nY: b")") == Has{"line break"});
  CHECK(render(Syntax::json, "{{@needs.parent}}", "1") == Has{"needs @needs.parent, which is NULL"});
}

TEST_CASE("a mistake names its line and the likely fix") {
  CHECK(render(Syntax::json, "\n\n{{idd}}", "1") ==
        "a.toml:12: `body`: the record has no field 'idd'; did you mean 'id'?");
  CHECK(render(Syntax::json, "{{@recrod}}", "1") == Has{"did you mean '@record'?"});
  CHECK(render(Syntax::json, "\n{{#x}}", "1") == Has{"a.toml:11: `body`: the section 'x' is never closed"});
  CHECK(render(Syntax::json, "{{x", "1") == Has{"never closed"});
  CHECK(render(Syntax::json, "{{/x}}", "1") == Has{"closes no open section"});
  CHECK(render(Syntax::json, R"({{#x}}"{{/x}})", "1") == Has{"keep its quotes balanced"});
  CHECK(render(Syntax::json, R"("\{{x}}")", "1") == Has{"follows a backslash"});
  CHECK(render(Syntax::url, "/{{@items}}", "1") == Has{"only once, in a body"});
}

}  // namespace
}  // namespace settle::test
