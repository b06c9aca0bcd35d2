#include "scan/scanner.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "queue/pace.h"
#include "reading/query_specs.h"
#include "scan/diff.h"
#include "scan/suspects.h"

namespace settle {
namespace {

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

class LedgerPace final : public SharedPace {
 public:
  LedgerPace(const Environment& env, Pacing pacing) : env_(env), recorded_(pacing == Pacing::recorded) {}

  std::optional<Time> paused_until(const Connection& connection) override { return pace(connection).paused_until(); }

  bool try_leave(const Connection& connection, const Request& request) override {
    bool may_leave = true;
    if (!recorded_) return may_leave;
    env_.ledger.write([&](Write& write) {
      Pace now = pace(connection);
      std::optional<Time> next;
      may_leave = now.allow(write, 1, next) == 1;
      if (may_leave) now.count(write, request);
    });
    return may_leave;
  }

  void note(const Connection& connection, const Request& answered) override {
    if (recorded_) env_.ledger.write([&](Write& write) { pace(connection).note(write, answered); });
  }

 private:
  Pace pace(const Connection& connection) { return {env_.ledger, connection, env_.clock.now()}; }

  const Environment& env_;
  bool recorded_;
};

}  // namespace

ReadContext read_context(const Environment& env, const std::string& reconciler, Pacing pacing) {
  return {env, reconciler, std::make_shared<LedgerPace>(env, pacing)};
}

RecordHistory history_of(Records& records) {
  return {records.ledger.longest_key(), [&records](const std::string& key) {
            const ChangeId content = records.load_one(key).at_remote().acknowledged;
            return content == 0 ? "" : records.payloads.payload(content).record.json();
          }};
}

Digest key_digest_of(const Reconciler& reconciler) {
  return digest_of(KeyFormat(reconciler.key_columns()).of(std::vector<std::string>(reconciler.key.size())));
}

Scanner::Scanner(const ReadContext& context, const Reconciler& reconciler, Records& records,
                 const ReconcilerState& state, Codec* codec)
    : env_(context.env),
      reconciler_(reconciler),
      records_(records),
      state_(state),
      codec_(codec),
      began_(env_.clock.now()),
      lookups_(reconciler),
      lookups_digest_(lookups_.load(context)),
      query_(context, *reconciler.source, spec_of(reconciler)),
      facts_(query_->facts),
      encoder_(reconciler, facts_, lookups_, history_of(records)),
      shape_(records.keep(encoder_.shape())) {
  const Digest columns = facts_.shapeless ? state_.desired_digest.value_or(0) : digest_columns(facts_.columns);
  const Digest settings =
      digest_desired(reconciler, query_.address()) ^ key_digest_of(reconciler) ^ digest_columns(encoder_.unsent());
  desired_digest_ = (settings & of_definition) | (columns & ~of_definition);
  if (!facts_.shapeless && codec != nullptr) codec->check_fields(shape_);
  for (const std::string& field : reconciler.scoped_fields) {
    if (facts_.shapeless || shape_.find(field) || Shape(encoder_.unsent()).find(field)) continue;
    env_.log.write(Level::warning, reconciler.name,
                   fmt::format("a client's scope names '{}', which its records lack, so that client sees none", field));
  }
  // A record's state changes without any one column that says so, and the ledger is read whole in any case.
  const bool may_go_on = state_.desired_digest == desired_digest_ && !reconciler.source->traits.reads_ledger;
  start_ = {may_go_on ? state_.cursor : "", lookups_digest_, began_};
}

std::unique_ptr<Plan> Scanner::new_plan(ScanKind kind) const {
  const ReconcilerState& state = state_;
  auto plan = std::make_unique<Plan>();
  plan->report.kind = kind;
  plan->findings = {.desired_before = state.desired,
                    .first_scan = !state.desired_digest,
                    .redefined = state.desired_digest && state.desired_digest != desired_digest_,
                    .edited = state.desired_digest && ((*state.desired_digest ^ desired_digest_) & of_definition) != 0,
                    .rekeyed = state.key_digest && state.key_digest != key_digest_of(reconciler_)};
  plan->next = state;
  plan->next.desired_digest = desired_digest_;
  plan->next.key_digest = key_digest_of(reconciler_);
  plan->set = {.found_at = began_, .nonce = random_nonce(), .shape = shape_};
  plan->shape = &shape_;
  plan->computed_keys = encoder_.computes_key();
  plan->paged = reconciler_.source->traits.pages_may_shift;
  return plan;
}

bool Scanner::refresh_is_due() const {
  const auto& every = reconciler_.policy.refresh_every;
  const auto& oldest = state_.oldest_sent_at;
  return every && (!oldest || *oldest + *every <= began_ || *oldest > began_);
}

std::unique_ptr<Plan> Scanner::scan(bool force_full, RunId run) {
  const auto& swept_at = state_.swept_at;
  const bool sweep_is_due = !swept_at || began_ - *swept_at >= reconciler_.sweep_every || began_ < *swept_at;
  std::unique_ptr<Plan> plan;
  if (!force_full && !sweep_is_due && !refresh_is_due()) plan = incremental();
  if (!plan) {
    lookups_.forget_counts();
    plan = full();
  }
  plan->set.run = run;
  plan->lookups = lookups_.reports();
  // Later runs check the definition against the last set, when the source is down.
  if (const auto last = facts_.shapeless && plan->report.rows_read == 0
                            ? records_.ledger.change_set(plan->set.ids.first)
                            : std::nullopt)
    plan->set.shape = last->shape;
  return plan;
}

std::unique_ptr<Plan> Scanner::full() {
  const Policy& policy = reconciler_.policy;
  auto plan = new_plan(ScanKind::full);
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
  TrackedRead::End end = read->finish(env_.clock.now());
  plan->next.cursor = std::move(end.cursor);
  if (!end.warning.empty()) env_.log.write(Level::warning, reconciler_.name, end.warning);
  // A record that was kept until it was sent is then no longer desired, though its row has not changed.
  const bool afresh =
      plan->findings.redefined || plan->stale_before || (policy.mode == Mode::mirror && policy.keep_unsent);
  find_differences(records_, reconciler_, codec_, sorted, afresh ? Coverage::all_keys : Coverage::all_rows, *plan);
  return plan;
}

std::unique_ptr<Plan> Scanner::incremental() {
  const std::unique_ptr<TrackedRead> read = query_->read_changes(start_);
  if (!read) return nullptr;
  auto plan = new_plan(ScanKind::incremental);
  SortedRows sorted(plan->cells);
  Suspects suspects(records_);
  plan->rechecked = suspects.add_open(began_);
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
    return !read->needs_full_read() && (recent += rows.size()) <= most_worth_reading(state_.desired);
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
    env_.log.write(Level::info, reconciler_.name,
                   "the scan is full, because a record that is open or changed was not found by its key");
    return nullptr;
  }
  query_.close();
  plan->next.cursor = read->finish(env_.clock.now()).cursor;
  find_differences(records_, reconciler_, codec_, sorted, Coverage::some_rows, *plan);
  return plan;
}

}  // namespace settle
