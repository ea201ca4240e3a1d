#include "core/solvers/random_stream.h"

namespace warpfit {

void RandomStream::restock()
{
    if (m_made % 256 == 0)
        make<4>();
    else
        make<stock>();
}

} // namespace warpfit
