#include "inspection/selection.h"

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

/// A selection's `state` and `where`.
class Filter {
 public:
  Filter(RecordFinder& finder, const Selection& selection, bool only_open)
      : finder_(finder), selection_(selection), only_open_(only_open) {
    check_state(selection.state);
    if (selection.where.empty()) return;
    where_ = Expression::scalar(database_, {selection.where, {"--where"}}, "the condition",
                                {{"@state", "@cause", "@op", "@version"}});
    if (const auto newest = finder.records.ledger.last_change_set(finder.state.id)) where_.check_fields(newest->shape);
  }

  bool passes(const Entry& entry) {
    const std::string_view state = finder_.state_of(entry);
    if ((only_open_ && !entry.open) || (!selection_.state.empty() && state != selection_.state)) return false;
    if (!where_) return true;
    const std::string cause = finder_.cause_of(entry);
    const std::array supplied{Value::of_text(state), Value::of_text(cause), Value::of_text(name_of(entry.latest.op)),
                              Value::of_integer(entry.latest.number)};
    try {
      return where_.evaluate(finder_.records.payloads.payload(entry.content()).record, supplied).is_true();
    } catch (const sqlite::Failure& failure) {
      throw Error(Fault::usage, fmt::format("--where failed on {}: {}", show_key(entry.key), failure.what()));
    }
  }

 private:
  RecordFinder& finder_;
  const Selection& selection_;
  bool only_open_;
  sqlite::Database database_ = expression_database();
  Expression where_;
};

}  // namespace

RecordFinder::RecordFinder(Read& read, const Reconciler& definition)
    : reconciler(definition),
      state(read.reconciler(definition.name)),
      records(read, state, definition.policy),
      unrecovered_(records) {}

std::string_view RecordFinder::state_of(const Entry& entry) const {
  if (is_held_with_all(entry)) return name_of(State::held);
  if (entry.open) return name_of(entry.state());
  if (entry.was_reverted()) return "acknowledged";
  if (!is_acknowledged(entry.ending)) return name_of(entry.ending);
  return entry.latest.op == Op::remove ? "deleted" : "acknowledged";
}

std::string RecordFinder::cause_of(const Entry& entry) const {
  if (is_held_with_all(entry)) return explain_guard(state.hold, state.name);
  if (!entry.progress) return {};
  return entry.state() == State::held ? explain_guard(entry.progress->guard, state.name) : entry.progress->cause;
}

/// A typed "7.50" means that text if there is such a key, and otherwise the number.
std::vector<Entry> RecordFinder::by_keys(std::vector<std::string> values, std::vector<std::string>& unknown) {
  const std::vector<std::string> columns = reconciler.key_columns();
  if (values.size() % columns.size() != 0) {
    throw Error(Fault::usage, fmt::format("a key of {} has {}", state.name, counted(std::ssize(columns), "value")),
                fmt::format("give them in this order: {}", fmt::join(columns, " ")));
  }
  const KeyFormat format(columns);
  std::vector<Entry> entries;
  std::set<std::string> taken;
  for (size_t first = 0; first < values.size(); first += columns.size()) {
    const std::span key = std::span(values).subspan(first, columns.size());
    const std::string typed = format.of(key);
    for (std::string& value : key) value = is_decimal(value) ? canonical_decimal(value) : value;
    const std::vector<Entry> found = records.load({typed, format.of(key)});
    const auto entry = std::ranges::find_if(found, &Entry::known);
    if (entry == found.end()) unknown.push_back(typed);
    if (entry != found.end() && taken.insert(entry->key).second) entries.push_back(*entry);
  }
  return entries;
}

Selected RecordFinder::select(const Selection& selection, bool only_open, const Records::VisitEntries& visit) {
  Selected selected;
  Filter filter(*this, selection, only_open && selection.key_values.empty());
  const auto pass_on = [&](std::vector<Entry> entries) {
    for (Entry& entry : entries) unrecovered_.apply(entry);
    std::erase_if(entries, [&](const Entry& entry) { return !filter.passes(entry); });
    selected.matched += std::ssize(entries);
    return entries.empty() || visit(entries);
  };
  const auto open_state = state.hold == Guard::none ? from_name<State>(selection.state) : std::nullopt;
  if (!selection.key_values.empty()) {
    pass_on(by_keys(selection.key_values, selected.unknown_keys));
  } else if (only_open || open_state) {
    records.for_each_open([&](const std::vector<OpenChange>& page) {
      std::vector<std::string> keys;
      for (const OpenChange& change : page) {
        if (!open_state || open_state == change.state() || unrecovered_.changes().contains(change.latest.id))
          keys.push_back(records.key_of(change));
      }
      return pass_on(records.load(std::move(keys)));
    });
  } else {
    records.for_each_entry([&](std::vector<Entry>& page) { return pass_on(std::move(page)); });
  }
  return selected;
}

}  // namespace settle
