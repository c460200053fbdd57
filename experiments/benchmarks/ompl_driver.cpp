// Times OMPL among balls, with an exact motion validator in C++.
//
// Build with -DDIMENSION=d.
//
// Input:  the task (RRT, RRTConnect, PRM or simplifyMax); low and high for each
//         axis; the number of balls, then each centre and radius; the number of paths, then each
//         size and its points. A planner joins the two ends of each path.
// Output: for each path, seconds, motion checks and length.

#include <ompl/base/ScopedState.h>
#include <ompl/base/spaces/RealVectorStateSpace.h>
#include <ompl/geometric/PathSimplifier.h>
#include <ompl/geometric/planners/prm/PRM.h>
#include <ompl/geometric/planners/rrt/RRT.h>
#include <ompl/geometric/planners/rrt/RRTConnect.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>

namespace ob = ompl::base;
namespace og = ompl::geometric;

template <class T> T read() {
    T value;
    std::cin >> value;
    return value;
}

struct Balls : ob::MotionValidator {
    using ob::MotionValidator::MotionValidator;
    std::vector<double> centers, radii;
    mutable long checks = 0;

    bool isFree(const ob::State *from, const ob::State *to) const {
        const double *a = from->as<ob::RealVectorStateSpace::StateType>()->values;
        const double *b = to->as<ob::RealVectorStateSpace::StateType>()->values;
        double span[DIMENSION], squared = 0;
        for (int k = 0; k < DIMENSION; ++k) {
            span[k] = b[k] - a[k];
            squared += span[k] * span[k];
        }
        const double reciprocal = squared > 0 ? 1 / squared : 0;
        for (size_t i = 0; i < radii.size(); ++i) {
            const double *c = &centers[i * DIMENSION];
            double along = 0, gap = 0;
            for (int k = 0; k < DIMENSION; ++k) along += (c[k] - a[k]) * span[k];
            const double t = std::clamp(along * reciprocal, 0.0, 1.0);
            for (int k = 0; k < DIMENSION; ++k) {
                const double offset = c[k] - a[k] - t * span[k];
                gap += offset * offset;
            }
            if (gap < radii[i] * radii[i]) return false;
        }
        return true;
    }

    bool checkMotion(const ob::State *a, const ob::State *b) const override {
        ++checks;
        return isFree(a, b);
    }

    bool checkMotion(const ob::State *a, const ob::State *b,
                     std::pair<ob::State *, double> &lastValid) const override {
        if (checkMotion(a, b)) return true;
        if (lastValid.first) si_->copyState(lastValid.first, a);
        lastValid.second = 0;
        return false;
    }
};

template <class Work> double seconds(Work work) {
    const auto started = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

double plan(const std::string &name, const ob::SpaceInformationPtr &si, og::PathGeometric &path) {
    auto problem = std::make_shared<ob::ProblemDefinition>(si);
    problem->setStartAndGoalStates(path.getStates().front(), path.getStates().back());
    ob::PlannerPtr planner;
    if (name == "RRT") planner = std::make_shared<og::RRT>(si);
    if (name == "RRTConnect") planner = std::make_shared<og::RRTConnect>(si);
    if (name == "PRM") planner = std::make_shared<og::PRM>(si);
    planner->setProblemDefinition(problem);
    planner->setup();
    // Under a second, OMPL reads the clock in place instead of starting a thread to watch it.
    const double time = seconds([&] { planner->solve(0.99); });
    if (problem->hasSolution()) path = *problem->getSolutionPath()->as<og::PathGeometric>();
    return time;
}

int main() {
    ompl::msg::noOutputHandler();
    ompl::RNG::setSeed(1);
    const auto task = read<std::string>();
    auto space = std::make_shared<ob::RealVectorStateSpace>();
    for (int k = 0; k < DIMENSION; ++k) {
        const double low = read<double>(), high = read<double>();
        space->addDimension(low, high);
    }
    auto si = std::make_shared<ob::SpaceInformation>(space);
    auto balls = std::make_shared<Balls>(si);
    for (int i = read<int>(); i > 0; --i) {
        for (int k = 0; k < DIMENSION; ++k) balls->centers.push_back(read<double>());
        balls->radii.push_back(read<double>());
    }
    si->setStateValidityChecker([&](const ob::State *q) { return balls->isFree(q, q); });
    si->setMotionValidator(balls);
    si->setup();

    og::PathSimplifier simplifier(si);
    ob::ScopedState<> state(space);
    for (int paths = read<int>(); paths > 0; --paths) {
        og::PathGeometric path(si);
        for (int size = read<int>(); size > 0; --size) {
            for (int k = 0; k < DIMENSION; ++k) state[k] = read<double>();
            path.append(state.get());
        }
        balls->checks = 0;
        const double time = task == "simplifyMax" ? seconds([&] { simplifier.simplifyMax(path); })
                                                  : plan(task, si, path);
        std::printf("%.9g %ld %.17g\n", time, balls->checks, path.length());
    }
}
