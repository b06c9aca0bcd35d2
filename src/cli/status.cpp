#include <fmt/format.h>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "report/overview.h"

namespace settle {
namespace {

constexpr size_t most_causes_shown = 10;

JsonObject to_json(const Consumer& consumer) {
  const auto last = [](const Calls& calls) { return calls.calls > 0 ? std::optional(calls.last_at) : std::nullopt; };
  JsonObject object;
  object.text("name", consumer.name)
      .number("pulls", consumer.pulls.calls)
      .number("offered", consumer.pulls.rows_requested)
      .time("last_pull", last(consumer.pulls));
  object.number("acks", consumer.acks.calls)
      .number("rows_requested", consumer.acks.rows_requested)
      .number("rows_affected", consumer.acks.rows_affected);
  return object.time("last_ack", last(consumer.acks)).flag("silent", consumer.silent);
}

JsonObject inbox_json(const InboxStatus& inbox) {
  std::vector<JsonObject> clients;
  for (const Calls& calls : inbox.callers) {
    clients.emplace_back()
        .text("name", calls.client)
        .number("uploads", calls.calls)
        .number("rows_requested", calls.rows_requested)
        .number("rows_affected", calls.rows_affected)
        .time("last_upload", calls.last_at);
  }
  return JsonObject().text("name", inbox.name).flag("process", inbox.process).objects("clients", clients);
}

JsonObject status_json(const Status& status, Time now) {
  JsonObject object = to_json(status, JsonObject().text("name", status.name));
  const auto& oldest = status.oldest;
  object.raw("oldest",
             oldest ? JsonObject().text("key", show_key(oldest->key)).text("since", format_time(oldest->since)).str()
                    : "null");
  object.flag("stuck", status.stuck)
      .flag("needs_person", calls_for_person(status.health))
      .flag("running", status.running);
  object.text_or_null("paused_by", status.paused_by).text_or_null("problem", status.problem);
  std::vector<JsonObject> clients;
  for (const Consumer& consumer : consumers_of(status, now)) clients.push_back(to_json(consumer));
  object.objects("clients", clients);
  if (!status.last_run) return object.raw("last_run", "null");
  const RunSummary& last = *status.last_run;
  const JsonObject when = JsonObject().number("run", last.run).text("finished_at", format_time(last.finished_at));
  return object.object("last_run", to_json(last.counts, when).text_or_null("problem", last.problem));
}

std::vector<std::string> details_of(const Status& status, Time now, const Console& console) {
  std::vector<std::string> details;
  if (!status.problem.empty()) details.push_back(excerpt(status.problem, 1000));
  if (!status.paused_by.empty())
    details.push_back(fmt::format("paused by {}; `settle resume {}` restarts it", status.paused_by, status.name));
  if (status.last_run && !status.last_run->problem.empty())
    details.push_back("last run: " + excerpt(status.last_run->problem, 1000));
  for (const Cause& cause : std::span(status.causes).first(std::min(status.causes.size(), most_causes_shown))) {
    details.push_back(fmt::format(
        "{}: {}", console.paint(fmt::format("{} {}", cause.records, name_of(cause.state)), colour_of(cause.state)),
        excerpt(cause.text, 1000)));
  }
  if (status.causes.size() > most_causes_shown) {
    details.push_back(fmt::format(
        "and {}; `settle list {} --state STATE` shows each record's",
        counted(static_cast<int64_t>(status.causes.size() - most_causes_shown), "other cause"), status.name));
  }
  if (status.to_confirm.records > 0) details.push_back(words_for(status.to_confirm));
  if (status.oldest) {
    details.push_back(fmt::format("oldest: {}, open for {} (since {}){}", show_key(status.oldest->key),
                                  format_duration(now - status.oldest->since), format_time(status.oldest->since),
                                  status.stuck ? console.paint(", longer than stuck_after", Colour::red) : ""));
  }
  for (const Consumer& consumer : consumers_of(status, now))
    details.push_back(console.paint(fmt::format("client {}: {}", excerpt(consumer.name), consumer.doings(now)),
                                    consumer.silent ? Colour::yellow : Colour::plain));
  return details;
}

void print_text(const Overview& overview, Console& console) {
  std::vector<std::vector<Styled>> table{
      {{"reconciler"}, {"state"}, {"last run"}, {"requested"}, {"acknowledged"}, {"affected"}, {"open"}}};
  for (const Status& status : overview.reconcilers) {
    const Counts counts = status.last_run ? status.last_run->counts : Counts{};
    const std::string when = status.last_run ? ago(status.last_run->finished_at, overview.now) : "never";
    const auto [words, health] = headline_of(status);
    table.push_back({{excerpt(status.name)},
                     {words, colour_of(health)},
                     {status.running ? "running now" : when},
                     count_cell(counts.rows_requested),
                     count_cell(counts.acknowledged),
                     count_cell(counts.rows_affected),
                     open_cell(status.open)});
  }
  console.print_table(table);
  const auto print = [&](const std::string& name, const std::vector<std::string>& details) {
    if (!details.empty())
      console.print(
          fmt::format("\n{}\n  {}\n", console.paint(excerpt(name), Colour::bold), fmt::join(details, "\n  ")));
  };
  for (const Status& status : overview.reconcilers) print(status.name, details_of(status, overview.now, console));
  for (const InboxStatus& inbox : overview.inboxes) {
    std::vector<std::string> details{inbox.process ? "an inbox, which runs read"
                                                   : "an inbox, which only stores until process = true"};
    for (const Calls& calls : inbox.callers)
      details.push_back(fmt::format("client {}: {}", excerpt(calls.client), doings_of(calls, overview.now)));
    print(inbox.name, details);
  }
}

int status(const Arguments& arguments, Console& console) {
  const Session session(arguments, console);
  const Overview overview = overview_of(session.env, arguments.operands);
  if (!arguments.has("json")) {
    print_text(overview, console);
    return 0;
  }
  std::vector<JsonObject> reconcilers;
  std::vector<JsonObject> inboxes;
  for (const Status& one : overview.reconcilers) reconcilers.push_back(status_json(one, overview.now));
  std::ranges::transform(overview.inboxes, std::back_inserter(inboxes), inbox_json);
  console.print(JsonObject().objects("reconcilers", reconcilers).objects("inboxes", inboxes).line());
  return 0;
}

}  // namespace

Command status_command() {
  return {"status",
          "[NAME...]",
          "Show what is open, since when, and why",
          {},
          "  settle status\n  settle status orders --json\n",
          status};
}

}  // namespace settle
