#ifndef CARRY_CHAIN_CONSTEXPR
#if __cplusplus >= 201402L || (defined(_MSVC_LANG) && _MSVC_LANG >= 201402L)
#define CARRY_CHAIN_CONSTEXPR CARRY_CHAIN_INLINE constexpr
#else
#define CARRY_CHAIN_CONSTEXPR CARRY_CHAIN_INLINE
#endif
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
#define CARRY_CHAIN_FORCE_INLINE __attribute__((always_inline)) CARRY_CHAIN_INLINE
#else
#define CARRY_CHAIN_FORCE_INLINE CARRY_CHAIN_INLINE
#endif
#if defined(__GNUC__)
#define CARRY_CHAIN_USED_RESULT __attribute__((warn_unused_result))
#else
#define CARRY_CHAIN_USED_RESULT
#endif
#define CARRY_CHAIN_UNROLL CARRY_CHAIN_PRAGMA("unroll")
#endif
