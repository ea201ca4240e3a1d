#include "core/analyses/power/output/report.h"

#include "core/analyses/power/output/power_views.h"
#include "core/analyses/power/settings/protocol_text.h"
#include "core/analyses/power/settings/stored_job.h"
#include "core/base/text.h"
#include "core/base/version.h"

namespace warpfit::power {
namespace {

constexpr std::size_t maxRows = 500;
constexpr std::size_t maxLookTables = 12;
constexpr std::string_view style =
    "body{font-family:sans-serif;color:#222;max-width:1100px;margin:2em auto;padding:0 1em;line-height:1.4}"
    "table{font-size:small}th{background:#f1f3f5}figure{display:inline-block;vertical-align:top;width:520px;margin:0 "
    "1em 1em 0}"
    "figcaption{font-size:small}pre{background:#f1f3f5;padding:1em;white-space:pre-wrap}";

std::string element(std::string_view tag, std::string_view text)
{
    return concat("<", tag, ">", escapedHtml(text), "</", tag, ">\n");
}

std::string paragraphs(const Facts& facts)
{
    std::string html;
    for (const Fact& fact : facts)
        html += concat("<p><b>", escapedHtml(fact.label), ".</b> ", escapedHtml(fact.value), "</p>\n");
    return html;
}

std::string characteristics(const Result& result)
{
    const std::size_t rows = result.table.rowCount();
    std::string html = element("h2", "Operating characteristics") +
                       sheetHtml(characteristicsSheet(result, studyOf(result), 0, maxRows));
    if (const auto null = result.tables.find("null"); null != result.tables.end()) {
        const Numbers trials = TableRows(null->second).numbers("n_sims");
        html += element("p", concat("Each type I error is from at least ",
                                    counted(std::llround(std::ranges::min(trials)), "trial"),
                                    " of the same design. A null that the job lacks is analysed by the auto engine."));
    }
    return html +
           (rows > maxRows
                ? element("p", concat("These are the first ", maxRows, " of ", rows, " conditions; table.csv has all."))
                : "");
}

std::string tablesAndFigures(const Result& result)
{
    std::string tables;
    std::string figures;
    for (const View& view : viewsOf(result)) {
        if (view.inReport == View::InReport::Nothing)
            continue;
        const std::size_t count =
            std::min(view.options.size(), view.inReport == View::InReport::EachOption ? maxLookTables : 1);
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t option = view.inReport == View::InReport::LastOption ? view.options.size() - 1 : i;
            const std::string title = concat(view.name, view.options[option].empty() ? "" : ": ", view.options[option]);
            const std::variant<Chart, Sheet> content = view.make(option);
            if (const auto* chart = std::get_if<Chart>(&content))
                figures += concat("<figure>", svgChart(*chart), element("figcaption", concat(title, ". ", view.note)),
                                  "</figure>\n");
            else
                tables += concat(element("h3", title), sheetHtml(std::get<Sheet>(content)),
                                 i + 1 == count ? element("p", view.note) : "");
        }
    }
    return concat(tables, element("h2", "Plots"), figures);
}

std::string powerReport(const Result& result)
{
    const Settings settings = settingsOf(result);
    const RunSpec run = runSpecOf(settings);
    const bool isReal = run.task == TaskKind::Analyse;
    const bool isTraining = run.task == TaskKind::Train;
    const std::string title = isReal ? "Bayesian analysis of a trial"
                                     : (isTraining ? "Training of a posterior network" : "Bayesian power analysis");
    std::string html = concat("<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>", element("title", title),
                              "<style>", style, "</style></head><body>\n", element("h1", title),
                              element("p", concat("Warpfit ", version(), ", seed ", run.options.seed, ".")),
                              paragraphs(powerHeadline(result)));
    for (const Json& warning : result.summary.at("warnings"))
        html += paragraphs({{"Warning", warning.get<std::string>()}});
    return concat(html, element("h2", "Design"), paragraphs(designInWords(settings)),
                  isReal || isTraining ? "" : characteristics(result), tablesAndFigures(result),
                  element("h2", "Methods"), element("p", methodsInWords(settings)), element("h2", "Job"),
                  element("pre", result.job), "</body></html>\n");
}

} // namespace

void addReport(Result& result)
{
    result.files[reportFileName] = [](const FileWriting& to) { to.file.append(powerReport(to.result)); };
}

} // namespace warpfit::power
