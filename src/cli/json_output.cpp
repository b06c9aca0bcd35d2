#include "cli/json_output.h"

#include "model/cell.h"

namespace settle {

JsonObject to_json(const Counts& counts, JsonObject object) {
  return object.number("rows_requested", counts.rows_requested)
      .number("acknowledged", counts.acknowledged)
      .number("rows_affected", counts.rows_affected);
}

JsonObject to_json(const Status& status, JsonObject object) {
  JsonObject open;
  for (const State state : all_states) open.number(name_of(state), status.open[state]);
  std::vector<JsonObject> causes;
  for (const Cause& cause : status.causes) {
    causes.emplace_back()
        .text("state", name_of(cause.state))
        .number("records", cause.records)
        .text("cause", cause.text);
  }
  return object.object("open", open).number("to_confirm", status.to_confirm.records).objects("causes", causes);
}

JsonObject to_json(const Report& report) {
  const auto& [kind, rows_read, missed, found] = report.scan;
  JsonObject diff;
  diff.number("create", found.create).number("update", found.update).number("delete", found.remove);
  diff.number("withdrawn", found.withdrawn).number("unchanged", found.unchanged).number("invalid", found.invalid);
  JsonObject object;
  object.text("name", report.status.name)
      .text("scan", name_of(kind))
      .number("rows_read", rows_read)
      .number("missed_by_watermark", missed);
  object = to_json(report.counts, object.object("diff", diff));
  return to_json(report.status, object.number("flagged", report.counts.flagged)).texts("problems", report.problems);
}

JsonObject key_json(const Reconciler& reconciler, const Record& record) {
  JsonObject key;
  for (const Setting& column : reconciler.key) key.raw(column.text, cell::json(record.cell(column.text)));
  return key;
}

}  // namespace settle
