#include "connectors/http/http.h"

#include <fmt/format.h>

#include "config/setting_readers.h"
#include "connectors/common/hide_secrets.h"
#include "connectors/http/curl_transport.h"
#include "connectors/http/http_remote.h"
#include "connectors/http/settings.h"

namespace settle {
namespace {

class HttpConnector final : public Connector {
 public:
  HttpConnector()
      : Connector({"http",
                   {"auth", "headers", "secrets", "sign", "tls", "tables", "idempotency_header", "idempotency_window",
                    "lands_within"},
                   {"request", "headers", "content_type", "batch", "max_bytes", "atomic", "item", "body", "ack",
                    "results", "batch_ack", "remote_id", "error", "otherwise", "in_doubt", "ack_within"}}) {}

  void read(Connection& connection, const TomlTable& table) const override {
    HttpSettings http = read_http_settings(table);
    connection.traits = {.readable = !http.tables.empty(),
                         .writable = true,
                         .distant = true,
                         .pages_may_shift = true,
                         .how_to_read = fmt::format("say how in [connections.{}.tables.NAME]", connection.name)};
    connection.settings = std::move(http);
    connection.auth = read_auth(table, false);
    connection.concurrency = 8;
    connection.lands_within = usual_lands_within;
  }

  void read_sends(Reconciler& reconciler, const TomlTable& top) const override { read_http_sends(reconciler, top); }

  [[nodiscard]] std::unique_ptr<Source> source(const Environment& /*env*/, const Connection& connection,
                                               const SourceOptions& options) const override {
    return http_source(connection, options.tokens);
  }

  [[nodiscard]] FixtureStyle fixture_style(const Connection& connection) const override {
    const auto& tables = connection.settings_as<HttpSettings>().tables;
    return {.tables = {tables.begin(), tables.end()}};
  }

  [[nodiscard]] std::unique_ptr<Transport> shared_transport(const Connection& connection,
                                                            TokenStore& tokens) const override {
    return curl_transport(connection, tokens);
  }

  [[nodiscard]] std::unique_ptr<Remote> remote(const Reconciler& reconciler, Transport* shared,
                                               Clock& clock) const override {
    return http_remote(reconciler, *shared, clock);
  }

  [[nodiscard]] std::unique_ptr<Remote> stand_in(const Reconciler& reconciler, StandIns& stand_ins) const override {
    // There is no telling what success looks like, so every request needs a canned reply.
    return stand_ins.with_canned_replies(reconciler, {.usual_status = 200, .has_headers = true});
  }

  void hide_secrets(const Connection& connection, std::span<std::string* const> texts) const override {
    if (texts.empty()) return;
    const auto tokens = no_tokens();
    hide_secrets_of(*curl_transport(connection, *tokens), connection.settings_as<HttpSettings>().secrets, texts);
  }
};

}  // namespace

const Connector& http_connector() {
  static const HttpConnector connector;
  return connector;
}

}  // namespace settle
