#pragma once

#include "interfaces/transport.h"
#include "support/traffic_checks.h"

namespace settle::test {

/// One worker's HTTP connection to the model remote, which gives every kind of reply at random.
///
/// - POST /TABLE and POST /TABLE/delete take a `SentRecord`, or an array of them. So do the same paths under /v2.
///   The reply is {"done": true, "results": [{"id", "ok", "remote_id"}]}.
/// - The same paths under /dry-run give that reply too, but apply nothing.
/// - GET /TABLE/KEY gives {"value", "item", "remote_id"}, or 404.
class ModelTransport final : public Transport {
 public:
  ModelTransport(ModelRemote& remote, TrafficChecks& checks, Clock& clock, Dice& dice, History& history)
      : Transport({}), remote_(remote), checks_(checks), clock_(clock), dice_(dice), history_(history) {}

  std::string address() override { return "model " + std::to_string(remote_.address()); }
  void prepare() override {}
  void reach() override {}
  void start(Request& request) override;
  void wait(Duration limit, std::vector<Request*>& finished) override;
  void abandon() noexcept override { in_flight_.clear(); }

  std::function<void(const Exchange&)> on_start = [](const Exchange&) {};
  /// Called each time that the worker waits for replies.
  std::function<void()> on_wait = [] {};
  bool instant = false;             ///< Replies take no time.
  bool rule_has_typo = false;       ///< settle understands no reply for now, and may judge it by any rule later.
  std::vector<Exchange> exchanges;  ///< Every request so far.

 private:
  Reply answer_probe(const Request& request, const SentRecord& asked);
  Reply answer(Exchange& exchange);
  Reply apply_each(Exchange& exchange);
  Reply accept(Exchange& exchange);
  Reply misbehave(Exchange& exchange);

  ModelRemote& remote_;
  TrafficChecks& checks_;
  Clock& clock_;
  Dice& dice_;
  History& history_;
  /// Each request with its place in `exchanges`, by when its reply comes.
  std::multimap<Duration, std::pair<Request*, size_t>> in_flight_;
  std::string remark_;  ///< For the history, what the reply under way says of each record.
};

}  // namespace settle::test
