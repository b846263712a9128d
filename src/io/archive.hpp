// The byte encoding of docs/model-files.md. A type lists its fields once, in
//   template <class Archive> void fields(Archive&, Type&)
// and that one list serves both for writing and for reading.
#pragma once

#include <cstdint>
#include <cstring>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "base/check.hpp"
#include "base/types.hpp"

namespace orkcca::detail {

/// The four letters that say what an envelope holds.
struct Content {
  std::string_view tag;
  const char* description;
  std::uint64_t oldest_version;  ///< That is still read.
};

inline constexpr std::uint64_t kVersion = 2;

struct Payload {
  std::string_view bytes;
  std::uint64_t version = kVersion;
};

/// Adds the signature, the format version, the length and a checksum.
std::string seal(const Content& content, std::string_view payload);
/// The payload of an envelope that is whole. Throws BadFile.
Payload unseal(const Content& content, std::string_view envelope);
/// Takes one envelope off a stream. Memory grows with the bytes that arrive, not with its claims.
std::string read_envelope(const Content& content, std::istream& stream);

inline void require_intact(bool holds, const char* otherwise) {
  require<BadFile>(holds, "the file is damaged: ", otherwise);
}

void append_word(std::string& bytes, std::uint64_t word);
std::uint64_t word_at(std::string_view bytes, std::size_t position);

template <bool Reading>
class Archive {
 public:
  static constexpr bool kReading = Reading;

  explicit Archive(const Payload& input = {}) : input_(input.bytes), version_(input.version) {}

  std::uint64_t version() const { return version_; }

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

  /// An enumeration, flag or other integer from 0 to `last`.
  template <class T>
  void bounded(T& value, T last) {
    auto word = static_cast<std::uint64_t>(value);
    transfer(word);
    require_intact(word <= static_cast<std::uint64_t>(last), "a field is out of range");
    if constexpr (Reading) value = static_cast<T>(word);
  }

  const std::string& output() const { return output_; }
  bool exhausted() const { return input_.empty(); }

 private:
  /// A count of things of `bytes` each, which must all lie within the input.
  Index count(Index current, std::size_t bytes) {
    transfer(current);
    require_intact(!Reading || static_cast<std::size_t>(current) <= input_.size() / bytes,
                   "a size exceeds the file");
    return current;
  }

  void transfer(std::uint64_t& word) {
    if constexpr (Reading) {
      require_intact(input_.size() >= 8, "it ends inside a field");
      word = word_at(input_, 0);
      input_.remove_prefix(8);
    } else {
      append_word(output_, word);
    }
  }

  void transfer(Index& value) { bounded(value, std::numeric_limits<Index>::max()); }
  void transfer(std::int32_t& value) { bounded(value, std::numeric_limits<std::int32_t>::max()); }
  void transfer(bool& flag) { bounded(flag, true); }

  void transfer(double& value) {
    std::uint64_t word = 0;
    if constexpr (!Reading) std::memcpy(&word, &value, 8);
    transfer(word);
    if constexpr (Reading) {
      std::memcpy(&value, &word, 8);
      require_intact(std::isfinite(value), "a number is not finite");
    }
  }

  void transfer(std::string& value) {
    const Index size = count(count_of(value), 1);
    if constexpr (Reading) {
      value = input_.substr(0, size);
      input_.remove_prefix(size);
    } else {
      output_ += value;
    }
  }

  template <int Cols, int Order>
  void transfer(Eigen::Matrix<double, Eigen::Dynamic, Cols, Order>& matrix) {
    Index rows = matrix.rows(), cols = matrix.cols();
    if constexpr (Cols != 1) bounded<Index>(cols, std::numeric_limits<int>::max());
    if (cols > 0) {
      rows = count(rows, 8 * cols);
    } else {
      bounded<Index>(rows, std::numeric_limits<int>::max());
    }
    if constexpr (Reading) matrix.resize(rows, cols);
    for (Index i = 0; i < matrix.size(); ++i) transfer(matrix.data()[i]);
  }

  template <class T>
  void transfer(std::vector<T>& values) {
    const Index size = count(count_of(values), 8);
    if constexpr (Reading) values.resize(size);
    for (T& value : values) transfer(value);
  }

  template <class T>
  void transfer(std::optional<T>& value) {
    bool present = value.has_value();
    transfer(present);
    if constexpr (Reading) value = present ? std::optional<T>(T{}) : std::nullopt;
    if (present) transfer(*value);
  }

  template <class T>
  void transfer(PerView<T>& pair) {
    (*this)(pair.x, pair.y);
  }

  template <class T>
  void transfer(T& value) {
    fields(*this, value);
  }

  std::string_view input_;
  std::uint64_t version_;
  std::string output_;
};

template <class T>
std::string encode(const Content& content, const T& value) {
  Archive<false> archive;
  archive(const_cast<T&>(value));  // A writing archive changes nothing.
  return seal(content, archive.output());
}

template <class T>
T decode(const Payload& payload) {
  Archive<true> archive(payload);
  T value;
  archive(value);
  require_intact(archive.exhausted(), "bytes are left over");
  return value;
}

}  // namespace orkcca::detail
