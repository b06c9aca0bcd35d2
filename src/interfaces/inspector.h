#pragma once

#include <string>

#include "model/record.h"

namespace settle {

/// The optional part of a transport that can look at the remote without sending it a request, as a database allows.
class Inspector {
 public:
  /// Connects, and throws Error unless records of this shape fit the remote. A remote that is away is no error.
  virtual void check_fit(const Shape& shape) = 0;
  /// Gives what the remote holds under the record's key, as JSON. It gives nothing if the remote holds nothing there,
  /// or if `check_fit` has not connected.
  virtual std::string look_at(const Record& record) = 0;

 protected:
  virtual ~Inspector() = default;
};

}  // namespace settle
