// Uploads, and the records that follow from them.

#include <algorithm>

#include "base/digest.h"
#include "ledger/columns.h"
#include "ledger/ledger.h"

namespace settle {
namespace {

using namespace columns;

std::string text(Row row, size_t column) { return std::string(row.text(column)); }

Upload read_upload(Row row) {
  return {row.integer(0),
          text(row, 1),
          text(row, 2),
          time(row, 3),
          text(row, 4),
          text(row, 5),
          static_cast<int>(row.integer(6)),
          text(row, 7),
          row.integer(8),
          row.integer(9)};
}

InboxRecord read_record(Row row) {
  return {row.integer(0), text(row, 1), text(row, 2), row.integer(3), text(row, 4), time(row, 5)};
}

Arrival read_arrival(Row row) {
  return {text(row, 0), row.integer(1), row.integer(2), choice<Arrival::Result>(row, 3),
          text(row, 4), text(row, 5),   time(row, 6)};
}

std::string former_name(const std::string& inbox, const std::string& reading) {
  return inbox + '\n' + std::to_string(digest_of(reading));
}

}  // namespace

int64_t Write::add_upload(const std::string& inbox, const Upload& upload, std::string_view body) {
  const int64_t id = store_.number("add_upload", inbox, upload.client, upload.scope, to(upload.received_at),
                                   upload.idempotency_key, upload.digest);
  store_.run("add_upload_body", id, Value::of_text(body, Type::blob));
  return id;
}

std::optional<Upload> LedgerReader::upload_by_key(const std::string& inbox, const std::string& client,
                                                  const std::string& idempotency_key) {
  return store_.one("upload_by_key", read_upload, inbox, client, idempotency_key);
}

std::optional<Upload> LedgerReader::upload_after(const std::string& inbox, int64_t id) {
  return store_.one("upload_after", read_upload, inbox, id);
}

std::string LedgerReader::upload_body(int64_t upload) {
  const auto read = [](Row row) { return text(row, 0); };
  return store_.one("upload_body", read, upload).value_or("");
}

void Write::set_reply(const Upload& upload) {
  store_.run("set_reply", upload.status, upload.reply, upload.rows_requested, upload.rows_affected, upload.id);
}

int64_t Write::prune_uploads(const std::string& name, Time before, int64_t most) {
  int64_t read_by_all = inbox(name).read_through;
  for (const FormerReading& former : former_readings(name))
    read_by_all = std::min(read_by_all, former.state.read_through);
  const std::vector<int64_t> spent = store_.numbers("spent_uploads", name, read_by_all, to(before), most);
  for (const int64_t upload : spent) {
    store_.run("drop_arrivals", upload);
    store_.run("drop_upload", upload);
  }
  return std::ssize(spent);
}

InboxState LedgerReader::inbox(const std::string& name) {
  const auto read = [](Row row) { return InboxState{text(row, 0), row.integer(1)}; };
  return store_.one("inbox", read, name).value_or(InboxState{});
}

void Write::save_inbox(const std::string& name, const InboxState& state) {
  store_.run("save_inbox", name, state.reading, state.read_through);
}

InboxState Write::switch_reading(const std::string& name, const std::string& reading) {
  InboxState state = inbox(name);
  if (state.reading == reading) return state;
  const auto rename = [&](const std::string& from, const std::string& into) {
    store_.run("rename_inbox", into, from);
    store_.run("rename_inbox_records", into, from);
    store_.run("rename_arrivals", into, from);
  };
  rename(name, former_name(name, state.reading));
  rename(former_name(name, reading), name);
  return {reading, inbox(name).read_through};
}

std::vector<FormerReading> LedgerReader::former_readings(const std::string& name) {
  const auto read = [](Row row) { return FormerReading{text(row, 2), {text(row, 0), row.integer(1)}}; };
  std::vector<FormerReading> found = store_.all("inboxes", read);
  std::erase_if(found, [&](const FormerReading& one) { return one.name != former_name(name, one.state.reading); });
  return found;
}

std::vector<InboxRecord> LedgerReader::inbox_records(const std::string& inbox, std::span<const std::string> keys) {
  const auto fill = [&](size_t index, Values values) { values[0] = to(keys[index]); };
  return store_.all("inbox_records_by_key", read_record, Rows{keys.size(), fill}, inbox);
}

std::vector<InboxRecord> LedgerReader::inbox_records_after(const std::string& inbox, int64_t id) {
  constexpr size_t page_bytes = size_t{4} << 20U;
  std::vector<InboxRecord> page;
  size_t bytes = 0;
  const auto add = [&](Row row) { return (bytes += page.emplace_back(read_record(row)).record.size()) < page_bytes; };
  store_.each("inbox_records", add, inbox, id);
  return page;
}

void Write::put_inbox_records(const std::string& inbox, std::span<const InboxRecord> records) {
  const auto fill = [&](size_t index, Values values) {
    const InboxRecord& record = records[index];
    std::ranges::copy(std::array{to(record.key), to(record.upload), to(record.record)}, values.begin());
  };
  store_.run("put_inbox_records", store_.number("last_inbox_record") + 1, inbox, Rows{records.size(), fill});
}

void Write::add_arrivals(const std::string& inbox, std::span<const Arrival> arrivals) {
  const auto fill = [&](size_t index, Values values) {
    const Arrival& one = arrivals[index];
    std::ranges::copy(std::array{to(one.key), to(one.upload), to(one.position), to(one.result), to(one.error)},
                      values.begin());
  };
  store_.run("add_arrivals", inbox, Rows{arrivals.size(), fill});
}

std::vector<Arrival> LedgerReader::arrivals(const std::string& inbox, const std::string& key) {
  return store_.all("arrivals", read_arrival, inbox, key);
}

std::vector<Arrival> LedgerReader::invalid_arrivals(const std::string& inbox, const Arrival& after, size_t most) {
  return store_.all("invalid_arrivals", read_arrival, inbox, after.upload, after.position, static_cast<int64_t>(most));
}

}  // namespace settle
