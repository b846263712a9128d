// The options, as docs/model-files.md lays them out.
#pragma once

#include "io/archive.hpp"
#include "kernels/kernel.hpp"

namespace orkcca::detail {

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
void fields(Archive& archive, ViewOptions& options) {
  archive(options.kernel, options.regularization);
  archive.bounded(options.penalty, Penalty::rkhs);
  archive(options.scale, options.keep);
}

template <class Archive>
void fields(Archive& archive, MultiCcaOptions& options) {
  archive(options.n_components, options.views, options.links, options.max_rank,
          options.random_state, options.max_iter);
}

template <class Archive>
void fields(Archive& archive, SparseCcaOptions& options) {
  archive(options.n_components, options.keep, options.nonnegative, options.scale, options.max_iter);
}

template <class Archive>
void fields(Archive& archive, Options& options) {
  std::size_t kind = options.index();
  archive.bounded(kind, std::size_t{archive.version() > 1 ? 4u : 2u});
  if constexpr (Archive::kReading) {
    const Options kinds[] = {CcaOptions{}, OrccaOptions{}, OrkccaOptions{}, MultiCcaOptions{},
                             SparseCcaOptions{}};
    options = kinds[kind];
  }
  std::visit([&](auto& chosen) { archive(chosen); }, options);
}

}  // namespace orkcca::detail
