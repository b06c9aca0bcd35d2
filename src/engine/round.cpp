#include "engine/round.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/booking.h"
#include "engine/pace.h"
#include "model/transition.h"

namespace settle {
namespace {

/// Replies wait at most this long for a turn, so that a crash repeats little.
constexpr Duration booking_delay = 10ms;
/// Intents are recorded about this far ahead of the remote, so that it never waits for the disk.
constexpr Duration lead_time = 20ms;
constexpr size_t longest_lead = 2048;
constexpr size_t most_unsent_bytes = size_t{8} << 20U;
/// Nothing leaves on an older look at the ledger than this, where a pause may have appeared.
constexpr Duration freshness = 50ms;
constexpr Duration poll_interval = 100ms;
constexpr int64_t most_warnings = 20;
constexpr size_t read_ahead_bytes = size_t{4} << 20U;

/// Intents that never left are in doubt after a crash too, which is harmless only if they are just sent again.
bool may_run_ahead(const Reconciler& definition) {
  const Policy& policy = definition.policy;
  const auto resends = [](const Policy::PerOp& op) { return op.in_doubt == DoubtPolicy::resend; };
  return std::ranges::all_of(policy.ops, resends) && policy.retry.attempts > 1 && !policy.idempotency_window &&
         !definition.remote->rate;
}

/// What the open changes were found for. A run on another host may have another definition or address.
auto terms_of(const ReconcilerState& state) {
  return std::tie(state.rules_digest, state.desired_digest, state.last_address, state.hold);
}

/// An acknowledgement can be sound, and yet show that the definition is not.
std::string odd_remote_id(const Reconciler& definition, const Change& member, const Verdict& verdict) {
  if (verdict.outcome != Outcome::acknowledged) return {};
  if (member.op() == Op::create && verdict.remote_id.empty() && definition.send(Op::create).expects_remote_id)
    return "`remote_id` found nothing in the reply, which `settle explain` shows";
  if (member.op() == Op::update && !member.remote_id.empty() && !verdict.remote_id.empty() &&
      verdict.remote_id != member.remote_id)
    return "its update came back with another remote id, so the remote may now hold it twice; see [update] and "
           "{{@remote_id}}";
  return {};
}

size_t weight(const Request& request) { return request.body.size() + request.members.size() * sizeof(Change); }

}  // namespace

struct Round::Turn {
  std::vector<RequestPtr> answered;
  std::vector<RequestId> recalled;
  std::vector<OpenChange> unfit;
  std::vector<RequestPtr> intended;
  size_t to_read = 0;
  RequestId last_request = 0;

  Booking booking;
  size_t allowed = 0;  ///< How many of `intended` were recorded.
  std::optional<Time> rate_wait_until;
  Halt halt;
  bool acknowledging = false;
  Shipment shipment;
  bool queue_ended = false;
};

Round::Round(Job& job, Pass pass, Tally& tally)
    : job_(job),
      tally_(tally),
      run_start_(pass.run_start),
      concurrency_(job.definition.remote->concurrency),
      may_run_ahead_(may_run_ahead(job.definition)),
      queue_(job, std::move(pass)),
      batcher_(job, [this](Change change, std::string_view why) {
        set_invalid(progress_of(change.open.progress, change.set->found_at), why);
        unfit_.push_back(std::move(change.open));
      }) {}

Round::~Round() { job_.remote->abandon(); }

Halt Round::run() {
  while (true) {
    now_ = job_.env.clock.steady();
    if (turn_ && turn_done_.wait_for(0s) != std::future_status::timeout) end_turn();
    if (job_.env.stop()) halt({Halt::Kind::stopped});
    start_requests();
    compose();
    if (!turn_ && wants_turn()) begin_turn();
    if (finished()) break;
    wait();
  }
  if (claim_.size() > 0) job_.ledger.put_claim(job_.state.id, {job_.run});
  if (queue_.passed_over().limited) halt({Halt::Kind::limited});
  return halt_;
}

void Round::halt(Halt why) {
  // What the remote said about coming back outranks a bare pause or a run of failures.
  if (!halted() || (why.until && halt_.kind >= Halt::Kind::pause)) {
    if (halt_.kind == Halt::Kind::pause) why.cause = halt_.cause;
    halt_ = std::move(why);
  }
  composed_.clear();
}

size_t Round::window() const {
  return concurrency_ + (may_run_ahead_ ? std::min(recent_answers_.size(), longest_lead) : 0);
}

size_t Round::room() const { return window() - std::min(window(), intended_.size() + in_flight_.size()); }

void Round::compose() {
  while (!recent_answers_.empty() && recent_answers_.front() < now_ - lead_time) recent_answers_.pop_front();
  const auto wanted = [&] {
    const size_t unsent = composed_.size() + intended_.size() + (turn_ ? turn_->intended.size() : 0);
    return unsent < window() && (unsent_bytes_ < most_unsent_bytes || unsent + in_flight_.size() < concurrency_);
  };
  while (!halted() && wanted()) {
    RequestPtr request = batcher_.take(queue_ended_);
    if (!request) return;
    unsent_bytes_ += weight(*request);
    composed_.push_back(std::move(request));
  }
}

/// What is read from a shared ledger is kept from other runs, so it is little more than can go at once.
size_t Round::page_size() const {
  return job_.ledger.is_shared() ? std::min(window() * job_.definition.send(Op::create).batch, Queue::page_size)
                                 : Queue::page_size;
}

bool Round::wants_page() const {
  return !queue_ended_ && !halted() && batcher_.unsorted_bytes() < (job_.ledger.is_shared() ? 1 : read_ahead_bytes);
}

bool Round::wants_turn() const {
  if (!answered_.empty() && (in_flight_.empty() || now_ - first_unbooked_ >= booking_delay)) return true;
  if (!void_intents_.empty()) return true;
  if (halted()) return !intended_.empty() || !unfit_.empty();
  const bool running_low = intended_.size() <= (window() - concurrency_) / 2;
  const bool stale = !intended_.empty() && now_ - last_turn_ > freshness && in_flight_.size() < concurrency_;
  const bool can_intend = !composed_.empty() && room() > 0 && running_low && now_ >= rate_wait_until_;
  const bool waiting_for_rate = !composed_.empty() && now_ < rate_wait_until_ && now_ - last_turn_ >= 1s;
  return !unfit_.empty() || stale || can_intend || waiting_for_rate || (wants_page() && batcher_.unsorted_bytes() == 0);
}

void Round::begin_turn() {
  turn_ = std::make_unique<Turn>(Turn{.answered = std::exchange(answered_, {}),
                                      .recalled = std::exchange(void_intents_, {}),
                                      .unfit = std::exchange(unfit_, {}),
                                      .to_read = wants_page() ? page_size() : 0,
                                      .last_request = tally_.last_request,
                                      .booking = Booking(job_, run_start_)});
  if (halted()) {
    std::ranges::transform(intended_, std::back_inserter(turn_->recalled), &Request::id);
    intended_.clear();
  }
  for (size_t count = std::min(room(), composed_.size()); count > 0; --count, composed_.pop_front())
    turn_->intended.push_back(std::move(composed_.front()));
  turn_began_ = now_;
  const auto task = [this, &turn = *turn_] { job_.ledger.transact([&] { take_turn(turn); }); };
  turn_done_ = job_.env.threads ? worker_.start(task) : std::async(std::launch::deferred, task);
}

void Round::take_turn(Turn& turn) {
  Ledger& ledger = job_.ledger;
  Pace pace(job_);
  std::vector<ChangeId> booked;
  std::vector<Request*> answered;
  for (const RequestPtr& request : turn.answered) {
    for (const Change& member : ledger.is_shared() ? std::span(request->members) : std::span<Change>())
      booked.push_back(member.open.latest.id);
    pace.note(*answered.emplace_back(request.get()));
  }
  std::ranges::sort(answered, {}, &Request::id);
  turn.booking.add(answered);
  turn.answered.clear();
  for (const RequestId request : turn.recalled) turn.booking.drop(request);
  for (const OpenChange& change : turn.unfit) turn.booking.add_unfit(change);
  turn.booking.write();
  turn.acknowledging = pace.is_acknowledging();

  if (const ReconcilerState state = ledger.reconciler(job_.definition.name); !state.paused_by.empty()) {
    turn.halt = {Halt::Kind::paused_by_person, state.paused_by};
  } else if (terms_of(state) != terms_of(job_.state)) {
    turn.halt = {Halt::Kind::outdated};
  } else if (const auto until = pace.paused_until()) {
    turn.halt = {Halt::Kind::pause, "the remote asked for a pause", until};
  } else {
    turn.allowed = pace.allow(turn.intended.size(), turn.rate_wait_until);
  }
  std::vector<StoredRequest> intents;
  if (ledger.is_shared() && turn.allowed > 0)
    turn.last_request = std::max(turn.last_request, ledger.last_request(job_.state.id));
  for (const RequestPtr& request : std::span(turn.intended).first(turn.allowed)) {
    request->id = ++turn.last_request;
    request->run = job_.run;
    if (request->idempotency_key.empty()) request->idempotency_key = unique_name(tally_.nonce, request->id);
    request->sent_at = job_.now();
    pace.count(*request);
    intents.push_back(intent_of(*request));
  }
  ledger.add_intents(intents);
  if (turn.to_read > 0) turn.queue_ended = !queue_.next(turn.shipment, turn.to_read);
  if (ledger.is_shared()) update_claim(turn, booked);
}

void Round::update_claim(const Turn& turn, const std::vector<ChangeId>& booked) {
  const auto add = [&](const std::vector<Change>& changes) {
    for (const Change& change : changes) {
      if (!claim_.contains(change.open.latest.id)) claim_.add({change.open.latest.id, change.open.latest.id});
    }
  };
  for (const ChangeId id : booked) claim_.remove(id);
  for (const OpenChange& change : turn.unfit) claim_.remove(change.latest.id);
  add(turn.shipment.loose);
  for (const std::vector<Parcel>* parcels : {&turn.booking.splits, &turn.shipment.parcels}) {
    for (const Parcel& parcel : *parcels) add(parcel.members);
  }
  job_.ledger.put_claim(job_.state.id, {job_.run, claim_.ranges()});
}

void Round::end_turn() {
  turn_done_.get();
  const std::unique_ptr<Turn> turn = std::move(turn_);
  // After so long, the process may have been frozen since the commit, and its claim may have passed on.
  if (!job_.ledger.is_shared() || job_.env.clock.steady() - turn_began_ < job_.env.project.upkeep().claim_timeout / 2)
    last_turn_ = now_;
  tally_.last_request = turn->last_request;
  tally_.requests += static_cast<int64_t>(turn->allowed);
  const Booking& booking = turn->booking;
  tally_.counts += booking.counts;
  tally_.released |= booking.released;
  tally_.acknowledging = turn->acknowledging;
  tally_.next_due = earliest(tally_.next_due, booking.next_due);
  const auto allowed = turn->intended.begin() + static_cast<ptrdiff_t>(turn->allowed);
  const auto is_repeat = [](const RequestPtr& request) { return request->again == Request::Again::done; };
  const auto others = std::find_if_not(turn->intended.begin(), allowed, is_repeat);
  intended_.insert(intended_.begin(), std::make_move_iterator(turn->intended.begin()), std::make_move_iterator(others));
  intended_.insert(intended_.end(), std::make_move_iterator(others), std::make_move_iterator(allowed));
  composed_.insert(composed_.begin(), std::make_move_iterator(allowed), std::make_move_iterator(turn->intended.end()));
  rate_wait_until_ = turn->rate_wait_until ? now_ + (*turn->rate_wait_until - job_.now()) : now_;
  batcher_.add_first(std::move(turn->booking.splits));
  batcher_.add(std::move(turn->shipment));
  queue_ended_ |= turn->queue_ended;
  // A pause matters only to a pass that has something to send.
  const bool has_work = !batcher_.empty() || !composed_.empty() || !intended_.empty();
  if (halted() || (turn->halt.kind != Halt::Kind::none && has_work)) halt(turn->halt);
  job_.env.log.progress(job_.definition.name, fmt::format("{} requested, {} acknowledged", tally_.counts.rows_requested,
                                                          tally_.counts.acknowledged));
}

void Round::start_requests() {
  if (halted() || now_ - last_turn_ > freshness) return;
  for (; !intended_.empty() && in_flight_.size() < concurrency_; intended_.pop_front()) {
    Request& request = *intended_.front();
    in_flight_.emplace(&request, std::move(intended_.front()));
    unsent_bytes_ -= weight(request);
    request.sent_at = job_.now();
    job_.remote->start(request);
  }
}

void Round::wait() {
  if (in_flight_.empty()) {
    if (turn_) return turn_done_.wait();
    return job_.env.clock.sleep(std::clamp(rate_wait_until_ - now_, 0ms, poll_interval));
  }
  Duration limit = poll_interval;
  if (!answered_.empty()) limit = first_unbooked_ + booking_delay - now_;
  if (rate_wait_until_ > now_) limit = std::min(limit, rate_wait_until_ - now_);
  if (turn_) limit = job_.env.threads ? 1ms : 0ms;
  job_.remote->wait(std::max(limit, 0ms), finished_);
  now_ = job_.env.clock.steady();
  for (const Request* request : finished_) receive(std::move(in_flight_.extract(request).mapped()));
  finished_.clear();
}

/// With the same key but a new intent, so that it counts against `rate`.
void Round::repeat(RequestPtr request) {
  request->again = Request::Again::done;
  void_intents_.push_back(request->id);
  unsent_bytes_ += weight(*request);
  if (!halted()) composed_.push_front(std::move(request));
}

void Round::receive(RequestPtr request) {
  if (request->again == Request::Again::wanted) return repeat(std::move(request));
  if (request->warning.empty() && !request->probe)
    request->warning = odd_remote_id(job_.definition, request->members.front(), request->verdict(0));
  if (!request->warning.empty() && ++tally_.warnings <= most_warnings) {
    job_.log(Level::warning, fmt::format("{}: {}{}", show_key(request->members.front().payload.key), request->warning,
                                         tally_.warnings == most_warnings ? "; `settle explain` shows any more" : ""));
  }
  request->answered_at = job_.now();
  std::string().swap(request->body);
  // That something accepted is not there yet is no failure.
  const bool polled = request->probe && request->members.front().open.state() == State::awaiting;
  bool failure = !polled || request->reply.kind != Reply::Kind::answered || request->reply.status >= 500;
  for (const Verdict& verdict : request->verdicts) {
    const Outcome outcome = verdict.outcome;
    failure &= outcome == Outcome::retry || outcome == Outcome::in_doubt || outcome == Outcome::unconfirmed;
    if (outcome != Outcome::pause) continue;
    halt(
        {request->reply.kind == Reply::Kind::never_left ? Halt::Kind::unreachable : Halt::Kind::pause, verdict.detail});
  }
  if (request->retry_after > 0ms) halt({Halt::Kind::pause, request->verdicts.front().detail});
  tally_.failures_in_a_row = failure ? tally_.failures_in_a_row + 1 : 0;
  if (failure) tally_.last_failure = request->verdicts.front().detail;
  if (tally_.failures_in_a_row >= tally_.most_failures) halt({Halt::Kind::failing, tally_.last_failure});
  if (answered_.empty()) first_unbooked_ = now_;
  recent_answers_.push_back(now_);
  answered_.push_back(std::move(request));
}

bool Round::finished() const {
  const bool drained = halted() || (queue_ended_ && batcher_.empty() && composed_.empty());
  return drained && !turn_ && intended_.empty() && in_flight_.empty() && answered_.empty() && unfit_.empty() &&
         void_intents_.empty();
}

}  // namespace settle
