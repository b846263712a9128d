#include "solver/soft_threshold.hpp"

#include "simd/dispatch.hpp"
#include "solver/tolerances.hpp"

namespace orkcca::detail {
namespace {

/// One in so many columns is noted, beside twice those that are kept. More would make passes rarer,
/// and screened steps slower.
constexpr Index kNotedOneIn = 24;
/// Where to cut needs no precision, so it is read from every so many products.
constexpr Index kSampleStride = 16;

/// The largest value but `larger` of them, or 0 if they are no more.
double largest_but(Vector values, Index larger) {
  if (larger >= values.size()) return 0;
  std::nth_element(values.begin(), values.begin() + larger, values.end(), std::greater<>());
  return values[larger];
}

}  // namespace

bool SoftThreshold::step_screened(const Vector& target, Workers& workers) {
  if (noted() <= keep_ || !are_few(noted_)) return false;
  const double along = std::max(target.dot(reference_), 0.0);
  const double bound = along * rest_ + longest_ * (target - along * reference_).norm();
  if (bound >= threshold_) return false;
  const Simd& simd = simd_for(workers);
  const Index n = target.size();
  Vector products = Vector::Zero(noted());
  workers.ranges(noted(), ceil_div(kSharedWork, n), [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      simd.matrix_vector(
          {&view_->held(0, noted_[i]), n, 1, n, nullptr, nullptr, target.data(), &products[i]});
    }
  });
  return shrink(products) && bound < threshold_;
}

bool SoftThreshold::step(const Vector& target, const Eigen::Ref<const Vector>& products) {
  const Index cols = products.size();
  reference_ = target;
  const Vector sample = Vector::NullaryExpr(
      cols / kSampleStride, [&](Index i) { return size_of(products[i * kSampleStride]); });
  rest_ = largest_but(sample, (2 * keep_ + cols / kNotedOneIn) / kSampleStride + 3);
  if (rest_ > 0 && shrink(note(products)) && threshold_ > rest_) return true;
  rest_ = -HUGE_VAL;
  if (shrink(note(products))) return true;
  selected_.clear();
  // With no product over 0, the best weights that are not negative are on the least harmful column.
  Index best = 0;
  const auto is_clear = products.array().abs() > view_->noise.array();
  if (!nonnegative_ || is_clear.select(products, -HUGE_VAL).maxCoeff(&best) == -HUGE_VAL)
    return false;
  selected_ = {best};
  weights_.setOnes(1);
  return true;
}

Vector SoftThreshold::note(const Eigen::Ref<const Vector>& products) {
  noted_.resize(products.size());
  Index count = 0;
  for (Index j = 0; j < products.size(); ++j) {
    noted_[count] = j;
    count += size_of(products[j]) > rest_;
  }
  noted_.resize(count);
  return Vector::NullaryExpr(count, [&](Index i) { return products[noted_[i]]; });
}

bool SoftThreshold::shrink(const Vector& products) {
  if (products.size() == 0) return false;
  const Vector sizes = products.unaryExpr([&](double product) { return size_of(product); });
  Index top = 0;
  const double largest = sizes.maxCoeff(&top), tie = tolerance::kTie * largest;
  if (!(largest > view_->noise[noted_[top]])) return false;
  threshold_ = std::max(largest_but(sizes, keep_), 0.0);
  // If more than are kept tie for the first place, the first of them share it.
  const bool all_tie = largest <= threshold_ + tie;
  const double floor = all_tie ? largest - 2 * tie : threshold_ + tie;
  selected_.clear();
  weights_.resize(std::min(keep_, sizes.size()));
  for (Index i = 0; i < sizes.size() && count_of(selected_) < keep_; ++i) {
    if (sizes[i] <= floor) continue;
    weights_[count_of(selected_)] =
        std::copysign(all_tie ? 1 : (sizes[i] - threshold_) / largest, products[i]);
    selected_.push_back(noted_[i]);
  }
  weights_.head(count_of(selected_)).normalize();
  return true;
}

Vector SoftThreshold::direction() const {
  Vector all = Vector::Zero(view_->cols());
  for (Index i = 0; i < count_of(selected_); ++i) all[selected_[i]] = weights_[i];
  return all;
}

Vector SoftThreshold::variate(Workers& workers) const {
  const Simd& simd = simd_for(workers);
  const Index n = view_->rows();
  if (selected_.empty()) return Vector::Zero(n);
  const auto add = [&](Index first, Index count, Matrix& sum) {
    for (Index i = first; i < first + count; ++i) {
      simd.matrix_vector(
          {&view_->held(0, selected_[i]), n, 1, n, &weights_[i], sum.data(), nullptr, nullptr});
    }
  };
  return sum_over(count_of(selected_), ceil_div(kSharedWork, n), n, 1, workers, add);
}

}  // namespace orkcca::detail
