// Shared by the seeded test of the file reader and by the fuzzer.
#pragma once

#include <orkcca/orkcca.hpp>
#include <sstream>

/// Makes the length and the checksum fit the rest, so that damage reaches the parser.
inline std::string resealed(std::string bytes) {
  if (bytes.size() < 32) return bytes;
  const auto put = [&](std::size_t position, std::uint64_t word) {
    for (int i = 0; i < 8; ++i) bytes[position + i] = static_cast<char>(word >> (8 * i));
  };
  put(16, bytes.size() - 32);
  std::uint32_t crc = 0xffffffff;
  for (std::size_t i = 0; i + 8 < bytes.size(); ++i) {
    crc ^= static_cast<unsigned char>(bytes[i]);
    for (int bit = 0; bit < 8; ++bit) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
  }
  put(bytes.size() - 8, ~crc);
  return bytes;
}

/// Whether the bytes load. What loads is used, and must give a result or a clean error.
inline bool loads(const std::string& bytes) {
  std::istringstream in(bytes);
  std::optional<orkcca::Model> model;
  try {
    model = orkcca::load(in);
  } catch (const orkcca::BadFile&) {
    return false;
  }
  const auto attempt = [](const auto& use) {
    try {
      use();
    } catch (const orkcca::InvalidInput&) {
      // Damaged numbers may overflow, and not every model has every method.
    }
  };
  attempt([&] {
    std::ostringstream out;
    model->save(out);
  });
  attempt([&] { orkcca::structure(*model); });
  attempt([&] { model->coefficients({1}), model->intercept(); });
  std::optional<orkcca::Workspace> workspace;
  attempt([&] { workspace.emplace(*model); });
  std::optional<orkcca::Data> confounds;
  const Eigen::MatrixXd zeros = Eigen::MatrixXd::Zero(2, model->confound_means().size());
  if (zeros.size() > 0) confounds = zeros;
  for (orkcca::Index at = 0; at < model->n_views(); ++at) {
    const orkcca::ViewModel view = model->view(at);
    const Eigen::MatrixXd rows = Eigen::MatrixXd::Ones(2, view.mean().size());
    Eigen::MatrixXd variates = Eigen::MatrixXd::Ones(2, model->n_components());
    Eigen::MatrixXd other(2, model->view(at == 0).mean().size());
    attempt([&] { view.confound_coefficients(); });
    attempt([&] { view.inverse_transform(variates, confounds, {1}); });
    for (const auto mapping :
         {orkcca::detail::Mapping::transform, orkcca::detail::Mapping::predict})
      attempt([&] { orkcca::detail::apply(model->fitted(), at, mapping, rows, confounds, {1}); });
    if (!workspace) continue;
    attempt([&] { view.transform_into(rows, variates, *workspace); });
    attempt([&] { view.predict_into(rows, other, *workspace); });
    // A column of levels has several means, so the fit may have had fewer columns.
    for (orkcca::Index cols = 1; cols <= zeros.cols(); ++cols)
      attempt([&] { view.predict_into(rows, zeros.leftCols(cols), other, *workspace); });
  }
  return true;
}
