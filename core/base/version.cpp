#include "core/base/version.h"

namespace warpfit {

std::string version()
{
    return WARPFIT_VERSION;
}

} // namespace warpfit
