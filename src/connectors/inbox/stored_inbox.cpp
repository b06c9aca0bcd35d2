#include "connectors/inbox/stored_inbox.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/strings.h"
#include "connectors/common/supplied_source.h"
#include "connectors/inbox/upload_reader.h"
#include "model/cell.h"

namespace settle {
namespace {

std::string reading_of(const Connection& connection) {
  const auto& settings = connection.settings_as<InboxSettings>();
  return fmt::format("{}\n{}\n{}", fmt::join(settings.key, "\t"), settings.records.text, settings.version);
}

/// The reverse of `reading_of`.
InboxSettings settings_in(std::string_view reading) {
  const size_t first = reading.find('\n');
  const size_t last = reading.rfind('\n');
  InboxSettings settings{.records = {std::string(reading.substr(first + 1, last - first - 1))},
                         .version = std::string(reading.substr(last + 1))};
  for (const std::string_view member : split(reading.substr(0, first), '\t')) settings.key.emplace_back(member);
  return settings;
}

void add_rows(Ledger& ledger, const Connection& connection, const SuppliedTable::Add& add) {
  const std::vector<std::string>& key = connection.settings_as<InboxSettings>().key;
  std::vector<json::Part> members;
  std::vector<std::string> scratch(key.size());
  std::vector<Value> row;
  for (std::vector<InboxRecord> page;
       !(page = ledger.inbox_records_after(connection.name, page.empty() ? 0 : page.back().id)).empty();) {
    for (const InboxRecord& record : page) {
      json::split(record.record, members);
      row.clear();
      for (const std::string& name : key) row.push_back(cell::value(json::member(members, name), scratch[row.size()]));
      const std::string time = format_time(record.received_at);
      row.insert(row.end(), {Value::of_text(record.record), Value::of_text(record.client), Value::of_text(time)});
      add(row);
    }
  }
}

}  // namespace

StoredInbox::StoredInbox(Ledger& ledger, const Connection& connection)
    : ledger_(ledger), connection_(connection), reading_(reading_of(connection)) {}

Upload StoredInbox::store(Write& write, Upload upload, std::string_view body) {
  if (auto earlier = write.upload_by_key(connection_.name, upload.client, upload.idempotency_key)) return *earlier;
  upload.id = write.add_upload(connection_.name, upload, body);
  return upload;
}

bool StoredInbox::is_behind() const {
  const InboxState state = ledger_.inbox(connection_.name);
  return ledger_.upload_after(connection_.name, state.reading == reading_ ? state.read_through : 0).has_value();
}

void StoredInbox::catch_up(Write& write) {
  const std::string& name = connection_.name;
  UploadReader reader(name, connection_.settings_as<InboxSettings>());
  InboxState state = write.switch_reading(name, reading_);
  while (auto upload = ledger_.upload_after(name, state.read_through)) {
    const bool was_answered = upload->status != 0;
    reader.read(write, *upload, ledger_.upload_body(upload->id));
    if (!was_answered) write.set_reply(*upload);
    state.read_through = upload->id;
  }
  write.save_inbox(name, state);
}

void StoredInbox::catch_up_former_readings() {
  const std::string& name = connection_.name;
  if (ledger_.former_readings(name).empty()) return;
  ledger_.write([&](Write& write) {
    // They stay behind the present settings, which alone give an upload its reply.
    const int64_t last = ledger_.inbox(name).read_through;
    for (FormerReading& former : ledger_.former_readings(name)) {
      if (former.state.read_through >= last) continue;
      const InboxSettings settings = settings_in(former.state.reading);
      UploadReader reader(former.name, settings);
      for (auto upload = ledger_.upload_after(name, former.state.read_through); upload && upload->id <= last;
           upload = ledger_.upload_after(name, upload->id))
        reader.read(write, *upload, ledger_.upload_body(upload->id));
      write.save_inbox(former.name, {former.state.reading, last});
    }
  });
}

void StoredInbox::look(bool may_write, const std::function<void()>& work) {
  struct RollBack {};
  bool done = false;
  if (may_write && is_behind()) ledger_.write([&](Write& write) { catch_up(write); });
  if (may_write) catch_up_former_readings();
  ledger_.read([&](Read& /*read*/) {
    if ((done = !is_behind())) work();
  });
  try {
    if (done) return;
    ledger_.write([&](Write& write) {
      catch_up(write);
      work();
      if (!may_write) throw RollBack();
    });
  } catch (const RollBack&) {
  }
}

std::unique_ptr<Source> inbox_source(Ledger& ledger, const Connection& connection, bool may_write) {
  const UploadReader checks_the_settings(connection.name, connection.settings_as<InboxSettings>());
  std::vector<std::string> columns = connection.settings_as<InboxSettings>().key;
  columns.insert(columns.end(), {"record", "client", "received_at"});
  const auto fill = [&ledger, &connection, may_write](const QuerySpec& /*spec*/,
                                                      const SuppliedTable::Wanted& /*wanted*/,
                                                      const SuppliedTable::Add& add) {
    StoredInbox(ledger, connection).look(may_write, [&] { add_rows(ledger, connection, add); });
  };
  return supplied_source(connection.name, {{"inbox", std::move(columns), {"record"}, fill}}, reading_of(connection));
}

}  // namespace settle
