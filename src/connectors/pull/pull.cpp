#include "connectors/pull/pull.h"

#include "config/setting_readers.h"
#include "connectors/pull/pull_remote.h"
#include "connectors/pull/settings.h"
#include "connectors/pull/templated_pages.h"

namespace settle {
namespace {

class PullConnector final : public Connector {
 public:
  PullConnector() : Connector({"pull", {"lease"}, {"content_type", "item", "body"}}) {}

  void read(Connection& connection, const TomlTable& table) const override {
    if (!table.boolean("pull").value()) table.fail("pull", "can only be true");
    connection.settings = PullSettings{table.duration("lease").value_or(PullSettings().lease)};
    connection.traits.writable = true;
  }

  void read_sends(Reconciler& reconciler, const TomlTable& top) const override {
    read_operations(reconciler, top, {"item"}, [] { return std::make_shared<PullSend>(); });
    reconciler.policy.pulled = true;
    reconciler.policy.ops.fill({.ack_within = reconciler.remote->settings_as<PullSettings>().lease});
    const auto templates = [&](Op op) {
      const auto& send = reconciler.send_as<PullSend>(op);
      return send.item.text + '\n' + send.body.value_or(Setting{}).text;
    };
    // The usual item names the operation.
    require_delete(reconciler, top, reconciler.send_as<PullSend>(Op::remove).item.empty() || delete_differs(templates),
                   R"({{@op}} to `item`, or [delete] with an `item` of its own)");
  }

  [[nodiscard]] std::unique_ptr<Remote> remote(const Reconciler& reconciler, Transport* /*shared*/,
                                               Clock& /*clock*/) const override {
    return pull_remote(reconciler);
  }

  [[nodiscard]] std::unique_ptr<Remote> stand_in(const Reconciler& reconciler, StandIns& /*stand_ins*/) const override {
    return pull_remote(reconciler);
  }

  [[nodiscard]] std::unique_ptr<PageWriter> page_writer(const Reconciler& reconciler) const override {
    return std::make_unique<TemplatedPages>(reconciler);
  }
};

}  // namespace

void PullSend::read(const TomlTable& table) {
  table.override_text("content_type", content_type);
  table.override_text("item", item);
  if (table.has("body")) body = table.text("body");
}

const Connector& pull_connector() {
  static const PullConnector connector;
  return connector;
}

}  // namespace settle
