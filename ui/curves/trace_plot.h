#pragma once

#include "core/signal/envelope.h"
#include "ui/common/background_task.h"
#include "ui/plots/plot_widget.h"

namespace warpfit::ui {

/// A curve of any length, which is drawn anew for each view.
class TracePlot : public PlotWidget {
    Q_OBJECT

public:
    TracePlot();

    /// `frame` gives the title and the axes' labels. The view of x stays if its limits do.
    void showTrace(std::shared_ptr<const dsp::Envelope> envelope, Chart frame, int colour);
    void clear();
    /// Moves with another plot whenever both have the same x.
    void link(TracePlot& other);

private:
    void redraw();
    void draw(Series series);

    std::shared_ptr<const dsp::Envelope> m_envelope;
    Chart m_frame;
    int m_colour = 0;
    std::array<double, 2> m_drawn{}; ///< the range of x
    BackgroundTask m_drawing;
};

} // namespace warpfit::ui
