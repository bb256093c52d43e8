-- A sweep's settings side by side: means over seeds, with 95% intervals.
WITH measured AS (
    SELECT run_id, split, policy, objective AS measure, mean AS value, fresh
    FROM scores WHERE policy <> 'seed'
    UNION ALL BY NAME
    SELECT DISTINCT run_id, split, 'union' AS policy, 'solved' AS measure, archive_union AS value
    FROM success
    UNION ALL BY NAME
    SELECT
        run_id, unnest(['trials', 'promotions', 'spent_cpu_s', 'cost_usd']) AS measure,
        unnest([trials, promotions, spent_cpu_s, cost_usd]) AS value
    FROM runs
), by_seed AS (
    -- Two runs of one setting with one seed are not two samples.
    SELECT setting, split, policy, measure, avg(value) AS value, bool_and(fresh) AS fresh
    FROM measured JOIN settings USING (run_id)
    WHERE run_id IN (SELECT run_id FROM runs WHERE search IS NOT NULL)
    GROUP BY setting, split, policy, measure, seed
)
SELECT
    setting, split, policy, measure, count(*) AS seeds, bool_and(fresh) AS fresh, avg(value) AS mean,
    mean - t95(seeds - 1) * stddev_samp(value) / sqrt(seeds) AS low,
    mean + t95(seeds - 1) * stddev_samp(value) / sqrt(seeds) AS high
FROM by_seed
GROUP BY setting, split, policy, measure
ORDER BY split, policy, measure, setting
