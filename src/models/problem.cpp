#include "models/problem.hpp"

#include "models/kernel_problem.hpp"
#include "models/landmarks.hpp"
#include "models/linear_problem.hpp"

namespace orkcca {
namespace detail {

std::unique_ptr<Problem> pose(const Data& x, const Data& y, const Options& options,
                              const Purpose& purpose, Workers& workers) {
  validate(options);
  require_paired(x, y);
  const OrkccaOptions* kernel = Settings(options).kernel;
  if (!kernel) {
    return linear_problem(std::make_shared<const Scatter>(Scatter::of(x, y, workers)), options,
                          workers);
  }
  require_several_rows(x.rows());
  if (kernel->max_rank && *kernel->max_rank < x.rows()) {
    return landmark_problem(x, y, *kernel, workers);
  }
  return kernel_problem(x, y, options, purpose, workers);
}

}  // namespace detail

Model fit(const Data& x, const Data& y, const Options& options, const Run& run) {
  detail::BlasWorkers workers(run);
  return detail::pose(x, y, options, {}, workers)->fit(workers);
}

}  // namespace orkcca
