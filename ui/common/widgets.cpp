#include "ui/common/widgets.h"

#include <QAbstractItemView>
#include <QCoreApplication>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QScrollArea>
#include <QStatusTipEvent>
#include <QStyle>
#include <QToolButton>

namespace warpfit::ui {
namespace {

/// ".png" of "PNG image (*.png)".
QString endingOf(const QString& filter)
{
    return filter.mid(filter.lastIndexOf('*') + 1).chopped(1);
}

} // namespace

QLabel* makeLabel(const QString& text, TextRole role)
{
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    setRole(label, role);
    return label;
}

void setRole(QLabel* label, TextRole role)
{
    constexpr std::array names{"body", "title", "heading", "muted", "note", "warning", "error"};
    label->setProperty("role", names.at(static_cast<std::size_t>(role)));
    label->style()->unpolish(label);
    label->style()->polish(label);
    QEvent restyled(QEvent::StyleChange); // which makes it take up the role's padding
    QCoreApplication::sendEvent(label, &restyled);
}

void showText(QLabel* label, const QString& text)
{
    label->setText(text);
    label->setVisible(!text.isEmpty());
}

QString toolTipOf(const QString& text)
{
    return text.isEmpty() ? text : "<p>" + text.toHtmlEscaped().replace('\n', "<br>") + "</p>";
}

QToolButton* makeSignButton(const QString& sign, const QString& name)
{
    auto* button = new QToolButton;
    button->setText(sign);
    button->setAutoRaise(true);
    button->setToolTip(name);
    button->setAccessibleName(name);
    return button;
}

void markInvalid(QWidget* editor, bool isInvalid)
{
    editor->setProperty("invalid", isInvalid);
    editor->style()->unpolish(editor);
    editor->style()->polish(editor);
}

void hintWhileEmpty(QAbstractItemView* view, const QString& hint)
{
    QLabel* label = makeLabel(hint, TextRole::Muted);
    label->setAlignment(Qt::AlignCenter);
    (new QVBoxLayout(view->viewport()))->addWidget(label);
    const QAbstractItemModel* model = view->model();
    const auto refresh = [label, model] { label->setVisible(model->rowCount() == 0); };
    QObject::connect(model, &QAbstractItemModel::rowsInserted, label, refresh);
    QObject::connect(model, &QAbstractItemModel::rowsRemoved, label, refresh);
    QObject::connect(model, &QAbstractItemModel::modelReset, label, refresh);
}

void addBrowseAction(QLineEdit* line, const QString& name, const std::function<void()>& browse)
{
    QAction* choose = line->addAction(line->style()->standardIcon(QStyle::SP_DirOpenIcon), QLineEdit::TrailingPosition);
    choose->setText(name);
    line->findChild<QToolButton*>()->setAccessibleName(name);
    QObject::connect(choose, &QAction::triggered, line, browse);
}

QFrame* makeCard()
{
    auto* card = new QFrame;
    card->setProperty("role", "card");
    auto* layout = new QVBoxLayout(card);
    layout->setContentsMargins(16, 14, 16, 14);
    return card;
}

QBoxLayout* scrollingColumn(QWidget* page, int margin)
{
    auto* content = new QWidget;
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins(margin, margin * 2 / 3, margin, margin * 2 / 3);
    column->setSpacing(margin / 2);
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setWidgetResizable(true);
    scroll->setWidget(content);
    auto* outer = new QVBoxLayout(page);
    outer->setContentsMargins({});
    outer->addWidget(scroll);
    return column;
}

void clearLayout(QLayout* layout)
{
    while (const std::unique_ptr<QLayoutItem> item{layout->takeAt(0)}) {
        if (QWidget* widget = item->widget()) {
            widget->hide();
            widget->deleteLater();
        }
    }
}

FactsView::FactsView(const Facts& facts) : m_form(new QFormLayout(this))
{
    m_form->setContentsMargins({});
    m_form->setHorizontalSpacing(18);
    m_form->setVerticalSpacing(5);
    setFacts(facts);
}

void FactsView::setFacts(const Facts& facts)
{
    while (m_form->rowCount() > std::ssize(facts))
        m_form->removeRow(0);
    while (m_form->rowCount() < std::ssize(facts)) {
        QLabel* label = makeLabel({}, TextRole::Muted);
        label->setWordWrap(false);
        m_form->addRow(label, makeLabel({}));
    }
    for (int row = 0; row < m_form->rowCount(); ++row) {
        qobject_cast<QLabel*>(m_form->itemAt(row, QFormLayout::LabelRole)->widget())
            ->setText(qString(facts[row].label));
        qobject_cast<QLabel*>(m_form->itemAt(row, QFormLayout::FieldRole)->widget())
            ->setText(qString(facts[row].value));
    }
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestion, const QStringList& filters,
                    const std::function<void(const std::filesystem::path&)>& chosen)
{
    auto* dialog = new QFileDialog(parent, title, suggestion);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    dialog->setDefaultSuffix(endingOf(filters.front()));
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog,
                     [dialog](const QString& filter) { dialog->setDefaultSuffix(endingOf(filter)); });
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [chosen](const QString& path) { chosen(path.toStdString()); });
    dialog->open();
}

void askWhatToOpen(QWidget* parent, const QString& title, const QString& folder,
                   const std::function<void(const QStringList&)>& chosen)
{
    auto* dialog = new QFileDialog(parent, title, folder);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    QObject::connect(dialog, &QFileDialog::filesSelected, parent, chosen);
    dialog->open();
}

bool confirm(QWidget* parent, const QString& loss, const QString& button)
{
    QMessageBox box(QMessageBox::Question, parent->window()->windowTitle(), {}, QMessageBox::Cancel, parent);
    box.setTextFormat(Qt::PlainText);
    box.setText(loss);
    QAbstractButton* agree = box.addButton(button, QMessageBox::DestructiveRole);
    agree->setObjectName("agree");
    box.exec();
    return box.clickedButton() == agree;
}

void showError(QWidget* parent, const QString& title, const QString& message)
{
    auto* box = new QMessageBox(QMessageBox::Warning, title, {}, QMessageBox::Ok, parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(message);
    box->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    box->open();
}

void announceSaved(QWidget* from, const std::filesystem::path& path)
{
    QStatusTipEvent tip(QCoreApplication::translate("warpfit", "Saved %1").arg(qString(path.string())));
    QCoreApplication::sendEvent(from, &tip);
}

} // namespace warpfit::ui
