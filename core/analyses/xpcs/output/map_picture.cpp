#include "core/analyses/xpcs/output/map_picture.h"

#include <cmath>

namespace warpfit::xpcs {

int cutRow(int cut, int frames)
{
    return 1 + (frames - 3) * cut / (cutCount + 1);
}

MapPainter::MapPainter(int frames, int maxSide) : m_picture{frames, (frames + maxSide - 1) / maxSide}
{
    m_picture.cells.resize(square(static_cast<std::size_t>(m_picture.side())));
    m_picture.cuts.assign(std::size_t{cutCount} * frames, notANumber);
    m_counts.resize(m_picture.cells.size());
}

void MapPainter::addRow(int row, const double* values)
{
    const int step = m_picture.framesPerCell;
    const std::size_t first = static_cast<std::size_t>(row / step) * m_picture.side();
    for (int cell = (row + 1) / step; cell < m_picture.side(); ++cell) {
        double sum = 0;
        int count = 0;
        for (int j = std::max(cell * step, row + 1); j < std::min((cell + 1) * step, m_picture.frames); ++j) {
            sum += std::isnan(values[j]) ? 0 : values[j];
            count += std::isnan(values[j]) ? 0 : 1;
        }
        m_picture.cells[first + cell] += sum;
        m_counts[first + cell] += count;
    }
    for (int cut = 0; cut < cutCount; ++cut) {
        if (row == cutRow(cut, m_picture.frames))
            std::copy(values + row + 1, values + m_picture.frames, &m_picture.cuts[cut * m_picture.frames + 1]);
    }
}

MapPicture MapPainter::finish() &&
{
    const std::size_t side = m_picture.side();
    Numbers& cells = m_picture.cells;
    for (std::size_t i = 0; i < side; ++i) {
        for (std::size_t j = i; j < side; ++j)
            cells[j * side + i] = cells[i * side + j] =
                m_counts[i * side + j] > 0 ? cells[i * side + j] / m_counts[i * side + j] : notANumber;
    }
    for (std::size_t i = 0, at = 0; i < side; ++i, at += side + 1) {
        const double before = i > 0 ? cells[at - 1] : notANumber;
        const double after = i + 1 < side ? cells[at + 1] : notANumber;
        if (m_counts[at] == 0)
            cells[at] = (std::fmin(before, after) + std::fmax(before, after)) / 2;
    }
    return std::move(m_picture);
}

RowFiller rowsOf(MapModel model)
{
    return std::bind_front(&MapModel::fillRow, std::move(model));
}

MapPicture pictureLike(const MapPicture& other, const RowFiller& model)
{
    const int frames = other.frames;
    MapPainter painter(frames, other.side());
    Numbers values(frames);
    for (int row = 0; row < frames; ++row) {
        model(row, values.data());
        painter.addRow(row, values.data());
    }
    return std::move(painter).finish();
}

} // namespace warpfit::xpcs
