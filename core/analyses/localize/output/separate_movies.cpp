#include "core/analyses/localize/output/separate_movies.h"

#include "core/analyses/localize/output/localize_summary.h"
#include "core/analyses/localize/output/spot_table.h"
#include "core/base/text.h"
#include "core/math/statistics.h"

#include <algorithm>
#include <numeric>

namespace warpfit::localize {
namespace {

void appendCells(Column& whole, const Column& part)
{
    auto* labels = std::get_if<Labels>(&whole.values);
    if (!labels) {
        std::visit(
            [&part]<class Values>(Values& values) {
                if constexpr (!std::is_same_v<Values, Labels>)
                    values.insert(values.end(), std::get<Values>(part.values).begin(),
                                  std::get<Values>(part.values).end());
            },
            whole.values);
        return;
    }
    const auto& [texts, codes] = std::get<Labels>(part.values);
    std::vector<std::uint32_t> renumbered;
    for (const std::string& text : texts) {
        renumbered.push_back(
            static_cast<std::uint32_t>(std::ranges::find(labels->texts, text) - labels->texts.begin()));
        if (renumbered.back() == labels->texts.size())
            labels->texts.push_back(text);
    }
    for (const std::uint32_t code : codes)
        labels->codes.push_back(renumbered[code]);
}

void shiftIds(Table& table, std::int64_t by)
{
    if (!table.columns.empty() && table.columns.front().name == "id") {
        for (std::int64_t& id : std::get<Integers>(table.columns.front().values))
            id += by;
    }
}

/// A column that only some of the sources have is empty for the others.
void appendRows(Table& whole, Table part, const std::string& source, std::int64_t firstId)
{
    shiftIds(part, firstId);
    const std::size_t before = whole.rowCount();
    const std::size_t rows = part.rowCount();
    part.columns.push_back({"source", "", Labels{{source}, std::vector<std::uint32_t>(rows)}});
    if (whole.columns.empty()) {
        whole = std::move(part);
        return;
    }
    for (const Column& column : part.columns) {
        if (!hasColumn(whole, column.name))
            whole.columns.push_back({column.name, column.unit, Numbers(before, notANumber)});
    }
    for (Column& column : whole.columns)
        appendCells(column, hasColumn(part, column.name) ? part.column(column.name)
                                                         : Column{.values = Numbers(rows, notANumber)});
}

Json pooledSummary(const Json& sources)
{
    Json own = sources.front();
    own.erase("source");
    const auto numbersOf = [&sources](const std::string& pointer) {
        Numbers numbers;
        for (const Json& source : sources)
            numbers.push_back(numberOrNan(source.value(Json::json_pointer(pointer), Json())));
        return numbers;
    };
    const auto pool = [&](const std::string& pointer, const auto& combine) {
        if (own.contains(Json::json_pointer(pointer)))
            own[Json::json_pointer(pointer)] = combine(numbersOf(pointer));
    };
    const auto total = [](const Numbers& numbers) { return std::llround(std::reduce(numbers.begin(), numbers.end())); };
    for (const char* key : {"/frames", "/candidates", "/blinks"})
        pool(key, total);
    for (const char* status : statusNames)
        pool(concat("/status_counts/", status), total);
    for (const char* key : {"/nena_nm", "/frc_nm", "/sigma_nm", "/noise_ratio", "/fits_per_s", "/pixel_size_nm",
                            "/camera/electrons_per_adu", "/camera/offset_adu"})
        pool(key, median<double>);
    for (const char* key : {"/max_drift_nm", "/field_nm/0", "/field_nm/1"})
        pool(key, [](const Numbers& numbers) { return quantile(numbers, 1); });
    pool("/frame_range/0", [](const Numbers& numbers) { return std::llround(quantile(numbers, 0)); });
    pool("/frame_range/1", [](const Numbers& numbers) { return std::llround(quantile(numbers, 1)); });
    own["sources"] = sources;
    return own;
}

Column partOf(const Column& column, IndexRange rows)
{
    const auto cut = [rows]<class Values>(const Values& values) {
        return Values(values.begin() + rows.first, values.begin() + rows.end());
    };
    Column part{column.name, column.unit};
    if (const auto* labels = std::get_if<Labels>(&column.values))
        part.values = Labels{labels->texts, cut(labels->codes)};
    else if (const auto* numbers = std::get_if<Numbers>(&column.values))
        part.values = cut(*numbers);
    else
        part.values = cut(std::get<Integers>(column.values));
    return part;
}

Table partOf(const Table& table, IndexRange rows, std::int64_t firstId)
{
    Table part;
    for (const Column& column : table.columns) {
        if (column.name != "source")
            part.columns.push_back(partOf(column, rows));
    }
    shiftIds(part, -firstId);
    return part;
}

} // namespace

std::string fileOfSource(const std::string& source, const std::string& file)
{
    return concat(source, "_", file);
}

Result joinedMovies(std::vector<NamedResult> movies)
{
    Result whole{.keptRows = Integers()};
    for (const NamedResult& movie : movies) {
        for (const Column& column : movie.result.uncorrected) {
            if (std::ranges::count(whole.uncorrected, column.name, &Column::name) == 0)
                whole.uncorrected.push_back({column.name, column.unit});
        }
    }
    Json sources = Json::array();
    std::int64_t firstId = 0;
    for (auto& [name, result] : movies) {
        const TableRows kept = result.kept();
        for (std::size_t i = 0; i < kept.size(); ++i)
            whole.keptRows->push_back(static_cast<std::int64_t>(whole.table.rowCount() + kept[i]));
        for (Column& column : whole.uncorrected) {
            const auto raw = std::ranges::find(result.uncorrected, column.name, &Column::name);
            appendCells(column, raw == result.uncorrected.end() ? result.table.column(column.name) : *raw);
        }
        appendRows(whole.table, result.table, name, firstId);
        for (const auto& [title, table] : result.tables)
            appendRows(whole.tables[title], table, name, firstId);
        firstId += result.summary.at("candidates").get<std::int64_t>();
        sources.push_back({{"source", name}});
        sources.back().update(result.summary);
        const auto own = std::make_shared<const Result>(std::move(result));
        for (const auto& [file, write] : own->files) {
            whole.files[fileOfSource(name, file)] = [own, title = file](const FileWriting& to) {
                own->files.at(title)({to.file, *own, to.threads, to.stop});
            };
        }
    }
    whole.summary = pooledSummary(sources);
    Integers good;
    std::ranges::set_intersection(*whole.keptRows, okRows(whole.table), std::back_inserter(good));
    summarizeKept(whole, TableRows(whole.table, &good));
    return whole;
}

std::vector<std::string> sourcesOf(const Json& own)
{
    std::vector<std::string> names;
    for (const Json& source : own.value("sources", Json::array()))
        names.push_back(source.at("source"));
    return names;
}

IndexRange rowsOfSource(const Table& table, const std::string& source)
{
    const auto& [texts, codes] = std::get<Labels>(table.column("source").values);
    const auto code = std::ranges::find(texts, source) - texts.begin();
    return {std::ranges::find(codes, code) - codes.begin(), std::ranges::count(codes, code)};
}

Result movieOf(const Result& joined, std::size_t source)
{
    const Json& sources = joined.summary.at("result").at("sources");
    const std::string name = sources.at(source).at("source");
    std::int64_t firstId = 0;
    for (std::size_t earlier = 0; earlier < source; ++earlier)
        firstId += sources.at(earlier).at("candidates").get<std::int64_t>();
    const IndexRange rows = rowsOfSource(joined.table, name);
    Result movie{
        .job = joined.job, .summary = {{"result", sources.at(source)}}, .table = partOf(joined.table, rows, firstId)};
    for (const Column& column : joined.uncorrected)
        movie.uncorrected.push_back(partOf(column, rows));
    for (const auto& [title, table] : joined.tables) {
        if (const IndexRange its = rowsOfSource(table, name); its.count > 0 || title != "drift")
            movie.tables[title] = partOf(table, its, firstId);
    }
    return movie;
}

} // namespace warpfit::localize
