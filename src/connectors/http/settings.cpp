#include "connectors/http/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "config/setting_readers.h"

namespace settle {
namespace {

std::vector<PagedTable> read_paged_tables(const TomlTable& tables) {
  std::vector<PagedTable> paged;
  for (const std::string& name : tables.keys()) {
    const TomlTable table = tables.table(name);
    table.allow({"request", "ok", "rows", "next", "total", "types", "date_order"});
    paged.push_back({read_table(name, table), table.required("request", "GET /items"),
                     table.required("ok", "@status = 200 AND json_type(@json, '$.items') = 'array'"),
                     table.required("rows", "@json -> 'items'"), table.text("next").value_or(Setting{}),
                     table.text("total").value_or(Setting{})});
    Secrets::check(paged.back().request);
  }
  return paged;
}

/// Whether a request's path names one record, so that no two can share it.
bool names_a_record(const std::optional<Setting>& request, const Reconciler& reconciler) {
  std::string text = request ? lower(request->text) : "";
  std::erase(text, ' ');
  const auto has = [&](const std::string& name) { return text.find("{{" + lower(name) + "}}") != std::string::npos; };
  return has("@remote_id") || std::ranges::all_of(reconciler.key_columns(), has);
}

void check_send(const HttpSend& send, const HttpSettings& connection) {
  for (const auto& [name, value] : send.headers) {
    if (same_name(name, connection.idempotency_header)) {
      throw Error(value.place,
                  fmt::format("settle sets the header {} itself, so that one key never goes with two bodies", name),
                  R"(to set your own, give the connection idempotency_header = "")");
    }
    if (Secrets::has_placeholder(value))
      throw Error(value.place, "${…} works only in settle.toml", "move this header to the connection");
  }
  const auto rules =
      std::ranges::count(std::array{send.ack.empty(), send.results.empty(), send.batch_ack.empty()}, false);
  if (rules == 0) {
    throw Error(send.place, "nothing says what an acknowledgement is, and a status of 200 alone is not taken for one",
                send.batch > 1 ? "add `results`, a query with a row for each record, or `batch_ack`"
                               : R"(add, for example, ack = "@status = 200 AND @json ->> 'ok'")");
  }
  if (rules > 1)
    throw Error(send.place, "only one of `ack`, `results` and `batch_ack` can say what an acknowledgement is");
  if (send.batch > 1 && !send.ack.empty()) {
    throw Error(send.ack.place, "`ack` cannot judge a batch, because one flat success can hide skipped records",
                "use `results`, a query with a row for each record, or `batch_ack` if the remote says no more");
  }
}

/// Gives all the text that makes up a request.
std::string templates_of(const HttpSend& send) {
  std::string text = fmt::format("{}\n{}\n{}\n", send.request.text, send.item.text, send.body.value_or(Setting{}).text);
  for (const auto& [name, value] : send.headers) text.append(name).append(value.text);
  return text;
}

Probe read_probe(const TomlTable& probe) {
  probe.allow({"request", "ack", "absent", "delete_ack", "remote_id"});
  return {probe.required("request", "GET /orders/{{id}}"), probe.required("ack", "@status = 200"),
          probe.text("absent").value_or(Setting{}), probe.text("delete_ack").value_or(Setting{}),
          probe.text("remote_id").value_or(Setting{})};
}

}  // namespace

HttpSettings read_http_settings(const TomlTable& table) {
  HttpSettings http{read_url(table, "http", "http", "https://example.com/api"), table.headers("headers"),
                    read_named_secrets(table, "secrets"), table.texts("sign")};
  for (const auto& [name, value] : http.headers) Secrets::check(value);
  for (const Setting& key : http.sign) Secrets::check(key);
  if (const auto header = table.text("idempotency_header")) {
    if (!header->empty() && !is_header_name(header->text)) table.fail("idempotency_header", "is not a header name");
    http.idempotency_header = header->text;
  }
  http.tables = read_paged_tables(table.table("tables"));
  return http;
}

void HttpSend::read(const TomlTable& table) {
  for (const auto& [key, setting] : {std::pair{"request", &request},
                                     {"content_type", &content_type},
                                     {"item", &item},
                                     {"ack", &ack},
                                     {"results", &results},
                                     {"batch_ack", &batch_ack},
                                     {"remote_id", &remote_id},
                                     {"error", &error},
                                     {"otherwise", &otherwise}})
    table.override_text(key, *setting);
  if (table.has("body")) body = table.text("body");
  for (auto& header : table.headers("headers")) {
    std::erase_if(headers, [&](const auto& earlier) { return same_name(earlier.first, header.first); });
    headers.push_back(std::move(header));
  }
  if (table.has("max_bytes")) max_bytes = table.size("max_bytes");
  atomic = table.boolean("atomic").value_or(atomic);
  sends_remote_id =
      lower(request.text + item.text + body.value_or(Setting{}).text).find("@remote_id") != std::string::npos;
  sends_parents_id = lower(templates_of(*this)).find("@needs") != std::string::npos;
  expects_remote_id = !remote_id.empty();
}

void HttpSend::make_way_for(const TomlTable& overrides, const Reconciler& reconciler) {
  if (overrides.has("ack") || overrides.has("results") || overrides.has("batch_ack")) ack = results = batch_ack = {};
  const bool singly = overrides.has("ack") || names_a_record(overrides.text("request"), reconciler);
  if (batch > 1 && read_batch(overrides).value_or(singly ? 1 : 0) == 1) {
    batch = 1;
    body.reset();
    item = {};
  }
}

void read_http_sends(Reconciler& reconciler, const TomlTable& top) {
  read_operations(reconciler, top, reconciler.remote->kind->names.send, [] { return std::make_shared<HttpSend>(); });
  for (const Op op : reconciler.ops())
    check_send(reconciler.send_as<HttpSend>(op), reconciler.remote->settings_as<HttpSettings>());
  const auto templates = [&](Op op) { return templates_of(reconciler.send_as<HttpSend>(op)); };
  require_delete(reconciler, top, reconciler.send(Op::remove).overridden && delete_differs(templates),
                 R"([delete] with, for example, request = "DELETE /orders/{{id}}")");
  reconciler.policy.delete_route = digest_of("route " + reconciler.send_as<HttpSend>(Op::remove).request.text);
  if (!top.has("probe")) return;
  reconciler.probe = read_probe(top.table("probe"));
  reconciler.policy.can_probe = true;
}

}  // namespace settle
