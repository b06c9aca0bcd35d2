#include "inspection/preview.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/strings.h"
#include "engine/apply.h"
#include "engine/reconciliation.h"
#include "engine/scan.h"
#include "inspection/audit.h"
#include "model/transition.h"

namespace settle {
namespace {

constexpr size_t most_examples = 20;

/// Runs `step` unless it needs a secret that is not at hand.
void without_secrets(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.fault() != Fault::no_secret) throw;
  }
}

class Previewer {
 public:
  /// `looks`: it may read from the remote.
  Previewer(Job& job, const Plan& plan, Preview& preview, bool looks)
      : job_(job), plan_(plan), preview_(preview), looks_(looks), cells_(plan.cells), openings_(plan) {}

  void note(const Candidate& candidate, bool with_requests) {
    const Entry& entry = candidate.entry;
    OpenCounts& open = preview_.status.open;
    if (candidate.was_open) --open[*candidate.was_open];
    if (entry.open) ++open[entry.state()];
    if (entry.state() == State::held) ++held_[entry.progress.value().guard];
    const bool dropped =
        candidate.was_open && (!entry.open || candidate.is_new_version() || entry.state() == State::held);
    if (with_requests && dropped) dropped_.insert(candidate.was.id);
    if (!candidate.is_new_version()) {
      if (candidate.reason == Reason::withdrawn || candidate.reason == Reason::reverted)
        add_example({entry.key, "withdraw"});
      return;
    }
    if (entry.state() == State::invalid) return;
    if (with_requests && entry.state() != State::held) openings_.add(entry, candidate.found.sighting);
    preview_.counts.flagged += is_put(entry.latest.op) && may_flag_ && !record_of(candidate).faults().empty() ? 1 : 0;
    Preview::Example example{entry.key, std::string(name_of(entry.latest.op))};
    if (entry.latest.op == Op::update) {
      example.fields = record_of(candidate).changed_from(job_.payloads.payload(entry.before.base).record);
      for (const std::string& field : example.fields) ++preview_.changed_fields[field];
    }
    if (looks_ && job_.remote->inspector() != nullptr && preview_.examples.size() < most_examples)
      example.present = job_.remote->inspector()->look_at(record_of(candidate));
    add_example(std::move(example));
  }

  [[nodiscard]] const std::map<Guard, int64_t>& held() const { return held_; }

  /// Deletes before the rest, and of each, those already open before the new.
  void show_requests(const std::function<void(const ShownRequest&)>& show) {
    Needs needs(job_);
    Batcher batcher(job_, [&](const Change& change, std::string_view why) {
      job_.log(Level::warning, fmt::format("invalid row {}: {}", show_key(change.payload.key), why));
    });
    const auto drain = [&](bool flush) {
      while (const RequestPtr request = batcher.take(flush)) {
        request->idempotency_key = "[made when it is sent]";
        show(job_.remote->show(*request));
      }
    };
    const auto add = [&](Change change) {
      const bool waits = !needs.resolve(change).empty();
      for (size_t index = 0; waits && index < change.needs.size(); ++index) {
        if (change.needs[index].empty())
          change.needs[index] = json::quote("ID-OF-" + job_.definition.needs[index].name);
      }
      batcher.add({.loose = {std::move(change)}});
      drain(false);
    };
    std::optional<Change> fresh = next_new();
    for (const bool deletes : {true, false}) {
      for_each_open(job_.ledger, job_.state.id, [&](std::vector<OpenChange>& page) {
        for (OpenChange& change : page) {
          if ((change.sending().op == Op::remove) == deletes && would_go(change))
            add(job_.payloads.change(std::move(change)));
        }
      });
      for (; fresh && (fresh->op() == Op::remove) == deletes; fresh = next_new()) add(std::move(*fresh));
      drain(true);
    }
  }

 private:
  Record record_of(const Candidate& candidate) {
    const Version& latest = candidate.entry.latest;
    if (latest.op == Op::remove) return job_.payloads.payload(latest.content).record;
    return {*plan_.shape, cells_.at(candidate.found.sighting.offset, candidate.found.sighting.size)};
  }

  void add_example(Preview::Example example) {
    if (preview_.examples.size() < most_examples) preview_.examples.push_back(std::move(example));
  }

  [[nodiscard]] bool would_go(const OpenChange& change) const {
    if (dropped_.contains(change.latest.id)) return false;
    const bool abandoned = job_.abandoned.changes().contains(change.latest.id);
    if (abandoned && job_.definition.policy.of(change.sending().op).in_doubt != DoubtPolicy::resend) return false;
    const State state = change.state();
    const bool revived = (state == State::failed || state == State::invalid) && change.latest.op != Op::none &&
                         job_.state.rules_digest != job_.definition.digest;
    return (state == State::waiting || state == State::in_doubt || revived) &&
           next_step(change, job_.definition.policy, job_.now()) == Step::send;
  }

  std::optional<Change> next_new() {
    Change change{.set = &plan_.set};
    std::string_view key;
    std::string_view cells;
    if (!openings_.next(change.open, key, cells)) return std::nullopt;
    if (cells.empty()) {
      change.payload = job_.payloads.payload(change.open.latest.content);
      return change;
    }
    const auto copy = std::make_shared<const std::string>(std::string(key).append(cells));
    const std::string_view both = *copy;
    change.payload = {both.substr(0, key.size()), Record(*plan_.shape, both.substr(key.size())), copy};
    return change;
  }

  Job& job_;
  const Plan& plan_;
  Preview& preview_;
  bool looks_;
  bool may_flag_ = job_.definition.may_flag();
  Spool::Reader cells_;
  Openings openings_;
  std::unordered_set<ChangeId> dropped_;
  std::map<Guard, int64_t> held_;
};

OpenCounts open_counts(Job& job) {
  OpenCounts open;
  const OpenTally tally = job.ledger.tally(job.state.id);
  open[State::in_doubt] = std::ssize(job.abandoned.changes());
  open[State::waiting] = tally.untouched - open[State::in_doubt];
  for (const OpenGroup& group : tally.groups) open[shown_state(group.state, group.guard)] += group.changes;
  return open;
}

void fill(Job& job, Preview& preview, const PreviewOptions& options) {
  job.remote = job.env.wiring.remote(job.definition);
  Scanner scanner(job);
  Guard hold = job.state.hold;
  if (!options.offline) {
    without_secrets([&] {
      job.address = job.remote->address();
      hold = whole_hold(job);
      job.remote->prepare(scanner.shape());
    });
  }
  const std::unique_ptr<Plan> plan = scanner.scan(options.full || hold != job.state.hold);
  preview.scan = plan->report;
  preview.lookups = plan->lookups;
  log_invalid(job, *plan);

  OpenCounts& open = preview.status.open;
  open = open_counts(job);
  const bool with_requests = options.on_request && hold == Guard::none;
  Previewer previewer(job, *plan, preview, !job.address.empty());
  replay(job, *plan, [&](std::span<Candidate> batch) {
    for (const Candidate& candidate : batch) previewer.note(candidate, with_requests);
  });
  std::map<Guard, int64_t> held = previewer.held();
  if (hold != Guard::none) {
    held = {{hold, std::max(open.total(), plan->next.desired)}};
    (open = {})[State::held] = held[hold];
  }
  for (const auto& [guard, records] : held)
    preview.status.causes.push_back({State::held, records, explain_guard(guard, job.definition.name), true});
  if (with_requests) previewer.show_requests(options.on_request);
}

void advise_an_index(const Job& job, const std::string& place) {
  if (place.empty()) return;
  std::string name = lower(place);
  std::ranges::replace(name, '(', '_');
  std::erase_if(name, [](char letter) { return !is_digit(letter) && letter != '_' && (letter < 'a' || letter > 'z'); });
  job.log(
      Level::warning,
      fmt::format("every scan reads the whole table, since the watermark has no index; add one: CREATE INDEX {} ON {}",
                  name, place));
}

}  // namespace

Preview preview(const Environment& env, const Definition& definition, const PreviewOptions& options) {
  Preview preview;
  preview.status.name = definition.name;
  try {
    if (definition.error) throw Error(*definition.error);
    Job job(env, definition.reconciler.value());
    fill(job, preview, options);
  } catch (const Error& error) {
    env.log.write(Level::error, definition.name, error.what());
    preview.add_problem(error.what(), health_after(error));
  }
  return preview;
}

std::vector<std::string> check(const Environment& env, const Definition& definition, bool connect) {
  if (definition.error) throw Error(*definition.error);
  Job job(env, definition.reconciler.value());
  std::vector<std::string> unchecked;
  const auto compile = [&](std::string_view what, const std::vector<const Connection*>& sources,
                           const std::function<void()>& step) {
    for (const Connection* source : sources) env.wiring.source(env, *source);
    try {
      if (!connect && std::ranges::any_of(sources, [](const Connection* source) { return source->traits.distant; }))
        throw Error(Fault::unavailable, "that takes --connect");
      step();
    } catch (const Error& error) {
      if (connect || error.fault() == Fault::usage) throw;
      unchecked.push_back(fmt::format("{} not checked: {}", what, error.what()));
    }
  };
  if (const auto& actual = job.definition.actual) {
    std::vector<const Connection*> both = job.definition.sources();
    both.push_back(actual->source);
    compile("[actual] was", both, [&] { Audit(read_context_of(job), job.definition, history_of(job)); });
  }
  if (job.definition.remote == nullptr) return unchecked;
  job.remote = env.wiring.remote(job.definition);
  job.remote->codec().check_rules();
  Lookups lookups(job.definition);
  const FieldRules rules(job.definition, lookups);
  std::optional<Scanner> scanner;
  compile("the query and its fields were", job.definition.sources(), [&] { scanner.emplace(job); });
  if (scanner) advise_an_index(job, scanner->missing_index());
  const bool may_look = scanner && (connect || !job.definition.remote->traits.distant);
  const auto prepare = [&] { job.remote->prepare(may_look ? scanner->shape() : nullptr); };
  connect ? prepare() : without_secrets(prepare);
  if (connect) job.remote->reach();
  return unchecked;
}

}  // namespace settle
