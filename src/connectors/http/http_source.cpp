#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "base/strings.h"
#include "base/url.h"
#include "connectors/common/curl_handle.h"
#include "connectors/common/scratch/scratch_query.h"
#include "connectors/http/curl_transport.h"
#include "connectors/http/endpoint.h"
#include "connectors/http/http.h"
#include "connectors/http/reply_scope.h"
#include "connectors/http/rule_checks.h"
#include "connectors/http/rules.h"

namespace settle {
namespace {

constexpr int64_t most_pages = 100'000;
constexpr int64_t most_empty_pages = 1000;

/// What the pages so far have held, to tell a whole list from one that loops or shifts.
class PagesSeen {
 public:
  /// Each returns what is wrong, if anything.
  std::string add_page(const std::string& url, const std::vector<json::Part>& rows, const Value& total) {
    ++pages;
    if (!urls_.insert(digest_of(url)).second) return "the pages go round in a loop: this one was read before";
    if (pages > most_pages) return fmt::format("there are more than the limit of {} pages", most_pages);
    empty_pages_ = rows.empty() ? empty_pages_ + 1 : 0;
    if (empty_pages_ > most_empty_pages)
      return fmt::format("{} pages in a row were empty, and none was the last", most_empty_pages);
    size_t repeats = 0;
    for (const json::Part& row : rows)
      repeats += first_page_of_.try_emplace(digest_of(row.text), pages).first->second != pages ? 1U : 0U;
    count += std::ssize(rows);
    distinct_ += static_cast<int64_t>(rows.size() - repeats);
    if (repeats > 0 && repeats == rows.size())
      return "the pages go round in a loop: every row of this one was read before";
    if (total.is_null()) return {};
    const auto said = parse_number<int64_t>(text_of(total));
    if (!said) return "`total` is not a whole number";
    if (total_ && total_ != said)
      return fmt::format("the total changed from {} to {} while the pages were being read", *total_, *said);
    total_ = said;
    return distinct_ > *said ? check_total() : "";
  }

  [[nodiscard]] std::string check_total() const {
    if (!total_) return "`total` was NULL on every page";
    return total_ == distinct_
               ? ""
               : fmt::format("the pages hold {}, and the total is {}", counted(distinct_, "different row"), *total_);
  }

  int64_t pages = 0;
  int64_t count = 0;

 private:
  std::unordered_set<Digest> urls_;
  std::unordered_map<Digest, int64_t> first_page_of_;
  int64_t distinct_ = 0;
  int64_t empty_pages_ = 0;
  std::optional<int64_t> total_;
};

/// One of a connection's `tables`.
class Pages {
 public:
  Pages(const Connection& connection, const PagedTable& settings, Transport& transport)
      : connection_(connection),
        settings_(settings),
        transport_(transport),
        ok_(scope_.about_page(settings.ok, "ok")),
        rows_(scope_.about_page(settings.rows, "rows")),
        next_(scope_.about_page(settings.next, "next")),
        total_(scope_.about_page(settings.total, "total")) {
    for (Expression* rule : {&ok_, &rows_, &next_, &total_}) check_constants(*rule, scope_);
    const std::string_view request = trim(settings.request.text);
    if (request.find_first_of("/?") != 0 && !same_name(request.substr(0, 4), "GET ") && !same_name(request, "GET"))
      throw Error(settings.request.place, "a table's `request` must be GET and a path",
                  R"(write it like "GET /items?limit=100")");
  }

  void read(ScratchTable& table, const QuerySpec& spec) {
    transport_.prepare();
    std::string path(trim(transport_.secrets.resolve_line(settings_.request)));
    std::string target = "GET ";
    append_percent_encoded(target, trim(std::string_view(path).substr(path.find_first_of("/?") == 0 ? 0 : 3)),
                           url_punctuation);
    const Endpoint endpoint = Endpoint::resolved(connection_, transport_.secrets);
    PagesSeen seen;
    for (std::string url = endpoint.url({.target = target}); !url.empty();) {
      page_ = seen.pages + 1;
      const Request page = fetch(url, spec, table);
      scope_.enter(page, page_, seen.count);
      const std::string list = rows_in(page, table);
      std::vector<json::Part> rows;
      json::split(list, rows);
      demand(seen.add_page(url, rows, evaluate(total_, "total", table)), table);
      for (const json::Part& row : rows) table.add_object(row.text, {});
      scope_.set_count(seen.count);
      const std::string next = text_of(evaluate(next_, "next", table));
      if (!next.empty() && (url = endpoint.follow(url, next)).empty())
        demand("`next` is not a URL on the connection's own origin", table);
      if (next.empty()) url.clear();
    }
    if (total_) demand(seen.check_total(), table);
  }

 private:
  void demand(const std::string& wrong, const ScratchTable& table) const {
    if (!wrong.empty()) throw table.failure(0, fmt::format("page {}: {}", page_, wrong));
  }

  Request fetch(const std::string& url, const QuerySpec& spec, const ScratchTable& table) {
    Request request{.probe = true, .target = "GET", .url = url};
    std::vector<Request*> finished;
    do {
      if (request.again == Request::Again::wanted) request.again = Request::Again::done;
      spec.pace->leave(request);
      transport_.start(request);
      for (finished.clear(); finished.empty() && !spec.stop();) transport_.wait(100ms, finished);
      transport_.abandon();
      demand(finished.empty() ? "interrupted" : "", table);
      if (request.reply.status / 100 != 2) request.retry_after = retry_after(request.reply, system_clock().now());
      spec.pace->note(request);
    } while (request.again == Request::Again::wanted);
    demand(request.reply.kind == Reply::Kind::answered ? "" : transport_.secrets.quote(request.reply.body), table);
    return request;
  }

  Value evaluate(Expression& rule, std::string_view name, const ScratchTable& table) {
    const Value value = scope_.evaluate(rule);
    demand(scope_.failure().empty() ? ""
                                    : fmt::format("`{}` failed: {}", name, transport_.secrets.quote(scope_.failure())),
           table);
    return value;
  }

  /// Minified.
  std::string rows_in(const Request& page, const ScratchTable& table) {
    if (!scope_.evaluate(ok_).is_true())
      demand(
          fmt::format("`ok` is not true of HTTP {}: {}", page.reply.status, transport_.secrets.quote(page.reply.body)),
          table);
    const Value rows = evaluate(rows_, "rows", table);
    demand(trim(rows.text).starts_with('[') ? "" : "`rows` is not a JSON array", table);
    try {
      return json::minify(rows.text);
    } catch (const json::Invalid&) {
      demand("`rows` is not a JSON array", table);
      return {};
    }
  }

  const Connection& connection_;
  const PagedTable& settings_;
  Transport& transport_;
  ReplyScope scope_;
  Expression ok_;
  Expression rows_;
  Expression next_;
  Expression total_;
  int64_t page_ = 0;
};

class HttpSource final : public ScratchSource {
 public:
  HttpSource(const Connection& connection, TokenStore& tokens)
      : ScratchSource(connection.name),
        settings_(connection.settings_as<HttpSettings>()),
        transport_(curl_transport(connection, tokens)) {
    for (const PagedTable& paged : settings_.tables) {
      add({paged, fmt::format("the table {} of '{}'", paged.name, connection.name),
           [&pages = pages_.emplace_back(connection, paged, *transport_)](ScratchTable& table, const QuerySpec& spec) {
             pages.read(table, spec);
           }});
    }
  }

  std::string address() override {
    std::string text = transport_->address();
    for (const PagedTable& paged : settings_.tables)
      text += fmt::format("\n{}\n{}\n{}\n{}", paged.name, paged.request.text, paged.rows.text, describe(paged));
    return text;
  }

 private:
  const HttpSettings& settings_;
  std::unique_ptr<Transport> transport_;
  std::deque<Pages> pages_;
};

}  // namespace

std::unique_ptr<Source> http_source(const Connection& connection, TokenStore& tokens) {
  return std::make_unique<HttpSource>(connection, tokens);
}

}  // namespace settle
