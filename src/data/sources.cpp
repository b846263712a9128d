#include "data/sources.hpp"

#include "base/check.hpp"
#include "data/sparse.hpp"
#include "linalg/multiply.hpp"
#include "simd/dispatch.hpp"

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

class LessProduct : public RowSource {
 public:
  LessProduct(Data whole, Matrix left, Matrix right, const Simd& simd)
      : whole_(std::move(whole)), left_(std::move(left)), right_(std::move(right)), simd_(simd) {}

  Index rows() const override { return whole_.rows(); }
  Index cols() const override { return whole_.cols(); }
  double epsilon(Index column) const override { return whole_.epsilon(column); }
  void read(const Window& window, double* out, Index stride) const override {
    whole_.read(window, out, stride);
    multiply(simd_, -1, right_.middleRows(window.first_col, window.cols),
             left_.middleRows(window.first_row, window.rows).transpose(),
             {out, window.cols, window.rows, std::max(stride, window.cols)});
  }

 private:
  Data whole_;
  Matrix left_, right_;
  const Simd& simd_;
};

}  // namespace

Source owning(RowMatrix rows) {
  const auto kept = std::make_shared<const Data>(std::move(rows));
  return {kept, &kept->source()};
}

Data less_product(const Data& rows, Matrix left, const Matrix& right, const Workers& workers) {
  if (const Sparse* sparse = sparse_of(rows)) {
    return rows.with_source(std::make_shared<const Sparse>(sparse->less(left, right)));
  }
  return rows.with_source(
      std::make_shared<const LessProduct>(rows, std::move(left), right, simd_for(workers)));
}

Source row_subset(Source whole, Indices rows) {
  if (const auto* sparse = dynamic_cast<const Sparse*>(whole.get())) {
    return std::make_shared<const Sparse>(sparse->take(within(whole->rows(), std::move(rows))));
  }
  return std::make_shared<const RowSubset>(std::move(whole), std::move(rows));
}

Source column_subset(Source whole, Indices columns) {
  return std::make_shared<const ColumnSubset>(std::move(whole), std::move(columns));
}

}  // namespace orkcca::detail
