#include "connectors/database/undo.h"

#include <fmt/format.h>

#include <deque>
#include <map>
#include <utility>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

using Outcome = Restoration::Outcome;

/// The columns that a write answers for: all, of a row that it made or deleted; else just the record's.
std::vector<std::string> columns_written(const Shape& table, const Shape& record, bool whole) {
  std::vector<std::string> names = table.names();
  std::erase_if(names, [&](const std::string& name) { return !whole && !record.find(name); });
  return names;
}

std::string cells_in(const Record& row, const std::vector<std::string>& names) {
  if (names == row.shape().names()) return std::string(row.cells());
  std::string cells;
  for (const std::string& name : names) cells.append(cells.empty() ? "" : "\t").append(row.cell(name));
  return cells;
}

/// None for no row.
std::optional<Digest> digest_in(const Shape& shape, const std::string& cells, const std::vector<std::string>& names) {
  return cells.empty() ? std::nullopt : std::optional(digest_of(cells_in(Record(shape, cells), names)));
}

class Restorer {
 public:
  Restorer(Target& target, const SavedRows& saved, std::span<const Payload> written) : target_(target), saved_(saved) {
    for (size_t index = 0; index < written.size(); ++index) {
      const SavedRows::Row& row = saved.rows[index];
      const Op op = row.before.empty() ? Op::remove : (row.after ? Op::update : Op::create);
      const std::vector<std::string> names =
          columns_written(saved.shape, written[index].record.shape(), op != Op::update);
      const Shape& shape = shapes_.try_emplace(names, names).first->second;
      const std::string& cells =
          cells_.emplace_back(row.before.empty() ? "" : cells_in(Record(saved.shape, row.before), names));
      compared_.push_back(&shape);
      // The record's own key finds the row, however the table spells it.
      lookups_.push_back({.open = {.latest = {.op = Op::remove}}, .payload = written[index]});
      changes_.push_back(op == Op::remove
                             ? lookups_.back()
                             : Change{.open = {.latest = {.op = op}}, .payload = {.record = Record(shape, cells)}});
    }
  }

  std::vector<Restoration> run(bool apply) {
    target_.compile(lookups_);
    if (apply) target_.compile(changes_);
    target_.begin();
    const Target::Rows now = target_.read(lookups_, apply);
    std::vector<Restoration> results(changes_.size());
    std::vector<size_t> due;
    for (size_t index = changes_.size(); index-- > 0;) {
      const Change& change = changes_[index];
      Restoration& result = (results[index] = {.op = change.op()});
      if (change.op() != Op::remove) result.values = change.payload.record.json();
      const std::vector<std::string>& names = compared_[index]->names();
      const auto present = digest_in(*now.shape, now.cells[index], names);
      if (present == digest_in(saved_.shape, saved_.rows[index].before, names)) {
        result.outcome = Outcome::already;
      } else if (present != saved_.rows[index].after || saved_.rows[index].spent ||
                 (change.op() == Op::remove && has_more(Record(*now.shape, now.cells[index])))) {
        result.outcome = Outcome::changed_since;
      } else if (apply) {
        due.push_back(index);
      }
    }
    const size_t together = target_.takes_many() ? 100 : 1;
    for (size_t done = 0; done < due.size(); done += together)
      restore(std::span(due).subspan(done, std::min(together, due.size() - done)), results);
    target_.execute(apply ? "COMMIT" : "ROLLBACK");
    return results;
  }

 private:
  /// Whether it has a value in a column that was added since.
  [[nodiscard]] bool has_more(const Record& row) const {
    return std::ranges::any_of(row.shape().names(), [&](const std::string& name) {
      return !saved_.shape.find(name) && row.cell(name) != cell::null;
    });
  }

  /// All at once, or else one by one.
  void restore(std::span<const size_t> some, std::vector<Restoration>& results) {
    std::vector<Change> changes;
    for (const size_t index : some) changes.push_back(changes_[index]);
    std::string why = write(changes);
    if (why.empty()) return;
    if (some.size() > 1) {
      for (const size_t& index : some) restore({&index, 1}, results);
      return;
    }
    results[some.front()].outcome = Outcome::refused;
    results[some.front()].why = std::move(why);
  }

  /// Returns why not.
  std::string write(std::span<const Change> changes) {
    std::vector<int64_t> counts;
    target_.execute("SAVEPOINT restoring");
    auto rejection = target_.apply(changes, counts);
    if (const auto odd = std::ranges::find_if(counts, [](int64_t rows) { return rows != 1; });
        !rejection && odd != counts.end()) {
      rejection = {0, *odd == 0 && changes.front().op() == Op::remove
                          ? "other rows now refer to it"
                          : fmt::format("1 row requested, {} matched", *odd)};
    }
    if (rejection) target_.execute("ROLLBACK TO SAVEPOINT restoring");
    target_.execute("RELEASE SAVEPOINT restoring");
    return rejection ? rejection->why : "";
  }

  Target& target_;
  const SavedRows& saved_;
  std::map<std::vector<std::string>, Shape> shapes_;
  std::deque<std::string> cells_;
  std::vector<const Shape*> compared_;
  std::vector<Change> lookups_;
  std::vector<Change> changes_;
};

}  // namespace

void append_stored(std::string& cells, const Value& value) {
  if (!cells.empty()) cells += '\t';
  const size_t start = cells.size();
  if (cell::append(cells, value) == nullptr) return;
  cells.resize(start);
  cell::append(cells, value.type == Type::real ? Value::of_text(value.real < 0 ? "-9e999" : "9e999")
                                               : Value::of_text(value.text, Type::blob));
}

void add_saved(SavedRows& saved, std::span<const Change> changes, Target::Rows before, const Target::Rows& after) {
  const Shape* known = nullptr;
  std::vector<std::string> own;
  for (size_t index = 0; index < changes.size(); ++index) {
    std::string& was = before.cells[index];
    if (was.empty() && after.cells[index].empty()) continue;
    if (const Shape& shape = changes[index].payload.record.shape(); std::exchange(known, &shape) != &shape)
      own = columns_written(saved.shape, shape, false);
    const auto digest = digest_in(saved.shape, after.cells[index], was.empty() ? saved.shape.names() : own);
    saved.rows.push_back({changes[index].open.sending().id, std::move(was), digest});
  }
}

Reconciler restorer_of(const Reconciler& reconciler, const std::string& table) {
  Reconciler restorer = reconciler;
  restorer.policy.mode = Mode::mirror;
  for (const Op op : sendable_ops) {
    const auto send = std::make_shared<SqlSend>();
    send->table = {table, reconciler.send(op).place};
    send->insert = op == Op::create;
    send->update = op != Op::create;
    send->restores = true;
    restorer.sends.at(static_cast<size_t>(op)) = send;
  }
  return restorer;
}

std::vector<Restoration> restore_rows(Target& target, const SavedRows& saved, std::span<const Payload> written,
                                      bool apply) {
  return Restorer(target, saved, written).run(apply);
}

}  // namespace settle
