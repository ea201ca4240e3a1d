#pragma once

#include "core/analyses/xpcs/g2/lag_means.h"
#include "core/analyses/xpcs/input/selection.h"
#include "core/analyses/xpcs/output/map_picture.h"

#include "core/engine/sharing/peers.h"
#include <stop_token>

namespace warpfit::xpcs {

/// The same pairs of frames from every map, with lags evenly spread on a logarithmic scale.
struct PairSample {
    std::vector<std::array<int, 2>> pairs; ///< in order
    std::vector<Numbers> values;           ///< by map; padded with NaN to whole batches of lanes
    bool isEverything = false;
};

/// The selected maps, cut into bands. Making it reads them once; after that they come from memory or from the file.
class MapStore {
public:
    struct Options {
        bool isResident = true;
        int pictureSide = 512;
        int threads = 1;
        Peers* peers = nullptr; ///< the other ranks, which share the reading
    };

    /// What the first reading found of one map.
    struct Survey {
        bool isLower = false;        ///< whether it is read from below the diagonal
        std::vector<bool> isSkipped; ///< by frame
        std::vector<int> zeroFrames;
        std::vector<int> zeroLags;
        std::int64_t points = 0;
        std::uint64_t checksum = 0;
        MapPicture picture;
        LagMeans g2;
    };

    /// Throws InputError or Cancelled.
    MapStore(MapFile file, Selection selection, Options options, const std::stop_token& stop);

    /// The memory that the store would take if it held all the maps.
    [[nodiscard]] static double bytesFor(const MapFile& file, const Experiment& experiment);

    [[nodiscard]] const Experiment& experiment() const { return m_selection.experiment; }
    [[nodiscard]] const Selection& selection() const { return m_selection; }
    [[nodiscard]] const MapFile& file() const { return m_file; }
    [[nodiscard]] const std::vector<Band>& bands() const { return m_bands; }
    [[nodiscard]] const std::vector<Survey>& surveys() const { return m_surveys; }
    [[nodiscard]] const PairSample& sample() const { return m_sample; }
    [[nodiscard]] std::int64_t points() const;
    [[nodiscard]] std::vector<std::string> warnings() const;
    [[nodiscard]] std::size_t valueBytes() const { return m_file.isDouble ? sizeof(double) : sizeof(float); }

    /// The values of all bands; null unless it is resident. Those that another rank read need `Stream::load` first.
    [[nodiscard]] const std::byte* resident() const { return m_resident.get(); }

    /// Calls `visit` for each row of a map but the last. `values[j]` is for the frames j after `row`, up to
    /// `Pass::stride`, and is NaN where there is no point to fit. Threads may call it for different maps at once.
    void forEachRow(int map, const std::stop_token& stop,
                    const std::function<void(int row, double* values)>& visit) const;

    /// Reads bands from the file, keeping the last map open. It is for one thread.
    class Stream {
    public:
        explicit Stream(const MapStore& store) : m_store(store) {}
        void fill(const Band& band, std::byte* out);
        /// Makes sure that the resident copy has this one of the store's bands.
        void load(const Band& band);

    private:
        const MapStore& m_store;
        int m_map = -1;
        MapReader m_reader;
        Numbers m_rows;
    };

private:
    /// Which frames and lags have a value other than 0 (2), have only zeros (1), or have none (0).
    struct Contents {
        std::vector<std::uint8_t> frames;
        std::vector<std::uint8_t> lags;
    };

    void choosePairs();
    [[nodiscard]] BlockOutput findingsOf(int map) const;
    void adoptFindings(int map, const BlockOutput& output);
    void surveyMap(int map, int pictureSide, const std::stop_token& stop);
    Contents scan(int map, const MapReader& reader, int pictureSide, const std::stop_token& stop);
    [[nodiscard]] std::span<const Band> bandsOfMap(int map) const;
    /// A band's rows, whole, with NaN for a value that is not finite or is skipped. Those before the diagonal are not
    /// set.
    void readRows(const Band& band, const MapReader& reader, Numbers& rows) const;
    /// Returns the points that it kept.
    std::int64_t pack(const Band& band, const Numbers& rows, std::byte* out) const;

    MapFile m_file;
    Selection m_selection;
    std::vector<Band> m_bands;
    std::vector<Survey> m_surveys;
    PairSample m_sample;
    std::shared_ptr<std::byte> m_resident;
    mutable std::vector<std::uint8_t> m_isLoaded; ///< by band
};

} // namespace warpfit::xpcs
