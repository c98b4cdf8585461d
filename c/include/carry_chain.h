// carry-chain's kernels for C and C++: multi-limb arithmetic over batches, on NVIDIA GPUs.
// See docs/c.md. Any function may be called from any thread.
//
// Generated from c/src by cbindgen. To write it again: UPDATE_HEADER=1 cargo test -p carry-chain-c

#ifndef CARRY_CHAIN_H
#define CARRY_CHAIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A flag of `carry_chain_launch`: skips the range checks. A bad row then gets unspecified limbs.
#define CARRY_CHAIN_UNCHECKED 1

// What became of a call. After a failure, `carry_chain_error_message` says what to do.
typedef enum carry_chain_status {
  // It succeeded.
  CARRY_CHAIN_OK = 0,
  // The spec does not compile.
  CARRY_CHAIN_BAD_SPEC = 1,
  // The arguments do not fit the kernel or each other.
  CARRY_CHAIN_BAD_ARGUMENT = 2,
  // A value failed its range check, and nothing was written.
  CARRY_CHAIN_OUT_OF_RANGE = 3,
  // There is no driver, or no such GPU.
  CARRY_CHAIN_NO_GPU = 4,
  // The GPU or the host has no room.
  CARRY_CHAIN_OUT_OF_MEMORY = 5,
  // The driver, its compiler or the kernel failed.
  CARRY_CHAIN_DEVICE_FAILED = 6,
  // carry-chain has a bug.
  CARRY_CHAIN_BUG = 7,
} carry_chain_status;

// A GPU, several of them, or the emulator. It keeps the code that was compiled for it.
typedef struct carry_chain_device carry_chain_device;

// A formula over batches. It is compiled for a device when it is first launched there.
typedef struct carry_chain_kernel carry_chain_kernel;

// Room for a result's rows: one for a sum, and under `by` one for each group, which sets their count.
typedef struct carry_chain_result {
  // On the host or on a GPU. It may be exactly an operand's rows, which it then overwrites.
  void *data;
  // In bytes.
  size_t size;
} carry_chain_result;

// An operand's rows, one after another, each with its least significant limb first.
typedef struct carry_chain_operand {
  // As in the spec.
  const char *name;
  // On the host or on a GPU.
  const void *data;
  // In bytes.
  size_t size;
  // It is one value, which stands for all rows. A table is all its entries, whatever this says.
  bool shared;
} carry_chain_operand;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Opens "auto", "cuda", "cuda:N", "cuda:all", a list such as "cuda:0,2", or "emulator".
// On failure `*device` is null.
//
// # Safety
// `name` is a string, and `device` can be written.
enum carry_chain_status carry_chain_device_open(const char *name,
                                                struct carry_chain_device **device);

// Waits for the GPU, and frees the device's code and memory. Null is ignored.
//
// # Safety
// The device is not used again.
void carry_chain_device_close(struct carry_chain_device *device);

// What the device is, such as "cuda:0 (NVIDIA H100)". It lasts as long as the device.
const char *carry_chain_device_name(const struct carry_chain_device *device);

// Whether the device is not the emulator.
bool carry_chain_device_is_gpu(const struct carry_chain_device *device);

// Checks a spec such as "a * b mod m over 64 limbs". On failure `*kernel` is null.
//
// # Safety
// `spec` is a string, and `kernel` can be written.
enum carry_chain_status carry_chain_kernel_new(const char *spec,
                                               struct carry_chain_kernel **kernel);

// Frees a kernel. Launches that are queued still run. Null is ignored.
//
// # Safety
// The kernel is not used again.
void carry_chain_kernel_free(struct carry_chain_kernel *kernel);

// The name of an operand, in order of first use, or null past the last. It lasts as long as the kernel.
const char *carry_chain_operand_name(const struct carry_chain_kernel *kernel,
                                     size_t index);

// The bytes in a row of an operand, or 0 past the last.
size_t carry_chain_operand_size(const struct carry_chain_kernel *kernel, size_t index);

// The bytes in a row of a result, or 0 past the last.
size_t carry_chain_result_size(const struct carry_chain_kernel *kernel, size_t index);

// Runs a kernel over a batch. The operands may be in any order, and the results are in the spec's.
//
// The work is ordered on `stream`, a `cudaStream_t` or `CUstream`, which may be null. If rows are on
// the host, this returns when the results are written. Otherwise it waits only for the range checks.
// `flags` is 0 or `CARRY_CHAIN_UNCHECKED`.
//
// # Safety
// The arrays have these lengths, and each pointer in them is to `size` bytes. Memory on a GPU, and
// the stream, are in that GPU's primary context, as those of the CUDA runtime are.
enum carry_chain_status carry_chain_launch(const struct carry_chain_kernel *kernel,
                                           const struct carry_chain_device *device,
                                           const struct carry_chain_result *results,
                                           size_t result_count,
                                           const struct carry_chain_operand *operands,
                                           size_t operand_count,
                                           void *stream,
                                           uint32_t flags);

// The message of this thread's last failure. It lasts until the next.
const char *carry_chain_error_message(void);

// The operand, if this thread's last failure was `CARRY_CHAIN_OUT_OF_RANGE`, and otherwise null.
const char *carry_chain_error_operand(void);

// The first bad row of that operand, counted from 0.
size_t carry_chain_error_row(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CARRY_CHAIN_H */
