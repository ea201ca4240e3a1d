#include "core/analyses/power/output/report.h"

#include "core/analyses/power/output/headline.h"
#include "core/analyses/power/output/power_views.h"
#include "core/analyses/power/settings/protocol/methods_text.h"
#include "core/analyses/power/settings/protocol/protocol_text.h"
#include "core/analyses/power/settings/stored_job.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/io/files/pending_file.h"

namespace warpfit::power {
namespace {

constexpr std::size_t maxRows = 500;
constexpr std::size_t maxLookTables = 12;
constexpr std::size_t maxConditionsAcross = 6;
void addCharacteristics(HtmlPage& page, const Result& result)
{
    page.addHeading(2, "Operating characteristics");
    const Sheet sheet = characteristicsSheet(result, studyOf(result), 0, maxRows);
    page.addSheet(result.table.rowCount() > maxConditionsAcross ? sheet : transposed(sheet));
    if (const auto null = result.tables.find("null"); null != result.tables.end()) {
        const Numbers trials = TableRows(null->second).numbers("n_sims");
        page.addParagraph(concat("Each type I error is from at least ",
                                 counted(std::llround(std::ranges::min(trials)), "trial"),
                                 " of the same design, with the futility rule ignored."));
    }
    if (const std::size_t rows = result.table.rowCount(); rows > maxRows)
        page.addParagraph(concat("These are the first ", maxRows, " of ", rows, " conditions; table.csv has all."));
}

/// The tables come first, and then the charts.
void addViews(HtmlPage& page, const Result& result)
{
    std::vector<std::pair<Chart, std::string>> figures;
    for (const View& view : viewsOf(result)) {
        if (view.inReport == View::InReport::Nothing)
            continue;
        const std::size_t count =
            std::min(view.options.size(), view.inReport == View::InReport::EachOption ? maxLookTables : 1);
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t option = view.inReport == View::InReport::LastOption ? view.options.size() - 1 : i;
            const std::string title = concat(view.name, view.options[option].empty() ? "" : ": ", view.options[option]);
            const std::variant<Chart, Sheet> content = view.make(option);
            if (const auto* chart = std::get_if<Chart>(&content)) {
                figures.emplace_back(*chart, concat(title, ". ", view.note));
                continue;
            }
            page.addHeading(3, title);
            page.addSheet(std::get<Sheet>(content));
            if (i + 1 == count)
                page.addParagraph(view.note);
        }
    }
    page.addHeading(2, "Plots");
    for (const auto& [chart, caption] : figures)
        page.addFigure(svgChart(chart), caption);
}

std::string powerReport(const Result& result)
{
    const Settings settings = settingsOf(result);
    const RunSpec run = runSpecOf(settings);
    const char* const title =
        run.task == TaskKind::Train ? "Training of a posterior network" : "Bayesian power analysis";
    const std::string ownTitle = TrialLabels(settings).title;
    HtmlPage page(!ownTitle.empty() ? ownTitle
                                    : (run.task == TaskKind::Analyse ? "Bayesian analysis of a trial" : title));
    page.addParagraph(concat("Warpfit ", version(), ", seed ", run.options.seed, "."));
    page.addFacts(powerHeadline(result));
    for (const Json& warning : result.summary.at("warnings"))
        page.addFacts({{"Warning", warning.get<std::string>()}});
    page.addHeading(2, "Design");
    page.addFacts(designInWords(settings));
    if (run.simulates())
        addCharacteristics(page, result);
    addViews(page, result);
    page.addHeading(2, "Methods");
    const MethodsText methods = methodsInWords(settings);
    for (const std::string& paragraph : methods.paragraphs)
        page.addParagraph(paragraph);
    if (!methods.references.empty())
        page.addHeading(2, "References");
    for (const std::string& reference : methods.references)
        page.addParagraph(reference);
    page.addHeading(2, "Job");
    page.addCode(result.job);
    return page.text();
}

} // namespace

void addReport(Result& result)
{
    result.files[reportFileName] = [](const FileWriting& to) { to.file.append(powerReport(to.result)); };
}

} // namespace warpfit::power
