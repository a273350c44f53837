// Times each launch of a list on the card, and prints the median in microseconds after its kernel, grid and block.
// The kernels come from NAME.cubin for each [NAME] of the list. README.md has the commands.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#define CHECK(call)                                                                  \
    if (cudaError_t status = (call)) {                                               \
        fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status));              \
        exit(1);                                                                     \
    }

template <typename T>
__global__ void fill(T* values, size_t count, bool is_random, bool is_iota, double value) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    unsigned long long bits = (i + (size_t)values) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
    T random = T(0.5) ? T((bits >> 40) / 16777216.0) : T(bits);
    if (i < count) values[i] = is_random ? random : is_iota ? T(i) : T(value);
}

// Keeps the card busy while the host queues what is timed.
__global__ void hold() {
    for (long long start = clock64(); clock64() - start < 100000;) {}
}

std::map<std::string, void*> buffers;

template <typename T>
unsigned long long argument(const std::string& spec, int position) {
    std::string value = spec.substr(spec.find('=') + 1);
    unsigned long long bits = 0;
    if (spec.find('[') == std::string::npos) {
        T scalar = T(atof(value.c_str()));
        memcpy(&bits, &scalar, sizeof scalar);
        return bits;
    }
    size_t count = atoll(spec.c_str() + spec.find('[') + 1);
    void*& buffer = buffers[spec + std::to_string(position)];
    if (!buffer) CHECK(cudaMalloc(&buffer, count * sizeof(T)));
    fill<<<(count + 255) / 256, 256>>>((T*)buffer, count, value == "random", value == "iota", atof(value.c_str()));
    return (unsigned long long)buffer;
}

dim3 extent(const std::string& text) {
    dim3 sides;
    sscanf(text.c_str(), "%u,%u,%u", &sides.x, &sides.y, &sides.z);
    return sides;
}

cudaKernel_t find(cudaLibrary_t library, const std::string& cubin, const std::string& name) {
    cudaKernel_t kernel;
    CHECK(cudaLibraryGetKernel(&kernel, library, &cubin.at(cubin.find("_Z" + std::to_string(name.size()) + name))));
    return kernel;
}

int main(int count, char** words) {
    std::ifstream list(words[1]);
    int samples = count > 2 ? atoi(words[2]) : 7;
    cudaLibrary_t library = nullptr;
    std::string cubin;
    cudaEvent_t start, end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    for (std::string line; getline(list, line);) {
        if (line.empty() || line[0] == '#') continue;
        if (line[0] == '[') {
            std::string file = line.substr(1, line.size() - 2) + ".cubin";
            CHECK(cudaLibraryLoadFromFile(&library, file.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
            cubin = (std::stringstream() << std::ifstream(file).rdbuf()).str();
            continue;
        }
        std::istringstream fields(line);
        std::string job, name, grid, block;
        int shared;
        fields >> job >> name >> grid >> block >> shared;
        std::vector<unsigned long long> values;
        for (std::string spec; fields >> spec;) {
            std::map<std::string, unsigned long long (*)(const std::string&, int)> types = {
                {"u8", argument<unsigned char>},       {"i32", argument<int>},   {"u32", argument<unsigned>},
                {"u64", argument<unsigned long long>}, {"f32", argument<float>}, {"f64", argument<double>}};
            values.push_back(types.at(spec.substr(0, spec.find_first_of("[=")))(spec, values.size()));
        }
        std::vector<void*> pointers;
        for (auto& value : values) pointers.push_back(&value);
        const void* kernel = find(library, cubin, name);
        if (shared > 48 << 10) CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
        std::vector<float> times(samples);
        for (float& time : times) {
            hold<<<1, 1>>>();
            CHECK(cudaEventRecord(start));
            CHECK(cudaLaunchKernel(kernel, extent(grid), extent(block), pointers.data(), shared, nullptr));
            CHECK(cudaEventRecord(end));
            CHECK(cudaEventSynchronize(end));
            CHECK(cudaEventElapsedTime(&time, start, end));
        }
        std::sort(times.begin(), times.end());
        printf("%s %s %s %.1f\n", name.c_str(), grid.c_str(), block.c_str(), 1000 * times[samples / 2]);
        fflush(stdout);
    }
}
