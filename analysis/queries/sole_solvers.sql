-- The tasks that one harness alone has solved, and how often the others tried.
WITH pairs AS (
    SELECT run_id, task_id, genome_id, count(*) AS trials, count(*) FILTER (solved) AS solved
    FROM trials WHERE scored GROUP BY run_id, task_id, genome_id
)
SELECT
    run_id, genome_id, task_id, solved, trials,
    count(*) OVER task - 1 AS other_harnesses,
    (sum(trials) OVER task - trials)::BIGINT AS other_trials
FROM pairs
WINDOW task AS (PARTITION BY run_id, task_id)
QUALIFY solved > 0 AND solved = sum(solved) OVER task
ORDER BY run_id, genome_id, task_id
