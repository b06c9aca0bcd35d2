#include "sources/source.h"

namespace settle {
namespace {

constexpr size_t batch_values = 4096;
constexpr size_t batch_text_bytes = size_t{128} << 10U;

}  // namespace

void RowBatch::reset(size_t width) {
  width_ = width;
  values_.clear();
  text_.clear();
  text_.reserve(batch_text_bytes);
  overflow_.clear();
}

void RowBatch::add(Value value) {
  if (value.text.size() > text_.capacity() - text_.size()) {
    value.text = overflow_.emplace_back(value.text);
  } else if (!value.text.empty()) {
    const char* copy = text_.data() + text_.size();
    text_.append(value.text);
    value.text = {copy, value.text.size()};
  }
  values_.push_back(value);
}

bool RowBatch::full() const { return values_.size() >= batch_values || !overflow_.empty(); }

}  // namespace settle
