#include "orkcca/data.hpp"

#include <cstdlib>

#include "base/check.hpp"
#include "base/types.hpp"

namespace orkcca {
namespace {

using detail::count_of;
using detail::Indices;
using detail::require;

std::shared_ptr<const Indices> compose(const std::shared_ptr<const Indices>& earlier, Indices taken,
                                       Index bound) {
  for (Index& index : taken) {
    require(index >= 0 && index < bound, "index ", index, " is outside 0 to ", bound - 1);
    if (earlier) index = (*earlier)[index];
  }
  return std::make_shared<const Indices>(std::move(taken));
}

}  // namespace

Data Data::named(std::vector<std::string> column_names) const {
  require(column_names.empty() || count_of(column_names) == cols_, column_names.size(),
          " names were given for ", cols_, " columns");
  Data result = *this;
  result.names_ = std::make_shared<const std::vector<std::string>>(std::move(column_names));
  return result;
}

const std::vector<std::string>& Data::names() const {
  static const std::vector<std::string> none;
  return names_ ? *names_ : none;
}

Data Data::rounded_to(std::vector<double> epsilons) const {
  require(count_of(epsilons) == cols_, epsilons.size(), " epsilons were given for ", cols_,
          " columns");
  for (const double epsilon : epsilons) {
    require(epsilon >= 0 && epsilon < 1, "an epsilon must lie between 0 and 1; got ", epsilon);
  }
  Data result = *this;
  result.epsilons_ = std::make_shared<const std::vector<double>>(std::move(epsilons));
  return result;
}

double Data::epsilon(Index column) const {
  return std::max({detail::kEpsilon, epsilon_, epsilons_ ? (*epsilons_)[column] : 0});
}

Data Data::starting_at(Index first_row) const {
  Data result = *this;
  result.first_row_ = first_row;
  return result;
}

Data Data::take_rows(const Indices& rows) const {
  Data result = *this;
  result.taken_rows_ = compose(taken_rows_, rows, rows_);
  result.rows_ = count_of(rows);
  return result;
}

Data Data::take_columns(const Indices& columns) const {
  Data result = *this;
  result.taken_columns_ = compose(taken_columns_, columns, cols_);
  result.cols_ = count_of(columns);
  result.names_ = nullptr;
  if (!epsilons_) return result;
  std::vector<double> epsilons;
  for (const Index column : columns) epsilons.push_back(epsilon(column));
  return result.rounded_to(std::move(epsilons));
}

void Data::read(Index first, Index count, double* out, Index stride) const {
  const bool down_columns = cols_ < 8 || std::abs(row_stride_) < std::abs(col_stride_);
  if (down_columns && count > 1 && !taken_rows_ && !taken_columns_) {
    for (Index j = 0; j < cols_; ++j) {
      convert_(first_ + first * row_stride_ + j * col_stride_, row_stride_, count, out + j, stride);
    }
    return;
  }
  for (Index i = first; i < first + count; ++i, out += stride) {
    const char* row = first_ + (taken_rows_ ? (*taken_rows_)[i] : i) * row_stride_;
    if (!taken_columns_) {
      convert_(row, col_stride_, cols_, out, 1);
      continue;
    }
    for (Index j = 0; j < cols_; ++j) {
      convert_(row + (*taken_columns_)[j] * col_stride_, 0, 1, out + j, 1);
    }
  }
}

}  // namespace orkcca
