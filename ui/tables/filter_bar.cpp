#include "ui/tables/filter_bar.h"

#include "core/base/text.h"
#include "ui/common/widgets.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QStyle>
#include <algorithm>
#include <cmath>

namespace warpfit::ui {

FilterBar::FilterBar(std::shared_ptr<const Result> result)
    : m_result(std::move(result)), m_column(new QComboBox), m_ends{new QLineEdit, new QLineEdit}, m_text(new QComboBox),
      m_clear(new QPushButton(tr("Clear Filter")))
{
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(new QLabel(tr("Filter")));
    for (const auto& [control, name, said] : std::initializer_list<std::tuple<QWidget*, const char*, QString>>{
             {m_column, "filterColumn", tr("Column to filter by")},
             {m_ends[0], "filterLow", tr("at least")},
             {m_ends[1], "filterHigh", tr("at most")},
             {m_text, "filterText", tr("Text to keep")},
             {m_clear, "clearFilter", m_clear->text()}}) {
        control->setObjectName(name);
        control->setAccessibleName(said);
        row->addWidget(control);
    }
    row->addStretch();
    for (QComboBox* box : {m_column, m_text}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(12);
    }
    for (const Column& one : m_result->table.columns)
        m_column->addItem(qString(one.name));
    for (QLineEdit* end : m_ends) {
        end->setPlaceholderText(end->accessibleName());
        end->setMaximumWidth(100);
        connect(end, &QLineEdit::editingFinished, this, &FilterBar::takeLimits);
    }
    connect(m_column, &QComboBox::currentIndexChanged, this, &FilterBar::showColumn);
    connect(m_text, &QComboBox::activated, this, [this](int index) {
        m_filter.texts.erase(column().name);
        if (index > 0)
            m_filter.texts[column().name] = std::get<Labels>(column().values).texts.at(index - 1);
        announce();
    });
    connect(m_clear, &QPushButton::clicked, this, [this] {
        m_filter = {};
        showColumn();
        announce();
    });
    m_clear->hide();
    if (m_column->count() > 0)
        showColumn();
}

const Column& FilterBar::column() const
{
    return m_result->table.columns.at(m_column->currentIndex());
}

void FilterBar::showColumn()
{
    const auto limits = m_filter.limits.find(column().name);
    for (std::size_t end = 0; end < m_ends.size(); ++end) {
        const bool isSet = limits != m_filter.limits.end() && std::isfinite(limits->second.at(end));
        m_ends.at(end)->setText(isSet ? qString(exactNumber(limits->second.at(end))) : QString());
        m_ends.at(end)->setVisible(!column().isText());
    }
    m_text->setVisible(column().isText());
    m_text->clear();
    m_text->addItem(tr("any"));
    if (const auto* labels = std::get_if<Labels>(&column().values)) {
        constexpr std::size_t maxOffered = 1000;
        for (const std::string& text : std::span(labels->texts).first(std::min(labels->texts.size(), maxOffered)))
            m_text->addItem(text.empty() ? tr("(empty)") : qString(text));
        if (const auto chosen = m_filter.texts.find(column().name); chosen != m_filter.texts.end())
            m_text->setCurrentIndex(
                1 + static_cast<int>(std::ranges::find(labels->texts, chosen->second) - labels->texts.begin()));
    }
}

void FilterBar::takeLimits()
{
    std::array limits{-HUGE_VAL, HUGE_VAL};
    for (std::size_t end = 0; end < m_ends.size(); ++end) {
        QLineEdit* line = m_ends.at(end);
        const std::optional<double> number = parseNumber(line->text().trimmed().toStdString());
        const bool isBad = !number && !line->text().trimmed().isEmpty();
        markInvalid(line, isBad);
        line->setToolTip(isBad ? tr("This is not a number, so it limits nothing.") : QString());
        limits.at(end) = number.value_or(limits.at(end));
    }
    const auto before = m_filter.limits;
    m_filter.limits.erase(column().name);
    if (!column().isText() && (std::isfinite(limits[0]) || std::isfinite(limits[1])))
        m_filter.limits[column().name] = limits;
    if (m_filter.limits != before)
        announce();
}

void FilterBar::announce()
{
    m_clear->setVisible(!m_filter.isEmpty());
    Q_EMIT changed();
}

} // namespace warpfit::ui
