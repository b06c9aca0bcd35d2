#include "model/watermark.h"

#include "model/cell.h"
#include "support/scratch.h"

namespace settle::test {
namespace {

/// Scans, through the stored form, from noon on 1 June 2026.
struct Column {
  Time now = std::chrono::sys_days(std::chrono::year(2026) / 6 / 1) + 12h;
  Watermark mark;

  std::string scan(bool full, const std::vector<Value>& values) {
    WatermarkScan scan(mark, full, now);
    for (const Value& value : values) scan.observe(value);
    mark = Watermark::parse(scan.finish(now, 10min).store());
    return bound();
  }
  std::string texts(bool full, std::initializer_list<std::string_view> texts) {
    std::vector<Value> values;
    for (const std::string_view text : texts) values.push_back(Value::of_text(text));
    return scan(full, values);
  }
  [[nodiscard]] std::string bound() const {
    std::string scratch;
    const auto value = mark.bound(now, scratch);
    return value ? cell::canonical_of(*value) : "none";
  }
};

TEST_CASE("the bound trails the greatest time by the overlap, in the column's own spelling") {
  CHECK(Column().texts(true, {"2026-06-01T09:00:00Z", "2026-06-01T11:00:00.500Z"}) == "2026-06-01T10:50:00.5");
  CHECK(Column().texts(true, {"2026-06-01 11:00:00"}) == "2026-06-01 10:50:00");
  CHECK(Column().texts(true, {"2026-06-01T13:30:00+02:00"}) == "2026-06-01T13:20:00");
  CHECK(Column().texts(true, {"2026-05-20"}) == "2026-05-19");
}

TEST_CASE("the bound rises to a value once a later scan has begun an overlap after it was seen") {
  Column column;
  column.texts(true, {"2026-06-01T11:00:00Z"});
  column.now += 9min;
  CHECK(column.texts(false, {"2026-06-01T11:00:00Z"}) == "2026-06-01T10:50:00");
  column.now += 1min;
  CHECK(column.texts(false, {"2026-06-01T11:00:00Z"}) == "2026-06-01T11:00:00");
}

TEST_CASE("for numbers that rule alone applies, with every digit") {
  Column column;
  CHECK(column.scan(true, {Value::of_integer(9007199254740993)}) == "none");
  column.now += 10min;
  CHECK(column.scan(true, {Value::of_integer(9007199254740993), Value::of_integer(9007199254740999)}) ==
        "9007199254740993");
  column.now += 10min;
  CHECK(column.scan(false, {}) == "9007199254740999");
}

TEST_CASE("frequent scans do not keep the bound from rising") {
  Column column;
  for (int64_t second = 0; second < 3600; ++second, column.now += 1s)
    column.scan(second == 0, {Value::of_integer(second)});
  CHECK(std::stoi(column.bound()) > 3600 - 2 * 600 - 60);
  CHECK(std::stoi(column.bound()) < 3600 - 600);
}

TEST_CASE("the future does not advance it, and a sweep or a clock set back lowers it") {
  Column column;
  CHECK(column.texts(true, {"2026-06-01T11:00:00Z", "2099-01-01T00:00:00Z"}) == "2026-06-01T10:50:00");
  CHECK(column.texts(true, {"2026-01-01T00:10:00Z"}) == "2026-01-01T00:00:00");
  column.now -= 24h * 365;
  CHECK(column.bound() == "none");
}

TEST_CASE("text that does not sort by time gives no bound, and says why") {
  for (const char* other : {"2026-06-01 09:00:00", "2026-06-01T09:00:00+01:00", "01/06/2026 09:00", "12"}) {
    Column column;
    CHECK(column.texts(true, {"2026-06-01T08:00:00Z", other}) == "none");
    CHECK(column.mark.unsortable() == Has{other});
    CHECK(column.texts(true, {"2026-06-01T08:00:00Z"}) == "2026-06-01T07:50:00");
  }
}

}  // namespace
}  // namespace settle::test
