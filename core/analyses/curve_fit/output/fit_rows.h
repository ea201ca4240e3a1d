#pragma once

#include "core/analyses/curve_fit/model/curve_model.h"

namespace warpfit::curve_fit {

enum class Status : std::uint8_t { Ok, AtBound, Unidentified, NotConverged, BadStart, TooFewPoints, Unreliable, BadX };

/// In the order of Status.
inline constexpr std::array statusNames{"ok",        "at_bound",       "unidentified", "not_converged",
                                        "bad_start", "too_few_points", "unreliable",   "bad_x"};

/// What least squares finds, as a row of numbers for each curve: its statistics, then the fields of each free parameter
/// and derived value, then the covariance of the free parameters. Whatever is not known is NaN.
class FitRows {
public:
    /// `POfNoise` is NoiseEstimate::pOfSquares, and `Multiplier` the half-width of a band in standard errors.
    enum Statistic : std::uint8_t {
        StatusCode,
        Iterations,
        Rss,
        Dof,
        Aic,
        Aicc,
        R2,
        PFit,
        NoiseSd,
        POfNoise,
        Multiplier,
        Origin,
        StatisticCount
    };
    enum Field : std::uint8_t { Value, Error, Low, High, FieldCount };

    FitRows(const CurveModel& model, std::size_t count) : FitRows(model, Numbers(count * widthOf(model), notANumber)) {}
    FitRows(const CurveModel& model, Numbers numbers)
        : values(std::move(numbers)), m_size(model.free.size()), m_width(widthOf(model))
    {
    }

    [[nodiscard]] static std::size_t widthOf(const CurveModel& model)
    {
        return StatisticCount + FieldCount * (model.free.size() + model.derived.size()) + square(model.free.size());
    }

    [[nodiscard]] std::size_t count() const { return values.size() / m_width; }
    [[nodiscard]] double* row(std::size_t curve) { return values.data() + curve * m_width; }
    [[nodiscard]] const double* row(std::size_t curve) const { return values.data() + curve * m_width; }
    [[nodiscard]] double* quantity(std::size_t curve, std::size_t which)
    {
        return row(curve) + StatisticCount + FieldCount * which;
    }
    [[nodiscard]] const double* quantity(std::size_t curve, std::size_t which) const
    {
        return row(curve) + StatisticCount + FieldCount * which;
    }
    [[nodiscard]] double* covariance(std::size_t curve) { return row(curve + 1) - m_size * m_size; }
    [[nodiscard]] const double* covariance(std::size_t curve) const { return row(curve + 1) - m_size * m_size; }

    [[nodiscard]] Status status(std::size_t curve) const { return static_cast<Status>(row(curve)[StatusCode]); }
    void setStatus(std::size_t curve, Status status) { row(curve)[StatusCode] = static_cast<int>(status); }
    /// Whether the curve has values of its parameters.
    [[nodiscard]] bool isFitted(std::size_t curve) const { return status(curve) < Status::BadStart; }
    [[nodiscard]] Numbers point(std::size_t curve) const
    {
        Numbers free(m_size);
        for (std::size_t i = 0; i < m_size; ++i)
            free[i] = quantity(curve, i)[Value];
        return free;
    }

    Numbers values;

private:
    std::size_t m_size;
    std::size_t m_width;
};

} // namespace warpfit::curve_fit
