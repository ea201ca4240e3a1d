#include "core/analyses/curve_fit/global/global_report.h"

#include "core/analyses/curve_fit/global/with_other_curves.h"
#include "core/analyses/curve_fit/intervals/profile.h"
#include "core/solvers/quantiles.h"

#include <Eigen/Cholesky>
#include <numeric>

// The errors and intervals of a global fit. H is the Schur complement of a set of linked curves, and Hc one curve's
// share of it. For that curve, all the others are a quadratic in its shared values, whose curvature is the inverse of
// their block of H⁻¹, less Hc. With that added, the curve is reported as a lone fit is. The same is done with the
// Fisher information, where that differs.
//
// The profiles of the shared values, and of values derived from those alone, are exact where a set has up to 16 of
// them. In a larger set they are those of the first curve that has the value.
//
// The noise counts as uneven if more curves fail Koenker's test than chance explains at 5%, or if their variances
// differ by Bartlett's test at 5%. The curves of 20 points or more then get their own variances, and the sandwich of
// the shared values is the sum of the curves', as H is.

namespace warpfit::curve_fit {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr std::size_t maxExactProfiles = 16;

bool isNoiseUneven(const FitSpec& spec, const GlobalReview& review)
{
    if (!spec.hasProfileIntervals || spec.noise == Noise::Poisson || spec.noise == Noise::Robust ||
        review.testable == 0)
        return false;
    const double bartlett =
        review.testableDof * std::log(review.testableSquares / review.testableDof) - review.logVariances;
    return review.uneven > 0.05 * review.testable + 1.645 * std::sqrt(0.0475 * review.testable) ||
           (review.testable > 1 && chiSquaredTail(bartlett, review.testable - 1) < 0.05);
}

/// Sums with no residuals, and this JᵀJ.
Numbers sumsOfMatrix(const MatrixXd& products)
{
    Numbers sums(1 + products.rows());
    for (Eigen::Index i = 0; i < products.rows(); ++i) {
        for (Eigen::Index j = i; j < products.rows(); ++j)
            sums.push_back(products(i, j));
    }
    return sums;
}

void fillMatrix(const double* sums, Eigen::Ref<MatrixXd> products)
{
    sums += 1 + products.rows();
    for (Eigen::Index i = 0; i < products.rows(); ++i) {
        for (Eigen::Index j = i; j < products.rows(); ++j)
            products(i, j) = products(j, i) = *sums++;
    }
}

/// The inverse of a set's JᵀJ. An unknown that the data do not determine is held, and has NaN on the diagonal.
MatrixXd inverseOf(const double* sums, int size)
{
    TriangularSystem<anySize> system;
    system.factorise(size, sums);
    std::vector<int> lost;
    for (int i = 0; i < size; ++i) {
        if (!(system.r[i][i] > 0)) {
            system.hold(i);
            lost.push_back(i);
        }
    }
    MatrixXd inverse(size, size);
    system.invertProduct(inverse.data());
    for (const int i : lost)
        inverse(i, i) = notANumber;
    return inverse;
}

/// What a set of linked curves has in all.
struct SetTotals {
    VectorXd gradient;
    MatrixXd inverse;
    MatrixXd informationInverse;
    MatrixXd sandwich; ///< the covariance of the shared values, if the noise is uneven
};

class GlobalReport {
public:
    GlobalReport(const FitWork& work, SchurProblems& problems, const Fits& fits, const GlobalReview& review)
        : m_work(work), m_model(work.model), m_row(m_model), m_problems(problems), m_fits(fits),
          m_noise(m_model.spec, withSharedValues(review.totals), problems.scale.value_or(0)),
          m_hasInformation(m_model.spec.noise == Noise::Poisson || m_model.spec.noise == Noise::Robust),
          m_isUneven(isNoiseUneven(m_model.spec, review)), m_totals(problems.problems.size())
    {
        std::vector<int> numbers(m_totals.size());
        std::iota(numbers.begin(), numbers.end(), 0);
        m_members = problems.membersOf(numbers);
    }

    FitRows run()
    {
        addUpSets();
        const FitRows found(
            m_model, runOverCurves(m_work, {"Finding the errors", m_members.curves, FitRows::widthOf(m_model),
                                            m_model.spec.hasProfileIntervals ? 4.0 * m_model.size() : 3, false, false,
                                            m_problems.scale, [this](CurveBatch& batch, std::int64_t first) {
                                                return rowsOf(batch, first);
                                            }}));
        FitRows rows(m_model, found.count());
        for (std::size_t i = 0; i < found.count(); ++i)
            std::copy(found.row(i), found.row(i + 1), rows.row(m_members.curves[i]));
        settleSharedValues(rows);
        return rows;
    }

private:
    [[nodiscard]] FitTotals withSharedValues(FitTotals totals) const
    {
        for (const SchurProblems::Problem& own : m_problems.problems) {
            std::vector<bool> isUsed(own.centre.size());
            for (std::size_t member = 0; member < own.isLeftOut.size(); ++member) {
                for (const int i : own.isLeftOut[member] ? std::span<const int>() : own.linked.unknownsOf(member))
                    isUsed[i] = own.centre[i] > own.lower[i] && own.centre[i] < own.upper[i];
            }
            totals.estimated += static_cast<double>(std::count(isUsed.begin(), isUsed.end(), true));
        }
        return totals;
    }

    [[nodiscard]] Trials pointsOf(const CurveBatch& batch, std::int64_t first) const
    {
        Trials points{m_model.size()};
        Numbers point(m_model.size());
        for (int curve = 0; curve < batch.count(); ++curve) {
            const auto [number, member] = m_members.places[first + curve];
            if (const SchurProblems::Problem& own = m_problems.problems[number]; !own.isLeftOut[member]) {
                m_problems.predict(own, member, own.centre.data(), point.data());
                points.add(curve, point.data());
            }
        }
        return points;
    }

    /// The covariance of a curve's Jᵀr, whole and after its own parameters are eliminated.
    [[nodiscard]] std::array<MatrixXd, 2> meatOf(CurveBatch& batch, int curve, const double* point,
                                                 const double* row) const
    {
        const GoodnessOfFit goodness = goodnessOf(batch, curve, point);
        const MatrixXd noLeverage = MatrixXd::Zero(m_model.size(), m_model.size());
        const bool isOwn = goodness.points >= 20 && isFinite(goodness.unevenness);
        MatrixXd meat = sandwichOf(batch, curve, point, noLeverage.data(), goodness,
                                   isOwn ? std::nullopt : std::optional(m_noise.variance))
                            .meat;
        meat *= isOwn ? goodness.points / (goodness.points - m_row.own) : 1;
        MatrixXd response(m_model.size(), m_row.shared);
        response << RowMajor::Map(row + m_row.response, m_row.own, m_row.shared),
            MatrixXd::Identity(m_row.shared, m_row.shared);
        return {meat, response.transpose() * meat * response};
    }

    /// For each curve, the reduced sums of the Fisher information or of the sandwich's meat.
    [[nodiscard]] Numbers secondSums() const
    {
        const auto compute = [this](CurveBatch& batch, std::int64_t first) {
            const Trials points = pointsOf(batch, first);
            Numbers rows(batch.count() * m_row.width);
            for (std::size_t i = 0; i < points.count(); ++i) {
                const int curve = points.problems[i];
                double* row = &rows[curve * m_row.width];
                const auto [number, member] = m_members.places[first + curve];
                if (m_hasInformation)
                    eliminate(m_model, points.point(i), batch.informationAt(curve, points.point(i)).data(), row);
                else
                    std::ranges::copy(sumsOfMatrix(meatOf(batch, curve, points.point(i),
                                                          &m_problems.problems[number].rows[member * m_row.width])[1]),
                                      row);
            }
            return rows;
        };
        return runOverCurves(m_work, {"Measuring the noise", m_members.curves, m_row.width, 10, false, false,
                                      m_problems.scale, compute});
    }

    void addUpSets()
    {
        const Numbers second = m_hasInformation || m_isUneven ? secondSums() : Numbers();
        for (std::size_t item = 0, number = 0; number < m_totals.size(); ++number) {
            const SchurProblems::Problem& own = m_problems.problems[number];
            const auto size = static_cast<int>(own.linked.parameters.size());
            std::array sums{Numbers(sumCount(size)), Numbers(sumCount(size))};
            for (std::size_t member = 0; member < own.isLeftOut.size(); ++member, ++item) {
                if (!own.isLeftOut[member])
                    addSums(&own.rows[member * m_row.width], own.linked.unknownsOf(member), size, sums[0].data());
                if (!second.empty())
                    addSums(&second[item * m_row.width], own.linked.unknownsOf(member), size, sums[1].data());
            }
            SetTotals& totals = m_totals[number] = {VectorXd::Map(&sums[0][1], size), inverseOf(sums[0].data(), size)};
            if (m_hasInformation)
                totals.informationInverse = inverseOf(sums[1].data(), size);
            if (m_isUneven) {
                MatrixXd meat(size, size);
                fillMatrix(sums[1].data(), meat);
                const MatrixXd known = totals.inverse.array().isNaN().select(0, totals.inverse);
                totals.sandwich = known * meat * known;
            }
        }
    }

    /// The curvature that a whole set has in some of its values. It is NaN if the data do not determine one of them.
    [[nodiscard]] static MatrixXd marginalOf(const MatrixXd& inverse, std::span<const int> unknowns)
    {
        const MatrixXd block = inverse(unknowns, unknowns);
        const VectorXd scales = block.diagonal().cwiseSqrt().cwiseInverse();
        return scales.asDiagonal() *
               (scales.asDiagonal() * block * scales.asDiagonal()).llt().solve(MatrixXd(scales.asDiagonal()));
    }

    /// Sets the quadratic of the others from the whole set's curvature and gradient, and adds it to the curve's sums.
    void addOthers(WithOtherCurves& others, int curve, const double* point, const MatrixXd& curvature, double* sums,
                   Numbers& row) const
    {
        eliminate(m_model, point, sums, row.data());
        others.centres.col(curve) = VectorXd::Map(point + m_row.own, m_row.shared);
        for (int i = 0, k = 1 + m_row.shared; i < m_row.shared; ++i) {
            for (int j = i; j < m_row.shared; ++j, ++k)
                others.quadratics(k, curve) = curvature.allFinite() ? curvature(i, j) - row[k] : 0;
        }
        others.addOthers(curve, point, sums);
    }

    [[nodiscard]] Numbers rowsOf(CurveBatch& batch, std::int64_t first) const
    {
        const int size = m_model.size();
        const Trials points = pointsOf(batch, first);
        Numbers allSums = batch.sums(points);
        WithOtherCurves others(batch);
        WholeFit whole{m_noise, others, Numbers(m_hasInformation ? batch.count() * square(m_model.free.size()) : 0),
                       std::vector<Sandwich>(m_isUneven ? batch.count() : 0)};
        BestFits best{{size, std::size_t{1} * batch.count()}, std::vector<GoodnessOfFit>(batch.count())};
        Numbers row(m_row.width);
        MatrixXd curvature;
        std::pair<int, std::span<const int>> last{-1, {}};
        for (std::size_t i = 0; i < points.count(); ++i) {
            const int curve = points.problems[i];
            const double* point = points.point(i);
            const auto [number, member] = m_members.places[first + curve];
            const SchurProblems::Problem& own = m_problems.problems[number];
            const SetTotals& totals = m_totals[number];
            const std::span<const int> unknowns = own.linked.unknownsOf(member);
            if (last.first != number || !std::ranges::equal(last.second, unknowns))
                curvature = marginalOf(totals.inverse, unknowns);
            last = {number, unknowns};
            for (int j = 0; j < m_row.shared; ++j)
                others.quadratics(1 + j, curve) = totals.gradient[unknowns[j]] - own.rows[member * m_row.width + 1 + j];
            if (m_hasInformation) {
                Numbers sums = batch.informationAt(curve, point);
                addOthers(others, curve, point, marginalOf(totals.informationInverse, unknowns), sums.data(), row);
                std::ranges::copy(fitAt(batch.problem(curve), point, sums.data()).inverses,
                                  &whole.informationInverses[curve * square(m_model.free.size())]);
            }
            double* sums = &allSums[i * sumCount(size)];
            addOthers(others, curve, point, curvature, sums, row);
            best.fits.assign(curve, fitAt(batch.problem(curve), point, sums));
            FitOutcome& outcome = best.fits.outcomes[curve];
            outcome = {m_fits.outcomes[number].state, m_fits.outcomes[number].iterations, outcome.rss,
                       curvature.allFinite() ? outcome.condition : unbounded};
            best.goodness[curve] = goodnessOf(batch, curve, point);
            if (m_isUneven) {
                auto [meat, reduced] = meatOf(batch, curve, point, row.data());
                meat.bottomRightCorner(m_row.shared, m_row.shared) +=
                    curvature * totals.sandwich(unknowns, unknowns) * curvature - reduced;
                whole.sandwiches[curve] = {std::move(meat)};
            }
        }
        return reportFits(batch, std::move(best), &whole).values;
    }

    /// A shared value, or one that is derived from those alone, with the curves that have it.
    struct SharedQuantity {
        int which; ///< among the quantities of a row
        ProfileTarget target;
        Integers curves;
    };

    [[nodiscard]] std::vector<SharedQuantity> sharedQuantities(int number, const FitRows& rows)
    {
        SchurProblems::Problem& own = m_problems.problems[number];
        std::vector<SharedQuantity> all;
        for (int which = m_row.own; which < m_model.size() + std::ssize(m_model.derived); ++which) {
            const int derived = which - m_model.size();
            const formula::Leaves uses = derived < 0 ? formula::Leaves().set(which) : m_model.derivedUses[derived];
            if (uses.none() || (uses >> m_model.size()).any() ||
                (derived >= 0 && m_model.derivedVaries(derived, m_row.own)))
                continue;
            std::map<std::vector<int>, std::size_t> places;
            std::vector<int> key;
            for (int member = 0; member < std::ssize(own.linked.curves); ++member) {
                if (rows.status(own.linked.curves[member]) > Status::AtBound)
                    continue;
                key.clear();
                std::ranges::copy_if(own.linked.unknownsOf(member), std::back_inserter(key),
                                     [&](int i) { return uses[own.linked.parameters[i]]; });
                if (places.try_emplace(key, all.size()).second) {
                    all.push_back({which,
                                   {number, derived < 0 ? key.front()
                                                        : m_problems.size() + static_cast<int>(own.derived.size())}});
                    if (derived >= 0)
                        own.derived.push_back({derived, member});
                }
                all[places[key]].curves.push_back(own.linked.curves[member]);
            }
        }
        return all;
    }

    [[nodiscard]] double riseOf(const ProfileTarget& target, double multiplier)
    {
        const SetTotals& totals = m_totals[target.problem];
        VectorXd gradient(m_problems.size());
        m_problems.quantityAt(target.problem, target.quantity, m_fits.point(target.problem), gradient.data());
        gradient.conservativeResize(totals.inverse.rows());
        if (!m_isUneven)
            return square(multiplier) * m_noise.variance * m_noise.riseFactor;
        const MatrixXd known = totals.inverse.array().isNaN().select(0, totals.inverse);
        return square(multiplier) * gradient.dot(totals.sandwich * gradient) / gradient.dot(known * gradient);
    }

    /// Gives all the curves that have a shared value the same error and limits for it.
    void settleSharedValues(FitRows& rows)
    {
        std::vector<SharedQuantity> quantities;
        for (int number = 0; number < std::ssize(m_totals); ++number)
            std::ranges::move(sharedQuantities(number, rows), std::back_inserter(quantities));
        std::vector<ProfileTarget> targets;
        std::vector<double*> firsts;
        for (const SharedQuantity& quantity : quantities) {
            const SchurProblems::Problem& own = m_problems.problems[quantity.target.problem];
            if (m_model.spec.hasProfileIntervals && own.linked.parameters.size() <= maxExactProfiles &&
                m_noise.variance > square(1e-11 * own.dataNorm)) {
                targets.push_back(quantity.target);
                targets.back().rise = riseOf(quantity.target, rows.row(quantity.curves.front())[FitRows::Multiplier]);
                firsts.push_back(rows.quantity(quantity.curves.front(), quantity.which));
            }
        }
        for (SchurProblems::Problem& own : m_problems.problems)
            own.rss = 0; // so that no trial takes the place of its best point
        const auto limits = profileLimits(m_problems, m_fits, targets);
        for (std::size_t i = 0; i < limits.size(); ++i)
            std::ranges::copy(limits[i], firsts[i] + FitRows::Low);
        for (const SharedQuantity& quantity : quantities) {
            for (const std::int64_t curve : std::span(quantity.curves).subspan(1))
                std::copy_n(rows.quantity(quantity.curves.front(), quantity.which), FitRows::FieldCount,
                            rows.quantity(curve, quantity.which));
        }
    }

    const FitWork& m_work;
    const CurveModel& m_model;
    SchurRow m_row;
    SchurProblems& m_problems;
    const Fits& m_fits;
    NoiseEstimate m_noise;
    bool m_hasInformation;
    bool m_isUneven;
    std::vector<SetTotals> m_totals;
    SchurProblems::Members m_members;
};

} // namespace

FitRows reportGlobalFit(const FitWork& work, SchurProblems& problems, const Fits& fits, const GlobalReview& review)
{
    return GlobalReport(work, problems, fits, review).run();
}

} // namespace warpfit::curve_fit
