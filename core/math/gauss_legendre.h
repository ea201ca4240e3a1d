#pragma once

// Gauss-Legendre quadrature on [0, 1]: ∫f ≈ Σ wᵢ·f(xᵢ). A rule of n points is exact for polynomials of degree up to 2n
// − 1. The nodes are the roots of the Legendre polynomial Pₙ, mapped from [−1, 1], and the weights sum to 1. Each table
// holds the 8-point rule followed by the 12-point rule.

#include "core/math/lanes.h"

namespace warpfit {

/// Calls `visit(node, weight)` for each point of the Gauss-Legendre rule on [0, 1], from left to right.
template <int points, class Visit>
WARPFIT_HOST_DEVICE void forEachGaussNode(Visit visit)
{
    static_assert(points == 8 || points == 12);
    static constexpr float nodes[] = {0.0198550718F, 0.101666761F, 0.237233795F, 0.408282679F,   0.591717321F,
                                      0.762766205F,  0.898333239F, 0.980144928F, 0.00921968288F, 0.0479413718F,
                                      0.115048663F,  0.206341023F, 0.316084251F, 0.437383296F,   0.562616704F,
                                      0.683915749F,  0.793658977F, 0.884951337F, 0.952058628F,   0.990780317F};
    static constexpr float weights[] = {0.0506142681F, 0.111190517F, 0.156853323F,  0.181341892F,  0.181341892F,
                                        0.156853323F,  0.111190517F, 0.0506142681F, 0.0235876682F, 0.053469663F,
                                        0.0800391643F, 0.101583713F, 0.116746268F,  0.124573523F,  0.124573523F,
                                        0.116746268F,  0.101583713F, 0.0800391643F, 0.053469663F,  0.0235876682F};
    constexpr int first = points == 8 ? 0 : 8;
    for (int i = first; i < first + points; ++i)
        visit(nodes[i], weights[i]);
}

} // namespace warpfit
