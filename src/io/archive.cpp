#include "io/archive.hpp"

#include <array>
#include <istream>

namespace orkcca::detail {
namespace {

constexpr std::string_view kSignature = "\x89ORK";
constexpr std::size_t kHeaderSize = 24, kChecksumSize = 8;

constexpr std::array<std::uint32_t, 256> crc_table() {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    table[byte] = crc;
  }
  return table;
}

/// CRC-32 as in zlib and PNG.
std::uint32_t checksum(std::string_view bytes) {
  static constexpr auto table = crc_table();
  std::uint32_t crc = 0xffffffff;
  for (const char byte : bytes)
    crc = table[(crc ^ static_cast<unsigned char>(byte)) & 255] ^ crc >> 8;
  return ~crc;
}

/// The size of the whole envelope, by its header.
std::uint64_t stated_size(const Content& content, std::string_view bytes) {
  const std::string start = text(kSignature, content.tag);
  require<BadFile>(!bytes.empty() && bytes.substr(0, 8) == start.substr(0, bytes.size()),
                   "this is not an orkcca ", content.description);
  require<BadFile>(bytes.size() >= kHeaderSize, "the file is truncated inside its header");
  const std::uint64_t version = word_at(bytes, 8);
  require<BadFile>(version <= kVersion, "the file has format version ", version,
                   ", newer than the ", kVersion, " that this release reads; upgrade orkcca");
  const std::uint64_t length = word_at(bytes, 16);
  require<BadFile>(version > 0 && length < (1ull << 62), "the file is damaged: a false header");
  require<BadFile>(version >= content.oldest_version, "this ", content.description,
                   " is from another release of orkcca");
  return kHeaderSize + length + kChecksumSize;
}

}  // namespace

void append_word(std::string& bytes, std::uint64_t word) {
  char little_endian[8];
  for (int i = 0; i < 8; ++i) little_endian[i] = static_cast<char>(word >> (8 * i));
  bytes.append(little_endian, 8);
}

std::uint64_t word_at(std::string_view bytes, std::size_t position) {
  std::uint64_t word = 0;
  for (int i = 0; i < 8; ++i) {
    word |= std::uint64_t{static_cast<unsigned char>(bytes[position + i])} << (8 * i);
  }
  return word;
}

std::string seal(const Content& content, std::string_view payload) {
  std::string bytes = text(kSignature, content.tag);
  bytes.reserve(kHeaderSize + payload.size() + kChecksumSize);
  append_word(bytes, kVersion);
  append_word(bytes, payload.size());
  bytes += payload;
  append_word(bytes, checksum(bytes));
  return bytes;
}

Payload unseal(const Content& content, std::string_view envelope) {
  const std::uint64_t size = stated_size(content, envelope);
  require<BadFile>(envelope.size() >= size, "the file is truncated: it has ", envelope.size(),
                   " of ", size, " bytes");
  const std::string_view checked = envelope.substr(0, envelope.size() - kChecksumSize);
  require<BadFile>(
      envelope.size() == size && word_at(envelope, checked.size()) == checksum(checked),
      "the file is damaged: its checksum does not match");
  return {checked.substr(kHeaderSize), word_at(envelope, 8)};
}

std::string read_envelope(const Content& content, std::istream& stream) {
  std::string bytes;
  const auto read_up_to = [&](std::uint64_t size) {
    char piece[16384];
    while (bytes.size() < size && stream) {
      stream.read(piece, std::min<std::uint64_t>(sizeof piece, size - bytes.size()));
      bytes.append(piece, stream.gcount());
    }
  };
  read_up_to(kHeaderSize);
  read_up_to(stated_size(content, bytes));
  return bytes;
}

}  // namespace orkcca::detail
