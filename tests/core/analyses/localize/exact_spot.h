#pragma once

// The spot model once more, in double and pixel by pixel, with numerical derivatives: it shares nothing with the
// kernels.

#include <string>
#include <vector>

namespace warpfit::test {

struct ExactSpot {
    std::string model; ///< astigmatism is σ₀ 1.3 px, γ 200 nm, depth 400 nm; the fixed width is 1.3 px
    int width = 11;
    int height = 11;
    double excessNoise = 1;

    struct Optimum {
        std::vector<double> value; ///< x, y, photons, background, then the model's own
        std::vector<double> error;
        double deviance = 0;
        double chi2 = 0;
    };

    /// The expected photons of each pixel.
    [[nodiscard]] std::vector<double> expected(const std::vector<double>& theta) const;
    /// Many small steps uphill from `start`. `variance` is the read noise's, for each pixel.
    [[nodiscard]] Optimum maximise(const std::vector<double>& photons, const std::vector<double>& variance,
                                   std::vector<double> start) const;
};

} // namespace warpfit::test
