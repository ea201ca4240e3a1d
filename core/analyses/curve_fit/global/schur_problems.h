#pragma once

#include "core/analyses/curve_fit/fitting/objective.h"
#include "core/analyses/curve_fit/global/shared_values.h"
#include "core/analyses/curve_fit/tasks/fit_stage.h"

namespace warpfit::curve_fit {

/// The layout of a curve's sums after its own parameters are eliminated: the sums for the shared ones alone, then the
/// own ones at their optimum, and then a matrix by rows of how those respond to the shared ones.
struct SchurRow {
    explicit SchurRow(const CurveModel& model);

    int own;
    int shared;
    std::size_t point;
    std::size_t response;
    std::size_t width;
};

/// Writes that row. Returns the fall in the sum of squares that the own parameters' step would bring,
/// or infinity if that step leaves their bounds or the sums are not finite.
double eliminate(const CurveModel& model, const double* point, const double* sums, double* row);

/// Adds the sums of some unknowns into those of a problem, where they are the unknowns at `places`.
void addSums(const double* sums, std::span<const int> places, int size, double* total);

/// Sets of linked curves as problems in their shared values alone. Their sums are those at the optimum of each curve's
/// own parameters. A problem with fewer unknowns than the others has the rest fixed at 0.
class SchurProblems final : public Objective {
public:
    /// One set, with the best point that has been tried.
    struct Problem {
        LinkedCurves linked;
        Numbers lower;
        Numbers upper;
        Numbers centre; ///< the shared values
        Numbers rows;   ///< a SchurRow for each curve
        double rss = unbounded;
        double dataNorm = 0;
        std::vector<bool> isLeftOut; ///< whether a curve has too few points, or no value at the start
        std::vector<std::array<int, 2>>
            derived; ///< each a derived value of the model, and a curve whose values it takes
    };

    /// `work` must outlive this.
    SchurProblems(const FitWork& work, std::vector<LinkedCurves> sets);

    std::vector<Problem> problems;
    std::optional<double> scale; ///< of robust noise

    [[nodiscard]] int size() const override { return m_size; }
    [[nodiscard]] LeastSquaresProblem problem(int number) const override;
    [[nodiscard]] Numbers sums(const Trials& trials) override;
    double derivedAt(int number, int which, const double* point, double* gradient) override;

    /// All the free parameters of a curve, as the best point predicts them for these shared values.
    void predict(const Problem& own, std::size_t member, const double* shared, double* point) const;
    /// Makes the own parameters of `point` those of a curve at the best point.
    void setOwn(Problem& own, std::size_t member, const double* point) const;

    /// Moves the best point to these shared values, which are so near that the prediction holds.
    void moveTo(Problem& own, const double* shared) const;

    /// The curves of some problems, end to end.
    struct Members {
        Integers curves;
        std::vector<std::array<int, 2>> places; ///< each a position among those problems, and a member of that problem
    };
    [[nodiscard]] Members membersOf(std::span<const int> numbers) const;

private:
    [[nodiscard]] Numbers rowsOf(CurveBatch& batch, Trials points) const;

    const FitWork& m_work;
    const CurveModel& m_model;
    SchurRow m_row;
    int m_size = 0;
    DerivedValues m_derived;
};

} // namespace warpfit::curve_fit
