#include "core/io/results/result.h"

#include "core/io/data/csv_writer.h"

namespace warpfit {

void Result::addCsvOf(const std::string& name)
{
    files[name + ".csv"] = [name](const FileWriting& to) {
        writeCsv(to.file, TableRows(to.result.tables.at(name)), to.threads, to.stop);
    };
}

} // namespace warpfit
