#include "reading/query_reader.h"

#include <fmt/format.h>

#include "base/prefetch.h"

namespace settle {

QueryReader::QueryReader(ReadContext context, const Connection& connection, QuerySpec spec)
    : context_(std::move(context)),
      connection_(connection),
      source_(context_.env.wiring.source(context_.env, connection)) {
  spec.reconciler = context_.reconciler;
  spec.stop = context_.env.stop;
  spec.pace = this;
  snapshot_ = source_->open(spec);
  address_ = source_->address();
}

bool QueryReader::read(RowStream rows, const Batches& visit) {
  Prefetch<RowBatch> batches(std::move(rows));
  size_t count = 0;
  for (size_t seen = 1; const RowBatch* batch = batches.next(); ++seen) {
    if (!visit(*batch)) return false;
    count += batch->size();
    if (seen % 64 != 0) continue;
    if (context_.env.stop()) throw Error(Fault::unavailable, "the scan was interrupted");
    context_.env.log.progress(context_.reconciler, fmt::format("read {} rows", count));
  }
  return true;
}

void QueryReader::leave(Request& request) {
  Clock& clock = context_.env.clock;
  const std::optional<Rate>& rate = connection_.rate;
  request.id = -random_nonce();
  for (bool may_leave = false; !may_leave; clock.sleep(may_leave ? 0ms : 10ms)) {
    if (context_.env.stop()) throw Error(Fault::unavailable, "the scan was interrupted");
    if (const auto until = context_.pace->paused_until(connection_)) {
      throw Error(Fault::unavailable,
                  fmt::format("cannot read the source '{}': by its Retry-After, nothing goes until {}",
                              connection_.name, format_time(*until)));
    }
    while (rate && !departures_.empty() && departures_.front() + rate->period + 50ms <= clock.steady())
      departures_.pop_front();
    may_leave = !rate || std::ssize(departures_) < rate->requests;
    if (rate && may_leave) may_leave = context_.pace->try_leave(connection_, request);
  }
  if (rate) departures_.push_back(clock.steady());
  request.sent_at = context_.env.clock.now();
}

void QueryReader::note(const Request& answered) {
  if (!connection_.rate && !answered.retry_after) return;
  const Request timed{.id = answered.id,
                      .sent_at = answered.sent_at,
                      .connecting = answered.connecting,
                      .answered_at = context_.env.clock.now(),
                      .retry_after = answered.retry_after};
  context_.pace->note(connection_, timed);
}

}  // namespace settle
