#include "connectors/http/curl_transport.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "base/strings.h"
#include "connectors/common/auth/access_tokens.h"
#include "connectors/common/curl_handle.h"
#include "connectors/common/urls.h"
#include "connectors/http/endpoint.h"

namespace settle {
namespace {

constexpr size_t max_header_bytes = size_t{256} << 10U;

/// One easy handle, and the request that it is carrying. Handles are kept, since setting one up is slow.
struct Call : CurlHandle {
  using CurlHandle::CurlHandle;

  Request* request = nullptr;
  std::string url;
  std::string method;
  std::string token;
  std::vector<std::string> header_lines;
  std::vector<curl_slist> header_list;
  int departures = 0;
  bool too_large = false;

  /// libcurl sends a request again, unasked, when a reused connection dies before the reply, and no
  /// option stops that. This does. It also shows whether a request left at all, which no error code can.
  static int before_departure(void* self, char* /*remote*/, char* /*local*/, int /*remote_port*/, int /*local_port*/) {
    return ++static_cast<Call*>(self)->departures == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  }

  static size_t on_header(char* bytes, size_t /*one*/, size_t size, void* self) {
    Call& call = *static_cast<Call*>(self);
    const std::string_view line(bytes, size);
    if (!line.starts_with("HTTP/")) return call.keep(call.request->reply.headers, line, max_header_bytes);
    call.request->reply.headers.clear();  // Those were an interim reply's, or a proxy's.
    return size;
  }

  static size_t on_body(char* bytes, size_t /*one*/, size_t size, void* self) {
    Call& call = *static_cast<Call*>(self);
    return call.keep(call.request->reply.body, {bytes, size}, max_reply_bytes);
  }

  size_t keep(std::string& kept, std::string_view more, size_t limit) {
    too_large = kept.size() + more.size() > limit;
    if (too_large) return 0;
    kept.append(more);
    return more.size();
  }
};

class CurlTransport final : public Transport {
 public:
  CurlTransport(const Connection& connection, TokenStore& store)
      : Transport(connection.folder),
        connection_(connection),
        settings_(connection.settings_as<HttpSettings>()),
        store_(store) {}
  ~CurlTransport() override { abandon(); }

  std::string address() override {
    Secrets own(connection_.folder);
    return secret_digest(Endpoint::address(settings_, own));
  }

  void prepare() override {
    if (endpoint_) return;
    Endpoint endpoint = Endpoint::resolved(connection_, secrets);
    check_url(endpoint.base_url(), settings_.url);
    tls_ = TlsFiles(connection_.tls, secrets);
    if (connection_.auth.oauth2) tokens_.emplace(connection_, tls_, secrets, store_);
    endpoint_ = std::move(endpoint);
  }

  void reach() override {
    prepare();
    if (tokens_) tokens_->current();
    Call call(tls_, connection_.timeout);
    configure(call);
    call.set(CURLOPT_URL, endpoint_.value().base_url().c_str());
    call.set(CURLOPT_CONNECT_ONLY, 1L);
    const CURLcode result = curl_easy_perform(call.get());
    if (result != CURLE_OK) throw Error(Fault::unavailable, describe(call, result));
  }

  void start(Request& request) override {
    std::string token = tokens_ && tokenless_.empty() ? tokens_->at_hand() : "";
    if (tokens_ && token.empty()) return tokenless_.push_back(&request);
    launch(request, std::move(token));
  }

  void wait(Duration limit, std::vector<Request*>& finished) override {
    if (!tokenless_.empty() && idle_.size() == calls_.size()) return launch_tokenless(finished);
    if (timer_) limit = std::clamp(*timer_ - system_clock().steady(), 0ms, limit);
    ::poll(watched_.data(), watched_.size(), static_cast<int>(limit.count()));
    ready_.clear();  // Acting on one socket changes which are watched.
    std::ranges::copy_if(watched_, std::back_inserter(ready_),
                         [](const pollfd& socket) { return socket.revents != 0; });
    int running = 0;
    for (const pollfd& socket : ready_) {
      const int readable = (socket.revents & ~POLLOUT) != 0 ? CURL_CSELECT_IN : 0;
      const int writable = (socket.revents & POLLOUT) != 0 ? CURL_CSELECT_OUT : 0;
      curl_multi_socket_action(multi_.get(), socket.fd, readable | writable, &running);
    }
    if (timer_ && *timer_ <= system_clock().steady()) {
      timer_.reset();
      curl_multi_socket_action(multi_.get(), CURL_SOCKET_TIMEOUT, 0, &running);
    }
    for (int left = 0; const CURLMsg* message = curl_multi_info_read(multi_.get(), &left);) {
      Call* call = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
      finished.push_back(call->request);
      finish(*call, message->data.result);
      release(*call);
    }
  }

  void abandon() noexcept override {
    tokenless_.clear();
    for (Call& call : calls_) {
      if (call.request != nullptr) release(call);
    }
  }

 private:
  void launch(Request& request, std::string token) {
    request.reply = {};
    if (idle_.empty()) {
      idle_.push_back(&calls_.emplace_back(tls_, connection_.timeout));
      configure(*idle_.back());
      set_up();
    }
    Call& call = *idle_.back();
    idle_.pop_back();
    call.request = &request;
    call.departures = 0;
    call.too_large = false;
    call.token = std::move(token);
    set_method_and_body(call, request);
    if (std::string url = endpoint_.value().url(request); url != call.url)
      call.set(CURLOPT_URL, (call.url = std::move(url)).c_str());
    set_headers(call, request);
    curl_multi_add_handle(multi_.get(), call.get());
  }

  /// Nothing else is in flight, whose time would run out while we wait for the token.
  void launch_tokenless(std::vector<Request*>& finished) {
    const std::vector<Request*> requests = std::exchange(tokenless_, {});
    Reply failure{.kind = Reply::Kind::never_left};
    std::string token;
    try {
      token = tokens_.value().current();
    } catch (const AccessTokens::Refusal& refusal) {
      failure = {
          .kind = Reply::Kind::never_left, .headers = "Retry-After: " + refusal.retry_after, .body = refusal.what()};
    } catch (const Error& error) {
      failure.body = error.what();
    }
    for (Request* request : requests) {
      if (token.empty()) finished.emplace_back(request)->reply = failure;
      if (!token.empty()) launch(*request, token);
    }
  }

  void set_up() {
    if (multi_) return;
    multi_.reset(curl_multi_init());
    if (!multi_) throw Error(Fault::unavailable, "cannot start libcurl");
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(connection_.concurrency));
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timer);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
  }

  static void configure(Call& call) {
    call.set(CURLOPT_PRIVATE, &call);
    // With HTTP/2, one broken connection would put every request on it in doubt.
    call.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    call.set(CURLOPT_PREREQFUNCTION, Call::before_departure);
    call.set(CURLOPT_PREREQDATA, &call);
    call.set(CURLOPT_HEADERFUNCTION, Call::on_header);
    call.set(CURLOPT_HEADERDATA, &call);
    call.set(CURLOPT_WRITEFUNCTION, Call::on_body);
    call.set(CURLOPT_WRITEDATA, &call);
  }

  static void set_method_and_body(Call& call, const Request& request) {
    const std::string_view method = Endpoint::method(request);
    if (method != call.method) {
      call.method = method;
      call.set(CURLOPT_NOBODY, method == "HEAD" ? 1L : 0L);
      call.set(CURLOPT_CUSTOMREQUEST, call.method.c_str());
    }
    if (method == "HEAD") return;
    if (request.body.empty() && (method == "GET" || method == "DELETE")) return call.set(CURLOPT_HTTPGET, 1L);
    call.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    call.set(CURLOPT_POSTFIELDS, request.body.data());
  }

  void set_headers(Call& call, const Request& request) const {
    // To libcurl, a name with no value means "do not add your own", and "Name;" is an empty header.
    static std::string no_expect = "Expect:";
    static std::string no_type = "Content-Type:";
    endpoint_.value().headers(request, call.header_lines);
    if (!call.token.empty()) call.header_lines.push_back("Authorization: Bearer " + call.token);
    call.header_list.clear();
    for (std::string& line : call.header_lines) {
      if (const size_t colon = line.find(':'); trim(std::string_view(line).substr(colon + 1)).empty())
        line.replace(colon, line.size(), ";");
      call.header_list.push_back({line.data(), nullptr});
    }
    call.header_list.push_back({request.body.empty() ? no_type.data() : no_expect.data(), nullptr});
    for (size_t i = 1; i < call.header_list.size(); ++i) call.header_list[i - 1].next = &call.header_list[i];
    call.set(CURLOPT_HTTPHEADER, call.header_list.data());
  }

  [[nodiscard]] std::string describe(const Call& call, CURLcode result) const {
    if (call.too_large)
      return fmt::format("the reply is over the limit of {} MiB, or {} KiB of headers", max_reply_bytes >> 20U,
                         max_header_bytes >> 10U);
    if (!call.refusal_of_certificate().empty()) return call.describe(result, settings_.url);
    if (call.departures > 1 || result == CURLE_GOT_NOTHING) return "the connection closed before a reply came";
    if (result == CURLE_OPERATION_TIMEDOUT) {
      return fmt::format("{} within {}", call.departures == 0 ? "no connection" : "no whole reply",
                         format_duration(connection_.timeout));
    }
    return call.describe(result, settings_.url);
  }

  void finish(Call& call, CURLcode result) {
    Reply& reply = call.request->reply;
    long status = 0;
    curl_easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &status);
    curl_off_t microseconds = 0;
    curl_easy_getinfo(call.get(), CURLINFO_PRETRANSFER_TIME_T, &microseconds);
    call.request->connecting = Duration(microseconds / 1000);
    // A server that refuses a large body may hang up before it has all been sent.
    const bool refused_early =
        (result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR) && status >= 400 && status < 500;
    if (result == CURLE_OK || refused_early) {
      reply.kind = Reply::Kind::answered;
      reply.status = static_cast<int>(status);
    } else {
      const bool unseen = call.departures == 0 || (status == 0 && !call.refusal_of_certificate().empty());
      reply = {.kind = unseen ? Reply::Kind::never_left : Reply::Kind::lost, .body = describe(call, result)};
    }
    if (reply.status == 401 && tokens_ && call.request->again == Request::Again::no) {
      tokens_->reject(call.token);
      call.request->again = Request::Again::wanted;
    }
  }

  void release(Call& call) {
    curl_multi_remove_handle(multi_.get(), call.get());
    call.request = nullptr;
    idle_.push_back(&call);
  }

  static int on_socket(CURL* /*easy*/, curl_socket_t socket, int what, void* self, void* /*own*/) {
    std::vector<pollfd>& watched = static_cast<CurlTransport*>(self)->watched_;
    std::erase_if(watched, [&](const pollfd& known) { return known.fd == socket; });
    const int events = ((what & CURL_POLL_IN) != 0 ? POLLIN : 0) | ((what & CURL_POLL_OUT) != 0 ? POLLOUT : 0);
    if (what != CURL_POLL_REMOVE) watched.push_back({.fd = socket, .events = static_cast<short>(events)});
    return 0;
  }

  static int on_timer(CURLM* /*multi*/, long after, void* self) {
    static_cast<CurlTransport*>(self)->timer_ =
        after < 0 ? std::nullopt : std::optional(system_clock().steady() + Duration(after));
    return 0;
  }

  const Connection& connection_;
  const HttpSettings& settings_;
  TokenStore& store_;
  std::optional<Endpoint> endpoint_;
  TlsFiles tls_;
  std::optional<AccessTokens> tokens_;
  std::vector<Request*> tokenless_;
  std::vector<pollfd> watched_;  ///< Not epoll, which costs two more system calls for each request.
  std::vector<pollfd> ready_;
  std::optional<Duration> timer_;
  std::deque<Call> calls_;
  std::vector<Call*> idle_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, curl_multi_cleanup};
};

}  // namespace

std::unique_ptr<Transport> curl_transport(const Connection& connection, TokenStore& store) {
  return std::make_unique<CurlTransport>(connection, store);
}

}  // namespace settle
