#include "tests/gpu/kernels/gpu_test_base.h"

namespace warpfit::test {
namespace {

class SpectraTest : public GpuTestBase {
    Q_OBJECT

private Q_SLOTS:
    /// A cosine of k cycles has only its kth term, which is half its length.
    void cufftTransformsOnTheCard()
    {
        ModuleRuntime gpus(gpuModulePath());
        const std::unique_ptr<Engine> engine = gpus.open(0, 1);
        const auto kernels = gpus.kernels(&gpu::Module::makeSignalKernels, dsp::cpuSignalKernels)(engine->slot(0));
        Numbers y(3 * dsp::shortestGpuSpectrum);
        for (std::size_t i = 0; i < y.size(); ++i)
            y[i] = std::cos(2 * pi * 7 * static_cast<double>(i) / static_cast<double>(y.size()));
        const std::vector<std::complex<double>> terms = kernels->fourier(y);
        if (terms.empty())
            SKIP_VISIBLY("for want of cuFFT");
        QCOMPARE(terms.size(), y.size() / 2 + 1);
        for (std::size_t k = 0; k < terms.size(); ++k)
            VERIFY_NEAR(std::abs(terms[k] - (k == 7 ? 0.5 * static_cast<double>(y.size()) : 0)), 0, 1e-8);

        const Workspace space(makeWorkbench());
        const std::string job =
            concat("{analysis: transform, ", writeDecays(space, 45, 32'768, freshSeed()), ", steps: [fft]}");
        const auto spectra = [&](const char* device) {
            return space.run(job, {device}).longArrays.at("curves/y").values->all();
        };
        VERIFY_NEAR(largestShareOfRange(spectra(onGpu), spectra(onCpu)), 0, 1e-6); // a float's last digit
    }
};

WARPFIT_TEST(SpectraTest);

} // namespace
} // namespace warpfit::test

#include "spectra_test.moc"
