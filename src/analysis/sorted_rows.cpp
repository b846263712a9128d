#include "analysis/sorted_rows.hpp"

#include <map>

#include "data/adjustment.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"

namespace orkcca::detail {
namespace {

/// Many short steps would absorb any series.
constexpr Index kMostSteps = 64, kLeastMeanStep = 10;
constexpr Index kLongestCycle = 12;
/// Averages out the noise of single columns, which would hide a slow signal that they share.
constexpr Index kComponents = 3;

double median(Vector values) {
  std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  return values[values.size() / 2];
}

Vector differences(const Vector& values) {
  return values.tail(values.size() - 1) - values.head(values.size() - 1);
}

/// The gaps of a sorted sample are near exponential, and so differ by their own median. Those of a
/// clock or a running total are more even.
bool is_sorted_sample(const Vector& column) {
  const Vector gaps = differences(column);
  if (gaps.minCoeff() < 0 && gaps.maxCoeff() > 0) return false;
  const double typical = median(gaps.cwiseAbs());
  return typical > 0 && median(differences(gaps).cwiseAbs()) > 0.6 * typical;
}

/// Whether the columns are a smooth function of `key` with independent noise, and not a series
/// beside irregular times. Interpolating over twice the distance then leaves the same error, or
/// with little noise four times as much. For a series it leaves about sqrt(2) times as much.
bool follow(const Matrix& columns, const Vector& key) {
  const auto error = [&](Index reach) {
    double sum = 0;
    for (Index i = 2; i + 2 < key.size(); ++i) {
      const double width = key[i + reach] - key[i - reach];
      const double share = width != 0 ? (key[i] - key[i - reach]) / width : 0.5;
      sum +=
          (columns.row(i) - (1 - share) * columns.row(i - reach) - share * columns.row(i + reach))
              .cwiseAbs()
              .sum();
    }
    return sum;
  };
  const double adjacent = error(1), two_away = error(2);
  return two_away < (1.1 + 1 / std::sqrt(real(key.size()))) * adjacent || two_away > 2 * adjacent ||
         adjacent < 1e-9 * real(columns.size());
}

Matrix centered_within(Matrix columns, const Indices& edges) {
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    auto stretch = columns.middleRows(edges[i], edges[i + 1] - edges[i]);
    Adjustment(stretch.rows()).center(stretch);
  }
  return columns;
}

/// The leading principal components, standardised, but for later ones that show no order.
Matrix slow_components(const Matrix& columns, const Indices& edges, Workers& workers) {
  const Spectrum top = symmetric_eigen(self_product(columns.transpose(), workers),
                                       std::min(kComponents, columns.cols()), workers);
  const Index kept = (top.values.head(top.vectors.cols()).array() > 1e-9 * top.values[0]).count();
  const Matrix all =
      standardized_within(product(columns, top.vectors.leftCols(kept), workers), edges);
  const Vector lag_one = autocorrelations(all, edges, 1).cwiseAbs();
  Indices slow{0};
  for (Index j = 1; j < kept; ++j) {
    if (lag_one[j] > 1.5 / std::sqrt(real(all.rows()))) slow.push_back(j);
  }
  return take_columns(all, slow);
}

/// What one more mean must take from the squares of noise with variance 1: twice its parameters
/// (Akaike), and twice the logarithm of the places where it could start.
double least_gain(const Matrix& columns) {
  return 2 * (real(columns.cols()) + std::log(real(columns.rows())));
}

/// The edges, with steps added by binary segmentation unless it finds too many.
Indices with_steps(const Matrix& columns, const Indices& edges) {
  struct Split {
    Index start, at, end;
  };
  std::multimap<double, Split, std::greater<>> by_gain;
  const auto search = [&](Index start, Index end) {
    const Eigen::RowVectorXd mean = columns.middleRows(start, end - start).colwise().mean();
    Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(columns.cols());
    std::pair<double, Split> best{least_gain(columns), {}};
    for (Index at = start + 1; at < end; ++at) {
      sum += columns.row(at - 1) - mean;
      const double gain = sum.squaredNorm() * real(end - start) / real(at - start) / real(end - at);
      if (gain > best.first) best = {gain, {start, at, end}};
    }
    if (best.second.at > 0) by_gain.insert(best);
  };
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) search(edges[i], edges[i + 1]);
  const Index most = std::min(kMostSteps, columns.rows() / kLeastMeanStep);
  Indices stepped = edges;
  for (Index steps = 0; !by_gain.empty(); ++steps) {
    if (steps == most) return edges;
    const Split split = by_gain.extract(by_gain.begin()).mapped();
    stepped.push_back(split.at);
    search(split.start, split.at);
    search(split.at, split.end);
  }
  std::sort(stepped.begin(), stepped.end());
  return stepped;
}

/// The least mean squared error of predicting each value by exponential smoothing of those before.
double smoothing_error(const Vector& column, const Indices& edges) {
  double least = HUGE_VAL;
  for (double weight = 1; weight > 0.01; weight *= 0.7) {
    double squares = 0;
    for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
      double level = column[edges[i]];
      for (Index seen = 1; seen < edges[i + 1] - edges[i]; ++seen) {
        const double error = column[edges[i] + seen] - level;
        squares += error * error * real(seen) / real(seen + 1);
        level += error * std::max(weight, 1 / real(seen + 1));
      }
    }
    least = std::min(least, squares / real(column.size() - count_of(edges) + 1));
  }
  return least;
}

/// Whether the steps are likelier than a gradual drift, which they can also follow.
bool is_abrupt(const Matrix& columns, const Indices& edges, const Indices& stepped) {
  const double n = real(columns.rows());
  const Matrix rest = centered_within(columns, stepped);
  double gain = 0;  // Twice the logarithm of the likelihood ratio.
  for (Index j = 0; j < columns.cols(); ++j) {
    gain += n * std::log(n * smoothing_error(columns.col(j), edges) / rest.col(j).squaredNorm());
  }
  // Schwarz's criterion, for each step's means and its place.
  const double steps = real(count_of(stepped) - count_of(edges));
  return gain > steps * (real(columns.cols()) * std::log(n / (steps + 1)) + 2 * std::log(n));
}

/// Whether at least half of the steps show in both views, at two standard errors. Series that
/// switch between states do so each in its own time.
bool are_shared(const PerView<Matrix>& columns, const Indices& edges, const Indices& stepped) {
  Index shared = 0;
  for (std::size_t i = 1; i + 1 < stepped.size(); ++i) {
    if (std::binary_search(edges.begin(), edges.end(), stepped[i])) continue;
    const Index before = stepped[i] - stepped[i - 1], after = stepped[i + 1] - stepped[i];
    const auto shows_in = [&](const Matrix& view) {
      const double jump = (view.middleRows(stepped[i - 1], before).colwise().mean() -
                           view.middleRows(stepped[i], after).colwise().mean())
                              .squaredNorm();
      const double degrees = real(view.cols());  // Of a chi-squared variable.
      return jump * real(before * after) / real(before + after) >
             degrees + 2 * std::sqrt(2 * degrees);
    };
    shared += shows_in(columns.x) && shows_in(columns.y);
  }
  return 2 * shared >= count_of(stepped) - count_of(edges);
}

Matrix without_cycle(Matrix columns, Index period) {
  for (Index phase = 0; phase < period; ++phase) {
    Eigen::Map<Matrix, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>> rows(
        &columns(phase, 0), ceil_div(columns.rows() - phase, period), columns.cols(),
        {columns.rows(), period});
    rows.rowwise() -= rows.colwise().mean().eval();
  }
  // What rounding leaves of a pure cycle is a cycle too.
  return (columns.array().abs() > 1e-9).select(columns, 0);
}

/// Whether no column's autocorrelation both passes 2.7 standard errors and is enough to matter.
bool is_white(const Matrix& columns, const Indices& edges) {
  const Matrix rest = standardized_within(columns, edges);
  const double freedom = real(columns.rows() - count_of(edges) + 1);
  return autocorrelations(rest, edges, 1).cwiseAbs().maxCoeff() <
         std::max(0.1, 2.7 / std::sqrt(freedom));
}

}  // namespace

Matrix standardized_within(Matrix columns, const Indices& edges) {
  const Vector before = column_norms(columns.rowwise() - columns.row(0));
  columns = centered_within(std::move(columns), edges);
  const Vector after = column_norms(columns);
  const double freedom = real(columns.rows() - count_of(edges) + 1);
  const Vector deviations =
      (after.array() > 1e-9 * before.array()).select(after / std::sqrt(freedom), 0);
  return columns * inverse_or_zero(deviations).asDiagonal();
}

Vector autocorrelations(const Matrix& columns, const Indices& edges, Index lag) {
  Vector squares = Vector::Zero(columns.cols());
  Index pairs = 0;
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    const Index count = edges[i + 1] - edges[i] - lag;
    if (count <= 0) continue;
    squares += (columns.middleRows(edges[i], count) - columns.middleRows(edges[i] + lag, count))
                   .colwise()
                   .squaredNorm();
    pairs += count;
  }
  return (columns.colwise().squaredNorm().transpose().array() > 0)
      .select(1 - squares.array() / real(2 * pairs), 0);
}

bool are_merely_sorted(const PerView<Matrix>& columns, const Indices& edges, bool any_level,
                       Workers& workers) {
  PerView<Matrix> slow;
  for (const Index view : {0, 1}) {
    for (Index j = 0; j < columns[view].cols(); ++j) {
      const Vector key = columns[view].col(j);
      if (is_sorted_sample(key) && follow(columns[1 - view], key)) return true;
    }
    slow[view] = slow_components(columns[view], edges, workers);
    // In units of the noise from one row to the next.
    slow[view] *=
        (1 - autocorrelations(slow[view], edges, 1).array()).rsqrt().matrix().asDiagonal();
  }
  Matrix both = slow.x;
  append_columns(both, slow.y);
  const Indices stepped = with_steps(both, edges);
  if (stepped != edges && are_shared(slow, edges, stepped)) {
    if (is_white(both, stepped) && (any_level || is_abrupt(both, edges, stepped))) return true;
    // Steps that each view shows plainly outweigh some order within the groups.
    if (is_abrupt(slow.x, edges, stepped) && is_abrupt(slow.y, edges, stepped)) return true;
  }
  for (Index period = 2; period <= std::min(kLongestCycle, both.rows() / 4); ++period) {
    workers.poll();
    const Matrix rest = without_cycle(both, period);
    const double gain = both.squaredNorm() - rest.squaredNorm();
    if (gain > least_gain(both) * real(period - 1) && is_white(rest, edges)) return true;
  }
  return false;
}

}  // namespace orkcca::detail
