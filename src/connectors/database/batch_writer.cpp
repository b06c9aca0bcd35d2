#include "connectors/database/batch_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace settle {

using Kind = sql::Failure::Kind;

BatchWriter::BatchWriter(const Reconciler& reconciler) : reconciler_(reconciler) {
  for (const Op op : reconciler.ops()) {
    const Setting& ack = reconciler.send_as<SqlSend>(op).ack;
    if (!ack.empty()) acks_[op] = Expression::scalar(expressions_, ack, "`ack`", {{"@rows", "@op"}});
  }
}

void BatchWriter::check_fields(const Shape& shape) const {
  for (const auto& [op, ack] : acks_) ack.check_fields(shape);
}

std::optional<Target::Rejection> BatchWriter::first_refused(std::span<const Change> changes,
                                                            std::span<const int64_t> counts) {
  for (size_t index = 0; index < changes.size(); ++index) {
    const Change& change = changes[index];
    const int64_t rows = counts[index];
    const auto ack = acks_.find(change.op());
    // A row that is not there is as good as deleted, if we named it by key or may have deleted it ourselves.
    const bool may_be_absent = change.op() == Op::remove && (change.open.perhaps_applied() ||
                                                             !reconciler_.send_as<SqlSend>(Op::remove).table.empty());
    if (ack == acks_.end() && rows != 1 && (rows != 0 || !may_be_absent))
      return {{index, fmt::format("1 row requested, {} matched; rolled back", rows)}};
    try {
      const std::array supplied{Value::of_integer(rows), Value::of_text(name_of(change.op()))};
      if (ack != acks_.end() && !ack->second.evaluate(change.payload.record, supplied).is_true())
        return {{index, fmt::format("1 record requested, {} matched, and `ack` is not true; rolled back",
                                    counted(rows, "row"))}};
    } catch (const sqlite::Failure& failure) {
      return {{index, fmt::format("`ack` failed: {}; rolled back", failure.what())}};
    }
  }
  return std::nullopt;
}

std::string_view BatchWriter::table_of(const Change& change) const {
  const SqlSend& send = reconciler_.send_as<SqlSend>(change.op());
  return send.undo ? std::string_view(send.table.text) : "";
}

std::optional<Target::Rejection> BatchWriter::attempt(Target& target, std::span<const Change> changes) {
  const std::string table(table_of(changes.front()));
  Target::Rows before;
  try {
    if (!table.empty()) before = target.read(changes, true);
  } catch (const sql::Failure& failure) {
    if (failure.kind != Kind::data) throw;
    return {{0, failure.what()}};
  } catch (const std::runtime_error& unfit) {
    return {{0, unfit.what()}};
  }
  std::vector<int64_t> counts;
  auto rejection = target.apply(changes, counts);
  if (!rejection) rejection = first_refused(changes, counts);
  if (rejection || table.empty()) return rejection;
  SavedRows& saved = saved_[table];
  if (saved.table.empty()) saved = {.table = table, .shape = *before.shape};
  add_saved(saved, changes, std::move(before), target.read(changes, false));
  return std::nullopt;
}

/// Records go many at a time. Where one is not taken, those before it go again, and then it goes alone, so each
/// verdict is the one that it would have had in a loop.
void BatchWriter::write(Target& target, Request& request) {
  std::span<const Change> rest = request.members;
  const size_t most = target.takes_many() ? rest.size() : 1;
  for (size_t size = most; !rest.empty();) {
    auto some = rest.first(std::min(size, rest.size()));
    some = {some.begin(),
            std::ranges::find_if(some, [&](const Change& one) { return table_of(one) != table_of(rest.front()); })};
    target.execute("SAVEPOINT records");
    auto rejection = attempt(target, some);
    if (rejection) target.execute("ROLLBACK TO SAVEPOINT records");
    target.execute("RELEASE SAVEPOINT records");
    size = rejection ? std::max<size_t>(rejection->change, 1) : std::min(2 * size, most);
    if (rejection && some.size() > 1) continue;
    request.verdicts.insert(
        request.verdicts.end(), some.size(),
        rejection ? Verdict{Outcome::refused, std::move(rejection->why)} : Verdict{Outcome::acknowledged});
    rest = rest.subspan(some.size());
  }
}

bool BatchWriter::run(Target& target, Request& request, const Save& save) {
  bool committing = false;
  request.verdicts.clear();
  saved_.clear();
  try {
    target.compile(request.members);
    target.begin();
    write(target, request);
    for (auto& [table, saved] : saved_) {
      std::tie(saved.run, saved.request, saved.saved_at) = std::tie(request.run, request.id, request.sent_at);
      if (save && !saved.rows.empty()) save(saved);
    }
    committing = true;
    target.execute("COMMIT");
    const auto written = std::ranges::count(request.verdicts, Outcome::acknowledged, &Verdict::outcome);
    request.reply = {.kind = Reply::Kind::answered,
                     .body = fmt::format("committed {} of {}", written, request.members.size())};
    return true;
  } catch (const sql::Failure& failure) {
    const auto all = [&](Reply::Kind kind, Outcome outcome) {
      request.reply = {.kind = kind, .body = failure.what()};
      request.verdicts = {{outcome, failure.what()}};
    };
    if (failure.kind == Kind::data) {  // A deferred constraint, or one that ends the transaction.
      all(Reply::Kind::answered, request.members.size() > 1 ? Outcome::halve : Outcome::refused);
    } else if (failure.kind == Kind::busy) {
      all(Reply::Kind::answered, Outcome::retry);
    } else if (failure.kind == Kind::lasting || (committing && failure.kind == Kind::away)) {
      all(Reply::Kind::lost, Outcome::in_doubt);
    } else {
      all(Reply::Kind::never_left, Outcome::pause);
    }
    return false;
  } catch (const Error& unsaved) {
    request.reply = {.kind = Reply::Kind::never_left, .body = unsaved.what()};
    return false;
  }
}

}  // namespace settle
