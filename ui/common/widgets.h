#pragma once

// Small parts that every page is built from.

#include "core/base/fact.h"

#include <QFrame>
#include <QLabel>

#include <array>
#include <filesystem>
#include <functional>

class QAbstractItemView;
class QBoxLayout;
class QFormLayout;
class QLineEdit;
class QToolButton;

namespace warpfit::ui {

[[nodiscard]] inline QString qString(const std::string& text)
{
    return QString::fromStdString(text);
}

[[nodiscard]] inline QColor qColour(const std::array<double, 3>& parts)
{
    return QColor::fromRgbF(static_cast<float>(parts[0]), static_cast<float>(parts[1]), static_cast<float>(parts[2]));
}

/// What the style sheet makes of a label.
enum class TextRole : std::uint8_t { Body, Title, Heading, Muted, Note, Warning, Error };

/// A label that wraps, can be copied from, and never takes its text for HTML.
[[nodiscard]] QLabel* makeLabel(const QString& text, TextRole role = TextRole::Body);
void setRole(QLabel* label, TextRole role);
/// Sets the text, and hides the label if there is none.
void showText(QLabel* label, const QString& text);
/// Plain text as a tooltip that wraps.
[[nodiscard]] QString toolTipOf(const QString& text);

/// A flat button that shows a sign, and is called `name` by its tooltip and by screen readers.
[[nodiscard]] QToolButton* makeSignButton(const QString& sign, const QString& name);
/// Gives an editor the look of holding a bad value, or takes it away.
void markInvalid(QWidget* editor, bool isInvalid);
/// A folder sign at the end of the field.
void addBrowseAction(QLineEdit* line, const QString& name, const std::function<void()>& browse);

/// Says what belongs in the view, while its model has no rows.
void hintWhileEmpty(QAbstractItemView* view, const QString& hint);

/// A plain panel with a vertical layout.
[[nodiscard]] QFrame* makeCard();
/// Gives `page` a scrolling column, and returns its layout.
[[nodiscard]] QBoxLayout* scrollingColumn(QWidget* page, int margin = 24);
/// Deletes all that is in the layout.
void clearLayout(QLayout* layout);

/// Labels and values in two columns.
class FactsView : public QWidget {
public:
    explicit FactsView(const Facts& facts = {});
    /// Keeps the labels that it has, so that a refresh does not flicker.
    void setFacts(const Facts& facts);

private:
    QFormLayout* m_form;
};

/// Asks where to save, and calls `chosen` if the user answers. `filters` are like "PNG image (*.png)"; a name with no
/// ending gets the chosen filter's.
void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QStringList& filters,
                    const std::function<void(const std::filesystem::path&)>& chosen);
void askWhatToOpen(QWidget* parent, const QString& title, const QString& folder,
                   const std::function<void(const QStringList&)>& chosen);

/// A message box whose text can be copied.
void showError(QWidget* parent, const QString& title, const QString& message);
/// Asks whether to go on at the cost of `loss`, and waits for the answer.
[[nodiscard]] bool confirm(QWidget* parent, const QString& loss, const QString& button);
/// Says in the status bar that a file was written.
void announceSaved(QWidget* from, const std::filesystem::path& path);

} // namespace warpfit::ui
