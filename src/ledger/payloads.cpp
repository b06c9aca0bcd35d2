#include "ledger/payloads.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace settle {
namespace {

constexpr char key_end = '\x1f';
/// Four rows fill one of the ledger's 16 KiB pages, and one payload is cheap to fetch alone.
constexpr size_t page_bytes = 4060;

[[noreturn]] void missing(ChangeId change) {
  throw Error(Fault::usage, fmt::format("the ledger is damaged: change {} has no content", change),
              "restore it from a backup");
}

}  // namespace

void spell_payload(std::string& line, std::string_view key, std::string_view cells) {
  line.assign(key) += key_end;
  line.append(cells);
}

Payload parse_payload(std::string_view line, const Shape& shape) {
  const std::string_view key = line.substr(0, line.find(key_end));
  return {.key = key, .record = Record(shape, line.substr(std::min(key.size() + 1, line.size())))};
}

void add_payload(std::vector<PayloadPage>& pages, ChangeId change, std::string_view line) {
  if (pages.empty() || pages.back().lines.size() + line.size() >= page_bytes) {
    pages.push_back({.first = change});
    pages.back().lines.reserve(page_bytes);
  } else {
    pages.back().lines += '\n';
  }
  pages.back().lines.append(line);
}

const ChangeSet& PayloadReader::set_of(ChangeId change) {
  const auto known = sets_.lower_bound(change);
  if (known != sets_.end() && known->second.ids.first <= change) return known->second;
  auto set = ledger_.change_set(change);
  if (!set || set->ids.last < change) missing(change);
  const ChangeId last = set->ids.last;
  return sets_[last] = std::move(*set);
}

Payload PayloadReader::payload(ChangeId content) {
  const auto is_loaded = [&] { return content >= page_first_ && content - page_first_ < std::ssize(lines_); };
  if (!is_loaded()) {
    PayloadPage page = ledger_.payloads(content);
    page_first_ = page.first;
    page_ = std::make_shared<const std::string>(std::move(page.lines));
    split(*page_, '\n', lines_);
    if (!is_loaded()) missing(content);
  }
  Payload payload = parse_payload(lines_[static_cast<size_t>(content - page_first_)], set_of(content).shape);
  payload.page = page_;
  return payload;
}

Change PayloadReader::change(OpenChange open) {
  const Version sending = open.sending();
  return {.open = std::move(open), .payload = payload(sending.content), .set = &set_of(sending.id)};
}

}  // namespace settle
