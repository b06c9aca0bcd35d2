#include <curl/curl.h>
#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/strings.h"
#include "remotes/http/endpoint.h"
#include "remotes/http/transport.h"

namespace settle {
namespace {

constexpr size_t max_header_bytes = size_t{256} << 10U;

/// One easy handle, and the request that it is carrying. Handles are kept, since setting one up is slow.
struct Call {
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle{curl_easy_init(), curl_easy_cleanup};
  Request* request = nullptr;
  std::string url;
  std::string method;
  std::vector<std::string> header_lines;
  std::vector<curl_slist> header_list;
  int departures = 0;
  bool too_large = false;
  std::array<char, CURL_ERROR_SIZE> error{};

  template <class Argument>
  void set(CURLoption option, Argument argument) {
    curl_easy_setopt(handle.get(), option, argument);
  }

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
  explicit CurlTransport(const Connection& connection)
      : connection_(connection), settings_(std::get<HttpSettings>(connection.settings)), secrets_(connection.folder) {}
  ~CurlTransport() override { abandon(); }

  std::string address() override {
    Secrets secrets(connection_.folder);
    return secret_digest(Endpoint::address(settings_, secrets));
  }

  void prepare() override {
    if (endpoint_) return;
    Endpoint endpoint = Endpoint::resolved(settings_, secrets_);
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
    if (const CURLUcode wrong = curl_url_set(parsed.get(), CURLUPART_URL, endpoint.base_url().c_str(), 0)) {
      throw Error(settings_.url.place, fmt::format("`http` is not a URL: {}", curl_url_strerror(wrong)));
    }
    if (!settings_.ca.empty()) ca_ = connection_.folder / secrets_.resolve(settings_.ca);
    if (!ca_.empty() && !std::filesystem::exists(ca_))
      throw Error(settings_.ca.place, fmt::format("there is no file {}", settings_.ca.text));
    endpoint_ = std::move(endpoint);
  }

  void reach() override {
    prepare();
    set_up();
    Call call;
    configure(call);
    call.set(CURLOPT_URL, endpoint_.value().base_url().c_str());
    call.set(CURLOPT_CONNECT_ONLY, 1L);
    const CURLcode result = curl_easy_perform(call.handle.get());
    if (result != CURLE_OK) throw Error(Fault::unavailable, describe(call, result));
  }

  void start(Request& request) override {
    set_up();
    if (idle_.empty()) {
      idle_.push_back(&calls_.emplace_back());
      configure(*idle_.back());
    }
    Call& call = *idle_.back();
    idle_.pop_back();
    call.request = &request;
    call.departures = 0;
    call.too_large = false;
    request.reply = {};
    set_method_and_body(call, request);
    if (std::string url = endpoint_.value().url(request); url != call.url)
      call.set(CURLOPT_URL, (call.url = std::move(url)).c_str());
    set_headers(call, request);
    curl_multi_add_handle(multi_.get(), call.handle.get());
  }

  void wait(Duration limit, std::vector<Request*>& finished) override {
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
    for (Call& call : calls_) {
      if (call.request != nullptr) release(call);
    }
  }

  [[nodiscard]] const Secrets& secrets() const override { return secrets_; }

 private:
  /// Not before it is needed: starting TLS costs more than the rest of an idle run.
  void set_up() {
    if (multi_) return;
    [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    multi_.reset(curl_multi_init());
    if (!multi_) throw Error(Fault::unavailable, "cannot start libcurl");
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(connection_.concurrency));
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timer);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
  }

  void configure(Call& call) const {
    call.set(CURLOPT_PRIVATE, &call);
    call.set(CURLOPT_NOSIGNAL, 1L);
    call.set(CURLOPT_PROTOCOLS_STR, "http,https");
    // With HTTP/2, one broken connection would put every request on it in doubt.
    call.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    call.set(CURLOPT_TIMEOUT_MS, static_cast<long>(std::min<Duration>(connection_.timeout, 24h).count()));
    call.set(CURLOPT_USERAGENT, "settle/" SETTLE_VERSION);
    call.set(CURLOPT_ERRORBUFFER, call.error.data());
    call.set(CURLOPT_PREREQFUNCTION, Call::before_departure);
    call.set(CURLOPT_PREREQDATA, &call);
    call.set(CURLOPT_HEADERFUNCTION, Call::on_header);
    call.set(CURLOPT_HEADERDATA, &call);
    call.set(CURLOPT_WRITEFUNCTION, Call::on_body);
    call.set(CURLOPT_WRITEDATA, &call);
    if (ca_.empty()) return;
    call.set(CURLOPT_CAINFO, ca_.c_str());
    call.set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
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
    if (call.departures > 1 || result == CURLE_GOT_NOTHING) return "the connection closed before a reply came";
    if (result == CURLE_OPERATION_TIMEDOUT) {
      return fmt::format("{} within {}", call.departures == 0 ? "no connection" : "no whole reply",
                         format_duration(connection_.timeout));
    }
    // libcurl's fuller account names the host, which is secret if the URL is.
    const bool fuller = call.error.front() != '\0' && !Secrets::has_placeholder(settings_.url);
    return excerpt(fuller ? call.error.data() : curl_easy_strerror(result));
  }

  void finish(Call& call, CURLcode result) const {
    Reply& reply = call.request->reply;
    long status = 0;
    curl_easy_getinfo(call.handle.get(), CURLINFO_RESPONSE_CODE, &status);
    curl_off_t microseconds = 0;
    curl_easy_getinfo(call.handle.get(), CURLINFO_PRETRANSFER_TIME_T, &microseconds);
    call.request->connecting = Duration(microseconds / 1000);
    // A server that refuses a large body may hang up before it has all been sent.
    const bool refused_early =
        (result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR) && status >= 400 && status < 500;
    if (result == CURLE_OK || refused_early) {
      reply.kind = Reply::Kind::answered;
      reply.status = static_cast<int>(status);
    } else {
      reply = {.kind = call.departures == 0 ? Reply::Kind::never_left : Reply::Kind::lost,
               .body = describe(call, result)};
    }
  }

  void release(Call& call) {
    curl_multi_remove_handle(multi_.get(), call.handle.get());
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
  Secrets secrets_;
  std::optional<Endpoint> endpoint_;
  std::filesystem::path ca_;
  std::vector<pollfd> watched_;  ///< Not epoll, which costs two more system calls for each request.
  std::vector<pollfd> ready_;
  std::optional<Duration> timer_;
  std::deque<Call> calls_;
  std::vector<Call*> idle_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, curl_multi_cleanup};
};

}  // namespace

std::unique_ptr<Transport> curl_transport(const Connection& connection) {
  return std::make_unique<CurlTransport>(connection);
}

}  // namespace settle
