#include "connectors/pull/pull_remote.h"

#include "connectors/pull/templated_pages.h"

namespace settle {
namespace {

class PullCodec final : public Codec {
 public:
  explicit PullCodec(const Reconciler& reconciler) : reconciler_(reconciler), writer_(reconciler) {}

  void check_fields(const Shape& shape) const override { writer_.check_fields(shape); }
  void batch_name(const Change& /*change*/, std::string& name) override { name.clear(); }

  size_t compose(std::span<const Change> changes, Request& request) override {
    size_t taken = 0;
    try {
      while (taken < changes.size() && writer_.add(changes[taken])) ++taken;
    } catch (const Unfit&) {
      if (taken == 0) throw;
    }
    request.body = writer_.take(false, 0, {});
    return taken;
  }

  ShownRequest show(const Request& request) override {
    return {"REPLY TO", "GET /pull/" + reconciler_.name, {"Content-Type: " + writer_.content_type()}, request.body};
  }

  /// Replies that were stored while it was pushed say nothing to a consumer.
  void judge(Request& request) override { request.verdicts = {{Outcome::in_doubt}}; }

 private:
  const Reconciler& reconciler_;
  TemplatedPages writer_;
};

/// Carries nothing, since the consumer comes for its records.
class NoTransport final : public Transport {
 public:
  explicit NoTransport(const Reconciler& reconciler) : Transport({}), reconciler_(reconciler) {}

  std::string address() override { return pull_address(reconciler_); }
  void prepare() override {}
  void reach() override {}
  void start(Request& /*request*/) override { require(false, "nothing is sent to a remote that pulls"); }
  void wait(Duration /*limit*/, std::vector<Request*>& /*finished*/) override {}
  void abandon() noexcept override {}

 private:
  const Reconciler& reconciler_;
};

}  // namespace

std::string pull_address(const Reconciler& reconciler) { return secret_digest("pull " + reconciler.remote->name); }

std::unique_ptr<Remote> pull_remote(const Reconciler& reconciler) {
  return std::make_unique<Remote>(std::make_unique<PullCodec>(reconciler), std::make_unique<NoTransport>(reconciler));
}

}  // namespace settle
