// The building blocks of the models, on plain matrices.
#pragma once

#include <optional>

#include "orkcca/data.hpp"
#include "orkcca/options.hpp"
#include "orkcca/run.hpp"

namespace orkcca {

namespace detail {
/// Asked for room once the input has been checked.
using Allocate = std::function<double*(Index rows, Index cols)>;

template <class Matrix>
Allocate into(Matrix& matrix) {
  return [&matrix](Index rows, Index cols) {
    matrix.resize(rows, cols);
    return matrix.data();
  };
}

ORKCCA_API void rbf_gram(const Data& x, const Data* z, double gamma, const Allocate&, const Run&);
ORKCCA_API void center_gram(const Data& k, const Data* k_train, const Allocate&, const Run&);
ORKCCA_API void generalized_eigh(const Data& a, const Data& b, std::optional<Index> k,
                                 const Allocate& values, const Allocate& vectors, const Run&);
ORKCCA_API void correlate(const Data& a, const Data& b, const Allocate&, const Run&);
ORKCCA_API void canonical_correlations(const std::vector<Data>& x, const std::vector<Data>& y,
                                       const std::vector<PerView<Index>>& problems, const Allocate&,
                                       const Run&);
}  // namespace detail

/// exp(-gamma |x_i - z_j|^2) for every row of `x` and of `z` (of `x` again if there is no `z`).
inline RowMatrix rbf_gram(const Data& x, const std::optional<Data>& z, double gamma,
                          const Run& run = {}) {
  RowMatrix gram;
  detail::rbf_gram(x, z ? &*z : nullptr, gamma, detail::into(gram), run);
  return gram;
}

/// Centres a Gram matrix in feature space. With `k_train`, `k` holds new rows against the training
/// rows and is centred with the training means.
inline RowMatrix center_gram(const Data& k, const std::optional<Data>& k_train = {},
                             const Run& run = {}) {
  RowMatrix centered;
  detail::center_gram(k, k_train ? &*k_train : nullptr, detail::into(centered), run);
  return centered;
}

struct Eigenpairs {
  Eigen::VectorXd values;   ///< Descending.
  Eigen::MatrixXd vectors;  ///< One per column, orthonormal in the metric B.
};

/// The `k` largest solutions (all by default) of A v = value B v, for symmetric A and symmetric
/// positive definite B.
inline Eigenpairs generalized_eigh(const Data& a, const Data& b, std::optional<Index> k = {},
                                   const Run& run = {}) {
  Eigenpairs pairs;
  detail::generalized_eigh(a, b, k, detail::into(pairs.values), detail::into(pairs.vectors), run);
  return pairs;
}

/// The Pearson correlation of each column of `a` with each column of `b`; 0 for a constant one.
inline Eigen::MatrixXd correlate(const Data& a, const Data& b, const Run& run = {}) {
  Eigen::MatrixXd correlations;
  detail::correlate(a, b, detail::into(correlations), run);
  return correlations;
}

/// The correlations of plain CCA for many small problems: a row for each, descending, and 0 beyond
/// the ranks. A problem is a position in `x` and one in `y`, and a view that several of them share
/// is decomposed once. All of `x` have one shape, and so have all of `y`.
inline RowMatrix canonical_correlations(const std::vector<Data>& x, const std::vector<Data>& y,
                                        const std::vector<PerView<Index>>& problems,
                                        const Run& run = {}) {
  RowMatrix correlations;
  detail::canonical_correlations(x, y, problems, detail::into(correlations), run);
  return correlations;
}

/// The same for one problem.
inline Eigen::VectorXd canonical_correlations(const Data& x, const Data& y, const Run& run = {}) {
  return canonical_correlations({x.called("X")}, {y.called("Y")}, {{0, 0}}, run).transpose();
}

}  // namespace orkcca
