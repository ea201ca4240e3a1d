#include "tests/support/testing.h"

#include "core/base/errors.h"

#include <QCoreApplication>
#include <QMetaMethod>
#include <QTemporaryDir>

#include <iostream>
#include <map>

namespace warpfit::test {
namespace {

struct Registry {
    std::map<QString, QObject* (*)()> classes;
    bool skipped = false;
};

Registry& registry()
{
    static Registry all;
    return all;
}

void listTests()
{
    for (const auto& [name, make] : registry().classes) {
        const QMetaObject* type = std::unique_ptr<QObject>(make())->metaObject();
        for (int i = type->methodOffset(); i < type->methodCount(); ++i) {
            if (const QByteArray function = type->method(i).name();
                !function.endsWith("_data") && function != "initTestCase")
                std::cout << name.toStdString() << ' ' << function.toStdString() << '\n';
        }
    }
}

} // namespace

bool enrol(const char* file, QObject* (*make)()) noexcept
{
    return registry().classes.emplace(QString::fromStdString(std::filesystem::path(file).stem()), make).second;
}

void noteSkip()
{
    registry().skipped = true;
}

int runTests()
{
    const QTemporaryDir configuration;
    qputenv("XDG_CONFIG_HOME", configuration.path().toUtf8());
    qputenv("XDG_CACHE_HOME", configuration.filePath("cache").toUtf8());
    qunsetenv("WARPFIT_DEVICE");

    QStringList arguments = QCoreApplication::arguments();
    const QString chosen = arguments.size() > 1 ? arguments.takeAt(1) : QString();
    if (chosen == "--list") {
        listTests();
        return 0;
    }
    int failures = chosen.isEmpty() || registry().classes.contains(chosen) ? 0 : 1;
    for (const auto& [name, make] : registry().classes) {
        if (chosen.isEmpty() ? name.endsWith("_test") : chosen == name)
            failures += QTest::qExec(std::unique_ptr<QObject>(make()).get(), arguments);
    }
    if (failures > 0)
        return 1;
    return registry().skipped ? 77 : 0;
}

std::filesystem::path dataFolder()
{
    const QString besideCheckout = QCoreApplication::applicationDirPath() + "/../../../shared/data";
    return std::filesystem::path(qEnvironmentVariable("WARPFIT_TEST_DATA", besideCheckout).toStdString())
        .lexically_normal();
}

std::string errorOf(const std::function<void()>& work)
{
    try {
        work();
    } catch (const InputError& error) {
        return error.what();
    } catch (const OutputError& error) {
        return error.what();
    } catch (const DeviceError& error) {
        return error.what();
    } catch (const Cancelled& error) {
        return error.what();
    } catch (const std::exception& error) {
        qWarning("%s", error.what());
        return "an error of none of Warpfit's kinds";
    }
    return {};
}

} // namespace warpfit::test
