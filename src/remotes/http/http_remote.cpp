#include "remotes/http/http_remote.h"

#include <algorithm>
#include <deque>

#include "base/strings.h"
#include "model/cell.h"
#include "remotes/http/composer.h"
#include "remotes/http/endpoint.h"
#include "remotes/http/rules.h"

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

/// Begins a remote id that is a string only so that it can hold the mark of a secret.
constexpr std::string_view was_unquoted = "[unquoted]";

class HttpRemote final : public Remote {
 public:
  HttpRemote(const Reconciler& reconciler, Transport& transport, Clock& clock)
      : reconciler_(reconciler), transport_(transport), clock_(clock) {
    for (const Op op : reconciler.ops()) {
      composers_.emplace_back(reconciler, reconciler.send(op), "POST");
      rules_.emplace_back(reconciler, op, scope_, transport.secrets());
    }
    puts_alike_ =
        !reconciler.send(Op::create).overridden && !reconciler.send(Op::update).overridden && !rules_.front().uses_op();
    if (!reconciler.probe) return;
    probe_send_ = {.request = reconciler.probe->request};
    probe_composer_.emplace(reconciler, probe_send_, "GET");
    probe_rules_.emplace(reconciler, probe_composer_->uses(Supplied::id) || probe_composer_->uses(Supplied::version),
                         scope_, transport.secrets());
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

  std::string objection(const Change& change) override {
    try {
      composer(change.op()).screen(change);
      return {};
    } catch (const Unfit& unfit) {
      return unfit.what();
    }
  }

  void batch_name(const Change& change, std::string& name) override {
    name.assign(1, name_of(puts_alike_ && is_put(change.op()) ? Op::create : change.op()).front());
    composer(change.op()).append_envelope(change, name);
  }

  size_t compose(std::span<const Change> changes, Request& request) override {
    const size_t taken = composer(changes.front().op()).compose(changes, request);
    transport_.secrets().redact(request.label = request.target);
    return taken;
  }

  void compose_probe(const Change& change, Request& request) override {
    probe_composer_.value().compose({&change, 1}, request);
    transport_.secrets().redact(request.label = request.target);
  }

  [[nodiscard]] ShownRequest show(const Request& request) const override {
    const Endpoint endpoint = Endpoint::shown(std::get<HttpSettings>(reconciler_.remote->settings));
    ShownRequest shown{std::string(Endpoint::method(request)), endpoint.url(request), {}, request.body};
    endpoint.headers(request, shown.headers);
    for (std::string& text : shown.headers) transport_.secrets().redact(text);
    for (std::string* text : {&shown.url, &shown.body}) transport_.secrets().redact(*text);
    return shown;
  }

  void judge(Request& request) override {
    Reply& reply = request.reply;
    transport_.secrets().reveal(reply.headers);
    transport_.secrets().reveal(reply.body);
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
    transport_.secrets().redact(reply.headers);
    transport_.secrets().redact(reply.body);
    for (Verdict& verdict : request.verdicts) {
      transport_.secrets().redact(verdict.detail);
      transport_.secrets().redact(verdict.remote_id);
      if (Secrets::has_mark(verdict.remote_id) && !verdict.remote_id.starts_with('"'))
        verdict.remote_id = json::quote(std::string(was_unquoted) + verdict.remote_id);
    }
  }

  void reveal(std::string& remote_id) const override {
    if (!Secrets::has_mark(remote_id)) return;
    if (std::string_view(remote_id).substr(1).starts_with(was_unquoted))
      remote_id = cell::plain(remote_id).substr(was_unquoted.size());
    transport_.secrets().reveal(remote_id);
  }
  std::string address() override { return transport_.address(); }
  void prepare(const Shape* /*shape*/) override { transport_.prepare(); }
  void reach() override { transport_.reach(); }
  void start(Request& request) override { transport_.start(request); }
  void abandon() noexcept override { transport_.abandon(); }

  void wait(Duration limit, std::vector<Request*>& finished) override {
    const size_t before = finished.size();
    transport_.wait(limit, finished);
    for (Request* request : std::span(finished).subspan(before)) judge(*request);
  }

 private:
  Composer& composer(Op op) {
    if (static_cast<size_t>(op) >= composers_.size()) throw Unfit("it is a delete, and `mode` is no longer \"mirror\"");
    return composers_[static_cast<size_t>(op)];
  }

  const Reconciler& reconciler_;
  Transport& transport_;
  Clock& clock_;
  ReplyScope scope_;
  std::deque<Composer> composers_;
  std::deque<Rules> rules_;
  bool puts_alike_ = false;
  Send probe_send_;
  std::optional<Composer> probe_composer_;
  std::optional<ProbeRules> probe_rules_;
};

}  // namespace

std::unique_ptr<Remote> http_remote(const Reconciler& reconciler, Transport& transport, Clock& clock) {
  return std::make_unique<HttpRemote>(reconciler, transport, clock);
}

}  // namespace settle
