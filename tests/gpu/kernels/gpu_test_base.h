#pragma once

#include "app/workbench.h"
#include "core/base/text.h"
#include "tests/support/curve_jobs.h"
#include "tests/support/gpu_testing.h"

namespace warpfit::test {

/// Tests of the module that the programs would load, on a card or on the interpreter.
class GpuTestBase : public QObject {
    Q_OBJECT

protected:
    /// The interpreter is some ten thousand times slower than a card.
    [[nodiscard]] int sized(int interpreted, int onCard) const { return m_isInterpreted ? interpreted : onCard; }

private Q_SLOTS:
    /// Skips only where there is no driver. A card that cannot be used is a failure.
    void initTestCase();

private:
    bool m_isInterpreted = false;
};

} // namespace warpfit::test
