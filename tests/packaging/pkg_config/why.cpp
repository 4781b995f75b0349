// Prints what the probe says.
#include <latecu/probe.hpp>

#include <cstdio>

int main() {
    std::printf("%s. %s\n", latecu::probe().summary().c_str(), latecu::probe().advice().c_str());
}
