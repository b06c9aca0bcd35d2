#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ledger/ledger.h"
#include "model/request.h"

namespace settle {

// What the server and the commands use of the connections whose other side calls settle.

/// Writes the replies to the pulls of one reconciler's records.
class PageWriter {
 public:
  virtual ~PageWriter() = default;

  /// Gives the address of the reconciler's remote, as its transport would.
  [[nodiscard]] virtual std::string address() const = 0;
  [[nodiscard]] virtual const std::string& content_type() const = 0;
  /// Throws if a template names a field that records of this shape lack.
  virtual void check_fields(const Shape& shape) const = 0;
  /// Adds a change to the page. Returns false, and adds nothing, if the page is large enough. Throws Unfit.
  virtual bool add(const Change& change) = 0;
  /// Gives the page with the changes that were added, and begins an empty one.
  virtual std::string take(bool more, int64_t leased, std::optional<Time> scanned_at) = 0;
};

/// A connection that clients upload to. Its records follow from the stored uploads and its settings alone.
class Inbox {
 public:
  virtual ~Inbox() = default;

  /// Gives the members that identify a record.
  [[nodiscard]] virtual const std::vector<std::string>& key() const = 0;
  /// Stores a body without reading it, and returns its upload. If the client has used the idempotency key before, it
  /// returns the earlier upload, whose digest may differ.
  virtual Upload store(Write& write, Upload upload, std::string_view body) = 0;
  /// Turns every body that the present settings have not read yet into records.
  virtual void catch_up(Write& write) = 0;
  /// Runs `work` while the ledger's records have caught up. Unless `may_write`, the ledger is left as it was.
  virtual void look(bool may_write, const std::function<void()>& work) = 0;
};

}  // namespace settle
