// Runs one of OMPL's optimising planners and then simplifyMax, for a rectangular car on a grid.
//
// Input:  RRTstar or BITstar; whether the car reverses; its turning radius, length and width; the
//         grid's corner and resolution; its rows and columns, then each cell's distance in cells
//         from an occupied one; the number of queries, then each start, goal and time limit.
// Output: for each query, seconds and length, which is inf if there is no path, and nan if
//         OMPL aborts.

#include <ompl/base/ScopedState.h>
#include <ompl/base/objectives/PathLengthOptimizationObjective.h>
#include <ompl/base/spaces/DubinsStateSpace.h>
#include <ompl/base/spaces/ReedsSheppStateSpace.h>
#include <ompl/geometric/PathSimplifier.h>
#include <ompl/geometric/planners/informedtrees/BITstar.h>
#include <ompl/geometric/planners/rrt/RRTstar.h>

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <iostream>

namespace ob = ompl::base;
namespace og = ompl::geometric;

template <class T> T read() {
    T value;
    std::cin >> value;
    return value;
}

struct Grid {
    double left = read<double>(), bottom = read<double>(), side = read<double>();
    int rows = read<int>(), columns = read<int>();
    std::vector<unsigned char> gaps;

    Grid() : gaps(size_t(rows) * columns) {
        for (auto &gap : gaps) gap = read<int>();
    }

    double gap(double x, double y) const {
        const int column = std::floor((x - left) / side), row = std::floor((y - bottom) / side);
        if (row < 0 || row >= rows || column < 0 || column >= columns) return 0;
        return side * gaps[size_t(row) * columns + column];
    }

    // As Nav2 does: the distance at the centre decides most poses, and the outline's cells the rest.
    bool isFree(const ob::SE2StateSpace::StateType &pose, double length, double width) const {
        const double x = pose.getX(), y = pose.getY(), room = gap(x, y);
        if (room > std::hypot(length, width) / 2 + side) return true;
        if (room < width / 2 - side) return false;
        const double c = std::cos(pose.getYaw()), s = std::sin(pose.getYaw());
        const auto touches = [&](double u, double v) { return !gap(x + u * c - v * s, y + u * s + v * c); };
        for (double u = -length / 2; u <= length / 2; u += side)
            if (touches(u, width / 2) || touches(-u, -width / 2)) return false;
        for (double v = -width / 2; v <= width / 2; v += side)
            if (touches(length / 2, -v) || touches(-length / 2, v)) return false;
        return true;
    }
};

void solve(const ob::SpaceInformationPtr &si, const std::string &name,
           const ob::ScopedState<> &start, const ob::ScopedState<> &goal, double limit) {
    auto problem = std::make_shared<ob::ProblemDefinition>(si);
    problem->setStartAndGoalStates(start, goal);
    problem->setOptimizationObjective(std::make_shared<ob::PathLengthOptimizationObjective>(si));
    ob::PlannerPtr planner;
    if (name == "RRTstar") planner = std::make_shared<og::RRTstar>(si);
    else planner = std::make_shared<og::BITstar>(si);
    planner->setProblemDefinition(problem);
    planner->setup();

    const auto started = std::chrono::steady_clock::now();
    planner->solve(ob::timedPlannerTerminationCondition(limit));
    double found = INFINITY;
    if (problem->hasExactSolution()) {
        auto &path = *problem->getSolutionPath()->as<og::PathGeometric>();
        found = path.length();
        og::PathSimplifier(si).simplifyMax(path);
        found = std::min(found, path.length());
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
    std::printf("%.9g %.17g\n", taken.count(), found);
}

int main() {
    ompl::msg::noOutputHandler();
    ompl::RNG::setSeed(1);
    const auto name = read<std::string>();
    const bool reverses = read<int>();
    const double radius = read<double>(), length = read<double>(), width = read<double>();
    const Grid grid;

    std::shared_ptr<ob::SE2StateSpace> space;
    if (reverses) space = std::make_shared<ob::ReedsSheppStateSpace>(radius);
    else space = std::make_shared<ob::DubinsStateSpace>(radius);
    ob::RealVectorBounds bounds(2);
    bounds.low = {grid.left, grid.bottom};
    bounds.high = {grid.left + grid.side * grid.columns, grid.bottom + grid.side * grid.rows};
    space->setBounds(bounds);
    auto si = std::make_shared<ob::SpaceInformation>(space);
    si->setStateValidityChecker([&](const ob::State *q) {
        return grid.isFree(*q->as<ob::SE2StateSpace::StateType>(), length, width);
    });
    si->setStateValidityCheckingResolution(0.05 / space->getMaximumExtent());
    si->setup();

    for (int queries = read<int>(); queries > 0; --queries) {
        ob::ScopedState<> start(space), goal(space);
        for (auto *end : {&start, &goal})
            for (int k = 0; k < 3; ++k) (*end)[k] = read<double>();
        const double limit = read<double>();
        // OMPL's Dubins curves sometimes fail an assertion, so each query has its own process.
        std::fflush(stdout);
        if (fork() == 0) {
            solve(si, name, start, goal, limit);
            std::fflush(stdout);
            _exit(0);
        }
        int status;
        wait(&status);
        if (status) std::puts("nan nan");
    }
}
