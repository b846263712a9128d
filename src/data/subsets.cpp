#include "data/subsets.hpp"

#include "base/check.hpp"

namespace orkcca::detail {
namespace {

Indices within(Index bound, Indices indices) {
  for (const Index index : indices) {
    require(index >= 0 && index < bound, "index ", index, " is outside 0 to ", bound - 1);
  }
  return indices;
}

class RowSubset : public RowSource {
 public:
  RowSubset(Source whole, Indices rows)
      : whole_(std::move(whole)), rows_(within(whole_->rows(), std::move(rows))) {}

  Index rows() const override { return count_of(rows_); }
  Index cols() const override { return whole_->cols(); }
  double epsilon(Index column) const override { return whole_->epsilon(column); }
  void read(const Window& window, double* out, Index stride) const override {
    for (Index i = 0; i < window.rows; ++i) {
      whole_->read({rows_[window.first_row + i], 1, window.first_col, window.cols},
                   out + i * stride, stride);
    }
  }

 private:
  Source whole_;
  Indices rows_;
};

class ColumnSubset : public RowSource {
 public:
  ColumnSubset(Source whole, Indices columns)
      : whole_(std::move(whole)), columns_(within(whole_->cols(), std::move(columns))) {}

  Index rows() const override { return whole_->rows(); }
  Index cols() const override { return count_of(columns_); }
  double epsilon(Index column) const override { return whole_->epsilon(columns_[column]); }
  void read(const Window& window, double* out, Index stride) const override {
    const auto wanted = columns_.begin() + window.first_col;
    if (window.cols == 0) return;
    const auto [first, last] = std::minmax_element(wanted, wanted + window.cols);
    Vector span(*last - *first + 1);
    for (Index i = 0; i < window.rows; ++i) {
      whole_->read({window.first_row + i, 1, *first, span.size()}, span.data(), span.size());
      for (Index j = 0; j < window.cols; ++j) out[i * stride + j] = span[wanted[j] - *first];
    }
  }

 private:
  Source whole_;
  Indices columns_;
};

}  // namespace

Source row_subset(Source whole, Indices rows) {
  return std::make_shared<const RowSubset>(std::move(whole), std::move(rows));
}

Source column_subset(Source whole, Indices columns) {
  return std::make_shared<const ColumnSubset>(std::move(whole), std::move(columns));
}

}  // namespace orkcca::detail
