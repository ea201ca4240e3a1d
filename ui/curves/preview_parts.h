#pragma once

// What the previews of fits and of transforms share.

#include "core/job/settings/settings.h"

#include <QLabel>
#include <QSpinBox>

namespace warpfit::ui {

/// Hidden unless there are several.
class CurveChooser : public QSpinBox {
    Q_OBJECT

public:
    CurveChooser();

    void setCount(std::int64_t curves);
};

/// A few lines on what was read; its tooltip has them all.
class PreviewMessage : public QLabel {
    Q_OBJECT

public:
    PreviewMessage();

    void showWarnings(const std::vector<std::string>& warnings);
    void showProblem(const QString& message);
};

/// Text that changes when the job, but for the `ignored` keys, or one of its files does.
[[nodiscard]] std::string sourceOf(const Settings& settings, const std::vector<const char*>& ignored);

} // namespace warpfit::ui
