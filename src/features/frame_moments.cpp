#include "features/frame_moments.hpp"

#include "linalg/products.hpp"

namespace orkcca::detail {

FrameMoments::FrameMoments(const Links& links, ByView<LinearFeatures> views, bool small,
                           Workers& workers)
    : links_(links), views_(std::move(views)), small_(small) {
  for (const Links::Link& link : links.all()) {
    cosines_.push_back(
        product(views_[link.a].frame().transpose(), views_[link.b].frame(), workers));
  }
}

Whitened FrameMoments::whiten(const ByView<double>& penalties, Workers& workers) const {
  Whitened problem{ByView<Matrix>(links_.views()), cosines_};
  ByView<Matrix> in_frame(links_.views());  // The whitened features.
  workers.views(links_.views(), small_, [&](Index view) {
    problem.lower[view] = views_[view].penalized_factor(penalties[view], in_frame[view], workers);
  });
  for (std::size_t i = 0; i < cosines_.size(); ++i) {
    const Matrix &left = in_frame[links_.all()[i].a], &right = in_frame[links_.all()[i].b];
    Matrix& cross = problem.cross[i];
    if (!left.isIdentity(0)) cross = product(left.transpose(), cross, workers);
    if (!right.isIdentity(0)) cross = product(cross, right, workers);
  }
  return problem;
}

}  // namespace orkcca::detail
