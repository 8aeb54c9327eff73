// Bowyer and Watson's algorithm: a new point removes the cells whose spheres hold it, and is joined
// to the faces of the hole. Random points need no exact arithmetic.
#include "bench/generators/delaunay.h"

#include <algorithm>
#include <array>

namespace spargo::bench {
namespace {

template <int kSize>
using Square = std::array<std::array<double, kSize>, kSize>;

template <int kSize>
double determinant(const Square<kSize>& m) {
  if constexpr (kSize == 1) {
    return m[0][0];
  } else {
    double sum = 0;
#pragma unroll
    for (int left = 0; left < kSize; ++left) {
      Square<kSize - 1> minor;
      for (int row = 0; row < kSize - 1; ++row)
        std::copy_n(m[row + (row >= left)].begin() + 1, kSize - 1, minor[row].begin());
      sum += (left % 2 == 0 ? m[left][0] : -m[left][0]) * determinant<kSize - 1>(minor);
    }
    return sum;
  }
}

template <int kDimensions>
class Mesh {
  static constexpr int kCorners = kDimensions + 1;
  using Point = std::array<double, kDimensions>;

  /// Its corners turn the positive way. Neighbour i lies opposite corner i.
  struct Cell {
    std::array<std::int32_t, kCorners> corners, neighbours;
    bool isRemoved = false;
  };

public:
  explicit Mesh(std::int32_t count) : count_(count), points_(randomPoints(count)) {
    constexpr double kFar = 1e3;
    Cell outer;
    outer.neighbours.fill(-1);
    for (int corner = 0; corner < kCorners; ++corner) {
      Point& point = points_.emplace_back();
      for (int d = 0; d < kDimensions; ++d)
        point[d] = d + 1 == corner ? kCorners * kFar : -kFar;
      outer.corners[corner] = count + corner;
    }
    cells_.push_back(outer);
    // Coarse rounds first keep the holes small, and the curve keeps the walks short.
    for (std::int32_t step = 1 << 30; step > 0; step /= 4)
      for (std::int64_t point = step; point <= count; point += step)
        if (point / step % 4 != 0)
          insert(static_cast<std::int32_t>(point - 1));
  }

  std::vector<Edge> edges() const {
    std::vector<Edge> all;
    for (const Cell& cell : cells_)
      for (const std::int32_t from : cell.corners)
        for (const std::int32_t to : cell.corners)
          if (!cell.isRemoved && from < to && to < count_)
            all.emplace_back(from, to);
    return all;
  }

private:
  static std::vector<Point> randomPoints(std::int32_t count) {
    constexpr int kBits = 60 / kDimensions;
    std::vector<std::uint64_t> places(count);
    for (std::int32_t i = 0; i < count; ++i)
      places[i] = randomBits(i) >> 4;
    std::ranges::sort(places);
    std::vector<Point> points(count);
    for (std::int32_t i = 0; i < count; ++i)
      for (int d = 0; d < kDimensions; ++d) {
        double& coordinate = points[i][d] = randomFraction(places[i] + d);
        for (int bit = 0; bit < kBits; ++bit)
          coordinate = (coordinate + (places[i] >> (bit * kDimensions + d) & 1)) / 2;
      }
    return points;
  }

  double volume(const std::array<std::int32_t, kCorners>& corners) const {
    Square<kDimensions> sides;
    for (int side = 0; side < kDimensions; ++side)
      for (int d = 0; d < kDimensions; ++d)
        sides[side][d] = points_[corners[side + 1]][d] - points_[corners[0]][d];
    return determinant<kDimensions>(sides);
  }

  bool sphereHolds(const Cell& cell, std::int32_t point) const {
    Square<kCorners> lifted{};
    for (int corner = 0; corner < kCorners; ++corner)
      for (int d = 0; d < kDimensions; ++d) {
        const double offset = points_[cell.corners[corner]][d] - points_[point][d];
        lifted[corner][0] += offset * offset;
        lifted[corner][d + 1] = offset;
      }
    return determinant<kCorners>(lifted) > 0;
  }

  std::int32_t cellAround(std::int32_t point) const {
    std::int32_t at = latest_;
    for (int corner = 0; corner < kCorners;) {
      auto corners = cells_[at].corners;
      corners[corner] = point;
      if (volume(corners) < 0)
        at = cells_[at].neighbours[std::exchange(corner, 0)];
      else
        ++corner;
    }
    return at;
  }

  void insert(std::int32_t point) {
    hole_ = {cellAround(point)};
    cells_[hole_[0]].isRemoved = true;
    for (std::size_t next = 0; next < hole_.size(); ++next)
      for (const std::int32_t other : cells_[hole_[next]].neighbours)
        if (other >= 0 && !cells_[other].isRemoved && sphereHolds(cells_[other], point)) {
          cells_[other].isRemoved = true;
          hole_.push_back(other);
        }
    for (const std::int32_t removed : hole_)
      for (int corner = 0; corner < kCorners; ++corner)
        if (const std::int32_t other = cells_[removed].neighbours[corner];
            other < 0 || !cells_[other].isRemoved)
          join(removed, corner, point);
    free_.insert(free_.end(), hole_.begin(), hole_.end());
  }

  /// Makes the cell between the point and a face of the hole.
  void join(std::int32_t removed, int apex, std::int32_t point) {
    if (free_.empty()) {
      free_.push_back(static_cast<std::int32_t>(cells_.size()));
      cells_.emplace_back();
    }
    latest_ = free_.back();
    free_.pop_back();
    Cell& cell = cells_[latest_] = cells_[removed];
    cell.isRemoved = false;
    cell.corners[apex] = point;
    if (const std::int32_t outside = cell.neighbours[apex]; outside >= 0)
      std::ranges::replace(cells_[outside].neighbours, removed, latest_);
    for (int corner = 0; corner < kCorners; ++corner)
      if (corner != apex)
        pairFace(cell, corner, apex);
  }

  /// Two new cells share the face opposite `corner`. Its corners but the new point name it.
  void pairFace(Cell& cell, int corner, int apex) {
    Edge name{INT32_MAX, 0};
    for (int other = 0; other < kCorners; ++other)
      if (other != corner && other != apex)
        name = {std::min(name.first, cell.corners[other]),
                std::max(name.second, cell.corners[other])};
    const auto partner = std::ranges::find(unpaired_, name, &Face::name);
    if (partner == unpaired_.end())
      return unpaired_.push_back({name, latest_, corner});
    cell.neighbours[corner] = partner->cell;
    cells_[partner->cell].neighbours[partner->corner] = latest_;
    *partner = unpaired_.back();
    unpaired_.pop_back();
  }

  struct Face {
    Edge name;
    std::int32_t cell, corner;
  };

  std::int32_t count_, latest_ = 0;
  std::vector<Point> points_;
  std::vector<Cell> cells_;
  std::vector<std::int32_t> hole_, free_;
  std::vector<Face> unpaired_;
};

}  // namespace

std::vector<Edge> delaunayEdges(int dimensions, std::int32_t points) {
  return dimensions == 2 ? Mesh<2>(points).edges() : Mesh<3>(points).edges();
}

}  // namespace spargo::bench
