#include "core/analyses/localize/simulation/simulated_calibration.h"

#include "core/analyses/localize/simulation/scenes.h"

namespace warpfit::localize {

ZCalibration simulatedCalibration(const Optics& optics, const std::stop_token& stop)
{
    const SimulatedImages stack = beadStack(optics, stop);
    ZCalibrationSpec spec =
        zCalibrationSpecOf(localizeSettings("{task: calibrate_z, beads: {step_nm: 10}, camera: {pixel_size_nm: 100, "
                                            "offset_adu: 0, electrons_per_adu: 1}}"));
    const auto length = [](std::int64_t count) { return static_cast<std::uint64_t>(count); };
    const ArrayView view{stack.samples,
                         stack.shape.type,
                         {length(stack.shape.count), length(stack.shape.height), length(stack.shape.width)}};
    spec.spots.images.input.names = {{Input("beads", view)}};
    return calibrateZ(spec, {cpuSpotKernels}, CpuRun(Performance::automatic(), stop).context());
}

} // namespace warpfit::localize
