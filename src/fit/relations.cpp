#include "fit/relations.hpp"

#include "base/check.hpp"
#include "data/column_products.hpp"
#include "linalg/products.hpp"

namespace orkcca::detail {
namespace {

Vector skewness_of(const Matrix& unit_variates, const Vector& roots, const SampleSize& size) {
  const Eigen::ArrayXd factors =
      std::sqrt(size.total()) / or_ones(roots, unit_variates.rows()).array();
  return (unit_variates.array().cube().colwise() * factors).colwise().sum();
}

}  // namespace

Relations Relations::of(const Dataset& data, const ByView<Columns>& statistics, const Vector& roots,
                        Index count, const UnitVariates& unit_variates, Workers& workers) {
  const Indices starts = column_starts(data);
  const Index cols = starts.back(), width = data.size() * count;
  const SampleSize& size = statistics[0].size;
  const auto to_unit = collect(data.size(), [&](Index view) {
    return inverse_or_zero(statistics[view].deviation() * size.unit_length());
  });
  // One pass fills one matrix, with the three members one above another.
  const auto add = [&](Index first, Index height, Matrix& sum) {
    workers.report("loadings", real(first) / real(data.rows()));
    auto rows =
        collect(data.size(), [&](Index view) { return read_rows(data[view], first, height); });
    Matrix variates(height, width);
    for (Index view = 0; view < data.size(); ++view) {
      variates.middleCols(view * count, count) = unit_variates(view, first, rows[view]);
    }
    add_product(1, variates.transpose(), variates, sum.middleRows(cols, width), workers);
    const Vector own = weights_in(roots, first, height);
    sum.bottomRows(1) += skewness_of(variates, own, size).transpose();
    if (own.size() > 0) variates.array().colwise() *= own.array();
    for (Index view = 0; view < data.size(); ++view) {
      statistics[view].center_and_scale(rows[view], to_unit[view]);
      add_product(1, rows[view].transpose(), variates,
                  sum.middleRows(starts[view], data[view].cols()), workers);
    }
  };
  const Matrix sum = sum_over(
      data.rows(), std::clamp<Index>(rows_per_block(cols), std::min<Index>(48 + width, 256), 480),
      cols + width + 1, width, workers, add);
  Relations relations{{}, sum.middleRows(cols, width), sum.row(cols + width)};
  relations.split(sum.topRows(cols), starts);
  return relations;
}

Relations Relations::of(const Dataset& data, const ByView<Columns>& statistics, const Vector& roots,
                        const ByView<In>& unit_variates, Workers& workers) {
  const SampleSize& size = statistics[0].size;
  Relations relations = among(unit_variates, roots, size, workers);
  ByView<Matrix> weighed(roots.size() > 0 ? data.size() : 0);
  ByView<In> variates = unit_variates;
  for (Index view = 0; view < count_of(weighed); ++view) {
    const In& own = unit_variates[view];
    weighed[view] = roots.asDiagonal() * Eigen::Map<const Matrix>(own.data, own.rows, own.cols);
    variates[view] = weighed[view];
  }
  workers.views(data.size(), column_starts(data).back() < 2000, [&](Index view) {
    relations.columns[view] =
        column_products(data[view], statistics[view].mean(),
                        correlations_with(variates, statistics[view].deviation(), size), workers);
  });
  return relations;
}

Relations Relations::among(const ByView<In>& unit_variates, const Vector& roots,
                           const SampleSize& size, Workers& workers) {
  const Index views = count_of(unit_variates), n = unit_variates[0].rows,
              count = unit_variates[0].cols;
  const Matrix all = filled(n, views * count, workers, [&](Index j, Eigen::Ref<Vector> column) {
    std::copy_n(unit_variates[j / count].at(0, j % count), n, column.data());
  });
  return {ByView<ByView<Matrix>>(views), self_product(all.transpose(), workers),
          skewness_of(all, roots, size)};
}

void Relations::split(const Eigen::Ref<const Matrix>& joined, const Indices& starts) {
  const Index views = count_of(starts) - 1, count = joined.cols() / views;
  columns = collect(views, [&](Index view) {
    return collect(views, [&](Index other) -> Matrix {
      return joined.block(starts[view], other * count, starts[view + 1] - starts[view], count);
    });
  });
}

Relations Relations::merged(const Relations& other) const {
  require(views() == other.views() && variates.size() == other.variates.size(),
          "only tallies of the same pass can be merged");
  Relations both{columns, variates + other.variates, skewness + other.skewness};
  for (Index view = 0; view < views(); ++view) {
    for (Index b = 0; b < views(); ++b) both.columns[view][b] += other.columns[view].at(b);
  }
  return both;
}

}  // namespace orkcca::detail
