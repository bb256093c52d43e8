-- Each objective for the seed, the champion and the routed policy, with the gain over the seed.
WITH by_task AS (
    SELECT
        run_id, split, policy, task_id, genome_id, name AS objective, rank,
        CASE name WHEN 'solved' THEN solved::DOUBLE ELSE metrics[name] END AS value, fresh
    FROM policy_trials JOIN objectives USING (run_id)
), means AS (
    SELECT
        run_id, split, policy, task_id, genome_id, objective, rank,
        count(*) AS n, avg(value) AS mean, bool_and(fresh) AS fresh,
        -- Five passes in five have no spread, but are no proof that the sixth will pass.
        CASE objective
            WHEN 'solved' THEN (sum(value) + 0.5) * (n - sum(value) + 0.5) / (n + 1) ** 2
            ELSE var_samp(value)
        END AS spread
    FROM by_task GROUP BY run_id, split, policy, task_id, genome_id, objective, rank
), errors AS (
    -- A task with one trial borrows the spread of the others.
    SELECT *, coalesce(spread, avg(spread) OVER (PARTITION BY run_id, policy, objective)) / n AS error
    FROM means
), summed AS (
    SELECT
        own.run_id, own.split, own.policy, own.objective, own.rank,
        count(*) AS tasks, sum(own.n)::BIGINT AS trials, bool_and(own.fresh) AS fresh,
        avg(own.mean) AS mean,
        t95(trials - tasks) * sqrt(sum(own.error)) / tasks AS reach,
        avg(own.mean - seed.mean) AS gain,
        t95(sum(own.n + seed.n - 2)) / count(seed.n)
            * sqrt(sum((own.genome_id <> seed.genome_id)::INT * (own.error + seed.error))) AS gain_reach
    FROM errors AS own LEFT JOIN (FROM errors WHERE policy = 'seed') AS seed
        USING (run_id, task_id, objective)
    GROUP BY own.run_id, own.split, own.policy, own.objective, own.rank
)
SELECT
    run_id, split, policy, objective, tasks, trials, fresh, mean,
    CASE WHEN objective = 'solved' AND reach > mean THEN 0 ELSE mean - reach END AS low,
    CASE WHEN objective = 'solved' AND reach > 1 - mean THEN 1 ELSE mean + reach END AS high,
    gain,
    CASE WHEN objective = 'solved' AND gain_reach > 1 + gain THEN -1 ELSE gain - gain_reach END
        AS gain_low,
    CASE WHEN objective = 'solved' AND gain_reach > 1 - gain THEN 1 ELSE gain + gain_reach END
        AS gain_high
FROM summed
ORDER BY
    run_id, list_position(['search', 'validation', 'held_out'], split), rank,
    list_position(['seed', 'champion', 'routed'], policy)
