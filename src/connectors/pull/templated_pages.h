#pragma once

#include "connectors/common/change_json.h"
#include "connectors/serving.h"
#include "text/template.h"

namespace settle {

/// Writes the reply to a pull, by the reconciler's templates.
class TemplatedPages final : public PageWriter {
 public:
  /// Throws Error at a mistake in the templates.
  explicit TemplatedPages(const Reconciler& reconciler);

  [[nodiscard]] std::string address() const override;
  [[nodiscard]] const std::string& content_type() const override { return content_type_; }
  void check_fields(const Shape& shape) const override;
  bool add(const Change& change) override;
  std::string take(bool more, int64_t leased, std::optional<Time> scanned_at) override;

 private:
  const Reconciler& reconciler_;
  std::string content_type_;
  ChangeJson usual_item_;
  std::vector<Template> items_;  ///< One for each operation. It is empty where `usual_item_` serves.
  Template body_;
  std::vector<std::string> added_;
  size_t bytes_ = 0;
};

}  // namespace settle
