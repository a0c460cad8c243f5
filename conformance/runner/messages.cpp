#include "conformance/runner/messages.hpp"

#include <algorithm>

#include "core/protocol/archive.hpp"

namespace tenon::conformance {
namespace {

// A frame is the marker, and then the encoded message as an encoded string.
constexpr std::string_view marker = "\1tenon-conform\1";
constexpr std::size_t length_bytes = sizeof(std::uint64_t);

}  // namespace

std::string encode_job(const Job& job) { return protocol::encode(job); }

Job decode_job(std::string_view bytes) { return protocol::decode<Job>(bytes); }

std::string frame(const Message& message) {
  return std::string{marker} + protocol::encode(protocol::encode(message));
}

std::optional<Message> take_message(std::string& received) {
  // Without a marker, only the last few bytes can be the start of one.
  const std::size_t tail = received.size() - std::min(received.size(), marker.size());
  received.erase(0, std::min(received.find(marker), tail));
  if (received.size() < marker.size() + length_bytes) return std::nullopt;

  const std::string_view rest = std::string_view{received}.substr(marker.size());
  const auto length = protocol::decode<std::uint64_t>(rest.substr(0, length_bytes));
  if (rest.size() - length_bytes < length) return std::nullopt;
  auto message = protocol::decode<Message>(rest.substr(length_bytes, length));
  received.erase(0, marker.size() + length_bytes + length);
  return message;
}

}  // namespace tenon::conformance
