// The one file that is compiled for each level.
namespace latecu::sim {

int level() {
    return LATECU_SIM_LEVEL;
}

} // namespace latecu::sim
