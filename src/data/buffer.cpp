#include "data/buffer.hpp"

#include "base/check.hpp"
#include "data/input.hpp"

namespace orkcca::detail {

void refuse_shape(const std::string& name, Index rows, Index cols, Index wanted_rows,
                  Index wanted_cols) {
  throw InvalidInput(text(name, " must have ", wanted_rows, " row(s) and ", wanted_cols,
                          " column(s); it has ", rows, " and ", cols));
}

void refuse_values(const InputBuffer& buffer, const std::string& name) {
  RowMatrix rows(buffer.rows, buffer.cols);
  for (Index i = 0; i < rows.size(); ++i) rows(i) = entry(buffer, i / rows.cols(), i % rows.cols());
  read_rows(Data(rows).called(name), 0, rows.rows());
  throw InvalidInput(text("the values of ", name, " are so large that the result overflows"));
}

void read_row(const InputBuffer& buffer, const std::string& name, Index i, double* out,
              Index step) {
  bool finite = true;
  for (Index j = 0; j < buffer.cols; ++j) {
    finite &= std::isfinite(out[j * step] = entry(buffer, i, j));
  }
  if (!finite) refuse_values(buffer, name);
}

}  // namespace orkcca::detail
