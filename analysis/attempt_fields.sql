-- Attempts as their suite wrote them. Apart from journal.sql, since keeping them as JSON would
-- slow every query.
SELECT
    run_id, id::BIGINT AS trial_id, generate_subscripts(attempts, 1) - 1 AS index,
    unnest(attempts) AS fields
FROM read_json(
    $paths,
    format = 'newline_delimited', ignore_errors = true, hive_partitioning = false,
    columns = {run_id: 'VARCHAR', id: 'VARCHAR', attempts: 'JSON[]'}
)
