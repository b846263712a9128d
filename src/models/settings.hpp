#pragma once

#include "base/types.hpp"

namespace orkcca::detail {

/// The options that the three models share, in one form.
struct Settings {
  explicit Settings(const Options& options);

  std::optional<Index> n_components;
  PerView<double> regularization = 0.0;
  bool orthogonal = false, scale = false, whiten = false;
  bool classical = false;                 ///< Plain CCA.
  const OrkccaOptions* kernel = nullptr;  ///< Null where the model is linear in the columns.

  /// How many pairs to find. Refuses more than the ranks allow.
  Index pairs_within(const PerView<Index>& ranks) const;
};

void validate_regularization(const Options& options, const PerView<double>& regularization);

/// Refuses data with a single row.
void require_several_rows(Index rows);

template <class Archive>
void fields(Archive& archive, CcaOptions& options) {
  archive(options.n_components);
}

template <class Archive>
void fields(Archive& archive, OrccaOptions& options) {
  archive(options.n_components, options.regularization, options.orthogonal, options.scale,
          options.whiten);
}

template <class Archive>
void fields(Archive& archive, OrkccaOptions& options) {
  archive(options.n_components, options.kernel, options.regularization);
  archive.bounded(options.penalty, Penalty::rkhs);
  archive(options.orthogonal, options.scale, options.whiten, options.max_rank,
          options.random_state);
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
