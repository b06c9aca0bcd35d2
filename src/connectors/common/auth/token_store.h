#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace settle {

/// Keeps rotated OAuth tokens between runs. They are kept apart from the ledger, which holds no secret.
class TokenStore {
 public:
  /// One entry, which no other thread or process has for as long as this lives. A failure is an Error.
  class Entry {
   public:
    virtual ~Entry() = default;
    /// Empty if nothing was saved yet.
    virtual std::string read() = 0;
    /// Replaces the entry durably, and either whole or not at all.
    virtual void write(std::string_view content) = 0;
  };

  virtual ~TokenStore() = default;
  /// Waits at most `patience` for the entry. Its `name` is letters and digits.
  virtual std::unique_ptr<Entry> lock(const std::string& name, Duration patience) = 0;
  virtual std::vector<std::string> names() = 0;
};

/// A file of mode 0600 for each entry, beside the ledger: `ledger.NAME.token`.
std::unique_ptr<TokenStore> token_files(std::function<std::filesystem::path()> ledger);

/// A store for a caller that never asks for a token.
inline std::unique_ptr<TokenStore> no_tokens() {
  return token_files([] { return std::filesystem::path(); });
}

/// A row for each entry, in the table `token` of a PostgreSQL ledger's schema.
std::unique_ptr<TokenStore> token_table(Setting url, std::filesystem::path project_folder, std::string schema);

}  // namespace settle
