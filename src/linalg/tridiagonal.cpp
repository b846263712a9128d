// The blocked reduction of Dongarra, Sorensen and Hammarling (1989).
#include "linalg/tridiagonal.hpp"

#include <Eigen/Householder>
#include <utility>

#include "linalg/products.hpp"
#include "linalg/qr.hpp"
#include "simd/dispatch.hpp"

namespace orkcca::detail {

Reduction::Reduction(const Matrix& a, double factor, Workers& workers)
    : size_(a.rows()),
      a_(zeros(whole_panels(size_) | kPanel, whole_panels(size_), workers)),
      tau_(Vector::Zero(size_)),
      t_{Vector(size_), Vector(size_ - 1)} {
  // The panel-sized blocks on the diagonal are held whole.
  workers.ranges(size_, size_ < 400 ? size_ : 64, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      a_.col(j).segment(j, size_ - j) = factor * a.col(j).tail(size_ - j);
      for (Index i = j / kPanel * kPanel; i < j; ++i) a_(i, j) = factor * a(j, i);
    }
  });
  const Index width = size_ < 200 ? kPanel : 2 * kPanel;
  for (Index first = 0; first < size_; first += width) {
    workers.poll();
    reduce_columns(first, std::min(width, size_ - first), workers);
  }
}

/// w += a v, within the rows and columns from `first` on, which starts a panel.
void Reduction::add_times(Index first, const double* v, double* w, Workers& workers) {
  const Simd& simd = simd_for(workers);
  const Index end = a_.cols(), rest = end - first, stride = a_.rows();
  const auto add_columns = [&](Index from, Index to, double* sum) {
    for (Index j = from; j < to; j += kPanel) {
      const Index below = j + kPanel;
      simd.matrix_vector({&a_(j, j), kPanel, kPanel, stride, v + j, sum + j, nullptr, nullptr});
      simd.matrix_vector({&a_(j, j) + kPanel, end - below, kPanel, stride, v + j, sum + below,
                          v + below, sum + j});
    }
  };
  if (rest < 400) return add_columns(first, end, w);
  // Strips of equal area.
  const Index strips = 2 * ceil_div(rest, 1200);
  const auto start = [&](Index strip) {
    return end - whole_panels(std::lround(real(rest) * std::sqrt(1 - real(strip) / real(strips))));
  };
  if (shares_.cols() < strips) shares_.resize(end, strips);
  workers.each(strips, [&](Index strip) {
    shares_.col(strip).tail(end - start(strip)).setZero();
    add_columns(start(strip), start(strip + 1), shares_.col(strip).data());
  });
  for (Index strip = 0; strip < strips; ++strip) {
    const Index count = end - start(strip);
    Eigen::Map<Vector>(w + start(strip), count) += shares_.col(strip).tail(count);
  }
}

/// Each reflector v takes v w' + w v' from the matrix. Those pairs wait side by side in `vw_`, and
/// are taken from the rest of the matrix together.
void Reduction::reduce_columns(Index first, Index count, Workers& workers) {
  const Simd& simd = simd_for(workers);
  const Index end = a_.cols();
  vw_.setZero(a_.rows(), 2 * count);
  Vector along(2 * count);
  for (Index done = 0; done < count; ++done) {
    const Index j = first + done, top = j / kPanel * kPanel, waiting = 2 * done;
    // Given the waiting pairs' products with a vector, takes their part from its image.
    const auto take_waiting = [&](double* image) {
      for (Index k = 0; k < waiting; k += 2) along[k] = -std::exchange(along[k + 1], -along[k]);
      simd.matrix_vector({&vw_(top, 0), end - top, waiting, vw_.rows(), along.data(), image + top,
                          nullptr, nullptr});
    };
    along = vw_.row(j);
    take_waiting(a_.col(j).data());
    t_.diagonal[j] = a_(j, j);
    const Index rest = size_ - j - 1;
    if (rest == 0) return;
    a_.col(j).segment(j + 1, rest).makeHouseholderInPlace(tau_[j], t_.subdiagonal[j]);
    auto v = vw_.col(waiting), w = vw_.col(waiting + 1);
    v.segment(j + 1, rest) = a_.col(j).segment(j + 1, rest);
    v[j + 1] = 1;
    add_times(top, v.data(), w.data(), workers);
    along.setZero();
    simd.matrix_vector(
        {&vw_(top, 0), end - top, waiting, vw_.rows(), nullptr, nullptr, &v[top], along.data()});
    take_waiting(w.data());
    w.segment(top, j + 1 - top).setZero();
    const double overlap = tau_[j] / 2 * w.segment(j + 1, rest).dot(v.segment(j + 1, rest));
    w.segment(j + 1, rest) = tau_[j] * (w.segment(j + 1, rest) - overlap * v.segment(j + 1, rest));
  }
  const Index next = first + count, rest = end - next;
  const Panels pairs(vw_.middleRows(next, rest).transpose());
  for (Index k = 0; k < count; ++k) vw_.col(2 * k).swap(vw_.col(2 * k + 1));
  workers.ranges(rest, rest < 400 ? 400 : 8 * kPanel, [&](Index start, Index width) {
    for (Index j = start; j < start + width; j += kPanel) {
      simd.in_double({kPanel,
                      2 * count,
                      rest - j,
                      {&vw_(next + j, 0), 1, vw_.rows()},
                      pairs.vectors(0, j),
                      &a_(next + j, next + j),
                      a_.rows(),
                      -1});
    }
  });
}

void Reduction::restore(Matrix& vectors, Workers& workers) const {
  apply_reflectors(a_.block(1, 0, size_ - 1, size_ - 1), tau_.data(), false,
                   vectors.bottomRows(size_ - 1), workers);
}

Spectrum top_eigenpair(const Tridiagonal& t) {
  const Index n = t.diagonal.size();
  const double reach = n > 1 ? 2 * t.subdiagonal.maxCoeff() : 0;
  const double scale = std::max(t.diagonal.cwiseAbs().maxCoeff() + reach, 1e-300);
  const Vector d = t.diagonal / scale, e = t.subdiagonal / scale;
  // Laguerre's method on the determinant, which is the product of the pivots of shift - T. From
  // above it cannot overshoot, so those stay positive.
  double shift = d.maxCoeff() + reach / scale;
  Vector pivots(n);
  for (bool last = false;;) {
    double slope = 0, bend = 0, first = 0, second = 0;  // The last two: q' / q and q'' / q.
    for (Index i = 0; i < n; ++i) {
      const double taken = i > 0 ? e[i - 1] * e[i - 1] / pivots[i - 1] : 0;
      pivots[i] = std::max(shift - d[i] - taken, kEpsilon * kEpsilon);
      second = taken * (second - 2 * first * first) / pivots[i];
      first = (1 + taken * first) / pivots[i];
      slope += first;
      bend += first * first - second;
    }
    if (last) break;
    const double step =
        real(n) /
        (slope + std::sqrt(std::max(real(n - 1) * (real(n) * bend - slope * slope), 0.0)));
    last = !(step > 2 * kEpsilon);
    shift = last ? shift + 8 * kEpsilon : shift - step;
  }
  // Inverse iteration. The vector is positive, so nothing cancels.
  Vector z = Vector::Ones(n);
  for (int round = 0; round < 3; ++round) {
    for (Index i = 1; i < n; ++i) z[i] += e[i - 1] / pivots[i - 1] * z[i - 1];
    z[n - 1] /= pivots[n - 1];
    for (Index i = n - 2; i >= 0; --i) z[i] = (z[i] + e[i] * z[i + 1]) / pivots[i];
    z.normalize();
  }
  const double value = d.dot(z.cwiseAbs2()) + 2 * e.dot(z.head(n - 1).cwiseProduct(z.tail(n - 1)));
  return {Vector::Constant(1, scale * value), z};
}

}  // namespace orkcca::detail
