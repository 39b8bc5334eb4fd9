// What most unit tests include.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "cmake/product.pch.hpp"
