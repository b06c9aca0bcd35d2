#include "server/server.h"

#include <fmt/format.h>

#include "base/embedded.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "report/metrics.h"
#include "report/page.h"
#include "server/client_calls.h"
#include "server/listener.h"
#include "server/site.h"

namespace settle {
namespace {

using Work = std::function<Response(const Environment&, const Call&)>;

Response page(int status, std::string markup) {
  return {
      status,
      std::move(markup),
      "text/html; charset=utf-8",
      {{"Content-Security-Policy",
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'"}}};
}

Response show_story(const Environment& env, const Call& call) {
  const std::vector<std::string> names = call.parameter("reconciler");
  const auto& all = env.project.definitions();
  const auto found = std::ranges::find(all, names.empty() ? "" : names.front(), &Definition::name);
  if (found == all.end() || !found->reconciler) return page(404, message_page("There is no such reconciler."));
  const std::vector<std::string> key = call.parameter("key");
  auto story = key.size() == found->reconciler->key.size() ? story_page(env, *found->reconciler, key) : std::nullopt;
  if (story) return page(200, std::move(*story));
  return page(404, message_page(fmt::format("{} has no record with the key {}.", found->name, fmt::join(key, ", "))));
}

Response health(const Environment& env, const Call& /*call*/) {
  env.ledger.reconcilers();
  return {200, "{\"ok\": true}\n"};
}

/// What a `status` client may see. Empty for any other path.
Work view_at(const std::string& path) {
  if (path == "/" || path == "/status")
    return [](const Environment& env, const Call&) { return page(200, status_page(env, true)); };
  if (path == "/record") return show_story;
  if (path != "/metrics") return {};
  return [](const Environment& env, const Call&) {
    return Response{200, metrics_of(overview_of(env)), "text/plain; version=0.0.4; charset=utf-8"};
  };
}

void demand_method(const Call& call, const std::string& method) {
  if (call.method != method) throw Response::error(405, "this takes only " + method, {{"Allow", method}});
}

void demand_grant(const Client& client, std::string_view name) {
  if (!client.may(name))
    throw Response::error(
        403, fmt::format("'{}' is not in the `allow` of the client '{}'", excerpt(name, 100), client.name));
}

Response stranger(bool from_browser) {
  return Response::error(
      401, "the token is missing or wrong",
      {{"WWW-Authenticate", from_browser ? R"(Basic realm="settle", charset="UTF-8")" : R"(Bearer realm="settle")"}});
}

/// Decides who is calling and what for, before any body is read.
class Router {
 public:
  Router(const Environment& env, Ledger& reader)
      : sites(env.project.folder(), env.log), env_(env), reader_(reader), calls_(env.ledger) {}

  Admission admit(const Call& call) {
    try {
      const std::string path = call.path();
      const std::shared_ptr<const Site> site = sites.current();
      if (path == "/health" && (call.method == "GET" || call.method == "HEAD")) return defer(site, reader_, health);
      const Work view = view_at(path);
      const Client* client = site->authenticator.by_token(call, view != nullptr);
      if (!view) return defer(site, env_.ledger, route(*site, client, path, call));
      if (client == nullptr) throw stranger(true);
      demand_grant(*client, Client::status);
      if (call.method != "HEAD") demand_method(call, "GET");
      return defer(site, reader_, view);
    } catch (...) {
      return failure();
    }
  }

  void log_refusal(const Call& call, const Response& response) {
    const std::shared_ptr<const Site> site = sites.current();
    const Client* client = site->authenticator.by_token(call, true);
    env_.log.write(Level::warning, {},
                   fmt::format("{} {} from {}{}: {} {}", excerpt(call.method, 20), excerpt(call.path(), 100), call.peer,
                               client != nullptr ? " by " + client->name : "", response.status,
                               response.body.starts_with('{') ? excerpt(trim(response.body)) : ""));
  }

  SiteKeeper sites;

 private:
  Work route(const Site& site, const Client* client, const std::string& path, const Call& call) {
    const std::string area = path.substr(0, path.find('/', 1) + 1);
    const std::string name = path.substr(area.size());
    const Connection* inbox = site.project.inbox(name);
    const bool is_signed = area == "/inbox/" && inbox != nullptr && call.header("Authorization").empty() &&
                           !call.header("webhook-signature").empty() && site.authenticator.takes_signatures(name);
    if (client == nullptr && !is_signed) throw stranger(false);
    if (path == "/openapi.json")
      return [](const Environment&, const Call&) {
        return Response{200, std::string(embedded_file("schema/openapi.json"))};
      };
    if (area != "/pull/" && area != "/ack/" && area != "/inbox/")
      throw Response::error(404, "there is nothing here; /openapi.json says what there is");
    if (client != nullptr) demand_grant(*client, name);
    demand_method(call, area == "/pull/" ? "GET" : "POST");
    if (!call.header("Content-Encoding").empty() && !same_name(call.header("Content-Encoding"), "identity"))
      throw Response::error(415, "the body must not be compressed");
    if (area != "/inbox/") return route_to_reconciler(site, *client, name, area == "/pull/");
    if (inbox == nullptr) throw Response::error(404, fmt::format("'{}' is not an inbox", name));
    return [this, &site, client, inbox](const Environment& env, const Call& whole) {
      return calls_.upload(
          env, *inbox,
          client != nullptr ? *client : site.authenticator.by_signature(whole, inbox->name, env.clock.now()), whole);
    };
  }

  Work route_to_reconciler(const Site& site, const Client& client, const std::string& name, bool pulling) {
    if (site.project.inbox(name) != nullptr ||
        std::ranges::count(site.project.definitions(), name, &Definition::name) == 0)
      throw Response::error(404, fmt::format("'{}' is not a reconciler", name));
    const Reconciler& reconciler = site.project.reconciler(name);
    if (pulling && !reconciler.policy.pulled)
      throw Response::error(404, fmt::format("the records of '{}' are sent by its runs, and cannot be pulled", name));
    return [this, &reconciler, &client, pulling](const Environment& env, const Call& call) {
      return pulling ? calls_.pull(env, reconciler, client, call) : calls_.ack(env, reconciler, client, call);
    };
  }

  Admission defer(const std::shared_ptr<const Site>& site, Ledger& ledger, Work work) {
    return [this, site, &ledger, work = std::move(work)](const Call& call) {
      try {
        return work({site->project, ledger, env_.wiring, env_.clock, env_.log}, call);
      } catch (...) {
        return failure();
      }
    };
  }

  /// For the exception being handled. A client is not told of our files; the log is.
  Response failure() {
    try {
      throw;
    } catch (const Response& refusal) {
      return refusal;
    } catch (const std::exception& error) {
      env_.log.write(Level::error, {}, error.what());
      const auto* own = dynamic_cast<const Error*>(&error);
      if (own != nullptr && own->fault() == Fault::unavailable)
        return Response::error(503, "the ledger cannot be used just now; try again", {{"Retry-After", "5"}});
      return Response::error(500, "the server cannot do this as it is set up; its log says why");
    }
  }

  const Environment& env_;
  Ledger& reader_;
  ClientCalls calls_;
};

}  // namespace

void serve(const Environment& env, Ledger& reader, const std::string& address,
           const std::function<void(const std::string& url)>& on_ready) {
  Router router(env, reader);
  const Serving& serving = env.project.serving();
  Secrets secrets(env.project.folder());
  Listener listener{address.empty() ? secrets.resolve(serving.listen) : address, serving.max_body, serving.timeout};
  if (serving.tls.given) {
    listener.cert = secrets.resolve_file(serving.tls.cert);
    listener.key = secrets.resolve_file(serving.tls.key);
  }
  listener.admit = [&](const Call& call) { return router.admit(call); };
  listener.on_refusal = [&](const Call& call, const Response& response) { router.log_refusal(call, response); };
  listener.on_hang_up = [&] { router.sites.reload(); };
  listener.on_ready = [&](const std::string& url, bool is_loopback) {
    if (!is_loopback && !serving.tls.given)
      env.log.write(Level::warning, {},
                    "tokens and records cross the network in the clear, unless a proxy adds TLS or [serve] has `tls`");
    on_ready(url);
  };
  listener.run();
}

}  // namespace settle
