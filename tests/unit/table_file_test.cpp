#include <fmt/format.h>

#include "base/text_file.h"
#include "connectors/common/table_files/table_files_source.h"
#include "model/cell.h"
#include "support/process.h"

namespace settle::test {
namespace {

/// The file that `home` has under the table's path, through a query on the table t; or what is wrong with it.
std::string shown(const Scratch& home, FileTable table, const std::string& query = "SELECT * FROM t",
                  const ColumnTypes& types = {}) {
  table.name = "t";
  std::string out;
  const std::string failure = thrown_by([&] {
    const auto source = table_files_source("", home.path(), {table});
    const auto rows = source->open({.sql = {query}, .types = types});
    out = fmt::to_string(fmt::join(rows->facts.columns, "|"));
    RowBatch batch;
    rows->all()(batch);
    for (size_t row = 0; row < batch.size(); ++row) {
      for (size_t column = 0; const Value& value : batch[row]) {
        std::string scratch;
        std::string cell;
        const auto type = rows->facts.type(column);
        const char* fault = cell::append(cell, type ? coerce(value, *type, scratch).value_or(value) : value);
        out.append(column++ == 0 ? " / " : "|").append(fault != nullptr ? "unfit" : cell::json(cell));
      }
    }
  });
  return out.empty() ? failure : out;
}

std::string read(const std::string& name, std::string_view text, const std::string& query = "SELECT * FROM t",
                 FileTable table = {}, const ColumnTypes& types = {}) {
  const Scratch home;
  home.write(name, text);
  table.path = {name};
  return shown(home, table, query, types);
}

std::string csv(std::string_view text, const std::string& query = "SELECT * FROM t") { return read("t", text, query); }

/// `script` has openpyxl's `book` and its first `sheet`.
std::string workbook(const std::string& script, const std::string& sheet = "", const std::string& afterwards = "",
                     const std::string& query = "SELECT * FROM t") {
  const Scratch home;
  const Finished made = Process({"/usr/bin/python3", "-c",
                                 "import openpyxl, os, sys, zipfile; from datetime import *; os.chdir(sys.argv[1]); "
                                 "book = openpyxl.Workbook(); sheet = book.active\n" +
                                     script + "\nbook.save('t.xlsx')\n" + afterwards,
                                 home.path()})
                            .wait();
  REQUIRE_MESSAGE(made.code == 0, made.err);
  return shown(home, {.path = {"t.xlsx"}, .sheet = {sheet}}, query);
}

TEST_CASE("a CSV file reads the same however it was saved") {
  const std::string clean = R"(id|name|total / "007"|"Li, Wu"|12.5 / "010"|null|3)";
  for (const char* saved : {
           "id,name,total\n007,\"Li, Wu\",12.5\n010,,3\n",
           "id;name;total\r\n007;Li, Wu;12,5\r\n010;;3",
           "id\tname\ttotal\r007\tLi, Wu\t12.5\r010\t\t3\r",
           "Customers, 2026;;\n;;\n id ;name;total\n007;Li, Wu;12,5\n\n;;\n010;;3\n\n",
           "sep=;\nExported;today\nid;name;total;\n007;Li, Wu;12,5;\n010;;3;\n",
           "\"id\",\"name\",\"total\"\n\"007\",\"Li, Wu\",\"12.5\"\n\"010\",\"\",\"3\"\n",
           "id, name, total\n007, \"Li, Wu\", 12.5\n010, , 3\n",
       }) {
    CAPTURE(std::string(saved));
    CHECK(csv(saved) == clean);
  }
}

TEST_CASE("the header is told from titles and from data") {
  CHECK(csv("id,total,\n1,2,\n2,3,checked") == R"(id|total|column_3 / 1|2|null / 2|3|"checked")");
  CHECK(csv("id,a,,b\n1,2,3,4") == "id|a|column_3|b / 1|2|3|4");
  CHECK(csv("Orders,2026\nid,a\n1,2") == "id|a / 1|2");
  CHECK(csv("Sorted by,code\n\ncode,kind\nA,x", "SELECT * FROM t ORDER BY code") == R"(code|kind / "A"|"x")");
  CHECK(csv("field,label\nname,Name\nid,Ident\nzip,Zip", "SELECT id FROM t") == Has{"no such column: id"});
  CHECK(csv("Report\nID\n1", "SELECT id FROM t") == "id / 1");
  CHECK(csv("code,name,\na,b,note", "SELECT * FROM t ORDER BY code") == R"(code|name|column_3 / "a"|"b"|"note")");
}

TEST_CASE("a column holds numbers only if that loses nothing") {
  CHECK(csv("a\n1\n9223372036854775808") == R"(a / "1" / "9223372036854775808")");
  CHECK(csv("a\n1.12345678901234567890") == R"(a / "1.12345678901234567890")");
  CHECK(csv("a;b\n1;192.168.100.200") == R"(a|b / 1|"192.168.100.200")");
  CHECK(csv("a\n1E5\n2") == R"(a / "1E5" / "2")");
  CHECK(csv("a;b\n1.234,50;1.5E+03\n-2,00;7") == "a|b / 1234.5|1500 / -2|7");
  CHECK(csv("a,b\n\"1,234\", x ") == R"(a|b / "1,234"|" x ")");
}

TEST_CASE("one word among the prices leaves the others numbers") {
  for (const std::string stray : {"on request", "-", "5,50 €"}) {
    std::string text = "id;price\n0;" + stray;
    for (int row = 1; row <= 10; ++row) text += fmt::format("\n{0};{0},50", row);
    CHECK(csv(text) == Has{fmt::format(R"(0|"{}" / 1|1.5 / 2|2.5)", stray)});
  }
}

TEST_CASE("a number that reads two ways follows the rest of the file, or is refused") {
  CHECK(csv("a;b\n5.990;1,5") == "a|b / 5990|1.5");
  CHECK(csv("a;b\n5.990;1.5") == "a|b / 5.99|1.5");
  CHECK(csv("a;b\n5,990;5\u00A0990") == "a|b / 5.99|5990");
  CHECK(csv("a,b\n\"5,990\",1.5") == "a|b / 5990|1.5");
  CHECK(csv("a,b\n5.990,\"1,5\"") == R"(a|b / 5.99|"1,5")");
  CHECK(csv("a;b\n7;1\n5.990;2") == Has{"t:3: '5.990' in the column a may have decimals or thousands"});
  CHECK(csv("a\tb\n5,990\t2") == Has{"with a decimal point"});
}

TEST_CASE("a malformed file names the line") {
  CHECK(csv("a,b\n1,\"two\nlines\"\n3,\"never closed\n4,5\n") == Has{"t:4: a quote in this row is never closed"});
  CHECK(csv("a,b\n1,2\n\n3\n4,5\n") == Has{"t:4: this row has 1 field, and the header on line 1 has 2"});
  CHECK(csv("a,b\n1,2\n3,4,5\n6,7") == Has{"t:3: this row has 3 fields"});
  CHECK(csv("a,A\n1,2\n") == Has{"t:1: the header has 'A' twice"});
  CHECK(csv("\n") == Has{"has no header"});
  CHECK(read("t.json", "[{\"a\": 1},\n{\"a\": }]") == Has{"t.json:2: this row is not valid JSON"});
  CHECK(read("t.json", "[1]") == Has{"t.json:1: this is not valid JSON, or not a row"});
  CHECK(read("t.json", "[{\"a\": 1},\n{\"a\": 2}") == Has{"t.json:2: is cut short"});
  CHECK(read("t.jsonl", "{\"a\": 1}\n\n{\"a\":") == Has{"t.jsonl:3: is cut short"});
  CHECK(read("t.jsonl", "") == Has{"is empty"});
}

TEST_CASE("JSON rows keep every digit and their types, and need not all have every member") {
  CHECK(read("t.json", R"([{"a": true, "b": [1.10, "}\""]}, {"C": 123456789012345678901, "A": null}])") ==
        R"(a|b|C / true|[1.10,"}\""]|null / null|null|123456789012345678901)");
}

TEST_CASE("the query's spelling names a column") {
  CHECK(csv(" Order No ,TOTAL,Order\n1,2,3", "SELECT order_no, Total FROM t ORDER BY 1") == "order_no|Total / 1|2");
  CHECK(csv("Order,b\n1,2", "SELECT * FROM t ORDER BY 1") == "Order|b / 1|2");
  CHECK(csv("a b,a-b\n1,2", "SELECT a_b FROM t") == Has{"no such column: a_b"});
}

TEST_CASE("one stray value changes no condition's result for the other rows, or else the read fails") {
  for (const char* more : {"", "D,n/a\n"}) {
    const std::string text = std::string("k,store\nA,12\nB,3\n") + more;
    CHECK(csv(text, "SELECT k FROM t WHERE store = 12") == R"(k / "A")");
    CHECK(csv(text, "SELECT k FROM t WHERE store IN ('12')") == R"(k / "A")");
  }
  CHECK(csv("k,n\nA,12\nB,tbd\n", "SELECT k, t.n AS m FROM t WHERE m > 9") ==
        Has{"t:3: 'tbd' in the column n is not a number as others there are, and the query computes with that column"});
  CHECK(csv("k,d\nA,2026-04-03\n", "SELECT k FROM t WHERE d > '2026'") == R"(k / "A")");
  const FileTable typed{{.types = {{{"n"}, ColumnType::integer}, {{"d"}, ColumnType::date}}}};
  const std::string text = "k,n,d\nA,1O,2026-01-01\nB,5,31.02.2026\n";
  CHECK(read("t", text, "SELECT k FROM t WHERE n < 100", typed) == Has{"t:2: '1O' in the column n is not an integer"});
  CHECK(read("t", text, "SELECT k, substr(d, 1, 4) FROM t", typed) ==
        Has{"t:3: '31.02.2026' in the column d is not a date"});
  CHECK(read("t", text, "SELECT n AS m, t.d FROM t WHERE k <> 'B' ORDER BY n DESC", typed) ==
        R"(m|d / "1O"|"2026-01-01")");
  CHECK(read("t", "k;amt\nA;1,50\nB;tbd\nC;1.200", "SELECT amt AS total FROM t", {},
             {{{"total"}, ColumnType::decimal}}) == R"(total / 1.5 / "tbd" / 1200)");
  CHECK(read("t.json", R"([{"a": true}, {"a": ""}])") == "a / true / null");
}

TEST_CASE("a late value decides a column's type as an early one does") {
  std::string text = "code;price\n";
  for (int row = 0; row < 50'000; ++row) text += fmt::format("{};1.000\n", row);
  CHECK(csv(text + "007;2,5\n", "SELECT code, price FROM t WHERE rowid IN (3, 50002)") ==
        R"(code|price / "1"|1000 / "007"|2.5)");
}

TEST_CASE("a declared type keeps long numbers, and one bad value stays alone") {
  const std::string text = "n;z\n12.345.678.901.234.567,89;1.50\nn/a;2\n0,10;3";
  CHECK(read("t", text, "SELECT * FROM t", {{.types = {{{"N"}, ColumnType::decimal}, {{"z"}, ColumnType::text}}}}) ==
        R"(n|z / 12345678901234567.89|"1.50" / "n/a"|"2" / 0.1|"3")");
  CHECK(read("t", text, "SELECT n FROM t", {}, {{{"n"}, ColumnType::decimal}}) ==
        R"(n / 12345678901234567.89 / "n/a" / 0.1)");
}

TEST_CASE("a date column takes the usual spellings, and asks where they could mean two days") {
  const auto dates = [](const std::string& rows, std::optional<DateOrder> order = {}) {
    return read("t", "id,d\n" + rows, "SELECT d FROM t", {{.types = {{{"d"}, ColumnType::date}}, .date_order = order}});
  };
  CHECK(dates("1,03/04/2026\n2,13/04/2026\n3,5 May 2026\n4,46115\n5,soon\n6,") ==
        R"(d / "2026-04-03" / "2026-04-13" / "2026-05-05" / "2026-04-03" / "soon" / null)");
  CHECK(dates("1,03/04/2026\n2,04/13/2026") == R"(d / "2026-03-04" / "2026-04-13")");
  CHECK(dates("1,03/04/2026", DateOrder::mdy) == R"(d / "2026-03-04")");
  CHECK(
      dates("1,01/01/2026\n2,03/04/2026") ==
      Has{R"(t:3: '03/04/2026' in the column d may have the day or the month first, and no other date tells which; give the table date_order)"});
  CHECK(dates("1,03/04/2026\n2,13/04/2026\n3,04/13/2026") == Has{"disagree"});
  CHECK(read("t", "Due on\n03/04/2026\n13/04/2026", "SELECT due_on AS due FROM t", {}, {{{"due"}, ColumnType::date}}) ==
        R"(due / "2026-04-03" / "2026-04-13")");
}

TEST_CASE("a table may name its encoding") {
  CHECK(read("t", "a\nZo\xeb", "SELECT * FROM t", {.encoding = {"windows-1252"}}) == R"(a / "Zoë")");
  CHECK(csv("a\nZo\xeb") == Has{"t:2: this is not UTF-8 text; save the file as UTF-8, or give its table an encoding"});
}

TEST_CASE("a workbook's cells are what its user sees") {
  const std::string cells = R"(
for row in [['Stock'], [], [None, 'a', 'b', 'c', 'd', 'e', 'f', 'g'], [None, date(2026, 4, 3), datetime(2026, 4, 3, 14, 30), time(9, 5), 0.1 + 0.2, '007', 7, True]]:
    sheet.append(row)
sheet['G4'].number_format = '000'
sheet['B6'], sheet['C6'], sheet['D6'] = '#N/A', '=1+1', 'x_x000D_y')";
  const std::string seen =
      R"(a|b|c|d|e|f|g / "2026-04-03"|"2026-04-03T14:30:00"|"09:05:00"|0.3|"007"|"007"|1 / unfit|unfit|"x\ry"|null|null|null|null)";
  CHECK(workbook(cells) == seen);
  CHECK(workbook(cells, "", "", "SELECT d FROM t WHERE a <> 'off'") ==
        Has{"t.xlsx:6: a value in the column a is an error"});
  CHECK(workbook("book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904" + cells) == seen);
  const std::string two = "sheet.append(['a']); book.create_sheet('Price list').append(['b'])";
  CHECK(workbook(two, "price LIST") == "b");
  CHECK(workbook(two + "; book.active = 1; sheet.sheet_state = 'hidden'") == "b");
  CHECK(workbook(two, "Price lst") == Has{"did you mean 'Price list'?"});
}

TEST_CASE("a workbook that is cut short, or unpacks to too much, is refused") {
  CHECK(workbook("sheet.append(['a'])", "", "os.truncate('t.xlsx', 2000)") ==
        Has{"t.xlsx: is not a whole .xlsx workbook"});
  CHECK(
      workbook(
          "sheet.append(['a'])", "",
          "with zipfile.ZipFile('t.xlsx', 'a', zipfile.ZIP_DEFLATED) as z: z.writestr('xl/x.xml', ' ' * 40_000_000)") ==
      Has{"unpacks past the limit"});
}

TEST_CASE("text is UTF-8, or UTF-16 with its mark, and anything else is refused at its line") {
  const Scratch home;
  const auto text = [&](std::string_view bytes) { return home.write("f", bytes), read_text(home / "f", "f"); };
  CHECK(text("\xef\xbb\xbfZoë") == "Zoë");
  CHECK(text({"\xff\xfeZ\0\xeb\0", 6}) == "Zë");
  CHECK(text({"\xfe\xff\0Z", 4}) == "Z");
  CHECK(thrown_by([&] { text("a\nZo\xeb,1"); }) == "f:2: this is not UTF-8 text; save the file as UTF-8");
  CHECK(thrown_by([&] { text({"a\0b\0", 4}); }) == Has{"not UTF-8"});
}

}  // namespace
}  // namespace settle::test
