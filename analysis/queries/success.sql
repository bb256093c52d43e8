-- First-trial success, two of five, pass@5, completion and the archive's union, by split.
WITH by_task AS (
    SELECT
        run_id, split, policy, count(*) AS n, count(*) FILTER (solved) AS k,
        bool_and(fresh) AS fresh,
        arg_min(solved, id)::DOUBLE AS first_trial,
        avg((outcome IN ('passed', 'failed'))::DOUBLE) AS completion
    FROM policy_trials GROUP BY run_id, split, policy, task_id
), draws AS (
    -- The chances that five of a task's n trials, drawn at random, hold no success or just one.
    SELECT
        *,
        CASE WHEN n >= 5 THEN list_product([(n - k - i) / (n - i) FOR i IN range(5)]) END AS p_none,
        CASE WHEN n >= 5 THEN
            5 * k / (n - 4) * list_product([(n - k - i) / (n - i) FOR i IN range(4)])
        END AS p_one
    FROM by_task
), covered AS (
    SELECT
        run_id, split, count(*) AS tasks,
        count(task_id) / count(*) AS archive_union
    FROM (SELECT run_id, id, split FROM tasks) AS listed
    LEFT JOIN (SELECT DISTINCT run_id, task_id AS id, task_id FROM trials WHERE solved)
        USING (run_id, id)
    GROUP BY run_id, split
)
SELECT
    run_id, split, policy, tasks, count(*) AS tasks_tried, count(p_none) AS tasks_with_five,
    bool_and(fresh) AS fresh,
    avg(first_trial) AS first_trial,
    round(avg(1 - p_none - p_one), 12) + 0 AS two_of_five,
    avg(1 - p_none) AS pass_at_5,
    avg(completion) AS completion,
    archive_union
FROM draws JOIN covered USING (run_id, split)
GROUP BY run_id, split, policy, tasks, archive_union
ORDER BY
    run_id, list_position(['search', 'validation', 'held_out'], split),
    list_position(['seed', 'champion', 'routed'], policy)
