#include "support/http_server.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "connectors/http/endpoint.h"
#include "support/handover.h"

namespace settle::test {
namespace {

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(static_cast<uint16_t>(port)), .sin_addr = {htonl(0x7f000001)}};
}

Descriptor bound_to(int& port) {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = loopback(port);
  socklen_t size = sizeof address;
  require(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size) == 0, "a test can bind its port");
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  port = ntohs(address.sin_port);
  return socket;
}

bool send_all(int socket, std::string_view bytes) {
  return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

bool receive(int socket, Received& request) {
  std::string bytes;
  const auto more = [&] {
    std::array<char, 65536> block;
    const ssize_t size = ::recv(socket, block.data(), block.size(), 0);
    bytes.append(block.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)));
    return size > 0;
  };
  size_t end = 0;
  while ((end = bytes.find("\r\n\r\n")) == std::string::npos) {
    if (!more()) return false;
  }
  request.headers = bytes.substr(0, end);
  const auto words = split(request.headers, ' ');
  request.method = words.at(0);
  request.path = words.at(1);
  for (const size_t length = parse_number<size_t>(request.header("Content-Length")).value_or(0);
       bytes.size() < end + 4 + length;) {
    if (!more()) return false;
  }
  request.body = bytes.substr(end + 4);
  request.at = system_clock().steady();
  return true;
}

}  // namespace

std::string Received::header(std::string_view name) const {
  return std::string(find_header(headers, name).value_or(""));
}

HttpServer::HttpServer(int port) : listener_(bound_to(port)), port_(port) {
  ::listen(listener_.get(), SOMAXCONN);
  acceptor_ = std::thread([this] { accept_connections(); });
}

HttpServer::~HttpServer() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (const Descriptor& socket : sockets_) ::shutdown(socket.get(), SHUT_RDWR);
  for (std::thread& connection : connections_) connection.join();
}

void HttpServer::answer(Handler handler) {
  const std::scoped_lock lock(mutex_);
  handler_ = std::move(handler);
}

void HttpServer::answer(const Answer& always) {
  answer([always](const Received&) { return always; });
}

std::vector<Received> HttpServer::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(received_, {});
}

size_t HttpServer::count() {
  const std::scoped_lock lock(mutex_);
  return received_.size();
}

int HttpServer::free_port() {
  int port = 0;
  bound_to(port);
  return port;
}

bool HttpServer::is_listening(int port) {
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(port);
  return ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void HttpServer::accept_connections() {
  while (Descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    connections_.emplace_back(&HttpServer::serve, this, socket.get(), static_cast<int>(sockets_.size()));
    sockets_.push_back(std::move(socket));
  }
}

void HttpServer::serve(int socket, int number) {
  for (Received request{.connection = number}; receive(socket, request);) {
    std::unique_lock lock(mutex_);
    received_.push_back(request);
    const Handler handler = handler_;
    lock.unlock();
    hand_over();
    const Answer answer = handler(request);
    hand_over();
    if (answer.status == Answer::hang_up) break;
    if (answer.status == Answer::endless) {
      for (bool open = send_all(socket, "HTTP/1.1 200 OK\r\n\r\n"); open;) open = send_all(socket, answer.body);
      break;
    }
    send_all(socket, fmt::format("HTTP/1.1 {} Test\r\nContent-Length: {}\r\n{}\r\n{}", answer.status,
                                 answer.body.size(), answer.headers, answer.body));
  }
  ::shutdown(socket, SHUT_RDWR);
}

}  // namespace settle::test
