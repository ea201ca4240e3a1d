#include "ui/shell/job_document.h"

#include "core/base/text.h"
#include "core/io/files/pending_file.h"
#include "core/job/settings/yaml_edit.h"
#include "ui/common/widgets.h"

#include <QPlainTextDocumentLayout>
#include <QTextCursor>

#include <variant>

namespace warpfit::ui {

namespace fs = std::filesystem;

JobDocument::JobDocument(const Workbench& workbench, const JobText& job, fs::path file, QString name)
    : m_workbench(workbench), m_savedYaml(job.yaml), m_file(std::move(file)),
      m_folder(fs::absolute(job.folder.empty() ? "." : job.folder).lexically_normal()), m_name(std::move(name))
{
    m_text.setDocumentLayout(new QPlainTextDocumentLayout(&m_text));
    m_text.setPlainText(qString(job.yaml));
    m_text.setModified(false);
    connect(&m_text, &QTextDocument::contentsChanged, this, &JobDocument::reread);
    connect(&m_text, &QTextDocument::modificationChanged, this, &JobDocument::changed);
    for (const auto signal : {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged}) {
        connect(&m_watcher, signal, this, [this] {
            watchFile();
            Q_EMIT fileTouched();
        });
    }
    watchFile();
    reread();
}

void JobDocument::watchFile()
{
    // Many editors put a new file in the old one's place, which only the folder's watcher sees.
    const fs::path file = m_file.empty() ? m_file : fs::absolute(m_file);
    for (const fs::path& path : {file, file.parent_path()}) {
        if (std::error_code ignored; fs::exists(path, ignored))
            m_watcher.addPath(qString(path.string()));
    }
}

std::optional<std::string> JobDocument::changeOnDisk() const
{
    std::string yaml = m_savedYaml;
    if (!m_file.empty())
        static_cast<void>(attempt([&] { yaml = readJobText(m_file); })); // what cannot be read is no newer job
    return yaml == m_savedYaml ? std::nullopt : std::optional(yaml);
}

void JobDocument::followFile()
{
    const std::optional<std::string> yaml = isModified() ? std::nullopt : changeOnDisk();
    if (!yaml)
        return;
    m_savedYaml = *yaml;
    replaceText(qString(*yaml).remove('\r').toStdString());
    m_text.setModified(false);
}

JobText JobDocument::snapshot() const
{
    return {m_text.toPlainText().toStdString(), m_file.empty() ? m_name.toStdString() : m_file.filename().string(),
            m_folder};
}

void JobDocument::setValue(const std::string& key, const std::optional<Node>& value)
{
    adoptTranslation();
    const Setting* setting = m_analysis && m_root && value ? m_analysis->schema().find(key) : nullptr;
    Edits edits = setting && setting->companions ? setting->companions(*m_root, *value) : Edits();
    edits.emplace(edits.begin(), key, value);
    setValues(edits);
}

void JobDocument::setValues(const Edits& edits)
{
    adoptTranslation();
    std::string yaml = snapshot().yaml;
    for (const auto& [key, value] : edits)
        yaml = editedYaml(yaml, key, value);
    replaceText(yaml);
}

void JobDocument::saveAs(const fs::path& file)
{
    if (file != m_file)
        adoptTranslation();
    const fs::path folder = fs::absolute(file).parent_path();
    std::string yaml = isModified() ? snapshot().yaml : m_savedYaml;
    if (m_root && m_analysis && (folder / "").lexically_normal() != (m_folder / "").lexically_normal()) {
        const Schema& schema = m_analysis->schema();
        const Node moved = withPaths(*m_root, schema, [&](const fs::path& path) {
            return path.native().starts_with("~/") ? path : fs::proximate(m_folder / path, folder);
        });
        for (const Setting* setting : schema.settings()) {
            if (const Node* value = moved.find(setting->key);
                value && !sameContent(*value, *m_root->find(setting->key)))
                yaml = editedYaml(yaml, setting->key, *value);
        }
    }
    std::error_code notLink;
    const fs::path target = fs::is_symlink(file, notLink) ? fs::canonical(file, notLink) : file;
    writeTextFile(notLink ? file : target, yaml);
    m_savedYaml = yaml;
    m_file = file;
    m_folder = folder;
    m_name = jobNameFor(file);
    replaceText(qString(yaml).remove('\r').toStdString());
    m_text.setModified(false);
    watchFile();
    reread();
}

void JobDocument::adoptTranslation()
{
    if (m_differences.empty() || !m_root)
        return;
    std::string yaml;
    for (const std::string& difference : m_differences)
        yaml += concat("# ", qString(difference).simplified().toStdString(), "\n");
    m_file.clear(); // so that saving does not replace the other program's file
    replaceText(yaml + blockYaml(*m_root));
}

void JobDocument::replaceText(const std::string& yaml)
{
    if (yaml == snapshot().yaml)
        return;
    QTextCursor cursor(&m_text);
    cursor.beginEditBlock();
    cursor.select(QTextCursor::Document);
    cursor.insertText(qString(yaml));
    cursor.endEditBlock();
}

void JobDocument::reread()
{
    const JobText job = snapshot();
    m_root.reset();
    m_differences.clear();
    static_cast<void>(attempt([&] { // the check below says what is wrong
        auto [root, differences] = parseJob(job, m_workbench);
        m_differences = std::move(differences);
        m_analysis = &analysisOf(root, m_workbench);
        m_root = std::move(root);
    }));
    Q_EMIT changed();

    using Verdict = std::variant<Job, InputError>;
    const auto settle = [this](const Verdict& verdict) {
        m_job = std::holds_alternative<Job>(verdict) ? std::optional(std::get<Job>(verdict)) : std::nullopt;
        m_problem = m_job ? std::nullopt : std::optional(std::get<InputError>(verdict));
        Q_EMIT checked();
    };
    m_check.start(
        [job, &workbench = m_workbench](const std::stop_token& /*stop*/) -> Verdict {
            try {
                return checkJob(job, workbench);
            } catch (const InputError& error) {
                return error;
            }
        },
        settle,
        [settle, source = job.source](const QString& message) { settle(InputError({source}, message.toStdString())); });
}

QString jobNameFor(const fs::path& file)
{
    const bool generic = file.stem() == "job" || file.stem() == "result";
    return qString((generic ? fs::absolute(file).parent_path().filename() : file.stem()).string());
}

Node filesNode(const QStringList& paths, const fs::path& folder)
{
    std::vector<Node> names;
    for (const QString& text : paths) {
        const fs::path path = fs::absolute(text.toStdString()).lexically_normal();
        const fs::path inside = path.lexically_relative(folder);
        names.push_back(
            Node::string((inside.string().starts_with("..") ? fs::proximate(path, folder) : inside).string()));
    }
    std::ranges::sort(names, inNaturalOrder, &Node::text);
    return names.size() == 1 ? names.front() : Node::list(std::move(names));
}

} // namespace warpfit::ui
