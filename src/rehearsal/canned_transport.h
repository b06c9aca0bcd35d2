#pragma once

#include <deque>

#include "config/definitions.h"
#include "config/scenario.h"
#include "connectors/stand_ins.h"
#include "interfaces/remote.h"
#include "interfaces/transport.h"

namespace settle {

/// One request of a rehearsal, and what it got.
struct Exchange {
  std::string request;
  std::string reply;
  bool foreseen = true;  ///< Some canned reply was for it.
};

/// One step's canned replies, and the use that was made of them.
struct Script {
  explicit Script(std::span<const CannedReply> canned) : replies(canned), uses(canned.size()) {}

  std::span<const CannedReply> replies;
  std::vector<int64_t> uses;
  std::vector<Exchange> exchanges;
  std::optional<Error> mistake;  ///< In a reply, which is not the run's failure.
};

/// Answers one reconciler's requests from a script. Nothing leaves the process, and no secret is read.
class CannedTransport final : public Transport {
 public:
  CannedTransport(const Reconciler& reconciler, ReplyStyle style, Script& script, Clock& clock)
      : Transport({}), reconciler_(reconciler), style_(std::move(style)), script_(script), clock_(clock) {}

  /// Names the remote that uses this transport, because only that remote knows how to show a request.
  void serve(Remote& remote) { remote_ = &remote; }

  std::string address() override { return reconciler_.remote->name; }
  void prepare() override {}
  void reach() override {}
  void start(Request& request) override { started_.push_back(&request); }
  void wait(Duration limit, std::vector<Request*>& finished) override;
  void abandon() noexcept override { started_.clear(); }
  [[nodiscard]] bool is_real() const override { return false; }

 private:
  const CannedReply* choose(const std::string& request);
  Reply reply_by(const CannedReply& canned, const Request& request);
  [[nodiscard]] std::string render_body(const CannedReply& canned, const Request& request) const;

  const Reconciler& reconciler_;
  ReplyStyle style_;
  Script& script_;
  Clock& clock_;
  Remote* remote_ = nullptr;
  std::deque<Request*> started_;
};

}  // namespace settle
