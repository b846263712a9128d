#include "fit/wide_route.hpp"

#include "base/memory.hpp"
#include "data/column_products.hpp"
#include "features/wide_view.hpp"
#include "fit/automatic.hpp"
#include "fit/extrapolation.hpp"
#include "fit/squaring.hpp"
#include "fit/view_features.hpp"
#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {
namespace {

/// One view's explicit features, and the way from directions in them to weights on its columns.
struct LinearView {
  std::optional<WideView> columns;
  Matrix factor, own;  ///< Centred L, and L'L.
  // From the Gram matrix L L'.
  Indices pivots;
  Matrix triangle;  ///< The pivots' rows of L.
  SquaredRank rank{};
  bool may_hide_directions = false;
  /// In place of those, from the columns themselves.
  std::optional<LinearMap> map;
};

/// A narrow view has a smaller matrix in its cross-products.
bool takes_gram(const Data& rows, const ViewSettings& view) {
  return 2 * rows.cols() > rows.rows() && view.regularization != 0.0;
}

class WideRoute : public SquaredFeatures {
 public:
  WideRoute(const Dataset& data, const Settings& chosen, ByView<Matrix> grams, Workers& workers)
      : SquaredFeatures(chosen, Regression(data, workers)), data_(data), held_(views.size()) {
    const Index count = data.size(), n = data.rows();
    const Index cols = column_starts(data).back(),
                pairs = std::min(settings.n_components.value_or(n), n);
    // The factors and their moments, and the model's weights and loadings.
    require_memory(
        real(4 + 3 * count) * real(n) * real(n) + real(1 + count) * real(pairs) * real(cols),
        text("a linear fit on ", n, " rows and ", cols, " columns"),
        "ask for fewer pairs, use fewer rows or columns, or ORKCCA with max_rank", workers);
    grams.resize(count);
    for (Index view = 0; view < count; ++view) {
      const ViewSettings& own = settings.views[view];
      if (grams[view].size() > 0) {
        held_[view].columns.emplace(data[view], adjustment, std::move(grams[view]), workers);
      } else if (takes_gram(data[view], own) && sparse_of(data[view])) {
        const auto [rows, columns] = adjust(view, data[view], workers);
        held_[view].columns.emplace(rows, adjustment, columns.residual,
                                    own.standardizes(columns.residual.deviation()), workers);
      } else if (takes_gram(data[view], own)) {
        const auto standardizes = [&](const Vector& deviations) {
          return own.standardizes(deviations);
        };
        held_[view].columns.emplace(data[view], adjustment, standardizes, workers);
        if (confounding.is_used())
          confounding.slopes[view] = std::move(held_[view].columns->slopes);
      }
    }
    workers.report("linear route");
    workers.views(count, n < 600, [&](Index view) {
      if (!factorize_gram(view, workers)) factorize_columns(view, workers);
    });
    // A rank that rises may leave another view as the one that limits the count.
    for (Index turn = 0; turn < 2 * count; ++turn) {
      const LinearView& held = held_[turn % count];
      if (held.may_hide_directions && !held.rank.settles_count(settings, ranks()))
        factorize_columns(turn % count, workers);
    }
    const auto cross = [&](Index a, Index b) {
      return product(held_[a].factor.transpose(), held_[b].factor, workers);
    };
    set_moments(collect(count, [&](Index view) { return std::move(held_[view].own); }), cross,
                workers);
  }

  /// Weights take a pass over the columns. Until then, coefficients on the training rows stand in.
  Projection projection(Index view, const Matrix& directions, Workers& workers) const override {
    const LinearView& held = held_[view];
    if (held.map) return held.map->project({}, directions, workers);
    Matrix alpha = Matrix::Zero(data_.rows(), directions.cols());
    add_on_pivots(held, directions, alpha, workers);
    return {nullptr, Vector::Zero(data_.rows()), on_given_rows(std::move(alpha), workers),
            Vector::Zero(directions.cols())};
  }

  Data readied(Index view, const Data& rows, Workers& workers) const override {
    if (held_[view].map) return rows;
    return Data(held_[view].columns->gram_with(rows, workers)).called(rows.label());
  }

  const Matrix* held_features(Index view) const override { return &held_[view].factor; }

  void measure(Index view, SolvedView& solved, Workers& workers) const override {
    solved.set_variates(product(held_[view].factor, solved.directions, workers), adjustment.size());
  }

  /// Copies of a row count once, and a wide view's rank shows how many rows differ.
  Index distinct_rows(Index a, Index b, Workers& workers) const override {
    if (std::max(views[a].rank, views[b].rank) == adjustment.degrees_of_freedom())
      return data_.rows();
    return count_of(DistinctRows::of(data_, workers).hashes);
  }

  Relations finish(Solution& solution, Workers& workers) && override {
    Relations relations =
        Relations::among(solution.unit_variates(), adjustment.roots(), adjustment.size(), workers);
    const auto variates = collect(data_.size(), [&](Index view) {
      return on_given_rows(solution.views[view].unit_variates, workers);
    });
    for (Index view = 0; view < data_.size(); ++view) {
      const std::optional<WideView>& columns = held_[view].columns;
      std::vector<ColumnProduct> wanted = correlations_with(
          {variates.begin(), variates.end()}, views[view].deviation, adjustment.size());
      const Matrix alpha = columns ? coefficients(view, solution, workers) : Matrix();
      if (columns) wanted.push_back({alpha, columns->units.cwiseAbs2()});
      ByView<Matrix>& found = relations.columns[view] =
          column_products(data_[view], views[view].mean, wanted, workers);
      if (!columns) continue;
      SolvedView& solved = solution.views[view];
      solved.projection = {nullptr, views[view].mean, std::move(found.back()),
                           Vector::Zero(count_)};
      if (held_[view].may_hide_directions) restore_lengths(*columns, solved);
      found.pop_back();
    }
    return relations;
  }

 private:
  /// False unless the rows are far from dependent, or the penalty makes up for that.
  bool factorize_gram(Index view, Workers& workers) {
    LinearView& held = held_[view];
    if (!held.columns || held.columns->gram.size() == 0) return false;
    WideView& columns = *held.columns;
    const Vector diagonal = columns.gram.diagonal();
    const Index most =
        std::min<Index>(adjustment.degrees_of_freedom(), (columns.deviation.array() > 0).count());
    const double least = least_pivot(kEpsilon, data_.rows()) * diagonal.maxCoeff();
    SemidefiniteFactor found(std::move(columns.gram), least, most, workers);
    held.rank =
        SquaredRank::of(found, least, columns.noise.cwiseProduct(columns.units).squaredNorm());
    if (held.rank.clear == 0) return false;
    held.pivots = std::move(found.pivots);
    held.factor = std::move(found.factor);
    held.triangle = filled(found.sizes.size(), found.sizes.size(), workers,
                           [&](Index j, Eigen::Ref<Vector> column) {
                             for (Index i = 0; i < column.size(); ++i)
                               column[i] = held.factor(held.pivots[i], j);
                           });
    outline(view, columns.mean, columns.deviation, held.rank.rank, workers);
    held.may_hide_directions = held.rank.clear < most;
    // A direction without variance would be a free way to be orthogonal.
    if (held.may_hide_directions && settings.orthogonal) return false;
    return outweighs_rounding(adjustment.total_weight() * views[view].regularization, diagonal,
                              kEpsilon) ||
           (!held.may_hide_directions &&
            inflation_is_under(held.triangle, kSafeInflation / diagonal.maxCoeff(), workers));
  }

  void factorize_columns(Index view, Workers& workers) {
    LinearView& held = held_[view] = {};
    const auto [rows, columns] = adjust(view, data_[view], workers);
    held.map = linear_map(rows, *this, settings.views[view], workers);
    held.factor = held.map->to_features().apply(rows, workers);
    adjustment.apply(held.factor, workers);
    outline(view, held.map->center, columns.residual.deviation(), held.map->rank(), workers);
  }

  void outline(Index view, const Vector& mean, const Vector& deviation, Index rank,
               Workers& workers) {
    const Matrix& own = held_[view].own = self_product(held_[view].factor.transpose(), workers);
    views[view] = {data_[view].names(), mean, deviation, rank};
    views[view].regularization =
        regularization_for(settings.views[view], own, own.trace(), deviation, adjustment);
  }

  /// Adds to alpha, in the pivots' rows, what adds `directions` to L' alpha.
  static void add_on_pivots(const LinearView& held, Matrix directions, Matrix& alpha,
                            Workers& workers) {
    solve_triangular(held.triangle.transpose(), directions, workers);
    for (Index j = 0; j < alpha.cols(); ++j) {
      for (Index i = 0; i < directions.rows(); ++i) alpha(held.pivots[i], j) += directions(i, j);
    }
  }

  /// On the training rows. Differences between rows that squaring has hidden from L count for new
  /// rows, so they get the coefficients that the equations give them.
  Matrix coefficients(Index view, const Solution& solution, Workers& workers) const {
    const LinearView& held = held_[view];
    const SolvedView& solved = solution.views[view];
    if (!held.may_hide_directions) return solved.projection.weights;
    Matrix alpha = rkhs_coefficients(*this, view, held.factor, solution, workers);
    add_on_pivots(held, solved.directions - product(held.factor.transpose(), alpha, workers), alpha,
                  workers);
    return on_given_rows(std::move(alpha), workers);
  }

  /// What has the same products with the centred columns as this has with the adjusted ones.
  Matrix on_given_rows(Matrix adjusted, Workers& workers) const {
    if (!adjustment.is_plain()) adjustment.project(adjusted, workers);
    return adjustment.weighed(std::move(adjusted));
  }

  /// Those that L gives lack the hidden directions.
  static void restore_lengths(const WideView& columns, SolvedView& solved) {
    const Vector lengths =
        column_norms(inverse_or_zero(columns.units).asDiagonal() * solved.projection.weights);
    solved.projection.rescale(inverse_or_zero(lengths));
    solved.deviations.array() *= inverse_or_zero(lengths).array();
    solved.sizes.array() *= lengths.array();
  }

  Dataset data_;
  ByView<LinearView> held_;
};

}  // namespace

bool suits_wide_route(const Dataset& data, const Settings& settings) {
  bool wide = false;
  for (const auto& [a, b, weight] : settings.links.all()) {
    wide = wide || std::max(data[a].cols(), data[b].cols()) >= data.rows();
    if (settings.views[a].regularization == 0.0 && settings.views[b].regularization == 0.0)
      return false;
  }
  return wide && settings.kernel_count() == 0;
}

std::unique_ptr<Features> wide_route(const Dataset& data, const Settings& settings,
                                     Workers& workers) {
  return std::make_unique<WideRoute>(data, settings, ByView<Matrix>(), workers);
}

WideResamples::WideResamples(const Dataset& data, const Settings& settings, Workers& workers)
    : grams_(data.size()) {
  const Adjustment plain(data.rows());
  for (Index view = 0; view < data.size() && data.weights().empty() && !data.confounds(); ++view) {
    const ViewSettings& own = settings.views[view];
    if (own.scale != false || !takes_gram(data[view], own) || sparse_of(data[view])) continue;
    grams_[view] = WideView(data[view], plain, [](const Vector&) { return false; }, workers).gram;
    mirror_lower(grams_[view], workers);
  }
}

std::unique_ptr<Features> WideResamples::features(const Dataset& resample, const Indices& rows,
                                                  const Settings& settings,
                                                  Workers& workers) const {
  const auto gram_of = [&](Index view) -> Matrix {
    if (grams_[view].size() == 0) return {};
    Matrix gram = take_rows(take_columns(grams_[view], rows), rows);
    const Vector means = gram.colwise().mean();
    const double before = gram.trace();
    Adjustment::center_gram(gram.transpose(), means.data(), means.data(), means.mean());
    // Without an outlier that had drawn the mean away, centring would cancel the digits.
    return gram.trace() > before / 2 ? gram : Matrix();
  };
  return std::make_unique<WideRoute>(resample, settings, collect(resample.size(), gram_of),
                                     workers);
}

}  // namespace orkcca::detail
