#include "core/analyses/curve_fit/fitting/curve_batch.h"

#include "core/analyses/curve_fit/kernel/solvers.h"
#include "core/engine/progress.h"
#include "core/math/statistics.h"
#include "core/solvers/householder.h"

#include <ranges>

namespace warpfit::curve_fit {

CurveBatch::CurveBatch(const CurveModel& model, std::vector<CurvePart> parts, BatchDevice device)
    : m_model(model), m_parts(std::move(parts)), m_device(std::move(device)), m_abscissas(m_parts.size())
{
    if (!m_device.slot) {
        m_ownKernels = makeCpuCurveKernels();
        m_device.kernels = m_ownKernels.get();
    }
    for (int curve = 0; curve < count() && model.spec.noise == Noise::Robust; ++curve) {
        if (CurvePart& own = m_parts[curve]; own.constants.size() == model.spec.constants.size()) {
            const std::optional<double> fixed = model.spec.noiseSd.fixed;
            own.constants.push_back(1 / (fixed ? *fixed : noiseOfNeighbours(own.sample().y, abscissa(curve))));
        }
    }
    pack();
}

void CurveBatch::pack()
{
    m_packed = m_model.columns.pack(m_parts, m_runner, m_device.slot, m_storage);
    for (int curve = 0; curve < count(); ++curve)
        m_packed.pieces[curve].dataNorm = m_model.dataNorm(m_parts[curve]);
}

void CurveBatch::setScales(const Numbers& scales)
{
    for (int curve = 0; curve < count(); ++curve)
        m_parts[curve].constants.back() = 1 / scales[curve];
    pack();
}

bool CurveBatch::hasSameX(int curve, int other) const
{
    return m_parts[curve].count == m_parts[other].count &&
           std::ranges::all_of(std::array{0, 1, 2, 3, curves::channelColumn}, [&](int i) {
               return m_parts[curve].column(i).empty() ||
                      m_parts[curve].column(i).data() == m_parts[other].column(i).data();
           });
}

const Abscissa& CurveBatch::abscissa(int curve)
{
    if (!m_abscissas[curve]) {
        const bool isKnown = curve > 0 && m_abscissas[curve - 1] && hasSameX(curve, curve - 1);
        m_abscissas[curve] = isKnown ? m_abscissas[curve - 1] : std::make_shared<const Abscissa>(m_parts[curve]);
    }
    return *m_abscissas[curve];
}

LeastSquaresProblem CurveBatch::problem(int curve) const
{
    return {size(), m_model.lower.data(), m_model.upper.data(), m_packed.pieces[curve].dataNorm};
}

void CurveBatch::forEachRun(const Trials& trials, const std::function<void(std::size_t, const PackedPoints&)>& visit)
{
    const std::size_t atOnce = std::max(maxTrialsAtOnce, m_parts.size());
    PackedPoints run{m_packed.values, m_packed.starts, {}, m_packed.identity};
    for (std::size_t first = 0; first < trials.count(); first += atOnce) {
        throwIfStopped(m_device.stop);
        run.pieces.resize(std::min(atOnce, trials.count() - first));
        for (std::size_t i = 0; i < run.pieces.size(); ++i)
            run.pieces[i] = m_packed.pieces[trials.problems[first + i]];
        visit(first, run);
    }
}

Numbers CurveBatch::sumsOf(const formula::Tape& tape, const Trials& trials)
{
    Numbers all;
    forEachRun(trials, [&](std::size_t first, const PackedPoints& run) {
        Numbers some =
            m_device.kernels->sum(m_model.view(tape), run, {trials.point(first), run.pieces.size() * size()});
        if (first == 0)
            all = std::move(some);
        else
            all.insert(all.end(), some.begin(), some.end());
    });
    return all;
}

Numbers CurveBatch::sums(const Trials& trials)
{
    if (m_smoothers.empty())
        return sumsOf(m_model.residuals, trials);
    Numbers all(trials.count() * sumCount(size()));
    for (std::size_t i = 0; i < trials.count(); ++i)
        sumsAt(trials.problems[i], trials.point(i), &all[i * sumCount(size())]);
    return all;
}

void CurveBatch::sumsAt(int curve, const double* point, double* sums)
{
    throwIfStopped(m_device.stop);
    if (!isSmoothed(curve))
        return m_runner.sumProducts(m_model.residuals.view(), point, m_packed.of(curve), size() + 1, sums);
    const Outputs columns = evaluate(m_model.residuals, curve, point);
    smooth(curve, columns);
    for (int i = 0; i <= size(); ++i) {
        for (int j = i; j <= size(); ++j)
            *sums++ = columns.col(i).dot(columns.col(j));
    }
}

Numbers CurveBatch::informationAt(int curve, const double* point)
{
    Numbers sums(sumCount(size()));
    m_runner.sumProducts(m_model.information.view(), point, m_packed.of(curve), size() + 1, sums.data());
    return sums;
}

double CurveBatch::derivedAt(int curve, int which, const double* point, double* gradient)
{
    return m_derived.at(m_model, which, point, m_parts[curve].constants, gradient);
}

CurveBatch::Outputs CurveBatch::evaluate(const formula::Tape& tape, int curve, const double* point)
{
    const formula::TapeView view = tape.view();
    const std::int64_t stride = formula::padded(m_parts[curve].count);
    m_outputs.resize(std::max<std::size_t>(m_outputs.size(), stride * view.outputCount));
    m_targets.resize(view.outputCount);
    for (int i = 0; i < view.outputCount; ++i)
        m_targets[i] = m_outputs.data() + i * stride;
    m_runner.evaluate(view, point, m_packed.of(curve), m_targets.data());
    return {m_outputs.data(), m_parts[curve].count, view.outputCount, Eigen::OuterStride<>(stride)};
}

Fits CurveBatch::fit(const Trials& starts, const Effort& effort)
{
    Fits fits(size(), starts.count());
    if (size() > maxParameters || !m_smoothers.empty()) {
        for (std::size_t i = 0; i < starts.count(); ++i)
            fits.assign(i, fitOnHost(*this, starts.problems[i], starts.point(i), effort));
        return fits;
    }
    ModelView view = m_model.view(m_model.residuals);
    view.maxIterations = effort.maxIterations;
    view.tolerance = effort.tolerance;
    view.held = (effort.held & formula::Leaves(UINT64_MAX)).to_ullong();
    forEachRun(starts, [&](std::size_t first, const PackedPoints& run) {
        fits.assign(first, m_device.kernels->fit(view, run, {starts.point(first), run.pieces.size() * size()}));
    });
    return fits;
}

Fits CurveBatch::fitByQr(int curve, const double* start, const Effort& effort)
{
    constexpr Eigen::Index atOnce = 1024;
    Fits fit(size(), 1);
    withAnyCapacity(size(), [&]<int capacity>() {
        LeastSquaresProblem own = problem(curve);
        own.maxIterations = effort.maxIterations;
        Solver<capacity> solver(own, start);
        for (int i = 0; i < size(); ++i) {
            if (effort.held[i])
                solver.fix(i);
        }
        while (solver.state() == SolverState::Running) {
            const Outputs columns = evaluate(m_model.residuals, curve, solver.trial());
            smooth(curve, columns);
            RunningQr qr(size());
            for (Eigen::Index first = 0; first < columns.rows(); first += atOnce) {
                throwIfStopped(m_device.stop);
                for (int i = 0; i <= size(); ++i)
                    m_targets[i] = m_outputs.data() + i * columns.outerStride() + first;
                qr.add(m_targets.data(), std::min(atOnce, columns.rows() - first));
            }
            solver.take(qr.system<capacity>(), qr.rss());
        }
        fit.outcomes.front() = report(solver, size(), fit.point(0), fit.inverse(0));
        if (solver.state() == SolverState::BadStart)
            return;
        TriangularSystem<capacity> system{};
        solver.findFreeSystem(system);
        Numbers unitColumns(square(m_model.free.size()));
        for (int j = 0; j < size(); ++j) {
            for (int i = 0; i <= j; ++i)
                unitColumns[j * size() + i] = system.r[i][j] / system.norm(j);
        }
        fit.outcomes.front().condition = conditionNumber(unitColumns, size());
    });
    return fit;
}

void CurveBatch::clearLinear(double* point, const formula::Leaves& held) const
{
    for (const int i : m_model.linear)
        point[i] = held[i] ? point[i] : 0;
}

Numbers CurveBatch::solveLinear(Trials& trials, const formula::Leaves& held)
{
    for (std::size_t i = 0; i < trials.count(); ++i)
        clearLinear(trials.point(i), held);
    const Numbers all = sumsOf(m_model.linearResiduals, trials);
    Numbers left(trials.count());
    for (std::size_t i = 0; i < trials.count(); ++i)
        left[i] = solveFromSums(&all[i * sumCount(static_cast<int>(m_model.linear.size()))], trials.point(i), held);
    return left;
}

double CurveBatch::solveLinear(int curve, double* point, const formula::Leaves& held)
{
    const auto unknowns = static_cast<int>(m_model.linear.size());
    clearLinear(point, held);
    m_sums.resize(sumCount(unknowns));
    m_runner.sumProducts(m_model.linearResiduals.view(), point, m_packed.of(curve), unknowns + 1, m_sums.data());
    return solveFromSums(m_sums.data(), point, held);
}

/// A parameter that falls outside its bounds is held on the bound, and the rest are solved for again.
double CurveBatch::solveFromSums(const double* sums, double* point, const formula::Leaves& held) const
{
    const std::vector<int>& linear = m_model.linear;
    const auto unknowns = static_cast<int>(linear.size());
    const double left = withSystemOf(unknowns, [&]<class System>() {
        System whole{};
        whole.factorise(unknowns, sums);
        System system = whole;
        for (int i = 0; i < unknowns; ++i) {
            if (held[linear[i]] || system.r[i][i] == 0)
                system.hold(i);
        }
        typename System::Vector values(unknowns);
        system.solve(values.data());
        for (int i = 0, holds = 0; i < unknowns && holds < unknowns; ++i) {
            const double inside = clamp(values[i], m_model.lower[linear[i]], m_model.upper[linear[i]]);
            if (!held[linear[i]] && std::abs(inside - values[i]) > 0) {
                system.hold(i, inside);
                system.solve(values.data());
                ++holds;
                i = -1;
            }
        }
        for (int i = 0; i < unknowns; ++i)
            point[linear[i]] += values[i];
        return sums[0] - whole.gain(values.data());
    });
    return isFinite(left) ? left : unbounded;
}

void CurveBatch::startSmoothing()
{
    m_smoothers.resize(m_parts.size());
    for (int curve = 0; curve < count(); ++curve) {
        const std::span<const double> x = m_parts[curve].column(0);
        const auto suits = [points = std::ssize(x)](const dsp::Step& step) {
            const std::int64_t window = 2 * std::get<dsp::Smoothing>(step.action).radius + 1;
            return window <= points && window * points <= 4'000'000;
        };
        if (curve > 0 && hasSameX(curve, curve - 1)) {
            m_smoothers[curve] = m_smoothers[curve - 1];
        } else if (std::ranges::all_of(m_model.spec.smoothers, suits)) {
            const auto matrices = std::make_shared<std::vector<dsp::SmoothingMatrix>>();
            for (const dsp::Step& step : m_model.spec.smoothers)
                matrices->emplace_back(step, x);
            m_smoothers[curve] = matrices;
        }
    }
}

void CurveBatch::smooth(int curve, Eigen::Ref<Eigen::MatrixXd> columns) const
{
    for (Eigen::Index i = 0; i < columns.cols() && isSmoothed(curve); ++i) {
        for (const dsp::SmoothingMatrix& matrix : *m_smoothers[curve])
            matrix.apply({columns.col(i).data(), static_cast<std::size_t>(columns.rows())});
    }
}

void CurveBatch::smoothTransposed(int curve, Eigen::Ref<Eigen::MatrixXd> columns) const
{
    for (Eigen::Index i = 0; i < columns.cols() && isSmoothed(curve); ++i) {
        for (const auto& matrix : std::views::reverse(*m_smoothers[curve]))
            matrix.applyTransposed({columns.col(i).data(), static_cast<std::size_t>(columns.rows())});
    }
}

double noiseOfNeighbours(std::span<const double> y, const Abscissa& abscissa)
{
    Numbers bends;
    for (std::size_t i = 2; i < y.size(); ++i)
        bends.push_back(std::abs(y[abscissa.pointAt(i)] - 2 * y[abscissa.pointAt(i - 1)] + y[abscissa.pointAt(i - 2)]));
    if (bends.empty() || std::ranges::max(bends) == 0)
        return y.empty() || y.front() == 0 ? 1 : std::abs(y.front());
    const double usual = median(bends);
    return (usual > 0 ? usual : std::ranges::max(bends)) / (0.6745 * std::sqrt(6.0));
}

} // namespace warpfit::curve_fit
