#include "core/io/images/plane_choice.h"

#include "core/base/text.h"

#include <algorithm>
#include <set>

namespace warpfit {
namespace {

/// An axis along which a job chooses.
struct ChosenAxis {
    PlaneAxis axis;
    const char* noun;
    const char* key;
    std::optional<int> PlaneChoice::*number;
};

constexpr std::array chosenAxes{ChosenAxis{PlaneAxis::Channel, "channel", "data.channel", &PlaneChoice::channel},
                                ChosenAxis{PlaneAxis::Position, "position", "data.position", &PlaneChoice::position},
                                ChosenAxis{PlaneAxis::Slice, "slice", "data.slice", &PlaneChoice::slice}};

void requireShapeOf(const ImageFile& file, std::int64_t first, std::int64_t image)
{
    const auto text = [](const ImageShape& shape) { return concat(shape.sizeText(), " ", sampleName(shape.type)); };
    if (!file.shapeOf(image).hasImagesLike(file.shapeOf(first))) {
        throw InputError({file.info().path.string()},
                         concat("page ", image, " is ", text(file.shapeOf(image)), ", but page ", first, " is ",
                                text(file.shapeOf(first)), "."));
    }
}

class ChosenImages final : public ImageFile {
public:
    ChosenImages(std::unique_ptr<ImageFile> file, std::vector<std::int64_t> numbers, std::int32_t position)
        : m_file(std::move(file)), m_numbers(std::move(numbers)), m_info(m_file->info())
    {
        for (const std::int64_t number : m_numbers)
            requireShapeOf(*m_file, m_numbers.front(), number);
        m_info.shape = m_file->shapeOf(m_numbers.front());
        m_info.shape.count = std::ssize(m_numbers);
        if (m_info.layout && m_info.layout->cameraAtPosition.contains(position))
            m_info.camera = m_info.layout->cameraAtPosition.at(position);
        if (m_info.layout && !m_info.layout->cameraAtPositionAndChannel.empty()) {
            const Plane& first = m_info.layout->planes.at(m_numbers.front());
            CameraMetadata own =
                m_info.layout->cameraAtPositionAndChannel.at({first[PlaneAxis::Position], first[PlaneAxis::Channel]});
            own.completeWith(m_info.camera);
            m_info.camera = std::move(own);
        }
        m_info.layout.reset();
    }

    [[nodiscard]] const ImageFileInfo& info() const override { return m_info; }

    void read(IndexRange images, std::span<std::byte> out) const override
    {
        const std::size_t bytes = m_info.shape.imageBytes();
        for (std::int64_t done = 0; done < images.count;) {
            IndexRange run{m_numbers.at(images.first + done), 1};
            while (done + run.count < images.count && m_numbers.at(images.first + done + run.count) == run.end())
                ++run.count;
            m_file->read(run, out.subspan(done * bytes, run.count * bytes));
            done += run.count;
        }
    }

private:
    std::unique_ptr<ImageFile> m_file;
    std::vector<std::int64_t> m_numbers;
    ImageFileInfo m_info;
};

struct PlacedImage {
    Plane plane;
    std::int64_t number = 0; ///< in its file
};

struct FilePlanes {
    Place place;
    bool hasAxes = false; ///< if not, each image is a frame and none is listed
    bool isPartOfSet = false;
    bool slicesAreDepths = false;
    Plane declared;
    std::set<std::int32_t> knownChannels; ///< of its acquisition, if they have names or wavelengths
    std::vector<PlacedImage> images;
};

/// Numbers the names in `images` in the order in which all the files so far have used them.
void renumberNames(std::vector<PlacedImage>& images, const std::vector<std::string>& own,
                   std::map<std::string, std::int32_t>& all)
{
    std::vector<std::int32_t> numbers(own.size());
    for (std::size_t i = 0; i < own.size(); ++i)
        numbers[i] = all.try_emplace(own[i], Plane::firstName + static_cast<std::int32_t>(all.size())).first->second;
    for (PlacedImage& image : images) {
        for (std::int32_t& number : image.plane.numbers)
            number = number < Plane::firstName ? number : numbers.at(number - Plane::firstName);
    }
}

/// The number of each channel's name. A name that one file uses twice is two channels, which the second part counts.
using ChannelNumbers = std::map<std::pair<std::string, int>, std::int32_t>;

/// Gives a channel the same number in every file of a position. The first file's channels keep theirs.
void matchChannels(FilePlanes& file, const PlaneLayout& layout, std::map<std::int32_t, ChannelNumbers>& atPosition)
{
    if (layout.channelsAreWavelengths) {
        for (const PlacedImage& image : file.images)
            file.knownChannels.insert(image.plane[PlaneAxis::Channel]);
    }
    if (layout.channelNames.empty() || file.images.empty())
        return;
    ChannelNumbers& all = atPosition[file.images.front().plane[PlaneAxis::Position]];
    std::map<std::string_view, int> uses;
    std::vector<std::int32_t> numbers;
    numbers.reserve(layout.channelNames.size());
    for (const std::string& name : layout.channelNames)
        numbers.push_back(all.try_emplace({name, uses[name]++}, static_cast<std::int32_t>(all.size())).first->second);
    file.knownChannels.insert(numbers.begin(), numbers.end());
    for (PlacedImage& image : file.images) {
        if (std::int32_t& channel = image.plane[PlaneAxis::Channel]; channel >= 0 && channel < std::ssize(numbers))
            channel = numbers[channel];
    }
}

/// Whether a file goes on with the loops of an earlier one, after the `done` images that are in the files between.
bool continuesLoops(const ImageFileInfo& file, const PlaneLayout& earlier, std::int64_t done, bool isSplit)
{
    const bool hasRoom = earlier.loopsSpanFiles && done + file.shape.count <= planeCount(earlier.loops);
    if (!file.layout)
        return hasRoom || (isSplit && !earlier.loops.empty());
    return hasRoom && file.layout->planes.empty() && file.layout->loops == earlier.loops;
}

std::vector<FilePlanes> planesOf(const MovieFiles& movie)
{
    std::vector<FilePlanes> all;
    std::map<std::string, std::int32_t> names;
    std::map<std::int32_t, ChannelNumbers> channels;
    const PlaneLayout* layout = nullptr;
    std::int64_t done = 0;
    for (const auto& file : movie.files) {
        const ImageFileInfo& info = file->info();
        const bool goesOn = layout && continuesLoops(info, *layout, done, movie.isSplit);
        if (goesOn) {
            all.back().isPartOfSet = true;
        } else {
            layout = info.layout.get();
            done = 0;
        }
        FilePlanes& found = all.emplace_back(FilePlanes{{info.path.string()}, layout != nullptr});
        if (!layout)
            continue;
        found.isPartOfSet = goesOn || movie.isSplit || layout->isPartOfSet;
        found.slicesAreDepths = layout->slicesAreDepths;
        found.declared = layout->declared;
        const bool isListed = !goesOn && !layout->planes.empty();
        found.images.reserve(info.shape.count);
        for (std::int64_t i = 0; i < info.shape.count; ++i) {
            if (const Plane plane = isListed ? layout->planes.at(i) : planeAt(layout->loops, done + i);
                plane != Plane::none())
                found.images.push_back({plane, i});
        }
        renumberNames(found.images, layout->names, names);
        matchChannels(found, *layout, channels);
        done += info.shape.count;
    }
    return all;
}

/// The numbers that the images have along an axis, rising.
std::vector<std::int32_t> numbersAlong(std::span<const FilePlanes> files, PlaneAxis axis)
{
    std::set<std::int32_t> numbers;
    for (const FilePlanes& file : files) {
        for (const PlacedImage& image : file.images)
            numbers.insert(image.plane[axis]);
    }
    return {numbers.begin(), numbers.end()};
}

/// Whether the files number the axis from 0 themselves, so that a job's number is theirs whichever files it reads.
bool isDeclared(std::span<const FilePlanes> files, PlaneAxis axis)
{
    return std::ranges::all_of(files, [axis](const FilePlanes& one) { return !one.hasAxes || one.declared[axis] > 0; });
}

/// The number in the files that the job's `choice` stands for, if they have it.
std::optional<std::int32_t> numberChosen(std::span<const FilePlanes> files, PlaneAxis axis, int choice)
{
    const std::vector<std::int32_t> numbers = numbersAlong(files, axis);
    if (isDeclared(files, axis))
        return std::ranges::binary_search(numbers, choice) ? std::optional(choice) : std::nullopt;
    if (choice < std::ssize(numbers))
        return numbers[choice];
    // Micro-Manager's file for one position may also be chosen by the number in its name.
    return numbers.size() == 1 && numbers.front() == choice ? std::optional(choice) : std::nullopt;
}

[[noreturn]] void refuseChoice(std::span<const FilePlanes> files, const ChosenAxis& along, int choice)
{
    const std::vector<std::int32_t> numbers = numbersAlong(files, along.axis);
    const std::int64_t first = !numbers.empty() && isDeclared(files, along.axis) ? numbers.front() : 0;
    const std::int64_t last =
        numbers.empty() || !isDeclared(files, along.axis) ? std::ssize(numbers) - 1 : numbers.back();
    const std::string held = numbers.size() <= 1 ? concat("it has one ", along.noun, ", ", first)
                                                 : concat("its images are of ", along.noun, "s ", first, " to ", last);
    throw InputError(files.front().place,
                     first < choice && choice < last ? concat("it has no image of ", along.key, " ", choice, ".")
                                                     : concat(held, ", but ", along.key, " is ", choice, "."),
                     along.key);
}

/// Only a part of a set may give nothing to the movie, or a file that is all of another channel.
void requireChoiceIn(const FilePlanes& file, const ChosenAxis& along, int choice, std::int32_t wanted)
{
    if (along.axis == PlaneAxis::Channel && !file.knownChannels.empty() && !file.knownChannels.contains(wanted)) {
        if (file.knownChannels.size() == 1)
            return;
        throw InputError(file.place,
                         concat("none of its channels has the name or wavelength that data.channel ", choice,
                                " has in the other files. Fit it in a job of its own."),
                         along.key);
    }
    const auto isWanted = [&](const PlacedImage& image) { return image.plane[along.axis] == wanted; };
    if (file.hasAxes ? !file.isPartOfSet && std::ranges::none_of(file.images, isWanted) : choice > 0)
        refuseChoice({&file, 1}, along, choice);
}

/// The number in the files for each of `chosenAxes`, where the job chooses one.
using WantedNumbers = std::array<std::optional<std::int32_t>, chosenAxes.size()>;

WantedNumbers wantedNumbers(std::span<const FilePlanes> files, const PlaneChoice& choice)
{
    WantedNumbers wanted;
    const bool hasAxes = std::ranges::any_of(files, &FilePlanes::hasAxes);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const ChosenAxis& along = chosenAxes[i];
        const std::optional<int> given = choice.*along.number;
        if (!given)
            continue;
        wanted[i] = hasAxes ? numberChosen(files, along.axis, *given) : 0;
        if (!wanted[i])
            refuseChoice(files, along, *given);
        for (const FilePlanes& file : files)
            requireChoiceIn(file, along, *given, *wanted[i]);
    }
    return wanted;
}

void keepChosen(std::vector<FilePlanes>& files, const PlaneChoice& choice)
{
    const WantedNumbers wanted = wantedNumbers(files, choice);
    const auto isOther = [&wanted](const PlacedImage& image) {
        for (std::size_t i = 0; i < wanted.size(); ++i) {
            if (wanted[i] && image.plane[chosenAxes[i].axis] != *wanted[i])
                return true;
        }
        return false;
    };
    for (FilePlanes& file : files)
        std::erase_if(file.images, isOther);
}

/// Whether a slice was taken more than once, even if the file does not count the times.
bool repeatsSlices(const FilePlanes& file)
{
    std::set<std::array<std::int32_t, 4>> seen;
    return std::ranges::any_of(file.images, [&seen](PlacedImage image) {
        image.plane[PlaneAxis::Time] = 0;
        return !seen.insert(image.plane.numbers).second;
    });
}

/// Whether several files hold the same slice of a z-stack, and so are its times.
bool repeatsStack(std::span<const FilePlanes> files)
{
    std::map<std::array<std::int32_t, 4>, const FilePlanes*> firstWith;
    std::set<std::int32_t> slices;
    bool repeats = false;
    for (const FilePlanes& file : files) {
        if (!file.slicesAreDepths)
            continue;
        for (PlacedImage image : file.images) {
            image.plane[PlaneAxis::Time] = 0;
            slices.insert(image.plane[PlaneAxis::Slice]);
            repeats = repeats || firstWith.try_emplace(image.plane.numbers, &file).first->second != &file;
        }
    }
    return repeats && slices.size() > 1;
}

/// Whether one acquisition, in one file or in a set, has several of both. Slices alone count as frames.
bool hasSlicesAndTimes(std::span<const FilePlanes> files)
{
    std::set<std::int32_t> slicesOfSet;
    std::set<std::int32_t> timesOfSet;
    for (const FilePlanes& file : files) {
        const std::vector<std::int32_t> slices = numbersAlong({&file, 1}, PlaneAxis::Slice);
        const auto isLater = [&file](const PlacedImage& image) {
            return image.plane[PlaneAxis::Time] != file.images.front().plane[PlaneAxis::Time];
        };
        const auto later = std::ranges::find_if(file.images, isLater);
        if (slices.size() > 1 && (later != file.images.end() || repeatsSlices(file)))
            return true;
        if (!file.isPartOfSet || file.images.empty())
            continue;
        slicesOfSet.insert(slices.begin(), slices.end());
        timesOfSet.insert(file.images.front().plane[PlaneAxis::Time]);
        if (later != file.images.end())
            timesOfSet.insert(later->plane[PlaneAxis::Time]);
    }
    return slicesOfSet.size() > 1 && timesOfSet.size() > 1;
}

bool needsChoice(std::span<const FilePlanes> files, PlaneAxis axis, bool joinsStacks = false)
{
    if (axis != PlaneAxis::Slice)
        return numbersAlong(files, axis).size() > 1;
    return hasSlicesAndTimes(files) || (!joinsStacks && files.size() > 1 && repeatsStack(files));
}

void refuseMixture(std::span<const FilePlanes> files, bool joinsStacks)
{
    std::vector<std::string> held;
    std::vector<std::string> keys;
    for (const ChosenAxis& along : chosenAxes) {
        if (!needsChoice(files, along.axis, joinsStacks))
            continue;
        held.push_back(concat(counted(std::ssize(numbersAlong(files, along.axis)), along.noun),
                              along.axis == PlaneAxis::Slice ? " at several times" : ""));
        keys.emplace_back(along.key);
    }
    if (keys.empty())
        return;
    throw InputError(std::ranges::find_if(files, &FilePlanes::hasAxes)->place,
                     concat(files.size() > 1 ? "with the other files " : "", "it has ", join(held, " and "),
                            ", which must not be fitted as one movie. Choose one with ", join(keys, " and "),
                            ", from 0; or if every page is a frame, set data.pages_as_frames to true."),
                     keys.front());
}

std::pair<std::int32_t, std::int32_t> timeAndSlice(const PlacedImage& image)
{
    return {image.plane[PlaneAxis::Time], image.plane[PlaneAxis::Slice]};
}

/// The frames of a split movie in order of time. Nothing if its files do not count their times together.
std::vector<FileRun> runsByTime(std::span<const FilePlanes> files)
{
    struct Frame {
        std::pair<std::int32_t, std::int32_t> when;
        std::size_t file;
        std::int64_t image;
    };
    if (!std::ranges::all_of(files, &FilePlanes::hasAxes))
        return {};
    std::vector<Frame> frames;
    for (std::size_t file = 0; file < files.size(); ++file) {
        for (std::int64_t image = 0; const PlacedImage& placed : files[file].images)
            frames.push_back({timeAndSlice(placed), file, image++});
    }
    std::ranges::sort(frames, {}, &Frame::when);
    if (std::ranges::adjacent_find(frames, {}, &Frame::when) != frames.end())
        return {};
    std::vector<FileRun> runs;
    for (const Frame& frame : frames) {
        if (runs.empty() || runs.back().file != frame.file)
            runs.push_back({frame.file, {frame.image, 0}});
        ++runs.back().images.count;
    }
    return runs;
}

const ImageFileInfo* firstAmbiguous(const MovieFiles& movie)
{
    for (const auto& file : movie.files) {
        if (const ImageFileInfo& info = file->info(); info.layout && !info.layout->ambiguity.empty())
            return &info;
    }
    return nullptr;
}

} // namespace

MovieFiles withChosenPlanes(MovieFiles movie, const PlaneChoice& choice)
{
    if (choice.pagesAsFrames) {
        for (const auto& file : movie.files) {
            for (std::int64_t image = 1; file->info().layout && image < file->info().shape.count; ++image)
                requireShapeOf(*file, 0, image);
        }
        return movie;
    }
    if (const ImageFileInfo* file = firstAmbiguous(movie)) {
        throw InputError(
            {file->path.string()},
            concat(file->layout->ambiguity, " If every page is a frame, set data.pages_as_frames to true."),
            "data.pages_as_frames");
    }
    std::vector<FilePlanes> planes = planesOf(movie);
    keepChosen(planes, choice);
    refuseMixture(planes, choice.joinsStacks);

    MovieFiles chosen{.isSplit = movie.isSplit};
    std::vector<FilePlanes> kept;
    for (std::size_t i = 0; i < planes.size(); ++i) {
        std::vector<PlacedImage>& images = planes[i].images;
        if (planes[i].hasAxes && images.empty())
            continue;
        if (planes[i].hasAxes) {
            std::ranges::stable_sort(images, {}, timeAndSlice);
            std::vector<std::int64_t> numbers(images.size());
            std::ranges::transform(images, numbers.begin(), &PlacedImage::number);
            movie.files[i] = std::make_unique<ChosenImages>(std::move(movie.files[i]), std::move(numbers),
                                                            images.front().plane[PlaneAxis::Position]);
        }
        chosen.files.push_back(std::move(movie.files[i]));
        kept.push_back(std::move(planes[i]));
    }
    if (kept.empty()) {
        throw InputError({movie.files.front()->info().path.string()},
                         "it has no image that is of the data.channel, data.position and data.slice that are chosen.");
    }
    if (movie.isSplit)
        chosen.runs = runsByTime(kept);
    return chosen;
}

MovieAxes axesOf(const MovieFiles& movie)
{
    if (firstAmbiguous(movie))
        return {.firstChoice = {.pagesAsFrames = true}};
    const std::vector<FilePlanes> files = planesOf(movie);
    const auto first = std::ranges::find_if(files, [](const FilePlanes& file) { return !file.images.empty(); });
    if (first == files.end())
        return {};
    MovieAxes axes{std::ssize(numbersAlong(files, PlaneAxis::Channel)),
                   std::ssize(numbersAlong(files, PlaneAxis::Position)),
                   std::ssize(numbersAlong(files, PlaneAxis::Slice))};
    for (const ChosenAxis& along : chosenAxes) {
        if (!needsChoice(files, along.axis))
            continue;
        const std::vector<std::int32_t> numbers = numbersAlong(files, along.axis);
        const std::int32_t number = first->images.front().plane[along.axis];
        axes.firstChoice.*along.number = isDeclared(files, along.axis)
                                             ? number
                                             : static_cast<int>(std::ranges::find(numbers, number) - numbers.begin());
    }
    return axes;
}

} // namespace warpfit
