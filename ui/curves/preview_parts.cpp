#include "ui/curves/preview_parts.h"

#include "core/base/text.h"
#include "core/job/settings/common_settings.h"
#include "ui/common/widgets.h"

namespace warpfit::ui {

CurveChooser::CurveChooser()
{
    setAccessibleName(tr("Curve"));
    setPrefix(tr("Curve "));
    hide();
}

void CurveChooser::setCount(std::int64_t curves)
{
    setMaximum(static_cast<int>(curves - 1));
    setSuffix(tr(" (of %1)").arg(qString(groupedNumber(curves))));
    setVisible(curves > 1);
}

PreviewMessage::PreviewMessage() : QLabel(tr("Reading…"))
{
    setTextFormat(Qt::PlainText);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    setWordWrap(true);
    setAlignment(Qt::AlignTop);
    setMaximumHeight(4 * fontMetrics().lineSpacing() + 16);
}

void PreviewMessage::showWarnings(const std::vector<std::string>& warnings)
{
    showProblem(qString(join(warnings, "\n")));
    setRole(this, TextRole::Warning);
}

void PreviewMessage::showProblem(const QString& message)
{
    setRole(this, TextRole::Error);
    showText(this, message);
    setToolTip(toolTipOf(message));
}

std::string sourceOf(const Settings& settings, const std::vector<const char*>& ignored)
{
    Node job = settings.resolved();
    for (const char* key : ignored)
        job.remove(key);
    std::string source = inlineYaml(job);
    for (const std::filesystem::path& file : inputFilesOf(settings))
        source += concat(" ", std::filesystem::last_write_time(file).time_since_epoch().count());
    return source;
}

} // namespace warpfit::ui
