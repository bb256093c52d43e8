-- Each objective for the seed, the champion and the routed policy, with the gain over the seed.
WITH measured AS (
    SELECT
        run_id, split, policy, task_id, genome_id, name AS objective, rank, fresh,
        CASE name WHEN 'solved' THEN solved::DOUBLE ELSE metrics[name] END AS value
    FROM policy_trials JOIN objectives USING (run_id)
), by_task AS (
    SELECT
        run_id, split, policy, task_id, genome_id, objective, rank,
        count(*) AS n, avg(value) AS mean, bool_and(fresh) AS fresh,
        -- The squared error of the mean. A task with one trial borrows the others' spread.
        coalesce(
            var_samp(value), avg(var_samp(value)) OVER (PARTITION BY run_id, policy, objective)
        ) / n AS error
    FROM measured GROUP BY run_id, split, policy, task_id, genome_id, objective, rank
), summed AS (
    SELECT
        run_id, own.split, own.policy, objective, own.rank,
        count(*) AS tasks, sum(own.n)::BIGINT AS trials, bool_and(own.fresh) AS fresh,
        avg(own.mean) AS mean, avg(own.mean - seed.mean) AS gain, avg(seed.mean) AS seed_mean,
        bool_and(own.genome_id = seed.genome_id) AS is_seed,
        t95(trials - tasks) * sqrt(sum(own.error)) / tasks AS reach,
        t95(sum(own.n + seed.n - 2)) * sqrt(sum(own.error + seed.error)) / count(seed.n)
            AS gain_reach,
        -- What unequal numbers of trials a task are worth: on all tasks, and on those in common.
        tasks ** 2 / sum(1 / own.n) AS worth,
        count(seed.n) ** 2 / sum(1 / own.n) FILTER (seed.n > 0) AS own_worth,
        count(seed.n) ** 2 / sum(1 / seed.n) AS seed_worth
    FROM by_task AS own
    LEFT JOIN (FROM by_task WHERE policy = 'seed') AS seed USING (run_id, task_id, objective)
    GROUP BY run_id, own.split, own.policy, objective, own.rank
), padded AS (
    -- Five passes in five have no spread, but are no proof that the sixth will pass. So shares get
    -- two more passes and two more failures (Agresti and Coull; for a gain, Agresti and Caffo).
    SELECT
        *, (mean * worth + 2) / (worth + 4) AS p,
        ((seed_mean + gain) * own_worth + 1) / (own_worth + 2) AS own_p,
        (seed_mean * seed_worth + 1) / (seed_worth + 2) AS seed_p
    FROM summed
), bounded AS (
    SELECT
        *,
        CASE objective
            WHEN 'solved' THEN share_bounds(p, p * (1 - p) / (worth + 4), 0)
            ELSE [mean - reach, mean + reach]
        END AS bounds,
        CASE
            WHEN gain IS NULL THEN NULL
            WHEN is_seed THEN [0, 0]
            WHEN objective = 'solved' THEN share_bounds(
                own_p - seed_p,
                own_p * (1 - own_p) / (own_worth + 2) + seed_p * (1 - seed_p) / (seed_worth + 2),
                -1
            )
            ELSE [gain - gain_reach, gain + gain_reach]
        END AS gain_bounds
    FROM padded
)
SELECT
    run_id, split, policy, objective, tasks, trials, fresh, mean, bounds[1] AS low,
    bounds[2] AS high, gain, gain_bounds[1] AS gain_low, gain_bounds[2] AS gain_high
FROM bounded
ORDER BY
    run_id, list_position(['search', 'validation', 'held_out'], split), rank,
    list_position(['seed', 'champion', 'routed'], policy)
