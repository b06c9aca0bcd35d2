#include "inspection/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "inspection/audit.h"
#include "scan/scanner.h"

namespace settle {
namespace {

void advise_an_index(Log& log, const std::string& reconciler, const std::string& place) {
  if (place.empty()) return;
  std::string name = lower(place);
  std::ranges::replace(name, '(', '_');
  std::erase_if(name, [](char letter) { return !is_digit(letter) && letter != '_' && (letter < 'a' || letter > 'z'); });
  log.write(
      Level::warning, reconciler,
      fmt::format("every scan reads the whole table, since the watermark has no index; add one: CREATE INDEX {} ON {}",
                  name, place));
}

}  // namespace

bool unless_secret_is_missing(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.fault() != Fault::no_secret) throw;
    return false;
  }
}

std::vector<std::string> check(const Environment& env, const Definition& definition, bool connect) {
  if (definition.error) throw Error(*definition.error);
  const Reconciler& reconciler = definition.reconciler.value();
  const ReconcilerState state = env.ledger.reconciler(reconciler.name);
  Records records(env.ledger, state, reconciler.policy);
  const ReadContext context = read_context(env, reconciler.name, Pacing::unrecorded);
  std::vector<std::string> unchecked;
  const auto compile = [&](std::string_view what, const std::vector<const Connection*>& sources,
                           const std::function<void()>& work) {
    for (const Connection* source : sources) env.wiring.source(env, *source);
    try {
      if (!connect && std::ranges::any_of(sources, [](const Connection* source) { return source->traits.distant; }))
        throw Error(Fault::unavailable, "that takes --connect");
      work();
    } catch (const Error& error) {
      if (connect || error.fault() == Fault::usage) throw;
      unchecked.push_back(fmt::format("{} not checked: {}", what, error.what()));
    }
  };
  if (const auto& actual = reconciler.actual) {
    std::vector<const Connection*> both = reconciler.sources();
    both.push_back(actual->source);
    compile("[actual] was", both, [&] { Audit(context, reconciler, history_of(records)); });
  }
  if (reconciler.remote == nullptr) return unchecked;
  const std::unique_ptr<Remote> remote = env.wiring.remote(reconciler);
  remote->codec().check_rules();
  Lookups lookups(reconciler);
  const FieldRules rules(reconciler, lookups);
  std::optional<Scanner> scanner;
  compile("the query and its fields were", reconciler.sources(),
          [&] { scanner.emplace(context, reconciler, records, state, &remote->codec()); });
  if (scanner) advise_an_index(env.log, reconciler.name, scanner->missing_index());
  const bool may_look = scanner && (connect || !reconciler.remote->traits.distant);
  const auto prepare = [&] { remote->prepare(may_look ? scanner->shape() : nullptr); };
  connect ? prepare() : static_cast<void>(unless_secret_is_missing(prepare));
  if (connect) remote->reach();
  return unchecked;
}

}  // namespace settle
