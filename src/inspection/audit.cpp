#include "inspection/audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/decimal.h"
#include "base/json.h"
#include "base/strings.h"
#include "model/cell.h"
#include "reading/query_specs.h"

namespace settle {
namespace {

const Actual& actual_of(const Reconciler& reconciler) {
  if (reconciler.actual) return *reconciler.actual;
  throw Error({reconciler.file}, "an audit needs [actual], to say what the remote holds",
              "add it, with `source` and `query`");
}

/// As keys are; or as one value that the remote stores in another type: '7.50' as a number, JSON as text, a time in
/// another spelling.
bool are_alike(std::string_view a, std::string_view b) {
  std::string mine;
  std::string theirs;
  if (cell::canonical(a, mine) == cell::canonical(b, theirs)) return true;
  if (a == cell::null || b == cell::null) return false;
  mine = cell::plain(a);
  theirs = cell::plain(b);
  if (a.starts_with('"') != b.starts_with('"') && json::is_valid(mine) && json::is_valid(theirs))
    return json::canonical(mine) == json::canonical(theirs);
  const auto one = Timestamp::parse(mine);
  const auto other = Timestamp::parse(theirs);
  return one && other && one->utc() == other->utc();
}

}  // namespace

Audit::Audit(const ReadContext& context, const Reconciler& reconciler, const RecordHistory& history)
    : reconciler_(reconciler),
      listing_{.name = reconciler.name, .desired = actual_of(reconciler).query, .key = reconciler.key},
      desired_(context, reconciler, history, *reconciler.source, spec_of(reconciler), actual_of(reconciler).normalize),
      actual_(context, listing_, history, *actual_of(reconciler).source, actual_spec_of(reconciler),
              actual_of(reconciler).normalize, [this](const Snapshot::Facts& facts) {
                const Shape listed(facts.columns);
                for (const auto& typed : reconciler_.types) {
                  if (listed.find(typed.first.text)) listing_.types.push_back(typed);
                }
                for (const Setting& column : listing_.key) {
                  if (!listed.find(column.text))
                    throw Error(
                        listing_.desired.place,
                        fmt::format("the `query` of [actual] has no column '{}', which is in the key", column.text),
                        "name one so, with AS");
                }
              }) {
  std::vector<std::string> names = desired_.shape().names();
  const Shape key(reconciler.key_columns());
  std::erase_if(names, [&](const std::string& name) { return key.find(name) || !actual_.shape().find(name); });
  compared_ = Shape(std::move(names));
}

std::vector<std::string> Audit::not_compared() const {
  std::vector<std::string> names = desired_.shape().names();
  std::erase_if(names, [&](const std::string& name) { return actual_.shape().find(name).has_value(); });
  return names;
}

std::vector<std::string> Audit::differing(const AuditSide::Row& ours, const AuditSide::Row& theirs) {
  if (ours.plain.compared == theirs.plain.compared && theirs.problem.empty()) return {};
  const Record mine = desired_.record(ours);
  const Record other = actual_.record(theirs);
  std::vector<std::string> names = compared_.names();
  std::erase_if(names, [&](const std::string& name) { return are_alike(mine.cell(name), other.cell(name)); });
  return names;
}

void Audit::judge(std::vector<AuditSide::Row>& ours, std::span<const AuditSide::Row> theirs,
                  const std::function<void(const Finding&)>& visit) {
  if (ours.size() > 1) {  // Identical rows are one record.
    std::set<Digest> seen;
    std::erase_if(ours, [&](const AuditSide::Row& row) { return !seen.insert(row.plain.digest).second; });
  }
  for (size_t index = 0; ours.empty() && index < theirs.size(); ++index)
    visit({.match = Match::extra, .actual = theirs.subspan(index, 1)});
  for (const AuditSide::Row& row : ours) {
    Finding finding{Match::ambiguous, &row, theirs};
    if (!row.problem.empty()) {
      finding.why = "it is invalid: " + row.problem;
    } else if (ours.size() > 1 || theirs.size() > 1) {
      finding.why = fmt::format("{} and {} of the remote have this key", counted(std::ssize(ours), "desired record"),
                                counted(std::ssize(theirs), "row"));
    } else if (theirs.empty()) {
      finding.match = Match::missing;
    } else {
      finding.fields = differing(row, theirs.front());
      finding.match = finding.fields.empty() ? Match::matched : Match::different;
    }
    visit(finding);
  }
}

AuditTotals Audit::run(int64_t acknowledged, const std::function<void(const Finding&)>& visit) {
  AuditTotals totals;
  desired_.read(compared_);
  totals.actual = actual_.read(compared_);
  if (totals.actual == 0 && acknowledged > 0 && acknowledged >= reconciler_.policy.guard.min_records) {
    throw Error(
        Fault::unavailable,
        fmt::format("the remote lists nothing, though it has acknowledged about {}", counted(acknowledged, "record")),
        fmt::format("look at it, and at [actual]; if it is really empty, run `settle resend {} --all`",
                    reconciler_.name));
  }
  const std::function count = [&](const Finding& finding) {
    ++totals.matches.at(static_cast<size_t>(finding.match));
    totals.desired += finding.desired != nullptr ? 1 : 0;
    if ((finding.match == Match::matched || finding.match == Match::different) &&
        finding.desired->key == finding.actual.front().key)
      ++totals.found_as_spelled;
    for (const std::string& field : finding.fields) ++totals.fields[field];
    visit(finding);
  };
  std::vector<AuditSide::Row> ours;
  std::vector<AuditSide::Row> theirs;
  while (desired_.key() || actual_.key()) {
    const int order = !actual_.key() ? -1 : (!desired_.key() ? 1 : desired_.key()->compare(*actual_.key()));
    const bool both = order == 0 && !is_keyless(desired_.key().value());
    order <= 0 ? desired_.take(ours) : ours.clear();
    order > 0 || both ? actual_.take(theirs) : theirs.clear();
    judge(ours, theirs, count);
  }
  totals.ambiguous_actual = totals.actual - totals.found() - totals[Match::extra];
  return totals;
}

}  // namespace settle
