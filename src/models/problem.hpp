#pragma once

#include "linalg/backend.hpp"
#include "models/fitted.hpp"

namespace orkcca::detail {

/// The threads of a call that uses BLAS.
struct BlasWorkers : Workers {
  using Workers::Workers;
  backend::SingleThreaded blas;
};

/// A model's work on one data set that does not depend on the regularization.
class Problem {
 public:
  virtual ~Problem() = default;

  virtual Solution solve(const PerView<double>& regularization, Workers& workers) = 0;
  /// The model at the options' own regularization, or at the automatic one. Nothing may
  /// follow it.
  virtual Model fit(Workers& workers) = 0;
  /// Maps of each view to all of its whitened features. Needs Purpose::explicit_features.
  virtual PerView<Projection> whitening(Workers& workers) = 0;
};

struct Purpose {
  /// There will be several solves, and the options hold the least regularization among them.
  bool repeated = false;
  bool explicit_features = false;
};

/// Checks the data and options, and picks the kind of problem. The arguments must outlive it.
std::unique_ptr<Problem> pose(const Data& x, const Data& y, const Options& options,
                              const Purpose& purpose, Workers& workers);

}  // namespace orkcca::detail
