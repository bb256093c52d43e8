-- CPU and dollars for each valid design: for the whole run (no genome_id), then by harness.
WITH charges AS (
    SELECT run_id, genome_id, outcome, coalesce(design_id, source) AS source, cpu_s, cost_usd
    FROM attempts WHERE design IS NOT NULL
    UNION ALL BY NAME
    SELECT run_id, genome_id, cost_usd FROM proposals
)
SELECT
    run_id, genome_id,
    count(outcome) AS attempts,
    count(*) FILTER (outcome = 'valid') AS valid,
    count(DISTINCT source) FILTER (outcome = 'valid') AS distinct_valid,
    sum(cpu_s) / nullif(valid, 0) AS cpu_s_per_valid,
    sum(cost_usd) / nullif(valid, 0) AS usd_per_valid
FROM charges
GROUP BY GROUPING SETS ((run_id), (run_id, genome_id))
HAVING attempts > 0
ORDER BY run_id, genome_id IS NOT NULL, valid DESC, genome_id
