#include "models/kernel_problem.hpp"

#include "base/memory.hpp"
#include "kernels/centering.hpp"
#include "linalg/products.hpp"
#include "models/automatic.hpp"
#include "models/extrapolation.hpp"
#include "models/nystrom_model.hpp"
#include "models/route.hpp"
#include "solver/davidson.hpp"

namespace orkcca::detail {
namespace {

class KernelProblem : public Problem {
 public:
  KernelProblem(const Data& x, const Data& y, const Options& options, const Purpose& purpose,
                Workers& workers)
      : data_(&x, &y),
        options_(options),
        settings_(options),
        kernel_options_(*settings_.kernel),
        repeated_(purpose.repeated) {
    workers.report("reading the rows");
    workers.views(is_small(), [&](int view) {
      const Data& data = *data_[view];
      const char* name = kViewName[view];
      if (kernel_options_.kernel[view].type == KernelType::precomputed) {
        require_square(data, text("the precomputed kernel ", name).c_str());
      }
      require_memory(2 * real(data.rows()) * real(data.cols()),
                     text("an exact kernel fit of ", name),
                     "set max_rank to fit an approximation with landmarks", workers);
      columns_[view] = Columns::of(data, name, workers);
      require_variation(columns_[view], name);
      kernels_[view].emplace(resolve_kernel(data, view, columns_[view], options_, workers),
                             read_all(data, name, workers), name, workers);
    });
    factorize(purpose.explicit_features || workers.forced().route == "low-rank", workers);
  }

  Solution solve(const PerView<double>& regularization, Workers& workers) override {
    if (davidson_) {
      const auto pairs = davidson_->solve(penalties_for(regularization, rows()), workers);
      if (pairs) return dense_solution(*pairs, regularization, workers);
      factorize(true, workers);  // Slow and sure.
    }
    workers.report("low-rank route");
    Solution solution = nystrom_.solve(settings_, regularization,
                                       {&factored_.x.factor, &factored_.y.factor}, workers);
    solution.solver = "low-rank";
    return solution;
  }

  Model fit(Workers& workers) override {
    Solution solution = solve(regularization_, workers);
    Fitted fitted = outline(options_, columns_);
    workers.views(is_small(), [&](int view) {
      fitted.views[view].rank = grams_[view] ? rows() - 1 : factored_[view].factor.cols();
      if (grams_[view]) return;
      serve_distant_rows(*data_[view], *kernels_[view], factored_[view], nystrom_, view,
                         settings_.orthogonal, solution, workers);
    });
    const auto variates = [&](int view, Index first, const RowMatrix& block) -> Matrix {
      return solution.unit_variates[view].middleRows(first, block.rows());
    };
    const Relations relations =
        relate(*data_.x, *data_.y, columns_, solution.roots.size(), variates, workers);
    return describe(std::move(fitted), std::move(solution), relations, workers);
  }

  PerView<Projection> whitening(Workers& workers) override {
    return nystrom_.whitening(regularization_, workers);
  }

 private:
  Index rows() const { return data_.x->rows(); }
  /// Whether each view had better have a thread of its own than share all of them.
  bool is_small() const { return rows() * (data_.x->cols() + data_.y->cols() + 100) < 2e6; }

  /// Finds each view's factor, and a Gram matrix where that is only a sketch.
  void factorize(bool complete, Workers& workers) {
    davidson_.reset();
    for (const int view : kViews) {
      grams_[view].reset();
      factored_[view].factor.resize(0, 0);
    }
    using Aim = RoutePlanner::Aim;
    const Aim aim = complete                         ? Aim::factors
                    : workers.forced().route.empty() ? Aim::cheapest
                                                     : Aim::grams;
    const Penalty penalty = kernel_options_.penalty;
    const Index pairs = kernel_options_.n_components;
    PivotedCholesky& x = factored_.x.cholesky.emplace(*kernels_.x, 0, workers);
    PivotedCholesky& y = factored_.y.cholesky.emplace(*kernels_.y, 0, workers);
    RoutePlanner planner(rows(), pairs, penalty, settings_.regularization, aim, workers);
    const PerView<bool> exact = planner.grow({&x, &y}, is_small(), workers);
    workers.views(is_small(), [&](int view) {
      PivotedCholesky& factor = view == 0 ? x : y;
      require_resolved(factor, kernels_[view]->basis()->kernel(), columns_[view],
                       cutoff(penalty, planner.added(factor, view)), kViewName[view]);
      NystromView& described =
          nystrom_.views[view] = {factor.map(), Vector(factor.rank()), {}, factor.remainder()};
      Matrix& features = factored_[view].factor = factor.release();
      workers.ranges(factor.rank(), 16, [&](Index first, Index count) {
        for (Index j = first; j < first + count; ++j) {
          features.col(j).array() -= described.mean[j] = features.col(j).mean();
        }
      });
    });
    settings_.pairs_within({factored_.x.factor.cols(), factored_.y.factor.cols()});

    nystrom_.rows = rows();
    nystrom_.penalty = penalty;
    nystrom_.set_moments({self_product(factored_.x.factor.transpose(), workers),
                          self_product(factored_.y.factor.transpose(), workers)},
                         product(factored_.x.factor.transpose(), factored_.y.factor, workers),
                         workers);
    for (const int view : kViews) {
      if (!exact[view]) grams_[view].emplace(*kernels_[view], workers);
      const double trace =
          exact[view] ? nystrom_.views[view].trace() : grams_[view]->diagonal.sum();
      regularization_[view] =
          settings_.regularization[view].value_or(kernel_regularization(penalty, trace, rows()));
    }
    if (exact.x && exact.y) return;
    const auto space = [&](int view) -> FeatureSpace {
      const bool dual = !exact[view] && penalty == Penalty::rkhs;
      return {exact[view] ? nullptr : &grams_[view]->tiles,
              &factored_[view].factor,
              &nystrom_.moments.mixing(view),
              nystrom_.views[view].spectrum,
              nystrom_.views[view].left_out,
              dual,
              dual ? grams_[view]->twins(workers) : Indices()};
    };
    davidson_.emplace(
        PerView<FeatureSpace>{space(0), space(1)}, nystrom_.moments, pairs, settings_.orthogonal,
        repeated_ ? std::optional(penalties_for(regularization_, rows())) : std::nullopt);
  }

  Solution dense_solution(const DensePairs& pairs, const PerView<double>& regularization,
                          Workers& workers) const {
    Solution solution;
    solution.solver = pairs.direct ? "direct" : "iterative";
    solution.regularization = regularization;
    solution.roots = pairs.roots;
    solution.shares = [this, regularization] { return nystrom_.shares(regularization, true); };
    for (const int view : kViews) {
      Matrix a = pairs.directions[view].coefficients;
      solution.set_variates(view, pairs.directions[view].variates, rows());
      if (!grams_[view]) {
        solution.directions[view] = a;
        solution.projections[view] = nystrom_.projection(view, a, workers);
        continue;
      }
      // With coefficients that sum to 0, a new row needs only the training means.
      a.rowwise() -= a.colwise().mean();
      solution.projections[view] = {
          kernels_[view]->basis(), {}, a, product(a.transpose(), grams_[view]->means, workers)};
    }
    return solution;
  }

  Views data_;
  const Options& options_;
  Settings settings_;
  const OrkccaOptions& kernel_options_;
  bool repeated_;
  PerView<double> regularization_;
  PerView<Columns> columns_;
  PerView<std::optional<TrainingKernel>> kernels_;
  PerView<FactoredView> factored_;
  NystromModel nystrom_;
  PerView<std::optional<CenteredGram>> grams_;
  std::optional<Davidson> davidson_;
};

}  // namespace

ViewKernel resolve_kernel(const Data& data, int view, const Columns& columns,
                          const Options& options, Workers& workers) {
  const OrkccaOptions& chosen = std::get<OrkccaOptions>(options);
  const char* name = kViewName[view];
  RowSample sample;
  if (needs_median(chosen.kernel[view])) {
    const Matrix sketch = data.rows() > kMedianRows ? count_sketch(data, name, workers) : Matrix();
    sample = RowSample::of(data, name, columns, sketch, kMedianRows, chosen.random_state, workers);
  }
  return ViewKernel::resolve(chosen.kernel[view], columns,
                             Settings(options).standardizes(view, columns.deviation()), sample,
                             name, workers);
}

std::unique_ptr<Problem> kernel_problem(const Data& x, const Data& y, const Options& options,
                                        const Purpose& purpose, Workers& workers) {
  return std::make_unique<KernelProblem>(x, y, options, purpose, workers);
}

}  // namespace orkcca::detail
