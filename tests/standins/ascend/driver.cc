#include "ascend/driver.h"

bool standin::DriverIsReal() { return STANDIN_DRIVER_IS_REAL; }
