#pragma once

#include "base/check.hpp"
#include "base/types.hpp"

namespace orkcca::detail {

/// More pairs were asked for than a view has dimensions.
struct RankTooLow : InvalidInput {
  RankTooLow(const std::string& message, Index found) : InvalidInput(message), rank(found) {}
  Index rank;
};

/// The options that the three models share, in one form.
struct Settings {
  explicit Settings(const Options& options);

  std::optional<Index> n_components;
  Automatic<double> regularization = 0.0;
  Automatic<bool> scale;  ///< Never empty for a view that has an option in the data's own units.
  bool orthogonal = false, whiten = false;
  bool classical = false;                 ///< Plain CCA.
  bool linear = true;                     ///< CCA or ORCCA, also in the guise of a linear kernel.
  const OrkccaOptions* kernel = nullptr;  ///< Null where the fit takes the linear route.

  bool is_unpenalized() const { return regularization.x == 0.0 && regularization.y == 0.0; }
  /// Whether the data choose every regularization and kernel width.
  bool is_automatic() const;
  /// Whether to standardise a view whose columns have these deviations.
  bool standardizes(int view, const Vector& deviations) const;
  /// How many pairs to find. Throws RankTooLow at more than the ranks allow.
  Index pairs_within(const PerView<Index>& ranks) const;
};

/// A copy of ORCCA's or ORKCCA's options, after change(copy).
template <class Change>
Options changed(Options options, const Change& change) {
  if (auto* linear = std::get_if<OrccaOptions>(&options)) change(*linear);
  if (auto* kernel = std::get_if<OrkccaOptions>(&options)) change(*kernel);
  return options;
}

/// Refuses ranks that leave an unpenalised fit no choice. `counted` says what `rows` counts.
void require_unforced(const PerView<Index>& ranks, Index rows, const char* counted);

void validate_regularization(const Options& options, const Automatic<double>& regularization);

/// Refuses data with a single row.
void require_several_rows(Index rows);

/// Format version 1 had a number for each view's regularization, and one flag for both scales.
template <class Version1, class Archive, class T>
void automatic_field(Archive& archive, Automatic<T>& setting) {
  if (archive.version() > 1) return archive(setting);
  Version1 given{};
  archive(given);
  setting = given;
}

template <class Archive, class Regularized>
void flag_fields(Archive& archive, Regularized& options) {
  archive(options.orthogonal);
  automatic_field<bool>(archive, options.scale);
  archive(options.whiten);
}

template <class Archive>
void fields(Archive& archive, CcaOptions& options) {
  archive(options.n_components);
}

template <class Archive>
void fields(Archive& archive, OrccaOptions& options) {
  archive(options.n_components);
  automatic_field<PerView<double>>(archive, options.regularization);
  flag_fields(archive, options);
}

template <class Archive>
void fields(Archive& archive, OrkccaOptions& options) {
  archive(options.n_components, options.kernel);
  automatic_field<PerView<double>>(archive, options.regularization);
  archive.bounded(options.penalty, Penalty::rkhs);
  flag_fields(archive, options);
  archive(options.max_rank, options.random_state);
}

template <class Archive>
void fields(Archive& archive, Options& options) {
  std::size_t kind = options.index();
  archive.bounded(kind, std::size_t{2});
  if constexpr (Archive::kReading) {
    options = kind == 0   ? Options(CcaOptions{})
              : kind == 1 ? Options(OrccaOptions{})
                          : OrkccaOptions{};
  }
  std::visit([&](auto& chosen) { archive(chosen); }, options);
}

}  // namespace orkcca::detail
