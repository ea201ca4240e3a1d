#include "core/analyses/curve_fit/global/schur_problems.h"

#include "core/analyses/curve_fit/fitting/curve_batch.h"

// The Schur complement of a global fit, as in Ceres. A curve's own parameters come first, so the Cholesky factor of its
// JᵀJ is [R₁₁ R₁₂; 0 R₂₂], with the right-hand side (c₁, c₂). Its own step is R₁₁⁻¹c₁ and gains ‖c₁‖². What is left for
// the shared values is the system (R₂₂, c₂), and the own ones respond to those by −R₁₁⁻¹R₁₂. The curves' systems add up
// to a small one, so time is linear in their number.
//
// At each trial of the shared values, the own parameters start where that response predicts. If their step would gain
// over 1e-6 of the curve's rss, or a tenth where the model is linear in them, they are fitted first (Ruhe and Wedin
// 1980, SIAM Rev. 22, 318). So each curve keeps its own bounds and trust region, and a hard one slows no other.

namespace warpfit::curve_fit {

namespace {

/// Writes Jᵀr and JᵀJ of the parameters from `own` on, with the others eliminated. Returns the total of the latter.
template <class System>
double writeSharedSums(const System& system, int own, int size, double* gradient)
{
    double* products = gradient + (size - own);
    double total = 0;
    for (int i = own; i < size; ++i, ++gradient) {
        *gradient = 0;
        for (int k = own; k <= i; ++k)
            *gradient -= system.r[k][i] * system.c[k];
        for (int j = i; j < size; ++j, ++products) {
            *products = 0;
            for (int k = own; k <= i; ++k)
                *products += system.r[k][i] * system.r[k][j];
            total += *products;
        }
    }
    return total;
}

} // namespace

SchurRow::SchurRow(const CurveModel& model)
    : own(model.ownCount), shared(model.size() - own), point(sumCount(shared)), response(point + own),
      width(response + std::size_t{1} * own * shared)
{
}

double eliminate(const CurveModel& model, const double* point, const double* sums, double* row)
{
    const SchurRow layout(model);
    return withSystemOf(model.size(), [&]<class System>() {
        const typename System::Size size = model.size();
        System system;
        system.factorise(size, sums);
        const auto& r = system.r;
        for (int i = 0; i < layout.own; ++i) {
            if (r[i][i] == 0 || (point[i] <= model.lower[i] && sums[1 + i] >= 0) ||
                (point[i] >= model.upper[i] && sums[1 + i] <= 0))
                system.hold(i);
        }
        double gain = 0;
        bool isInside = true;
        for (int i = layout.own - 1; i >= 0; --i) {
            gain += square(system.c[i]);
            double* response = row + layout.response + std::ptrdiff_t{i} * layout.shared;
            for (int j = 0; j < layout.shared; ++j) {
                response[j] = -r[i][layout.own + j];
                for (int k = i + 1; k < layout.own; ++k)
                    response[j] -= r[i][k] * row[layout.response + std::size_t{1} * k * layout.shared + j];
                response[j] /= r[i][i];
            }
            double step = system.c[i];
            for (int k = i + 1; k < layout.own; ++k)
                step -= r[i][k] * (row[layout.point + k] - point[k]);
            const double moved = row[layout.point + i] = point[i] + step / r[i][i];
            isInside = isInside && moved >= model.lower[i] && moved <= model.upper[i];
        }
        *row++ = std::max(sums[0] - gain, 0.0);
        const double anything = gain + sums[0] + writeSharedSums(system, layout.own, size, row);
        return isInside && isFinite(anything) ? gain : unbounded;
    });
}

void addSums(const double* sums, std::span<const int> places, int size, double* total)
{
    total[0] += *sums++;
    for (const int i : places)
        total[1 + i] += *sums++;
    for (std::size_t a = 0; a < places.size(); ++a) {
        for (const int b : places.subspan(a)) {
            const auto [i, j] = std::minmax(places[a], b);
            total[1 + size + i * (2 * size - i + 1) / 2 + j - i] += *sums++;
        }
    }
}

SchurProblems::SchurProblems(const FitWork& work, std::vector<LinkedCurves> sets)
    : m_work(work), m_model(work.model), m_row(m_model)
{
    for (const LinkedCurves& set : sets)
        m_size = std::max(m_size, static_cast<int>(set.parameters.size()));
    Numbers guess(m_model.size());
    std::ranges::transform(m_model.free, guess.begin(), &Parameter::firstGuess);
    for (LinkedCurves& set : sets) {
        Problem& own =
            problems.emplace_back(Problem{std::move(set), Numbers(m_size), Numbers(m_size), Numbers(m_size)});
        for (std::size_t i = 0; i < own.linked.parameters.size(); ++i) {
            own.lower[i] = m_model.lower[own.linked.parameters[i]];
            own.upper[i] = m_model.upper[own.linked.parameters[i]];
            own.centre[i] = guess[own.linked.parameters[i]];
        }
        own.dataNorm =
            m_model.dataNorm(work.input.load(std::span(own.linked.curves).first(1), m_model.spec).parts.front()) *
            std::sqrt(own.linked.curves.size());
        own.rows.resize(own.linked.curves.size() * m_row.width);
        for (std::size_t member = 0; member < own.linked.curves.size(); ++member) {
            setOwn(own, member, guess.data());
            own.isLeftOut.push_back(work.input.counts[own.linked.curves[member]] <= m_row.own);
        }
    }
}

LeastSquaresProblem SchurProblems::problem(int number) const
{
    return {m_size, problems[number].lower.data(), problems[number].upper.data(), problems[number].dataNorm};
}

void SchurProblems::predict(const Problem& own, std::size_t member, const double* shared, double* point) const
{
    const double* row = &own.rows[member * m_row.width];
    const std::span<const int> unknowns = own.linked.unknownsOf(member);
    for (int i = 0; i < m_row.own; ++i) {
        double value = row[m_row.point + i];
        for (int j = 0; j < m_row.shared; ++j)
            value += row[m_row.response + std::size_t{1} * i * m_row.shared + j] *
                     (shared[unknowns[j]] - own.centre[unknowns[j]]);
        point[i] = clamp(value, m_model.lower[i], m_model.upper[i]);
    }
    for (int j = 0; j < m_row.shared; ++j)
        point[m_row.own + j] = shared[unknowns[j]];
}

void SchurProblems::setOwn(Problem& own, std::size_t member, const double* point) const
{
    std::copy_n(point, m_row.own, &own.rows[member * m_row.width + m_row.point]);
    own.rss = unbounded;
}

void SchurProblems::moveTo(Problem& own, const double* shared) const
{
    Numbers point(m_model.size());
    for (std::size_t member = 0; member < own.isLeftOut.size(); ++member) {
        predict(own, member, shared, point.data());
        setOwn(own, member, point.data());
    }
    own.centre.assign(shared, shared + m_size);
}

SchurProblems::Members SchurProblems::membersOf(std::span<const int> numbers) const
{
    Members members;
    for (int position = 0; position < std::ssize(numbers); ++position) {
        const Integers& curves = problems[numbers[position]].linked.curves;
        members.curves.insert(members.curves.end(), curves.begin(), curves.end());
        for (int member = 0; member < std::ssize(curves); ++member)
            members.places.push_back({position, member});
    }
    return members;
}

Numbers SchurProblems::rowsOf(CurveBatch& batch, Trials points) const
{
    Numbers rows(batch.count() * m_row.width, notANumber);
    const std::size_t each = sumCount(m_model.size());
    Numbers sums;
    Trials far{m_model.size()};
    for (bool isFirst = true; points.count() > 0; isFirst = false) {
        sums = batch.sums(points);
        Trials solved{m_model.size()};
        for (std::size_t i = 0; i < points.count(); ++i) {
            double* row = &rows[points.problems[i] * m_row.width];
            const double gain = eliminate(m_model, points.point(i), &sums[i * each], row);
            if (gain <= (m_model.isLinearInOwn ? 0.1 : 1e-6) * sums[i * each])
                continue;
            if (isFirst && m_model.isLinearInOwn && isFinite(gain))
                std::copy_n(row + m_row.point, m_row.own, solved.add(points.problems[i], points.point(i)));
            else
                far.add(points.problems[i], points.point(i));
        }
        points = std::move(solved);
    }
    const Fits fits = batch.fit(far, {50, 1e-5, ~formula::Leaves() << m_row.own});
    far.points = fits.points;
    sums = batch.sums(far);
    for (std::size_t i = 0; i < far.count(); ++i) {
        double* row = &rows[far.problems[i] * m_row.width];
        // Where the fit ended on a kink or in a flat valley, the step that is left would not gain what it promises.
        if (!(eliminate(m_model, far.point(i), &sums[i * each], row) <= 1e-6 * sums[i * each])) {
            row[0] = fits.outcomes[i].rss;
            std::copy_n(far.point(i), m_row.own, row + m_row.point);
        }
    }
    return rows;
}

Numbers SchurProblems::sums(const Trials& trials)
{
    const Members members = membersOf(trials.problems);
    const auto compute = [&](CurveBatch& batch, std::int64_t first) {
        Trials points{m_model.size()};
        Numbers point(m_model.size());
        for (int curve = 0; curve < batch.count(); ++curve) {
            const auto [trial, member] = members.places[first + curve];
            if (const Problem& own = problems[trials.problems[trial]]; !own.isLeftOut[member]) {
                predict(own, member, trials.point(trial), point.data());
                points.add(curve, point.data());
            }
        }
        return rowsOf(batch, std::move(points));
    };
    const Numbers rows =
        runOverCurves(m_work, {"Fitting together", members.curves, m_row.width, 3, false, false, scale, compute});

    Numbers totals(trials.count() * sumCount(m_size));
    auto next = rows.begin();
    for (std::size_t trial = 0; trial < trials.count(); ++trial) {
        Problem& own = problems[trials.problems[trial]];
        const std::span<const double> its(next, own.rows.size());
        next += std::ssize(its);
        double* total = &totals[trial * sumCount(m_size)];
        for (std::size_t member = 0; member < own.linked.curves.size(); ++member) {
            const std::span<const double> row = its.subspan(member * m_row.width, m_row.width);
            if (std::isinf(own.rss) && !std::ranges::all_of(row, isFinite<double>))
                own.isLeftOut[member] = true;
            if (!own.isLeftOut[member])
                addSums(row.data(), own.linked.unknownsOf(member), m_size, total);
        }
        if (total[0] <= own.rss && std::all_of(total, total + sumCount(m_size), isFinite<double>)) {
            own.rss = total[0];
            own.centre.assign(trials.point(trial), trials.point(trial + 1));
            std::ranges::transform(its, own.rows, own.rows.begin(),
                                   [](double fresh, double old) { return isFinite(fresh) ? fresh : old; });
        }
    }
    return totals;
}

double SchurProblems::derivedAt(int number, int which, const double* point, double* gradient)
{
    const Problem& own = problems[number];
    const auto [derived, member] = own.derived[which];
    Numbers free(m_model.size());
    Numbers slopes(m_model.size());
    predict(own, member, point, free.data());
    const double value = m_derived.at(m_model, derived, free.data(), {}, slopes.data());
    std::fill_n(gradient, m_size, 0);
    for (int parameter = m_row.own; const int unknown : own.linked.unknownsOf(member))
        gradient[unknown] = slopes[parameter++];
    return value;
}

} // namespace warpfit::curve_fit
