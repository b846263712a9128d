#include "features/moments.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {

FactorMoments::FactorMoments(const Links& links, ByView<Matrix> own, std::vector<Matrix> cross,
                             const ByView<Penalty>& penalties, Workers& workers)
    : links_(links), own_(std::move(own)), mixing_(links.views()), cross_(std::move(cross)) {
  workers.views(links.views(), is_small(), [&](Index view) {
    if (penalties[view] == Penalty::rkhs) return;
    mixing_[view] = semidefinite_cholesky(own_[view], workers);
    own_[view] = self_product(self_product(mixing_[view].transpose(), workers), workers);
  });
  for (std::size_t i = 0; i < cross_.size(); ++i) {
    const Matrix &left = mixing_[links.all()[i].a], &right = mixing_[links.all()[i].b];
    if (left.size() > 0) cross_[i] = product(left.transpose(), cross_[i], workers);
    if (right.size() > 0) cross_[i] = product(cross_[i], right, workers);
  }
}

Matrix FactorMoments::on_factor(Index view, const Matrix& directions, Workers& workers) const {
  return mixing_[view].size() > 0 ? product(mixing_[view], directions, workers) : directions;
}

Whitened FactorMoments::whiten(const ByView<double>& penalties, Workers& workers) const {
  Whitened problem{ByView<Matrix>(links_.views()), {}};
  workers.views(links_.views(), is_small(), [&](Index view) {
    problem.lower[view] = semidefinite_cholesky(own_[view], workers, penalties[view]);
  });
  for (std::size_t i = 0; i < cross_.size(); ++i) {
    const Links::Link& link = links_.all()[i];
    detail::whiten(problem.lower[link.a], problem.cross.emplace_back(copy_of(cross_[i], workers)),
                   problem.lower[link.b], workers);
  }
  return problem;
}

}  // namespace orkcca::detail
