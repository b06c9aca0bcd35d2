#include <fmt/format.h>

#include <algorithm>

#include "config/readers.h"

namespace settle {
namespace {

constexpr int64_t largest_batch = 100'000;

void apply(Send& send, Policy::PerOp& policy, const TomlTable& table) {
  send.read(table);
  send.batch = read_batch(table).value_or(send.batch);
  send.batch_given |= table.has("batch");
  policy.in_doubt = table.choice<DoubtPolicy>("in_doubt").value_or(policy.in_doubt);
  policy.ack_within = table.duration("ack_within").value_or(policy.ack_within);
}

void check_probe(const Reconciler& reconciler, const TomlTable& top) {
  if (top.has("probe") && !reconciler.policy.can_probe) top.fail("probe", "is only for HTTP remotes");
  for (const Op op : reconciler.ops()) {
    if (reconciler.policy.of(op).in_doubt == DoubtPolicy::probe && !reconciler.policy.can_probe) {
      throw Error(reconciler.send(op).place, R"(in_doubt = "probe" needs [probe])",
                  "add it, with `request`, `ack` and `absent`");
    }
  }
}

}  // namespace

std::optional<size_t> read_batch(const TomlTable& table) {
  const auto batch = table.integer("batch", 1, largest_batch);
  return batch ? std::optional(static_cast<size_t>(*batch)) : std::nullopt;
}

void read_operations(Reconciler& reconciler, const TomlTable& top, const TomlTable::Names& overridable,
                     const std::function<std::shared_ptr<Send>()>& make) {
  const TomlTable common = top.table("send");
  for (const Op op : sendable_ops) {
    const auto index = static_cast<size_t>(op);
    const TomlTable own = top.table(name_of(op));
    own.allow(overridable);
    const std::shared_ptr<Send> send = make();
    apply(*send, reconciler.policy.ops.at(index), common);
    send->make_way_for(own, reconciler);
    apply(*send, reconciler.policy.ops.at(index), own);
    send->overridden = !own.keys().empty();
    send->place = send->overridden ? own.place() : common.place();
    reconciler.sends.at(index) = send;
  }
}

bool delete_differs(const std::function<std::string(Op)>& templates_of) {
  // Left as [send] has it, a delete would be the very request that creates the record.
  const std::string templates = templates_of(Op::remove);
  return (templates != templates_of(Op::create) && templates != templates_of(Op::update)) ||
         lower(templates).find("@op") != std::string::npos;
}

void require_delete(const Reconciler& reconciler, const TomlTable& top, bool is_defined, std::string_view example) {
  if (is_defined || reconciler.policy.mode != Mode::mirror) return;
  top.fail("mode", "is \"mirror\", which needs [delete] to say how a record is deleted",
           fmt::format("add {}", example));
}

void read_sends(Reconciler& reconciler, const TomlTable& top, const ConnectionKinds& kinds) {
  const TomlTable common = top.table("send");
  const Connection* remote = reconciler.remote;
  if (remote != nullptr && !remote->traits.writable)
    common.fail("to", fmt::format("names '{}', which can only be read", remote->name));
  // Without `to`, a misspelt name is looked for among the settings of every kind, since it may be `to` itself.
  TomlTable::Names allowed{"to"};
  for (const ConnectionKind* kind : remote != nullptr ? ConnectionKinds{remote->kind} : kinds) {
    for (const std::string& name : kind->names.send) {
      if (std::ranges::count(allowed, name) == 0) allowed.push_back(name);
    }
  }
  common.allow(allowed);
  if (remote == nullptr) common.fail("to", "is missing in [send]", "name the connection to send to");
  remote->kind->read_sends(reconciler, top);
  check_probe(reconciler, top);
}

}  // namespace settle
