#pragma once

#include <memory>

#include "interfaces/codec.h"
#include "interfaces/inspector.h"
#include "interfaces/transport.h"
#include "interfaces/undo.h"

namespace settle {

/// The other system, as one reconciler speaks to it: a codec paired with a transport. Whatever passes through here on
/// its way to the ledger or to a person has the connection's secrets hidden, so no connector needs to hide them.
class Remote final {
 public:
  /// The transport is shared with other reconcilers, and must outlive the remote.
  Remote(std::unique_ptr<Codec> codec, Transport& transport) : transport_(transport), codec_(std::move(codec)) {}
  Remote(std::unique_ptr<Codec> codec, std::unique_ptr<Transport> transport)
      : own_transport_(std::move(transport)), transport_(*own_transport_), codec_(std::move(codec)) {}

  /// Checks the definition and composes requests, for which it needs neither the remote nor a secret.
  [[nodiscard]] Codec& codec() const { return *codec_; }
  // Each optional part is null if this remote lacks it.
  [[nodiscard]] Prober* prober() const { return codec_->prober(); }
  [[nodiscard]] Undoer* undoer() const { return transport_.undoer(); }
  [[nodiscard]] Inspector* inspector() const { return transport_.inspector(); }

  /// Reads the secrets. Given a shape, it also checks that such records fit, if that takes no request. Throws Error.
  void prepare(const Shape* shape);
  /// Describes a composed request to a person.
  ShownRequest show(const Request& request);
  /// Sets the verdicts from the reply, which may be a stored one, and hides any secret in both.
  void judge(Request& request);
  /// Puts back any secret that `judge` hid in a remote id. Any thread may call it, after `prepare`.
  void reveal(std::string& remote_id) const;

  // These keep the contracts of Transport, except that `wait` gives its requests back judged.
  std::string address() { return transport_.address(); }
  void reach() { transport_.reach(); }
  void start(Request& request) { transport_.start(request); }
  void wait(Duration limit, std::vector<Request*>& finished);
  void abandon() noexcept { transport_.abandon(); }

 private:
  std::unique_ptr<Transport> own_transport_;
  Transport& transport_;
  std::unique_ptr<Codec> codec_;  ///< Declared last, because it may use the transport's secrets.
};

}  // namespace settle
