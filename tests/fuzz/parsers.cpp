// libFuzzer's entry. WARPFIT_FUZZ_PARSER names the parser, which may refuse its input only in the way that it declares.

#include "core/analyses/xpcs/map_file.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/record.h"
#include "core/formula/parser.h"
#include "core/io/checkpoint_file.h"
#include "core/io/npy.h"
#include "core/io/result_file.h"
#include "core/io/tiff_description.h"
#include "core/job/job.h"
#include "core/job/yaml_edit.h"
#include "core/solvers/prior_text.h"
#include "core/tables/table_file.h"
#include "tests/support/scripted_gpu.h"

namespace warpfit::test {
namespace {

namespace fs = std::filesystem;

fs::path fileOf(const std::string& bytes)
{
    fs::path path = fs::temp_directory_path() / concat("warpfit-fuzz-", processId());
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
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
    static_cast<void>(tables::describeTables(tables::readTables(fileOf(bytes))));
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
    const fs::path file = fileOf(bytes);
    allowing<InputError>([&] { return openNpyArray(file)->all(); });
    allowing<InputError>([&] {
        const auto images = openNpy(file);
        std::vector<std::byte> samples(images->info().shape.count * images->info().shape.imageBytes());
        images->read({0, images->info().shape.count}, samples);
    });
    const xpcs::MapFile maps = xpcs::openMapFile(file, fs::temp_directory_path());
    Numbers row(maps.frames);
    maps.open(0)({0, 1}, {0, maps.frames}, row.data());
}

void readDescription(const std::string& text)
{
    for (const std::string& form : {text, join(split(text, ' '), "\n")})
        static_cast<void>(describeTiff({"a.tif", form, {6, 4, 4}, {10, 10}}, [&](const fs::path&) { return form; }));
}

void readCheckpoint(const std::string& bytes)
{
    allowing<std::logic_error>([&] { return Record::decoded(std::as_bytes(std::span(bytes))); });
    for (CheckpointFile file(fileOf(bytes)); file.peek();)
        file.accept();
}

void parse(const std::string& bytes)
{
    static const std::map<std::string, void (*)(const std::string&)> parsers{
        {"table", readTable},
        {"xlsx", readTable},
        {"formula",
         [](const std::string& text) { allowing<formula::FormulaError>([&] { return formula::parseFormula(text); }); }},
        {"prior",
         [](const std::string& text) { allowing<std::invalid_argument>([&] { return priorText(parsePrior(text)); }); }},
        {"job", readJobFile},
        {"numpy", readNumpy},
        {"description", readDescription},
        {"result", [](const std::string& file) { static_cast<void>(readResultFile(fileOf(file))); }},
        {"checkpoint", readCheckpoint}};
    static const auto chosen = parsers.at(environmentVariable("WARPFIT_FUZZ_PARSER").value_or(""));
    allowing<InputError>([&] { chosen(bytes); });
}

} // namespace
} // namespace warpfit::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    warpfit::test::parse({data, size});
    return 0;
}
