#include "ui/power/power_page.h"

#include "core/analyses/power/design_words.h"
#include "core/analyses/power/power_views.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_widget.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QCoreApplication>

namespace warpfit::ui {
namespace {

/// Restates the job in words, as a protocol would.
class DesignPreview final : public JobPreview {
    Q_DECLARE_TR_FUNCTIONS(DesignPreview)

public:
    DesignPreview() : m_words(new FactsView)
    {
        m_words->layout()->setSpacing(14);
        QFrame* card = makeCard();
        card->layout()->addWidget(makeLabel(tr("The design in words"), TextRole::Heading));
        card->layout()->addWidget(m_words);
        QBoxLayout* column = scrollingColumn(this, 16);
        column->addWidget(card);
        column->addStretch();
    }

    void showJob(const Job& job) override { m_words->setFacts(power::designInWords(job.settings)); }

private:
    FactsView* m_words;
};

class PowerPlots final : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(PowerPlots)

public:
    explicit PowerPlots(std::shared_ptr<const Result> result)
        : m_result(std::move(result)), m_plot(new PlotWidget), m_share(new QComboBox), m_axis(new QComboBox)
    {
        m_share->setAccessibleName(tr("What to plot"));
        m_share->addItems({tr("Power"), tr("Futility")});
        m_axis->setAccessibleName(tr("What to plot it against"));
        for (const std::string& key : power::plottableKeys(m_result->table))
            m_axis->addItem(tr("against %1").arg(qString(power::keyLabel(key)).toLower()), qString(key));
        for (QComboBox* choice : {m_share, m_axis}) {
            m_plot->addControl(choice);
            connect(choice, &QComboBox::currentIndexChanged, this, &PowerPlots::draw);
        }
        auto* column = new QVBoxLayout(this);
        column->addWidget(m_plot, 1);
        column->addWidget(
            makeLabel(tr("Bands are 95% Monte Carlo intervals; with many trials they are as thin as the lines."),
                      TextRole::Muted));
        draw();
    }

private:
    void draw()
    {
        m_plot->setChart(power::powerChart(m_result->table, m_axis->currentData().toString().toStdString(),
                                           m_share->currentIndex() == 1));
    }

    std::shared_ptr<const Result> m_result;
    PlotWidget* m_plot;
    QComboBox* m_share;
    QComboBox* m_axis;
};

} // namespace

AnalysisPage powerPage()
{
    return {"power", DesignPreview::tr("Design"), [] { return new DesignPreview; },
            [](ShownResult shown) { return new PowerPlots(std::move(shown.result)); }};
}

} // namespace warpfit::ui
