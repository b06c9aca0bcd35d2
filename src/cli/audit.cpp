#include <fmt/format.h>

#include <cmath>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "model/cell.h"
#include "repair/audit_repair.h"
#include "report/workbook.h"

namespace settle {
namespace {

constexpr size_t most_examples = 10;

struct Example {
  Match match;
  std::string text;
  JsonObject json;
};

Example example_of(Audit& audit, const Finding& finding) {
  const Record desired = finding.desired != nullptr ? audit.desired().record(*finding.desired) : Record();
  const Record actual = finding.actual.empty() ? Record() : audit.actual().record(finding.actual.front());
  const bool ours = finding.desired != nullptr;
  Example example{finding.match, show_key(ours ? finding.desired->key : finding.actual.front().key)};
  if (!finding.why.empty()) example.text += ": " + excerpt(finding.why);
  for (const std::string& field : finding.fields) {
    example.text +=
        fmt::format("{} {} is {} there, not {}", &field == finding.fields.data() ? ':' : ';', excerpt(field),
                    excerpt(cell::json(actual.cell(field)), 60), excerpt(cell::json(desired.cell(field)), 60));
  }
  example.json.text("class", name_of(finding.match))
      .object("key", key_json(audit.reconciler(), ours ? desired : actual));
  example.json.texts("fields", finding.fields).text_or_null("why", finding.why);
  example.json.raw("desired", ours ? desired.json() : "null")
      .raw("actual", finding.actual.empty() ? "null" : actual.json());
  return example;
}

double share(int64_t part, int64_t whole) {
  return whole == 0 ? 1 : static_cast<double>(part) / static_cast<double>(whole);
}

JsonObject to_json(const Audit& audit, const AuditTotals& totals, const std::vector<Example>& examples) {
  JsonObject object = JsonObject().text("name", audit.reconciler().name);
  for (const Match match : all_matches) object.number(name_of(match), totals[match]);
  object.number("desired", totals.desired)
      .number("actual", totals.actual)
      .number("ambiguous_actual", totals.ambiguous_actual);
  object.raw("match_rate", fmt::to_string(share(totals.found(), totals.desired)))
      .raw("match_rate_without_normalize", fmt::to_string(share(totals.found_as_spelled, totals.desired)));
  JsonObject fields;
  for (const auto& [field, count] : totals.fields) fields.number(field, count);
  std::vector<JsonObject> listed;
  std::ranges::transform(examples, std::back_inserter(listed), &Example::json);
  return object.texts("compared", audit.compared().names())
      .texts("not_compared", audit.not_compared())
      .object("different_fields", fields)
      .objects("examples", listed);
}

void print_text(const Audit& audit, const AuditTotals& totals, const std::vector<Example>& examples, Console& console) {
  // Rounded down, so that one missing in a million is not 100%.
  const auto percent = [&](int64_t found) {
    return fmt::format("{:.1f}%", std::floor(1000 * share(found, totals.desired)) / 10);
  };
  console.print(fmt::format("{}: {} desired, {} at the remote; the keys of {} were found{}\n",
                            excerpt(audit.reconciler().name), totals.desired, totals.actual, percent(totals.found()),
                            audit.reconciler().actual.value().normalize.empty()
                                ? ""
                                : fmt::format(", and of {} without normalize", percent(totals.found_as_spelled))));
  for (const Match match : all_matches) {
    const Colour colour = totals[match] == 0 ? Colour::dim : (match == Match::matched ? Colour::green : Colour::red);
    console.print(console.paint(fmt::format("{:>9} {}", totals[match], name_of(match)), colour) + '\n');
    for (const Example& example : examples) {
      if (example.match == match) console.print(fmt::format("{:12}{}\n", "", example.text));
    }
    if (match != Match::matched && totals[match] > static_cast<int64_t>(most_examples))
      console.print(fmt::format("{:12}and more, which --workbook lists\n", ""));
  }
  if (const std::vector<std::string> left = audit.not_compared(); !left.empty())
    console.print(
        fmt::format("not compared, since [actual] lacks them: {}\n", excerpt(fmt::to_string(fmt::join(left, ", ")))));
}

int audit(const Arguments& arguments, Console& console) {
  if (arguments.operands.size() > 1) arguments.fail("name one reconciler");
  if (arguments.has("workbook") && !lower(arguments.text("workbook")).ends_with(".xlsx"))
    arguments.fail("--workbook takes a name that ends in .xlsx");
  const bool mends = arguments.has("repair") || arguments.has("adopt");
  Session session(arguments, console);
  session.wiring.may_write = mends;
  const Definition& definition = *session.project.select({&arguments.name(), 1}).front();
  if (definition.error) throw Error(*definition.error);
  const Reconciler& reconciler = mends ? session.project.reconciler(definition.name) : definition.reconciler.value();
  std::optional<AuditRepair> repair;
  if (mends) repair.emplace(session.env, reconciler, arguments.has("repair"), arguments.has("adopt"), who());
  const ReconcilerState state = session.ledger->reconciler(reconciler.name);
  Records records(*session.ledger, state, reconciler.policy);
  Audit audit(read_context(session.env, reconciler.name, mends ? Pacing::recorded : Pacing::unrecorded), reconciler,
              history_of(records));
  std::optional<Workbook> workbook;
  if (arguments.has("workbook")) workbook.emplace(arguments.text("workbook"), audit);
  std::vector<Example> examples;
  std::map<Match, size_t> seen;
  const int64_t acknowledged = state.desired - session.ledger->tally(state.id).total;
  const AuditTotals totals = audit.run(acknowledged, [&](const Finding& finding) {
    if (finding.match != Match::matched && seen[finding.match]++ < most_examples)
      examples.push_back(example_of(audit, finding));
    if (workbook) workbook->add(finding);
    if (repair) repair->note(audit, finding);
  });
  if (workbook) workbook->finish(totals, session.env.clock.now());
  const RepairReport report = repair ? repair->apply() : RepairReport{};
  for (const std::string& note : report.notes) console.write(Level::warning, definition.name, note);
  if (arguments.has("json")) {
    JsonObject object = to_json(audit, totals, examples);
    if (repair)
      object.number("rows_requested", report.rows_requested)
          .number("rows_affected", report.rows_affected)
          .texts("notes", report.notes);
    console.print(object.line());
  } else {
    print_text(audit, totals, examples, console);
    if (repair)
      console.print(fmt::format("{}: audit: rows_requested={} rows_affected={}\n", excerpt(definition.name),
                                report.rows_requested, report.rows_affected));
  }
  return exit_code(totals.all_match() ? Health::in_step : Health::needs_person);
}

}  // namespace

Command audit_command() {
  return {"audit",
          "NAME",
          "Compare desired state with what the remote really holds",
          {{"workbook", "F.xlsx", "write a sheet for each class, with a column for decisions"},
           {"repair", "", "queue the missing and the different, for the next run"},
           {"adopt", "", "record the matched as acknowledged"}},
          "  settle audit products --workbook decide.xlsx\n  settle audit orders --adopt --repair\n",
          audit};
}

}  // namespace settle
