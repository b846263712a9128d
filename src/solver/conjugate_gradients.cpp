#include "solver/conjugate_gradients.hpp"

namespace orkcca::detail {

RidgeSolution conjugate_gradients(const FeatureOperator& f, double penalty,
                                  const std::function<Matrix(const Matrix&)>& rough, Matrix r,
                                  double share, Index most_steps, Workers& workers) {
  Matrix direction = rough(r), t = Matrix::Zero(r.rows(), r.cols());
  Vector energy = column_dots(r, direction);
  const Vector allowed = share * energy;
  for (Index step = 1; step <= most_steps; ++step) {
    workers.poll();
    const Matrix image = f.adjoint(f.apply(direction, workers), workers) + penalty * direction;
    const Vector lengths = energy.cwiseProduct(inverse_or_zero(column_dots(direction, image)));
    t += direction * lengths.asDiagonal();
    r -= image * lengths.asDiagonal();
    const Matrix z = rough(r);
    const Vector left = column_dots(r, z);
    if ((left.array() <= allowed.array()).all()) return {std::move(t), step, true};
    direction = z + direction * left.cwiseProduct(inverse_or_zero(energy)).asDiagonal();
    energy = left;
  }
  return {std::move(t), most_steps, false};
}

}  // namespace orkcca::detail
