#include "ui/localize/spot_inspector.h"

#include "ui/common/widgets.h"

#include <QGridLayout>
#include <QLabel>

namespace warpfit::ui {

SpotInspector::SpotInspector() : m_facts(new FactsView)
{
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    for (int i = 0; i < std::ssize(m_tiles); ++i) {
        m_tiles.at(i) = new QLabel;
        m_captions.at(i) = makeLabel({}, TextRole::Muted);
        m_captions.at(i)->setWordWrap(false);
        grid->addWidget(m_captions.at(i), 0, i);
        grid->addWidget(m_tiles.at(i), 1, i, Qt::AlignTop);
    }
    grid->addWidget(m_facts, 0, 3, 2, 1);
    grid->setColumnStretch(3, 1);
    grid->setRowStretch(1, 1);
}

void SpotInspector::showSpot(const localize::SpotCloseUp& spot)
{
    for (std::size_t i = 0; i < m_tiles.size(); ++i) {
        const ColouredImage& image = spot.images.at(i);
        QImage pixels(image.width, image.height, QImage::Format_RGB32);
        for (int at = 0; at < image.width * image.height; ++at) {
            pixels.setPixelColor(
                at % image.width, at / image.width,
                qColour(colourOf(image.palette, (image.values[at] - image.low) / (image.high - image.low))));
        }
        constexpr int side = 117;
        m_tiles.at(i)->setPixmap(QPixmap::fromImage(pixels.scaled(side, side, Qt::KeepAspectRatio)));
        m_tiles.at(i)->setAccessibleName(qString(image.valueLabel));
        m_captions.at(i)->setText(qString(image.valueLabel));
    }
    m_facts->setFacts(spot.facts);
}

} // namespace warpfit::ui
