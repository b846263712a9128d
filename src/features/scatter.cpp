#include "features/scatter.hpp"

#include "base/check.hpp"
#include "base/memory.hpp"
#include "data/adjustment.hpp"
#include "data/columns.hpp"
#include "features/centered_root.hpp"
#include "linalg/qr.hpp"

namespace orkcca::detail {
namespace {

void require_in_range(const Scatter& scatter, Index view, const std::string& label) {
  require(column_norms(scatter.root_of(view)).allFinite() && scatter.mean(view).allFinite(),
          "the values of ", label, " are too large to add up; rescale it");
  const Eigen::ArrayXd deviation = scatter.deviation(view);
  require((deviation == 0 || deviation > 1e-280).all(), "a column of ", label,
          " varies by too little for double precision; rescale or drop it");
}

}  // namespace

Scatter Scatter::of(const Dataset& data, Workers& workers) {
  const Index cols = column_starts(data).back(), n = data.rows();
  require_memory((n > 4 * cols ? 12 : 7) * real(cols) * real(std::min(cols, n)),
                 text("a linear fit on ", cols, " columns"),
                 "use fewer columns, or ORKCCA with max_rank", workers);
  const ShiftedRows source(data);
  Scatter scatter;
  scatter.rows = n;
  scatter.view_names = data.names();
  scatter.anchor = source.anchor();
  CenteredRoot centered = centered_root(source, workers);
  scatter.offset = std::move(centered.mean);
  scatter.root = std::move(centered.root);
  scatter.distinct = DistinctRows::of(data, workers);
  scatter.epsilons.resize(cols);
  for (Index view = 0; view < data.size(); ++view) {
    scatter.cols.push_back(data[view].cols());
    scatter.names.push_back(data[view].names());
    scatter.epsilons.segment(scatter.first(view), data[view].cols()) = epsilons_of(data[view]);
  }
  for (Index view = 0; view < data.size(); ++view)
    require_in_range(scatter, view, data[view].label());
  return scatter;
}

Scatter Scatter::of_rows(const Data& data, Workers& workers) {
  Scatter scatter;
  scatter.rows = data.rows();
  scatter.cols = {data.cols()};
  scatter.root = read_all(data, workers);
  scatter.anchor = Adjustment(data.rows()).center(scatter.root);
  scatter.offset.setZero(data.cols());
  scatter.epsilons = epsilons_of(data);
  require_in_range(scatter, 0, data.label());
  return scatter;
}

Scatter Scatter::merged(const Scatter& other, Workers& workers) const {
  for (Index view = 0; view < std::max(views(), other.views()); ++view) {
    const auto label_in = [&](const Scatter& rows) {
      return view < rows.views() ? view_label(rows.view_names, view) : "no view";
    };
    require(label_in(other) == label_in(*this), "these rows have ", label_in(other),
            " where the earlier ones had ", label_in(*this), "; every chunk needs all the views");
    require_columns(label_in(*this), other.cols[view], other.names[view], cols[view], names[view]);
  }
  // The difference of the means adds one row to the two roots.
  const double share = real(other.rows) / real(rows + other.rows);
  const Vector step = (other.anchor - anchor) + (other.offset - offset);
  Scatter both{rows + other.rows,
               view_names,
               cols,
               names,
               anchor,
               offset + share * step,
               stacked(stacked(root, other.root), std::sqrt(real(rows) * share) * step.transpose()),
               epsilons.cwiseMax(other.epsilons),
               distinct.merged(other.distinct, root.cols())};
  if (both.root.rows() > 2 * both.root.cols()) both.root = Qr(std::move(both.root), workers).r();
  for (Index view = 0; view < views(); ++view)
    require_in_range(both, view, view_label(view_names, view));
  return both;
}

Scatter Scatter::compacted(Workers& workers) const {
  Scatter same = *this;
  if (root.rows() > root.cols()) same.root = Qr(root, workers).r();
  same.anchor += offset;
  same.offset -= same.anchor - anchor;
  return same;
}

Vector Scatter::deviation(Index view) const {
  return deviation_above_rounding(column_norms(root_of(view)), mean(view), epsilon(view), rows);
}

Matrix Scatter::standardized(Index view) const {
  return root_of(view) * inverse_or_zero(deviation(view) * std::sqrt(real(rows - 1))).asDiagonal();
}

}  // namespace orkcca::detail
