// Uses the library as a C program would. With the argument `gpu` it also takes memory and a stream from the driver.

#include <assert.h>
#include <carry_chain.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define REFUSED(call, status, words)                       \
    do {                                                   \
        assert((call) == (status));                        \
        fprintf(stderr, "%s\n", carry_chain_error_message()); \
        assert(strstr(carry_chain_error_message(), words)); \
    } while (0)

static const uint64_t MODULUS = 0xffffffff00000001;

static void bad_objects(void) {
    carry_chain_kernel* kernel = (carry_chain_kernel*)&kernel;
    carry_chain_device* device;
    assert(strcmp(carry_chain_error_message(), "") == 0);
    REFUSED(carry_chain_kernel_new("a - over 2 limbs", &kernel), CARRY_CHAIN_BAD_SPEC, "^");
    assert(!kernel && !carry_chain_error_operand());
    REFUSED(carry_chain_kernel_new(NULL, &kernel), CARRY_CHAIN_BAD_ARGUMENT, "null");
    REFUSED(carry_chain_kernel_new("a over 1 limb", NULL), CARRY_CHAIN_BAD_ARGUMENT, "null");
    REFUSED(carry_chain_kernel_new("\xff", &kernel), CARRY_CHAIN_BAD_ARGUMENT, "UTF-8");
    REFUSED(carry_chain_device_open("tpu", &device), CARRY_CHAIN_BAD_ARGUMENT, "not a device");
    REFUSED(carry_chain_device_open("cuda:4096", &device), CARRY_CHAIN_NO_GPU, "");
    REFUSED(carry_chain_launch(NULL, NULL, NULL, 0, NULL, 0, NULL, 0), CARRY_CHAIN_BAD_ARGUMENT, "null");
    carry_chain_kernel_free(NULL);
    carry_chain_device_close(NULL);
}

static void on_the_host(const carry_chain_kernel* kernel, const carry_chain_device* device) {
    uint64_t a[4] = {1, MODULUS - 1, 5, 0}, b[3] = {2, 3, MODULUS - 5}, sums[3];
    bool same[3];
    carry_chain_result results[] = {{sums, sizeof sums}, {same, sizeof same}};
    carry_chain_operand operands[] = {{"m", &MODULUS, 8, true}, {"b", b, 24, false}, {"a", a, 24, false}};
#define LAUNCH(result_count, operand_count, flags) \
    carry_chain_launch(kernel, device, results, result_count, operands, operand_count, NULL, flags)
    assert(LAUNCH(2, 3, 0) == CARRY_CHAIN_OK);
    assert(sums[0] == 3 && sums[1] == 2 && sums[2] == 0 && !same[0]);

    results[0].data = a;
    assert(LAUNCH(2, 3, 0) == CARRY_CHAIN_OK);
    assert(a[0] == 3 && a[1] == 2 && a[2] == 0);
    results[0].data = a + 1;
    REFUSED(LAUNCH(2, 3, 0), CARRY_CHAIN_BAD_ARGUMENT, "`a` overlaps result 0");
    results[0].data = NULL;
    REFUSED(LAUNCH(2, 3, 0), CARRY_CHAIN_BAD_ARGUMENT, "result 0 is a null pointer");
    results[0].data = results[1].data = sums;
    REFUSED(LAUNCH(2, 3, 0), CARRY_CHAIN_BAD_ARGUMENT, "results 0 and 1 overlap");
    results[1].data = same;

    REFUSED(LAUNCH(1, 3, 0), CARRY_CHAIN_BAD_ARGUMENT, "has 2 result(s)");
    REFUSED(LAUNCH(2, 2, 0), CARRY_CHAIN_BAD_ARGUMENT, "`a` has no value");
    REFUSED(LAUNCH(2, 3, 6), CARRY_CHAIN_BAD_ARGUMENT, "flags");
    b[2] = MODULUS;
    REFUSED(LAUNCH(2, 3, 0), CARRY_CHAIN_OUT_OF_RANGE, "not below the modulus");
    assert(strcmp(carry_chain_error_operand(), "b") == 0 && carry_chain_error_row() == 2);
    assert(LAUNCH(2, 3, CARRY_CHAIN_UNCHECKED) == CARRY_CHAIN_OK && sums[0] == 5);
    operands[1].size = 16;
    REFUSED(LAUNCH(2, 3, 0), CARRY_CHAIN_BAD_ARGUMENT, "differ in length");
    operands[1].name = "a";
    REFUSED(LAUNCH(2, 3, 0), CARRY_CHAIN_BAD_ARGUMENT, "given twice");
}

static void across_rows(const carry_chain_device* device) {
    carry_chain_kernel* kernel;
    assert(carry_chain_kernel_new("sum(t[i]) over u64, t: [_], i: u32, by k", &kernel) == CARRY_CHAIN_OK);
    uint64_t t[2] = {5, 7}, sums[3];
    uint32_t i[4] = {0, 1, 1, 0}, k[4] = {2, 0, 2, 2};
    carry_chain_result results[] = {{sums, sizeof sums}};
    carry_chain_operand operands[] = {{"t", t, sizeof t, false}, {"i", i, sizeof i, false}, {"k", k, sizeof k, false}};
    assert(LAUNCH(1, 3, 0) == CARRY_CHAIN_OK && sums[0] == 7 && sums[1] == 0 && sums[2] == 17);
    results[0].size = 16;
    REFUSED(LAUNCH(1, 3, 0), CARRY_CHAIN_OUT_OF_RANGE, "count of groups in row 0");
    carry_chain_kernel_free(kernel);
}

static void on_the_last_gpu(const carry_chain_kernel* kernel, const carry_chain_device* device) {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
#define CUDA(name, parameters, arguments) assert(((int(*) parameters)dlsym(driver, #name))arguments == 0)
    int gpus;
    void *context, *current, *stream;
    char* memory;
    uint64_t a[3] = {1, MODULUS - 1, 5};
    CUDA(cuDeviceGetCount, (int*), (&gpus));
    CUDA(cuDevicePrimaryCtxRetain, (void**, int), (&context, gpus - 1));
    CUDA(cuCtxSetCurrent, (void*), (context));
    CUDA(cuStreamCreate, (void**, unsigned), (&stream, 1));
    CUDA(cuMemAllocAsync, (char**, size_t, void*), (&memory, 64, stream));
    CUDA(cuMemcpyHtoDAsync_v2, (char*, void*, size_t, void*), (memory, a, 24, stream));

    carry_chain_result results[] = {{memory, 24}, {memory + 32, 3}};
    carry_chain_operand operands[] = {{"a", memory, 24, false}, {"b", memory, 24, false}, {"m", &MODULUS, 8, true}};
    assert(carry_chain_launch(kernel, device, results, 2, operands, 3, stream, 0) == CARRY_CHAIN_OK);
    CUDA(cuMemcpyDtoHAsync_v2, (void*, char*, size_t, void*), (a, memory, 24, stream));
    assert(a[0] == 2 && a[1] == MODULUS - 2 && a[2] == 10);

    results[1].size = (size_t)1 << 40;
    REFUSED(LAUNCH(2, 3, 0), CARRY_CHAIN_BAD_ARGUMENT, "its allocation on the GPU ends");
    on_the_host(kernel, device);
    CUDA(cuCtxGetCurrent, (void**), (&current));
    assert(current == context);
}

int main(int count, char** arguments) {
    const bool is_gpu = count > 1 && strcmp(arguments[1], "gpu") == 0;
    carry_chain_kernel* kernel;
    carry_chain_device* device;
    bad_objects();
    assert(carry_chain_kernel_new("(a + b, a == b) mod m over 2 limbs", &kernel) == CARRY_CHAIN_OK);
    assert(strcmp(carry_chain_operand_name(kernel, 2), "m") == 0 && !carry_chain_operand_name(kernel, 3));
    assert(carry_chain_operand_size(kernel, 0) == 8 && carry_chain_operand_size(kernel, 3) == 0);
    assert(carry_chain_result_size(kernel, 1) == 1 && carry_chain_result_size(kernel, 2) == 0);
    assert(carry_chain_device_open(is_gpu ? "cuda:all" : "emulator", &device) == CARRY_CHAIN_OK);
    assert(carry_chain_device_is_gpu(device) == is_gpu);
    (is_gpu ? on_the_last_gpu : on_the_host)(kernel, device);
    across_rows(device);
    printf("done on %s\n", carry_chain_device_name(device));
    carry_chain_device_close(device);
    carry_chain_kernel_free(kernel);
}
