#pragma once

// HDF5 trusts a file's structure, and a damaged one can crash it or send it round in circles. So a second process walks
// through each file before this one opens it.

#include <filesystem>

namespace warpfit::h5 {

/// Throws h5::Error unless the second process can walk through the file. It walks each version of a file once.
void requireSound(const std::filesystem::path& path);

/// Sets HDF5's environment, before any other use of it. In the second process it does not return.
void serveTrialsIfAsked(int argc, char** argv);

} // namespace warpfit::h5
