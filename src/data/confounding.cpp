#include "data/confounding.hpp"

#include "base/check.hpp"
#include "data/sources.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {

void Confounding::require_given(bool given) const {
  require(given == is_used(),
          is_used()
              ? "this model was fitted with confounds, so new rows need theirs; pass confounds"
              : "this model was fitted without confounds, and cannot remove any; leave them "
                "out, or fit with them");
}

Matrix Confounding::coordinates(const std::optional<Data>& confounds, Index rows, Unseen unseen,
                                Workers& workers) const {
  require_given(confounds.has_value());
  if (!confounds) return Matrix(rows, 0);
  require(confounds->rows() == rows, "confounds has ", confounds->rows(), " rows for ", rows,
          " samples");
  const Data expanded = design.expand(confounds->called("confounds"));
  if (unseen == Unseen::refused) design.require_seen(expanded, center);
  RowMatrix numbers = read_all(expanded, workers);
  numbers.rowwise() -= center.transpose();
  return product(numbers, to_coordinates, workers);
}

Data Confounding::residuals(Index view, const Data& rows, const Matrix& coordinates,
                            const Workers& workers) const {
  return rank() > 0 ? less_product(rows, coordinates, slopes[view], workers) : rows;
}

void require_left_over(const Vector& before, const Vector& after, const std::string& label) {
  require(after.maxCoeff() > 0 || before.maxCoeff() == 0, "the confounds leave nothing of ", label,
          ": they explain all of its columns; drop the confounds that repeat it");
}

}  // namespace orkcca::detail
