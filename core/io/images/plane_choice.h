#pragma once

// Makes one movie of files that may hold several channels, positions or slices.

#include "core/io/images/image_file.h"

namespace warpfit {

/// Each number counts from 0: by rising number, or for names in the order of acquisition.
struct PlaneChoice {
    std::optional<int> channel;
    std::optional<int> position;
    std::optional<int> slice;
    bool pagesAsFrames = false;
    bool joinsStacks = false; ///< z-stacks in several files follow each other, as in a calibration, and are not times
};

/// Consecutive frames of a movie that are consecutive images of one file.
struct FileRun {
    std::size_t file = 0;
    IndexRange images;
};

struct MovieFiles {
    std::vector<std::unique_ptr<ImageFile>> files;
    bool isSplit = false;      ///< one writer split the movie into these files, and so their times give their order
    std::vector<FileRun> runs; ///< the frames in order; empty if the files simply follow each other
};

/// The files that hold chosen images, each with only those, in order of time. Throws InputError if the files lack what
/// is chosen, or if the choice leaves planes that must not be mixed.
[[nodiscard]] MovieFiles withChosenPlanes(MovieFiles movie, const PlaneChoice& choice);

struct MovieAxes {
    std::int64_t channels = 1;
    std::int64_t positions = 1;
    std::int64_t slices = 1;
    PlaneChoice firstChoice; ///< of the first image's movie, with only the keys that are needed
};

/// If a file's planes cannot be told, the choice is `pagesAsFrames`.
[[nodiscard]] MovieAxes axesOf(const MovieFiles& movie);

} // namespace warpfit
