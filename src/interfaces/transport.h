#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/secrets.h"
#include "model/request.h"

namespace settle {

class Inspector;
class Undoer;

/// A transport gives up on a reply that is larger than this.
constexpr size_t max_reply_bytes = size_t{32} << 20U;

/// Carries requests to a remote and brings back the replies. It adds the connection's address and credentials. It
/// never repeats a request, and never sees the ledger. The reconcilers of one connection may share a transport, one
/// after another.
class Transport {
 public:
  explicit Transport(std::filesystem::path project_folder) : secrets(std::move(project_folder)) {}
  virtual ~Transport() = default;

  /// Gives a digest of where the remote is. The ledger stores it, to notice when the remote has moved.
  virtual std::string address() = 0;
  /// Reads the connection's secrets, and sends nothing. It may be called again. Throws Error.
  virtual void prepare() = 0;
  /// Throws Error unless the remote can be reached. It sends no record.
  virtual void reach() = 0;
  /// Begins to send a request, which must stay where it is until `wait` gives it back or `abandon` is called.
  virtual void start(Request& request) = 0;
  /// Waits at most `limit` for a request to finish, and appends those that have, each with its reply set. A failure
  /// to deliver is a reply too, of the kind `never_left` or `lost`.
  virtual void wait(Duration limit, std::vector<Request*>& finished) = 0;
  /// Lets go of every request that is under way. The remote may still apply them.
  virtual void abandon() noexcept = 0;

  /// Null if what this transport writes cannot be undone.
  virtual Undoer* undoer() { return nullptr; }
  /// Null if looking at the remote would take a request.
  virtual Inspector* inspector() { return nullptr; }
  /// False for a rehearsal's stand-in, for which no secret is read.
  [[nodiscard]] virtual bool is_real() const { return true; }

  /// Every secret that the transport or a codec has read for this connection, so that all of them can be hidden.
  Secrets secrets;
};

}  // namespace settle
