#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/change.h"
#include "model/outcome.h"
#include "model/record.h"

namespace settle {

/// Changes that were found together.
struct ChangeSet {
  IdRange ids;
  RunId run = 0;
  Time found_at;
  int64_t nonce = 0;
  Shape shape;  ///< Of the payloads that these changes brought.
};

/// A record's key and content, as one change brought them.
struct Payload {
  std::string_view key;
  Record record;
  std::shared_ptr<const std::string> page;  ///< Keeps the views alive.
};

/// An open change with all that is needed to send it.
struct Change {
  OpenChange open;
  Payload payload;                 ///< Of `open.sending()`.
  const ChangeSet* set = nullptr;  ///< Of `open.sending()`.
  std::string remote_id;           ///< A cell, or empty.
  std::vector<std::string> needs;  ///< The remote id of each record that it needs, likewise.

  [[nodiscard]] Op op() const { return open.sending().op; }
  /// `@id`: the same for every request that carries this version.
  [[nodiscard]] std::string delivery_id() const { return unique_name(set->nonce, open.sending().id); }
};

/// A record that cannot be sent as the definition asks, even when escaped.
struct Unfit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Reply {
  enum class Kind {
    never_left,  ///< The remote cannot have seen the request.
    lost,        ///< It may have, but no whole answer came.
    answered,
  };

  Kind kind = Kind::lost;
  int status = 0;
  std::string headers;  ///< "Name: value" lines.
  std::string body;     ///< The answer, or what went wrong.
};

/// One call to a remote, from its intent to its verdicts.
struct Request {
  RequestId id = 0;
  RunId run = 0;
  std::string idempotency_key;
  Op op = Op::create;  ///< Of its first member. Creates and updates travel together only if nothing tells them apart.
  bool probe = false;
  bool is_repeat = false;  ///< It has the idempotency key of an earlier request.
  std::vector<Change> members;

  // As the remote composes it. The connection's own settings are added on the way out.
  std::string target;  ///< "PUT /orders/7", or a statement.
  std::string url;     ///< All of it, where a reply named it.
  std::vector<std::string> headers;
  std::string body;
  Digest digest = 0;  ///< Of those three.
  std::string label;  ///< The target without any secret, for the ledger.

  Time sent_at;
  Duration connecting{};  ///< How long after `sent_at` it really left.
  Time answered_at;
  Reply reply;
  std::vector<Verdict> verdicts;  ///< One for each member, or one for them all.
  Rule rule = Rule::unknown;      ///< Which rule gave the verdicts, for a remote that has rules.
  std::optional<Duration> retry_after;
  std::string warning;  ///< What a person should hear of, although it was acknowledged.

  /// A request that met only a stale token or connection was not applied, and goes once more, at once.
  enum class Again : uint8_t { no, wanted, done };
  Again again = Again::no;

  [[nodiscard]] const Verdict& verdict(size_t member) const { return verdicts[verdicts.size() == 1 ? 0 : member]; }
};

}  // namespace settle
