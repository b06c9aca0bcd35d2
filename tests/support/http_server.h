#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/files.h"
#include "base/time.h"

namespace settle::test {

struct Received {
  std::string method;
  std::string path;
  std::string headers;
  std::string body;
  int connection = 0;
  Duration at{};

  [[nodiscard]] std::string header(std::string_view name) const;
  [[nodiscard]] std::string key() const { return header("Idempotency-Key"); }
};

struct Answer {
  static constexpr int hang_up = 0;  ///< Closes the connection without a word.
  static constexpr int endless = 1;  ///< A 200 whose body never ends.

  int status = 200;
  std::string body = R"({"ok": true})";
  std::string headers;  ///< Lines that end in CRLF.
};

/// A real HTTP/1.1 server on loopback, which keeps what reaches it.
class HttpServer {
 public:
  using Handler = std::function<Answer(const Received&)>;

  /// Port 0 takes any that is free.
  explicit HttpServer(int port = 0);
  ~HttpServer();

  [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  /// Handlers run on a thread for each connection.
  void answer(Handler handler);
  void answer(const Answer& always);
  std::vector<Received> take();
  size_t count();

  static int free_port();
  static bool is_listening(int port);

 private:
  void accept_connections();
  void serve(int socket, int number);

  Descriptor listener_;
  int port_ = 0;
  std::mutex mutex_;
  Handler handler_ = [](const Received&) { return Answer{}; };
  std::vector<Received> received_;
  std::vector<Descriptor> sockets_;
  std::vector<std::thread> connections_;
  std::thread acceptor_;
};

}  // namespace settle::test
