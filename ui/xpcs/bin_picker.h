#pragma once

#include "core/analyses/xpcs/output/preview.h"

#include <QTableWidget>

namespace warpfit::ui {

/// A file's bins, with a row for each ring. Those that the job fits are ticked.
class BinPicker : public QTableWidget {
    Q_OBJECT

public:
    BinPicker();

    void showBins(const xpcs::MapsPreview& preview);

Q_SIGNALS:
    /// One of the file's maps was clicked.
    void chosen(int map);
    void edited(const std::string& key, const std::optional<warpfit::Node>& value);

private:
    void takeTicks(int row);

    std::vector<xpcs::Bin> m_bins;
    std::vector<int> m_fittedRows;
};

} // namespace warpfit::ui
