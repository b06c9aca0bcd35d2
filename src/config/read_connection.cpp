#include <fmt/format.h>

#include <algorithm>

#include "config/readers.h"

namespace settle {
namespace {

constexpr int64_t most_concurrent = 1000;

std::optional<Rate> read_rate(const TomlTable& table) {
  const auto given = table.text("rate");
  if (!given) return std::nullopt;
  const auto parts = split(given->text, '/');
  const auto requests = parse_number<int64_t>(trim(parts.front()));
  const std::string_view unit = trim(parts.back());
  const auto period =
      parse_duration(unit.empty() || is_digit(unit.front()) ? std::string(unit) : fmt::format("1{}", unit));
  if (parts.size() != 2 || requests.value_or(0) < 1 || period.value_or(0s) <= 0s) {
    table.fail("rate", "must be a number of requests per period", R"(write it like "10/s", "60/m" or "100/10s")");
  }
  return Rate{requests.value(), period.value()};
}

Tls read_tls(const TomlTable& parent) {
  const TomlTable table = parent.table("tls");
  table.allow({"ca", "cert", "key"});
  return {parent.has("tls"), read_secret_if_given(table, "ca", "ca.pem"),
          (table.has("key") ? read_secret : read_secret_if_given)(table, "cert", "client.pem"),
          read_secret_if_given(table, "key", "client.key")};
}

const ConnectionKind& kind_of(const std::string& name, const TomlTable& table, ConnectionKinds kinds) {
  std::erase_if(kinds, [](const ConnectionKind* kind) { return kind->names.key.empty(); });
  const auto is_it = [&](const ConnectionKind* kind) { return table.has(kind->names.key); };
  const bool clear = std::ranges::count_if(kinds, is_it) == 1;
  TomlTable::Names keys;
  TomlTable::Names allowed{"timeout", "concurrency", "rate"};
  for (const ConnectionKind* kind : kinds) {
    keys.push_back(kind->names.key);
    if (clear && !is_it(kind)) continue;
    allowed.push_back(kind->names.key);
    allowed.insert(allowed.end(), kind->names.connection.begin(), kind->names.connection.end());
  }
  table.allow(allowed);
  if (clear) return **std::ranges::find_if(kinds, is_it);
  throw Error(table.place(),
              fmt::format("the connection '{}' must have exactly one of `{}`", name, fmt::join(keys, "`, `")));
}

}  // namespace

Connection read_connection(const std::string& name, const TomlTable& table, const Project& project) {
  Connection connection{.name = name, .folder = project.folder(), .kind = &kind_of(name, table, project.kinds())};
  connection.kind->read(connection, table);
  connection.tls = read_tls(table);
  connection.timeout = table.duration("timeout").value_or(connection.timeout);
  if (connection.timeout <= 0s) table.fail("timeout", "must be longer than nothing");
  if (const auto given = table.integer("concurrency", 1, most_concurrent))
    connection.concurrency = static_cast<size_t>(*given);
  if (connection.traits.one_at_a_time) connection.concurrency = 1;
  connection.rate = read_rate(table);
  connection.idempotency_window = table.duration("idempotency_window");
  connection.lands_within = table.duration("lands_within").value_or(connection.lands_within);
  return connection;
}

}  // namespace settle
