// The BLAS and LAPACK routines that the library calls. routines() is defined by whoever supplies
// them: routines_linked.cpp for a C++ program, the bindings for Python.
#pragma once

namespace orkcca::detail::backend {

using Char = const char*;
using Int = const int*;

template <class T>
using Gemm = void(Char, Char, Int, Int, Int, const T*, const T*, Int, const T*, Int, const T*, T*,
                  Int);
template <class T>
using Syrk = void(Char, Char, Int, Int, const T*, const T*, Int, const T*, T*, Int);
template <class T>
using Triangular = void(Char, Char, Char, Char, Int, Int, const T*, const T*, Int, T*, Int);
using Potrf = void(Char, Int, double*, Int, int*);
using Geqrf = void(Int, Int, double*, Int, double*, double*, Int, int*);
using Latrd = void(Char, Int, Int, double*, Int, double*, double*, double*, Int);
using Sytd2 = void(Char, Int, double*, Int, double*, double*, double*, int*);
using Stemr = void(Char, Char, Int, double*, double*, const double*, const double*, Int, Int, int*,
                   double*, double*, Int, Int, int*, int*, double*, Int, int*, Int, int*);
using Sterf = void(Int, double*, double*, int*);
using Steqr = void(Char, Int, double*, double*, double*, Int, double*, int*);

#define ORKCCA_ROUTINES(EACH)     \
  EACH(Gemm<double>, dgemm)       \
  EACH(Gemm<float>, sgemm)        \
  EACH(Syrk<double>, dsyrk)       \
  EACH(Syrk<float>, ssyrk)        \
  EACH(Triangular<double>, dtrsm) \
  EACH(Triangular<float>, strmm)  \
  EACH(Potrf, dpotrf)             \
  EACH(Geqrf, dgeqrf)             \
  EACH(Latrd, dlatrd)             \
  EACH(Sytd2, dsytd2)             \
  EACH(Stemr, dstemr)             \
  EACH(Sterf, dsterf)             \
  EACH(Steqr, dsteqr)

struct Routines {
  const char* name = nullptr;
  // Null where the BLAS offers no such control.
  int (*get_threads)() = nullptr;
  void (*set_threads)(int) = nullptr;
#define ORKCCA_MEMBER(Type, routine) Type* routine = nullptr;
  ORKCCA_ROUTINES(ORKCCA_MEMBER)
#undef ORKCCA_MEMBER
};

const Routines& routines();

/// The BLAS's own thread count, as it is while no call of ours holds it to 1. Needs get_threads.
int threads_when_not_held();

}  // namespace orkcca::detail::backend
