#pragma once

#include "core/analyses/curve_fit/fitting/abscissa.h"
#include "core/analyses/curve_fit/fitting/objective.h"
#include "core/analyses/curve_fit/model/curve_model.h"
#include "core/signal/smoothing_matrix.h"

#include <Eigen/Core>

namespace warpfit::curve_fit {

/// Where a batch's passes over many curves run.
struct BatchDevice {
    Slot* slot = nullptr; ///< with none, they run on the calling thread
    CurveKernels* kernels = nullptr;
    std::stop_token stop;
};

/// A model with the points of some curves, each of which is a least-squares problem. It is for one thread.
class CurveBatch final : public Objective {
public:
    /// A row for each point, and a column for each output of a tape.
    using Outputs = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;

    /// The model and the parts' points must outlive this. A slot holds one batch at a time.
    CurveBatch(const CurveModel& model, std::vector<CurvePart> parts, BatchDevice device);

    [[nodiscard]] const CurveModel& model() const { return m_model; }
    [[nodiscard]] int count() const { return static_cast<int>(m_parts.size()); }
    [[nodiscard]] const std::stop_token& stopToken() const { return m_device.stop; }
    [[nodiscard]] const CurvePart& part(int curve) const { return m_parts[curve]; }
    [[nodiscard]] const Abscissa& abscissa(int curve);
    /// Two sums of squares that differ by less than this, and a share of their size, are equal but for rounding.
    [[nodiscard]] double roundingOf(int curve) const { return square(1e-13 * m_packed.pieces[curve].dataNorm); }

    [[nodiscard]] int size() const override { return m_model.size(); }
    [[nodiscard]] LeastSquaresProblem problem(int curve) const override;
    [[nodiscard]] Numbers sums(const Trials& trials) override;
    void sumsAt(int curve, const double* point, double* sums) override;
    double derivedAt(int curve, int which, const double* point, double* gradient) override;

    /// A fit from each start, on the device.
    [[nodiscard]] Fits fit(const Trials& starts, const Effort& effort);
    /// A fit on the host, by QR. That loses half as many digits, and gives the exact condition number.
    [[nodiscard]] Fits fitByQr(int curve, const double* start, const Effort& effort);
    /// Solves for the linear parameters of each trial, but for those that are held. Returns the weighted sums of
    /// squares that remain, which are infinite where the model has no value.
    Numbers solveLinear(Trials& trials, const formula::Leaves& held);
    double solveLinear(int curve, double* point, const formula::Leaves& held);
    /// The sums with the Fisher information in the place of JᵀJ.
    [[nodiscard]] Numbers informationAt(int curve, const double* point);
    /// One of the model's tapes, on the host and without smoothing. The values last until the next call.
    [[nodiscard]] Outputs evaluate(const formula::Tape& tape, int curve, const double* point);

    /// The scale of each curve's robust noise. It starts as an estimate from the differences of neighbours.
    [[nodiscard]] double scaleOf(int curve) const { return 1 / m_parts[curve].constants.back(); }
    void setScales(const Numbers& scales);

    /// From now on, the residuals pass through the spec's smoothers. A curve is left as it is if it is shorter than a
    /// window, or so long that the smoothers' weights would number over four million.
    void startSmoothing();
    [[nodiscard]] bool isSmoothed(int curve) const { return !m_smoothers.empty() && m_smoothers[curve]; }
    void smooth(int curve, Eigen::Ref<Eigen::MatrixXd> columns) const;
    void smoothTransposed(int curve, Eigen::Ref<Eigen::MatrixXd> columns) const;

private:
    void pack();
    [[nodiscard]] bool hasSameX(int curve, int other) const;
    [[nodiscard]] Numbers sumsOf(const formula::Tape& tape, const Trials& trials);
    /// Calls `visit(first, points)` for runs of the trials that are few enough for a device.
    void forEachRun(const Trials& trials, const std::function<void(std::size_t, const PackedPoints&)>& visit);
    void clearLinear(double* point, const formula::Leaves& held) const;
    double solveFromSums(const double* sums, double* point, const formula::Leaves& held) const;

    const CurveModel& m_model;
    std::vector<CurvePart> m_parts;
    BatchDevice m_device;
    std::unique_ptr<CurveKernels> m_ownKernels;
    formula::TapeRunner m_runner;
    Numbers m_storage;
    PackedPoints m_packed;
    std::vector<std::shared_ptr<const Abscissa>> m_abscissas;
    std::vector<std::shared_ptr<const std::vector<dsp::SmoothingMatrix>>> m_smoothers;
    Numbers m_outputs;
    std::vector<double*> m_targets;
    Numbers m_sums;
    DerivedValues m_derived;
};

/// The most trials that a device is given at once, unless a batch has more curves.
constexpr std::size_t maxTrialsAtOnce = 1 << 15;

/// The standard deviation of a curve's noise, from the median size of its second differences.
[[nodiscard]] double noiseOfNeighbours(std::span<const double> y, const Abscissa& abscissa);

} // namespace warpfit::curve_fit
