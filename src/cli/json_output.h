#pragma once

#include <string>
#include <vector>

#include "engine/run.h"

namespace settle {

/// A JSON object for output, built in order. Records are set in as text, so that they keep every digit.
class JsonObject {
 public:
  JsonObject& raw(std::string_view name, std::string_view json);
  JsonObject& text(std::string_view name, std::string_view value);
  /// Null if `value` is empty.
  JsonObject& text_or_null(std::string_view name, std::string_view value);
  JsonObject& texts(std::string_view name, const std::vector<std::string>& values);
  JsonObject& number(std::string_view name, int64_t value) { return raw(name, std::to_string(value)); }
  JsonObject& flag(std::string_view name, bool value) { return raw(name, value ? "true" : "false"); }
  JsonObject& object(std::string_view name, const JsonObject& value) { return raw(name, value.str()); }
  JsonObject& objects(std::string_view name, const std::vector<JsonObject>& values);

  [[nodiscard]] std::string str() const { return unclosed() + "}"; }
  [[nodiscard]] std::string line() const { return str() + "\n"; }
  /// Up to the opening bracket of a last member, a list too long to hold. `]}` closes it.
  [[nodiscard]] std::string up_to_list(std::string_view name) const {
    return JsonObject(*this).raw(name, "[").unclosed();
  }

 private:
  [[nodiscard]] std::string unclosed() const { return "{" + members_; }
  std::string members_;
};

JsonObject to_json(const Counts& counts, JsonObject object = {});
/// Adds `open` and `causes`.
JsonObject to_json(const Status& status, JsonObject object);
JsonObject to_json(const Report& report);
/// The key's columns with their values in `record`.
JsonObject key_json(const Reconciler& reconciler, const Record& record);

}  // namespace settle
