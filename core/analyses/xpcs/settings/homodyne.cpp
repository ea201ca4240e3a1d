#include "core/analyses/xpcs/settings/homodyne.h"

#include "core/analyses/xpcs/input/map_file.h"
#include "core/base/text.h"

#include <algorithm>
#include <set>

namespace warpfit::xpcs {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::array<const char*, 2>, slopeCount> homodyneBounds{
    {{"100", "1e5"}, {"-2", "2"}, {"-1e5", "1e5"}, {"1e-6", "0.5"}, {"-2", "2"}, {"-0.1", "0.1"}, {"-10", "10"}}};

bool isTrue(const Node* value, bool otherwise = false)
{
    return value ? parseBoolean(value->text).value_or(otherwise) : otherwise;
}

std::span<const Node> itemsOf(const Node* list, const char* key)
{
    if (list && !list->isList())
        refuse(*list, key, "a list");
    return list ? std::span(list->items) : std::span<const Node>();
}

class Translator {
public:
    Translator(const Node& file, fs::path folder) : m_file(file), m_folder(std::move(folder))
    {
        m_job.origin = file.origin;
        m_job.set("analysis", Node::plain("xpcs"));
        translateModel();
        translateData();
        translateAngles();
        translateParameters();
        translateMethod();
        translatePerformance();
        std::vector<std::string> ignored;
        listIgnored(file, "", ignored);
        if (!ignored.empty())
            m_warnings.push_back(concat("These keys of the homodyne file were ignored: ", join(ignored, ", "), "."));
    }

    [[nodiscard]] Translation take() { return {std::move(m_job), std::move(m_warnings)}; }

private:
    /// The value at a key, which then counts as used.
    const Node* use(const std::string& key)
    {
        m_used.insert(key);
        return m_file.find(key);
    }

    void copy(const std::string& from, const std::string& to)
    {
        if (const Node* value = use(from))
            m_job.set(to, *value);
    }

    /// Lists the unused keys. A section in which nothing was used is listed once, by its own path.
    void listIgnored(const Node& map, const std::string& prefix, std::vector<std::string>& ignored) const
    {
        for (const Entry& entry : map.entries) {
            const std::string key = prefix + entry.key;
            if (m_used.contains(key) || entry.value.isNull())
                continue;
            if (std::ranges::any_of(
                    m_used, [&](const std::string& used) { return used.starts_with(key + ".") && m_file.find(used); }))
                listIgnored(entry.value, key + ".", ignored);
            else
                ignored.push_back(key);
        }
    }

    void translateModel()
    {
        const Node* mode = use("analysis_mode");
        if (mode && mode->text != "laminar_flow" && mode->text != "static" && mode->text != "static_isotropic" &&
            mode->text != "static_anisotropic")
            refuse(*mode, "analysis_mode", "static, static_isotropic, static_anisotropic or laminar_flow");
        const Node* isStatic = mode ? nullptr : use("analysis_settings.static_mode");
        if (!mode && !isStatic)
            throw InputError(m_file.origin.place(), "analysis_mode is missing. It must be static or laminar_flow.",
                             "analysis_mode");
        m_isFlow = mode ? mode->text == "laminar_flow" : !isTrue(isStatic);
        m_job.set("model", Node::plain(m_isFlow ? "laminar_flow" : "static"));
        if (m_isFlow) {
            copy("analyzer_parameters.geometry.stator_rotor_gap", "gap");
            m_warnings.emplace_back(
                "The shear term is that of Couette flow. homodyne's own term gives shear rates about "
                "2.3 times too high; to repeat its results, add --set shear_form=homodyne.");
        }
        m_warnings.emplace_back("Unlike homodyne, Warpfit fits each pair of frames once, searches for the global "
                                "optimum and leaves contrast and offset unbounded. Its standard errors are therefore "
                                "larger, and its optimum may be a better one.");
    }

    void translateData()
    {
        const Node* name = use("experimental_data.data_file_name");
        const Node* folder = name ? use("experimental_data.data_folder_path") : nullptr;
        name = name ? name : use("experimental_data.file_path");
        fs::path path;
        if (std::error_code ignored; name) {
            path = (fs::path(folder ? folder->text : "") / name->text).lexically_normal();
            path = !fs::exists(m_folder / path, ignored) && fs::exists(path, ignored) ? fs::absolute(path) : path;
            Node input = Node::string(path.string());
            input.origin = name->origin;
            m_job.set("input", std::move(input));
        }
        copy("analyzer_parameters.dt", "dt");
        copy("analyzer_parameters.scattering.wavevector_q", "q");
        if (std::error_code ignored;
            fs::is_regular_file(pathFrom(m_folder, path), ignored) && isZipFile(pathFrom(m_folder, path)))
            return; // a cache is already cut
        const Node* first = use("analyzer_parameters.start_frame");
        const Node* last = use("analyzer_parameters.end_frame");
        Node frames = Node::list({first ? *first : Node::plain("1"), last ? *last : Node::plain("-1")});
        frames.origin = first ? first->origin : m_file.origin;
        m_job.set("frames", std::move(frames));
    }

    void translateAngles()
    {
        if (!isTrue(use("phi_filtering.enabled")))
            return;
        Node ranges = Node::list({});
        for (const Node& range : itemsOf(use("phi_filtering.target_ranges"), "phi_filtering.target_ranges")) {
            if (!numberIn(range, "min_angle") || !numberIn(range, "max_angle"))
                refuse(range, "a range of phi_filtering.target_ranges",
                       "a mapping with the numbers min_angle and max_angle");
            ranges.items.push_back(Node::list({*range.find("min_angle"), *range.find("max_angle")}));
            ranges.origin = range.origin;
        }
        if (!ranges.items.empty())
            m_job.set("angles", std::move(ranges));
        m_job.set("fallback_to_all_angles",
                  Node::plain(isTrue(use("phi_filtering.fallback_to_all_angles"), true) ? "true" : "false"));
    }

    /// The job's entry for a parameter, or null for a contrast, an offset, or a parameter that the model lacks.
    Node* parameter(const std::string& written, const Node& place)
    {
        const std::map<std::string, std::string> aliases{
            {"gamma_dot_0", "gamma_dot_t0"}, {"gamma_dot_offset", "gamma_dot_t_offset"}, {"phi_0", "phi0"}};
        const std::string name = aliases.contains(written) ? aliases.at(written) : written;
        const auto index = std::ranges::find(parameterNames, name) - parameterNames.begin();
        if (index == slopeCount && !name.starts_with("contrast") && !name.starts_with("offset"))
            throw InputError(place.origin.place(),
                             concat(inQuotes(written), " is not a parameter. They are ",
                                    alternatives({parameterNames.begin(), parameterNames.end()}), "."));
        if (index >= (m_isFlow ? slopeCount : Shear))
            return nullptr;
        Node& own = m_job.child("parameters", {}).child(name, {});
        own.origin = place.origin;
        return &own;
    }

    void translateParameters()
    {
        for (std::size_t i = 0; i < homodyneBounds.size(); ++i) {
            if (Node* own = parameter(parameterNames.at(i), m_file)) {
                own->set("min", Node::plain(homodyneBounds.at(i)[0]));
                own->set("max", Node::plain(homodyneBounds.at(i)[1]));
            }
        }
        for (const Node& bounds : itemsOf(use("parameter_space.bounds"), "parameter_space.bounds")) {
            Node* own = parameter(bounds.find("name") ? bounds.find("name")->text : "", bounds);
            const bool hasPrior = bounds.find("prior_mu") && bounds.find("prior_sigma");
            for (const auto& [from, to] :
                 {std::pair{"min", "min"}, {"max", "max"}, {"prior_mu", "prior.mean"}, {"prior_sigma", "prior.sd"}}) {
                if (own && bounds.find(from) && (hasPrior || *from == 'm'))
                    own->set(to, *bounds.find(from));
            }
        }
        translateStarts();
        for (const Entry& entry : entriesOf(use("initial_parameters.fixed_parameters"))) {
            if (Node* own = parameter(entry.key, entry.value); own && !entry.value.isNull())
                own->set("fixed", entry.value);
        }
        fixInactive();
    }

    void translateStarts()
    {
        const std::span<const Node> names =
            itemsOf(use("initial_parameters.parameter_names"), "initial_parameters.parameter_names");
        const Node* values = use("initial_parameters.values");
        if (values && itemsOf(values, "initial_parameters.values").size() != names.size())
            refuse(*values, "initial_parameters.values", concat("a list of ", names.size(), ", as parameter_names is"));
        for (std::size_t i = 0; values && i < names.size(); ++i) {
            if (Node* own = parameter(names[i].text, names[i]); own && !values->items[i].isNull())
                own->set("start", values->items[i]);
        }
    }

    void fixInactive()
    {
        const Node* active = use("initial_parameters.active_parameters");
        std::set<const Node*> moving;
        for (const Node& name : itemsOf(active, "initial_parameters.active_parameters"))
            moving.insert(parameter(name.text, name));
        for (Entry& entry : m_job.child("parameters", {}).entries) {
            if (moving.empty() || moving.contains(&entry.value) || entry.value.find("fixed"))
                continue;
            if (!entry.value.find("start"))
                throw InputError(active->origin.place(), concat("initial_parameters.active_parameters leaves out ",
                                                                entry.key, ", but values gives none to fix it at."));
            entry.value.set("fixed", Node(*entry.value.find("start")));
        }
    }

    void translateMethod()
    {
        const Node* given = use("optimization.method");
        std::string method = !given || given->text == "auto" ? "nlsq" : given->text;
        if (method != "nlsq" && method != "mcmc" && method != "cmc")
            refuse(*given, "optimization.method", "auto, nlsq, mcmc or cmc");
        if (method == "mcmc" && isTrue(use("optimization.cmc.enable")))
            method = "cmc";
        m_job.set("method", Node::plain(method));
        copy("optimization.nlsq.max_iterations", "nlsq.max_iterations");
        copy("optimization.nlsq.loss", "nlsq.loss");
        copy("optimization.nlsq.f_scale", "nlsq.loss_scale");
        use("optimization.streaming.enable_checkpoints");
        use("optimization.streaming.checkpoint_frequency");

        // They are carried over under least squares too, for a --set of the method.
        const std::string sampler = method == "cmc" ? "optimization.cmc.per_shard_mcmc." : "optimization.mcmc.";
        for (const auto& [from, to] : {std::pair{"num_chains", "mcmc.chains"},
                                       {"num_warmup", "mcmc.warmup"},
                                       {"num_samples", "mcmc.draws"},
                                       {"target_accept_prob", "mcmc.target_accept"},
                                       {"max_tree_depth", "mcmc.max_tree_depth"}})
            copy(sampler + from, to);
        if (const Node* shards = use("optimization.cmc.sharding.num_shards"); shards && shards->text != "auto")
            m_job.set("cmc.shards", *shards);

        for (const std::string key : {"optimization.nlsq.anti_degeneracy.per_angle_mode",
                                      "optimization.nlsq.per_angle_mode", "optimization.cmc.per_angle_mode"}) {
            if (const Node* mode = m_file.find(key); mode && mode->text != "individual") {
                m_warnings.push_back(concat(key, " is ", inQuotes(mode->text),
                                            ", but each map gets its own contrast and offset, so results can differ "
                                            "from homodyne's. For one pair, set scaling: shared."));
                break;
            }
        }
    }

    void translatePerformance()
    {
        for (const std::string key : {"preferred_device", "gpu_memory_fraction", "allow_fallback"})
            copy("performance.device." + key, "performance.device." + key);
        if (const Node* strategy = use("performance.strategy_override");
            strategy && strategy->text != "large" && strategy->text != "chunked")
            m_job.set("performance.strategy_override", *strategy);
    }

    const Node& m_file;
    fs::path m_folder;
    Node m_job;
    bool m_isFlow = false;
    std::set<std::string> m_used;
    std::vector<std::string> m_warnings;
};

} // namespace

std::optional<Translation> translateHomodyne(const Node& file, const fs::path& folder)
{
    return file.entry("analyzer_parameters") ? std::optional(Translator(file, folder).take()) : std::nullopt;
}

} // namespace warpfit::xpcs
