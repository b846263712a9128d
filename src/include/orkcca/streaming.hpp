// Fits on rows that come in chunks, from a stream or from several machines.
#pragma once

#include "orkcca/model.hpp"

namespace orkcca {

namespace detail {
struct Scatter;
struct LandmarkPlan;
struct LandmarkTally;
}  // namespace detail

/// All that linear views need to know of some rows, in any model. Its size depends on the columns
/// alone.
class ORKCCA_API Summary {
 public:
  Summary() = default;
  explicit Summary(const Dataset& data, const Run& run = {});
  Summary(const Data& x, const Data& y, const Run& run = {}) : Summary(Dataset::pair(x, y), run) {}

  /// As orkcca::fit(), and in the same pass the summary without_rows(), if there is one.
  static std::pair<Model, std::optional<Summary>> with_fit(const Dataset& data,
                                                           const Options& options,
                                                           const Run& run = {});

  /// Every chunk has the same views in the same order, and the same confounds, whose levels may
  /// be new. If these throw, the summary is as it was.
  void add(const Dataset& data, const Run& run = {}) { merge(Summary(data, run), run); }
  void add(const Data& x, const Data& y, const Run& run = {}) { merge(Summary(x, y, run), run); }
  void merge(const Summary& other, const Run& run = {});

  Index n_samples() const;
  std::vector<std::string> view_names() const;
  Model fit(const Options& options, const Run& run = {}) const;

  /// A summary may hold centred rows as they are. This gives the same summary without them, or
  /// nothing if there are too few rows to hide them in their cross-products.
  std::optional<Summary> without_rows(const Run& run = {}) const;

  /// Later releases read these bytes too.
  std::string to_bytes() const;
  static Summary from_bytes(std::string_view bytes);

 private:
  std::shared_ptr<const detail::Scatter> scatter_;
};

/// What one pass of a LandmarkFit found in some rows.
class ORKCCA_API Tally {
 public:
  Tally merged(const Tally& other) const;

  std::string to_bytes() const;
  static Tally from_bytes(std::string_view bytes);

 private:
  friend class LandmarkFit;
  explicit Tally(std::shared_ptr<const detail::LandmarkTally> tally) : tally_(std::move(tally)) {}
  std::shared_ptr<const detail::LandmarkTally> tally_;
};

/// ORKCCA with max_rank, as passes over the rows. Until done(): scan every chunk, merge the
/// tallies, and go on with next(total), which refuses a pass that saw other rows than the first.
/// Its bytes and a tally's are for transport between processes that run the same release.
class ORKCCA_API LandmarkFit {
 public:
  explicit LandmarkFit(const OrkccaOptions& options);

  Tally scan(const Dataset& data, const Run& run = {}) const;
  Tally scan(const Data& x, const Data& y, const Run& run = {}) const {
    return scan(Dataset::pair(x, y), run);
  }
  LandmarkFit next(const Tally& total, const Run& run = {}) const;
  bool done() const;
  Model model() const;

  const OrkccaOptions& options() const;
  /// Callable kernels are not in the bytes: pass them again.
  std::string to_bytes() const;
  static LandmarkFit from_bytes(std::string_view bytes,
                                const PerView<KernelFunction>& kernels = {});

 private:
  explicit LandmarkFit(std::shared_ptr<const detail::LandmarkPlan> plan) : plan_(std::move(plan)) {}
  std::shared_ptr<const detail::LandmarkPlan> plan_;
};

}  // namespace orkcca
