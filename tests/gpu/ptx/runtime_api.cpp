// The part of the CUDA runtime that our code and nvcc's generated code call, over interpreted cards.

#include "core/base/system.h"
#include "core/base/text.h"
#include "tests/gpu/ptx/fat_binary.h"
#include "tests/gpu/ptx/machine.h"

#include <cstring>
#include <utility>

using namespace warpfit;
using namespace warpfit::ptx;

namespace {

/// What the runtime keeps for each host thread.
struct ThreadState {
    int card = 0;
    cudaError_t lastError = cudaSuccess;
    std::string lastMessage;
    LaunchShape shape; ///< of a launch that is written with <<< >>>
    cudaStream_t stream = nullptr;
};

ThreadState& thisThread()
{
    thread_local ThreadState state;
    return state;
}

Card& cardAt(int index)
{
    std::deque<Card>& cards = Machine::instance().cards();
    if (index < 0 || index >= std::ssize(cards))
        throw Fault("there is no such card", cards.empty() ? cudaErrorNoDevice : cudaErrorInvalidDevice);
    return cards[index];
}

Card& currentCard()
{
    return cardAt(thisThread().card);
}

Stream& streamOf(cudaStream_t stream)
{
    return stream ? *reinterpret_cast<Stream*>(stream) : currentCard().defaultStream();
}

std::uint64_t addressOf(const void* pointer)
{
    return reinterpret_cast<std::uint64_t>(pointer);
}

/// Calls `work`, and turns what it throws into a status.
template <class Work>
cudaError_t statusOf(const Work& work)
{
    ThreadState& state = thisThread();
    try {
        work();
        return cudaSuccess;
    } catch (const Fault& fault) {
        state.lastMessage = fault.what();
        return state.lastError = fault.status;
    } catch (const std::bad_alloc&) {
        state.lastMessage = "out of memory";
        return state.lastError = cudaErrorMemoryAllocation;
    }
}

void requireValid(const LaunchShape& shape)
{
    const std::uint64_t threads = std::uint64_t{shape.block.x} * shape.block.y * shape.block.z;
    const dim3 grid = shape.grid;
    if (threads < 1 || threads > 1024 || grid.x < 1 || grid.x > INT32_MAX || grid.y < 1 || grid.y > 65535 ||
        grid.z < 1 || grid.z > 65535 || shape.sharedBytes > 48 << 10)
        throw Fault("a launch has an invalid shape", cudaErrorInvalidConfiguration);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

// nvcc's generated code calls these.

void** __cudaRegisterFatBinary(void* wrapper)
{
    return reinterpret_cast<void**>(&Machine::instance().addLibrary([wrapper] { return ptxOf(wrapper); }));
}

void __cudaRegisterFunction(void** library, const char* stub, char* /*function*/, const char* symbol, int /*limit*/,
                            uint3* /*thread*/, uint3* /*block*/, dim3* /*blockSize*/, dim3* /*gridSize*/,
                            int* /*warpSize*/)
{
    Machine::instance().addKernel(*reinterpret_cast<Library*>(library), symbol, stub);
}

// clang-format off
void __cudaRegisterFatBinaryEnd(void** /*library*/) {}
void __cudaUnregisterFatBinary(void** /*library*/) {}
void __cudaRegisterVar() {}
char __cudaInitModule(void** /*library*/) { return 1; }
// clang-format on

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes, cudaStream_t stream)
{
    thisThread().shape = {grid, block, sharedBytes};
    thisThread().stream = stream;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes, cudaStream_t* stream)
{
    const ThreadState& state = thisThread();
    *grid = state.shape.grid;
    *block = state.shape.block;
    *sharedBytes = state.shape.sharedBytes;
    *stream = state.stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub)
{
    *kernel = stub;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                               cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, sharedBytes, stream);
}

// These are about errors and cards.

cudaError_t cudaGetLastError()
{
    return std::exchange(thisThread().lastError, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t status)
{
    return status == cudaSuccess ? "no error" : thisThread().lastMessage.c_str();
}

cudaError_t cudaDriverGetVersion(int* version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count)
{
    *count = static_cast<int>(Machine::instance().cards().size());
    return statusOf([] { cardAt(0); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int card)
{
    return statusOf([&] {
        cardAt(card);
        *properties = {.name = "PTX interpreter", .totalGlobalMem = Card::totalBytes, .major = 9};
        properties->uuid.bytes[15] = static_cast<char>(card);
        properties->multiProcessorCount = Card::multiprocessors;
        properties->maxThreadsPerMultiProcessor = Card::threadsPerMultiprocessor;
    });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int card)
{
    return statusOf([&] {
        cardAt(card);
        if (attribute != cudaDevAttrComputeMode)
            throw Fault("the interpreter does not know that attribute", cudaErrorInvalidValue);
        *value = cudaComputeModeDefault;
    });
}

cudaError_t cudaSetDevice(int card)
{
    return statusOf([card] {
        cardAt(card);
        thisThread().card = card;
    });
}

cudaError_t cudaSetDeviceFlags(unsigned /*flags*/)
{
    return cudaSuccess;
}

cudaError_t cudaDeviceReset()
{
    return statusOf([] { currentCard().reset(); });
}

// These are about memory.

cudaError_t cudaMemGetInfo(size_t* free, size_t* total)
{
    *total = Card::totalBytes;
    return statusOf([&] { *free = currentCard().freeBytes(); });
}

cudaError_t cudaMalloc(void** memory, size_t bytes)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it
    return statusOf([&] { *memory = reinterpret_cast<void*>(currentCard().allocate(bytes)); });
}

cudaError_t cudaFree(void* memory)
{
    return statusOf([memory] {
        if (memory)
            cardAt(GlobalMemory::cardOf(addressOf(memory)).value_or(thisThread().card)).free(addressOf(memory));
    });
}

cudaError_t cudaMallocHost(void** memory, size_t bytes)
{
    return statusOf([&] {
        if (bytes > physicalMemoryBytes())
            throw std::bad_alloc();
        *memory = std::memset(operator new(bytes), 0xFF, bytes);
    });
}

cudaError_t cudaFreeHost(void* memory)
{
    for (Card& card : Machine::instance().cards())
        card.drain();
    operator delete(memory);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t handle)
{
    return statusOf([&] {
        if (Stream& stream = streamOf(handle); bytes > 0)
            stream.card.fill(stream, addressOf(memory), value, bytes);
    });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t handle)
{
    return statusOf([&] {
        Stream& stream = streamOf(handle);
        if (kind != cudaMemcpyHostToDevice && kind != cudaMemcpyDeviceToHost)
            throw Fault("the interpreter copies only between host and card", cudaErrorInvalidMemcpyDirection);
        if (bytes > 0 && kind == cudaMemcpyHostToDevice)
            stream.card.upload(stream, addressOf(to), from, bytes);
        else if (bytes > 0)
            stream.card.download(stream, to, addressOf(from), bytes);
    });
}

// These are about streams and kernels.

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/)
{
    return statusOf([stream] { *stream = reinterpret_cast<cudaStream_t>(&currentCard().createStream()); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return statusOf([stream] { streamOf(stream).card.destroyStream(streamOf(stream)); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return statusOf([stream] { streamOf(stream).card.synchronize(streamOf(stream)); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel)
{
    return statusOf([&] {
        const Program& program = currentCard().programOf(Machine::instance().kernel(kernel));
        *attributes = {.sharedSizeBytes = program.sharedBytes, .localSizeBytes = program.stackBytes};
    });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                             cudaStream_t handle)
{
    return statusOf([&] {
        Machine& machine = Machine::instance();
        const KernelEntry& entry = machine.kernel(kernel);
        const LaunchShape shape{grid, block, sharedBytes};
        requireValid(shape);
        Stream& stream = streamOf(handle);
        if (&stream.card != &currentCard()) {
            stream.card.fail(Fault(concat("kernel ", entry.name, ": it is launched while the wrong card is current"),
                                   cudaErrorLaunchFailure));
        }
        stream.card.launch(stream, entry, shape, arguments, machine.nextLaunchTimesOut());
    });
}

#if CUDART_VERSION >= 12080 // before which only the driver's own interface takes PTX at run time

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* /*options*/,
                                void** /*optionValues*/, unsigned /*optionCount*/, cudaLibraryOption* /*settings*/,
                                void** /*settingValues*/, unsigned /*settingCount*/)
{
    *library = reinterpret_cast<cudaLibrary_t>(
        &Machine::instance().addLibrary([text = std::string(static_cast<const char*>(code))] { return text; }));
    return cudaSuccess;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t handle, const char* symbol)
{
    return statusOf([&] {
        Library& library = *reinterpret_cast<Library*>(handle);
        if (!library.module().function(symbol))
            throw Fault(concat("the PTX has no kernel ", symbol), cudaErrorSymbolNotFound);
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a handle is never written through
        *kernel = static_cast<cudaKernel_t>(const_cast<void*>(Machine::instance().addKernel(library, symbol, nullptr)));
    });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t /*library*/)
{
    return cudaSuccess;
}

#endif

} // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
