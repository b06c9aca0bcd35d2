#include "report/figures.h"

#include <algorithm>

#include "base/strings.h"
#include "model/cell.h"

namespace settle {
namespace {

constexpr size_t longest_shown = 2000;
constexpr size_t most_shown = 20;

/// The last few of what may be thousands.
template <class Item>
std::span<const Item> latest(const std::vector<Item>& items, std::string_view noun, Html& out) {
  if (items.size() > most_shown)
    out += html(R"(<li class="dim">{}, which <code>settle explain</code> shows</li>)",
                counted(static_cast<int64_t>(items.size() - most_shown), noun));
  return std::span(items).last(std::min(items.size(), most_shown));
}

Html html_of(const Story::Event& event) {
  Html line = html("<time>{}</time> <b>{}</b>", format_time(event.at), event.what);
  line += event.request ? html(" <code>{}</code>", excerpt(event.request->target))
                        : html(" {} {}", event.what == HistoryLine::offered ? "to" : "by", event.who);
  if (!event.detail.empty()) line += html(": {}", event.detail);
  if (event.request && event.request->reply.kind == Reply::Kind::answered) {
    const Reply& reply = event.request->reply;
    line += html("<pre>{}{}</pre>", reply.status != 0 ? fmt::format("{} ", reply.status) : "",
                 excerpt(reply.body, longest_shown));
  }
  return html("<li>{}</li>", line);
}

}  // namespace

Html chart_of(std::vector<RunSummary> runs) {
  constexpr int64_t height = 100;
  constexpr int64_t step = 10;
  std::ranges::reverse(runs);
  int64_t most = 1;
  int64_t short_runs = 0;
  for (const RunSummary& run : runs) most = std::max({most, run.counts.rows_requested, run.counts.rows_affected});
  Html bars;
  for (int64_t x = 0; const RunSummary& run : runs) {
    const auto& [requested, acknowledged, affected, flagged] = run.counts;
    // However small, a shortfall shows.
    const int64_t whole = std::max<int64_t>(height * requested / most, 4);
    const int64_t done = affected >= requested ? whole : std::min(whole * affected / requested, whole - 2);
    short_runs += affected < requested ? 1 : 0;
    bars += html(
        R"(<g><title>Run {}, {}: {} requested, {} affected</title><rect class="short" x="{}" y="{}" width="8" height="{}"/>)"
        R"(<rect class="done" x="{}" y="{}" width="8" height="{}"/></g>)",
        run.run, format_time(run.finished_at), requested, affected, x, height - whole, whole - done, x, height - done,
        done);
    x += step;
  }
  return html(
      R"(<figure><div class="plot"><span>{}</span><svg viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" )"
      R"(aria-label="Requested against affected, by run">{}</svg></div><figcaption><i class="done"></i> affected )"
      R"(<i class="short"></i> requested, not affected. The last {} that sent anything, since {}; {} fell short.</figcaption></figure>)",
      most, step * std::max<int64_t>(std::ssize(runs), 20), height, bars, counted(std::ssize(runs), "run"),
      format_time(runs.front().finished_at), short_runs);
}

Html html_of(const Story& story) {
  Html facts = html("<dt>State</dt><dd>{}</dd>", story.state);
  if (!story.cause.empty()) facts += html("<dt>Cause</dt><dd>{}</dd>", story.cause);
  if (!story.remote_id.empty()) facts += html("<dt>Remote id</dt><dd>{}</dd>", cell::plain(story.remote_id));
  facts += html("<dt>Desired</dt><dd>{}</dd><dt>Next</dt><dd>{}</dd>", story.desired, story.next);
  Html chapters;
  for (const Story::Chapter& chapter : latest(story.chapters, "earlier version", chapters)) {
    Html events;
    for (const Story::Event& event : latest(chapter.events, "earlier step", events)) events += html_of(event);
    chapters += html(R"(<li><b>{}</b>, found <time>{}</time>: {}<pre>{}</pre><ul>{}</ul></li>)", chapter.title(),
                     format_time(chapter.found_at), chapter.outcome(), excerpt(chapter.record, longest_shown), events);
  }
  return html(R"(<dl>{}</dl><ol class="story">{}</ol>)", facts, chapters);
}

}  // namespace settle
