"""What is said of a router's rule, for rules whose choices are known."""

from evoharness.analysis.routing import describe_rule
from tests.analysis.routers import rule_for, tasks_with

CAVEAT = "The router weighs all features, so a new task may go another way."


def described(choices, rates=None, **features):
    tasks = tasks_with(**features)
    return describe_rule(rule_for(tasks, choices, rates), tasks)


def test_the_feature_that_splits_the_tasks_is_named_with_a_round_threshold():
    assert described("AABB", cells=[9, 1, 7, 3], depth=[2, 9.2, 17.1, 30]) == [
        "The feature depth splits the tasks.",
        "With depth below 13, it picks A (2 tasks).",
        "With depth above 13, it picks B (2 tasks).",
        CAVEAT,
    ]


def test_one_feature_may_have_several_bands():
    assert described("ABBA", depth=[1000, 3000, 4000, 8000])[1:] == [
        "With depth below 2,000, it picks A (1 task).",
        "With depth between 2,000 and 6,000, it picks B (2 tasks).",
        "With depth above 6,000, it picks A (1 task).",
    ]


def test_two_features_that_are_both_needed_are_both_named():
    assert described("AABC", in_loop=[1, 1, 0, 0], depth=[2, 8, 2, 8]) == [
        "No single feature explains the choices, but in_loop and depth together do.",
        "With in_loop below 0.5 and depth below 5, it picks B (1 task).",
        "With in_loop below 0.5 and depth above 5, it picks C (1 task).",
        "With in_loop above 0.5, it picks A (2 tasks).",
        CAVEAT,
    ]


def test_choices_that_no_threshold_explains_are_not_explained():
    assert described("ABBA", x=[0, 0, 1, 1], y=[0, 1, 0, 1]) == [
        "No single feature explains the choices: A gets 2 tasks and B gets 2 tasks."
    ]
    assert described("AABBA", x=[0, 0, 1, 1, 1], y=[0, 1, 0, 1, 2])[1] == (
        "The nearest is x: A below 0.5 and B above it is right for 4 of 5 tasks."
    )


def test_features_that_split_alike_are_owned_up_to_unless_the_rule_ignores_them():
    said = described("AB", [10, 50, 0.01], fanout=[0, 1], depth=[0, 1], ignored=[0, 1])
    assert said[0] == (
        "The tasks do not show which feature matters: depth and fanout each split them. "
        "The router heeds depth most."
    )


def test_a_member_with_no_task_and_a_task_with_no_feature():
    tasks = tasks_with(depth=[1, 2, 9])
    rule = rule_for(tasks, "AAB")
    assert describe_rule(rule, tasks[:2], name=str.lower) == [
        "No feature splits the tasks: all go to a.",
        "No task of this run goes to b.",
    ]
    bare = {"id": "bare", "features": {}, "split": "held_out"}
    assert "With depth below 6, it picks A (3 tasks)." in describe_rule(rule, [*tasks, bare])
