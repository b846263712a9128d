#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <variant>

#include "orkcca/data.hpp"

namespace orkcca {

/// One value for both views, or one for each.
template <class T>
struct PerView {
  PerView() = default;
  PerView(const T& both) : x(both), y(both) {}
  PerView(T for_x, T for_y) : x(std::move(for_x)), y(std::move(for_y)) {}
  /// A number or flag, or a pair of them, where T is optional.
  template <class U,
            class = std::enable_if_t<std::is_arithmetic_v<U> && std::is_convertible_v<U, T>>>
  PerView(U both) : x(both), y(both) {}
  template <class U, class = std::enable_if_t<std::is_same_v<T, std::optional<U>>>>
  PerView(const PerView<U>& pair) : x(pair.x), y(pair.y) {}

  T& operator[](Index view) { return view == 0 ? x : y; }
  const T& operator[](Index view) const { return view == 0 ? x : y; }

  T x{}, y{};
};

// Model files hold the numbers of the kernels and the penalties: add at the end.
// clang-format off
#define ORKCCA_KERNELS(EACH) \
  EACH(rbf)                  \
  EACH(linear)               \
  EACH(poly)                 \
  EACH(laplacian)            \
  EACH(cosine)               \
  EACH(precomputed)          \
  EACH(callable)
// clang-format on

#define ORKCCA_ENUMERATOR(name) name,
enum class KernelType { ORKCCA_KERNELS(ORKCCA_ENUMERATOR) };
#undef ORKCCA_ENUMERATOR

enum class Penalty { coefficients, rkhs };

/// Writes the Gram block of two sets of rows to `out`, row by row. Threads call it at once.
using KernelFunction = std::function<void(const Data& a, const Data& b, double* out)>;

struct Kernel {
  KernelType type = KernelType::rbf;
  std::optional<double> gamma = {};  ///< Empty: one over the median distance between distinct rows.
  Index degree = 3;
  double coef0 = 1.0;
  KernelFunction function = {};  ///< For KernelType::callable.
};

struct CcaOptions {
  std::optional<Index> n_components = {};  ///< Empty: every pair that the ranks allow.
};

/// A setting that is chosen from the data, as docs/method.md defines, for a view that has none.
template <class T>
using Automatic = PerView<std::optional<T>>;

struct OrccaOptions {
  std::optional<Index> n_components = {};
  Automatic<double> regularization = {};
  bool orthogonal = false;     ///< Make each view's directions exactly orthonormal.
  Automatic<bool> scale = {};  ///< Standardise each column first.
  bool whiten = false;         ///< Variates of variance 1 in place of directions of length 1.
};

struct OrkccaOptions {
  Index n_components = 2;
  PerView<Kernel> kernel = {};
  Automatic<double> regularization = {};
  Penalty penalty = Penalty::coefficients;
  bool orthogonal = false;
  Automatic<bool> scale = {};
  bool whiten = false;
  std::optional<Index> max_rank = {};  ///< Approximate with at most this many landmarks a view.
  std::uint64_t random_state = 0;      ///< Seeds the landmarks and the sample for the median.
};

/// The most sweeps over the views that a sparse fit takes for one component, by default. Unrelated
/// views of 20,000 columns take some thousands, and a clear link about ten.
inline constexpr Index kSparseIterations = 10'000;

struct SparseCcaOptions {
  Index n_components = 2;
  /// How many columns a pair may use in a view: a count, or a share under 1. Empty: all.
  PerView<std::optional<double>> keep = 0.1;
  bool nonnegative = false;    ///< Allow no weight under 0.
  PerView<bool> scale = true;  ///< Standardise each column first.
  Index max_iter = kSparseIterations;
};

/// How MultiCCA treats one view.
struct ViewOptions {
  std::optional<Kernel> kernel = {};          ///< Empty: linear, as in ORCCA.
  std::optional<double> regularization = {};  ///< Empty: chosen from the data.
  Penalty penalty = Penalty::rkhs;            ///< For a kernel.
  std::optional<bool> scale = {};             ///< Empty: chosen from the data.
  std::optional<double> keep = {};  ///< As for SparseCCA. In any view, it makes the fit sparse.
};

struct MultiCcaOptions {
  Index n_components = 2;
  std::vector<ViewOptions> views = {};  ///< None for the defaults, one for all, or one for each.
  /// How much each two views should agree: a symmetric matrix of weights that are not negative.
  /// Empty: 1 between all different views. Labels are the last view; if the matrix leaves them out,
  /// each view has a link of 1 to them, and if it is empty no other.
  std::vector<std::vector<double>> links = {};
  std::optional<Index> max_rank =
      {};                          ///< Approximate each kernel with at most this many landmarks.
  std::uint64_t random_state = 0;  ///< Seeds the landmarks and the sample for the median.
  Index max_iter = kSparseIterations;
};

using Options =
    std::variant<CcaOptions, OrccaOptions, OrkccaOptions, MultiCcaOptions, SparseCcaOptions>;

/// Throws InvalidInput, naming the option and what it accepts. Every fit calls it. MultiCCA's
/// options are also checked against the names of a Dataset's views, if those are given.
ORKCCA_API void validate(const Options& options, const std::vector<std::string>& view_names = {});

}  // namespace orkcca
