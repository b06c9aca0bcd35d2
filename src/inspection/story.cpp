#include "inspection/story.h"

#include <fmt/format.h>

#include "queue/pace.h"
#include "queue/queue.h"

namespace settle {
namespace {

std::string why_desired(const RecordFinder& finder, const Entry& entry) {
  const Reconciler& definition = finder.reconciler;
  const std::string query = fmt::format("the query at {}:{} on '{}'", definition.desired.place.file,
                                        definition.desired.place.line, definition.source->name);
  const std::string swept =
      finder.state.swept_at ? fmt::format(" (last full scan: {})", format_time(*finder.state.swept_at)) : "";
  if (entry.seen) return fmt::format("yes, {} returns it{}", query, swept);
  const bool kept = entry.open && is_put(entry.latest.op) && definition.policy.keep_unsent;
  return fmt::format("{} no longer returns it{}{}", query, swept, kept ? ", but keep_unsent keeps it open" : "");
}

std::string next_when_closed(const Entry& entry, const Policy& policy) {
  if (entry.ending == Ending::skipped) return "nothing, until its row changes";
  if (entry.late && entry.late->landed)
    return "the next run puts it right, since the remote has an older version, or a parent's former id";
  if (entry.late && entry.late->version != entry.latest.id)
    return fmt::format("the first run after {} confirms it, since an earlier request got no answer and may still land",
                       format_time(entry.late->lands_by));
  if (!entry.seen) return "nothing, unless the query returns it again";
  if (policy.mode == Mode::once) return "nothing: in `once` mode a key is delivered once";
  return policy.refresh_every
             ? fmt::format("it is sent again when it changes, and every {}", format_duration(*policy.refresh_every))
             : "nothing, until its row changes";
}

/// Puts into words what the queue says of an open change.
class Forecast {
 public:
  Forecast(RecordFinder& finder, Entry entry, const Project& project, Time now)
      : finder_(finder),
        name_(finder.state.name),
        policy_(finder.reconciler.policy),
        entry_(std::move(entry)),
        queue_(project, finder.reconciler, finder.records, finder.state.last_address),
        now_(now) {}

  std::string text() {
    const Time start =
        std::max(now_, Pace(finder_.records.ledger, *finder_.reconciler.remote, now_).paused_until().value_or(now_));
    // An awaited change is described by its wait, and not by the probe that each run asks meanwhile.
    std::optional<Next> decision = queue_.peek(entry_, {now_, entry_.state() == State::awaiting});
    const Time when = decision && decision->why == Why::backoff ? std::max(start, decision->until.value()) : start;
    if (decision && decision->why == Why::backoff) decision = queue_.peek(entry_, {when});
    const std::string run = when > now_ ? fmt::format("the first run after {}", format_time(when)) : "the next run";
    if (!decision) return run + " withdraws it";
    if (decision->why != Why::due) return when_not_due(*decision);
    if (!finder_.state.paused_by.empty())
      return fmt::format("nothing, until `settle resume {}`: it was paused by {}", name_, finder_.state.paused_by);
    if (policy_.pulled) return "it is offered to the next client that pulls and has it in scope";
    if (decision->action == Action::probe) return run + " asks the remote whether it has it";
    return fmt::format("{} sends version {}, as attempt {} of {}{}", run, entry_.sending().number,
                       (entry_.progress ? entry_.progress->attempts : 0) + 1, policy_.retry.attempts,
                       then_the_latest());
  }

 private:
  [[nodiscard]] std::string then_the_latest() const {
    return entry_.sending().id == entry_.latest.id ? "" : fmt::format(", and then version {}", entry_.latest.number);
  }

  [[nodiscard]] std::string when_not_due(const Next& decision) const {
    const std::string by_hand = fmt::format("its row or the definition changes, or `settle retry {} KEY`", name_);
    switch (decision.why) {
      case Why::held:
        return fmt::format("nothing, until `settle approve {}`", name_);
      case Why::invalid:
        if (entry_.sending().op == Op::remove)
          return fmt::format(
              "nothing, until `settle retry {0} KEY --remote-id ID` says what the remote calls it, or `settle ack {0} "
              "KEY` that it is gone",
              name_);
        return entry_.latest.op == Op::none
                   ? "nothing, until its row is corrected at the source or the definition is edited"
                   : "nothing, until " + by_hand;
      case Why::refused:
        return "nothing, until " + by_hand;
      case Why::out_of_attempts:
        return "one more try an hour while the remote acknowledges others; sooner if " + by_hand;
      case Why::in_doubt:
        return fmt::format(
            "nothing, until `settle ack {0} KEY` says that the remote has it, or `settle retry {0} KEY` that it has "
            "not",
            name_);
      case Why::awaited:
        if (entry_.sending().id != entry_.latest.id)
          return fmt::format("version {} goes once version {} is answered, or after {}", entry_.latest.number,
                             entry_.sending().number, format_time(decision.until.value()));
        return fmt::format("it is {} unless acknowledged by {}", policy_.pulled ? "offered again" : "in doubt",
                           format_time(decision.until.value()));
      default:
        const Obstacle& obstacle = queue_.obstacle().value();
        return obstacle.needs_person ? "nothing: " + obstacle.cause
                                     : fmt::format("it {}: {}", obstacle.cause, show_key(obstacle.record));
    }
  }

  RecordFinder& finder_;
  const std::string& name_;
  const Policy& policy_;
  Entry entry_;
  Queue queue_;
  Time now_;
};

std::vector<Story::Event> events_of(LedgerReader& ledger, ChangeId change, const std::vector<StoredRequest>& intents) {
  std::vector<Story::Event> events;
  for (const HistoryLine& line : ledger.history(change))
    events.push_back({line.at, line.what, line.detail, line.is_request() ? ledger.request(line.request) : std::nullopt,
                      line.who, line.is_command()});
  for (const StoredRequest& intent : intents) {
    if (contains(intent.members, change))
      events.push_back({intent.sent_at, "sending", "no reply has been recorded", intent});
  }
  return events;
}

}  // namespace

std::string Story::Chapter::title() const {
  return version.op == Op::none ? "an invalid row" : fmt::format("version {}, {}", version.number, name_of(version.op));
}

std::string Story::Chapter::outcome() const {
  if (!ending) return "open";
  if (ending == Ending::remote) return "acknowledged by the remote";
  return is_acknowledged(*ending) ? fmt::format("acknowledged by a person ({})", name_of(*ending))
                                  : std::string(name_of(*ending));
}

Story story_of(RecordFinder& finder, const Entry& entry, const Project& project, Time now) {
  Records& records = finder.records;
  LedgerReader& ledger = records.ledger;
  Story story{entry.key,
              std::string(finder.state_of(entry)),
              finder.cause_of(entry),
              why_desired(finder, entry),
              ledger.remote_id(entry.origin),
              entry.progress ? entry.progress->attempts : 0};
  const std::vector<PastVersion> versions = ledger.versions(records.id, {&entry, 1}).front();
  const std::vector<StoredRequest> intents = ledger.intents(records.id);
  std::optional<Payload> before;
  for (const auto& [key, version, ending] : versions) {
    const ChangeSet& set = records.payloads.set_of(version.id);
    const Payload payload = records.payloads.payload(version.content);
    const bool open = entry.open && (version.id == entry.latest.id || version.id == entry.sending().id);
    story.chapters.push_back({version, unique_name(set.nonce, version.id), set.found_at, set.run, payload.record.json(),
                              before ? payload.record.changed_from(before->record) : std::vector<std::string>(),
                              events_of(ledger, version.id, intents), open ? std::nullopt : std::optional(ending)});
    before = payload;
  }
  if (finder.is_held_with_all(entry)) {
    story.next = fmt::format("nothing, until `settle approve {}`", records.name);
  } else {
    story.next = entry.open ? Forecast(finder, entry, project, now).text() : next_when_closed(entry, records.policy);
  }
  return story;
}

}  // namespace settle
