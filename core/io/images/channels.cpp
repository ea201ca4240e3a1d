#include "core/io/images/channels.h"

#include "core/base/text.h"

#include <set>

namespace warpfit {
namespace {

class ChosenImages final : public ImageFile {
public:
    ChosenImages(std::unique_ptr<ImageFile> file, std::vector<std::int64_t> numbers)
        : m_file(std::move(file)), m_numbers(std::move(numbers)), m_info(m_file->info())
    {
        m_info.shape.count = std::ssize(m_numbers);
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        const std::size_t bytes = m_info.shape.imageBytes();
        for (std::int64_t i = 0; i < images.count; ++i)
            m_file->read({m_numbers.at(images.first + i), 1}, out.subspan(i * bytes, bytes));
    }

private:
    std::unique_ptr<ImageFile> m_file;
    std::vector<std::int64_t> m_numbers;
    ImageFileInfo m_info;
};

/// For each file, the channel of each image; nothing for a file of one channel.
std::vector<std::vector<int>> channelsOf(const std::vector<std::unique_ptr<ImageFile>>& files)
{
    std::vector<std::vector<int>> all;
    ChannelLayout pattern;
    std::int64_t next = 0;
    for (const auto& file : files) {
        const ChannelLayout& own = file->info().channels;
        const std::int64_t images = file->info().shape.count;
        const bool isAlike = own.count == 0 || (own.count == pattern.count && own.setImages == pattern.setImages);
        if (!isAlike || next + images > pattern.setImages) {
            pattern = own;
            next = 0;
        }
        std::vector<int>& channels = all.emplace_back(own.count > 1 ? own.ofEachImage : std::vector<int>());
        for (std::int64_t i = std::ssize(channels); pattern.count > 1 && i < images; ++i)
            channels.push_back(static_cast<int>((next + i) / pattern.run % pattern.count));
        next += images;
    }
    return all;
}

} // namespace

std::vector<std::unique_ptr<ImageFile>> oneChannelOf(std::vector<std::unique_ptr<ImageFile>> files,
                                                     std::optional<int> channel)
{
    const std::vector<std::vector<int>> channels = channelsOf(files);
    std::set<int> present;
    for (std::size_t file = 0; file < files.size(); ++file) {
        const Place place{files[file]->info().path.string()};
        present.insert(channels[file].begin(), channels[file].end());
        if (!channel && present.size() > 1) {
            throw InputError(place,
                             concat("it has ",
                                    std::max<std::size_t>(files[file]->info().channels.count, present.size()),
                                    " channels, which must not be fitted as one movie. Choose one with data.channel, "
                                    "from 0."),
                             "data.channel");
        }
        if (channel > 0 && channels[file].empty())
            throw InputError(place, concat("it has one channel, 0, but data.channel is ", *channel, "."),
                             "data.channel");
    }
    if (!channel || present.empty())
        return files;
    if (!present.contains(*channel)) {
        throw InputError({files.front()->info().path.string()},
                         concat("its images are of channels ", *present.begin(), " to ", *present.rbegin(),
                                ", but data.channel is ", *channel, "."),
                         "data.channel");
    }
    for (std::size_t file = 0; file < files.size(); ++file) {
        std::vector<std::int64_t> numbers;
        for (std::int64_t i = 0; i < std::ssize(channels[file]); ++i) {
            if (channels[file][i] == channel)
                numbers.push_back(i);
        }
        if (!channels[file].empty())
            files[file] = std::make_unique<ChosenImages>(std::move(files[file]), std::move(numbers));
    }
    return files;
}

} // namespace warpfit
