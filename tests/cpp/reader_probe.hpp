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
  try {
    std::ostringstream out;
    model->save(out);
    orkcca::structure(*model);
    for (orkcca::Index view = 0; view < model->n_views() && !model->confound_names().empty();
         ++view) {
      model->view(view).confound_coefficients();
      model->view(view).transform(Eigen::MatrixXd::Ones(2, model->view(view).mean().size()),
                                  Eigen::MatrixXd::Ones(2, model->confound_means().size()), {1});
    }
    for (orkcca::Index view = 0; view < model->n_views(); ++view) {
      model->view(view).transform(Eigen::MatrixXd::Ones(2, model->view(view).mean().size()), {1});
    }
    model->predict(Eigen::MatrixXd::Ones(2, model->x_mean().size()), {1});
    model->predict_x(Eigen::MatrixXd::Ones(2, model->y_mean().size()), {1});
  } catch (const orkcca::InvalidInput&) {
    // Damaged numbers may overflow, and MultiCCA does not predict.
  }
  return true;
}
