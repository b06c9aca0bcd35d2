#include "queue/offer.h"

#include <algorithm>
#include <unordered_set>

#include "queue/pass.h"

namespace settle {
namespace {

/// If fewer changes than this were passed over, every pull looks at them again.
constexpr int64_t few_passed_over = 1000;
/// If there were more, the next look is put off, so that such looks take about a hundredth of the time.
constexpr int64_t passed_over_per_millisecond = 3;

bool is_worth_another_look(int64_t passed_over, Duration age) {
  return passed_over < few_passed_over || age.count() > passed_over / passed_over_per_millisecond;
}

/// A part of the queue. The early changes are deletes, and those with a prior version.
struct Part {
  bool untouched = false;
  bool early = false;
  bool offered = false;
};

/// In the order in which they are offered.
constexpr auto parts = std::to_array<Part>(
    {{.early = true}, {.early = true, .offered = true}, {.untouched = true}, {}, {.offered = true}});

class Offerer {
 public:
  Offerer(Write& write, const Project& project, Clock& clock, const Pull& pull)
      : pull_(pull),
        clock_(clock),
        records_(write, pull.state, pull.reconciler.policy),
        queue_(project, pull.reconciler, records_, pull.address),
        booking_(write, records_, clock.now()) {}

  void go_through(const Part& part, Bookmarks::Mark& mark) {
    const Duration steady = clock_.steady();
    if (mark.rewind && is_worth_another_look(mark.passed_over, steady - mark.since)) mark = {*mark.rewind};
    if (!mark.rewind) mark.since = steady;
    // A change that was tried before can become due behind the bookmark, so such parts are read again from the start.
    if (!part.untouched) mark.rewind.emplace();
    for (size_t size = pull_.limit - chosen_.size() + 1; !more; size = std::min(2 * size, Pass::largest_page)) {
      booking_.flush();
      std::vector<OpenChange> page = read(part, mark.at, size);
      if (page.empty()) return;
      queue_.read_ahead(booking_, page, booking_.now);
      for (OpenChange& change : page) {
        const QueuePosition position{change.last_tried(), change.latest.id};
        const Look look = consider(std::move(change));
        if (look == Look::leased || more) return;
        if (look == Look::waiting && !mark.rewind) mark.rewind = mark.at;
        mark.passed_over += mark.rewind && look != Look::taken ? 1 : 0;
        mark.at = position;
      }
    }
  }

  /// Returns how many changes were leased.
  int64_t lease_chosen() {
    const RequestId lease = chosen_.empty() ? 0 : booking_.write.new_lease(records_.id);
    for (OpenChange& change : chosen_) {
      booking_.note(change.latest.id, {lease, booking_.now, HistoryLine::offered, {}, pull_.client.name});
      booking_.apply(change, Offered{pull_.client.name, lease});
    }
    booking_.flush();
    return std::ssize(chosen_);
  }

  bool more = false;

 private:
  enum class Look { taken, leased, waiting, not_theirs };

  std::vector<OpenChange> read(const Part& part, QueuePosition after, size_t most) {
    const IdRange block = IdRange::of(records_.id);
    if (part.untouched) return booking_.write.untouched({std::max(after.id + 1, block.first), block.last}, most);
    after.last_tried = std::max<RequestId>(after.last_tried, part.offered ? 1 : 0);
    return booking_.write.queued(records_.id, part.early, after, part.offered ? block.last : 0, most);
  }

  Look consider(OpenChange open) {
    if (chosen_ids_.contains(open.latest.id)) return Look::taken;
    // Leases end in the order of the queue, so all that follow a running one are running too.
    if (next(open, records_.policy, {booking_.now}).why == Why::awaited)
      return open.last_tried() == 0 ? Look::waiting : Look::leased;
    const bool leaving = open.progress && open.progress->leaving;
    if (!leaving && !pull_.client.scope.holds(records_.payloads.payload(open.latest.content).record))
      return Look::not_theirs;

    Change change{std::move(open)};
    const std::optional<Next> decision = queue_.take(booking_, change, {booking_.now});
    if (!decision || decision->action != Action::send)
      return decision && decision->action == Action::wait ? Look::waiting : Look::taken;
    const Op op = change.open.latest.op;
    forget_other_scope(change);
    try {
      more = chosen_.size() == pull_.limit || !pull_.add(change);
      change.open.latest.op = op;
      if (!more) chosen_ids_.insert(chosen_.emplace_back(std::move(change.open)).latest.id);
    } catch (const Unfit& unfit) {
      booking_.apply(change.open, FoundUnfit{unfit.what()});
    }
    return Look::taken;
  }

  /// A record that has moved into the client's scope is new to this client, which must not learn another's id for it.
  void forget_other_scope(Change& change) {
    if (pull_.client.scope.is_everything() || change.op() == Op::create) return;
    const ChangeId content = booking_.entry(change.payload.key).before.acknowledged;
    if (content == 0 || !pull_.client.scope.excludes(records_.payloads.payload(content).record)) return;
    booking_.write.put_remote_ids({{change.open.origin, change.remote_id.erase()}});
    if (change.op() == Op::update) change.open.latest.op = Op::create;
  }

  const Pull& pull_;
  Clock& clock_;
  Records records_;
  Queue queue_;
  Booking booking_;
  std::vector<OpenChange> chosen_;
  std::unordered_set<ChangeId> chosen_ids_;
};

/// Counts the running leases of all clients that have this one's scope.
int64_t count_leased(const OpenTally& tally, const Project& project, const Client& client) {
  const auto shares_scope = [&](const std::string& holder) {
    const auto other = std::ranges::find(project.clients(), holder, &Client::name);
    return other != project.clients().end() && other->scope.json() == client.scope.json();
  };
  int64_t count = 0;
  for (const OpenGroup& group : tally.groups) {
    const bool leased = shown_state(group.state, group.guard) == State::awaiting;
    if (leased && (client.scope.is_everything() || shares_scope(group.holder))) count += group.changes;
  }
  return count;
}

}  // namespace

Offer offer(Write& write, const Project& project, Clock& clock, const Pull& pull, Bookmarks& bookmarks) {
  const ReconcilerState& state = pull.state;
  Offer result{.scanned_at = write.last_summary(state.id).value_or(RunSummary{}).scanned_at};
  // Until a run has seen that the reconciler is pulled, what is open was meant for another address.
  if (state.hold == Guard::none && state.paused_by.empty() && state.last_address == pull.address) {
    // Starting afresh now and then also mends the bookmarks after the ledger has been restored from a backup.
    if (const Duration now = clock.steady(); is_worth_another_look(write.tally(state.id).total, now - bookmarks.since))
      bookmarks = {.since = now};
    Offerer offerer(write, project, clock, pull);
    for (size_t index = 0; index < parts.size(); ++index)
      offerer.go_through(parts.at(index), bookmarks.marks.at(index));
    result.records = offerer.lease_chosen();
    result.more = offerer.more;
    result.leased = count_leased(write.tally(state.id), project, pull.client) - result.records;
  }
  write.add_calls(state.name, {pull.client.name, CallKind::pull, 1, result.records, 0, clock.now(),
                               result.records > 0 ? std::optional(clock.now()) : std::nullopt});
  return result;
}

}  // namespace settle
