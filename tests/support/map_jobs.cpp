#include "tests/support/map_jobs.h"

#include "core/base/text.h"
#include "core/io/files/hdf5.h"
#include "core/io/images/npy.h"
#include "tests/support/testing.h"

namespace warpfit::test {
namespace {

std::size_t rowNamed(const Result& result, const std::string& name, int nth)
{
    for (std::size_t row = 0; row < result.table.rowCount(); ++row) {
        if (result.table.column("name").text(row) == name && nth-- == 0)
            return row;
    }
    throw std::out_of_range("no row " + name);
}

} // namespace

double named(const Result& result, const std::string& name, const char* column, int nth)
{
    return result.table.column(column).number(rowNamed(result, name, nth));
}

std::string flagsOf(const Result& result, const std::string& name, int nth)
{
    return result.table.column("flags").text(rowNamed(result, name, nth));
}

std::string referenceFlowJob(const std::string& file)
{
    return concat("{analysis: xpcs, input: '", (dataFolder() / "xpcs" / file).string(),
                  "', model: laminar_flow, shear_form: homodyne, q: 0.0054, gap: 2.0e6, dt: 1.0, frames: [5, 68], "
                  "bad_frames: [], angles: [[-70, 100], [130, -170]], "
                  "parameters: {D0: {start: 4000, min: 100, max: 1.0e5}}}");
}

std::string jobOnMaps(const Workspace& space, const xpcs::SimulatedMaps& maps, int filter)
{
    xpcs::writeApsFile(space.path("maps.hdf"), maps.file(), filter);
    return concat(
        "{analysis: xpcs, input: maps.hdf, gap: 2e6, model: ", maps.experiment.isFlow ? "laminar_flow" : "static",
        ", shear_form: ", maps.experiment.isHomodyneForm ? "homodyne}" : "sinc2}");
}

Numbers wholeMap(const xpcs::SimulatedMaps& maps, int map)
{
    const int frames = maps.experiment.frames;
    Numbers values(square<std::size_t>(frames));
    maps.file().open(map)({0, frames}, {0, frames}, values.data());
    return values;
}

std::string jobOnMap(const Workspace& space, const Numbers& values, const xpcs::Experiment& experiment)
{
    writeNpy(space.path("map.npy"), {1, experiment.frames, experiment.frames, SampleType::F64},
             std::as_bytes(std::span(values)));
    return concat("{analysis: xpcs, input: map.npy, model: static, q: ", experiment.bins.front().q,
                  ", dt: ", experiment.dt, "}");
}

Numbers storedNumbers(const std::filesystem::path& file, const std::string& name)
{
    const h5::Handle opened = h5::openFile(file);
    if (!h5::exists(opened, name))
        return {};
    const h5::Handle dataset = h5::open(opened, name);
    Numbers values(H5Sget_simple_extent_npoints(h5::Handle(H5Dget_space(dataset))));
    h5::checked(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    return values;
}

xpcs::SimulatedMaps staticMap(int frames, double noise)
{
    return {.experiment = {.dt = 1, .frames = frames, .bins = {{0.0054, 0}}},
            .truth = {20'000, -0.5, 1000},
            .noise = noise};
}

} // namespace warpfit::test
