#include "connectors/inbox/upload_reader.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>
#include <variant>

#include "base/decimal.h"
#include "base/json_object.h"
#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

using Result = Arrival::Result;

constexpr size_t records_at_a_time = 1000;

/// Makes one record invalid.
struct Misfit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Of two members with one name, a query might read the one that was not checked.
std::string_view only_member(const std::vector<json::Part>& members, std::string_view name) {
  if (std::ranges::count_if(members, [&](const json::Part& part) { return same_name(part.name, name); }) > 1)
    throw Misfit(fmt::format("it has {} twice", name));
  return json::member(members, name);
}

using Rank = std::variant<long double, std::chrono::sys_time<std::chrono::microseconds>>;

Rank rank_of(const std::vector<json::Part>& members, const std::string& field) {
  const std::string_view cell = only_member(members, field);
  const std::string text = cell.empty() ? "" : cell::plain(cell);
  if (const auto number = is_decimal(text) ? parse_number<long double>(text) : std::nullopt) return *number;
  if (const auto time = Timestamp::parse(text)) return time->utc();
  throw Misfit(fmt::format("{} is its version, and must be a number or an ISO 8601 time", field));
}

}  // namespace

UploadReader::UploadReader(const std::string& name, const InboxSettings& settings)
    : name_(name), settings_(settings), key_format_(settings_.key) {
  // SQLite finds a mistake in a path only as far as a document leads it.
  static const RE2 path(R"((\$|[^$.\["*]+)(\.[^.\["*]+|\."[^"]+"|\[\d+\])*)");
  if (!RE2::FullMatch(settings_.records.text, path))
    throw Error(settings_.records.place, "`records` must be the JSON path of one array",
                R"(write it like "$.data.customers")");
}

std::string UploadReader::list_in(std::string_view body) {
  std::string text = json::minify(body);
  if (const std::string& path = settings_.records.text; path != "$") {
    if (!database_) database_ = sqlite::Database::scratch();
    const std::string whole = path.starts_with('$') ? path : "$." + path;
    sqlite::Statement part = database_->prepare("SELECT ? -> ?");
    text = part.with(text, whole).step() ? std::string(part.text(0)) : "";
  }
  if (text.starts_with('{')) return '[' + text + ']';
  if (!text.starts_with('['))
    throw json::Invalid(fmt::format("it has no array or object at {}", settings_.records.text));
  return text;
}

std::string UploadReader::key_of(const Members& members, size_t longest_key) const {
  std::string key;
  std::string scratch;
  key_format_.spell(key, [&](size_t part) {
    const std::string_view cell = only_member(members, settings_.key[part]);
    const char* fault = cell.empty() || cell == cell::null || cell == R"("")" ? "missing or empty" : nullptr;
    if (cell.find_first_of("[{") == 0) fault = "a list or an object";
    if (cell.size() > max_key_bytes) fault = "too long";
    if (fault != nullptr) throw Misfit(fmt::format("{} is part of the key, and is {}", settings_.key[part], fault));
    return cell::canonical(cell, scratch);
  });
  if (key.size() > longest_key) throw Misfit("its key is too long");
  return key;
}

Result UploadReader::compare(std::string_view record, const std::string* known, const Scope& scope) const {
  Members now;
  Members before;
  const bool versioned = !settings_.version.empty();
  if (versioned || !scope.is_everything()) {
    json::split(record, now);
    json::split(known != nullptr ? *known : record, before);
  }
  for (const Members* members : {&now, &before}) {
    if (!scope.holds([&](std::string_view name) { return only_member(*members, name); }))
      throw Misfit("it is outside this client's scope");
  }
  if (versioned) {
    const Rank rank = rank_of(now, settings_.version);
    const Rank earlier = rank_of(before, settings_.version);
    if (rank.index() != earlier.index())
      throw Misfit(fmt::format("{} must be a {}, as it was before", settings_.version,
                               earlier.index() == 0 ? "number" : "time"));
    if (rank < earlier) return Result::stale;
  }
  if (known == nullptr) return Result::stored;
  return *known == record || json::canonical(*known) == json::canonical(record) ? Result::repeat : Result::updated;
}

std::vector<Arrival> UploadReader::read_some(Write& write, const Upload& upload, std::span<const json::Part> records,
                                             int64_t first) {
  std::vector<Arrival> arrivals;
  std::vector<std::string> keys;
  Members members;
  for (const json::Part& record : records) {
    Arrival& arrival =
        arrivals.emplace_back(Arrival{.upload = upload.id, .position = first++, .result = Result::invalid});
    try {
      if (!record.text.starts_with('{')) throw Misfit("it is not a JSON object");
      json::split(record.text, members);
      keys.push_back(arrival.key = key_of(members, write.longest_key()));
    } catch (const Misfit& misfit) {
      arrival.error = misfit.what();
    }
  }
  std::unordered_map<std::string, std::string> latest;
  for (InboxRecord& known : write.inbox_records(name_, keys)) latest[known.key] = std::move(known.record);
  const Scope scope(upload.scope);
  std::vector<InboxRecord> changed;
  std::unordered_map<std::string_view, size_t> places;
  for (size_t index = 0; index < records.size(); ++index) {
    Arrival& arrival = arrivals[index];
    if (arrival.key.empty()) continue;
    try {
      const auto place = places.find(arrival.key);
      const auto stored = latest.find(arrival.key);
      const std::string* known =
          place != places.end() ? &changed[place->second].record : (stored != latest.end() ? &stored->second : nullptr);
      arrival.result = compare(records[index].text, known, scope);
    } catch (const Misfit& misfit) {
      arrival.error = misfit.what();
    }
    if (arrival.result > Result::updated) continue;
    if (places.try_emplace(arrival.key, changed.size()).second)
      changed.push_back({.key = arrival.key, .upload = upload.id});
    changed[places[arrival.key]].record = records[index].text;
  }
  write.put_inbox_records(name_, changed);
  write.add_arrivals(name_, arrivals);
  return arrivals;
}

void UploadReader::read(Write& write, Upload& upload, std::string_view body) {
  std::string list;
  std::vector<json::Part> records;
  try {
    json::split(list = list_in(body), records);
    if (records.size() > most_records)
      throw json::Invalid(fmt::format("it has more than the limit of {} records", most_records));
  } catch (const json::Invalid& invalid) {
    const std::string error = fmt::format("the body was kept, but cannot be read: {}", trim(invalid.what()));
    write.add_arrivals(name_, std::array{Arrival{"", upload.id, Arrival::whole_body, Result::invalid, error}});
    upload.status = 400;
    upload.reply = JsonObject().text("error", error).number("upload", upload.id).line();
    return;
  }
  upload.status = 200;
  upload.rows_requested = std::ssize(records);
  upload.rows_affected = 0;
  std::string results;
  for (size_t first = 0; first < records.size(); first += records_at_a_time) {
    const auto some = std::span(records).subspan(first, std::min(records_at_a_time, records.size() - first));
    for (const Arrival& arrival : read_some(write, upload, some, static_cast<int64_t>(first))) {
      upload.rows_affected += arrival.result <= Result::updated ? 1 : 0;
      if (arrival.result == Result::invalid) upload.status = 207;
      fmt::format_to(std::back_inserter(results), R"({}{{"position":{},"result":"{}","error":{}}})",
                     results.empty() ? "" : ",", arrival.position, name_of(arrival.result),
                     arrival.error.empty() ? "null" : json::quote(arrival.error));
    }
  }
  upload.reply = JsonObject()
                     .number("rows_requested", upload.rows_requested)
                     .number("rows_affected", upload.rows_affected)
                     .number("upload", upload.id)
                     .up_to_list("results") +
                 results + "]}\n";
}

}  // namespace settle
