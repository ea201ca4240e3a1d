// libFuzzer's entry. WARPFIT_FUZZ_PARSER names the parser, which may refuse its input only in the way that it declares.
// Results, checkpoints and zip archives are made from the input, since changing their bytes mostly tests a library.

#include "core/analyses/localize/input/spot_import.h"
#include "core/analyses/localize/settings/astigmatism_file.h"
#include "core/analyses/xpcs/input/map_file.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/curves/table_curves.h"
#include "core/engine/sharing/record.h"
#include "core/formula/parser.h"
#include "core/formula/tape.h"
#include "core/io/data/array_archive.h"
#include "core/io/files/hdf5.h"
#include "core/io/files/hdf5_filters.h"
#include "core/io/images/image_series.h"
#include "core/io/images/nd2/nd2_loops.h"
#include "core/io/images/tiff/json_members.h"
#include "core/io/images/tiff/ome.h"
#include "core/io/results/checkpoint_file.h"
#include "core/io/results/result_file.h"
#include "core/job/file_trials.h"
#include "core/job/job.h"
#include "core/job/settings/yaml_edit.h"
#include "core/solvers/prior_text.h"
#include "core/tables/table_file.h"
#include "tests/support/scripted_gpu.h"
#include "tests/support/zip_bytes.h"

#include <ranges>

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

fs::path fileOf(const std::string& bytes)
{
    fs::path path = fs::temp_directory_path() / concat("warpfit-fuzz-", processId());
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

/// Each member is a vertical tab, its name, a line end and its content. Other input stays as it is.
std::string zipped(const std::string& bytes)
{
    if (!bytes.starts_with('\v'))
        return bytes;
    std::map<std::string, std::string> members;
    for (const std::string& part : split(bytes, '\v')) {
        if (const std::size_t end = part.find('\n'); end > 0 && end < 100)
            members[part.substr(0, end)] = part.substr(end + 1);
    }
    return zipFile(members);
}

template <class Refusal, class Work>
void allowing(const Work& work)
{
    try {
        static_cast<void>(work());
    } catch (const Refusal&) {
        return;
    }
}

void readTable(const std::string& bytes)
{
    tables::ReadOptions options{.keyColumn = bytes.ends_with('!') ? "arm" : "", .memoryBytes = 1 << 28};
    const bool isGrouped = bytes.size() % 3 == 0;
    if (isGrouped)
        options.labelColumns = {{.number = 1}};
    const tables::TableFile file = tables::readTables(fileOf(zipped(bytes)), options);
    static_cast<void>(tables::describeTables(file));
    curves::CurveChoice choice;
    if (isGrouped)
        choice.groupBy = {{"group_by", Node::plain("1")}};
    static_cast<void>(curves::curvesOfTables(file, choice, [](const curves::RawCurve&) {}));
}

void runFormula(const std::string& text)
{
    using namespace formula;
    const Formula parsed = parseFormula(text);
    Graph graph;
    std::vector<Term> bindings(parsed.symbols.size());
    for (int i = 0; i < std::ssize(bindings); ++i)
        bindings[i] = parsed.symbols[i].name == "x" ? graph.variable(0) : graph.parameter(i % 2);
    const Term value = graph.adopt(parsed.graph, parsed.value, bindings);
    const std::array outputs{value, graph.derivative(value, graph.parameter(0))};
    const Numbers some{0.5, -2, 0, 1e300, 3};
    static_cast<void>(
        TapeRunner().outputs(Tape(graph, outputs, std::array{graph.variable(0)}), some.data(), {some}, some.size()));
}

void readImages(const fs::path& file)
{
    const ImageSeries images(openImageFile(file));
    if (images.shape().count > 0 && images.shape().pixels() <= 1 << 20)
        static_cast<void>(images.image(images.shape().count - 1));
}

void readMovie(const std::string& bytes)
{
    MovieFiles movie;
    movie.files.push_back(openImageFile(fileOf(bytes)));
    const PlaneChoice choice = axesOf(movie).firstChoice;
    const ImageSeries images(withChosenPlanes(std::move(movie), choice));
    if (images.shape().count > 0 && images.shape().pixels() <= 1 << 20)
        static_cast<void>(images.image(images.shape().count - 1));
}

void readNd2Records(const std::string& bytes)
{
    static_cast<void>(planeAt(layoutOfExperiment(parseNd2Records(bytes, {"a.nd2"}), 100, 2).loops, 199));
}

void readJobFile(const std::string& bytes)
{
    static const Workbench workbench = testWorkbench();
    const JobText text{readJobText(fileOf(bytes)), "job.yaml", "/nonexistent"};
    allowing<InputError>([&] { return editedYaml(text.yaml, "truth.effect", Node::plain("1")); });
    static_cast<void>(blockYaml(checkJob(text, workbench).settings.resolved()));
}

void readNumpy(const std::string& bytes)
{
    const fs::path file = fileOf(zipped(bytes));
    allowing<InputError>([&] { return openNpyArray(file)->all(); });
    allowing<InputError>([&] { readImages(file); });
    const xpcs::MapFile maps = xpcs::openMapFile(file, fs::temp_directory_path());
    Numbers row(maps.frames);
    maps.open(static_cast<int>(maps.bins.size()) - 1)({maps.frames - 1, 1}, {0, maps.frames}, row.data());
}

void readNpz(const std::string& bytes)
{
    const std::unique_ptr<ArrayArchive> archive = openNpzArchive(fileOf(zipped(bytes)));
    for (const DatasetInfo& dataset : archive->list()) {
        if (dataset.holdsCurves())
            allowing<InputError>([&] { return archive->open(dataset)->all(); });
    }
}

/// The first byte chooses the filter, the next three are bitshuffle's settings, and the rest is the chunk.
void unpackFiltered(const std::string& bytes)
{
    if (bytes.size() < 4)
        return;
    const auto byte = [&bytes](std::size_t at) -> unsigned { return static_cast<unsigned char>(bytes[at]); };
    const int filter = std::array{h5::bloscFilter, h5::lz4Filter, h5::bitshuffleFilter, h5::zstdFilter}[byte(0) % 4];
    const std::array settings{0U, 4U, byte(1), byte(2), byte(3)};
    const std::vector chunk(bytes.begin() + 4, bytes.end());
    allowing<h5::Error>([&] {
        // A dataset's own size of chunk is what limits it in a run.
        if (const std::size_t size = h5::unpackedSize(filter, settings, chunk); size <= 1U << 24U) {
            std::vector<char> values(size);
            h5::unpackChunk(filter, settings, chunk, values);
        }
    });
}

void readDescription(const std::string& text)
{
    OmeCompanions companions;
    for (const std::string& form : {text, join(split(text, ' '), "\n")})
        static_cast<void>(describeText({"/nonexistent/a.tif", form, {10, 10}}, {{6, 4, 4}, {}, {2}}, companions));
    static_cast<void>(JsonMembers(JsonMembers(text).text("Axes")).number("time"));
}

void readSpots(const std::string& bytes)
{
    static_cast<void>(localize::importSpots(fileOf(bytes), bytes.size() % 2 ? std::optional(100.0) : std::nullopt, {}));
}

void readAstigmatism(const std::string& text)
{
    localize::PsfSpec psf;
    localize::parseAstigmatism(text, "astigmatism.yaml", psf);
}

void readCheckpoint(const std::string& bytes)
{
    allowing<std::logic_error>([&] { return Record::decoded(std::as_bytes(std::span(bytes))); });
    const fs::path path = fileOf({});
    CheckpointFile(path, {bytes.substr(0, 20), {}, Json::array()}).append(0, {BlockOutput(bytes.size() % 5)});
    std::ofstream(path, std::ios::binary | std::ios::app) << bytes;
    for (CheckpointFile file(path); file.peek();)
        file.accept();
}

/// `words` are a path, and what takes its place: nothing; `group`; `attribute`, or `text`, and a text; or `int`,
/// `real` or `label`, and dimensions.
void editResult(hid_t file, const std::vector<std::string>& words)
{
    const std::string& path = words.front();
    const std::string kind = words.size() > 1 ? words[1] : "";
    const std::vector rest(words.begin() + std::min<std::ptrdiff_t>(2, std::ssize(words)), words.end());
    if (kind == "attribute") {
        H5Adelete(file, path.c_str());
        h5::writeTextAttribute(file, path.c_str(), join(rest, "\n"));
        return;
    }
    H5Ldelete(file, path.c_str(), H5P_DEFAULT);
    std::vector<hsize_t> shape;
    for (const std::string& word : rest | std::views::take(3))
        shape.push_back(static_cast<hsize_t>(parseInteger(word).value_or(0)) % 40);
    const Integers values(40 * 40 * 40, std::ssize(words) - 4);
    if (kind == "group")
        static_cast<void>(h5::createGroup(file, path));
    else if (kind == "text")
        h5::writeText(file, path, join(rest, " "));
    else if (kind == "label")
        h5::writeArray(file, path, h5::textType(3), shape, values.data());
    else if (!kind.empty())
        h5::writeArray(file, path, kind == "int" ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE, shape, values.data());
}

/// The first word names an analysis, and the others, between semicolons, are edits of its released result.
void readEditedResult(const std::string& script)
{
    const std::vector<std::string> parts = split(script, ';');
    const std::array names{"localize", "power", "curve_fit", "transform", "xpcs"};
    const auto* name = std::ranges::find(names, parts.front());
    if (name == names.end())
        return;
    const fs::path path = fileOf(InputFile(fs::path("tests/released/0.1.0") / *name / "result.h5").head(SIZE_MAX));
    h5::beQuiet();
    {
        const h5::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
        for (const std::string& edit : parts | std::views::drop(1))
            allowing<h5::Error>([&] { editResult(file, split(edit, ' ')); });
    }
    static_cast<void>(readResultFile(path));
}

void parse(const std::string& bytes)
{
    static const std::map<std::string, void (*)(const std::string&)> parsers{
        {"table", readTable},
        {"xlsx", readTable},
        {"jcamp", readTable},
        {"xls", readTable},
        {"statistics", readTable},
        {"formula", [](const std::string& text) { allowing<formula::FormulaError>([&] { runFormula(text); }); }},
        {"prior",
         [](const std::string& text) { allowing<std::invalid_argument>([&] { return priorText(parsePrior(text)); }); }},
        {"job", readJobFile},
        {"numpy", readNumpy},
        {"tiff", readMovie},
        {"nd2", readMovie},
        {"nd2_records", readNd2Records},
        {"npz", readNpz},
        {"filter", unpackFiltered},
        {"description", readDescription},
        {"spots", readSpots},
        {"astigmatism", readAstigmatism},
        {"result", readEditedResult},
        {"checkpoint", readCheckpoint}};
    static const auto chosen = parsers.at(environmentVariable("WARPFIT_FUZZ_PARSER").value_or(""));
    allowing<InputError>([&] { chosen(bytes); });
}

} // namespace
} // namespace warpfit::test

// NOLINTNEXTLINE(readability-identifier-naming, readability-non-const-parameter): as libFuzzer declares it
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv)
{
    warpfit::serveFileTrialsIfAsked(*argc, *argv);
    return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    warpfit::test::parse({data, size});
    return 0;
}
