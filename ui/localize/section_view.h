#pragma once

#include "core/analyses/localize/postprocess/spot_filter.h"
#include "ui/common/background_task.h"

#include <QLineF>
#include <QWidget>

class QLabel;
class QSpinBox;

namespace warpfit::ui {

class PlotWidget;
class SpotImage;

/// What lies along the ruler of an image: the profile with its width and, in 3-D, the view from the side.
class SectionView : public QWidget {
    Q_OBJECT

public:
    SectionView(std::shared_ptr<const Result> result, SpotImage* image, bool hasDepth);

    void setFilter(localize::SpotFilter filter);
    /// In µm. A null line takes the ruler away.
    void setLine(QLineF line);

private:
    void redraw();

    std::shared_ptr<const Result> m_result;
    localize::SpotFilter m_filter;
    QLineF m_lineUm;
    SpotImage* m_image;
    QSpinBox* m_thickness;
    QLabel* m_caption;
    PlotWidget* m_profile;
    PlotWidget* m_side = nullptr;
    BackgroundTask m_cutting;
};

} // namespace warpfit::ui
