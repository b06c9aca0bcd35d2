#include "server/client_calls.h"

#include <fmt/format.h>

#include "answers/answering.h"
#include "base/json.h"
#include "base/json_object.h"
#include "base/strings.h"
#include "connectors/connector.h"

namespace settle {
namespace {

constexpr size_t longest_idempotency_key = 255;

size_t limit_in(const Call& call) {
  const std::vector<std::string> given = call.parameter("limit");
  const auto limit = given.empty() ? ClientCalls::usual_page : parse_number<size_t>(given.front()).value_or(0);
  if (limit == 0) throw Response::error(400, "`limit` must be a whole number, from 1");
  return std::min(limit, ClientCalls::largest_page);
}

std::string counts_text(std::string_view call, const Client& client, int64_t requested, int64_t affected) {
  return fmt::format("{} by {}: rows_requested={} rows_affected={}", call, client.name, requested, affected);
}

}  // namespace

Response ClientCalls::pull(const Environment& env, const Reconciler& reconciler, const Client& client,
                           const Call& call) {
  const size_t limit = limit_in(call);
  Response response;
  Offer offered;
  commits_.run([&](Write& write) {
    const ReconcilerState state = write.reconciler(reconciler.name);
    const auto page = connector_of(*reconciler.remote).page_writer(reconciler);
    if (const auto newest = write.last_change_set(state.id)) page->check_fields(newest->shape);
    const Pull pull{reconciler, state, page->address(),
                    client,     limit, [&](const Change& change) { return page->add(change); }};
    offered = offer(write, env.project, env.clock, pull, bookmarks_[{state.id, client.scope.json()}]);
    response = {200, page->take(offered.more, offered.leased, offered.scanned_at), page->content_type()};
  });
  if (offered.records > 0)
    env.log.write(Level::info, reconciler.name,
                  fmt::format("pull by {}: {}", client.name, counted(offered.records, "record")));
  return response;
}

Response ClientCalls::ack(const Environment& env, const Reconciler& reconciler, const Client& client,
                          const Call& call) {
  std::vector<Answer> answers;
  try {
    answers = read_answers(call.body, reconciler);
  } catch (const json::Invalid& invalid) {
    throw Response::error(400, fmt::format("the body cannot be read: {}", trim(invalid.what())));
  }
  const std::vector<std::string*> words = words_in(answers);
  connector_of(*reconciler.remote).hide_secrets(*reconciler.remote, words);
  if (!words.empty()) {
    Secrets token({});
    token.remember(call.header("Authorization").substr(call.header("Authorization").find(' ')));
    for (std::string* text : words) token.redact(*text);
  }
  const std::string_view key = call.header("Idempotency-Key");
  const std::string mark = key.empty() ? "" : secret_digest(fmt::format("{}\n{}", client.name, key)).substr(0, 12);
  std::vector<AnswerResult> results;
  commits_.run([&](Write& write) {
    results = take_answers(write, reconciler, {client.name, client.scope, false, mark}, answers, env.clock.now());
  });
  std::string list;
  for (size_t index = 0; index < results.size(); ++index) {
    list.append(index == 0 ? "" : ",").append(R"({"result":")").append(name_of(results[index])) += '"';
    if (!answers[index].problem.empty()) list.append(R"(,"error":)").append(json::quote(answers[index].problem));
    list += '}';
  }
  const auto affected = std::ranges::count(results, AnswerResult::applied);
  const bool whole = affected + std::ranges::count(results, AnswerResult::repeat) == std::ssize(results);
  env.log.write(whole ? Level::info : Level::warning, reconciler.name,
                counts_text("ack", client, std::ssize(results), affected));
  return {whole ? 200 : 207, JsonObject()
                                     .number("rows_requested", std::ssize(results))
                                     .number("rows_affected", affected)
                                     .up_to_list("results") +
                                 list + "]}\n"};
}

Response ClientCalls::upload(const Environment& env, const Connection& inbox, const Client& client, const Call& call) {
  const std::string_view key = call.header(call.header("Authorization").empty() ? "webhook-id" : "Idempotency-Key");
  if (key.size() > longest_idempotency_key || excerpt(key) != key)
    throw Response::error(400, fmt::format("an idempotency key is text of at most {} bytes", longest_idempotency_key));
  const Upload given{0, client.name, client.scope.json(), env.clock.now(), std::string(key), secret_digest(call.body)};
  const auto store = connector_of(inbox).inbox(env.ledger, inbox);
  Upload upload;
  commits_.run([&](Write& write) { upload = store->store(write, given, call.body); });
  const bool same_body = upload.digest == given.digest;
  const bool replayed = upload.status != 0;
  Calls calls{.client = client.name, .kind = CallKind::upload, .last_at = given.received_at};
  commits_.run([&](Write& write) {
    store->catch_up(write);
    upload = write.upload_after(inbox.name, upload.id - 1).value();
    calls.rows_requested = same_body ? upload.rows_requested : 0;
    calls.rows_affected = same_body && !replayed ? upload.rows_affected : 0;
    write.add_calls(inbox.name, calls);
  });
  if (!same_body) throw Response::error(422, "this idempotency key was used before, with another body");
  env.log.write(upload.status == 200 ? Level::info : Level::warning, inbox.name,
                counts_text(fmt::format("upload {}", upload.id), client, calls.rows_requested, calls.rows_affected));
  return {.status = upload.status,
          .body = std::move(upload.reply),
          .headers = replayed ? Pairs{{"Idempotent-Replayed", "true"}} : Pairs{}};
}

}  // namespace settle
