#include "ui/shell/recovery.h"

#include "core/base/system.h"
#include "core/io/files/pending_file.h"
#include "ui/common/widgets.h"

#include <QUuid>
#include <utility>

namespace warpfit::ui {
namespace {

namespace fs = std::filesystem;

constexpr int formatVersion = 1;

QString lockOf(const fs::path& file)
{
    return qString(file.string() + ".lock");
}

} // namespace

Recovery::Recovery(fs::path folder, std::function<Json()> jobs)
    : m_folder(std::move(folder)),
      m_file(m_folder / (QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".json")), m_jobs(std::move(jobs)),
      m_lock(lockOf(m_file))
{
    std::error_code ignored; // saving says what is wrong
    fs::create_directories(m_folder, ignored);
    m_lock.tryLock();
    connect(&m_timer, &QTimer::timeout, this, &Recovery::save);
    m_timer.start(2000);
}

std::string Recovery::text() const
{
    return jsonText({{"format_version", formatVersion}, {"jobs", m_jobs()}});
}

void Recovery::save()
{
    std::string now = text();
    if (m_saving.isRunning() || now == m_saved)
        return;
    m_saving.start(
        [file = m_file, now = std::move(now), writing = m_writing](const std::stop_token& /*stop*/) {
            if (const std::scoped_lock lock(writing->first); !writing->second)
                writeTextFile(file, now);
            return now;
        },
        [this](std::string saved) { m_saved = std::move(saved); },
        [this](const QString& message) { Q_EMIT failed(tr("Your work is not being autosaved. %1").arg(message)); });
}

Json Recovery::claimAbandoned()
{
    Json jobs = Json::array();
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(m_folder, ignored)) {
        auto lock = std::make_unique<QLockFile>(lockOf(entry.path()));
        lock->setStaleLockTime(0); // so that only the death of its process frees it
        if (entry.path().extension() != ".json" || entry.path() == m_file || !lock->tryLock())
            continue;
        const Json saved = Json::parse(std::ifstream(entry.path()), nullptr, false);
        if (!saved.is_object() || saved.value("format_version", Json()) != formatVersion ||
            !saved.value("jobs", Json()).is_array())
            continue; // and left for a version that reads it
        jobs.insert(jobs.end(), saved.at("jobs").begin(), saved.at("jobs").end());
        m_claimed[entry.path()] = std::move(lock);
    }
    return jobs;
}

void Recovery::dropClaimed()
{
    const std::scoped_lock lock(m_writing->first);
    if (m_claimed.empty() || !attempt([this] { writeTextFile(m_file, text()); }).isDone())
        return;
    std::error_code ignored;
    for (const auto& claimed : std::exchange(m_claimed, {}))
        fs::remove(claimed.first, ignored);
}

void Recovery::finish(bool keep)
{
    const std::scoped_lock lock(m_writing->first);
    if (std::error_code ignored; keep)
        writeTextFile(m_file, text());
    else
        fs::remove(m_file, ignored);
    m_writing->second = true;
    m_timer.stop();
}

} // namespace warpfit::ui
