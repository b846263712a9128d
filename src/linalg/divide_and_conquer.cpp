// The eigenpairs of a tridiagonal matrix by Cuppen's (1981) method: it is two halves and a term
// rho z z'. The vectors are those of Gu and Eisenstat (1995), which are orthogonal however close
// the values lie.
#include <Eigen/Eigenvalues>

#include "base/check.hpp"
#include "linalg/products.hpp"
#include "linalg/tridiagonal.hpp"

namespace orkcca::detail {
namespace {

using Eigen::ArrayXd;

Indices ascending_order(const ArrayXd& values) {
  Indices order = sequence(values.size());
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return std::pair(values[a], a) < std::pair(values[b], b); });
  return order;
}

/// A root of 1 + sum(weights / (poles - x)), held as a step from the nearer pole so that its
/// distances to all poles keep their digits.
struct SecularRoot {
  double pole, step;
};

/// The root above pole j. Each side of the sum is matched, in value and slope, by its nearest pole
/// alone: Li's (1993) middle way.
SecularRoot secular_root(const ArrayXd& poles, const ArrayXd& weights, Index j, ArrayXd& inverses) {
  const Index count = poles.size(), above = count - j - 1;
  double gap = above > 0 ? poles[j + 1] - poles[j] : 4 * weights.sum();
  double low = 0, high = gap / 2;
  SecularRoot root{poles[j], gap / 2};
  for (int round = 0; round < 200; ++round) {
    inverses = ((poles - root.pole) - root.step).inverse();
    const auto terms = weights * inverses;
    const double left = terms.head(j + 1).sum(), right = terms.tail(above).sum();
    const double left_slope = (terms * inverses).head(j + 1).sum();
    const double right_slope = (terms * inverses).tail(above).sum();
    const double value = 1 + left + right;
    if (round == 0 && value < 0 && above > 0) {
      root = {poles[j + 1], -gap / 2};
      gap = -gap;
      high = 0;
    }
    if (std::abs(value) <= 8 * kEpsilon * (1 - left + right)) break;
    (value < 0 ? low : high) = root.step;
    const double near_slope = gap > 0 ? left_slope : right_slope;
    const double far_slope = gap > 0 ? right_slope : left_slope;
    const double to_far = gap - root.step, near = near_slope * root.step * root.step;
    const double level = value + near_slope * root.step - far_slope * to_far;
    // level - near / x + far / (gap - x) = 0
    const double b = level * gap + near + far_slope * to_far * to_far;
    const double radical = std::sqrt(std::abs(b * b - 4 * level * near * gap));
    double next = b > 0 ? 2 * near * gap / (b + radical) : (b - radical) / (2 * level);
    if (!(next > low && next < high)) next = (low + high) / 2;
    if (next == root.step) break;
    root.step = next;
  }
  return root;
}

/// The eigenproblem of diag(d) + rho z z', for a unit z and rho >= 0.
class RankOneUpdate {
 public:
  RankOneUpdate(ArrayXd d, ArrayXd z, double rho, Workers& workers) : values_(std::move(d)) {
    deflate(z, rho);
    const Index count = count_of(moved_), step = count < 200 ? 200 : 32;
    poles_ = take_rows(values_, moved_);
    z_ = take_rows(z, moved_);
    const ArrayXd weights = rho * z_.square();
    roots_.resize(count);
    workers.ranges(count, step, [&](Index first, Index size) {
      ArrayXd work(count);
      for (Index j = first; j < first + size; ++j) {
        roots_[j] = secular_root(poles_, weights, j, work);
        values_[moved_[j]] = roots_[j].pole + roots_[j].step;
      }
    });
    // The z for which those roots are exact, by Loewner's formula.
    workers.ranges(count, 4 * step, [&](Index first, Index size) {
      const auto own = poles_.segment(first, size);
      ArrayXd squares = ArrayXd::Ones(size), gaps(size);
      for (Index j = 0; j < count; ++j) {
        gaps = own - poles_[j];
        if (j >= first && j < first + size) gaps[j - first] = rho;
        squares *= ((own - roots_[j].pole) - roots_[j].step) / gaps;
      }
      z_.segment(first, size) = z_.segment(first, size).sign() * squares.abs().sqrt();
    });
  }

  const ArrayXd& values() const { return values_; }

  /// The vectors of these values.
  Matrix vectors(const Indices& wanted, Workers& workers) const {
    Indices root_of(values_.size(), -1);
    for (Index j = 0; j < count_of(moved_); ++j) root_of[moved_[j]] = j;
    Matrix all = zeros(values_.size(), count_of(wanted), workers);
    workers.ranges(all.cols(), ceil_div(40000, all.rows()), [&](Index first, Index count) {
      ArrayXd entries;
      for (Index j = first; j < first + count; ++j) {
        auto vector = all.col(j);
        if (root_of[wanted[j]] < 0) {
          vector[wanted[j]] = 1;
        } else {
          const SecularRoot& root = roots_[root_of[wanted[j]]];
          entries = z_ / ((poles_ - root.pole) - root.step);
          const double unit = 1 / length(entries.matrix());
          for (Index i = 0; i < entries.size(); ++i) vector[moved_[i]] = unit * entries[i];
        }
        for (auto turn = turns_.rbegin(); turn != turns_.rend(); ++turn) {
          const double a = vector[turn->a], b = vector[turn->b];
          vector[turn->a] = turn->cosine * a - turn->sine * b;
          vector[turn->b] = turn->sine * a + turn->cosine * b;
        }
      }
    });
    return all;
  }

 private:
  /// Leaves out the values that z does not move. Of two that nearly tie, a rotation makes one so.
  void deflate(ArrayXd& z, double rho) {
    // The second term keeps the squares of a negligible block from underflowing.
    const double rounding = 8 * kEpsilon * std::max({values_.abs().maxCoeff(), rho, kEpsilon});
    for (const Index b : ascending_order(values_)) {
      if (rho * std::abs(z[b]) <= rounding) continue;
      if (!moved_.empty()) {
        const Index a = moved_.back();
        const double both = std::sqrt(z[a] * z[a] + z[b] * z[b]), gap = values_[b] - values_[a];
        const double cosine = z[b] / both, sine = -z[a] / both;
        if (std::abs(gap * cosine * sine) <= rounding) {
          turns_.push_back({a, b, cosine, sine});
          values_[a] += gap * sine * sine;
          values_[b] -= gap * sine * sine;
          z[b] = both;
          moved_.pop_back();
        }
      }
      moved_.push_back(b);
    }
  }

  struct Turn {
    Index a, b;
    double cosine, sine;
  };
  ArrayXd values_, poles_, z_;
  Indices moved_;  ///< In ascending order of their poles.
  std::vector<Turn> turns_;
  std::vector<SecularRoot> roots_;
};

Spectrum by_rotations(const Tridiagonal& t, Index count) {
  Eigen::SelfAdjointEigenSolver<Matrix> solver;
  solver.computeFromTridiagonal(t.diagonal, t.subdiagonal,
                                count > 0 ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  require(solver.info() == Eigen::Success, "the eigenvalues did not converge");
  if (count == 0) return {solver.eigenvalues().reverse(), Matrix(t.diagonal.size(), 0)};
  return {solver.eigenvalues().reverse(),
          solver.eigenvectors().rightCols(count).rowwise().reverse()};
}

}  // namespace

Spectrum tridiagonal_eigen(const Tridiagonal& t, Index count, Workers& workers) {
  const Index n = t.diagonal.size(), head = n / 2, tail = n - head;
  if (n <= (count > 0 ? 24 : 256)) return by_rotations(t, count);
  const double tie = t.subdiagonal[head - 1];
  Tridiagonal parts[] = {{t.diagonal.head(head), t.subdiagonal.head(head - 1)},
                         {t.diagonal.tail(tail), t.subdiagonal.tail(tail - 1)}};
  parts[0].diagonal[head - 1] -= std::abs(tie);
  parts[1].diagonal[0] -= std::abs(tie);
  Spectrum halves[2];
  workers.views(2, n >= 64 && n < 1200, [&](Index i) {
    halves[i] = tridiagonal_eigen(parts[i], parts[i].diagonal.size(), workers);
  });
  ArrayXd d(n), z(n);
  d << halves[0].values, halves[1].values;
  z << halves[0].vectors.row(head - 1).transpose(),
      std::copysign(1.0, tie) * halves[1].vectors.row(0).transpose();
  const RankOneUpdate update(d, z / std::sqrt(2.0), 2 * std::abs(tie), workers);

  Indices order = ascending_order(-update.values());
  Spectrum found{take_rows(update.values(), order), zeros(n, count, workers)};
  order.resize(count);
  const Matrix mix = update.vectors(order, workers);
  add_product(1, halves[0].vectors, mix.topRows(head), found.vectors.topRows(head), workers);
  add_product(1, halves[1].vectors, mix.bottomRows(tail), found.vectors.bottomRows(tail), workers);
  return found;
}

}  // namespace orkcca::detail
