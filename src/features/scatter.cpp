#include "features/scatter.hpp"

#include "base/check.hpp"
#include "base/memory.hpp"
#include "data/adjustment.hpp"
#include "data/columns.hpp"
#include "features/centered_root.hpp"
#include "linalg/products.hpp"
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

void require_room(const Dataset& data, double matrices, double rank, Workers& workers) {
  const Index cols = column_starts(data).back();
  require_memory(matrices * real(cols) * rank, text("a linear fit on ", cols, " columns"),
                 has_sparse(data) ? "set n_components and a regularization above 0, and use fit"
                                  : "use fewer columns, or ORKCCA with max_rank",
                 workers);
}

/// With the confounds, as numbers, after the views.
Dataset side_by_side(const Dataset& data) {
  if (!data.confounds()) return data;
  auto all = collect(data.size(), [&](Index view) { return data[view]; });
  all.push_back(Design::of(data.confounds()).expand(*data.confounds()));
  return data.weights().empty() ? Dataset(all) : Dataset(all).with_weights(weights_of(data));
}

/// All but the sums.
Scatter outline_of(const Dataset& data, const ShiftedRows& source, Workers& workers) {
  Scatter scatter;
  scatter.size = size_of(data);
  scatter.design = Design::of(data.confounds());
  scatter.view_names = data.names();
  scatter.anchor = source.anchor();
  scatter.distinct = DistinctRows::of(source.data(), workers);
  for (Index view = 0; view < source.data().size(); ++view) {
    const Vector own = epsilons_of(source.data()[view]);
    scatter.epsilons.conservativeResize(scatter.epsilons.size() + own.size());
    scatter.epsilons.tail(own.size()) = own;
  }
  for (Index view = 0; view < data.size(); ++view) {
    scatter.cols.push_back(data[view].cols());
    scatter.names.push_back(data[view].names());
  }
  return scatter;
}

Scatter with_root(const Dataset& data, const ShiftedRows& source,
                  const std::function<std::optional<CrossProducts>()>& products, Workers& workers) {
  const Index n = data.rows(), cols = source.cols();
  require_room(data, n > 4 * cols ? 12 : 7, real(std::min(cols, n)), workers);
  CenteredRoot centered = centered_root(source, n > cols ? products() : std::nullopt, workers);
  Scatter scatter = outline_of(data, source, workers);
  scatter.offset = std::move(centered.mean);
  scatter.root = std::move(centered.root);
  for (Index view = 0; view < data.size(); ++view)
    require_in_range(scatter, view, data[view].label());
  return scatter;
}

}  // namespace

Scatter Scatter::of(const Dataset& data, Workers& workers) {
  const ShiftedRows source(side_by_side(data));
  return with_root(
      data, source, [&] { return CrossProducts::of(source, Precision::full, workers); }, workers);
}

std::optional<Scatter> Scatter::squared(const Dataset& data, Precision precision,
                                        Workers& workers) {
  const ShiftedRows source(side_by_side(data));
  require_room(data, 4, real(source.cols()), workers);
  auto found = CrossProducts::of(source, precision, workers);
  if (!found) return {};
  Scatter scatter = outline_of(data, source, workers);
  scatter.offset = std::move(found->mean);
  scatter.products = std::move(found->sums);
  scatter.rounding = found->rounding;
  return scatter;
}

Scatter Scatter::resolved(const Dataset& data, Workers& workers) && {
  return with_root(
      data, ShiftedRows(side_by_side(data)),
      [&] { return CrossProducts{offset, std::move(products)}; }, workers);
}

Scatter Scatter::rooted(Workers& workers) const {
  Scatter same = *this;
  if (!is_squared()) return same;
  same.products.resize(0, 0);
  const Vector lengths = products.diagonal().cwiseSqrt();
  const Indices all = sequence(lengths.size());
  const SemidefiniteFactor found(
      scaled_products(products, all, all, inverse_or_zero(lengths), workers), least_pivot(),
      lengths.size(), workers);
  same.root = found.factor.transpose() * lengths.asDiagonal();
  return same;
}

Scatter Scatter::of_rows(const Data& data, Workers& workers, const Vector& weights) {
  const Adjustment adjustment(data.rows(), weights);
  Scatter scatter;
  scatter.size = SampleSize(data.rows(), adjustment.weights());
  scatter.cols = {data.cols()};
  scatter.root = read_all(data, workers);
  scatter.anchor = adjustment.center(scatter.root);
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
  if (design.levels != other.design.levels || design.names != other.design.names) {
    const Design wider = design.merged(other.design);
    return widened(wider).merged(other.widened(wider), workers);
  }
  // The difference of the means adds one row to the two roots.
  const double share = other.size.sum / (size.sum + other.size.sum);
  const Vector step = (other.anchor - anchor) + (other.offset - offset);
  Scatter both = *this;
  both.size += other.size;
  both.offset += share * step;
  both.root = stacked(stacked(root, other.root), std::sqrt(size.sum * share) * step.transpose());
  both.rounding = kEpsilon;
  both.resolution = std::max(resolution, other.resolution);
  both.epsilons = epsilons.cwiseMax(other.epsilons);
  both.distinct = distinct.merged(other.distinct, root.cols());
  if (both.root.rows() > 2 * both.root.cols()) both.root = Qr(std::move(both.root), workers).r();
  for (Index view = 0; view < views(); ++view)
    require_in_range(both, view, view_label(view_names, view));
  return both;
}

Scatter Scatter::widened(const Design& wider) const {
  const Index own = first(views()), total = own + wider.width();
  Indices places = sequence(own);
  for (const Index place : design.places_in(wider)) places.push_back(own + place);
  Scatter same = *this;
  same.design = wider;
  same.anchor = same.offset = Vector::Zero(total);
  same.epsilons.setConstant(total, kEpsilon);
  same.root.setZero(root.rows(), total);
  for (Index j = 0; j < count_of(places); ++j) {
    same.anchor[places[j]] = anchor[j];
    same.offset[places[j]] = offset[j];
    same.epsilons[places[j]] = epsilons[j];
    same.root.col(places[j]) = root.col(j);
  }
  return same;
}

void Scatter::compact(Workers& workers) {
  if (root.rows() > root.cols()) root = Qr(std::move(root), workers).r();
  const Vector mean = anchor + offset;
  offset -= mean - anchor;
  anchor = mean;
}

Vector Scatter::deviation(Index view) const {
  const Vector spread =
      is_squared() ? Vector(products.diagonal().segment(first(view), cols[view]).cwiseSqrt())
                   : column_norms(root_of(view));
  const Vector found = deviation_above_rounding(spread, mean(view), epsilon(view), size);
  if (least_noise.size() == 0) return found;
  return (found.array() > least_noise.segment(first(view), cols[view]).array()).select(found, 0);
}

Vector Scatter::noise(Index view) const {
  const Vector own = noise_of(deviation(view), mean(view), epsilon(view));
  return least_noise.size() > 0 ? own.cwiseMax(least_noise.segment(first(view), cols[view])) : own;
}

Matrix Scatter::correlations(Index a, Index b, Workers& workers) const {
  if (!is_squared()) return product(standardized(a).transpose(), standardized(b), workers);
  return scaled_products(products, sequence(cols[a], first(a)), sequence(cols[b], first(b)),
                         inverse_or_zero(products.diagonal().cwiseSqrt()), workers);
}

Matrix Scatter::standardized(Index view) const {
  return root_of(view) * inverse_or_zero(deviation(view) * size.unit_length()).asDiagonal();
}

}  // namespace orkcca::detail
