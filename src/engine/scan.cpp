#include "engine/scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "engine/diff.h"
#include "engine/queue.h"
#include "reading/query_specs.h"

namespace settle {
namespace {

constexpr int64_t most_open_rechecked = 10'000;

/// Reading by key costs about ten times as much per row as reading everything.
size_t most_worth_reading(int64_t desired) {
  return static_cast<size_t>(std::clamp<int64_t>(desired / 10, 20'000, 200'000));
}

/// A desired digest has the definition's in these bits, and in the others that of the columns, which a `*` may change.
constexpr Digest of_definition = ~Digest{0xffff'ffff};

/// Covers every setting that decides which records are desired.
Digest digest_desired(const Reconciler& definition, const std::string& source) {
  std::vector<std::string> parts{secret_digest(source),
                                 definition.desired.text,
                                 lower(definition.watermark.text),
                                 lower(definition.deleted.text),
                                 std::string(name_of(definition.policy.mode)),
                                 definition.policy.keep_unsent ? "keep" : ""};
  const auto add = [&](const std::vector<Setting>& settings) {
    std::ranges::transform(settings, std::back_inserter(parts), &Setting::text);
    parts.emplace_back();
  };
  for (const auto& [column, type] : definition.types) parts.push_back(fmt::format("{} {}", column.text, name_of(type)));
  for (const FieldRule& rule : definition.fields) {
    parts.push_back(fmt::format("{} {}", rule.flags, rule.sent));
    add({rule.name, rule.value, rule.check, rule.message});
    add(rule.fill);
  }
  for (const Lookup& lookup : definition.lookups) {
    parts.insert(parts.end(), {lookup.name, lookup.source->name, lookup.query.text, lookup.normalize.text});
    add(lookup.match);
    add(lookup.unique);
  }
  for (const auto& [use, fields] : definition.uses) {
    parts.push_back(use);
    add(fields);
  }
  return digest_of(fmt::to_string(fmt::join(parts, "\x1f")));
}

/// In any order, as the members of JSON objects may come.
Digest digest_columns(const std::vector<std::string>& columns) {
  Digest digest = 0;
  for (const std::string& column : columns) digest ^= digest_of(lower(column));
  return digest;
}

}  // namespace

/// The keys that an incremental scan reads again by key, so that what goes out is the newest form of a
/// record and a second row with its key is seen.
class Scanner::Suspects {
 public:
  explicit Suspects(Job& job) : job_(job) {}

  /// Every open record; or, of too many, those that would be sent first, which it then returns.
  std::optional<std::vector<std::string>> add_open() {
    const OpenTally tally = job_.ledger.tally(job_.state.id);
    if (tally.total <= most_open_rechecked) {
      for_each_open(job_.ledger, job_.state.id, [&](const std::vector<OpenChange>& page) { add(page); });
      return std::nullopt;
    }
    bool complete = false;
    std::vector<std::string> keys = add(Queue::head(job_, complete));
    return complete ? std::nullopt : std::optional(std::move(keys));
  }

  /// Adds the keys that the source named as changed.
  void add_named(const std::vector<KeyValues>& named, const KeyFormat& format) {
    std::vector<std::string> keys;
    for (const KeyValues& values : named) keys.push_back(format.of(values));
    for (const Entry& entry : load_entries(job_.ledger, job_.state.id, std::move(keys)))
      expected_[entry.key] = entry.seen.has_value();
  }

  /// Takes over the keys of rows that would update or delete a record, and passes the other rows on.
  void sift(const std::vector<EncodedRow>& rows, SortedRows& sorted) {
    std::vector<std::string> keys;
    std::ranges::transform(rows, std::back_inserter(keys), &EncodedRow::key);
    const std::vector<Entry> entries = load_entries(job_.ledger, job_.state.id, std::move(keys));
    for (size_t index = 0; index < rows.size(); ++index) {
      const EncodedRow& row = rows[index];
      const Entry& entry = entries[index];
      const bool differs = entry.seen != (row.gone ? std::nullopt : std::optional(row.digest));
      if (expected_.contains(row.key) || (entry.known() && (differs || entry.open))) {
        expected_[row.key] = true;
      } else {
        sorted.add(row, false);
      }
    }
  }

  [[nodiscard]] std::vector<std::vector<std::string>> values(const KeyFormat& format) const {
    std::vector<std::vector<std::string>> keys;
    for (const auto& [key, expected] : expected_) {
      if (auto parts = format.values(key)) keys.push_back(std::move(*parts));
    }
    return keys;
  }

  /// Notes that a key was read, and returns whether it was asked for.
  bool found(const std::string& key) {
    const auto suspect = expected_.find(key);
    if (suspect != expected_.end()) suspect->second = false;
    return suspect != expected_.end();
  }

  [[nodiscard]] bool any_missed() const {
    return std::ranges::any_of(expected_, [](const auto& suspect) { return suspect.second; });
  }

 private:
  std::vector<std::string> add(const std::vector<OpenChange>& changes) {
    std::vector<std::string> keys;
    for (const OpenChange& change : changes) keys.emplace_back(job_.payloads.payload(change.latest.content).key);
    for (const Entry& entry : load_entries(job_.ledger, job_.state.id, keys)) {
      expected_[entry.key] = entry.seen.has_value();
    }
    return keys;
  }

  Job& job_;
  std::map<std::string, bool> expected_;  ///< True while the key should be in the source and has not been read.
};

Scanner::Scanner(Job& job)
    : job_(job),
      began_(job.now()),
      lookups_(job.definition),
      lookups_digest_(lookups_.load(read_context_of(job))),
      query_(read_context_of(job), *job.definition.source, spec_of(job.definition)),
      facts_(query_->facts),
      encoder_(job.definition, facts_, lookups_, history_of(job)),
      shape_(job.shapes.emplace_back(encoder_.shape())),
      key_digest_(digest_of(encoder_.key_format().of(std::vector<std::string>(job.definition.key.size())))) {
  const Digest columns = facts_.shapeless ? job.state.desired_digest.value_or(0) : digest_columns(facts_.columns);
  const Digest settings =
      digest_desired(job.definition, query_.address()) ^ key_digest_ ^ digest_columns(encoder_.unsent());
  desired_digest_ = (settings & of_definition) | (columns & ~of_definition);
  if (!facts_.shapeless) job.remote->codec().check_fields(shape_);
  for (const std::string& field : job.definition.scoped_fields) {
    if (facts_.shapeless || shape_.find(field) || Shape(encoder_.unsent()).find(field)) continue;
    job.log(Level::warning,
            fmt::format("a client's scope names '{}', which its records lack, so that client sees none", field));
  }
  // A record's state changes without any one column that says so, and the ledger is read whole in any case.
  const bool may_go_on = job.state.desired_digest == desired_digest_ && !job.definition.source->traits.reads_ledger;
  start_ = {may_go_on ? job.state.watermark : "", lookups_digest_, began_};
}

std::unique_ptr<Plan> Scanner::new_plan() const {
  const ReconcilerState& state = job_.state;
  auto plan = std::make_unique<Plan>();
  plan->findings = {.desired_before = state.desired,
                    .first_scan = !state.desired_digest,
                    .redefined = state.desired_digest && state.desired_digest != desired_digest_,
                    .edited = state.desired_digest && ((*state.desired_digest ^ desired_digest_) & of_definition) != 0,
                    .rekeyed = state.key_digest && state.key_digest != key_digest_};
  plan->next = state;
  plan->next.desired_digest = desired_digest_;
  plan->next.key_digest = key_digest_;
  plan->set = {.run = job_.run, .found_at = began_, .nonce = random_nonce(), .shape = shape_};
  plan->shape = &shape_;
  plan->computed_keys = encoder_.computes_key();
  plan->paged = job_.definition.source->traits.pages_may_shift;
  return plan;
}

bool Scanner::refresh_is_due() const {
  const auto& every = job_.definition.policy.refresh_every;
  const auto& oldest = job_.state.oldest_sent_at;
  return every && (!oldest || *oldest + *every <= began_ || *oldest > began_);
}

std::unique_ptr<Plan> Scanner::scan(bool force_full) {
  const auto& swept_at = job_.state.swept_at;
  const bool sweep_is_due = !swept_at || began_ - *swept_at >= job_.definition.sweep_every || began_ < *swept_at;
  std::unique_ptr<Plan> plan;
  if (!force_full && !sweep_is_due && !refresh_is_due()) plan = incremental();
  if (!plan) {
    lookups_.forget_counts();
    plan = full();
  }
  plan->lookups = lookups_.reports();
  // Later runs check the definition against the last set, when the source is down.
  if (const auto last =
          facts_.shapeless && plan->report.rows_read == 0 ? job_.ledger.change_set(plan->set.ids.first) : std::nullopt)
    plan->set.shape = last->shape;
  return plan;
}

std::unique_ptr<Plan> Scanner::full() {
  const Policy& policy = job_.definition.policy;
  auto plan = new_plan();
  plan->report.kind = ScanKind::full;
  plan->next.swept_at = began_;
  if (refresh_is_due()) {
    plan->stale_before = began_ - policy.refresh_every.value();
    plan->next.oldest_sent_at = began_;
  }
  SortedRows sorted(plan->cells);
  const std::unique_ptr<TrackedRead> read = query_->read_all(start_);
  query_.read(read->rows, [&](const RowBatch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) sorted.add(encoder_.encode(batch[row]), read->observe(batch[row]));
    return true;
  });
  query_.close();
  TrackedRead::End end = read->finish(job_.now());
  plan->next.watermark = std::move(end.cursor);
  if (!end.warning.empty()) job_.log(Level::warning, end.warning);
  // A record that was kept until it was sent is then no longer desired, though its row has not changed.
  const bool afresh =
      plan->findings.redefined || plan->stale_before || (policy.mode == Mode::mirror && policy.keep_unsent);
  find_differences(job_, sorted, afresh ? Coverage::all_keys : Coverage::all_rows, *plan);
  return plan;
}

std::unique_ptr<Plan> Scanner::incremental() {
  const std::unique_ptr<TrackedRead> read = query_->read_changes(start_);
  if (!read) return nullptr;
  auto plan = new_plan();
  plan->report.kind = ScanKind::incremental;
  SortedRows sorted(plan->cells);
  Suspects suspects(job_);
  plan->rechecked = suspects.add_open();
  suspects.add_named(read->keys, encoder_.key_format());

  size_t recent = 0;
  std::vector<EncodedRow> rows;
  const bool whole = query_.read(read->rows, [&](const RowBatch& batch) {
    rows.clear();
    for (size_t row = 0; row < batch.size(); ++row) {
      read->observe(batch[row]);
      rows.push_back(encoder_.encode(batch[row]));
    }
    suspects.sift(rows, sorted);
    return !read->needs_full_read() && (recent += rows.size()) <= most_worth_reading(job_.state.desired);
  });
  if (!whole) return nullptr;

  auto keys = suspects.values(encoder_.key_format());
  // The source cannot find by key all the spellings that a type makes one.
  if (!keys.empty() && encoder_.converts_key()) return nullptr;
  query_.read(query_->with_keys(encoder_.key_columns(), std::move(keys)), [&](const RowBatch& batch) {
    for (size_t index = 0; index < batch.size(); ++index) {
      if (const EncodedRow& row = encoder_.encode(batch[index]); suspects.found(row.key)) sorted.add(row, false);
    }
    return true;
  });
  if (suspects.any_missed()) {
    job_.log(Level::info, "the scan is full, because a record that is open or changed was not found by its key");
    return nullptr;
  }
  query_.close();
  plan->next.watermark = read->finish(job_.now()).cursor;
  find_differences(job_, sorted, Coverage::some_rows, *plan);
  return plan;
}

}  // namespace settle
