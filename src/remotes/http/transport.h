#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/secrets.h"
#include "config/definitions.h"
#include "model/request.h"

namespace settle {

constexpr size_t max_reply_bytes = size_t{32} << 20U;

/// Carries requests over one HTTP connection, and is the only part that knows its secrets. It adds the
/// connection's URL, headers and credentials, and makes at most one call for each request.
class Transport {
 public:
  virtual ~Transport() = default;

  // As in Remote, but `wait` gives replies unjudged.
  virtual std::string address() = 0;
  virtual void prepare() = 0;
  virtual void reach() = 0;
  virtual void start(Request& request) = 0;
  virtual void wait(Duration limit, std::vector<Request*>& finished) = 0;
  virtual void abandon() noexcept = 0;

  [[nodiscard]] virtual const Secrets& secrets() const = 0;
};

/// On libcurl, with connections kept alive and TLS verified.
std::unique_ptr<Transport> curl_transport(const Connection& connection);

}  // namespace settle
