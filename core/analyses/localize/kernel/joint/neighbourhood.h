#pragma once

// A molecule's surroundings: those near enough to be fitted with it, and the others whose light reaches its window.

#include "core/analyses/localize/kernel/joint/group_fit.h"

namespace warpfit::localize {

template <class V, class PsfType>
class Neighbourhood {
public:
    /// `cells` are those of the frame, and `centre` is a molecule's index among them.
    WARPFIT_HOST_DEVICE Neighbourhood(const JointTask& task, int frame, const Cells& cells, int centre)
        : m_task(task), m_cells(cells), m_frame(frame), m_centre(centre),
          m_column(centre / Cells::capacity % cells.across), m_row(centre / Cells::capacity / cells.across)
    {
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE const Molecule& centre() const { return m_cells.molecules[m_centre]; }
    [[nodiscard]] WARPFIT_HOST_DEVICE const Molecule& member(int i) const { return m_cells.molecules[m_members[i]]; }
    [[nodiscard]] WARPFIT_HOST_DEVICE int memberCount() const { return m_count; }

    /// The geometric mean of a molecule's widths.
    [[nodiscard]] WARPFIT_HOST_DEVICE float widthOf(const Molecule& molecule) const
    {
        if constexpr (!PsfType::hasDepth)
            return molecule.value[Shape];
        const Widths<float> widths = PsfType::widthsOf(m_task.fit.options.psf, molecule);
        return sqrt(widths.x.sigma * widths.y.sigma);
    }

    /// −1 or 1 if it is within this share of the range of z from an end, where it may be a lobe, and else 0.
    [[nodiscard]] WARPFIT_HOST_DEVICE int endOfRange(const Molecule& molecule, float share = 0.08F) const
    {
        const FitOptions& options = m_task.fit.options;
        const float margin = share * (options.upper[Shape] - options.lower[Shape]);
        if (PsfType::hasDepth && molecule.value[Shape] < options.lower[Shape] + margin)
            return -1;
        return PsfType::hasDepth && molecule.value[Shape] > options.upper[Shape] - margin ? 1 : 0;
    }

    /// Calls `visit(index, molecule)` for those in the centre's cell and in the cells around it.
    template <class Visit>
    WARPFIT_HOST_DEVICE void forEachNear(const Visit& visit) const
    {
        forEachCell([&](int cell) {
            for (int i = cell * Cells::capacity, end = i + m_cells.counts[cell]; i < end; ++i)
                visit(i, m_cells.molecules[i]);
        });
    }

    /// Makes members of the centre and of the nearest others that `belongs(other)` accepts, and returns them in order
    /// of distance.
    template <class Belongs>
    WARPFIT_HOST_DEVICE Group choose(const Belongs& belongs)
    {
        float distances[maxMembers] = {};
        m_members[0] = m_centre;
        m_count = 1;
        forEachNear([&](int index, const Molecule& other) {
            if (index == m_centre || !belongs(other))
                return;
            const float distance = other.squaredDistanceTo(centre());
            int place = m_count;
            m_count = minOf(m_count + 1, maxMembers);
            for (; place > 1 && distances[place - 1] > distance; --place) {
                if (place < maxMembers) {
                    distances[place] = distances[place - 1];
                    m_members[place] = m_members[place - 1];
                }
            }
            if (place < maxMembers) {
                distances[place] = distance;
                m_members[place] = index;
            }
        });
        Group group;
        group.background = centre().value[Background];
        for (int i = 0; i < m_count; ++i)
            group.add(member(i));
        return group;
    }

    /// Chooses those whose distance is under `widths` times the mean of their width and the centre's.
    WARPFIT_HOST_DEVICE Group chooseWithin(float widths)
    {
        const float own = widthOf(centre());
        return choose([&](const Molecule& other) {
            return other.squaredDistanceTo(centre()) < square(0.5F * widths * (own + widthOf(other)));
        });
    }

    /// Takes back the members that `earlier` had chosen.
    WARPFIT_HOST_DEVICE void restore(const Neighbourhood& earlier)
    {
        m_count = earlier.m_count;
        for (int i = 0; i < m_count; ++i)
            m_members[i] = earlier.m_members[i];
    }

    [[nodiscard]] WARPFIT_HOST_DEVICE bool isMember(int index) const
    {
        for (int i = 0; i < m_count; ++i) {
            if (m_members[i] == index)
                return true;
        }
        return false;
    }

    /// Opens the fit's window on as much of `box` as it can hold, with the light of all who are not members.
    WARPFIT_HOST_DEVICE void open(GroupFit<V, PsfType>& fit, const PixelBox& box) const
    {
        const ImageBatch& frames = m_task.fit.images;
        const float half = 0.5F * maxWindow;
        const PixelBox window = box.within(boxAround(centre(), half, half)).within({0, 0, frames.width, frames.height});
        fit.window().open(m_task.fit, m_frame, m_task.fit.camera.mapIndex(0, 0), window);
        forEachNear([&](int index, const Molecule& other) {
            if (!PsfType::footprint(m_task.fit.options.psf, other).within(window).isEmpty() && !isMember(index))
                fit.draw(other, {Window<V>::Rest});
        });
    }

    /// Puts the group in the place of the members. Others that are within `disturbed` pixels of the centre become due.
    WARPFIT_HOST_DEVICE void replaceMembers(const Group& group, float disturbed, std::uint8_t dueSweep) const
    {
        onceForAllLanes(V(), [&] {
            const Molecule former = centre();
            forEachCell([&](int cell) {
                int kept = cell * Cells::capacity;
                for (int i = kept, end = i + m_cells.counts[cell]; i < end; ++i) {
                    Molecule& other = m_cells.molecules[i];
                    if (other.dueSweep > dueSweep && other.squaredDistanceTo(former) < square(disturbed))
                        other.dueSweep = dueSweep;
                    if (!isMember(i))
                        m_cells.molecules[kept++] = other;
                }
                m_cells.counts[cell] = kept - cell * Cells::capacity;
            });
            for (int i = 0; i < group.count; ++i) {
                if (!m_cells.insert(group[i], clampOf(m_cells.columnOf(group[i]), m_column - 1, m_column + 1),
                                    clampOf(m_cells.rowOf(group[i]), m_row - 1, m_row + 1)))
                    m_cells.insert(group[i], m_column, m_row);
            }
        });
    }

    /// Whether the centre's cell can take the molecules of another trial.
    [[nodiscard]] WARPFIT_HOST_DEVICE bool hasRoom() const
    {
        return m_cells.counts[m_centre / Cells::capacity] + maxAdded <= Cells::capacity;
    }

private:
    template <class Visit>
    WARPFIT_HOST_DEVICE void forEachCell(const Visit& visit) const
    {
        for (int row = maxOf(m_row - 1, 0); row < minOf(m_row + 2, m_cells.down); ++row) {
            for (int column = maxOf(m_column - 1, 0); column < minOf(m_column + 2, m_cells.across); ++column)
                visit(row * m_cells.across + column);
        }
    }

    const JointTask& m_task;
    Cells m_cells;
    int m_frame;
    int m_centre;
    int m_column;
    int m_row;
    int m_members[maxMembers];
    int m_count = 0;
};

} // namespace warpfit::localize
