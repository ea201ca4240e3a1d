#pragma once

#include "core/analyses/curve_fit/model/formula_structure.h"
#include "core/analyses/curve_fit/model/prepared_columns.h"
#include "core/analyses/curve_fit/settings/fit_spec.h"

namespace warpfit::curve_fit {

/// A job's formulas, compiled. Fixed parameters are constants in them. The free ones are numbered in their order, but
/// with those that curves share last.
struct CurveModel {
    explicit CurveModel(FitSpec given);

    FitSpec spec;
    std::vector<Parameter> free;
    std::vector<int> placeOfFree; ///< among the spec's parameters
    int ownCount = 0;             ///< of the free parameters that are not shared
    Numbers lower;
    Numbers upper;

    // These tapes read the prepared columns, and have the free parameters as theirs.
    PreparedColumns columns;
    formula::Tape residuals;       ///< the residuals, whose squares a fit minimises, and their Jacobian
    formula::Tape linearResiduals; ///< weighted differences, with their derivatives by the linear parameters
    formula::Tape misses;          ///< f − y in units of the noise's shape, and then f on the scale of the noise
    formula::Tape information;     ///< the misses, and a Jacobian J for which JᵀJ is the Fisher information
    formula::Tape posterior;       ///< as `residuals`; the scale of robust noise is one more parameter, if unknown

    std::vector<int> linear;  ///< free parameters that the model is linear in, all at once
    std::vector<int> offsets; ///< free parameters that add a term of their own to f
    /// Others that it is linear in once those are fixed, such as the a of c·(1 − a·g(x)).
    formula::Leaves amplitudes;
    bool isLinearInOwn = false;
    FormulaStructure structure; ///< empty for a model of more parameters than a typed formula can have

    // These have the free parameters and then the spec's constants as their parameters.
    formula::Tape curve;                      ///< f and its gradient, from columns of x and of the channel
    std::vector<formula::Tape> derived;       ///< each derived value and its gradient
    std::vector<formula::Leaves> derivedUses; ///< the parameters of each of those tapes

    // These read columns of the free parameters. Their parameters are the constants, then x and the channel.
    formula::Tape curveOverDraws;
    formula::Tape derivedOverDraws;

    [[nodiscard]] int size() const { return static_cast<int>(free.size()); }
    [[nodiscard]] bool isLinear(int parameter) const { return std::ranges::count(linear, parameter) > 0; }
    /// The values of all the spec's parameters.
    [[nodiscard]] Numbers allValues(const double* point) const;
    /// See BuiltinModel.
    [[nodiscard]] bool isSensible(const double* point) const
    {
        return !spec.builtin || !spec.builtin->isSensible || spec.builtin->isSensible(allValues(point));
    }
    /// Whether a derived value depends on any of the first so many free parameters.
    [[nodiscard]] bool derivedVaries(std::size_t which, int parameters) const;
    /// One of the tapes as the kernels see it. The view is valid for as long as this object lives.
    [[nodiscard]] ModelView view(const formula::Tape& tape) const;
    /// An estimate of LeastSquaresProblem::dataNorm for these points.
    [[nodiscard]] double dataNorm(const CurvePart& part) const;
    /// A rough estimate of the time that one core takes to evaluate `residuals` at this many points.
    [[nodiscard]] double secondsPerPass(double points) const;

private:
    void compileOverPoints();
    void compileForOutput();
};

/// Evaluates derived values at one point, for one thread.
class DerivedValues {
public:
    /// The value, with its gradient by the free parameters.
    double at(const CurveModel& model, int which, const double* point, const Numbers& constants, double* gradient);

private:
    formula::TapeRunner m_runner;
    Numbers m_parameters;
};

} // namespace warpfit::curve_fit
