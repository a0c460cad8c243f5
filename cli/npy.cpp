#include "cli/npy.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>

#include "cli/npy_header.hpp"
#include "core/support/files.hpp"
#include "core/support/names.hpp"
#include "core/support/text.hpp"

namespace tenon::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
/// Thousands of times what an array of numbers needs.
constexpr std::uint64_t max_header_bytes = 1 << 20;

class Reader {
 public:
  explicit Reader(const std::string& path) : path_{path}, file_{std::fopen(path.c_str(), "rbe")} {
    if (!file_) unreadable();
  }

  /// Fewer than `count` only at the end. Memory grows with what arrives, not with `count`.
  std::string up_to(std::uint64_t count, std::string bytes = {}) {
    while (bytes.size() < count && std::feof(file_.get()) == 0) {
      const std::size_t filled = bytes.size();
      const std::size_t step = std::min<std::uint64_t>(count - filled, 1 << 20);
      bytes.resize(filled + step);
      bytes.resize(filled + std::fread(&bytes[filled], 1, step, file_.get()));
      if (std::ferror(file_.get()) != 0) unreadable();
    }
    return bytes;
  }

  std::string exactly(std::uint64_t count, std::string_view part) {
    const auto require = [&](std::uint64_t present) {
      if (present >= count) return;
      fail(TN_ERROR_INVALID_ARGUMENT, "{} is truncated: its {} needs {} bytes, and has {}", path_,
           part, count, present);
    };
    std::string bytes;
    if (const std::optional<std::uint64_t> left = bytes_left()) {
      require(*left);
      bytes.reserve(count);
    }
    bytes = up_to(count, std::move(bytes));
    require(bytes.size());
    return bytes;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  /// Nothing for a pipe.
  std::optional<std::uint64_t> bytes_left() {
    const long here = std::ftell(file_.get());
    if (here < 0 || std::fseek(file_.get(), 0, SEEK_END) != 0) return std::nullopt;
    const long end = std::ftell(file_.get());
    if (std::fseek(file_.get(), here, SEEK_SET) != 0) unreadable();
    return std::max(end - here, 0L);
  }

  [[noreturn]] void unreadable() const {
    fail(TN_ERROR_INVALID_ARGUMENT, "cannot read {}: {}", path_, std::strerror(errno));
  }

  const std::string& path_;
  std::unique_ptr<std::FILE, Close> file_;
};

const char* guess_contents(std::string_view start) {
  if (start.empty()) return "it is empty";
  if (start.starts_with("PK")) return "it is a zip archive, such as a .npz";
  if (start.starts_with("\x1f\x8b")) return "it is compressed with gzip";
  if (start.starts_with('\x80')) return "it is a pickle";
  return "it does not start as one";
}

NpyHeader read_header(Reader& reader, const std::string& path) {
  if (const std::string start = reader.up_to(magic.size()); start != magic) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} is not a .npy file ({}): write each array with numpy.save",
         path, guess_contents(start));
  }
  const std::string version = reader.exactly(2, "version");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} is .npy version {}.{}, and only 1.0 to 3.0 can be read",
         path, static_cast<std::uint8_t>(version[0]), static_cast<std::uint8_t>(version[1]));
  }
  const std::string digits = reader.exactly(version[0] == 1 ? 2 : 4, "header length");
  std::uint64_t length = 0;
  for (std::size_t index = 0; index < digits.size(); ++index) {
    length |= std::uint64_t{static_cast<std::uint8_t>(digits[index])} << (8 * index);
  }
  if (length > max_header_bytes) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} has a damaged header (it claims {}): save it again", path,
         describe_bytes(length));
  }
  return parse_npy_header(reader.exactly(length, "header"), path);
}

void reverse_each_element(Array& array) {
  const auto size = static_cast<std::ptrdiff_t>(dtype_bytes(array.dtype));
  for (auto element = array.bytes.begin(); element != array.bytes.end(); element += size) {
    std::reverse(element, element + size);
  }
}

/// Moves elements from the order in which the first axis is fastest.
void undo_fortran_order(Array& array) {
  struct Counter {
    std::int64_t extent, stride, index;
  };
  const std::size_t size = dtype_bytes(array.dtype);
  std::vector<Counter> counters;
  auto stride = static_cast<std::int64_t>(size);
  for (const std::int64_t extent : array.extents) {
    if (extent > 1) counters.insert(counters.begin(), {extent, stride, 0});
    stride *= extent;
  }
  std::string ordered(array.bytes.size(), '\0');
  std::int64_t from = 0;
  for (std::size_t to = 0; to < ordered.size(); to += size) {
    std::memcpy(&ordered[to], &array.bytes[from], size);
    for (Counter& counter : counters) {
      from += counter.stride;
      if (++counter.index < counter.extent) break;
      from -= counter.stride * counter.extent;
      counter.index = 0;
    }
  }
  array.bytes = std::move(ordered);
}

}  // namespace

Array read_npy(const std::string& path) {
  Reader reader{path};
  const NpyHeader header = read_header(reader, path);
  Array array{header.dtype, header.extents,
              reader.exactly(count_bytes(header.dtype, header.extents, path), "array")};
  if (header.foreign_byte_order) reverse_each_element(array);
  if (header.fortran_order) undo_fortran_order(array);
  if (array.dtype == TN_DTYPE_BOOL) {
    // NumPy takes any other byte as true, while C++ allows only 0 and 1.
    for (char& byte : array.bytes) byte = byte != 0 ? 1 : 0;
  }
  return array;
}

void write_npy(const std::string& path, Array array) {
  if (!numpy_has(array.dtype)) array = convert(std::move(array), TN_DTYPE_F32, path);
  std::string header = format_npy_header(array.dtype, array.extents);
  const bool is_long = header.size() > 65000;
  const std::size_t length_bytes = is_long ? 4 : 2;
  // The header ends in a newline, and is padded so that the elements start at a multiple of 64.
  const std::size_t unpadded = magic.size() + 2 + length_bytes + header.size() + 1;
  header += std::string(-unpadded % 64, ' ') + '\n';

  std::string start{magic};
  start += {is_long ? '\2' : '\1', '\0'};
  for (std::size_t index = 0; index < length_bytes; ++index) {
    start += static_cast<char>(header.size() >> (8 * index));
  }
  write_file(path, array.bytes.insert(0, start + header));
}

}  // namespace tenon::cli
