#include "features/linear_features.hpp"
#include "fit/fit.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "orkcca/blocks.hpp"

namespace orkcca::detail {
namespace {

/// Squaring leaves a correlation of this size about twelve digits.
constexpr double kSmallCorrelation = 1e-3;
/// A correlation that too few rows force is 1 to rounding, which is far closer than this.
constexpr double kPerhapsForced = 1 - 1e-4;

/// One side's views. It keeps the orthonormal frames of those that several problems share.
class Stack {
 public:
  Stack(const std::vector<Data>& views, Index side, const std::vector<PerView<Index>>& problems,
        Workers& workers)
      : views_(views), name_(pair_names()[side]), shared_(views.size()) {
    Indices uses(views.size());
    for (const PerView<Index>& problem : problems) {
      const Index at = problem[side];
      require(at >= 0 && at < count_of(views), "a problem has position ", at, " in ", name_,
              ", which holds ", views.size(), " views");
      ++uses[at];
    }
    for (Index at = 0; at < count_of(views); ++at) {
      require(views[at].rows() == views[0].rows() && views[at].cols() == views[0].cols(),
              "all views in ", name_, " must have one shape; number ", at,
              " differs from the first");
    }
    if (*std::max_element(uses.begin(), uses.end()) < 2) return;
    workers.each(count_of(views), [&](Index at) {
      if (uses[at] > 1) frame(at, shared_[at], workers);
    });
  }

  Data view(Index at) const {
    return views_[at].label().empty() ? views_[at].called(name_ + "[" + std::to_string(at) + "]")
                                      : views_[at];
  }

  /// It is made in `room` unless it is shared.
  const Matrix& frame(Index at, LinearFeatures& room, Workers& workers) const {
    if (shared_[at].rank() > 0) return shared_[at].frame();
    room = LinearFeatures::of(view(at), workers);
    return room.frame();
  }

 private:
  const std::vector<Data>& views_;
  const std::string& name_;
  std::vector<LinearFeatures> shared_;
};

}  // namespace

void canonical_correlations(const std::vector<Data>& x, const std::vector<Data>& y,
                            const std::vector<PerView<Index>>& problems, const Allocate& allocate,
                            const Run& run) {
  require(!x.empty() && !y.empty(), "X and Y must each hold at least one view");
  const Settings settings{CcaOptions{}};
  settings.require_several_rows(size_of(Dataset::pair(x[0], y[0])));
  Workers workers(run);
  const Stack xs(x, 0, problems, workers), ys(y, 1, problems, workers);
  const Index count = count_of(problems), width = std::min(x[0].cols(), y[0].cols());
  Eigen::Map<RowMatrix> all(allocate(count, width), count, width);
  all.setZero();
  workers.each(count, [&](Index number) {
    const auto [i, j] = problems[number];
    PerView<LinearFeatures> room;
    const Matrix& left = xs.frame(i, room.x, workers);
    const Matrix cosines = product(left.transpose(), ys.frame(j, room.y, workers), workers);
    Vector found = squared_singular_values(cosines, workers).cwiseSqrt();
    if (found.minCoeff() < kSmallCorrelation)
      found = largest_singular(cosines, found.size(), workers).values;
    if (found[0] > kPerhapsForced) {
      // A whole fit knows the rules on too few distinct rows.
      Settings named = settings;
      named.views[0].label = xs.view(i).label();
      named.views[1].label = ys.view(j).label();
      fit(Dataset::pair(x[i], y[j]), named, workers);
    }
    all.row(number).head(found.size()) = found.cwiseMin(1);
  });
}

}  // namespace orkcca::detail
