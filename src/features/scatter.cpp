#include "features/scatter.hpp"

#include "base/check.hpp"
#include "base/memory.hpp"
#include "features/centered_root.hpp"
#include "kernels/columns.hpp"
#include "linalg/qr.hpp"

namespace orkcca::detail {
namespace {

void require_in_range(const Scatter& scatter) {
  for (const int view : kViews) {
    require(column_norms(scatter.root_of(view)).allFinite() && scatter.mean(view).allFinite(),
            "the values of ", kViewName[view], " are too large to add up; rescale it");
    const Eigen::ArrayXd deviation = scatter.deviation(view);
    require((deviation == 0 || deviation > 1e-280).all(), "a column of ", kViewName[view],
            " varies by too little for double precision; rescale or drop it");
  }
}

}  // namespace

Scatter Scatter::of(const Data& x, const Data& y, Workers& workers) {
  require_paired(x, y);
  const Index cols = x.cols() + y.cols();
  require_memory((x.rows() > 4 * cols ? 12 : 7) * real(cols) * real(std::min(cols, x.rows())),
                 text("a linear fit on ", cols, " columns"),
                 "use fewer columns, or ORKCCA with max_rank", workers);
  const ShiftedRows source(x, y);
  auto [offset, root] = centered_root(source, workers);
  Scatter scatter{x.rows(),
                  {x.cols(), y.cols()},
                  {x.names(), y.names()},
                  source.anchor(),
                  std::move(offset),
                  std::move(root),
                  stacked(epsilons_of(x), epsilons_of(y)),
                  DistinctRows::of(x, y, workers)};
  require_in_range(scatter);
  return scatter;
}

Scatter Scatter::merged(const Scatter& other, Workers& workers) const {
  for (const int view : kViews) {
    require_columns(kViewName[view], other.cols[view], other.names[view], cols[view], names[view]);
  }
  // The difference of the means adds one row to the two roots.
  const double share = real(other.rows) / real(rows + other.rows);
  const Vector step = (other.anchor - anchor) + (other.offset - offset);
  Scatter both{rows + other.rows,
               cols,
               names,
               anchor,
               offset + share * step,
               stacked(stacked(root, other.root), std::sqrt(real(rows) * share) * step.transpose()),
               epsilons.cwiseMax(other.epsilons),
               distinct.merged(other.distinct, root.cols())};
  if (both.root.rows() > 2 * both.root.cols()) both.root = Qr(std::move(both.root), workers).r();
  require_in_range(both);
  return both;
}

Scatter Scatter::compacted(Workers& workers) const {
  Scatter same = *this;
  if (root.rows() > root.cols()) same.root = Qr(root, workers).r();
  same.anchor += offset;
  same.offset -= same.anchor - anchor;
  return same;
}

Vector Scatter::deviation(int view) const {
  return deviation_above_rounding(column_norms(root_of(view)), mean(view), epsilon(view), rows);
}

Matrix Scatter::standardized(int view) const {
  return root_of(view) * inverse_or_zero(deviation(view) * std::sqrt(real(rows - 1))).asDiagonal();
}

}  // namespace orkcca::detail
