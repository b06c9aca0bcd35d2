#include "report/page.h"

#include <algorithm>

#include "base/embedded.h"
#include "base/strings.h"
#include "report/figures.h"
#include "report/overview.h"

namespace settle {
namespace {

constexpr size_t most_runs = 40;
constexpr size_t most_causes = 20;
constexpr size_t most_stories = 10;

std::string document(std::string_view title, const Html& heading, const Html& content) {
  return html(
             R"(<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">)"
             R"(<title>{}</title><link rel="icon" href="data:,"><style>{}</style></head><body><header>{}</header><main>{}</main></body></html>)",
             title, Html{std::string(embedded_file("src/report/page.css"))}, heading, content)
             .markup +
         '\n';
}

std::string_view tone_of(Health health) {
  return health == Health::in_step ? "good" : (health == Health::work_remains ? "busy" : "bad");
}
std::string_view tone_of(State state) { return state >= State::failed ? "bad" : "busy"; }

Html badge(const Status& status) {
  const auto [words, health] = headline_of(status);
  return html(R"(<span class="badge {}">{}</span>)", tone_of(health), words);
}

Html glance(const Overview& overview) {
  Html rows;
  for (int64_t index = 0; const Status& status : overview.reconcilers) {
    const Counts counts = status.last_run.value_or(RunSummary{}).counts;
    Html open;
    for (const State state : all_states) {
      if (status.open[state] > 0)
        open += html(R"({}<span class="{}">{}&nbsp;{}</span>)", open.markup.empty() ? "" : ", ", tone_of(state),
                     status.open[state], name_of(state));
    }
    rows += html(
        R"(<tr><td><a href="#r{}">{}</a></td><td>{}</td><td data-name="last run">{}</td><td class="number" data-name="requested">{}</td>)"
        R"(<td class="number {}" data-name="affected">{}</td><td data-name="open">{}</td></tr>)",
        index++, status.name, badge(status),
        status.running ? "running now" : (status.last_run ? ago(status.last_run->finished_at, overview.now) : "never"),
        counts.rows_requested, counts.rows_affected < counts.rows_requested ? "bad" : "", counts.rows_affected,
        open.markup.empty() ? html(R"(<span class="dim">none</span>)") : open);
  }
  return html(
      R"(<section><table class="glance"><tr><th>Reconciler</th><th>State</th><th>Last run</th><th class="number">Requested</th>)"
      R"(<th class="number">Affected</th><th>Open</th></tr>{}</table></section>)",
      rows);
}

Html notes(const Status& status, Time now) {
  Html out;
  if (!status.problem.empty()) out += html(R"(<p class="bad">{}</p>)", status.problem);
  if (!status.paused_by.empty()) out += html(R"(<p class="busy">Paused by {}</p>)", status.paused_by);
  if (status.last_run && !status.last_run->problem.empty())
    out += html(R"(<p class="busy">Last run: {}</p>)", status.last_run->problem);
  if (!status.oldest) return out;
  out += html(R"(<p class="{}">The oldest open record, {}, has been open for {}.</p>)", status.stuck ? "bad" : "dim",
              show_key(status.oldest->key), format_duration(now - status.oldest->since));
  return out;
}

Html causes(const Status& status) {
  Html rows;
  for (const Cause& cause : std::span(status.causes).first(std::min(status.causes.size(), most_causes))) {
    rows += html(R"(<tr><td class="number tight">{}</td><td class="tight {}">{}</td><td>{}</td></tr>)", cause.records,
                 tone_of(cause.state), name_of(cause.state), cause.text);
  }
  if (status.causes.size() > most_causes)
    rows += html(R"(<tr><td colspan="3" class="dim">and {}</td></tr>)",
                 counted(static_cast<int64_t>(status.causes.size() - most_causes), "other cause"));
  return html("<div><h3>Open, by cause</h3>{}</div>",
              rows.markup.empty() ? html(R"(<p class="dim">Nothing is open.</p>)") : html("<table>{}</table>", rows));
}

Html stories(RecordFinder& finder, const Project& project, Time now) {
  std::vector<std::string> keys;
  for (const OpenChange& change : finder.records.ledger.problems(finder.state.id, most_stories))
    keys.push_back(finder.records.key_of(change));
  Html list;
  for (const Entry& entry : finder.records.load(std::move(keys))) {
    list += html(R"(<details><summary>{} <span class="{}">{}</span></summary>{}</details>)", show_key(entry.key),
                 tone_of(entry.state()), name_of(entry.state()), html_of(story_of(finder, entry, project, now)));
  }
  return list.markup.empty() ? list : html("<h3>The first records with a problem</h3>{}", list);
}

Html search_form(const Reconciler& reconciler) {
  Html inputs;
  for (const Setting& column : reconciler.key)
    inputs += html(R"(<input name="key" required placeholder="{0}" aria-label="{0}">)", column.text);
  return html(
      R"(<form action="record"><input type="hidden" name="reconciler" value="{}">{}<button>Show its story</button></form>)",
      reconciler.name, inputs);
}

Html client_row(const std::string& name, const std::string& doings, bool worrying) {
  return html(R"(<tr><td class="tight">{}</td><td class="{}">{}</td></tr>)", name, worrying ? "bad" : "", doings);
}

Html details(Read& read, const Project& project, const Status& status, Time now, bool served) {
  Html halves = causes(status);
  const std::vector<RunSummary> runs = read.summaries(read.reconciler(status.name).id, 1, most_runs);
  if (!runs.empty()) halves += html("<div><h3>Requested against affected</h3>{}</div>", chart_of(runs));
  Html clients;
  for (const Consumer& consumer : consumers_of(status, now))
    clients += client_row(consumer.name, consumer.doings(now), consumer.silent);
  if (!clients.markup.empty()) halves += html("<div><h3>Clients</h3><table>{}</table></div>", clients);
  Html out =
      html(R"(<h2>{} {}</h2>{}<div class="halves">{}</div>)", status.name, badge(status), notes(status, now), halves);
  if (!status.problem.empty()) return out;
  RecordFinder finder(read, project.reconciler(status.name));
  if (calls_for_person(status.health) || status.open[State::in_doubt] > 0) out += stories(finder, project, now);
  if (served) out += search_form(finder.reconciler);
  return out;
}

Html html_of(const InboxStatus& inbox, Time now) {
  Html rows;
  for (const Calls& calls : inbox.callers) rows += client_row(calls.client, doings_of(calls, now), false);
  return html(
      R"(<section><h2>{} <span class="badge {}">inbox, {}</span></h2>{}</section>)", inbox.name,
      inbox.process ? "good" : "busy", inbox.process ? "processed" : "stored only",
      rows.markup.empty() ? html(R"(<p class="dim">Nothing has arrived.</p>)") : html("<table>{}</table>", rows));
}

Html way_back() { return html(R"(<h1><a href=".">settle</a></h1>)"); }

}  // namespace

std::string status_page(const Environment& env, bool served) {
  std::string page;
  env.ledger.read([&](Read& read) {
    const Overview overview = overview_of(env);
    Html content = glance(overview);
    Health worst = Health::in_step;
    for (int64_t index = 0; const Status& status : overview.reconcilers) {
      worst = worse(worst, headline_of(status).second);
      content +=
          html(R"(<section id="r{}">{}</section>)", index++, details(read, env.project, status, overview.now, served));
    }
    for (const InboxStatus& inbox : overview.inboxes) content += html_of(inbox, overview.now);
    page = document(fmt::format("settle: {}", words_for(worst)),
                    html(R"(<h1>settle</h1><span class="badge {}">{}</span><time>as of {}</time>)", tone_of(worst),
                         words_for(worst), format_time(overview.now)),
                    content);
  });
  return page;
}

std::optional<std::string> story_page(const Environment& env, const Reconciler& reconciler,
                                      std::vector<std::string> key) {
  std::optional<std::string> page;
  env.ledger.read([&](Read& read) {
    RecordFinder finder(read, reconciler);
    finder.select({.key_values = std::move(key)}, false, [&](const std::vector<Entry>& found) {
      const std::string title = fmt::format("{} {}", reconciler.name, show_key(found.front().key));
      page = document(
          title, way_back(),
          html("<section><h2>{}</h2>{}{}</section>", title,
               html_of(story_of(finder, found.front(), env.project, env.clock.now())), search_form(reconciler)));
      return false;
    });
  });
  return page;
}

std::string message_page(std::string_view message) {
  return document("settle", way_back(), html("<section><p>{}</p></section>", message));
}

}  // namespace settle
