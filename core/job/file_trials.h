#pragma once

namespace warpfit {

/// Every `main` calls this first. A damaged file can crash HDF5 or FreeXL, so a second process of the same program
/// tries each such file before the first one opens it. In that process this does not return.
void serveFileTrialsIfAsked(int argc, char** argv);

} // namespace warpfit
