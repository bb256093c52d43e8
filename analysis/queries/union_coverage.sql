-- Tasks solved over time by any harness, by the best single one, and by resampling the champion.
WITH tried AS MATERIALIZED (
    -- Time is cut into at most 100 steps a run.
    SELECT
        run_id, split, task_id, genome_id, trials.solved,
        least(last_id + 1, (trials.id // stride + 1) * stride) AS trial
    FROM trials
    JOIN (SELECT run_id, id AS task_id, split FROM tasks) USING (run_id, task_id)
    JOIN (SELECT run_id, max(id) AS last_id, last_id // 100 + 1 AS stride FROM trials GROUP BY run_id)
        USING (run_id)
    WHERE scored
), pairs AS MATERIALIZED (
    SELECT
        run_id, split, task_id, genome_id, count(*) AS n, count(*) FILTER (solved) AS k,
        min(trial) FILTER (solved) AS solved_at
    FROM tried GROUP BY run_id, split, task_id, genome_id
), pooled AS (
    SELECT
        run_id, split, task_id, sum(n) AS total, sum(k) / sum(n) AS p, min(solved_at) AS solved_at,
        coalesce(sum(n) FILTER (genome_id = champion_id), 0) AS own_n,
        coalesce(sum(k) FILTER (genome_id = champion_id), 0) AS own_k
    FROM pairs JOIN runs USING (run_id) GROUP BY run_id, split, task_id
), likeness AS (
    -- How far repeats of one harness on one task agree, beyond what the task explains. If they do
    -- not, harnesses are alike and all trials speak for the champion; if they do, only its own.
    -- `weight` is that, as the number of trials that a task's pooled rate is worth.
    SELECT run_id, 1 / least(0.9999, greatest(0.0001, coalesce(
        sum(((k - n * p) ** 2 - k * (1 - p) ** 2 - (n - k) * p ** 2) / (n - 1)) FILTER (n > 1)
            / nullif(sum(n * p * (1 - p)) FILTER (n > 1), 0), 0))) - 1 AS weight
    FROM pairs JOIN pooled USING (run_id, task_id) GROUP BY run_id
), steps AS (
    SELECT
        run_id, split, trial, task_id,
        sum(coalesce(n, 0)) OVER (PARTITION BY run_id, task_id ORDER BY trial) AS so_far
    FROM (SELECT DISTINCT run_id, split, trial FROM tried)
    JOIN pooled USING (run_id, split)
    LEFT JOIN (SELECT run_id, task_id, trial, count(*) AS n FROM tried GROUP BY ALL)
        USING (run_id, task_id, trial)
), chances AS (
    -- The beta-binomial chance of a success in `so_far` trials of the champion. Only tasks that
    -- were solved are seen to be solvable, so it is conditional on the run solving the task.
    SELECT
        run_id, split, trial, solved_at <= trial AS solved,
        weight * p + own_k AS a, weight * (1 - p) + own_n - own_k AS b,
        CASE WHEN so_far = 0 OR a = 0 THEN 0 WHEN b = 0 THEN 1 ELSE least(1,
            (1 - exp(lgamma(b + so_far) - lgamma(b) + lgamma(a + b) - lgamma(a + b + so_far)))
                / (1 - (1 - p) ** total))
        END AS chance
    FROM steps JOIN pooled USING (run_id, split, task_id) JOIN likeness USING (run_id)
), singles AS (
    SELECT run_id, split, trial, max(so_far) AS most
    FROM (
        SELECT
            run_id, split, solved_at AS trial,
            count(*) OVER (PARTITION BY run_id, split, genome_id ORDER BY solved_at) AS so_far
        FROM pairs WHERE k > 0
    )
    GROUP BY run_id, split, trial
)
SELECT
    run_id, split, trial, tasks,
    count(*) FILTER (solved) AS archive_union,
    coalesce(max(most) OVER (PARTITION BY run_id, split ORDER BY trial), 0) AS best_single,
    round(sum(chance), 2) AS resampled
FROM chances
JOIN (SELECT run_id, split, count(*) AS tasks FROM tasks GROUP BY ALL) USING (run_id, split)
LEFT JOIN singles USING (run_id, split, trial)
GROUP BY run_id, split, trial, tasks, most
ORDER BY run_id, split, trial
