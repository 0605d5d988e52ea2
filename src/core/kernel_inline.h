#ifndef INFINI_OPS_CORE_KERNEL_INLINE_H_
#define INFINI_OPS_CORE_KERNEL_INLINE_H_

// Marks maths that the CPU's kernels and the devices' share. A device back end defines it first.
#ifndef INFINI_OPS_KERNEL_INLINE
#define INFINI_OPS_KERNEL_INLINE [[gnu::always_inline]] inline
#endif

#endif  // INFINI_OPS_CORE_KERNEL_INLINE_H_
