#include "ui/shell/help_window.h"

#include <QBoxLayout>
#include <QDir>
#include <QListWidget>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace warpfit::ui {
namespace {

/// Gives Qt's plain rendering of Markdown some air, and makes its pictures fit.
void tidy(QTextDocument& document)
{
    for (QTextFrame* frame : document.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            QTextTableFormat format = table->format();
            format.setCellPadding(4);
            format.setCellSpacing(0);
            format.setBorderCollapse(true);
            format.setBottomMargin(8);
            table->setFormat(format);
        }
    }
    const QString picture(QChar::ObjectReplacementCharacter);
    for (QTextCursor at = document.find(picture); !at.isNull(); at = document.find(picture, at)) {
        QTextImageFormat format = at.charFormat().toImageFormat();
        format.setWidth(680);
        at.setCharFormat(format);
    }
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        if (QTextBlockFormat format = block.blockFormat(); format.headingLevel() > 0) {
            format.setTopMargin(14);
            format.setBottomMargin(6);
            QTextCursor(block).setBlockFormat(format);
        }
    }
}

} // namespace

HelpWindow::HelpWindow(QWidget* parent) : QDialog(parent), m_text(new QTextBrowser)
{
    setWindowTitle(tr("Warpfit Manual"));
    resize(1000, 660);
    m_text->setObjectName("manual");
    m_text->setAccessibleName(tr("The manual's page"));
    m_text->setOpenExternalLinks(true);
    auto* pages = new QListWidget;
    pages->setAccessibleName(tr("The manual's pages"));

    for (const QFileInfo& page : QDir(":/docs").entryInfoList({"*.md"})) {
        if (QFile file(page.filePath()); file.open(QIODevice::ReadOnly))
            (new QListWidgetItem(QString(file.readLine()).mid(2).trimmed(), pages))
                ->setData(Qt::UserRole, page.baseName());
    }
    pages->sortItems();
    pages->setFixedWidth(pages->sizeHintForColumn(0) + 16);
    auto* row = new QHBoxLayout(this);
    row->addWidget(pages);
    row->addWidget(m_text);
    connect(pages, &QListWidget::currentItemChanged, this,
            [this](const QListWidgetItem* item) { showPage(item->data(Qt::UserRole).toString()); });
    connect(m_text, &QTextBrowser::sourceChanged, this, [this, pages](const QUrl& url) {
        tidy(*m_text->document());
        const QSignalBlocker quiet(pages);
        for (int i = 0; i < pages->count(); ++i) {
            if (url.fileName() == pages->item(i)->data(Qt::UserRole).toString() + ".md")
                pages->setCurrentRow(i);
        }
    });
}

void HelpWindow::showPage(const QString& page)
{
    m_text->setSource(QUrl("qrc:/docs/" + page + ".md"), QTextDocument::MarkdownResource);
}

} // namespace warpfit::ui
