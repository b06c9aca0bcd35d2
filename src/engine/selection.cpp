#include "engine/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/decimal.h"
#include "base/strings.h"
#include "model/guard.h"
#include "text/expression.h"

namespace settle {
namespace {

constexpr std::array<std::string_view, 4> closed_states{"acknowledged", "deleted", "withdrawn", "skipped"};

void check_state(const std::string& state) {
  std::vector<std::string> valid = names_of<State>();
  valid.insert(valid.end(), closed_states.begin(), closed_states.end());
  if (!state.empty() && std::ranges::count(valid, state) == 0)
    throw Error(Fault::usage, fmt::format("there is no state '{}'", state), suggest(state, valid));
}

/// A typed "7.50" is the text if there is such a key, and else the number.
std::vector<Entry> by_keys(Job& job, std::vector<std::string> values, std::vector<std::string>& unknown) {
  const std::vector<std::string> columns = job.definition.key_columns();
  if (values.size() % columns.size() != 0) {
    throw Error(Fault::usage,
                fmt::format("a key of {} has {}", job.definition.name, counted(std::ssize(columns), "value")),
                fmt::format("give them in this order: {}", fmt::join(columns, " ")));
  }
  const KeyFormat format(columns);
  std::vector<Entry> entries;
  std::set<std::string> taken;
  for (size_t first = 0; first < values.size(); first += columns.size()) {
    const std::span key = std::span(values).subspan(first, columns.size());
    const std::string typed = format.of(key);
    for (std::string& value : key) value = is_decimal(value) ? canonical_decimal(value) : value;
    const std::vector<Entry> found = load_entries(job.ledger, job.state.id, {typed, format.of(key)});
    const auto entry = std::ranges::find_if(found, &Entry::known);
    if (entry == found.end()) unknown.push_back(typed);
    if (entry != found.end() && taken.insert(entry->key).second) entries.push_back(*entry);
  }
  return entries;
}

class Filter {
 public:
  Filter(Job& job, const Selection& selection, bool only_open)
      : job_(job), selection_(selection), only_open_(only_open) {
    check_state(selection.state);
    if (selection.where.empty()) return;
    where_ = Expression::scalar(database_, {selection.where, {"--where"}}, "the condition",
                                {{"@state", "@cause", "@op", "@version"}});
    if (const auto newest = job.ledger.change_set(IdRange::of(job.state.id).last)) where_.check_fields(newest->shape);
  }

  bool passes(const Entry& entry) {
    const std::string_view state = state_of(entry, job_.state.hold);
    if ((only_open_ && !entry.open) || (!selection_.state.empty() && state != selection_.state)) return false;
    if (!where_) return true;
    const std::string cause = cause_of(entry, job_.state);
    const std::array supplied{Value::of_text(state), Value::of_text(cause), Value::of_text(name_of(entry.latest.op)),
                              Value::of_integer(entry.latest.number)};
    try {
      return where_.evaluate(job_.payloads.payload(content_of(entry)).record, supplied).is_true();
    } catch (const sqlite::Failure& failure) {
      throw Error(Fault::usage, fmt::format("--where failed on {}: {}", show_key(entry.key), failure.what()));
    }
  }

 private:
  Job& job_;
  const Selection& selection_;
  bool only_open_;
  sqlite::Database database_ = expression_database();
  Expression where_;
};

/// A withdrawn change leaves the record as the remote has it.
bool is_back_in_step(const Entry& entry) {
  return !entry.open && entry.ending == Ending::withdrawn && entry.before.base != 0 && entry.seen;
}

}  // namespace

std::string_view state_of(const Entry& entry, Guard hold) {
  if (hold != Guard::none && (entry.open || entry.seen)) return name_of(State::held);
  if (entry.open) return name_of(entry.state());
  if (is_back_in_step(entry)) return "acknowledged";
  if (!is_acknowledged(entry.ending)) return name_of(entry.ending);
  return entry.latest.op == Op::remove ? "deleted" : "acknowledged";
}

std::string cause_of(const Entry& entry, const ReconcilerState& reconciler) {
  if (reconciler.hold != Guard::none && (entry.open || entry.seen))
    return explain_guard(reconciler.hold, reconciler.name);
  if (!entry.progress) return {};
  return entry.state() == State::held ? explain_guard(entry.progress->guard, reconciler.name) : entry.progress->cause;
}

ChangeId content_of(const Entry& entry) { return is_back_in_step(entry) ? entry.before.base : entry.latest.content; }

Selected select(Job& job, const Selection& selection, bool only_open,
                const std::function<bool(std::vector<Entry>&)>& visit) {
  Selected selected;
  Filter filter(job, selection, only_open && selection.key_values.empty());
  bool more = true;
  const auto offer = [&](std::vector<Entry> entries) {
    for (Entry& entry : entries) job.abandoned.apply(entry, job.definition.policy);
    std::erase_if(entries, [&](const Entry& entry) { return !filter.passes(entry); });
    selected.matched += std::ssize(entries);
    more = entries.empty() || visit(entries);
  };
  const ReconcilerId id = job.state.id;
  if (!selection.key_values.empty()) {
    offer(by_keys(job, selection.key_values, selected.unknown_keys));
  } else if (only_open || (from_name<State>(selection.state) && job.state.hold == Guard::none)) {
    const auto state = job.state.hold == Guard::none ? from_name<State>(selection.state) : std::nullopt;
    for_each_open(
        job.ledger, id,
        [&](const std::vector<OpenChange>& page) {
          std::vector<std::string> keys;
          for (const OpenChange& change : page) {
            if (!state || state == change.state() || job.abandoned.changes().contains(change.latest.id))
              keys.emplace_back(job.payloads.payload(change.latest.content).key);
          }
          offer(load_entries(job.ledger, id, std::move(keys)));
        },
        [&] { return more; });
  } else {
    Fingerprints page;
    for (std::string after; more;) {
      const bool last = !job.ledger.fingerprints(id, after, page);
      std::vector<std::string> keys;
      for (size_t index = 0; index < page.size(); ++index) keys.emplace_back(page.key(index));
      if (!last) after = keys.back();
      offer(load_entries(job.ledger, id, std::move(keys)));
      more &= !last;
    }
  }
  return selected;
}

}  // namespace settle
