#include "core/analyses/localize/settings/task_specs.h"

#include "core/analyses/localize/settings/kernel_options.h"
#include "core/base/text.h"

namespace warpfit::localize {
namespace {

void checkAstigmatism(const Settings& settings)
{
    if (settings.has("psf.calibration") && settings.has("psf.astigmatism"))
        settings.fail("psf.calibration", "and psf.astigmatism are two forms of one thing. Give only one.");
    if (settings.text("psf.model") == "spline" && !settings.has("psf.calibration"))
        settings.fail("psf.calibration",
                      "is missing. The spline model needs the psf.h5 of a job with task calibrate_z.");
    if (settings.text("psf.model") != "astigmatic" || settings.has("psf.calibration"))
        return;
    for (const char* name : {"sigma_x_nm", "sigma_y_nm", "gamma_nm", "depth_nm"}) {
        if (const std::string key = concat("psf.astigmatism.", name); !settings.has(key))
            settings.fail(key, concat("is missing. It must be ", settings.schema().find(key)->expectation(),
                                      ", unless psf.calibration names a file."));
    }
}

constexpr std::array fittingSections{"data", "camera", "psf", "detect", "fit"};

std::vector<std::string> fittingKeysOf(const Settings& settings)
{
    std::vector<std::string> keys;
    for (const Setting* setting : settings.schema().settings()) {
        const std::string& key = setting->key;
        const bool isFitting = std::ranges::count(fittingSections, key.substr(0, key.find('.'))) > 0;
        if (isFitting && settings.has(key) && key != "camera.pixel_size_nm" && key != "data.separate" &&
            inlineYaml(settings.value(key)) != setting->defaultValue)
            keys.push_back(key);
    }
    return keys;
}

MergedJob withEarlierFit(const Settings& settings, const Node& earlier)
{
    Node job = settings.resolved();
    std::vector<std::string> ignored;
    for (const char* section : fittingSections) {
        for (const Setting* setting : settings.schema().settings()) {
            const Node* was = earlier.find(setting->key);
            if (setting->key.starts_with(concat(section, ".")) && settings.has(setting->key) &&
                (!was || !sameContent(*was, *job.find(setting->key))))
                ignored.push_back(setting->key);
        }
        job.remove(section);
        if (const Node* was = earlier.find(section))
            job.set(section, *was);
    }
    return {blockYaml(Settings(std::move(job), settings.schema(), {}).resolved()), std::move(ignored)};
}

} // namespace

TaskKind taskKindOf(const Settings& settings)
{
    return settings.choice<TaskKind>("task");
}

SpotFitSpec spotFitSpecOf(const Settings& settings)
{
    SpotFitSpec spec{spotSpecOf(settings), postprocessSpecOf(settings), settings.flag("data.separate"),
                     fittingKeysOf(settings), std::bind_front(withEarlierFit, settings)};
    checkAstigmatism(settings);
    // Widths are judged in pixels, whose size the data may give.
    if (spec.spots.camera.pixelNm && !spec.spots.psf.calibration)
        checkWidthsAndBounds(spec.spots);
    return spec;
}

ZCalibrationSpec zCalibrationSpecOf(const Settings& settings)
{
    ZCalibrationSpec spec{.spots = spotSpecOf(settings),
                          .stepNm = settings.number("beads.step_nm"),
                          .framesPerStep = settings.number("beads.frames_per_step"),
                          .rangeNm = settings.located("beads.range_nm", settings.number("beads.range_nm"))};
    if (spec.stepNm == 0)
        settings.fail("beads.step_nm", "is 0, but the slices must differ in z.");
    return spec;
}

std::string jobInDepth(std::string_view calibrationJob, const std::vector<std::filesystem::path>& movies,
                       PsfModel model, const std::filesystem::path& calibration)
{
    Node inputs = Node::list({});
    for (const std::filesystem::path& movie : movies)
        inputs.items.push_back(Node::string(movie));
    Node job;
    job.set("analysis", Node::plain("localize"));
    job.set("input", inputs.items.size() == 1 ? inputs.items.front() : inputs);
    const Node earlier = parseYaml(calibrationJob, "job");
    if (const Node* camera = earlier.find("camera"))
        job.set("camera", *camera);
    job.set("psf.model", Node::plain(std::string(nameOf(model))));
    job.set("psf.calibration", Node::string(calibration));
    return blockYaml(job);
}

CameraCalibrationSpec cameraCalibrationSpecOf(const Settings& settings)
{
    SpotSpec spots = spotSpecOf(settings);
    spots.images.planes.joinsStacks = true; // the camera's response does not depend on the focus
    return {spots.images, settings.has("lit") ? std::optional(settings.inputs("lit")) : std::nullopt,
            spots.camera.saturationAdu};
}

} // namespace warpfit::localize
