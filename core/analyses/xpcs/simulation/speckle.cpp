#include "core/analyses/xpcs/simulation/speckle.h"

#include "core/analyses/xpcs/correlate/maps_writer.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>

// Speckle from first principles (Goodman, Speckle Phenomena in Optics, 2007). The field of many scatterers is a complex
// normal process, which is drawn through the Cholesky factor of its correlation matrix. A pixel's intensity is the mean
// of the squared modulus over its modes, and its count is a Poisson draw. No model of a map or of its noise enters.

namespace warpfit::xpcs {

std::uint16_t photonCount(double mean, RandomStream& random)
{
    // A large mean is taken in parts, each by inversion.
    const auto parts = static_cast<int>(mean / 100) + 1;
    const double each = mean / parts;
    int count = 0;
    for (int part = 0; part < parts; ++part) {
        double chance = std::exp(-each);
        double left = random.uniform() - chance;
        for (int own = 1; left > 0 && chance > 0; ++own, ++count) {
            chance *= each / own;
            left -= chance;
        }
    }
    return static_cast<std::uint16_t>(std::min(count, 65'000));
}

std::vector<std::uint16_t> Speckle::counts(RandomStream& random) const
{
    const Eigen::MatrixXd correlation =
        Eigen::MatrixXd::NullaryExpr(frames, frames, [this](Eigen::Index i, Eigen::Index j) {
            return i == j ? 1 + 1e-9 : field(static_cast<int>(std::min(i, j)), static_cast<int>(std::max(i, j)));
        });
    const Eigen::MatrixXd exact = correlation.llt().matrixL();
    const Eigen::MatrixXf root =
        (exact.array().abs() > 1e-12).select(exact, 0).cast<float>(); // denormal numbers are slow
    Eigen::ArrayXXf intensity = Eigen::ArrayXXf::Zero(frames, pixels);
    Eigen::MatrixXd normals(frames, pixels);
    for (int part = 0; part < 2 * modes; ++part) {
        random.fillNormal(normals.data(), static_cast<int>(normals.size()));
        intensity += (root.triangularView<Eigen::Lower>() * normals.cast<float>()).array().square();
    }
    std::vector<std::uint16_t> all(intensity.size());
    for (std::size_t i = 0; i < all.size(); ++i)
        all[i] = photonCount(
            photons * intensity(static_cast<Eigen::Index>(i / pixels), static_cast<Eigen::Index>(i % pixels)) /
                (2 * modes),
            random);
    return all;
}

QMap concentricRings(int side, const Numbers& qs, int statics)
{
    std::vector<int> order(square<std::size_t>(side));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [side](int pixel) {
        return square(2 * (pixel % side) - side + 1) + square(2 * (pixel / side) - side + 1);
    });
    std::vector<Bin> bins(qs.size());
    std::ranges::transform(qs, bins.begin(), [](double q) { return Bin{q, 0}; });
    QMap qmap{side, side, std::vector<std::uint32_t>(order.size()), std::vector<std::uint32_t>(order.size()),
              Partition::of(bins)};
    for (std::size_t place = 0; place < order.size(); ++place) {
        const auto fine = static_cast<std::uint32_t>(place * qs.size() * statics / order.size());
        qmap.staticBins[order[place]] = fine + 1;
        qmap.dynamicBins[order[place]] = fine / statics + 1;
    }
    return qmap;
}

void writeBrownianFrames(const std::filesystem::path& path, const QMap& qmap, int frames, double spreadPerFrame)
{
    const Numbers& qs = qmap.partition.firstAxis;
    const std::size_t framePixels = qmap.dynamicBins.size();
    std::vector<std::uint16_t> movie(frames * framePixels);
    for (std::uint32_t ring = 0; ring < qs.size(); ++ring) {
        const double rate = square(qs[ring]) * spreadPerFrame / 2;
        const Speckle speckle{.field = [rate](int first, int second) { return std::exp(-rate * (second - first)); },
                              .frames = frames,
                              .pixels = static_cast<int>(std::ranges::count(qmap.dynamicBins, ring + 1)),
                              .modes = 2,
                              .photons = 4 * qs.front() / qs[ring]};
        RandomStream random(1, ring, 0);
        const std::vector<std::uint16_t> counts = speckle.counts(random);
        for (std::size_t i = 0, next = 0; i < movie.size(); ++i) {
            if (qmap.dynamicBins[i % framePixels] == ring + 1)
                movie[i] = counts[next++];
        }
    }
    PendingFile file(path);
    h5::writeFile(file, [&](hid_t root) {
        const std::vector<hsize_t> shape{static_cast<hsize_t>(frames), static_cast<hsize_t>(qmap.height),
                                         static_cast<hsize_t>(qmap.width)};
        h5::checked(H5Dwrite(createDataset(root, "/entry/data/data", H5T_NATIVE_UINT16, shape), H5T_NATIVE_UINT16,
                             H5S_ALL, H5S_ALL, H5P_DEFAULT, movie.data()));
    });
    file.publish();
}

void writeQMapFile(const std::filesystem::path& path, const QMap& qmap)
{
    PendingFile file(path);
    h5::writeFile(file, [&qmap](hid_t root) { writeQMap(root, "/qmap", qmap); });
    file.publish();
}

} // namespace warpfit::xpcs
