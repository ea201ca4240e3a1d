#include "ui/curves/file_view.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "core/curves/settings/curve_spec.h"
#include "core/io/files/text_encoding.h"
#include "core/io/images/image_file.h"
#include "core/job/settings/common_settings.h"
#include "core/tables/formats/separator.h"
#include "core/tables/table_file.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QFontDatabase>
#include <QGridLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QTableWidget>

namespace warpfit::ui {
namespace {

constexpr int shownRows = 100;

/// A file that cannot be read still shows its text, so that the user can see why.
tables::TableFile glanceAt(const Settings& settings, const std::stop_token& stop)
{
    const std::filesystem::path path = inputFilesOf(settings).front();
    if (tables::holdsArrays(path) || isCameraFile(path))
        return {};
    tables::ReadOptions options = curves::readOptionsFor(curves::curveChoiceOf(settings), settings);
    options.maxBytes = 1 << 21;
    try {
        return tables::readTables(path, options, stop);
    } catch (const InputError&) {
        const std::string bytes = InputFile(path).head(1 << 14);
        return {.format = "text", .head = decodeText(bytes, encodingOf(bytes)).text};
    }
}

/// A sheet of notes may come before the data.
const tables::DataTable& firstWithCurves(const std::vector<tables::DataTable>& all)
{
    const auto found =
        std::ranges::find_if(all, [](const tables::DataTable& table) { return table.columns.front().isNumeric(); });
    return found == all.end() ? all.front() : *found;
}

bool holdsLabels(const tables::DataTable& table, const tables::DataColumn& column, const tables::ReadOptions& options)
{
    return std::ranges::any_of(options.labelColumns, [&](const tables::NameOrNumber& wanted) {
        return wanted.number > 0 ? wanted.number == &column - table.columns.data() + 1
                                 : std::ranges::count(table.named(wanted.name), &column) > 0;
    });
}

/// A number shows as it was read. A label shows as it is written, and so does a column whose numbers are in doubt.
QTableWidgetItem* cellItem(const tables::DataTable& table, const tables::DataColumn& column, std::size_t row,
                           bool isLabel)
{
    const bool isNumbers = column.isNumeric() && !isLabel;
    const bool showsValue = isNumbers && !column.problem && !std::isnan(column.values[row]);
    const std::string written = table.written(row, column);
    const auto valueLabel = isLabel ? column.valueLabels.find(written) : column.valueLabels.end();
    auto* item = new QTableWidgetItem(
        qString(showsValue ? tables::shownNumber(column.values[row])
                           : (valueLabel == column.valueLabels.end() ? written : valueLabel->second)));
    item->setToolTip(qString(written).toHtmlEscaped());
    item->setTextAlignment(Qt::AlignVCenter | (isNumbers ? Qt::AlignRight : Qt::AlignLeft));
    if (isNumbers && !column.problem && std::isnan(column.values[row])) {
        item->setBackground(column.textAt(row) ? QColor(230, 60, 40, 50)
                                               : QColor(240, 180, 0, 50)); // tints, for either theme
        item->setText(column.textAt(row) ? "✕ " + item->text() : FileView::tr("missing"));
    }
    return item;
}

} // namespace

FileView::FileView()
    : m_tables(new QComboBox), m_skipped(new QSpinBox), m_raw(new QPlainTextEdit), m_parsed(new QTableWidget),
      m_note(makeLabel({}, TextRole::Muted))
{
    auto* grid = new QGridLayout;
    grid->setVerticalSpacing(4);
    auto place = [grid, count = 0](const QString& label, QWidget* control) mutable {
        control->setAccessibleName(label);
        control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        const int column = count % 4 * 2;
        grid->addWidget(new QLabel(label), count / 4, column);
        grid->addWidget(control, count++ / 4, column + 1);
        grid->setColumnStretch(column + 1, 1);
    };
    place(tr("Table"), m_tables);
    for (const auto& [label, key] : {std::pair{tr("x"), "x"},
                                     {tr("y"), "y"},
                                     {tr("Group by"), "group_by"},
                                     {tr("Separator"), "read.separator"},
                                     {tr("Decimal"), "read.decimal"},
                                     {tr("Encoding"), "read.encoding"},
                                     {tr("Times"), "read.time_format"},
                                     {tr("Labels"), "read.labels"}}) {
        QComboBox* box = m_choices[key] = new QComboBox;
        box->setObjectName(QString("choose.") + key);
        place(label, box);
        connect(box, &QComboBox::activated, this, [this, box, key = std::string(key)](int index) {
            Q_EMIT edited(key,
                          index == 0 ? std::nullopt : std::optional(Node::string(box->itemText(index).toStdString())));
        });
    }
    place(tr("Skip lines"), m_skipped);
    m_skipped->setRange(0, 1'000'000);
    m_skipped->setKeyboardTracking(false);
    connect(m_skipped, &QSpinBox::valueChanged, this, [this](int lines) {
        Q_EMIT edited("read.skip_rows", lines == 0 ? std::nullopt : std::optional(Node::plain(std::to_string(lines))));
    });
    connect(m_tables, &QComboBox::activated, this, [this](int index) {
        Q_EMIT edited("tables",
                      index == 0 ? std::nullopt : std::optional(Node::list({Node::plain(std::to_string(index))})));
    });

    m_raw->setAccessibleName(tr("The file as it is written"));
    m_raw->setReadOnly(true);
    m_raw->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_raw->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_parsed->setObjectName("parsed");
    m_parsed->setAccessibleName(tr("The table as it is read"));
    m_parsed->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_parsed->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    auto* both = new QHBoxLayout;
    both->addWidget(m_raw, 2);
    both->addWidget(m_parsed, 3);
    for (QWidget* view : std::array<QWidget*, 2>{m_raw, m_parsed})
        view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(grid);
    column->addLayout(both, 1);
    column->addWidget(m_note);
}

void FileView::showJob(const Settings& settings)
{
    m_job = settings.root();
    m_reading.start([settings](const std::stop_token& stop) { return glanceAt(settings, stop); },
                    [this](tables::TableFile file) {
                        m_file = std::move(file);
                        showFile();
                    },
                    [this](const QString& /*message*/) { hide(); }); // the plot gives it
}

void FileView::offer(const std::string& key, const QString& otherwise, const std::vector<std::string>& choices)
{
    QComboBox* box = key == "tables" ? m_tables : m_choices.at(key);
    box->clear();
    box->addItem(otherwise);
    for (const std::string& choice : choices)
        box->addItem(qString(choice));
    if (const Node* given = m_job.find(key)) {
        const QString text = qString(given->isScalar() ? given->text : inlineYaml(*given));
        box->setPlaceholderText(text);
        box->setCurrentIndex(box->findText(text, Qt::MatchFixedString));
    }
    box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 24);
}

void FileView::showFile()
{
    setVisible(!m_file.format.empty());
    const tables::ReadOptions& used = m_file.options;
    const auto found = [](const std::string& guess) {
        return guess.empty() ? tr("auto") : tr("(%1)").arg(qString(guess));
    };
    const auto unlessSet = [this](const char* key, const std::string& guess) { return m_job.find(key) ? "" : guess; };
    offer("read.separator",
          found(unlessSet("read.separator", used.separator ? tables::separatorName(*used.separator) : "")),
          {"tab", "comma", "semicolon", "pipe", "space"});
    offer("read.decimal",
          found(unlessSet("read.decimal", used.decimal ? (used.decimal == ',' ? "comma" : "point") : "")),
          {"point", "comma"});
    offer("read.encoding", found(unlessSet("read.encoding", used.encoding)),
          {"utf-8", "utf-16le", "utf-16be", "windows-1252", "shift_jis", "gbk"});
    offer("read.time_format", found(""), {"dmy", "mdy", "h:mm", "m:ss"});
    offer("read.labels", found(""), {"exact", "ignore_case"});
    const QSignalBlocker quiet(m_skipped);
    m_skipped->setValue(used.skipRows.value_or(0));
    m_raw->setVisible(!m_file.head.empty());
    if (const QString text = qString(m_file.head); text != m_raw->toPlainText())
        m_raw->setPlainText(text);

    std::vector<std::string> names(m_file.tables.size());
    std::ranges::transform(m_file.tables, names.begin(), &tables::DataTable::name);
    offer("tables", tr("all %1").arg(names.size()), names);
    if (const Node* chosen = m_job.find("tables"); chosen && chosen->items.size() == 1) {
        if (const std::int64_t number = parseInteger(chosen->items.front().text).value_or(0);
            number > 0 && number <= std::ssize(names))
            m_tables->setCurrentIndex(static_cast<int>(number));
    }
    showTable();
}

void FileView::showTable()
{
    const tables::DataTable none;
    const tables::DataTable& table = m_file.tables.empty()
                                         ? none
                                         : (m_tables->currentIndex() > 0 ? m_file.tables[m_tables->currentIndex() - 1]
                                                                         : firstWithCurves(m_file.tables));
    const int rows = static_cast<int>(std::min<std::size_t>(table.rowCount(), shownRows));
    const int columns = static_cast<int>(std::min<std::size_t>(table.columns.size(), 200));
    m_parsed->clear();
    m_parsed->setRowCount(rows);
    m_parsed->setColumnCount(columns);
    std::vector<std::string> names;
    std::size_t unreadable = 0;
    for (int i = 0; i < columns; ++i) {
        const tables::DataColumn& column = table.columns[i];
        names.push_back(table.named(column.name).size() > 1 ? column.header : column.name);
        const bool isLabel = holdsLabels(table, column, m_file.options);
        const bool isNumbers = column.isNumeric() && !isLabel;
        unreadable += isNumbers ? column.texts.size() : 0;
        const QString kind = isNumbers ? (column.unit.empty() ? tr("number") : qString(column.unit))
                                       : (isLabel ? tr("label") : (column.texts.empty() ? tr("empty") : tr("text")));
        m_parsed->setHorizontalHeaderItem(i, new QTableWidgetItem(qString(column.name) + '\n' + kind));
        for (int row = 0; row < rows; ++row)
            m_parsed->setItem(row, i, cellItem(table, column, row, isLabel));
    }
    for (int row = 0; row < rows; ++row)
        m_parsed->setVerticalHeaderItem(row, new QTableWidgetItem(QString::number(table.lines[row])));
    m_parsed->horizontalHeader()->setResizeContentsPrecision(10);
    m_parsed->resizeColumnsToContents();
    offer("x", tr("auto"), names);
    offer("y", tr("all others"), names);
    offer("group_by", tr("nothing"), names);
    showText(m_note,
             unreadable == 0
                 ? QString()
                 : tr("Not a number (✕): %1.").arg(qString(counted(static_cast<std::int64_t>(unreadable), "cell"))));
}

} // namespace warpfit::ui
