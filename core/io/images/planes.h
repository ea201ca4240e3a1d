#pragma once

// What a microscope's file says of its images, in the same form for every format.

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warpfit {

struct CameraMetadata {
    std::optional<double> pixelNm;
    std::string pixelFault; ///< why the size that the file gives cannot be used: "its pixels are 100 × 120 nm"
    std::optional<int> bitDepth;
    std::optional<double> electronsPerAdu;
    std::optional<double> offsetAdu;

    [[nodiscard]] bool mentionsPixelSize() const { return pixelNm || !pixelFault.empty(); }
    /// Sets `pixelNm`, rounded to `digits`, or else `pixelFault`. A height of NaN stands for square pixels.
    void setPixelSize(double widthNm, double heightNm, int digits = 9);
    /// Ignores a depth that no camera has, such as the 0 that stands for an unknown one.
    void setBitDepth(std::optional<std::int64_t> bits);
    /// Takes from `other` whatever this lacks.
    void completeWith(const CameraMetadata& other);
};

/// The nanometres in a unit of length, in any spelling that microscopes use. Nothing for other units.
[[nodiscard]] std::optional<double> nanometresIn(std::string_view unit);

enum class PlaneAxis : std::uint8_t { Time, Slice, Channel, Position };

/// Where one image belongs in an acquisition.
struct Plane {
    /// A number from this one on stands for a name; see PlaneLayout::names.
    static constexpr std::int32_t firstName = 1 << 30;

    std::array<std::int32_t, 4> numbers{};

    /// Marks a page that is no part of the acquisition.
    [[nodiscard]] static Plane none() { return {{std::numeric_limits<std::int32_t>::min()}}; }
    [[nodiscard]] std::int32_t& operator[](PlaneAxis axis) { return numbers[static_cast<std::size_t>(axis)]; }
    [[nodiscard]] std::int32_t operator[](PlaneAxis axis) const { return numbers[static_cast<std::size_t>(axis)]; }
    bool operator==(const Plane&) const = default;
};

/// Larger counts in a file's metadata are taken to be this.
constexpr std::int64_t maxAlongAnAxis = 1'000'000'000;
/// The whole number in a file's text, or `least` if it is smaller or no number.
[[nodiscard]] std::int64_t axisCountIn(std::string_view text, std::int64_t least);

/// One of the nested loops in which planes were stored. Lists of them begin with the innermost.
struct PlaneLoop {
    PlaneAxis axis = PlaneAxis::Time;
    std::int64_t count = 1; ///< at least 1

    bool operator==(const PlaneLoop&) const = default;
};

/// The number of planes in all the loops, but at most 10¹⁵.
[[nodiscard]] std::int64_t planeCount(std::span<const PlaneLoop> loops);
/// The same for the loops over one axis.
[[nodiscard]] std::int64_t countAlong(std::span<const PlaneLoop> loops, PlaneAxis axis);
/// The plane of the image with this number. After the loops' end they repeat at later times, unless they are only over
/// slices, which then go on.
[[nodiscard]] Plane planeAt(std::span<const PlaneLoop> loops, std::int64_t image);
/// Makes times of five or more channels, if there is one time and one slice. Python's tifffile labels a plain movie in
/// that way. Call it only for channels that have no names.
void takeManyChannelsForTimes(std::vector<PlaneLoop>& loops);

/// Which plane each of a file's images is.
struct PlaneLayout {
    std::vector<PlaneLoop> loops;
    bool loopsSpanFiles = false;    ///< they may go on in the next file
    std::vector<Plane> planes;      ///< of each image, where the file lists them; then the loops do not count
    bool isPartOfSet = false;       ///< other files may hold other planes of the same acquisition
    Plane declared;                 ///< how many the acquisition has along each axis, where they are numbered from 0
    std::vector<std::string> names; ///< in the order of acquisition, each with the name of its axis
    std::vector<std::string> channelNames; ///< by number; empty if the file gives none
    bool channelsAreWavelengths = false;   ///< so that a number is the same channel in every file
    bool slicesAreDepths = false;          ///< ImageJ also calls the frames of a plain stack slices
    std::map<std::int32_t, CameraMetadata> cameraAtPosition;
    /// By the position and channel in `planes`, where the camera is not the same for all.
    std::map<std::pair<std::int32_t, std::int32_t>, CameraMetadata> cameraAtPositionAndChannel;
    std::string ambiguity; ///< why the planes cannot be told, as a sentence; empty if they can
};

} // namespace warpfit
