#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/request.h"

namespace settle {

/// A batch is cut at this size, unless a setting gives another. A larger record still goes, alone.
constexpr size_t default_batch_bytes = size_t{4} << 20U;

/// A request as `plan --requests` shows it, with placeholders for secrets.
struct ShownRequest {
  std::string method;
  std::string url;
  std::vector<std::string> headers;
  std::string body;
};

/// The optional part of a codec that can ask a remote whether it has applied a change.
class Prober {
 public:
  /// Fills in `request` with that question. The codec judges the reply, as it does any other. Throws Unfit.
  virtual void compose_probe(const Change& change, Request& request) = 0;

 protected:
  virtual ~Prober() = default;
};

/// Turns one reconciler's changes into requests, and their replies into verdicts. A codec never talks to the remote
/// and never sees the ledger. A remote's failure is a verdict; only a mistake in the definition is an Error.
class Codec {
 public:
  virtual ~Codec() = default;

  /// Throws if the definition names a field that records of this shape lack.
  virtual void check_fields(const Shape& shape) const = 0;
  /// Throws if a rule would take a reply that says nothing for an acknowledgement.
  virtual void check_rules() {}
  /// Returns whether `screen` can object to any change with this operation.
  [[nodiscard]] virtual bool screens(Op /*op*/) const { return false; }
  /// Throws Unfit if the record alone shows that the change could not be sent.
  virtual void screen(const Change& /*change*/) {}

  /// Sets `name` to text that is equal for any two changes that can share a request. Throws Unfit.
  virtual void batch_name(const Change& change, std::string& name) = 0;
  /// Fills in `request` for as many of `changes` as fit, and returns how many. Throws Unfit if the first does not fit.
  virtual size_t compose(std::span<const Change> changes, Request& request) = 0;
  /// Null if the reconciler has no way to probe.
  virtual Prober* prober() { return nullptr; }

 private:
  // These three handle secrets, so they are reached only through Remote, which hides the secrets afterwards.
  friend class Remote;

  /// Reads the secrets that go into requests. Until it is called, placeholders stand for them.
  virtual void read_secrets() {}
  /// Describes a composed request to a person.
  virtual ShownRequest show(const Request& request) = 0;
  /// Sets the request's verdicts from its reply. The verdict of a member with no `set` does not matter.
  virtual void judge(Request& request) = 0;
};

}  // namespace settle
