#include "ui/curves/curve_list.h"

#include "core/base/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QBoxLayout>
#include <QSplitter>

namespace warpfit::ui {
namespace {

class CurveModel final : public QAbstractListModel {
public:
    CurveModel(std::shared_ptr<const Result> result, std::vector<std::string> conditions, QObject* parent)
        : QAbstractListModel(parent), m_result(std::move(result)), m_table(m_result->table),
          m_names(m_table.column("name")), m_statuses(m_table.column("status")), m_sources(m_table.column("source"))
    {
        for (const std::string& name : conditions)
            m_conditions.push_back(&m_table.column(name));
        std::string common = m_names.size() > 0 ? m_names.text(0) : "";
        for (std::size_t row = 1; row < m_names.size() && !common.empty(); ++row)
            common.erase(std::ranges::mismatch(common, m_names.text(row)).in1, common.end());
        m_commonStart = common.size() > 12 ? common.rfind(' ') + 1 : 0;
        m_showsSource =
            m_names.size() > 1 && m_names.text(0) == m_names.text(1) && m_sources.text(0) != m_sources.text(1);
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_table.rowCount());
    }

    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override
    {
        const int row = index.row();
        std::string line = concat(row, ": ", m_statuses.text(row));
        for (const Column* column : m_conditions) {
            if (!column->text(row).empty())
                line += concat(", ", column->isText() ? column->text(row) : roundedNumber(column->number(row), 4), " ",
                               column->unit);
        }
        if (role == Qt::DisplayRole && m_showsSource)
            return qString(concat(line, "\n", m_sources.text(row)));
        if (role == Qt::DisplayRole)
            return qString(concat(line, m_commonStart > 0 ? "\n…" : "\n", m_names.text(row).substr(m_commonStart)));
        if (role == Qt::ToolTipRole)
            return toolTipOf(qString(concat(line, "\n", m_names.text(row), "\n", m_sources.text(row))));
        return role == Qt::ForegroundRole && m_statuses.text(row) != "ok" ? toneOf(Tone::ErrorText) : QVariant();
    }

private:
    std::shared_ptr<const Result> m_result;
    const Table& m_table;
    const Column& m_names;
    const Column& m_statuses;
    const Column& m_sources;
    std::vector<const Column*> m_conditions;
    std::size_t m_commonStart = 0; ///< the bytes of the words that all names begin with, which are left out
    bool m_showsSource = false;    ///< in place of a name that tells no curve from the next
};

} // namespace

CurveList::CurveList(std::shared_ptr<const Result> result, std::vector<std::string> conditions)
{
    setObjectName("curves");
    setAccessibleName(tr("Curves"));
    setUniformItemSizes(true);
    setAlternatingRowColors(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFrameShape(QFrame::NoFrame);
    setModel(new CurveModel(std::move(result), std::move(conditions), this));
    setCurrentIndex(model()->index(0, 0));
    connect(selectionModel(), &QItemSelectionModel::currentChanged, this, &CurveList::curveChosen);
}

void CurveList::placeBeside(QWidget* view, QWidget* page)
{
    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    splitter->addWidget(this);
    splitter->addWidget(view);
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({140, 550});
    setVisible(model()->rowCount() > 1);
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->addWidget(splitter);
}

} // namespace warpfit::ui
