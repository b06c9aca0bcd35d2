#include <fmt/format.h>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/session.h"
#include "inspection/story.h"
#include "model/cell.h"
#include "repair/repair.h"

namespace settle {
namespace {

constexpr size_t longest_shown = 2000;

int64_t member_count(const StoredRequest& request) {
  int64_t count = 0;
  for (const auto& [first, last] : request.members) count += last - first + 1;
  return count;
}

JsonObject event_json(const Story::Event& event) {
  JsonObject object;
  object.text("at", format_time(event.at)).text("what", event.what).text_or_null("detail", event.detail);
  if (!event.request) return object.text("by", event.who);
  const StoredRequest& request = *event.request;
  object.number("run", request.run)
      .text("request", request.target)
      .flag("probe", request.probe)
      .number("records", member_count(request));
  object.text("idempotency_key", request.idempotency_key);
  return object.raw("status", request.reply.status != 0 ? std::to_string(request.reply.status) : "null")
      .text("reply", request.reply.body);
}

JsonObject story_json(const Story& story, JsonObject object) {
  std::vector<JsonObject> versions;
  for (const Story::Chapter& chapter : story.chapters) {
    std::vector<JsonObject> events;
    std::ranges::transform(chapter.events, std::back_inserter(events), event_json);
    JsonObject& version = versions.emplace_back();
    version.number("version", chapter.version.number)
        .text("id", chapter.delivery_id)
        .text("op", name_of(chapter.version.op));
    version.text("found_at", format_time(chapter.found_at))
        .raw("record", chapter.record)
        .texts("changed", chapter.changed);
    version.objects("events", events).text_or_null("ending", chapter.ending ? name_of(*chapter.ending) : "");
  }
  object.text("state", story.state)
      .text_or_null("cause", story.cause)
      .text("desired", story.desired)
      .number("attempts", story.attempts);
  return object.raw("remote_id", story.remote_id.empty() ? cell::null : cell::json(story.remote_id))
      .objects("versions", versions)
      .text("next", story.next);
}

std::string event_text(const Story::Event& event, const Console& console) {
  const std::string time = console.paint(format_time(event.at), Colour::dim);
  if (event.is_command) return fmt::format("  {}  `settle {}` by {}\n", time, event.what, excerpt(event.who));
  if (!event.request) {
    return fmt::format("  {}  {} {} {}{}\n", time, event.what, event.what == HistoryLine::offered ? "to" : "by",
                       excerpt(event.who), event.detail.empty() ? "" : fmt::format(" ({})", excerpt(event.detail)));
  }
  const StoredRequest& request = *event.request;
  const Reply& reply = request.reply;
  const int64_t members = member_count(request);
  std::string text =
      fmt::format("  {}  {}{}: {}{}\n", time, request.probe ? "probe " : "", excerpt(request.target),
                  console.paint(event.what, event.what == "acknowledged" ? Colour::green : Colour::yellow),
                  event.detail.empty() ? "" : fmt::format(" ({})", excerpt(event.detail)));
  text += fmt::format("      run {}{}{}\n", request.run, members > 1 ? fmt::format(", one of {} records", members) : "",
                      request.probe ? "" : ", key " + request.idempotency_key);
  if (reply.kind != Reply::Kind::answered) return text;
  return text + fmt::format("      reply: {}{}\n", reply.status != 0 ? fmt::format("{} ", reply.status) : "",
                            excerpt(reply.body, longest_shown));
}

void print_story(const std::string& name, const Story& story, Console& console) {
  console.print(fmt::format(
      "{}: {}\n", console.paint(fmt::format("{} {}", excerpt(name), show_key(story.key)), Colour::bold), story.state));
  if (!story.cause.empty()) console.print(fmt::format("cause: {}\n", excerpt(story.cause, longest_shown)));
  console.print(fmt::format("desired: {}\n", story.desired));
  if (!story.remote_id.empty()) console.print(fmt::format("remote id: {}\n", excerpt(cell::plain(story.remote_id))));
  for (const Story::Chapter& chapter : story.chapters) {
    console.print(fmt::format("\n{}, found {}{}: {}\n", console.paint(chapter.title(), Colour::bold),
                              format_time(chapter.found_at),
                              chapter.run != 0 ? fmt::format(" by run {}", chapter.run) : "", chapter.outcome()));
    console.print(fmt::format("  {}\n", excerpt(chapter.record, longest_shown)));
    if (!chapter.changed.empty())
      console.print(fmt::format("  changed: {}\n", excerpt(fmt::to_string(fmt::join(chapter.changed, ", ")))));
    for (const Story::Event& event : chapter.events) console.print(event_text(event, console));
  }
  console.print(fmt::format("\nnext: {}\n", story.next));
}

int explain(const Arguments& arguments, Console& console) {
  const Session session(arguments, console);
  if (const Connection* inbox = inbox_named(session, arguments))
    return explain_inbox(session, *inbox, arguments, console);
  const Reconciler& reconciler = session.project.reconciler(arguments.name());
  const Selection selection = selection_in(arguments);
  if (selection.key_values.size() != reconciler.key.size()) {
    arguments.fail(fmt::format("name one record by its key: settle explain {} {}", reconciler.name,
                               fmt::join(reconciler.key_columns(), " ")));
  }
  Selected selected;
  session.ledger->read([&](Read& read) {
    RecordFinder finder(read, reconciler);
    selected = finder.select(selection, false, [&](const std::vector<Entry>& found) {
      const Story story = story_of(finder, found.front(), session.project, session.env.clock.now());
      if (!arguments.has("json")) {
        print_story(reconciler.name, story, console);
        return true;
      }
      const JsonObject key = key_json(reconciler, finder.records.payloads.payload(found.front().latest.content).record);
      return console.print(story_json(story, JsonObject().text("name", reconciler.name).object("key", key)).line());
    });
  });
  if (selected.matched > 0) return 0;
  const std::string message = fmt::format("the ledger has no record {}: no run has found it in the query",
                                          show_key(selected.unknown_keys.at(0)));
  console.write(Level::error, reconciler.name, message);
  if (arguments.has("json")) console.print(JsonObject().text("error", message).line());
  return exit_code(Health::needs_person);
}

}  // namespace

Command explain_command() {
  return {"explain",
          "NAME KEY...",
          "Tell one record's story: each version, request and reply, and what happens next",
          {{"inbox", "", "NAME is an inbox, though a reconciler has that name too"}},
          "  settle explain orders SO-1001\n  settle explain alerts CP-7 2026-04-03T08:15:00Z --json\n",
          explain};
}

}  // namespace settle
