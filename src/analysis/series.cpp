#include "analysis/series.hpp"

#include "analysis/resampling.hpp"
#include "analysis/sorted_rows.hpp"
#include "base/check.hpp"
#include "data/column_products.hpp"
#include "data/columns.hpp"
#include "data/sources.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {
namespace detail {
namespace {

/// Shorter groups, such as families, are no series.
constexpr Index kShortestSeries = 8;
constexpr Index kMostSlowColumns = 16;
/// A product of the views' autocorrelations under this adds less than 2% to a chance variance.
constexpr double kFaded = 0.01;
/// Independent random walks are worth fewer rows, whatever their length.
constexpr double kLeastEffectiveRows = 12;

/// One view with its groups one after another, each from one of `edges` to the next.
class Series {
 public:
  Series(Data rows, const Indices& edges, Workers& workers)
      : rows_(std::move(rows)), edges_(edges) {
    const Columns columns = Columns::of(rows_, workers);
    const Vector unit = inverse_or_zero(columns.deviation());
    const Index cols = columns.count(), step = rows_per_block(cols);
    Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(cols), steps = squares, sum, last;
    for (std::size_t group = 0; group + 1 < edges.size(); ++group) {
      const Index start = edges[group], end = edges[group + 1];
      sum.setZero(cols);
      for (Index first = start; first < end; first += step) {
        workers.poll();
        RowMatrix block = read_rows(rows_, first, std::min(step, end - first));
        columns.center_and_scale(block, unit);
        for (Index i = 0; i < block.rows(); ++i) {
          const auto row = block.row(i).transpose().array();
          if (first + i > start) steps += (row - last).square();
          sum += last = row;
          squares += row.square();
        }
      }
      squares -= sum.square() / real(end - start);
    }
    // Von Neumann's ratio, which has no bias in groups of any length.
    for (Index j = 0; j < cols; ++j) {
      if (squares[j] > 1e-9 * real(rows_.rows()))
        lag_one_.emplace_back(1 - steps[j] / (2 * squares[j]), j);
    }
    std::stable_sort(lag_one_.begin(), lag_one_.end(), [](const auto& a, const auto& b) {
      return std::abs(a.first) > std::abs(b.first);
    });
  }

  double mean_autocorrelation() const {
    double mean = 0;
    for (const auto& column : lag_one_) mean += column.first / real(count_of(lag_one_));
    return mean;
  }

  /// A fit seeks out one slow column among many. The bound is 2.5 standard errors over the largest
  /// that chance gives, and no less than half.
  bool has_slow_column() const {
    if (lag_one_.empty()) return false;
    const double chance = std::sqrt(2 * std::log(real(count_of(lag_one_)))) + 2.5;
    return lag_one_[0].first > std::max(0.5, chance / std::sqrt(real(rows_.rows())));
  }

  /// The columns with at least half the largest autocorrelation: centred in each group, variance 1.
  Matrix slow_columns(Workers& workers) const {
    Indices slow;
    for (const auto& [value, j] : lag_one_) {
      if (2 * std::abs(value) < std::abs(lag_one_[0].first) || count_of(slow) == kMostSlowColumns)
        break;
      slow.push_back(j);
    }
    return standardized_within(read_all(rows_.take_columns(slow), workers), edges_);
  }

 private:
  Data rows_;
  const Indices& edges_;
  std::vector<std::pair<double, Index>> lag_one_;  ///< Of the columns that vary, the largest first.
};

/// The product of the views' mean autocorrelations, or 0 if either could well be chance.
double joint_autocorrelation(const Series& x, const Series& y, double n) {
  const double a = x.mean_autocorrelation(), b = y.mean_autocorrelation();
  return std::min(a * a, b * b) > 1 / n ? a * b : 0;
}

/// Bartlett's formula: the inflation is 1 + 2 sum a(k) b(k) over the lags k, here taken ever
/// further apart.
SerialDependence bartlett(const PerView<Matrix>& slow, const Indices& edges, Workers& workers) {
  SerialDependence found{1, 1};
  const Index longest = edges.back() / (count_of(edges) - 1) / 2;
  for (Index stride = 1; found.span < longest; found.span += stride) {
    workers.poll();
    const double a = autocorrelations(slow.x, edges, found.span).mean();
    const double b = autocorrelations(slow.y, edges, found.span).mean();
    if (a * b < kFaded) break;
    stride = 1 + found.span / 8;
    found.inflation += 2 * a * b * real(stride);
  }
  return found;
}

SerialDependence between(const Series& x, const Series& y, const Indices& edges, Workers& workers) {
  const double n = real(edges.back()), ab = joint_autocorrelation(x, y, n);
  // Few rows have few shifts, so they need more evidence to be taken for a series.
  const bool throughout = ab > std::max(kFaded / 2, 5 / n);
  const bool clear = throughout || (x.has_slow_column() && y.has_slow_column());
  if (!clear && ab < 2 * kFaded) return {};
  const PerView<Matrix> slow{x.slow_columns(workers), y.slow_columns(workers)};
  // An order that shows in a few directions only is the mark of sorting.
  if (are_merely_sorted(slow, edges, !throughout, workers)) return {};
  return clear ? bartlett(slow, edges, workers) : SerialDependence{0, (1 + ab) / (1 - ab)};
}

/// Rows often come sorted by their labels. A view is a series only by what those leave of it.
Dataset beside_labels(const Dataset& data, Workers& workers) {
  const Data labels = data[data.size() - 1].with_levels({});
  if (!data.has_labels() || 2 * labels.cols() > data.rows()) return data;
  const Matrix basis =
      Regression(Dataset{labels}.with_confounds(labels), workers).adjustment.confounds();
  return data.with_views(collect(data.size(), [&](Index view) {
    const Data& rows = data[view];
    if (view + 1 == data.size() || basis.cols() == 0) return rows;
    const Vector zeros = Vector::Zero(rows.cols()), ones = Vector::Ones(rows.cols());
    return less_product(rows, basis, column_products(rows, zeros, {{basis, ones}}, workers)[0],
                        workers);
  }));
}

}  // namespace

SerialDependence serial_dependence(const Dataset& given, const std::vector<Indices>& groups,
                                   Workers& workers) {
  const Dataset data = beside_labels(given, workers);
  const Index n = data.rows();
  Indices order, edges{0};
  for (const Indices& group : groups) {
    order.insert(order.end(), group.begin(), group.end());
    edges.push_back(count_of(order));
  }
  if (groups.empty()) edges.push_back(n);
  if (n < kShortestSeries * (count_of(edges) - 1)) return {};
  const bool in_order = std::is_sorted(order.begin(), order.end());
  ByView<std::optional<Series>> series(data.size());
  workers.views(data.size(), true, [&](Index view) {
    series[view].emplace(in_order ? data[view] : data[view].take_rows(order), edges, workers);
  });
  SerialDependence strongest;
  for (Index b = 1; b < data.size(); ++b) {
    for (Index a = 0; a < b; ++a) {
      const SerialDependence found = between(*series[a], *series[b], edges, workers);
      strongest = {std::max(strongest.span, found.span),
                   std::max(strongest.inflation, found.inflation)};
    }
  }
  return strongest;
}

void require_stationary(const SerialDependence& dependence, Index rows, const char* if_sorted) {
  // A trend never fades, however weak it is.
  const bool fades = dependence.span <= std::max(rows / 5, 2 * kShortestSeries);
  require(
      dependence.span == 0 || (fades && real(rows) >= kLeastEffectiveRows * dependence.inflation),
      "both views drift too slowly for these ", rows,
      " rows to be resampled. If they are series, remove the trend, take differences between "
      "successive rows, or use a longer "
      "record; if they are independent and merely sorted, ",
      if_sorted);
}

}  // namespace detail

Index serial_span(const Dataset& data, const Run& run) {
  detail::Workers workers(run);
  return detail::serial_dependence(detail::residuals_of(data, workers), {}, workers).span;
}

}  // namespace orkcca
