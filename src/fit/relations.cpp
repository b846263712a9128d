#include "fit/relations.hpp"

#include "linalg/products.hpp"

namespace orkcca::detail {

Relations Relations::of(const Dataset& data, const ByView<Columns>& statistics, Index count,
                        const UnitVariates& unit_variates, Workers& workers) {
  const Indices starts = column_starts(data);
  const Index cols = starts.back(), width = data.size() * count;
  const double n = real(statistics[0].rows);
  const auto to_unit = collect(data.size(), [&](Index view) {
    return inverse_or_zero(statistics[view].deviation() * std::sqrt(n - 1));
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
    for (Index view = 0; view < data.size(); ++view) {
      statistics[view].center_and_scale(rows[view], to_unit[view]);
      add_product(1, rows[view].transpose(), variates,
                  sum.middleRows(starts[view], data[view].cols()), workers);
    }
    add_product(1, variates.transpose(), variates, sum.middleRows(cols, width), workers);
    sum.bottomRows(1) += std::sqrt(n) * variates.array().cube().colwise().sum().matrix();
  };
  const Matrix sum = sum_over(
      data.rows(), std::clamp<Index>(rows_per_block(cols), std::min<Index>(48 + width, 256), 480),
      cols + width + 1, width, workers, add);
  return {sum.topRows(cols), sum.middleRows(cols, width), sum.row(cols + width)};
}

}  // namespace orkcca::detail
