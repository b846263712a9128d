// A small problem as the solvers see it, beside the same problem as dense matrices.
#pragma once

#include <deque>

#include "../checks.hpp"
#include "../oracle.hpp"
#include "features/gram_operator.hpp"
#include "features/pivoted_cholesky.hpp"
#include "simd/dispatch.hpp"
#include "solver/solver.hpp"

using namespace orkcca::detail;

inline const Run kRun;

inline void on_every_instruction_set(const std::function<void(Workers&)>& test) {
  for (const Simd* set : supported_simd()) {
    CAPTURE(set->name);
    overrides_of_thread().instruction_set = set->name;
    Workers workers(kRun);
    overrides_of_thread() = {};
    test(workers);
  }
}

inline TrainingKernel training_kernel(const MatrixXd& rows, const Kernel& kernel,
                                      Workers& workers) {
  const Columns columns = Columns::of(rows, workers);
  return {ViewKernel::resolve(kernel, columns, false, {}, "X", workers), rows, "X", workers};
}

enum class Kind { factor, mixed_factor, dual_gram, gram };

class Scene {
 public:
  /// Each view's factor has `rank` columns. Its rows come `copies` times over.
  Scene(const std::vector<Kind>& kinds, const Links& chosen, Index rows, Index rank,
        Index copies = 1)
      : links(chosen), adjustment_(rows) {
    ByView<Penalty> penalties;
    for (const Kind kind : kinds) {
      const auto seed = static_cast<unsigned>(kernels_.size());
      const Index distinct = rows / copies;
      const MatrixXd x = MatrixXd(noise(distinct, 2, 0) * noise(2, 6, seed + 1) +
                                  0.5 * noise(distinct, 6, seed + 9))
                             .replicate(copies, 1);
      const Kernel kernel{KernelType::rbf, 0.4};
      PivotedCholesky cholesky(kernels_.emplace_back(training_kernel(x, kernel, workers)),
                               adjustment_, 0, workers);
      while (cholesky.rank() < rank) cholesky.grow(rank - cholesky.rank(), 0, workers);
      left_out_.push_back(cholesky.remainder());
      adjustment_.center(factors.emplace_back(cholesky.release()));
      penalties.push_back(kind == Kind::factor || kind == Kind::dual_gram ? Penalty::rkhs
                                                                          : Penalty::coefficients);
      dense.push_back(kernel_features(x, x, kernel, Penalty::coefficients).training);
    }
    std::vector<Matrix> cross;
    for (const auto& link : links.all())
      cross.push_back(factors[link.a].transpose() * factors[link.b]);
    const auto own = [&](Index view) -> Matrix {
      return factors[view].transpose() * factors[view];
    };
    moments_.emplace(links, collect(views(), own), cross, penalties, workers);
    for (Index view = 0; view < views(); ++view) {
      operators_.push_back(&sketches_.emplace_back(factors[view], *moments_, view));
      if (kinds[view] == Kind::factor || kinds[view] == Kind::mixed_factor) {
        dense[view] = factors[view];
        if (kinds[view] == Kind::mixed_factor) dense[view] *= MatrixXd(own(view).llt().matrixL());
        continue;
      }
      operators_.back() = &grams_.emplace_back(
          kernels_[view], adjustment_, penalties[view], sketches_.back(),
          Remainder{left_out_[view] / real(rows), own(view)(rank - 1, rank - 1)}, TileStorage{},
          workers);
    }
  }

  Index views() const { return links.views(); }
  const SketchedOperator& features(Index view) const { return *operators_[view]; }
  Eigenproblem problem(Index count) const { return {links, &*moments_, operators_, count}; }

  ByView<Matrix> random_directions(Index count, unsigned seed) const {
    return collect(views(), [&](Index view) {
      Matrix a = noise(dense[view].cols(), count, seed + static_cast<unsigned>(view));
      if (!features(view).is_explicit()) a.rowwise() -= a.colwise().mean();
      return a;
    });
  }

  /// For each view, Fi* (sum over j of weights(i, j) Fj tj) + si ti, with these F.
  ByView<Matrix> system(const ByView<Matrix>& f, const MatrixXd& weights,
                        const ByView<double>& penalties, const ByView<Matrix>& t) const {
    return collect(views(), [&](Index i) -> Matrix {
      Matrix sum = Matrix::Zero(f[i].rows(), t[i].cols());
      for (Index j = 0; j < views(); ++j) sum += weights(i, j) * f[j] * t[j];
      return (features(i).is_dual() ? sum : Matrix(f[i].transpose() * sum)) + penalties[i] * t[i];
    });
  }

  MatrixXd link_matrix() const {
    return MatrixXd::NullaryExpr(views(), views(),
                                 [&](Index a, Index b) { return links.weight(a, b); });
  }

  Workers workers{kRun};
  Links links;
  std::deque<Matrix> factors;
  ByView<Matrix> dense;  ///< Each view's F.

 private:
  Adjustment adjustment_;
  std::deque<TrainingKernel> kernels_;
  std::vector<double> left_out_;
  std::optional<FactorMoments> moments_;
  std::deque<FactorOperator> sketches_;
  std::deque<GramOperator> grams_;
  ByView<const SketchedOperator*> operators_;
};

inline const std::vector<Kind> kEveryKind{Kind::dual_gram, Kind::factor, Kind::gram,
                                          Kind::mixed_factor};

/// Four views in a row, with unequal links and one view linked to itself.
inline Links chain() {
  return Links(Matrix{{0, 2, 0, 0}, {2, 0, 1, 0}, {0, 1, 0.5, 3}, {0, 0, 3, 0}});
}
