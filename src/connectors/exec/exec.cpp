#include "connectors/exec/exec.h"

#include "base/secrets.h"
#include "config/setting_readers.h"
#include "connectors/common/hide_secrets.h"

namespace settle {
namespace {

class ExecConnector final : public Connector {
 public:
  ExecConnector() : Connector({"exec", {"env", "lands_within"}, {"batch", "in_doubt", "ack_within"}}) {}

  void read(Connection& connection, const TomlTable& table) const override {
    ExecSettings exec{table.texts("exec"), read_named_secrets(table, "env")};
    if (exec.command.empty() || trim(exec.command.front().text).empty())
      table.fail("exec", "names no program", R"(write, for example, exec = ["python3", "send.py"])");
    for (const Setting& word : exec.command) Secrets::check(word);
    connection.settings = std::move(exec);
    connection.lands_within = usual_lands_within;
    connection.traits.writable = true;
  }

  void read_sends(Reconciler& reconciler, const TomlTable& top) const override {
    read_operations(reconciler, top, names.send, [] {
      auto send = std::make_shared<Send>();
      send->batch = 20'000;
      send->sends_remote_id = true;
      return send;
    });
  }

  [[nodiscard]] std::unique_ptr<Transport> shared_transport(const Connection& connection,
                                                            TokenStore& /*tokens*/) const override {
    return program_transport(connection);
  }

  [[nodiscard]] std::unique_ptr<Remote> remote(const Reconciler& reconciler, Transport* shared,
                                               Clock& clock) const override {
    return exec_remote(reconciler, *shared, clock);
  }

  [[nodiscard]] std::unique_ptr<Remote> stand_in(const Reconciler& reconciler, StandIns& stand_ins) const override {
    return stand_ins.with_canned_replies(reconciler, {.succeeds_by_default = true,
                                                      .usual_item = R"({"id": {{@id}}, "ok": true})",
                                                      .usual_body = "{{@items}}",
                                                      .syntax = Syntax::ndjson});
  }

  void hide_secrets(const Connection& connection, std::span<std::string* const> texts) const override {
    hide_secrets_of(*program_transport(connection), {}, texts);
  }
};

}  // namespace

const Connector& exec_connector() {
  static const ExecConnector connector;
  return connector;
}

}  // namespace settle
