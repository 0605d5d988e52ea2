// libascend_hal.so, which the runtime needs in order to load. It comes with the driver; the toolkit
// has only a stub of it, for machines that build and don't run.

#ifndef INFINI_OPS_TESTS_STANDINS_ASCEND_DRIVER_H_
#define INFINI_OPS_TESTS_STANDINS_ASCEND_DRIVER_H_

namespace standin {

bool DriverIsReal();

}  // namespace standin

#endif  // INFINI_OPS_TESTS_STANDINS_ASCEND_DRIVER_H_
