// Single-threaded dense steps, from BLAS and LAPACK (backend_lapack.cpp) or from Eigen
// (backend_eigen.cpp). The rest of linalg/ cuts large problems into such steps, which keeps them
// threaded by one pool, open to cancellation and within 32-bit sizes.
#pragma once

#include <string>

#include "base/workers.hpp"
#include "linalg/strided.hpp"

namespace orkcca::detail::backend {

std::string name();

/// Holds the BLAS to one thread while it lives.
struct SingleThreaded {
  SingleThreaded();
  ~SingleThreaded();
};

/// c = alpha a b + beta c, for column-major c.
template <class T>
void multiply(T alpha, Strided<const T> a, Strided<const T> b, T beta, Strided<T> c);

/// The lower triangle of c = alpha a a' + beta c, for column-major c.
template <class T>
void multiply_self(T alpha, Strided<const T> a, T beta, Strided<T> c);

/// b = t b, for lower triangular t. Both are column-major.
void multiply_triangular(Strided<const float> t, Strided<float> b);

/// b = inverse(t) b. The triangle t is stored as a column-major lower one, or its transpose.
void solve_triangular(In t, Out b);

/// The lower Cholesky factor, in place. False if `a` is not positive definite.
bool cholesky(Out a);

/// Householder QR in place, in LAPACK's form.
void householder(Out a, double* tau);

struct Tridiagonal {
  Vector diagonal, subdiagonal;
};

/// Reduces the lower triangle of `a`, leaving the reflectors below the subdiagonal.
Tridiagonal tridiagonalize(Matrix& a, Vector& tau, Workers& workers);

/// Every eigenvalue, ascending.
Vector tridiagonal_values(const Tridiagonal& t);

/// The `count` largest eigenpairs, ascending.
void tridiagonal_eigen(const Tridiagonal& t, Index count, Vector& values, Matrix& vectors);

}  // namespace orkcca::detail::backend

namespace orkcca::detail {

/// The threads of a call that uses BLAS.
struct BlasWorkers : Workers {
  using Workers::Workers;
  backend::SingleThreaded blas;
};

}  // namespace orkcca::detail
