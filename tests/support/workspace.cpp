#include "tests/support/workspace.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/io/files/pending_file.h"
#include "core/io/images/hdf5_images.h"
#include "core/io/images/npy.h"
#include "tests/support/testing.h"

#include <QDir>

namespace warpfit::test {

namespace fs = std::filesystem;

fs::path Workspace::path(const std::string& name) const
{
    return fs::path(m_folder.path().toStdString()) / name;
}

void Workspace::write(const std::string& name, std::string_view bytes) const
{
    fs::create_directories(path(name).parent_path());
    writeTextFile(path(name), bytes);
}

std::string Workspace::read(const std::string& name) const
{
    return InputFile(path(name)).head(SIZE_MAX);
}

std::string Workspace::list(const std::string& folder) const
{
    QStringList names =
        QDir(path(folder).c_str()).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot, QDir::Name);
    names.removeAll(".warpfit-files");
    return names.join(' ').toStdString();
}

void Workspace::writeImages(const std::string& name, const localize::SimulatedImages& images) const
{
    if (name.ends_with(".h5"))
        writeHdf5Regions(path(name), images.shape, images.samples, images.placements);
    else
        writeNpy(path(name), images.shape, images.samples);
}

void Workspace::writeFloats(const std::string& name, ImageShape shape, const std::vector<float>& values) const
{
    writeNpy(path(name), shape, std::as_bytes(std::span(values)));
}

Result Workspace::run(const std::string& yaml, const std::vector<std::string>& overrides) const
{
    JobText text{yaml, "job.yaml", path("")};
    for (const std::string& assignment : overrides)
        text.overrides.emplace_back(split(assignment, '=').front(), parseValue(split(assignment, '=').back(), "--set"));
    Progress progress;
    return runJob(checkJob(text, workbench), {path("out"), true}, *workbench.gpus, progress, {});
}

std::string Workspace::tableOf(const std::string& yaml, const std::vector<std::string>& overrides) const
{
    run(yaml, overrides);
    return read("out/table.csv");
}

bool Workspace::repeatsTable(const std::string& yaml, const std::vector<std::string>& overrides) const
{
    const std::string last = read("out/table.csv");
    return tableOf(yaml, overrides) == last;
}

std::string warningsOf(const Result& result)
{
    return join(result.summary.at("warnings"), "\n");
}

std::string realMovieJob()
{
    const auto file = [](const char* name) { return inlineYaml(Node::string(dataFolder() / "localize" / name)); };
    return concat(
        "analysis: localize\ninput: ", file("scmos_storm.tif"), "\npsf: {model: sigma, sigma_nm: 180}\n",
        "camera: {type: scmos, pixel_size_nm: 160, transpose_maps: true, offset_adu: ", file("scmos_offset.npy"),
        ", variance_adu2: ", file("scmos_variance.npy"), ", adu_per_electron: ", file("scmos_gain.npy"), "}\n");
}

std::vector<Numbers> readNumberRows(const fs::path& path)
{
    const std::vector<std::string> lines = split(trimmed(InputFile(path).head(SIZE_MAX)), '\n');
    std::vector<Numbers> rows(lines.size() - 1);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        for (const std::string& cell : split(lines[i + 1], ','))
            rows[i].push_back(parseNumber(trimmed(cell)).value_or(notANumber));
    }
    return rows;
}

int picassoSpotsFound(const TableRows& spots)
{
    const Numbers frames = spots.numbers("frame");
    const Numbers x = spots.numbers("x_nm");
    const Numbers y = spots.numbers("y_nm");
    int found = 0;
    for (const Numbers& theirs : readNumberRows(dataFolder() / "localize/scmos_storm_picasso.csv")) {
        bool near = false;
        for (std::size_t i = 0; i < x.size(); ++i) // Picasso puts a pixel's centre at 0
            near = near || (frames[i] == theirs[0] &&
                            std::hypot(x[i] / 160 - theirs[1] - 0.5, y[i] / 160 - theirs[2] - 0.5) <= 1);
        found += near ? 1 : 0;
    }
    return found;
}

} // namespace warpfit::test
