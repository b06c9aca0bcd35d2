#pragma once

#include "support/scratch.h"

namespace settle::test {

/// The definition of a simulated project. It has the reconciler `items`, on the table
/// `items (id, value, updated_at, gone)`. With `children` it also has `parts`, whose table has one more column, `item`:
/// the key of the item that the part needs.
struct WorldSettings {
  std::string mode = "upsert";
  std::string in_doubt = "resend";
  int batch = 1;
  int concurrency = 2;
  int attempts = 12;
  bool atomic = false;
  bool watermark = true;
  bool lingers = false;
  bool probe = true;
  bool pulled = false;
  bool children = false;
  std::string keep_history = "90d";
  std::string filter = "1";    ///< In the WHERE of the query for items.
  std::string extra;           ///< More columns, after a comma.
  std::string template_note;   ///< A constant in each record that is sent.
  std::string path_prefix;     ///< Before the path of each request that writes.
  bool flat_rule = false;      ///< `batch_ack` in place of `results`. It gives no remote ids, so parents cannot use it.
  bool rule_has_typo = false;  ///< So that no reply acknowledges anything.
  std::string more;            ///< Top-level settings.

  [[nodiscard]] Strings reconcilers() const { return children ? Strings{"items", "parts"} : Strings{"items"}; }
  /// Whether `more` turns on `keep_unsent`.
  [[nodiscard]] bool keeps_unsent() const { return more == "keep_unsent = true"; }
  /// One line for a history.
  [[nodiscard]] std::string summary() const;
  /// Writes settle.toml and the reconcilers' files. `address` is the number of the remote's address.
  void write(const Scratch& home, int address) const;
};

}  // namespace settle::test
