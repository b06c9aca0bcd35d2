#include "support/sent_record.h"

#include <fmt/format.h>

namespace settle::test {
namespace {

/// The value of a member, without any quotes. `name` has its own quotes and colon.
std::string member(std::string_view object, std::string_view name) {
  const size_t place = object.find(name);
  if (place == std::string_view::npos) return "null";
  std::string_view value = object.substr(place + name.size());
  value = value.substr(0, value.find_first_of(",}"));
  return std::string(value.starts_with('"') ? value.substr(1, value.size() - 2) : value);
}

}  // namespace

std::string SentRecord::label() const {
  std::string text = fmt::format("{}/{} v{} {}", table, key, version, op);
  if (!deletes()) text += " " + value;
  if (parent != "null") text += fmt::format(" under items/{} #{}", item, parent);
  return text;
}

std::vector<SentRecord> read_records(std::string_view body) {
  std::vector<SentRecord> records;
  for (size_t start = body.find('{'); start != std::string_view::npos; start = body.find('{', start + 1)) {
    const std::string_view object = body.substr(start, body.find('}', start) - start);
    records.push_back({member(object, R"("id":)"), member(object, R"("table":)"), member(object, R"("key":)"),
                       member(object, R"("op":)"), std::stoll(member(object, R"("version":)")),
                       member(object, R"("value":)"), member(object, R"("item":)"), member(object, R"("parent":)"),
                       member(object, R"("note":)")});
  }
  return records;
}

std::string labels_of(const std::vector<SentRecord>& records) {
  std::string text;
  for (const SentRecord& record : records) text.append(text.empty() ? "" : ", ").append(record.label());
  return text;
}

}  // namespace settle::test
