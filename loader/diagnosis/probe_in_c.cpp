// The probe's report, as a C program asks for it.
#include <latecu/latecu.h>
#include <latecu/probe.hpp>

latecu_report latecu_probe() {
    const latecu::Report& report = latecu::probe();
    return {static_cast<bool>(report), name(report.status()), report.summary().c_str(), report.advice().c_str()};
}
