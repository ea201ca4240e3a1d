#pragma once

#include "core/analyses/localize/postprocess/spot_filter.h"
#include "ui/common/background_task.h"
#include "ui/common/page.h"

#include <deque>

class QComboBox;
class QLabel;
class QToolButton;

namespace warpfit::ui {

class PlotWidget;
class SectionView;
class SpotImage;

/// The super-resolved image over a chart: the drift, the spots of each frame, the ring correlation, what lies along a
/// ruler, or a histogram whose limits are the filter.
class SpotPlots : public QWidget {
    Q_OBJECT

public:
    explicit SpotPlots(ShownResult shown);

    [[nodiscard]] const localize::SpotFilter& filter() const { return m_filter; }
    void setFilter(localize::SpotFilter filter);

private:
    [[nodiscard]] QWidget* makeSaveButton();
    void showChoice();
    void toggleRuler(bool isOn);
    void moveLimits(std::array<double, 2> limits, bool isReleased);
    void saveFigure();
    /// Asks for a name, and calls `write` in the background with the spots that pass the filter.
    void saveSpots(const QString& name, const QStringList& filters,
                   const std::function<void(const std::filesystem::path&, const TableRows&)>& write);
    void redo();

    ShownResult m_shown;
    localize::SpotFilter m_filter;
    QComboBox* m_choice;
    QLabel* m_count;
    SpotImage* m_image;
    PlotWidget* m_chart;
    QToolButton* m_measure;
    SectionView* m_section;
    BackgroundTask m_counting;
    std::deque<BackgroundTask> m_exports;
};

} // namespace warpfit::ui
