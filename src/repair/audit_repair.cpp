#include "repair/audit_repair.h"

#include <endian.h>
#include <fmt/format.h>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {

AuditRepair::AuditRepair(const Environment& env, const Reconciler& reconciler, bool repair, bool adopt, std::string by)
    : env_(env), reconciler_(reconciler), locked_(env, reconciler), repair_(repair), adopt_(adopt), by_(std::move(by)) {
  locked_.address = locked_.remote->address();  // An audit needs the secrets in any case.
  if (const Guard hold = locked_.whole_hold(); hold == Guard::address || (hold != Guard::none && !adopt))
    throw Error(Fault::usage,
                fmt::format("all of {} is held: {}", reconciler.name, explain_guard(hold, reconciler.name)));
  locked_.state.hold = Guard::none;
}

void AuditRepair::note(Audit& audit, const Finding& finding) {
  using Found = Audited::Found;
  const bool same = finding.match == Match::matched && adopt_;
  const bool missing = finding.match == Match::missing && repair_;
  if (!same && !missing && finding.match != Match::different) return;
  std::string value(
      bytes_of(Noted{finding.desired->plain.digest, same ? Found::same : (missing ? Found::missing : Found::different),
                     !missing && finding.actual.front().key == finding.desired->key}));
  if (!missing && audit.actual().shape().find("remote_id")) {
    if (const std::string_view id = audit.actual().record(finding.actual.front()).cell("remote_id"); id != cell::null)
      value += id;
  }
  noted_.add(std::string(bytes_of(htobe64(finding.desired->plain.offset))) + finding.desired->key, value);
}

void AuditRepair::write_findings(Write& write, RepairReport& report) {
  constexpr size_t page_size = 1000;
  Records records(write, locked_.state, reconciler_.policy);
  CommandBooking booking(write, records, env_.clock.now(), "audit", by_);
  int64_t held = 0;
  for (bool more = true; more;) {
    std::vector<std::string> keys;
    std::map<std::string, std::string> findings;
    for (std::string_view key, value; keys.size() < page_size && (more = noted_.next(key, value));)
      findings[keys.emplace_back(key.substr(sizeof(uint64_t)))] = value;
    report.rows_requested += std::ssize(keys);
    std::vector<Entry> entries = records.load(std::move(keys));
    std::erase_if(entries, [](const Entry& entry) { return !entry.known(); });  // Their rows have gone since the audit.
    RemoteIds known_ids = write.remote_ids(entries);
    booking.apply(entries, [&](const Entry& entry) {
      const std::string_view value = findings.at(entry.key);
      const auto noted = from_bytes<Noted>(value);
      const std::string_view listed_id = value.substr(sizeof(Noted));
      const std::string& known_id = known_ids[entry.origin];
      const bool by_id = reconciler_.send(Op::update).sends_remote_id && !(listed_id.empty() && known_id.empty());
      return Audited{noted.found, noted.digest, noted.same_key || by_id, listed_id == known_id ? "" : listed_id,
                     repair_,     adopt_};
    });
  }
  booking.add_to(report);
  for (const OpenGroup& group : write.tally(records.id).groups)
    held += group.guard == Guard::spelling ? group.changes : 0;
  if (held == 0) return;
  report.rows_affected = std::max<int64_t>(report.rows_affected - held, 0);
  report.notes.push_back(
      fmt::format("{} held: {}", counted(held, "record"), explain_guard(Guard::spelling, records.name)));
}

RepairReport AuditRepair::apply() {
  RepairReport report;
  locked_.scan_and_write([&](Write& write) { write_findings(write, report); });
  return report;
}

}  // namespace settle
