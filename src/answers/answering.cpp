#include "answers/answering.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "answers/version_finder.h"
#include "queue/booking.h"

namespace settle {
namespace {

constexpr size_t page_size = 1000;

/// Books one client's answers, in order.
class AnswerBooking {
 public:
  AnswerBooking(Write& write, Records& records, const ReconcilerState& state, const Answerer& who, Time now)
      : records_(records), state_(state), who_(who), booking_(write, records, now), finder_(records, who, now) {}

  /// Most answers come in the order of their offer, so their changes are read a range at a time.
  void read_ahead(std::span<const Answer> answers) {
    read_ahead_.clear();
    for (OpenChange& change : booking_.write.open_changes(finder_.read_ahead(answers))) {
      if (change.sending().id == change.latest.id) read_ahead_.emplace(change.latest.id, std::move(change));
    }
  }

  AnswerResult take(const Answer& answer) {
    if (!answer.problem.empty()) return AnswerResult::unknown;
    // What is booked and not yet written must be written before any of it is read again.
    const bool by_key = answer.id.empty();
    if (by_key && (any_by_id_ || unwritten_keys_.contains(answer.numeric_key))) flush();
    const ChangeId id = finder_.find(answer);
    if (id == 0) return AnswerResult::unknown;
    std::optional<OpenChange> open;
    if (auto known = read_ahead_.extract(id)) {
      open = std::move(known.mapped());
    } else {
      flush();
      open = records_.changes_sending(std::array{IdRange{id, id}}).front();
    }
    if (by_key) unwritten_keys_.insert(answer.numeric_key);
    any_by_id_ = any_by_id_ || !by_key;
    return open ? about_open(*open, answer) : about_ended(id, answer);
  }

  void flush() {
    booking_.flush();
    unwritten_keys_.clear();
    any_by_id_ = false;
  }

 private:
  [[nodiscard]] bool may_mean(const Answer& answer, const Payload& payload) const {
    return who_.scope.holds(payload.record) && (answer.id.empty() || answer.key.empty() || payload.key == answer.key);
  }

  bool is_in_flight(ChangeId version) {
    if (!intents_) intents_ = booking_.write.intents(records_.id);
    return std::ranges::any_of(*intents_,
                               [&](const StoredRequest& intent) { return contains(intent.members, version); });
  }

  /// `delivery` is the last request or lease that gave the version to the remote.
  Answered event_for(const Version& version, const Answer& answer, const Verdict& verdict, RequestId delivery) {
    const bool begins_lease = records_.policy.pulled && verdict.outcome == Outcome::accepted;
    if (begins_lease && lease_ == 0) lease_ = booking_.write.new_lease(records_.id);
    return {.about = version,
            .verdict = verdict,
            .ending = who_.is_person ? Ending::manual : Ending::remote,
            .by_key_alone = answer.id.empty() && !answer.version,
            .elsewhere = delivery != 0 && delivery <= state_.last_address_after,
            .client = who_.name,
            .lease = lease_};
  }

  AnswerResult note(const Answered& event, const Effects& effects) {
    const Verdict& verdict = event.verdict;
    booking_.note(event.about.id,
                  {.at = booking_.now,
                   .what = verdict.outcome == Outcome::accepted ? HistoryLine::progress : name_of(verdict.outcome),
                   .detail = effects.objection != nullptr ? effects.objection : std::string_view(verdict.detail),
                   .who = who_.name,
                   .mark = who_.mark});
    return effects.answer;
  }

  AnswerResult about_open(OpenChange& change, const Answer& answer) {
    const Version version = change.sending();
    const bool was_given =
        change.request() != 0 || (change.progress && change.progress->doubt != 0) || is_in_flight(version.id);
    if (!was_given || !may_mean(answer, records_.payloads.payload(version.content)) ||
        answer.version.value_or(version.number) != version.number)
      return AnswerResult::unknown;
    const Answered event = event_for(version, answer, answer.verdict, change.request());
    return note(event, booking_.apply(change, event));
  }

  AnswerResult about_ended(ChangeId id, const Answer& answer) {
    std::optional<RequestId> delivery;
    for (const HistoryLine& line : booking_.write.history(id)) {
      if (line.is_delivery() || line.is(Outcome::acknowledged)) delivery = std::max(delivery.value_or(0), line.request);
    }
    const auto payload = records_.payloads.find(booking_.write.contents_of({id}).front());
    if (!delivery || !payload || !may_mean(answer, *payload)) return AnswerResult::unknown;
    const Entry& entry = booking_.entry(payload->key);
    const std::optional<PastVersion> past = records_.ended_version(entry, id);
    if (!past) return AnswerResult::unknown;
    read_ahead_.erase(entry.latest.id);  // This answer may alter the record's open change.

    Verdict verdict = answer.verdict;
    if (!who_.scope.holds(records_.payloads.payload(entry.latest.content).record)) verdict.remote_id.clear();
    Answered event = event_for(past->version, answer, verdict, *delivery);
    event.acknowledged_before = is_acknowledged(past->ending);
    return note(event, booking_.apply(payload->key, event));
  }

  Records& records_;
  const ReconcilerState& state_;
  const Answerer& who_;
  Booking booking_;
  VersionFinder finder_;
  RequestId lease_ = 0;
  std::optional<std::vector<StoredRequest>> intents_;
  std::unordered_map<ChangeId, OpenChange> read_ahead_;
  std::unordered_set<std::string> unwritten_keys_;
  bool any_by_id_ = false;
};

}  // namespace

std::vector<AnswerResult> take_answers(Write& write, const Reconciler& reconciler, const Answerer& who,
                                       std::span<const Answer> answers, Time now) {
  const ReconcilerState state = write.reconciler(reconciler.name);
  Records records(write, state, reconciler.policy);
  AnswerBooking booking(write, records, state, who, now);
  std::vector<AnswerResult> results;
  while (results.size() < answers.size()) {
    const auto page = answers.subspan(results.size(), std::min(page_size, answers.size() - results.size()));
    booking.read_ahead(page);
    for (const Answer& answer : page) results.push_back(booking.take(answer));
    booking.flush();
  }
  const bool any = std::ranges::count(results, AnswerResult::unknown) < std::ssize(results);
  if (any) write.count_revision(state.id);
  if (who.is_person) return results;
  if (any) write.note_answered(state.name, who.name);
  write.add_calls(state.name, {who.name, CallKind::ack, 1, std::ssize(results),
                               std::ranges::count(results, AnswerResult::applied), now});
  return results;
}

}  // namespace settle
