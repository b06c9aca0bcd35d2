#include "interfaces/source.h"

namespace settle {
namespace {

constexpr size_t batch_values = 4096;
constexpr size_t batch_text_bytes = size_t{128} << 10U;

}  // namespace

void RowBatch::reset(size_t width) {
  width_ = width;
  values_.clear();
  text_.resize(batch_text_bytes);
  used_ = 0;
  overflow_.clear();
}

bool RowBatch::full() const { return values_.size() >= batch_values || !overflow_.empty(); }

}  // namespace settle
