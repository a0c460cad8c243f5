/// \file
/// `Tensor`: memory seen through a layout. docs/layouts.md is the guide.
#pragma once

#include <tenon/device/swizzle.hpp>
#include <tenon/device/tensor_edges.hpp>
#include <tenon/device/tensor_partition.hpp>
#include <tenon/device/vector_access.hpp>

namespace tenon {

/// A view of global, shared or private memory through a layout. Like a pointer, it is cheap to copy
/// and owns nothing.
///
///     const Tensor matrix{pointer, row_major(rows, columns)};
///
/// Its template arguments are deduced: take a tensor as `auto`. Coordinates are those of `Layout`.
template <typename Pointer, typename LayoutType, typename Edges = detail::NoEdges, i32 Width = 1>
class Tensor {
 public:
  /// The type of the numbers in memory, without `const`.
  using Element = std::remove_cvref_t<decltype(std::declval<Pointer>()[0])>;
  /// What is at one coordinate: an element, or after `vectorize` a `Simd` of them.
  using Value = std::conditional_t<Width == 1, Element, Simd<Element, Width>>;

  /// How many modes it has.
  static constexpr i32 rank = LayoutType::rank;
  /// How many elements are at one coordinate.
  static constexpr i32 width = Width;
  /// Whether it comes from `masked`.
  static constexpr bool is_masked = !std::is_same_v<Edges, detail::NoEdges>;

  /// Views the memory at `data` through `layout`.
  constexpr Tensor(Pointer data, LayoutType layout, Edges edges = {})
      : data_(data), layout_(layout), edges_(edges) {}

  /// Views the memory at `data` through a swizzled layout.
  template <typename T, typename SwizzleType>
  constexpr Tensor(T* data, SwizzledLayout<SwizzleType, LayoutType> layout)
      : data_{data}, layout_(layout.unswizzled) {}

  /// What the layout's offsets count from.
  constexpr Pointer data() const { return data_; }
  /// The layout, whose strides count elements even after `vectorize`.
  constexpr LayoutType layout() const { return layout_; }
  /// The size of one mode: a constant or an `i64`.
  template <i32 Mode>
  constexpr auto extent() const {
    return size(mode<Mode>(layout_));
  }

  /// A reference to an element.
  template <typename... Coordinates>
  constexpr auto& operator()(Coordinates... coordinates) const {
    static_assert(!is_masked && Width == 1,
                  "use load() and store() on a masked or vectorized tensor");
    return *address(coordinates...);
  }

  /// The address of an element, or of a vector's first.
  template <typename... Coordinates>
  constexpr auto* address(Coordinates... coordinates) const {
    return &data_[layout_(coordinates...)];
  }

  /// How many of the `width` elements at a coordinate are inside the edges.
  template <typename... Coordinates>
  constexpr i32 count_inside(Coordinates... coordinates) const {
    if constexpr (!is_masked) {
      return Width;
    } else if constexpr (sizeof...(Coordinates) == rank && (detail::Number<Coordinates> && ...)) {
      return edges_.lanes_at({static_cast<i64>(coordinates)...}, Width);
    } else {
      static_assert(sizeof...(Coordinates) == 1 && (detail::Number<Coordinates> && ...),
                    "give a masked tensor one integer for each mode, or a single index");
      const auto parts = detail::split_index<i64>(coordinates..., layout_.shape);
      return detail::expand<rank>([&](auto... i) { return count_inside(get<i>(parts)...); });
    }
  }

  /// Reads the value at a coordinate. Elements past an edge read as `otherwise`.
  template <typename... Coordinates>
  constexpr Value load_or(Element otherwise, Coordinates... coordinates) const {
    const i32 count = count_inside(coordinates...);
    if (count == 0) return otherwise;
    if constexpr (Width == 1) {
      return *address(coordinates...);
    } else if constexpr (is_masked) {
      return detail::load_lanes<Width>(address(coordinates...), count, otherwise);
    } else {
      return detail::load_vector<Width>(address(coordinates...));
    }
  }

  /// Reads the value at a coordinate. Elements past an edge read as zero.
  template <typename... Coordinates>
  constexpr Value load(Coordinates... coordinates) const {
    return load_or(Element{}, coordinates...);
  }

  /// Writes the value at a coordinate, apart from any elements past an edge.
  template <typename... Coordinates>
  constexpr void store(const Value& value, Coordinates... coordinates) const {
    static_assert(!std::is_const_v<std::remove_reference_t<decltype(data_[0])>>,
                  "write to a tensor whose elements are not const; a destination comes first");
    const i32 count = count_inside(coordinates...);
    if (count == 0) return;
    if constexpr (Width == 1) {
      *address(coordinates...) = value;
    } else if constexpr (is_masked) {
      detail::store_lanes(address(coordinates...), 1, count, value);
    } else {
      detail::store_vector(address(coordinates...), value);
    }
  }

  /// The same tensor, whose parts remember where it ends. They may then overhang it, and their
  /// vectors may be misaligned. Without this, every division below must be exact.
  constexpr auto masked() const {
    static_assert(!is_masked && Width == 1, "call masked() once, before vectorize()");
    return view(data_, layout_,
                detail::Edges<rank>::around(detail::to_point(detail::extents_of(layout_))));
  }

  /// Cuts the tensor into tiles of `extents`, and gives the one at `position` among them.
  template <typename... Extents, typename... Positions>
  constexpr auto tile(Tuple<Extents...> extents, Tuple<Positions...> position) const {
    constexpr bool complete = sizeof...(Extents) == rank && sizeof...(Positions) == rank;
    static_assert(complete, "give tile() one extent and one position for each mode of the tensor");
    static_assert(may_cut<Tuple<Extents...>>,
                  "choose tile extents that divide the tensor's, or call masked() first");
    const auto point = detail::to_point(position);
    const Pointer start =
        data_ + detail::offset_at(detail::across_runs(layout_, extents), point, Modes{});
    if constexpr (is_masked) {
      using Index = detail::TileIndex<Extents...>;
      return view(start, detail::within_runs(layout_, extents),
                  edges_.template of_tile<Index>(point, detail::to_point(extents)));
    } else {
      return view(start, detail::within_runs(layout_, extents), edges_);
    }
  }

  /// `tile` with constant extents, as in `tile<64, 8>(row, column)`.
  template <i64... Extents, detail::Number... Positions>
  constexpr auto tile(Positions... position) const {
    return tile(tuple(constant<Extents>...), tuple(position...));
  }

  /// One thread's share. `threads` maps a coordinate to a thread's number, and is repeated across
  /// the tensor: under `row_major<8, 32>()`, thread 33 gets rows 1, 9... of columns 1, 33...
  /// Thread numbers wrap at the size of `threads`.
  template <typename Threads>
  constexpr auto distribute(Threads threads, i32 thread) const {
    static_assert(Threads::rank == rank, "give the layout of threads the tensor's rank");
    static_assert(detail::is_constant_permutation<Threads>(),
                  "use a constant layout that holds each thread once, such as row_major<8, 32>()");
    static_assert(
        may_cut<decltype(detail::extents_of(threads))>,
        "choose a layout of threads whose extents divide the tensor's, or call masked() first");
    const auto counts = detail::extents_of(threads);
    const auto place = detail::place_of_thread(thread, threads, Modes{});
    Edges edges = edges_;
    if constexpr (is_masked) edges.keep_every(place, detail::to_point(counts));
    const auto offset = detail::offset_at(detail::within_runs(layout_, counts), place, Modes{});
    return view(data_ + offset, detail::across_runs(layout_, counts), edges);
  }

  /// Groups the elements of one contiguous mode into vectors: `vectorize<1, 4>()` turns 8 x 64
  /// numbers into 8 x 16 `Simd`s of 4. Unless the tensor is masked, each vector's address must be a
  /// multiple of its size, or of 16 bytes.
  template <i32... Widths>
  constexpr auto vectorize() const {
    constexpr i32 lanes = (Widths * ... * 1);
    static_assert(sizeof...(Widths) == rank,
                  "give vectorize() one width for each mode of the tensor");
    static_assert(Width == 1 && (((Widths != 1) + ... + 0) <= 1),
                  "vectorize once, along one mode: make the other widths 1");
    static_assert(may_cut<Tuple<Constant<Widths>...>>,
                  "choose a vector width that divides the extent, or call masked() first");
    static_assert(
        detail::keeps_vectors<Pointer, lanes>,
        "make the vector no wider than the 2^Base elements that the swizzle keeps together");
    constexpr Tuple<Constant<Widths>...> widths{};
    using Lanes = decltype(detail::within_runs(layout_, widths));
    static_assert(detail::is_contiguous<decltype(Lanes::shape), decltype(Lanes::stride)>,
                  "vectorize along a mode whose stride is the constant 1");
    const auto vectors = detail::across_runs(layout_, widths);
    static_assert(
        is_masked || detail::may_align<lanes, decltype(vectors.shape), decltype(vectors.stride)>,
        "make the other strides multiples of the vector width, or call masked() first");
    Edges edges = edges_;
    if constexpr (is_masked) edges.group_lanes({Widths...});
    return view<lanes>(data_, vectors, edges);
  }

  /// Fixes one mode at `coordinate`, leaving a tensor of the others: `slice<0>(i)` is row `i`.
  template <i32 Mode>
  constexpr auto slice(i64 coordinate) const {
    static_assert(rank > 1, "read the elements of a tensor of one mode with () or load()");
    static_assert(!is_masked || Width == 1, "slice a masked tensor before vectorize()");
    const Pointer start = data_ + mode<Mode>(layout_)(coordinate);
    const auto rest = detail::expand<rank - 1>(
        [&](auto... i) { return nest(mode<(i < Mode ? i : i + 1)>(layout_)...); });
    if constexpr (is_masked) {
      return view(start, rest, edges_.without(Mode, coordinate));
    } else {
      return view(start, rest, edges_);
    }
  }

  /// The same elements, with the order of the modes reversed.
  constexpr auto transposed() const {
    return detail::expand<rank>([&](auto... i) {
      Edges edges = edges_;
      if constexpr (is_masked) ((edges.along[i] = edges_.along[rank - 1 - i]), ...);
      return view(data_, nest(mode<rank - 1 - i>(layout_)...), edges);
    });
  }

 private:
  using Modes = std::make_integer_sequence<i32, rank>;

  template <typename Counts>
  static constexpr bool may_cut =
      is_masked || detail::may_divide_all<decltype(detail::extents_of(LayoutType{})), Counts>;

  template <i32 NewWidth = Width, typename NewLayout, typename NewEdges>
  static constexpr Tensor<Pointer, NewLayout, NewEdges, NewWidth> view(Pointer data,
                                                                       NewLayout layout,
                                                                       NewEdges edges) {
    return {data, layout, edges};
  }

  Pointer data_;
  [[no_unique_address]] LayoutType layout_;
  [[no_unique_address]] Edges edges_;
};

template <typename T, typename Shape, typename Stride>
Tensor(T*, Layout<Shape, Stride>) -> Tensor<T*, Layout<Shape, Stride>>;
template <typename T, typename SwizzleType, typename LayoutType>
Tensor(T*, SwizzledLayout<SwizzleType, LayoutType>)
    -> Tensor<detail::SwizzledPointer<T, SwizzleType>, LayoutType>;

/// An array that holds the elements of a constant layout, which may be swizzled. As a local
/// variable it lives in registers, provided that its coordinates are constants once loops are
/// unrolled.
///
///     TN_SHARED ArrayTensor<f32, row_major<64, 8>()> tile;  // Uninitialised.
///     ArrayTensor<f32, row_major<4, 4>()> sums{};           // Zeros.
template <typename T, auto ArrayLayout>
struct ArrayTensor {
  static_assert(is_static<decltype(ArrayLayout)>,
                "give ArrayTensor a layout of constants, such as row_major<8, 8>()");

  /// The storage.
  alignas(T) alignas(target::simd_bytes > 16 ? target::simd_bytes
                                             : 16) T elements[cosize(ArrayLayout)];

  /// A tensor of the elements.
  constexpr auto view() { return Tensor{+elements, ArrayLayout}; }
  /// A read-only tensor of the elements.
  constexpr auto view() const { return Tensor{+elements, ArrayLayout}; }

  /// A reference to an element.
  template <typename... Coordinates>
  constexpr T& operator()(Coordinates... coordinates) {
    return elements[ArrayLayout(coordinates...)];
  }
  /// A read-only reference to an element.
  template <typename... Coordinates>
  constexpr const T& operator()(Coordinates... coordinates) const {
    return elements[ArrayLayout(coordinates...)];
  }
};

namespace detail {

template <typename T>
inline constexpr bool is_tensor = false;
template <typename Pointer, typename LayoutType, typename Edges, i32 Width>
inline constexpr bool is_tensor<Tensor<Pointer, LayoutType, Edges, Width>> = true;

/// A `Tensor`, or what has a `view()` of one.
template <typename T>
concept Viewable = is_tensor<std::remove_cvref_t<T>> ||
                   requires(T tensor) { requires is_tensor<decltype(tensor.view())>; };

template <Viewable T>
constexpr auto view_of(T& tensor) {
  if constexpr (is_tensor<std::remove_const_t<T>>) {
    return tensor;
  } else {
    return tensor.view();
  }
}

}  // namespace detail
}  // namespace tenon
