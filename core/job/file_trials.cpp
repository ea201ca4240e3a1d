#include "core/job/file_trials.h"

#include "core/io/files/hdf5_trial.h"
#include "core/tables/formats/xls.h"

namespace warpfit {

void serveFileTrialsIfAsked(int argc, char** argv)
{
    h5::serveTrialsIfAsked(argc, argv);
    tables::serveXlsTrialsIfAsked(argc, argv);
}

} // namespace warpfit
