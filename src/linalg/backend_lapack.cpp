#include <mutex>

#include "base/check.hpp"
#include "linalg/backend.hpp"
#include "linalg/routines.hpp"

namespace orkcca::detail::backend {
namespace {

/// A size passed as Fortran wants it: 32 bits, by address.
struct Size {
  Size(Index size) : value(static_cast<int>(size)) {
    if (value != size) throw TooLarge(text("a dimension of ", size, " exceeds BLAS's 2^31 - 1"));
  }
  operator const int*() const { return &value; }
  int value;
};

template <class T>
Char transposition(const Strided<T>& a) {
  return a.row_major ? "T" : "N";
}

template <class T, class ForDouble, class ForFloat>
auto by_precision(ForDouble for_double, ForFloat for_float) {
  if constexpr (std::is_same_v<T, double>) {
    return for_double;
  } else {
    return for_float;
  }
}

// OpenBLAS has one thread count for the whole process, so overlapping calls share the hold.
std::mutex hold_mutex;
int holders = 0, threads_before_hold = 0;

}  // namespace

std::string name() { return routines().name; }

int threads_when_not_held() {
  const std::lock_guard<std::mutex> lock(hold_mutex);
  return holders > 0 ? threads_before_hold : routines().get_threads();
}

SingleThreaded::SingleThreaded() {
  if (!routines().set_threads) return;
  const std::lock_guard<std::mutex> lock(hold_mutex);
  if (holders++ > 0) return;
  threads_before_hold = routines().get_threads();
  routines().set_threads(1);
}

SingleThreaded::~SingleThreaded() {
  if (!routines().set_threads) return;
  const std::lock_guard<std::mutex> lock(hold_mutex);
  if (--holders == 0) routines().set_threads(threads_before_hold);
}

template <class T>
void multiply(T alpha, Strided<const T> a, Strided<const T> b, T beta, Strided<T> c) {
  by_precision<T>(routines().dgemm, routines().sgemm)(
      transposition(a), transposition(b), Size(c.rows), Size(c.cols), Size(a.cols), &alpha, a.data,
      Size(a.stride), b.data, Size(b.stride), &beta, c.data, Size(c.stride));
}

template <class T>
void multiply_self(T alpha, Strided<const T> a, T beta, Strided<T> c) {
  by_precision<T>(routines().dsyrk, routines().ssyrk)("L", transposition(a), Size(a.rows),
                                                      Size(a.cols), &alpha, a.data, Size(a.stride),
                                                      &beta, c.data, Size(c.stride));
}

template void multiply(double, In, In, double, Out);
template void multiply(float, Strided<const float>, Strided<const float>, float, Strided<float>);
template void multiply_self(double, In, double, Out);
template void multiply_self(float, Strided<const float>, float, Strided<float>);

void multiply_triangular(Strided<const float> t, Strided<float> b) {
  const float one = 1;
  routines().strmm("L", "L", "N", "N", Size(b.rows), Size(b.cols), &one, t.data, Size(t.stride),
                   b.data, Size(b.stride));
}

void solve_triangular(In t, Out b) {
  const double one = 1;
  const Char side = b.row_major ? "R" : "L";
  if (b.row_major) {
    t = t.transposed();
    b = b.transposed();
  }
  routines().dtrsm(side, "L", transposition(t), "N", Size(b.rows), Size(b.cols), &one, t.data,
                   Size(t.stride), b.data, Size(b.stride));
}

bool cholesky(Out a) {
  int info = 0;
  routines().dpotrf("L", Size(a.rows), a.data, Size(a.stride), &info);
  return info == 0;
}

void householder(Out a, double* tau) {
  Vector work(64 * std::max<Index>(a.cols, 1));
  int info = 0;
  routines().dgeqrf(Size(a.rows), Size(a.cols), a.data, Size(a.stride), tau, work.data(),
                    Size(work.size()), &info);
}

// LAPACK's dsytrd, panel by panel.
Tridiagonal tridiagonalize(Matrix& a, Vector& tau, Workers& workers) {
  const Index n = a.rows(), panel = n < 4000 ? 32 : 16, strip = 192;
  Tridiagonal t{Vector(n), Vector::Zero(n)};
  tau.setZero(n);
  Index done = 0;
  for (Matrix w; n - done > 128; done += panel) {
    const Index rest = n - done - panel;
    w.resize(n - done, panel);
    routines().dlatrd("L", Size(n - done), Size(panel), &a(done, done), Size(n),
                      &t.subdiagonal[done], &tau[done], w.data(), Size(w.rows()));
    t.diagonal.segment(done, panel) = a.diagonal().segment(done, panel);
    // The rest loses v w' + w v'.
    Matrix vw(rest, 2 * panel), wv(rest, 2 * panel);
    vw << a.block(done + panel, done, rest, panel), w.bottomRows(rest);
    wv << vw.rightCols(panel), vw.leftCols(panel);
    workers.ranges(rest, strip, [&](Index first, Index count) {
      multiply<double>(-1, vw.bottomRows(rest - first), wv.middleRows(first, count).transpose(), 1,
                       a.block(n - rest + first, n - rest + first, rest - first, count));
    });
  }
  int info = 0;
  routines().dsytd2("L", Size(n - done), &a(done, done), Size(n), &t.diagonal[done],
                    &t.subdiagonal[done], &tau[done], &info);
  t.subdiagonal.conservativeResize(n - 1);
  return t;
}

Vector tridiagonal_values(const Tridiagonal& t) {
  Tridiagonal work = t;
  int info = 0;
  routines().dsterf(Size(t.diagonal.size()), work.diagonal.data(), work.subdiagonal.data(), &info);
  require(info == 0, "the eigenvalues did not converge");
  return work.diagonal;
}

void tridiagonal_eigen(const Tridiagonal& t, Index count, Vector& values, Matrix& vectors) {
  const Index n = t.diagonal.size();
  Vector diagonal = t.diagonal, subdiagonal = Vector::Zero(n), work(18 * n);
  subdiagonal.head(n - 1) = t.subdiagonal;
  int info = 1;
  if (n > 2) {  // Older releases of dstemr misorder the eigenvalues of a 2 x 2 matrix.
    std::vector<int> support(2 * n), integer_work(10 * n);
    const double unused = 0;
    int found = 0, high_relative_accuracy = 0;
    values.resize(n);
    vectors.resize(n, count);
    routines().dstemr("V", count == n ? "A" : "I", Size(n), diagonal.data(), subdiagonal.data(),
                      &unused, &unused, Size(n - count + 1), Size(n), &found, values.data(),
                      vectors.data(), Size(n), Size(count), support.data(), &high_relative_accuracy,
                      work.data(), Size(work.size()), integer_work.data(), Size(10 * n), &info);
    values.conservativeResize(count);
    if (info == 0 && found == count && vectors.allFinite()) return;
  }
  // The slow, sure way.
  diagonal = t.diagonal;
  subdiagonal.head(n - 1) = t.subdiagonal;
  Matrix all(n, n);
  routines().dsteqr("I", Size(n), diagonal.data(), subdiagonal.data(), all.data(), Size(n),
                    work.data(), &info);
  require(info == 0, "the eigenvalues did not converge");
  values = diagonal.tail(count);
  vectors = all.rightCols(count);
}

}  // namespace orkcca::detail::backend
