#include "tests/gpu/kernels/gpu_test_base.h"

namespace warpfit::test {

void GpuTestBase::initTestCase()
{
    if (!qEnvironmentVariableIsSet("WARPFIT_PTX_CARDS"))
        qputenv("WARPFIT_PTX_CARDS", "2");
    const GpuSurvey survey = makeWorkbench().gpus->survey();
    const std::optional<std::string> problem = diagnosis(survey);
    if (problem && survey.driver == DriverState::Missing && survey.moduleProblem.empty())
        SKIP_VISIBLY(problem->c_str());
    QVERIFY2(!problem, problem.value_or("").c_str());
    m_isInterpreted = survey.gpus.front().isInterpreted();
}

} // namespace warpfit::test
