#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "config/readers.h"

namespace settle {
namespace {

constexpr int64_t largest_batch = 100'000;

/// What `[send]` takes for one kind of remote.
struct Kind {
  TomlTable::Names settings;
  size_t batch;
  std::string_view delete_example;
};

const Kind& kind_of(RemoteKind kind) {
  static const std::array<Kind, 5> kinds{
      {{{"request", "headers", "content_type", "batch", "max_bytes", "atomic", "item", "body", "ack", "results",
         "batch_ack", "remote_id", "error", "otherwise", "in_doubt", "ack_within"},
        1,
        R"([delete] with, for example, request = "DELETE /orders/{{id}}")"},
       {{"table", "statement", "insert", "undo", "ack", "batch", "in_doubt"},
        1000,
        R"([delete] with, for example, statement = "DELETE FROM orders WHERE id = :id")"},
       {{"mail", "in_doubt"}, 1, "[delete.mail] with a `subject` of its own"},
       {{"batch", "in_doubt", "ack_within"}, 20'000, ""},
       {{"content_type", "item", "body"}, 100, R"({{@op}} to `item`, or [delete] with an `item` of its own)"}}};
  return kinds.at(static_cast<size_t>(kind));
}

/// Whether a request's path names one record, so that no two can share it.
bool names_a_record(const std::optional<Setting>& request, const Reconciler& reconciler) {
  std::string text = request ? lower(request->text) : "";
  std::erase(text, ' ');
  const auto has = [&](const std::string& name) { return text.find("{{" + lower(name) + "}}") != std::string::npos; };
  return has("@remote_id") || std::ranges::all_of(reconciler.key_columns(), has);
}

/// An override replaces the settings that it is an alternative to, too.
void drop_alternatives(Send& send, const TomlTable& table, const Reconciler& reconciler, bool http) {
  if (table.has("ack") || table.has("results") || table.has("batch_ack")) send.ack = send.results = send.batch_ack = {};
  if (table.has("table") || table.has("statement")) send.table = send.statement = {};
  const bool singly = table.has("ack") || names_a_record(table.text("request"), reconciler);
  if (http && send.batch > 1 && table.integer("batch", 1, largest_batch).value_or(singly ? 1 : 0) == 1) {
    send.batch = 1;
    send.body.reset();
    send.item = {};
  }
}

void apply(Mail& mail, const TomlTable& table) {
  table.allow({"to", "subject", "text", "html", "cc", "bcc", "reply_to", "from"});
  for (const auto& [key, member] : {std::pair{"from", &Mail::from},
                                    {"to", &Mail::to},
                                    {"cc", &Mail::cc},
                                    {"bcc", &Mail::bcc},
                                    {"reply_to", &Mail::reply_to}}) {
    if (!table.has(key)) continue;
    Setting& list = (mail.*member = {"", table.place(key)});
    for (const Setting& one : table.texts(key)) list.text.append(list.empty() ? "" : ", ").append(one.text);
  }
  // An override's text must not go out beside the common HTML, which mail readers would show instead.
  if (table.has("text")) mail.html = {};
  for (const auto& [key, member] :
       {std::pair{"subject", &Mail::subject}, {"text", &Mail::text}, {"html", &Mail::html}}) {
    if (const auto given = table.text(key)) mail.*member = *given;
  }
}

void apply(Send& send, Policy::PerOp& policy, const TomlTable& table) {
  apply(send.mail, table.table("mail"));
  for (const auto& [key, member] : {std::pair{"request", &Send::request},
                                    {"content_type", &Send::content_type},
                                    {"item", &Send::item},
                                    {"ack", &Send::ack},
                                    {"results", &Send::results},
                                    {"batch_ack", &Send::batch_ack},
                                    {"remote_id", &Send::remote_id},
                                    {"error", &Send::error},
                                    {"otherwise", &Send::otherwise},
                                    {"table", &Send::table},
                                    {"statement", &Send::statement}}) {
    if (const auto given = table.text(key)) send.*member = *given;
  }
  if (table.has("body")) send.body = table.text("body");
  for (auto& header : table.headers("headers")) {
    std::erase_if(send.headers, [&](const auto& earlier) { return same_name(earlier.first, header.first); });
    send.headers.push_back(std::move(header));
  }
  if (const auto batch = table.integer("batch", 1, largest_batch)) send.batch = static_cast<size_t>(*batch);
  send.batch_given |= table.has("batch");
  if (table.has("max_bytes")) send.max_bytes = table.size("max_bytes");
  send.atomic = table.boolean("atomic").value_or(send.atomic);
  send.insert = table.boolean("insert").value_or(send.insert);
  send.undo = table.boolean("undo").value_or(send.undo);
  policy.in_doubt = table.choice<DoubtPolicy>("in_doubt").value_or(policy.in_doubt);
  policy.ack_within = table.duration("ack_within").value_or(policy.ack_within);
}

void check_http(const Send& send, const HttpSettings& connection) {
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

void check_sql(const Send& send) {
  if (send.table.empty() == send.statement.empty()) {
    throw Error(send.place, "a SQL remote takes exactly one of `table` and `statement`");
  }
}

void check_mail(const Send& send, const MailSettings& connection) {
  const auto need = [&](bool given, std::string_view key, std::string_view example) {
    if (given) return;
    throw Error(send.place, fmt::format("`{}` is missing in [send.mail]", key), fmt::format("add {}", example));
  };
  need(!send.mail.to.empty(), "to", R"(to = "{{email}}", for example)");
  need(!send.mail.subject.empty(), "subject", "it");
  need(!send.mail.text.empty() || !send.mail.html.empty(), "text", "it, and `html` too if you like");
  need(!send.mail.from.empty() || !connection.from.empty(), "from", "it there, or to the connection");
}

void check_send(const Send& send, const Connection& remote) {
  if (remote.remote_kind == RemoteKind::http) check_http(send, std::get<HttpSettings>(remote.settings));
  if (remote.remote_kind == RemoteKind::sql) check_sql(send);
  if (remote.remote_kind == RemoteKind::mail) check_mail(send, std::get<MailSettings>(remote.settings));
}

/// Everything that makes up a request.
std::string templates_of(const Send& send) {
  std::string text =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", send.request.text, send.item.text, send.body.value_or(Setting{}).text,
                  send.mail.subject.text, send.mail.text.text, send.mail.html.text);
  for (const auto& [name, value] : send.headers) text.append(name).append(value.text);
  return text;
}

void check_delete(const Reconciler& reconciler, const TomlTable& top, RemoteKind kind) {
  const Send& send = reconciler.send(Op::remove);
  if (reconciler.policy.mode != Mode::mirror || kind == RemoteKind::exec ||
      (kind == RemoteKind::pull && send.item.empty()))
    return;
  // Left as [send] has it, a delete would be the very request that creates the record.
  const std::string templates = templates_of(send);
  const bool differs = (templates != templates_of(reconciler.send(Op::create)) &&
                        templates != templates_of(reconciler.send(Op::update))) ||
                       lower(templates).find("@op") != std::string::npos;
  if (kind == RemoteKind::sql ? top.table("delete").has("statement") || !send.table.empty()
                              : (send.overridden || kind == RemoteKind::pull) && differs)
    return;
  top.fail("mode", "is \"mirror\", which needs [delete] to say how a record is deleted",
           fmt::format("add {}", kind_of(kind).delete_example));
}

void read_probe(Reconciler& reconciler, const TomlTable& top, bool http) {
  if (top.has("probe")) {
    const TomlTable probe = top.table("probe");
    if (!http) top.fail("probe", "is only for HTTP remotes");
    probe.allow({"request", "ack", "absent", "remote_id"});
    reconciler.probe = Probe{probe.required("request", "GET /orders/{{id}}"), probe.required("ack", "@status = 200"),
                             probe.text("absent").value_or(Setting{}), probe.text("remote_id").value_or(Setting{})};
  }
  reconciler.policy.can_probe = reconciler.probe.has_value();
  for (const Op op : reconciler.ops()) {
    if (reconciler.policy.of(op).in_doubt == DoubtPolicy::probe && !reconciler.probe) {
      throw Error(reconciler.send(op).place, R"(in_doubt = "probe" needs [probe])",
                  "add it, with `request`, `ack` and `absent`");
    }
  }
}

}  // namespace

void read_sends(Reconciler& reconciler, const TomlTable& top) {
  const TomlTable common = top.table("send");
  TomlTable::Names with_to{"to"};
  for (const RemoteKind kind :
       {RemoteKind::http, RemoteKind::sql, RemoteKind::mail, RemoteKind::exec, RemoteKind::pull}) {
    if (reconciler.remote == nullptr || reconciler.remote->remote_kind == kind)
      std::ranges::copy(kind_of(kind).settings, std::back_inserter(with_to));
  }
  if (reconciler.remote != nullptr && !reconciler.remote->remote_kind)
    common.fail("to", fmt::format("names '{}', which can only be read", reconciler.remote->name));
  common.allow(with_to);
  if (reconciler.remote == nullptr) common.fail("to", "is missing in [send]", "name the connection to send to");

  const RemoteKind kind = reconciler.remote->remote_kind.value();
  for (const Op op : sendable_ops) {
    const auto index = static_cast<size_t>(op);
    const TomlTable own = top.table(name_of(op));
    own.allow(kind == RemoteKind::pull ? TomlTable::Names{"item"} : kind_of(kind).settings);
    Send& send = reconciler.sends.at(index);
    send.batch = kind_of(kind).batch;
    apply(send, reconciler.policy.ops.at(index), common);
    drop_alternatives(send, own, reconciler, kind == RemoteKind::http);
    apply(send, reconciler.policy.ops.at(index), own);
    const std::string text =
        send.request.text + send.item.text + send.body.value_or(Setting{}).text + send.statement.text;
    send.sends_remote_id =
        kind == RemoteKind::exec || kind == RemoteKind::pull || lower(text).find("@remote_id") != std::string::npos;
    send.expects_remote_id = !send.remote_id.empty();
    send.overridden = !own.keys().empty();
    send.place = send.overridden ? own.place() : common.place();
  }
  if (const auto* pull = std::get_if<PullSettings>(&reconciler.remote->settings)) {
    reconciler.policy.pulled = true;
    reconciler.policy.ops.fill({.ack_within = pull->lease});
  }
  for (const Op op : reconciler.ops()) check_send(reconciler.send(op), *reconciler.remote);
  check_delete(reconciler, top, kind);
  read_probe(reconciler, top, kind == RemoteKind::http);
}

}  // namespace settle
