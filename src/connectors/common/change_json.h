#pragma once

#include "config/definitions.h"
#include "model/request.h"

namespace settle {

/// A change as programs and consumers get it: `id`, `op`, `key`, `version`, `record`, `remote_id` and any `needs`.
class ChangeJson {
 public:
  explicit ChangeJson(const Reconciler& reconciler);
  /// Throws Unfit.
  void append(const Change& change, std::string& out);

 private:
  FieldReader key_;
  std::vector<std::string> key_prefixes_;
  std::vector<std::string> need_names_;
  std::string scratch_;
};

}  // namespace settle
