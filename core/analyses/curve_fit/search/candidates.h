#pragma once

#include "core/analyses/curve_fit/fitting/curve_batch.h"

#include <map>

namespace warpfit::curve_fit {

/// Draws values for the parameters that a model is not linear in, at the scales of a curve. Every curve gets the same
/// random numbers, so its candidates depend on nothing but its own points.
class Candidates {
public:
    /// `batch` must outlive this.
    explicit Candidates(CurveBatch& batch) : m_batch(batch), m_model(batch.model()) {}

    /// Adds `count` trials for the curve, which are `base` with new values for the `drawn` parameters. After round 0,
    /// `base` is the best fit so far, and the first half of the trials keep some of its values.
    void add(int curve, const double* base, const std::vector<int>& drawn, int round, int count, Trials& trials);

    /// Whether the point has a frequency that is higher than the curve's x can show.
    [[nodiscard]] bool isAlias(int curve, const double* point);

private:
    /// Uniform numbers for one parameter of one trial. The first is stratified over the trials.
    struct Uniforms {
        double place;
        double kind;
        double other;
        double keep;
    };

    /// What a curve suggests.
    struct Clues {
        int curve = 0;
        double height = 0;
        std::array<std::size_t, 2> extremes{}; ///< the points that lie furthest above and below the fit so far
        std::vector<Numbers> landmarks;        ///< for each parameter that has any, by point
        Numbers frequencies;                   ///< the strongest, in radians for each unit of x
    };

    [[nodiscard]] const std::vector<Uniforms>& uniforms(int round, int count);
    [[nodiscard]] const Spacing& spacingOf(int curve, int variable);
    [[nodiscard]] Clues cluesOf(int curve, const double* fitted, const std::vector<int>& drawn);
    [[nodiscard]] double draw(int parameter, const Uniforms& u, const Clues& clues);
    [[nodiscard]] double drawPosition(const Numbers& landmarks, const Uniforms& u, const Clues& clues);
    [[nodiscard]] double drawSize(const ParameterScale& scale, const Uniforms& u, const Clues& clues);

    CurveBatch& m_batch;
    const CurveModel& m_model;
    formula::TapeRunner m_runner;
    std::map<std::array<int, 2>, std::vector<Uniforms>> m_uniforms;
    std::map<std::pair<const double*, std::size_t>, Spacing> m_spacings;
};

} // namespace warpfit::curve_fit
