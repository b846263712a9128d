#include "features/moments.hpp"

#include "linalg/products.hpp"
#include "linalg/triangular.hpp"

namespace orkcca::detail {

FactorMoments::FactorMoments(const Links& links, ByView<Matrix> own, std::vector<Matrix> cross,
                             const ByView<Penalty>& penalties, Workers& workers)
    : links_(links),
      own_(std::move(own)),
      mixing_(links.views()),
      cross_(std::move(cross)),
      traces_(links.views()) {
  workers.views(links.views(), is_small(), [&](Index view) {
    const bool mixed = penalties[view] != Penalty::rkhs;
    traces_[view] = mixed ? own_[view].squaredNorm() : own_[view].trace();
    if (!mixed) return;
    mixing_[view] = semidefinite_cholesky(own_[view], workers);
    own_[view].resize(0, 0);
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

Matrix FactorMoments::own_times(Index view, const Matrix& directions, Workers& workers) const {
  const Matrix& m = mixing_[view];
  if (m.size() == 0) return product(own_[view], directions, workers);
  const auto square = [&](const Matrix& a) {
    return product(m.transpose(), product(m, a, workers), workers);
  };
  return square(square(directions));
}

Whitened FactorMoments::whiten(const ByView<double>& penalties, Workers& workers) const {
  Whitened problem{ByView<Matrix>(links_.views()), {}};
  workers.views(links_.views(), is_small(), [&](Index view) {
    const Matrix& m = mixing_[view];
    const Matrix mixed =
        m.size() > 0 ? self_product(self_product(m.transpose(), workers), workers) : Matrix();
    problem.lower[view] =
        semidefinite_cholesky(m.size() > 0 ? mixed : own_[view], workers, penalties[view]);
  });
  for (std::size_t i = 0; i < cross_.size(); ++i) {
    const Links::Link& link = links_.all()[i];
    detail::whiten(problem.lower[link.a], problem.cross.emplace_back(copy_of(cross_[i], workers)),
                   problem.lower[link.b], workers);
  }
  return problem;
}

}  // namespace orkcca::detail
