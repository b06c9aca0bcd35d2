#include "deliver/send_loop.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "queue/pace.h"
#include "queue/replies.h"

namespace settle {
namespace {

/// Replies wait at most this long for a commit, so that a crash repeats little.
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

/// The definition and address for which the open changes were found. A run on another host may have others.
auto terms_of(const ReconcilerState& state) {
  return std::tie(state.rules_digest, state.desired_digest, state.last_address, state.hold);
}

/// An acknowledgement can be sound, and yet show that the definition is not.
std::string odd_remote_id(const Reconciler& definition, const Change& member, const Verdict& verdict) {
  if (verdict.outcome != Outcome::acknowledged) return {};
  if (member.op() == Op::create && verdict.remote_id.empty() && definition.send(Op::create).expects_remote_id)
    return "`remote_id` found nothing in the reply, which `settle explain` shows";
  if (member.op() == Op::update && !member.remote_id.empty() && !verdict.remote_id.empty() &&
      verdict.remote_id != member.remote_id && !member.open.perhaps_applied())
    return "its update came back with another remote id, so the remote may now hold it twice; see [update] and "
           "{{@remote_id}}";
  return {};
}

size_t weight(const Request& request) { return request.body.size() + request.members.size() * sizeof(Change); }

}  // namespace

struct SendLoop::Commit {
  // What it is given.
  std::vector<RequestPtr> answered;
  std::vector<RequestId> void_intents;
  std::vector<UnfitChange> unfit;
  std::vector<RequestPtr> intended;
  size_t to_claim = 0;
  RequestId last_request = 0;

  // What it gives back.
  Counts counts;
  std::optional<Time> next_due;
  bool became_due = false;
  std::vector<FixedBatch> splits;
  size_t allowed = 0;  ///< How many of `intended` were recorded.
  std::optional<Time> rate_wait_until;
  Halt halt;
  bool remote_is_acknowledging = false;
  Page page;
  bool queue_ended = false;
};

SendLoop::SendLoop(const SendSetup& setup, Queue& queue, PassRules rules, DeliveryState& delivery)
    : setup_(setup),
      env_(setup.env),
      queue_(queue),
      delivery_(delivery),
      concurrency_(setup.reconciler.remote->concurrency),
      may_run_ahead_(may_run_ahead(setup.reconciler)),
      pass_(queue, std::move(rules), env_.log),
      batcher_(setup.reconciler, setup.remote, [this](Change change, std::string_view why, bool probe) {
        warn(change.payload.key, fmt::format("it cannot be {}: {}", probe ? "probed" : "sent", why));
        unfit_.push_back({std::move(change.open), std::string(why), probe});
      }) {}

SendLoop::~SendLoop() { setup_.remote.abandon(); }

Halt SendLoop::run() {
  while (true) {
    now_ = env_.clock.steady();
    if (commit_ && commit_done_.wait_for(0s) != std::future_status::timeout) end_commit();
    if (env_.stop()) halt({Halt::Kind::stopped});
    start_requests();
    compose();
    if (!commit_ && wants_commit()) begin_commit();
    if (finished()) break;
    wait();
  }
  pass_.end(env_.ledger);
  if (pass_.passed_over().limited) halt({Halt::Kind::limited});
  return halt_;
}

void SendLoop::halt(Halt why) {
  // What the remote said about coming back outranks a bare pause or a run of failures.
  if (!halted() || (why.until && halt_.is_about_remote())) {
    if (halt_.kind == Halt::Kind::pause) why.cause = halt_.cause;
    halt_ = std::move(why);
  }
  composed_.clear();
}

size_t SendLoop::window() const {
  return concurrency_ + (may_run_ahead_ ? std::min(recent_answers_.size(), longest_lead) : 0);
}

size_t SendLoop::room() const { return window() - std::min(window(), intended_.size() + in_flight_.size()); }

void SendLoop::compose() {
  while (!recent_answers_.empty() && recent_answers_.front() < now_ - lead_time) recent_answers_.pop_front();
  const auto wanted = [&] {
    const size_t unsent = composed_.size() + intended_.size() + (commit_ ? commit_->intended.size() : 0);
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
size_t SendLoop::page_size() const {
  return env_.ledger.is_shared() ? std::min(window() * setup_.reconciler.send(Op::create).batch, Pass::largest_page)
                                 : Pass::largest_page;
}

bool SendLoop::wants_page() const {
  return !queue_ended_ && !halted() && batcher_.unsorted_bytes() < (env_.ledger.is_shared() ? 1 : read_ahead_bytes);
}

bool SendLoop::wants_commit() const {
  if (!answered_.empty() && (in_flight_.empty() || now_ - first_unbooked_ >= booking_delay)) return true;
  if (!void_intents_.empty()) return true;
  if (halted()) return !intended_.empty() || !unfit_.empty();
  const bool running_low = intended_.size() <= (window() - concurrency_) / 2;
  const bool stale = !intended_.empty() && now_ - last_commit_ > freshness && in_flight_.size() < concurrency_;
  const bool can_intend = !composed_.empty() && room() > 0 && running_low && now_ >= rate_wait_until_;
  const bool waiting_for_rate = !composed_.empty() && now_ < rate_wait_until_ && now_ - last_commit_ >= 1s;
  return !unfit_.empty() || stale || can_intend || waiting_for_rate || (wants_page() && batcher_.unsorted_bytes() == 0);
}

void SendLoop::begin_commit() {
  commit_ = std::make_unique<Commit>(Commit{.answered = std::exchange(answered_, {}),
                                            .void_intents = std::exchange(void_intents_, {}),
                                            .unfit = std::exchange(unfit_, {}),
                                            .to_claim = wants_page() ? page_size() : 0,
                                            .last_request = delivery_.last_request});
  if (halted()) {
    std::ranges::transform(intended_, std::back_inserter(commit_->void_intents), &Request::id);
    intended_.clear();
  }
  for (size_t count = std::min(room(), composed_.size()); count > 0; --count, composed_.pop_front())
    commit_->intended.push_back(std::move(composed_.front()));
  commit_began_ = now_;
  const auto task = [this, &commit = *commit_] {
    env_.ledger.write([&](Write& write) { make_commit(write, commit); });
  };
  commit_done_ = env_.threads ? worker_.start(task) : std::async(std::launch::deferred, task);
}

void SendLoop::make_commit(Write& write, Commit& commit) {
  const ReconcilerState state = write.reconciler(setup_.state.name);
  Booking booking(write, queue_.records, env_.clock.now(), pass_.rules().run);
  book_replies(booking, state, commit);
  record_intents(write, state, commit);
  if (commit.to_claim > 0)
    commit.queue_ended = !pass_.claim(booking, commit.page, commit.to_claim, state.revision != setup_.state.revision);
  pass_.store_claim(write);
  commit.counts = booking.counts;
}

void SendLoop::book_replies(Booking& booking, const ReconcilerState& state, Commit& commit) {
  Write& write = booking.write;
  Pace pace(write, *setup_.reconciler.remote, booking.now);
  std::vector<Request*> answered;
  for (const RequestPtr& request : commit.answered) {
    pass_.release(request->members);
    pace.note(write, *answered.emplace_back(request.get()));
  }
  std::ranges::sort(answered, {}, &Request::id);
  ReplyBooking replies(booking, queue_.records, state,
                       {pass_.rules().run_start, setup_.state.revision, setup_.reconciler.may_flag()});
  replies.add(answered);
  commit.answered.clear();
  for (const RequestId request : commit.void_intents) replies.drop_intent(request);
  std::vector<std::string> unfit_keys;
  for (const UnfitChange& unfit : commit.unfit) unfit_keys.push_back(queue_.records.key_of(unfit.change));
  booking.load(std::move(unfit_keys));
  for (auto& [change, why, probe] : commit.unfit) {
    pass_.release(std::array{Change{change}});
    std::optional<OpenChange> present = change;
    if (state.revision != setup_.state.revision)
      present = queue_.records.changes_sending(std::array{IdRange{change.sending().id, change.sending().id}}).front();
    if (!present || !booking.apply(*present, FoundUnfit{why, probe}).open) continue;
    replies.became_due |= present->progress != change.progress && present->state() != State::invalid;
  }
  replies.flush();
  for (const FixedBatch& batch : replies.splits) pass_.keep(batch.members);
  commit.next_due = replies.next_due;
  commit.became_due = replies.became_due;
  commit.splits = std::move(replies.splits);
}

void SendLoop::record_intents(Write& write, const ReconcilerState& state, Commit& commit) {
  const Time now = env_.clock.now();
  Pace pace(write, *setup_.reconciler.remote, now);
  commit.remote_is_acknowledging = pace.is_acknowledging();
  if (!state.paused_by.empty()) {
    commit.halt = {Halt::Kind::paused_by_person, state.paused_by};
  } else if (terms_of(state) != terms_of(setup_.state)) {
    commit.halt = {Halt::Kind::outdated};
  } else if (const auto until = pace.paused_until()) {
    commit.halt = {Halt::Kind::pause, "the remote asked for a pause", until};
  } else {
    commit.allowed = pace.allow(write, commit.intended.size(), commit.rate_wait_until);
  }
  if (write.is_shared() && commit.allowed > 0)
    commit.last_request = std::max(commit.last_request, write.last_request(state.id));
  std::vector<StoredRequest> intents;
  for (const RequestPtr& request : std::span(commit.intended).first(commit.allowed)) {
    request->id = ++commit.last_request;
    request->run = pass_.rules().run;
    if (request->idempotency_key.empty()) request->idempotency_key = unique_name(delivery_.nonce, request->id);
    request->sent_at = now;
    pace.count(write, *request);
    intents.push_back(intent_of(*request));
  }
  write.add_intents(intents);
}

void SendLoop::end_commit() {
  commit_done_.get();
  const std::unique_ptr<Commit> commit = std::move(commit_);
  // After so long, the process may have been frozen since the commit, and its claim may have passed on.
  if (!env_.ledger.is_shared() || env_.clock.steady() - commit_began_ < env_.project.upkeep().claim_timeout / 2)
    last_commit_ = now_;
  delivery_.last_request = commit->last_request;
  delivery_.requests += static_cast<int64_t>(commit->allowed);
  delivery_.counts += commit->counts;
  delivery_.became_due |= commit->became_due;
  delivery_.remote_is_acknowledging = commit->remote_is_acknowledging;
  delivery_.next_due = earliest(delivery_.next_due, commit->next_due);
  const auto allowed = commit->intended.begin() + static_cast<ptrdiff_t>(commit->allowed);
  const auto is_repeat = [](const RequestPtr& request) { return request->again == Request::Again::done; };
  const auto others = std::find_if_not(commit->intended.begin(), allowed, is_repeat);
  intended_.insert(intended_.begin(), std::make_move_iterator(commit->intended.begin()),
                   std::make_move_iterator(others));
  intended_.insert(intended_.end(), std::make_move_iterator(others), std::make_move_iterator(allowed));
  composed_.insert(composed_.begin(), std::make_move_iterator(allowed),
                   std::make_move_iterator(commit->intended.end()));
  rate_wait_until_ = commit->rate_wait_until ? now_ + (*commit->rate_wait_until - env_.clock.now()) : now_;
  batcher_.add_first(std::move(commit->splits));
  batcher_.add(std::move(commit->page));
  queue_ended_ |= commit->queue_ended;
  // A pause matters only to a pass that has something to send.
  const bool has_work = !batcher_.empty() || !composed_.empty() || !intended_.empty();
  if (halted() || (commit->halt.kind != Halt::Kind::none && has_work)) halt(commit->halt);
  env_.log.progress(
      setup_.reconciler.name,
      fmt::format("{} requested, {} acknowledged", delivery_.counts.rows_requested, delivery_.counts.acknowledged));
}

void SendLoop::start_requests() {
  if (halted() || now_ - last_commit_ > freshness) return;
  for (; !intended_.empty() && in_flight_.size() < concurrency_; intended_.pop_front()) {
    Request& request = *intended_.front();
    in_flight_.emplace(&request, std::move(intended_.front()));
    unsent_bytes_ -= weight(request);
    request.sent_at = env_.clock.now();
    setup_.remote.start(request);
  }
}

void SendLoop::wait() {
  if (in_flight_.empty()) {
    if (commit_) return commit_done_.wait();
    return env_.clock.sleep(std::clamp(rate_wait_until_ - now_, 0ms, poll_interval));
  }
  Duration limit = poll_interval;
  if (!answered_.empty()) limit = first_unbooked_ + booking_delay - now_;
  if (rate_wait_until_ > now_) limit = std::min(limit, rate_wait_until_ - now_);
  if (commit_) limit = env_.threads ? 1ms : 0ms;
  setup_.remote.wait(std::max(limit, 0ms), finished_);
  now_ = env_.clock.steady();
  for (const Request* request : finished_) receive(std::move(in_flight_.extract(request).mapped()));
  finished_.clear();
}

/// The request goes again with the same idempotency key. It gets a new intent, so that it counts against `rate`.
void SendLoop::repeat(RequestPtr request) {
  request->again = Request::Again::done;
  void_intents_.push_back(request->id);
  unsent_bytes_ += weight(*request);
  if (!halted()) composed_.push_front(std::move(request));
}

void SendLoop::warn(std::string_view key, std::string_view warning) {
  if (++delivery_.warnings > most_warnings) return;
  env_.log.write(Level::warning, setup_.reconciler.name,
                 fmt::format("{}: {}{}", show_key(key), warning,
                             delivery_.warnings == most_warnings ? "; `settle explain` shows any more" : ""));
}

void SendLoop::receive(RequestPtr request) {
  if (request->again == Request::Again::wanted) return repeat(std::move(request));
  if (request->warning.empty() && !request->probe)
    request->warning = odd_remote_id(setup_.reconciler, request->members.front(), request->verdict(0));
  if (!request->warning.empty()) warn(request->members.front().payload.key, request->warning);
  request->answered_at = env_.clock.now();
  std::string().swap(request->body);
  // That something accepted is not there yet is no failure.
  const bool polled = request->probe && request->members.front().open.state() == State::awaiting;
  bool failure = !polled || request->reply.kind != Reply::Kind::answered || request->reply.status >= 500;
  for (const Verdict& verdict : request->verdicts) {
    const Outcome outcome = verdict.outcome;
    failure &= outcome == Outcome::retry || outcome == Outcome::conflict || outcome == Outcome::in_doubt ||
               outcome == Outcome::unconfirmed;
    if (outcome != Outcome::pause) continue;
    halt(
        {request->reply.kind == Reply::Kind::never_left ? Halt::Kind::unreachable : Halt::Kind::pause, verdict.detail});
  }
  if (request->retry_after > 0ms) halt({Halt::Kind::pause, request->verdicts.front().detail});
  delivery_.failures_in_a_row = failure ? delivery_.failures_in_a_row + 1 : 0;
  if (failure) delivery_.last_failure = request->verdicts.front().detail;
  if (delivery_.failures_in_a_row >= delivery_.most_failures) halt({Halt::Kind::failing, delivery_.last_failure});
  if (answered_.empty()) first_unbooked_ = now_;
  recent_answers_.push_back(now_);
  answered_.push_back(std::move(request));
}

bool SendLoop::finished() const {
  const bool drained = halted() || (queue_ended_ && batcher_.empty() && composed_.empty());
  return drained && !commit_ && intended_.empty() && in_flight_.empty() && answered_.empty() && unfit_.empty() &&
         void_intents_.empty();
}

}  // namespace settle
