#include "connectors/http/http_remote.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/strings.h"
#include "connectors/common/operations.h"
#include "connectors/http/composer.h"
#include "connectors/http/endpoint.h"
#include "connectors/http/rules.h"
#include "interfaces/remote.h"

namespace settle {
namespace {

/// What the ledger keeps of headers: valid text, and no cookie or token that the remote handed out.
std::string storable_headers(std::string_view lines) {
  std::string kept;
  for (const std::string_view line : split(lines, '\n')) {
    if (!trim(line).empty() && !is_credential(line.substr(0, line.find(':'))))
      kept.append(excerpt(line, line.size())) += '\n';
  }
  return kept;
}

/// What a probe's request asks after, going by what it names.
ProbeRules::Subject probe_subject(const Reconciler& reconciler, const Composer& probe) {
  if (probe.uses(Supplied::id) || probe.uses(Supplied::version)) return ProbeRules::Subject::version;
  // When a delete is accepted, the id of its task becomes the record's remote id.
  const auto& remove = reconciler.send_as<HttpSend>(Op::remove);
  const auto path_of = [](const Setting& request) {
    return request.text.substr(std::min(request.text.find('/'), request.text.size()));
  };
  const bool may_be_task = probe.uses(Supplied::remote_id) && !remove.otherwise.empty() &&
                           path_of(remove.request) != path_of(probe_of(reconciler).request);
  return may_be_task ? ProbeRules::Subject::record_or_task : ProbeRules::Subject::record;
}

class HttpCodec final : public Codec, private Prober {
 public:
  HttpCodec(const Reconciler& reconciler, Secrets& secrets, Clock& clock)
      : reconciler_(reconciler), secrets_(secrets), clock_(clock) {
    for (const Op op : reconciler.ops()) {
      composers_.emplace_back(reconciler, reconciler.send_as<HttpSend>(op), "POST");
      rules_.emplace_back(reconciler, op, scope_, secrets);
    }
    puts_alike_ =
        !reconciler.send(Op::create).overridden && !reconciler.send(Op::update).overridden && !rules_.front().uses_op();
    if (!reconciler.policy.can_probe) return;
    probe_send_.request = probe_of(reconciler).request;
    probe_composer_.emplace(reconciler, probe_send_, "GET");
    probe_rules_.emplace(reconciler, probe_subject(reconciler, *probe_composer_), scope_, secrets);
  }

  void check_fields(const Shape& shape) const override {
    for (const Composer& composer : composers_) composer.check_fields(shape);
    for (const Rules& rules : rules_) rules.check_fields(shape);
    if (probe_composer_) probe_composer_->check_fields(shape);
    if (probe_rules_) probe_rules_->check_fields(shape);
  }

  void check_rules() override {
    for (Rules& rules : rules_) rules.check_strictness();
    if (probe_rules_) probe_rules_->check_strictness();
  }

  [[nodiscard]] bool screens(Op op) const override { return composers_.at(static_cast<size_t>(op)).screens(); }

  void screen(const Change& change) override { composer(change.op()).screen(change); }

  void batch_name(const Change& change, std::string& name) override {
    name.assign(1, name_of(puts_alike_ && is_put(change.op()) ? Op::create : change.op()).front());
    composer(change.op()).append_envelope(change, name);
  }

  size_t compose(std::span<const Change> changes, Request& request) override {
    return compose_by(composer(changes.front().op()), changes, request);
  }

  Prober* prober() override { return probe_composer_ ? this : nullptr; }

  void compose_probe(const Change& change, Request& request) override {
    compose_by(probe_composer_.value(), {&change, 1}, request);
  }

 private:
  Composer& composer(Op op) { return composers_[index_of(reconciler_, op)]; }

  size_t compose_by(Composer& composer, std::span<const Change> changes, Request& request) {
    const size_t taken = composer.compose(changes, secret_cells_, request);
    request.label = composer.has_secrets() ? composer.target(changes.front(), {}) : request.target;
    secrets_.redact(request.label);
    return taken;
  }

  void read_secrets() override {
    std::vector<std::string> cells;
    for (const auto& [name, setting] : reconciler_.remote->settings_as<HttpSettings>().secrets) {
      const std::string value = secrets_.resolve(setting);
      if (value.empty()) throw Error(setting.place, fmt::format("the secret '{}' is empty", name));
      secrets_.remember(value);
      cells.push_back(json::quote(value));
    }
    secret_cells_ = std::move(cells);
  }

  ShownRequest show(const Request& request) override {
    Request bare{.idempotency_key = request.idempotency_key, .probe = request.probe};
    (request.probe ? probe_composer_.value() : composer(request.op)).compose_all(request.members, bare);
    const Endpoint endpoint = Endpoint::shown(*reconciler_.remote);
    ShownRequest shown{std::string(Endpoint::method(bare)), endpoint.url(bare), {}, std::move(bare.body)};
    endpoint.headers(bare, shown.headers);
    return shown;
  }

  void judge(Request& request) override {
    Reply& reply = request.reply;
    if (reply.status >= 300) request.retry_after = retry_after(reply, clock_.now());
    if (request.probe && probe_rules_) {
      probe_rules_->judge(request);
    } else if (!request.probe && static_cast<size_t>(request.op) < rules_.size()) {
      rules_[static_cast<size_t>(request.op)].judge(request);
    } else {
      request.verdicts = {{Outcome::in_doubt}};  // A stored reply, for which there is no longer a rule.
    }
    const auto any = [&](auto test) { return std::ranges::any_of(request.verdicts, test, &Verdict::outcome); };
    if (any([](Outcome outcome) { return outcome == Outcome::pause; }))
      request.retry_after = retry_after(reply, clock_.now());
    // Headers are kept only for judging a reply again.
    reply.headers =
        any([](Outcome outcome) { return outcome != Outcome::acknowledged; }) ? storable_headers(reply.headers) : "";
  }

  const Reconciler& reconciler_;
  Secrets& secrets_;
  Clock& clock_;
  std::vector<std::string> secret_cells_;
  ReplyScope scope_{reconciler_.needs};
  std::deque<Composer> composers_;
  std::deque<Rules> rules_;
  bool puts_alike_ = false;
  HttpSend probe_send_;
  std::optional<Composer> probe_composer_;
  std::optional<ProbeRules> probe_rules_;
};

}  // namespace

std::unique_ptr<Remote> http_remote(const Reconciler& reconciler, Transport& transport, Clock& clock) {
  return std::make_unique<Remote>(std::make_unique<HttpCodec>(reconciler, transport.secrets, clock), transport);
}

}  // namespace settle
