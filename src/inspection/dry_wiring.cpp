#include "inspection/dry_wiring.h"

#include <utility>

#include "base/json.h"
#include "inspection/check.h"
#include "ledger/ledger.h"

namespace settle {
namespace {

/// Composes as the real codec does, and takes every request for acknowledged.
class DryCodec final : public Codec {
 public:
  DryCodec(const Reconciler& reconciler, Remote& real) : reconciler_(reconciler), real_(real), codec_(real.codec()) {}

  void check_fields(const Shape& shape) const override { codec_.check_fields(shape); }
  [[nodiscard]] bool screens(Op op) const override { return codec_.screens(op); }
  void screen(const Change& change) override { codec_.screen(change); }
  void batch_name(const Change& change, std::string& name) override { codec_.batch_name(change, name); }
  size_t compose(std::span<const Change> changes, Request& request) override {
    return codec_.compose(changes, request);
  }
  Prober* prober() override { return codec_.prober(); }

 private:
  ShownRequest show(const Request& request) override { return real_.show(request); }

  void judge(Request& request) override {
    // A reply that is stored in the ledger is a real one, which edited rules are judging again.
    if (request.reply.kind == Reply::Kind::answered) return real_.judge(request);
    request.reply.kind = Reply::Kind::answered;
    for (const Change& member : request.members) {
      const bool is_new = member.op() == Op::create;
      request.verdicts.push_back({Outcome::acknowledged, {}, is_new ? json::quote("ID-OF-" + reconciler_.name) : ""});
    }
  }

  const Reconciler& reconciler_;
  Remote& real_;
  Codec& codec_;
};

class DryTransport final : public Transport, private Inspector {
 public:
  /// `known_address` stands in for the remote's if that takes a secret which is not at hand.
  DryTransport(std::unique_ptr<Remote> real, std::string known_address, bool offline,
               std::function<void(const ShownRequest&)> show)
      : Transport({}), real_(std::move(real)), address_(std::move(known_address)), show_(std::move(show)) {
    connected_ = !offline && unless_secret_is_missing([&] {
      address_ = real_->address();
      real_->prepare(nullptr);
    });
  }

  std::string address() override { return address_; }
  void prepare() override {}
  void reach() override {}
  Inspector* inspector() override { return connected_ && real_->inspector() != nullptr ? this : nullptr; }

  void start(Request& request) override {
    if (!request.is_repeat) request.idempotency_key = "[made when it is sent]";
    show_(real_->show(request));
    started_.push_back(&request);
  }
  void wait(Duration /*limit*/, std::vector<Request*>& finished) override {
    std::ranges::copy(std::exchange(started_, {}), std::back_inserter(finished));
  }
  void abandon() noexcept override { started_.clear(); }

 private:
  void check_fit(const Shape& shape) override { real_->prepare(&shape); }
  std::string look_at(const Record& record) override { return real_->inspector()->look_at(record); }

  std::unique_ptr<Remote> real_;
  std::string address_;
  std::function<void(const ShownRequest&)> show_;
  bool connected_ = false;
  std::vector<Request*> started_;
};

}  // namespace

std::unique_ptr<Source> DryWiring::source(const Environment& env, const Connection& connection) {
  // The views show the ledger as the dry run has left it so far. Uploads are only in the real ledger.
  return real_.wiring.source(connection.traits.reads_ledger ? env : real_, connection);
}

std::unique_ptr<Remote> DryWiring::remote(const Reconciler& reconciler) {
  std::unique_ptr<Remote> real = real_.wiring.remote(reconciler);
  auto codec = std::make_unique<DryCodec>(reconciler, *real);
  const std::string known = real_.ledger.reconciler(reconciler.name).usual_address();
  const auto show = [this, &reconciler](const ShownRequest& request) { show_(reconciler.name, request); };
  return std::make_unique<Remote>(
      std::move(codec),
      std::make_unique<DryTransport>(std::move(real), known.empty() ? "unknown" : known, offline_, show));
}

}  // namespace settle
