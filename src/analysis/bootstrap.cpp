#include "analysis/resampling.hpp"
#include "base/memory.hpp"
#include "base/random.hpp"
#include "linalg/products.hpp"
#include "models/score.hpp"
#include "orkcca/analysis.hpp"

namespace orkcca {

using namespace detail;

namespace {

/// Draws groups with replacement; the test rows are those never drawn.
Fold resample(const std::vector<Indices>& groups, Random& random) {
  Fold fold;
  std::vector<bool> drawn(groups.size());
  for (std::size_t draw = 0; draw < groups.size(); ++draw) {
    const Index group = random.below(count_of(groups));
    drawn[group] = true;
    fold.train.insert(fold.train.end(), groups[group].begin(), groups[group].end());
  }
  for (std::size_t group = 0; group < groups.size(); ++group) {
    if (!drawn[group])
      fold.test.insert(fold.test.end(), groups[group].begin(), groups[group].end());
  }
  return fold;
}

/// The signed permutation that matches pairs (rows) to the reference's (columns), the most alike
/// first.
Matrix alignment(const Matrix& agreement) {
  Matrix matching = Matrix::Zero(agreement.rows(), agreement.cols()), open = agreement.cwiseAbs();
  for (Index i = 0, j = 0; open.maxCoeff(&i, &j) >= 0;) {
    matching(i, j) = agreement(i, j) < 0 ? -1 : 1;
    open.row(i).setConstant(-1);
    open.col(j).setConstant(-1);
  }
  return matching;
}

PerView<Matrix> variates_of(const Model& model, const Data& x, const Data& y, Workers& workers) {
  const auto& views = model.fitted().views;
  return {unit_columns(views.x.to_variates.apply(x, "X", workers)),
          unit_columns(views.y.to_variates.apply(y, "Y", workers))};
}

}  // namespace

BootstrapResult bootstrap(const Data& x, const Data& y, const Options& options,
                          const BootstrapOptions& resampling, const Run& run) {
  BlasWorkers workers(run);
  require_usable(x, y, options, workers);
  const Index count = resampling.n_resamples;
  require(count >= 1, "n_resamples must be a positive integer; got ", count);
  require(!is_precomputed(options, 0) && !is_precomputed(options, 1),
          "a precomputed kernel has no columns whose loadings could be resampled; pass the rows");
  const std::vector<Indices> groups = groups_of(resampling.blocks, x.rows());
  const Model model = pose(x, y, options, {}, workers)->fit(workers);
  const Index pairs = model.n_components();
  Options same_pairs = options;
  std::visit([&](auto& chosen) { chosen.n_components = pairs; }, same_pairs);
  const PerView<Matrix> reference = variates_of(model, x, y, workers);

  require_memory(3 * real(x.cols() + y.cols()) * real(pairs) * real(count),
                 "keeping the loadings of every resample", "lower n_resamples or n_components");
  PerView<Matrix> loadings{Matrix(x.cols() * pairs, count), Matrix(y.cols() * pairs, count)};
  Matrix out_of_bag(pairs, count);
  repeat_fits("bootstrap", count, x, y, options, workers, [&](Index number) {
    Random random(resampling.random_state, number);
    // A draw that loses a rare category has too low a rank, and is made again.
    constexpr int kAttempts = 20;
    std::optional<Model> refit;
    Fold fold;
    for (int attempt = 1; !refit; ++attempt) {
      fold = resample(groups, random);
      try {
        require(fold.test.size() >= 3, "fewer than 3 rows are left out of the bag");
        const PerView<Data> train = select(x, y, options, fold.train, fold.train);
        refit = pose(train.x, train.y, same_pairs, {}, workers)->fit(workers);
      } catch (const InvalidInput& error) {
        require(attempt < kAttempts, "the resampled rows cannot be fitted: ", error.what());
      }
    }
    const PerView<Matrix> variates = variates_of(*refit, x, y, workers);
    const Matrix matching = alignment(product(variates.x.transpose(), reference.x, workers) +
                                      product(variates.y.transpose(), reference.y, workers));
    for (const int view : kViews) {
      loadings[view].col(number) =
          product(refit->fitted().views[view].loadings, matching, workers).reshaped();
    }
    const Vector held_out =
        paired_correlations(take_rows(variates.x, fold.test), take_rows(variates.y, fold.test));
    out_of_bag.col(number) = matching.cwiseAbs().transpose() * held_out;
  });
  return {model, {to_table(loadings.x), to_table(loadings.y)}, to_table(out_of_bag)};
}

}  // namespace orkcca
