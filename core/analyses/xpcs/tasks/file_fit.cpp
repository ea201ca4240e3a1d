#include "core/analyses/xpcs/tasks/file_fit.h"

#include "core/analyses/xpcs/output/estimates.h"
#include "core/base/text.h"
#include "core/engine/pipeline.h"
#include "core/io/images/image_series.h"
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

// Runs an XPCS job file by file: reads the maps, fits them (least_squares.cpp), estimates the errors (uncertainty.cpp),
// samples the posterior if the job asks for it, and assembles the result. A rate's 95% band is its value ± 1.96
// standard errors by the delta method or, after sampling, the interval of at most 1,000 evenly spaced draws. The rates
// are tabulated at 100 logarithmically spaced times.

namespace warpfit::xpcs {
namespace {

/// How many different angles there are, when opposite ones count as one.
std::size_t directionsOf(const std::vector<Bin>& bins)
{
    std::set<std::int64_t> tenths;
    for (const Bin& bin : bins)
        tenths.insert((std::llround(10 * bin.phi) % 1800 + 1800) % 1800);
    return tenths.size();
}

/// The side of each map's picture, chosen so that all pictures together have about 1.6 million cells at most.
int pictureSide(std::size_t maps)
{
    return static_cast<int>(std::clamp(std::sqrt(1.6e6 / static_cast<double>(maps)), 16.0, 512.0));
}

/// A rate with its 95 % band.
std::array<double, 3> bandOf(Rate rate, double time, const Parameters& best, const Uncertainty& uncertainty,
                             const Posterior* posterior, const Experiment& experiment)
{
    const RateAt at = experiment.rateAt(best, rate, time);
    if (!posterior) {
        const double reach = 1.96 * uncertainty.ofRate(rate, at).plain;
        return {at.value, at.value - reach, at.value + reach};
    }
    Numbers draws;
    for (std::size_t draw = 0; draw < posterior->parameters.size(); draw += posterior->parameters.size() / 1000 + 1)
        draws.push_back(experiment.rateAt(posterior->parameters[draw], rate, time).value);
    const double mean = std::reduce(draws.begin(), draws.end()) / static_cast<double>(draws.size());
    const auto [low, high] = intervalOf(draws, {});
    return {mean, low, high};
}

class FileFitter {
public:
    FileFitter(const XpcsSpec& spec, const MapFactories& kernels, RunContext& context)
        : m_job(spec), m_spec(spec.fit), m_kernels(kernels), m_context(context), m_inputs(spec.input.resolve())
    {
        for (const Input& input : m_inputs)
            ++m_filesOfName[input.path.filename()];
    }

    AnalysisOutput run()
    {
        // A bad file is found before any is fitted.
        const Stopwatch opening;
        m_context.progress().announce("Opening");
        std::size_t maps = 0;
        for (const Input& input : m_inputs)
            maps += selectMaps(m_job.selection, openMapFile(input, m_context.scratchFolder())).maps.size();
        m_pictureSide = pictureSide(maps);
        m_output.readSeconds = opening.seconds();
        for (m_file = 0; m_file < m_inputs.size(); ++m_file)
            fitFile();

        Result& result = m_output.result;
        result.table = std::move(m_rows).table();
        result.tables["rates"] = std::move(m_rates).table();
        result.tables["optima"] = std::move(m_optima).table();
        result.summary = wholeSummary();
        return std::move(m_output);
    }

private:
    [[nodiscard]] std::string sourceName() const
    {
        const std::filesystem::path& path = m_inputs[m_file].path;
        return m_filesOfName.at(path.filename()) > 1 ? path.string() : path.filename().string();
    }

    void warn(const std::vector<std::string>& warnings) const
    {
        for (const std::string& warning : warnings)
            m_context.progress().warn(m_inputs.size() > 1 ? concat(sourceName(), ": ", warning) : warning);
    }

    void addRow(RowTable& table, std::vector<NamedCell> cells) const
    {
        if (m_inputs.size() > 1 || m_job.input.isPlural)
            cells.push_back({"source", sourceName()});
        table.add(cells);
    }

    Array& array(const std::string& name)
    {
        return m_output.result.arrays[arrayPrefix(m_file, m_inputs.size()) + name];
    }

    [[nodiscard]] MapStore read()
    {
        const Performance& performance = m_context.performance();
        MapFile file = openMapFile(m_inputs[m_file], m_context.scratchFolder());
        Selection selection = selectMaps(m_job.selection, file);
        const Experiment& experiment = selection.experiment;
        const double bytes = MapStore::bytesFor(file, experiment);
        if (performance.loadsAllInput())
            m_context.requireMemory(bytes, "with performance.strategy_override standard, the input");
        const bool isResident =
            performance.loadsAllInput() || (performance.reading != Reading::Streaming &&
                                            bytes <= 0.7 * static_cast<double>(performance.hostBudgetBytes));
        const double readers = std::min<double>(performance.threads, static_cast<double>(selection.maps.size()));
        const double whileReading = bytes + (readers + 1) * static_cast<double>(file.readerBytes);
        if (file.openUnpacked && (!isResident || whileReading > static_cast<double>(performance.hostBudgetBytes)))
            file.open = file.openUnpacked;

        // The device is chosen for all the passes to come.
        const bool samples = m_spec.samples();
        StagePlan plan =
            Passes::planFor(experiment, file.isDouble ? 8 : 4, isResident, samples ? m_spec.sampler.chains : 1);
        plan.repeats =
            static_cast<double>(m_inputs.size()) * (samples ? 5.0 * (m_spec.sampler.warmup + m_spec.sampler.draws) : 6);
        m_context.dispatcher().selectDevice(plan);

        const Stopwatch clock;
        m_context.progress().begin(concat("Reading ", sourceName()), "", 0);
        MapStore store(std::move(file), std::move(selection),
                       {isResident, m_pictureSide, performance.threads, m_context.peers()}, m_context.stopToken());
        m_output.readSeconds += clock.seconds();
        return store;
    }

    void fitFile()
    {
        const MapStore store = read();
        const Experiment& experiment = store.experiment();
        warn(store.warnings());

        const Stopwatch clock;
        Passes passes(store, m_spec, m_kernels, m_context);
        const LeastSquares fit = fitLeastSquares(passes, m_spec);
        if (store.resident() && m_file + 1 == m_inputs.size())
            m_context.finishReading();
        const Uncertainty uncertainty(fit, m_spec, experiment);
        std::optional<Posterior> sampled;
        if (m_spec.samples())
            sampled = samplePosterior(passes, m_spec, fit, uncertainty);
        const Posterior* posterior = sampled ? &*sampled : nullptr;
        m_output.computeSeconds += clock.seconds();
        m_output.items += store.points();

        m_context.progress().announce("Drawing");
        std::vector<Estimate> estimates = estimatesOf(fit, uncertainty, posterior, m_spec, experiment);
        warn(warningsOf(estimates));
        if (experiment.isFlow && !m_spec.parameters[phi0Index].isFixed && directionsOf(experiment.bins) == 2)
            warn({"The maps have only two directions, which two values of phi0 fit equally well. Add an angle, or "
                  "bound phi0."});
        Json& summary = m_summaries.emplace_back(m_job.description);
        summary.update(Json{
            {"layout", layoutName(store.file().layout)},
            {"dt", experiment.dt},
            {"frames", experiment.frames},
            {"maps", experiment.bins.size()},
            {"points", store.points()},
            {"sigma", std::sqrt(fit.variance)},
            {"converged", (posterior || fit.hasConverged) && std::ranges::none_of(estimates, &Estimate::isUnconverged)},
            {"passes", passes.count()},
            {"strategy", store.resident() ? "standard" : "streaming"},
            {"source", sourceName()}});
        if (posterior)
            summary["divergences"] = posterior->divergences;
        if (posterior && posterior->divergences > 0)
            warn({concat(posterior->divergences, " of the draws diverged or met a bound, so the posterior may be "
                                                 "biased. Raise mcmc.target_accept, or fix parameters.")});

        keepEstimates(estimates);
        keepFit(fit, uncertainty, posterior, experiment);
        keepPictures(store, fit.best);
    }

    void keepEstimates(std::vector<Estimate>& estimates)
    {
        for (int scalings = 0; Estimate & estimate : estimates) {
            addRow(m_rows, estimate.cells());
            const std::string name =
                std::isnan(estimate.bin.q) ? estimate.name : concat(estimate.name, "_", scalings++ / 2 + 1);
            if (!estimate.draws.empty())
                array("draws/" + name) = {{static_cast<std::uint64_t>(m_spec.sampler.chains),
                                           static_cast<std::uint64_t>(m_spec.sampler.draws)},
                                          std::move(estimate.draws),
                                          estimate.unit};
        }
    }

    void keepFit(const LeastSquares& fit, const Uncertainty& uncertainty, const Posterior* posterior,
                 const Experiment& experiment)
    {
        const int count = experiment.parameterCount();
        const Eigen::MatrixXd covariance = uncertainty.covariance().topLeftCorner(count, count);
        array("covariance") = {{static_cast<std::uint64_t>(count), static_cast<std::uint64_t>(count)},
                               {covariance.data(), covariance.data() + covariance.size()}};
        for (const Optimum& optimum : fit.optima) {
            std::vector<NamedCell> cells{{"sample_rss", optimum.rss}};
            for (int i = 0; i < count; ++i)
                cells.push_back({parameterNames.at(i), optimum.parameters.at(i), parameterUnits.at(i)});
            addRow(m_optima, std::move(cells));
        }
        constexpr int times = 100;
        for (int i = 0; i < times; ++i) {
            const double time = experiment.dt * std::pow(experiment.frames - 1, i / (times - 1.0));
            std::vector<NamedCell> cells{{"t", time, "s"}};
            for (const Rate rate : experiment.rates()) {
                const std::array band = bandOf(rate, time, fit.best.parameters, uncertainty, posterior, experiment);
                for (std::size_t k = 0; const char* suffix : {"", "_lower", "_upper"})
                    cells.push_back(
                        {concat(rate == Diffusion ? "D" : "gamma_dot", suffix), band.at(k++), parameterUnits.at(rate)});
            }
            addRow(m_rates, std::move(cells));
        }
    }

    void keepPictures(const MapStore& store, const Iterate& best)
    {
        const Experiment& experiment = store.experiment();
        const std::uint64_t maps = experiment.bins.size();
        const MapPicture& first = store.surveys().front().picture;
        const auto side = static_cast<std::uint64_t>(first.side());
        const auto sized = [&](const char* name, std::uint64_t rows, std::uint64_t columns) {
            return (array(name) = {{maps, rows, columns}, Numbers(maps * rows * columns)}).values.data();
        };
        double* data = sized("maps/data", side, side);
        double* fitted = sized("maps/fit", side, side);
        double* residuals = sized("maps/residual", side, side);
        double* dataCuts = sized("cuts/data", cutCount, experiment.frames);
        double* fittedCuts = sized("cuts/fit", cutCount, experiment.frames);
        parallelFor(static_cast<std::int64_t>(maps), m_context.performance().threads, [&](std::int64_t map) {
            throwIfStopped(m_context.stopToken());
            const MapPicture& seen = store.surveys()[map].picture;
            const MapPicture model = pictureOf({experiment, best.parameters, static_cast<int>(map), best.scalings[map]},
                                               experiment.frames, m_pictureSide);
            std::ranges::copy(seen.cells, data + map * side * side);
            std::ranges::copy(model.cells, fitted + map * side * side);
            std::ranges::transform(seen.cells, model.cells, residuals + map * side * side, std::minus());
            std::ranges::copy(seen.cuts, dataCuts + map * seen.cuts.size());
            std::ranges::copy(model.cuts, fittedCuts + map * seen.cuts.size());
        });
        array("maps/frames_per_cell") = {{1}, {static_cast<double>(first.framesPerCell)}, "", true};
        Array& qs = array("maps/q") = {{maps}, {}, "1/Å"};
        Array& phis = array("maps/phi") = {{maps}, {}, "°"};
        std::uint64_t checksum = 0;
        for (std::size_t map = 0; map < maps; ++map) {
            qs.values.push_back(experiment.bins[map].q);
            phis.values.push_back(experiment.bins[map].phi);
            checksum += store.surveys()[map].checksum;
        }
        m_output.result.inputs.push_back({m_inputs[m_file].fullName(), checksumText(checksum)});
    }

    /// The first file's summary, with its counts replaced by the totals over all files.
    [[nodiscard]] Json wholeSummary() const
    {
        Json whole = m_summaries.front();
        for (const Json& other : std::span(m_summaries).subspan(1)) {
            for (const char* key : {"maps", "points", "passes", "divergences"}) {
                if (whole.contains(key))
                    whole[key] = whole[key].get<std::int64_t>() + other[key].get<std::int64_t>();
            }
            whole["converged"] = whole["converged"].get<bool>() && other["converged"].get<bool>();
        }
        if (m_summaries.size() > 1)
            whole["files"] = m_summaries;
        return whole;
    }

    const XpcsSpec& m_job;
    const FitSpec& m_spec;
    const MapFactories& m_kernels;
    RunContext& m_context;
    std::vector<Input> m_inputs;
    std::map<std::string, int> m_filesOfName;
    std::size_t m_file = 0;
    int m_pictureSide = 0;
    AnalysisOutput m_output;
    RowTable m_rows;
    RowTable m_rates;
    RowTable m_optima;
    std::vector<Json> m_summaries;
};

} // namespace

AnalysisOutput MapFitTask::run(RunContext& context) const
{
    return FileFitter(m_spec, m_kernels, context).run();
}

std::string arrayPrefix(std::size_t file, std::size_t files)
{
    return files > 1 ? concat("files/", file + 1, "/") : "";
}

} // namespace warpfit::xpcs
