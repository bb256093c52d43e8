-- Where CPU and dollars went: on trials of each purpose, and on the proposer.
SELECT
    run_id, purpose, count(*) AS count, sum(spent_cpu_s) AS spent_cpu_s,
    sum(metrics['cpu_s']) AS charged_cpu_s, sum(cost_usd) AS cost_usd
FROM (
    SELECT run_id, purpose, spent_cpu_s, metrics, cost_usd FROM trials
    UNION ALL BY NAME
    SELECT run_id, 'proposer' AS purpose, cost_usd FROM proposals
)
GROUP BY run_id, purpose
ORDER BY run_id, count DESC, purpose
