#include "core/analyses/xpcs/input/map_store.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/engine/simd.h"
#include "core/io/images/image_series.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace warpfit::xpcs {
namespace {

std::vector<Band> bandsOf(int maps, int frames)
{
    std::vector<Band> bands;
    std::int64_t values = 0;
    for (int map = 0; map < maps; ++map) {
        for (int row = 0; row < frames - 1; row += bandRows) {
            bands.push_back({map, row, std::min(bandRows, frames - 1 - row),
                             (frames - row + stripColumns - 1) / stripColumns, values});
            values += bands.back().valueCount();
        }
    }
    return bands;
}

template <class Stored>
std::int64_t packAs(const Band& band, const Numbers& rows, int frames, int minLag, Stored* out)
{
    std::int64_t points = 0;
    for (int strip = 0; strip < band.strips; ++strip) {
        for (int row = 0; row < band.rows; ++row) {
            const int i = band.firstRow + row;
            const double* values = &rows[static_cast<std::size_t>(row) * frames];
            const int first = band.firstRow + strip * stripColumns;
            for (int j = first; j < first + stripColumns; ++j) {
                const double value = i > 0 && j - i >= minLag && j < frames ? values[j] : notANumber;
                points += std::isnan(value) ? 0 : 1;
                *out++ = static_cast<Stored>(value);
            }
        }
    }
    return points;
}

/// `values`, `frames` and `lags` begin at a row's diagonal.
void noteContents(const double* values, int count, std::uint8_t* frames, std::uint8_t* lags)
{
    std::uint8_t most = frames[0];
    for (int lag = 1; lag < count; ++lag) {
        const std::uint8_t content = std::isnan(values[lag]) ? 0 : (values[lag] == 0 ? 1 : 2);
        frames[lag] = std::max(frames[lag], content);
        lags[lag] = std::max(lags[lag], content);
        most = std::max(most, content);
    }
    frames[0] = most;
}

template <class Stored>
void unpackRow(const Band& band, const Stored* packed, int row, double* values)
{
    for (int column = 0; column < band.strips * stripColumns; column += stripColumns)
        std::copy_n(packed + band.offsetOf(column) + std::ptrdiff_t{row} * stripColumns, stripColumns,
                    values + band.firstRow + column);
}

} // namespace

MapStore::MapStore(MapFile file, Selection selection, Options options, const std::stop_token& stop)
    : m_file(std::move(file)), m_selection(std::move(selection)),
      m_bands(bandsOf(static_cast<int>(m_selection.maps.size()), experiment().frames)),
      m_surveys(m_selection.maps.size())
{
    if (options.isResident)
        m_resident = allocateUncleared(static_cast<std::size_t>(bytesFor(m_file, experiment())));
    choosePairs();
    m_isLoaded.resize(m_bands.size());
    const auto survey = [&](std::int64_t map) { surveyMap(static_cast<int>(map), options.pictureSide, stop); };
    if (!options.peers) {
        parallelFor(std::ssize(m_surveys), options.threads, survey);
        return;
    }
    shareOut(
        *options.peers, std::ssize(m_surveys), options.threads, stop,
        [&](std::int64_t map) {
            survey(map);
            return findingsOf(static_cast<int>(map));
        },
        [this](std::int64_t map, const BlockOutput& output) { adoptFindings(static_cast<int>(map), output); });
}

BlockOutput MapStore::findingsOf(int map) const
{
    const Survey& survey = m_surveys[map];
    BlockOutput output;
    appendArray<std::int64_t>(output, std::array<std::int64_t, 4>{survey.isLower ? 1 : 0, survey.points,
                                                                  static_cast<std::int64_t>(survey.checksum),
                                                                  survey.picture.framesPerCell});
    appendArray<int>(output, survey.zeroFrames);
    appendArray<int>(output, survey.zeroLags);
    for (const Numbers* numbers : {&survey.picture.cells, &survey.picture.cuts, &survey.g2.counts, &survey.g2.means,
                                   &survey.g2.errors, &m_sample.values[map]})
        appendArray<double>(output, *numbers);
    return output;
}

void MapStore::adoptFindings(int map, const BlockOutput& output)
{
    BlockReader reader(output);
    const std::vector<std::int64_t> head = reader.array<std::int64_t>();
    Survey& survey = m_surveys[map];
    survey = {head.at(0) != 0,
              m_selection.isBad,
              reader.array<int>(),
              reader.array<int>(),
              head.at(1),
              static_cast<std::uint64_t>(head.at(2)),
              {experiment().frames, static_cast<int>(head.at(3)), reader.array<double>(), reader.array<double>()},
              {reader.array<double>(), reader.array<double>(), reader.array<double>()}};
    for (const int frame : survey.zeroFrames)
        survey.isSkipped.at(frame) = true;
    m_sample.values[map] = reader.array<double>();
}

double MapStore::bytesFor(const MapFile& file, const Experiment& experiment)
{
    const Band last = bandsOf(1, experiment.frames).back();
    return static_cast<double>(last.firstValue + last.valueCount()) * static_cast<double>(experiment.bins.size()) *
           (file.isDouble ? 8 : 4);
}

std::int64_t MapStore::points() const
{
    return std::transform_reduce(m_surveys.begin(), m_surveys.end(), std::int64_t{0}, std::plus(),
                                 std::mem_fn(&Survey::points));
}

std::vector<std::string> MapStore::warnings() const
{
    constexpr std::size_t maxListed = 12;
    std::vector<std::string> warnings;
    std::set<int> zero;
    for (std::size_t map = 0; const Survey& survey : m_surveys) {
        const Bin& bin = experiment().bins[map++];
        if (survey.points == 0)
            warnings.push_back(concat("The map at q ", roundedNumber(bin.q, 4), " and phi ", roundedNumber(bin.phi, 4),
                                      " has no value but zeros or NaN, and was left out."));
        else
            zero.insert(survey.zeroFrames.begin(), survey.zeroFrames.end());
    }
    std::vector<std::string> numbers;
    for (auto frame = zero.begin(); frame != zero.end() && numbers.size() < maxListed; ++frame)
        numbers.push_back(concat(m_file.framesBefore + m_selection.firstFrame + *frame + 1));
    if (!zero.empty())
        warnings.push_back(concat("Skipped ", counted(std::ssize(zero), "frame"),
                                  " whose values in a map are all zero: ", join(numbers, ", "),
                                  zero.size() > maxListed ? " and more." : "."));
    // A lag of a few points may well be all zero in dim light.
    const auto fewPoints = experiment().frames - 8;
    const auto uncomputed = std::ranges::find_if(m_surveys, [fewPoints](const Survey& survey) {
        return survey.points > 0 && !survey.zeroLags.empty() && survey.zeroLags.front() < fewPoints;
    });
    if (uncomputed != m_surveys.end())
        warnings.push_back(concat("Skipped ", counted(std::ssize(uncomputed->zeroLags), "lag"),
                                  " whose values in a map are all zero, the first being ", uncomputed->zeroLags.front(),
                                  "."));
    return warnings;
}

void MapStore::choosePairs()
{
    const int frames = experiment().frames;
    const int minLag = m_selection.minLag;
    const double wanted = std::max(50'000.0 / static_cast<double>(m_surveys.size()), 600.0);
    m_sample.isEverything = square<double>(frames - 1 - minLag) / 2 <= 1.3 * wanted;
    std::set<int> lags;
    const int lagCount =
        m_sample.isEverything ? frames - 1 - minLag : std::max(static_cast<int>(2 * wanted / frames), 48);
    for (int i = 0; i < lagCount; ++i)
        lags.insert(m_sample.isEverything ? minLag + i
                                          : static_cast<int>(std::lround(
                                                minLag * std::pow((frames - 2.0) / minLag, i / double(lagCount)))));

    for (const int lag : lags) {
        const int rows = frames - 1 - lag;
        const int count =
            m_sample.isEverything ? rows : std::min(static_cast<int>(wanted / static_cast<double>(lags.size())), rows);
        const double phase = 0.9 * std::fmod(lag * 0.618034, 1.0); // so that the lags do not share their rows
        for (int k = 0; k < count; ++k) {
            const int row = 1 + static_cast<int>((k + phase) * rows / count);
            m_sample.pairs.push_back({row, row + lag});
        }
    }
    std::ranges::sort(m_sample.pairs);
    m_sample.values.assign(m_surveys.size(),
                           Numbers((m_sample.pairs.size() / widestLanes + 1) * widestLanes, notANumber));
}

void MapStore::surveyMap(int map, int pictureSide, const std::stop_token& stop)
{
    const MapReader reader = m_file.open(m_selection.maps[map]);
    Survey& survey = m_surveys[map];
    survey.isSkipped = m_selection.isBad;
    Numbers expected(experiment().frames);
    for (int lag = m_selection.minLag; lag < experiment().frames; ++lag)
        expected[lag] = experiment().frames - 1 - lag;
    // A scan cuts each lag into pieces by the counts that it finds in the survey, and leaves the true ones there.
    const auto scanExpecting = [&](const Numbers& counts) {
        survey.g2.counts = expected = counts;
        return scan(map, reader, pictureSide, stop);
    };
    Contents contents = scanExpecting(expected);
    if (std::ranges::max(contents.frames) < 2) {
        survey.isLower = true;
        contents = scanExpecting(expected);
    }
    for (int frame = 0; frame < experiment().frames; ++frame) {
        if (contents.frames[frame] == 1) {
            survey.zeroFrames.push_back(frame);
            survey.isSkipped[frame] = true;
        }
        if (contents.lags[frame] == 1)
            survey.zeroLags.push_back(frame);
    }
    if (!survey.zeroFrames.empty() || !survey.zeroLags.empty())
        scanExpecting(expected);
    if (!std::ranges::equal(survey.g2.counts, expected,
                            [](double found, double told) { return found == 0 || found == told; }))
        scanExpecting(survey.g2.counts);
}

std::span<const Band> MapStore::bandsOfMap(int map) const
{
    const std::size_t each = m_bands.size() / m_surveys.size();
    return std::span(m_bands).subspan(map * each, each);
}

MapStore::Contents MapStore::scan(int map, const MapReader& reader, int pictureSide, const std::stop_token& stop)
{
    const int frames = experiment().frames;
    Survey& survey = m_surveys[map];
    survey.points = 0;
    survey.checksum = 0;
    LagAverager averager(survey.g2.counts);
    MapPainter painter(frames, pictureSide);
    Contents contents{std::vector<std::uint8_t>(frames), std::vector<std::uint8_t>(frames)};
    Numbers rows;
    std::vector<std::byte> packed(m_resident ? 0 : m_bands.front().valueCount() * valueBytes());
    std::size_t pair = 0;
    for (const Band& band : bandsOfMap(map)) {
        throwIfStopped(stop);
        readRows(band, reader, rows);
        std::byte* out = m_resident ? m_resident.get() + band.firstValue * valueBytes() : packed.data();
        survey.points += pack(band, rows, out);
        m_isLoaded[&band - m_bands.data()] = 1;
        survey.checksum += imageChecksum({out, band.valueCount() * valueBytes()}, {&band - m_bands.data(), 1});
        for (int i = band.firstRow; i < band.firstRow + band.rows; ++i) {
            const double* values = &rows[static_cast<std::size_t>(i - band.firstRow) * frames];
            painter.addRow(i, values);
            if (i > 0)
                averager.addRow(values + i, m_selection.minLag, frames - i);
            noteContents(values + i, frames - i, &contents.frames[i], contents.lags.data());
            for (; pair < m_sample.pairs.size() && m_sample.pairs[pair][0] == i; ++pair)
                m_sample.values[map][pair] = values[m_sample.pairs[pair][1]];
        }
    }
    survey.picture = std::move(painter).finish();
    survey.g2 = std::move(averager).finish();
    return contents;
}

void MapStore::readRows(const Band& band, const MapReader& reader, Numbers& rows) const
{
    const Survey& survey = m_surveys[band.map];
    const std::size_t frames = experiment().frames;
    const IndexRange own{m_selection.firstFrame + band.firstRow, band.rows};
    const IndexRange later{own.first, experiment().frames - band.firstRow};
    rows.resize(band.rows * (frames + later.count));
    double* read = &rows[band.rows * frames];
    reader(survey.isLower ? later : own, survey.isLower ? own : later, read);

    for (int row = 0; row < band.rows; ++row) {
        const double* from = read + row * (survey.isLower ? 1 : later.count);
        const std::int64_t stride = survey.isLower ? band.rows : 1;
        const double limit = survey.isSkipped[band.firstRow + row] ? -1 : 1e30; // which float can hold
        for (std::int64_t j = 0; j < later.count; ++j)
            rows[row * frames + band.firstRow + j] =
                std::abs(from[j * stride]) <= limit ? from[j * stride] : notANumber;
    }
    for (std::size_t frame = band.firstRow; frame < frames; ++frame) {
        for (int row = 0; survey.isSkipped[frame] && row < band.rows; ++row)
            rows[row * frames + frame] = notANumber;
    }
    for (int row = 0; row < band.rows; ++row) {
        for (const std::size_t lag : survey.zeroLags) {
            if (const std::size_t frame = band.firstRow + row + lag; frame < frames)
                rows[row * frames + frame] = notANumber;
        }
    }
}

std::int64_t MapStore::pack(const Band& band, const Numbers& rows, std::byte* out) const
{
    return m_file.isDouble ? packAs(band, rows, experiment().frames, m_selection.minLag, reinterpret_cast<double*>(out))
                           : packAs(band, rows, experiment().frames, m_selection.minLag, reinterpret_cast<float*>(out));
}

void MapStore::forEachRow(int map, const std::stop_token& stop, const std::function<void(int, double*)>& visit) const
{
    Stream stream(*this);
    std::vector<std::byte> buffer(m_resident ? 0 : m_bands.front().valueCount() * valueBytes());
    Numbers values(experiment().pass().stride, notANumber);
    for (const Band& band : bandsOfMap(map)) {
        throwIfStopped(stop);
        if (m_resident)
            stream.load(band);
        else
            stream.fill(band, buffer.data());
        const std::byte* packed = m_resident ? m_resident.get() + band.firstValue * valueBytes() : buffer.data();
        for (int row = 0; row < band.rows; ++row) {
            if (m_file.isDouble)
                unpackRow(band, reinterpret_cast<const double*>(packed), row, values.data());
            else
                unpackRow(band, reinterpret_cast<const float*>(packed), row, values.data());
            visit(band.firstRow + row, values.data());
        }
    }
}

void MapStore::Stream::fill(const Band& band, std::byte* out)
{
    if (m_map != band.map) {
        m_reader = {};
        m_reader = m_store.m_file.open(m_store.m_selection.maps[band.map]);
        m_map = band.map;
    }
    m_store.readRows(band, m_reader, m_rows);
    m_store.pack(band, m_rows, out);
}

void MapStore::Stream::load(const Band& band)
{
    if (std::uint8_t& isLoaded = m_store.m_isLoaded[&band - m_store.m_bands.data()]; isLoaded == 0) {
        fill(band, m_store.m_resident.get() + band.firstValue * m_store.valueBytes());
        isLoaded = 1;
    }
}

} // namespace warpfit::xpcs
