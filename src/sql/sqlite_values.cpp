#include "sql/sqlite_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/decimal.h"
#include "base/strings.h"
#include "model/cell.h"
#include "sql/sqlite.h"

namespace settle::sqlite {
namespace {

struct RowsCursor : sqlite3_vtab_cursor {
  const Rows* rows = nullptr;
  size_t row = 0;
  std::array<Value, Rows::max_columns> values;

  static RowsCursor& of(sqlite3_vtab_cursor* base) { return *static_cast<RowsCursor*>(base); }
  [[nodiscard]] bool at_end() const { return rows == nullptr || row >= rows->count; }
  int move_to(size_t next) {
    row = next;
    if (!at_end()) rows->fill(row, values);
    return SQLITE_OK;
  }
};

int connect_rows(sqlite3* connection, void* /*aux*/, int /*argc*/, const char* const* /*argv*/, sqlite3_vtab** table,
                 char** /*error*/) {
  std::string columns;
  for (size_t column = 0; column < Rows::max_columns; ++column) columns += fmt::format("c{}, ", column);
  const int result = sqlite3_declare_vtab(connection, fmt::format("CREATE TABLE x({}source HIDDEN)", columns).c_str());
  if (result == SQLITE_OK) *table = new sqlite3_vtab{};
  return result;
}

int plan_rows(sqlite3_vtab* /*table*/, sqlite3_index_info* plan) {
  for (int i = 0; i < plan->nConstraint; ++i) {
    if (plan->aConstraint[i].iColumn == Rows::max_columns && plan->aConstraint[i].usable != 0) {
      plan->aConstraintUsage[i] = {.argvIndex = 1, .omit = 1};
      plan->estimatedCost = 1;
      return SQLITE_OK;
    }
  }
  return SQLITE_CONSTRAINT;
}

constexpr sqlite3_module rows_module{
    .xConnect = connect_rows,
    .xBestIndex = plan_rows,
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete table;
          return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab* /*table*/, sqlite3_vtab_cursor** cursor) {
          *cursor = new RowsCursor{};
          return SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete &RowsCursor::of(cursor);
          return SQLITE_OK;
        },
    .xFilter =
        [](sqlite3_vtab_cursor* cursor, int /*plan*/, const char* /*name*/, int /*argc*/, sqlite3_value** arguments) {
          RowsCursor::of(cursor).rows =
              static_cast<const Rows*>(sqlite3_value_pointer(arguments[0], rows_pointer_type));
          return RowsCursor::of(cursor).move_to(0);
        },
    .xNext = [](sqlite3_vtab_cursor* cursor) { return RowsCursor::of(cursor).move_to(RowsCursor::of(cursor).row + 1); },
    .xEof = [](sqlite3_vtab_cursor* cursor) { return RowsCursor::of(cursor).at_end() ? 1 : 0; },
    .xColumn =
        [](sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
          const auto& values = RowsCursor::of(cursor).values;
          if (column < std::ssize(values)) set_result(context, values[static_cast<size_t>(column)], SQLITE_STATIC);
          return SQLITE_OK;
        },
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
          *id = static_cast<sqlite3_int64>(RowsCursor::of(cursor).row);
          return SQLITE_OK;
        },
};

int64_t significant_digits(std::string_view decimal) {
  const std::string plain = canonical_decimal(decimal);
  return std::ranges::count_if(plain.substr(std::min(plain.find_first_not_of("-0."), plain.size())), is_digit);
}

}  // namespace

Value storable(const Value& value) {
  switch (value.type) {
    case Type::boolean:
      return Value::of_integer(value.integer);
    case Type::decimal:
      if (parse_number<int64_t>(value.text) || significant_digits(value.text) <= 15) return cell::number(value.text);
      [[fallthrough]];
    case Type::json:
      return Value::of_text(value.text);
    default:
      return value;
  }
}

void set_result(sqlite3_context* context, const Value& value, sqlite3_destructor_type lifetime) {
  switch (value.type) {
    case Type::null:
      return sqlite3_result_null(context);
    case Type::integer:
      return sqlite3_result_int64(context, value.integer);
    case Type::real:
      return sqlite3_result_double(context, value.real);
    case Type::text:
      return sqlite3_result_text(context, data_of(value), static_cast<int>(value.text.size()), lifetime);
    case Type::blob:
      return sqlite3_result_blob64(context, data_of(value), value.text.size(), lifetime);
    default:
      return set_result(context, storable(value), lifetime);
  }
}

void add_rows_table(sqlite3* connection) { sqlite3_create_module(connection, "settle_rows", &rows_module, nullptr); }

}  // namespace settle::sqlite
